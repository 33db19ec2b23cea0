package classic;

import classic.base.Base;
import java.io.IOException;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.LinkedList;
import java.util.List;

/** Uses nothing that needs a class file newer than Java 1.4's. */
public class Shapes extends Base implements Comparable<Shapes> {
    static final long LIMIT = 1L << 40;
    private volatile Shape last;

    interface Shape {
        int SIDES = 4;

        double area();
    }

    static class Polygon implements Shape {
        public double area() {
            return 1.5;
        }
    }

    static class Square extends Polygon {}

    static class Triangle extends Polygon {}

    static class OnlyCast extends Polygon {}

    static class Failure extends RuntimeException {}

    class Counter {
        int next(int step) {
            return count += step;
        }
    }

    Shapes(boolean large) {
        super(large ? LIMIT : new StringBuilder(large ? "a" : "b").length());
    }

    public int compareTo(Shapes other) {
        return other.count < count ? 1 : other == this ? 0 : -1;
    }

    public double weight(float[] parts, char unit) {
        double total = 0;
        for (float part : parts.clone()) total += part > 0 ? part : -part;
        switch (unit) {
            case 'a': case 'b': case 'c': return total * 2;
            default: break;
        }
        switch (count) {
            case -7: total /= 3; break;
            case 900: total %= 5; break;
        }
        return total;
    }

    Polygon choose(boolean square, Object other) throws CloneNotSupportedException {
        Polygon[] pair = square ? new Square[2] : new Triangle[2];
        pair[0] = square ? new Square() : null;
        last = pair[0];
        if (other instanceof OnlyCast) ((OnlyCast) other).area();
        return ((Shapes) copy()).last == null ? new Triangle() : pair[1];
    }

    synchronized int read(String text, boolean linked) {
        List<Object> seen = linked ? new LinkedList<Object>() : new ArrayList<Object>();
        StringReader reader = new StringReader(text + LABEL);
        try {
            long[][] grid = new long[2][text.length()];
            byte[] bytes = new byte[3];
            synchronized (seen) {
                while (reader.ready()) grid[1][bytes[0]++] ^= reader.read();
            }
            return seen.add(grid) ? seen.size() : new Counter().next(2);
        } catch (IOException | Failure e) {
            throw new IllegalStateException(e);
        } finally {
            reader.close();
        }
    }

    Shape unit(final double side) {
        class Cube implements Shape {
            public double area() {
                return 6 * side * side;
            }
        }
        return side > 0 ? new Cube() : new Shape() {
            public double area() {
                return Shapes.super.hashCode();
            }
        };
    }

    native void draw(short x);
}
