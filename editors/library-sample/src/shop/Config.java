package shop;

class Config {
    static int limit = App.base * 2;
}
