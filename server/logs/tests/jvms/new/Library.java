package lib;

/** What the program meets when it runs. */
public class Library {
    private static void hidden() {}
    public void once() {}
    public static class Box {}
    public interface Base {}
    public static class Shape {}
    public static class Square {}
    public interface Task { void start(int delay); }
    public static void run(Task task) { task.start(0); }
}
