package shop;

class Audit {
    static final long STARTED = System.nanoTime();

    static void log(String event) {
        System.err.println(System.nanoTime() - STARTED + " " + event);
    }
}
