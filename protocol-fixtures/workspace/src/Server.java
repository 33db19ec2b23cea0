class Server {
    static int workers = Pool.LIMIT + 1;
}
