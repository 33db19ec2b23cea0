import java.io.File;
import java.net.URL;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.util.FlinkUserCodeClassLoaders;

class FlinkProbe {
    public static void main(String[] classes) throws Exception {
        Configuration defaults = new Configuration();
        defaults.set(CoreOptions.CHECK_LEAKED_CLASSLOADER, false);
        URL[] job = {new File("job.jar").toURI().toURL()};
        Report.print(Map.of("job", FlinkUserCodeClassLoaders.create(job, Report.APP, defaults)), classes);
    }
}
