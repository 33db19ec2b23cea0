package classic;

/** Each public method gives a `long` that depends on values staying in the right registers. */
public class Sums {
    static long total;

    public static long aliases() {
        int a = 3, b = 5;
        int c = a + (a = b) * a++ - ++a + (b += a) * b;
        a ^= b ^= a ^= b;
        return a * 10000 + b * 100 + c;
    }

    public static long wideArguments() {
        return mix(1L << 33, 7, 2.5, 'x');
    }

    static long mix(long a, int b, double c, char d) {
        long e = a++ + (long) (c *= b);
        return a - e + (b > c ? -d : d) * (long) c;
    }

    public static long duplicates() {
        long[] wide = new long[3];
        int[] narrow = new int[3];
        int i = 0;
        total = 11;
        long x = wide[i++] = wide[i] += total++;
        int y = narrow[i]++ + (narrow[i--] += 4) + (narrow[i] = 9);
        return x * 1000 + y + wide[0]-- * wide[0] + narrow[1] + total;
    }

    public static long joins() {
        long sum = 0;
        for (int i = 0; i < 9; i++) {
            int j = i;
            sum = sum * 3 + mix(j, j % 2 == 0 ? j++ : j > 4 ? -j : (j = 20), j, i < j ? 'a' : 'b');
            switch (i) {
                case 1: sum++;
                case 2: continue;
                case 3: sum <<= 2; break;
            }
            switch (i * 100) {
                case 500: sum = -sum; break;
                case 800: sum >>>= 40;
            }
        }
        return sum;
    }

    public static long conversions() {
        double d = -1234.75;
        float f = (float) d / 2;
        long l = (long) f % 100;
        int i = (int) d;
        double nan = d / 0 * 0;
        return (byte) i + (char) l + (short) (i * 99) + (int) (f - l) + (long) (d + i + f * i) + (nan < 1 ? 1 : 2)
            + (nan >= 1 ? 10 : 20) + (l | 6) + (i & 77) + (l >> 1);
    }

    public static long tables() {
        int[] primes = {2, 3, 5, 70000};
        int[] mixed = {1, primes[2]};
        return primes[3] * primes.length + mixed[1];
    }

    public static long handlers() {
        int step = 0, zero = 0;
        try {
            try {
                step = 1;
                step = 7 / zero;
            } finally {
                step += 10;
            }
        } catch (ArithmeticException e) {
            step += 100;
        }
        return step;
    }
}
