package p.q;

import static java.lang.annotation.ElementType.*;
import static java.util.Map.entry;
import java.lang.annotation.Target;
import java.util.*;
import java.util.function.*;
import module java.base;

@Target({TYPE_USE, TYPE_PARAMETER})
@interface T {
    int[] value() default {1, 2,};
    Class<?> type() default void.class;
}

/** A class with a café, a \\u and a \u002a/
@SuppressWarnings(value = {"all"})
public abstract sealed class Grammar<@T A extends Object & Comparable<A>> permits Grammar.Open {
    abstract static non-sealed class Open extends Grammar<String> {
        Open(int size) {
            if (size < 0) throw new IllegalArgumentException();
            <String>super("");
        }
    }

    sealed interface Shape {
        default int sides() { return 0; }
    }

    record Point(int x, int... rest) implements Shape {
        Point { assert x >= 0 : "x"; }
    }

    record Pair<L, R>(L left, R right) implements Shape {}

    enum Level {
        @Deprecated LOW(1) { int weight() { return 2; } },
        HIGH(new Object() {}.hashCode()),;
        Level(int weight) {}
        int weight() { return 1; }
    }

    class Inner { Inner(Grammar<A> Grammar.this) {} }
    class Derived extends Inner { Derived(Grammar<A> outer) { outer.super(); } }

    static int a, b = 1, grid[][] = {{1}, {,}}, \u0063 = a < b ? 1 : 2, größe;
    Map<String, List<int[]>> first = new HashMap<String, List<int[]>>(), second = Map.<String, List<int[]>>of();
    java.util.@T List<@T(1) ? super @T String @T []> list;
    boolean test = list instanceof
        ArrayList<?> any;
    static { a >>>= 1; b >>= a >> 2 >>> 3; }
    { ; }

    <S> Grammar(S seed) {}
    Grammar() { this(1); }
    abstract <E extends Exception> int old(@T Grammar<A> this, final int x[], String @T ... rest)[] throws E, Error;

    int code(Object o, int record, int sealed, int non, int when, int yield, int var) throws Exception {
        record = non-sealed;
        final var text = """
            a "quote" \""" \
            """ + '\'' + "\"}";
        record Local<X>(X x) {}
        enum Kind { A }
        interface Marker {}
        abstract class Base {}
        outer:
        for (int i = 0, j = 1; i < j; i++, --j)
            for (var each : new int[] {1, 2})
                if (i > j) continue outer; else if (each >= 0) break outer; else break;
        for (a = 0, b = 0; ; ) break;
        do a--; while (a > 0);
        while (a != b) synchronized (this) { a += (int) -1L + (a) - (b & 1); }
        var reader = new java.io.StringReader("");
        try (reader; final var _ = reader;) {
        } catch (final IllegalStateException | Error _) {
        } finally {}
        Runnable task = (Runnable & java.io.Serializable) () -> {};
        BinaryOperator<Integer> sum = (x, _) -> x, typed = (Integer x, final Integer y) -> x, vars = (var x, var y) -> y;
        IntFunction<int[][]> make = int[][]::new;
        Function<List<String>, Integer> size = List<String>::size;
        Supplier<Object> name = a > 0 ? super::toString : Grammar.super::<String>toString;
        Object[] values = {String[].class, Map.Entry.class, Grammar.this.new Inner(), new @T long[2] @T [], 0x1p-2f};
        switch (Level.LOW) {
            case LOW:
            case HIGH: a = new int[] {1}[0]; break;
            default: {}
        }
        return switch (o) {
            case Pair<?, ?>(Point(int x, _), var right) when x > 0 && (test) -> x;
            case String _, Integer _ when test -> { yield (1); }
            case final Level level -> throw new Exception();
            case null, default -> { yield ++a; }
        };
    }
}
