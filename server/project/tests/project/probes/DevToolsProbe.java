import java.util.Map;
import org.springframework.boot.devtools.restart.Restarter;

class DevToolsProbe {
    public static void main(String[] classes) {
        // The first call runs this method again in the restart loader, and does not return.
        Restarter.initialize(classes);
        Report.print(Map.of("restart", DevToolsProbe.class.getClassLoader()), classes);
    }
}
