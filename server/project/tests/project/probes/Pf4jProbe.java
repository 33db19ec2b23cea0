import java.util.TreeMap;
import org.pf4j.DefaultPluginManager;

class Pf4jProbe {
    public static void main(String[] classes) {
        var manager = new DefaultPluginManager();
        manager.loadPlugins();
        var loaders = new TreeMap<String, ClassLoader>();
        manager.getPlugins().forEach(plugin -> loaders.put(plugin.getPluginId(), plugin.getPluginClassLoader()));
        Report.print(loaders, classes);
    }
}
