package shop;

// javac rejects this class, so clinit leaves the finding to a Java server where there is one.
class Early {
    static int first = second;
    static int second = 2;
}
