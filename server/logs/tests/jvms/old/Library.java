package lib;

/** What the program is compiled against. */
public class Library {
    public static int size;
    public static String join(String[] parts, int limit) { return ""; }
    public static void hidden() {}
    public static void once() {}
    public static class Box { public Box(long size) {} }
    public static class Gone {}
    public static class Base {}
    public static class Shape {}
    public static class Square extends Shape {}
    public interface Task {}
    public static void run(Task task) {}
}
