package dev.forge.idempotent.codec.hash;

import dev.forge.idempotent.codec.value.Member;
import dev.forge.idempotent.codec.value.Member.Role;

/** Which of an object's fields a hasher counts. */
enum FieldRule {
    /** Those that hold data. Each is left out while it has its initial value. */
    DATA,
    /** The same, but for any that only {@code hashCode} or {@code toString} computes. */
    NOT_DESCRIBED,
    /** All that are not ignored, with any value but null. */
    LITERAL;

    boolean counts(Member member) {
        return switch (this) {
            case DATA -> member.role() != Role.IGNORED && member.role() != Role.INCIDENTAL;
            case NOT_DESCRIBED -> DATA.counts(member) && !member.onlyDescribed();
            case LITERAL -> member.role() != Role.IGNORED;
        };
    }
}
