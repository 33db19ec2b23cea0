import java.io.File;
import java.lang.ref.WeakReference;
import java.net.Proxy;
import java.net.URL;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.StreamHandler;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;

/** Deploys each folder in Tomcat, makes one request and undeploys it. Prints "NAME WARNED KEPT" for each. */
public class Host {
    private static final Logger LEAK_LOG = Logger.getLogger("org.apache.catalina.loader.WebappClassLoaderBase");

    public static void main(String[] folders) throws Exception {
        Set<String> warnings = ConcurrentHashMap.newKeySet();
        LEAK_LOG.addHandler(new StreamHandler() {
            @Override
            public void publish(LogRecord record) {
                warnings.add(record.getMessage());
            }
        });
        // Else the first application that asks would be the one whose drivers get loaded.
        java.sql.DriverManager.getDrivers();
        Tomcat tomcat = new Tomcat();
        tomcat.setPort(0);
        tomcat.setAddDefaultWebXmlToWebapp(false);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        tomcat.start();
        Map<String, WeakReference<ClassLoader>> loaders = new LinkedHashMap<>();
        for (String folder : folders) {
            loaders.put(new File(folder).getName(), live(tomcat, new File(folder)));
        }
        for (int round = 0; round < 5; round++) {
            Thread.sleep(300);
            System.gc();
        }
        loaders.forEach((name, loader) -> {
            boolean warned = warnings.stream().anyMatch(warning -> warning.contains("application [" + name + "]"));
            System.out.println(name + " " + warned + " " + (loader.get() != null));
        });
        Runtime.getRuntime().halt(0);
    }

    private static WeakReference<ClassLoader> live(Tomcat tomcat, File folder) throws Exception {
        Context app = tomcat.addWebapp("/" + folder.getName(), folder.getAbsolutePath());
        WeakReference<ClassLoader> loader = new WeakReference<>(app.getLoader().getClassLoader());
        URL url = new URL("http", "127.0.0.1", tomcat.getConnector().getLocalPort(), "/" + folder.getName() + "/x");
        url.openConnection(Proxy.NO_PROXY).getInputStream().close();
        tomcat.getHost().removeChild(app);
        return loader;
    }
}
