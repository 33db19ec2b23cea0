package shop;

class App {
    static final String MODE = System.getProperty("shop.mode", "live");
    static final int LIMIT = Config.limit + billing.Config.rate;
    static final Object LOG = log.Logger.OUT;
    static int base = 3;
}
