import java.util.Map;

class BootProbe {
    public static void main(String[] classes) {
        Report.print(Map.of("launched", BootProbe.class.getClassLoader()), classes);
    }
}
