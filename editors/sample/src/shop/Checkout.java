package shop;

// Two threads of a server may call these at once, so either class can be the first.
public class Checkout {
    public static String tag() {
        return Prices.TAG;
    }

    public static int discount() {
        return Catalog.discount;
    }
}
