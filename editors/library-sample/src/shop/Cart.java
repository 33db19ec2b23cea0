package shop;

class Cart {
    static final Object LOG = log.Logger.OUT;
    static final int CENTS = 100;
    static int total;

    static {
        for (int i = 0; i < 3; i++) total += CENTS;
    }

    static int first = next();
    static int count = 5;

    static int next() {
        return count++;
    }

    String plugin = "log.Logger";
}
