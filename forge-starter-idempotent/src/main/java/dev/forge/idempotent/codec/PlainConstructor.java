package dev.forge.idempotent.codec;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Constructor;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;
import org.springframework.util.ClassUtils;

/**
 * Recognises a record's constructor that only gives each field its own parameter, as the compiler's does. Such a record
 * needs no trial before it is stored, which would take longer than storing it.
 */
final class PlainConstructor {

    private PlainConstructor() {}

    /** False also where the class file cannot be had, as in a native image. */
    static boolean is(Constructor<?> canonical) {
        Class<?> type = canonical.getDeclaringClass();
        try (InputStream file = type.getResourceAsStream(ClassUtils.getClassFileName(type))) {
            return file != null && steps(file, canonical).equals(plainSteps(type));
        } catch (IOException | IllegalArgumentException unreadable) {
            return false;
        }
    }

    /** Load this and call super; for each field load this, load its parameter and store it; return. */
    private static List<String> plainSteps(Class<?> type) {
        List<String> steps = new ArrayList<>(List.of("0", ""));
        int variable = 1;
        for (RecordComponent component : type.getRecordComponents()) {
            steps.addAll(List.of("0", String.valueOf(variable), component.getName()));
            variable += Type.getType(component.getType()).getSize();
        }
        steps.add("");
        return steps;
    }

    /** For each instruction, the variable or field that it names, if any. */
    private static List<String> steps(InputStream file, Constructor<?> canonical) throws IOException {
        List<String> steps = new ArrayList<>();
        MethodVisitor operands = new MethodVisitor(SpringAsmInfo.ASM_VERSION) {
            @Override
            public void visitVarInsn(int opcode, int variable) {
                steps.set(steps.size() - 1, String.valueOf(variable));
            }

            @Override
            public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
                steps.set(steps.size() - 1, name);
            }
        };
        ClassVisitor methods = new ClassVisitor(SpringAsmInfo.ASM_VERSION) {
            @Override
            public @Nullable MethodVisitor visitMethod(
                    int access, String name, String descriptor, @Nullable String generic, String @Nullable [] thrown) {
                return name.equals("<init>") && descriptor.equals(Type.getConstructorDescriptor(canonical))
                        ? operands
                        : null;
            }
        };
        new ClassReader(file) {
            @Override
            protected void readBytecodeInstructionOffset(int offset) {
                steps.add("");
            }
        }.accept(methods, ClassReader.SKIP_DEBUG);
        return steps;
    }
}
