package modern;

import java.io.Serializable;
import java.lang.annotation.*;
import java.util.*;
import java.util.function.*;

@Modern.Tag(names = {"a", "b"}, inner = @Retention(RetentionPolicy.CLASS))
@Deprecated
public class Modern<T extends Comparable<T>> {
    static final String GREETING = "h\u00e9\0\ud800";
    List<T> items = new ArrayList<>();

    @Retention(RetentionPolicy.RUNTIME)
    @interface Tag {
        String[] names() default {};

        Retention inner();
    }

    sealed interface Node permits Leaf, Colour {
        default int depth() {
            return base() + 1;
        }

        private static int base() {
            return 0;
        }
    }

    record Leaf(long id, List<String> tags) implements Node {
        public int depth() {
            return Node.super.depth() + tags.size();
        }
    }

    enum Colour implements Node {
        RED,
        GREEN {
            public int depth() {
                return 2;
            }
        }
    }

    interface Marker {}

    Supplier<T> first(int index) {
        return () -> items.get(index);
    }

    static Supplier<List<String>> factory() {
        return (Supplier<List<String>> & Marker & Serializable) ArrayList::new;
    }

    static String describe(char grade, long id) {
        return "<" + grade + "\1" + id;
    }

    static int rank(Node node, String name) throws Exception {
        try (AutoCloseable guard = () -> {}) {
            assert node != null : Node.class;
            if (node instanceof Leaf leaf && leaf.id() > 2) return leaf.depth();
            return new Random(switch (name) {
                case "red" -> Colour.RED.depth();
                default -> (Colour) node == Colour.GREEN ? 2L : 3L;
            }).nextInt();
        }
    }
}
