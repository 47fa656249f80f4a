package dev.forge.idempotent.messaging;

import org.jspecify.annotations.Nullable;

/**
 * Tells a message's own id from one that it has inherited. A listener that forwards, splits or puts back a message
 * copies its id along with its headers, and the copies would be taken for duplicates.
 *
 * <p>So a message carries a mark in a header while its listener runs, and whatever copies the id copies the mark too.
 * The mark is {@code :<id>}. A template or a binding that sends such a copy completes it to {@code <send>:<id>}, with a
 * value for that one send. The message's id itself is the application's, and is left as it is.
 */
public final class InheritedId {

    /** With no hyphen, so that it can be copied to a JMS message. */
    public static final String HEADER = "idempotent_send";

    private InheritedId() {}

    /** The header's value for a message with this id, while its listener runs. */
    public static String mark(String id) {
        return ":" + id;
    }

    /** Whether a message with this value in the header is a copy that is about to be sent. */
    public static boolean isMark(@Nullable Object header) {
        return header instanceof String text && text.startsWith(":");
    }

    /**
     * What names the send of a message that has arrived with this id and header. A header that was made for another id
     * does not count, since the application has given the copy an id of its own.
     *
     * @return null for a copy whose sender did not complete the mark, which therefore has no id
     */
    public static @Nullable String resolve(String id, @Nullable Object header) {
        if (header instanceof String text
                && text.substring(Math.max(0, text.indexOf(':'))).equals(mark(id))) {
            return isMark(text) ? null : text;
        }
        return id;
    }
}
