package modern;

public class Task implements Runnable {
    public void run() {}
}
