package dev.forge.idempotent.codec;

/** The byte that opens each value of a stored result, unless that is a scalar, which has a tag of its own. */
final class ResultTag {

    static final int NULL = 0;

    /** Follows the last element of a collection, a map or an array. */
    static final int END = 1;

    static final int OBJECT = 2;
    static final int CONTAINER = 3;
    static final int ARRAY = 4;
    static final int OPTIONAL = 5;

    /** A class name, and then a value of that class. It is written where the declared type does not tell the class. */
    static final int NAMED = 6;

    /** The name of a static final field that holds the value. */
    static final int CONSTANT = 7;

    /** The number of an object or a collection that began earlier. */
    static final int REFERENCE = 8;

    /** A record that contains itself, with its fields once more, since the reader cannot make it before it has them. */
    static final int AGAIN = 9;

    private ResultTag() {}
}
