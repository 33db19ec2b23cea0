package billing;

public class Config {
    public static int rate = 19;
}
