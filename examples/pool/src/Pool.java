/** Prints "8 workers, at most 0 jobs": the limit is computed before the size is set. */
public class Pool {
    static final int LIMIT = twice();
    static int size = 8;

    static int twice() {
        return size * 2;
    }

    public static void main(String[] args) {
        System.out.println(size + " workers, at most " + LIMIT + " jobs");
    }
}
