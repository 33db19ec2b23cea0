package classic.base;

public abstract class Base implements Cloneable {
    protected int count;
    protected static final String LABEL = "base";

    protected Base(long seed) {
        count = (int) seed;
    }

    protected Object copy() throws CloneNotSupportedException {
        return clone();
    }

    public abstract double weight(float[] parts, char unit);
}
