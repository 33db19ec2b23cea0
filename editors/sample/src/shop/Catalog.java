package shop;

class Catalog {
    static final Currency CURRENCY = Currency.EUR;
    static final Item FEATURED = new Item(Prices.BASE);
    static int discount = 15;
}
