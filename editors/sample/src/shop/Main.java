package shop;

public class Main {
    public static void main(String[] args) {
        System.out.println(Catalog.FEATURED.price);
        System.out.println(Pool.LIMIT);
        if (Math.random() < 0.01) {
            Audit.log("a sampled start");
        }
    }
}
