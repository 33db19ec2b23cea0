class Pool {
    static final int LIMIT = twice();
    static int size = 8;
    static int twice() { return size * 2; }
}
