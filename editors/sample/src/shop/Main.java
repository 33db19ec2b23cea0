package shop;

public class Main {
    public static void main(String[] args) {
        System.out.println(Catalog.FEATURED.price);
        System.out.println(Pool.LIMIT);
        if (args.length > 0) {
            Audit.log(args[0]);
        }
    }
}
