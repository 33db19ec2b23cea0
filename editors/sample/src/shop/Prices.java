package shop;

class Prices {
    static final int BASE = 100 - Catalog.discount;
    static final String TAG = "<img src=x> €" + BASE;
}
