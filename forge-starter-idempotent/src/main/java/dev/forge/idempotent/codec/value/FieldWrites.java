package dev.forge.idempotent.codec.value;

import java.io.IOException;
import java.io.InputStream;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.AnnotationVisitor;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.FieldVisitor;
import org.springframework.asm.Handle;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.util.ClassUtils;

/**
 * What a class's code assigns to its fields. It is read from the class file and never run: a constructor that asks for
 * the current user would work on one instance of the application and fail on another, and their hashes would differ.
 */
final class FieldWrites extends ClassVisitor {

    private final Set<String> filled = new HashSet<>();
    private final Set<String> described = new HashSet<>();
    private final Set<String> assigned = new HashSet<>();
    private final Set<String> memoized = new HashSet<>();
    private final Set<String> read = new HashSet<>();

    private FieldWrites() {
        super(SpringAsmInfo.ASM_VERSION);
    }

    /** Knows nothing of a class that has no file, such as a generated one. */
    static FieldWrites of(Class<?> type) {
        FieldWrites writes = new FieldWrites();
        try (InputStream file = type.getResourceAsStream(ClassUtils.getClassFileName(type))) {
            if (file != null) {
                new ClassReader(file).accept(writes, ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
            }
            return writes;
        } catch (IOException e) {
            throw CodecException.of(type, e);
        }
    }

    /** Whether the field starts as an object: it has an initializer, a constructor makes one, or Kotlin demands one. */
    boolean startsFilled(String field) {
        return filled.contains(field);
    }

    /** Whether nothing but {@code hashCode} and {@code toString} ever computes the field. */
    boolean isOnlyDescribed(String field) {
        return described.contains(field) && !assigned.contains(field);
    }

    /** Whether, beyond that, it holds what one of those returns, and no other method but {@code equals} reads it. */
    boolean isMemo(String field) {
        return isOnlyDescribed(field) && memoized.contains(field) && !read.contains(field);
    }

    @Override
    public FieldVisitor visitField(
            int access, String name, String descriptor, @Nullable String generic, @Nullable Object value) {
        return new FieldVisitor(api) {
            @Override
            public @Nullable AnnotationVisitor visitAnnotation(String annotation, boolean visible) {
                if (annotation.equals("Lorg/jetbrains/annotations/NotNull;")) {
                    filled.add(name);
                }
                return null;
            }
        };
    }

    @Override
    public MethodVisitor visitMethod(
            int access, String name, String descriptor, @Nullable String generic, String @Nullable [] thrown) {
        boolean describes = descriptor.startsWith("()") && (name.equals("hashCode") || name.equals("toString"));
        Statements statements = new Statements(name.equals("<init>"), describes ? described : assigned);
        if (describes) {
            return new Description(statements, name.equals("toString"));
        }
        return name.equals("equals") ? statements : new Reads(statements);
    }

    private final class Reads extends MethodVisitor {

        Reads(MethodVisitor next) {
            super(SpringAsmInfo.ASM_VERSION, next);
        }

        @Override
        public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
            if (opcode == Opcodes.GETFIELD) {
                read.add(name);
            }
            super.visitFieldInsn(opcode, owner, name, descriptor);
        }
    }

    /**
     * Tells a memo from a field that {@code hashCode} or {@code toString} gives a default. A memo has the method's type, is
     * made from other state, and is returned with nothing more computed from it.
     */
    private final class Description extends MethodVisitor {

        private final Set<String> types;
        private final Set<String> written = new HashSet<>();
        private final Set<String> used = new HashSet<>();
        private boolean justComputed;
        private boolean returnsComputed;

        Description(MethodVisitor next, boolean text) {
            super(SpringAsmInfo.ASM_VERSION, next);
            types = text ? Set.of("Ljava/lang/String;") : Set.of("I", "Ljava/lang/Integer;");
        }

        @Override
        public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
            if (opcode == Opcodes.PUTFIELD && types.contains(descriptor)) {
                written.add(name);
            } else if (opcode == Opcodes.GETFIELD) {
                used.add(name);
            }
            justComputed = false;
            super.visitFieldInsn(opcode, owner, name, descriptor);
        }

        @Override
        public void visitVarInsn(int opcode, int variable) {
            justComputed = false;
            super.visitVarInsn(opcode, variable);
        }

        @Override
        public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean onInterface) {
            if (!descriptor.endsWith("V") && !name.equals("intValue")) {
                justComputed = true;
                if (opcode != Opcodes.INVOKESTATIC || descriptor.contains("(L")) {
                    used.add(name + descriptor);
                }
            }
            super.visitMethodInsn(opcode, owner, name, descriptor, onInterface);
        }

        @Override
        public void visitInvokeDynamicInsn(String name, String descriptor, Handle factory, Object... arguments) {
            justComputed = true;
        }

        @Override
        public void visitInsn(int opcode) {
            returnsComputed |= justComputed && (opcode == Opcodes.IRETURN || opcode == Opcodes.ARETURN);
            justComputed |= opcode >= Opcodes.IADD && opcode <= Opcodes.LXOR;
            super.visitInsn(opcode);
        }

        @Override
        public void visitEnd() {
            used.removeAll(written);
            if (written.size() == 1 && !used.isEmpty() && !returnsComputed) {
                memoized.addAll(written);
            }
        }
    }

    /** Notes what each statement of a method has used by the time that it assigns a field. */
    private final class Statements extends MethodVisitor {

        private final boolean constructor;
        private final Set<String> computed;
        private final Set<Integer> madeVariables = new HashSet<>();
        private boolean makes;
        private boolean mayBeNull;
        private boolean usesMoreThanLiterals;

        Statements(boolean constructor, Set<String> computed) {
            super(SpringAsmInfo.ASM_VERSION);
            this.constructor = constructor;
            this.computed = computed;
        }

        @Override
        public void visitInsn(int opcode) {
            mayBeNull |= opcode == Opcodes.ACONST_NULL;
            if (opcode == Opcodes.POP || opcode == Opcodes.ATHROW) {
                endStatement();
            }
        }

        @Override
        public void visitTypeInsn(int opcode, String type) {
            makes |= opcode == Opcodes.NEW;
        }

        @Override
        public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean onInterface) {
            boolean returns = !descriptor.endsWith("V");
            makes |= opcode == Opcodes.INVOKESTATIC && returns;
            usesMoreThanLiterals |= returns;
            if (!returns && !(makes && name.equals("<init>"))) {
                endStatement();
            }
        }

        @Override
        public void visitVarInsn(int opcode, int variable) {
            if (opcode == Opcodes.ASTORE) {
                if (makes && !mayBeNull) {
                    madeVariables.add(variable);
                }
                endStatement();
            } else {
                makes |= madeVariables.contains(variable);
                usesMoreThanLiterals |= variable > 0;
            }
        }

        @Override
        public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
            if (opcode != Opcodes.PUTFIELD) {
                makes |= opcode == Opcodes.GETSTATIC;
                usesMoreThanLiterals = true;
                return;
            }
            if (constructor && makes && !mayBeNull) {
                filled.add(name);
            }
            if (makes || usesMoreThanLiterals) {
                computed.add(name);
            }
            endStatement();
        }

        private void endStatement() {
            makes = false;
            mayBeNull = false;
            usesMoreThanLiterals = false;
        }
    }
}
