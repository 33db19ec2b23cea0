import java.io.File;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import org.apache.felix.framework.FrameworkFactory;
import org.osgi.framework.Bundle;
import org.osgi.framework.wiring.BundleWiring;
import org.osgi.framework.wiring.FrameworkWiring;

class FelixProbe {
    public static void main(String[] classes) throws Exception {
        // Felix otherwise asks the class path too when the caller is outside any bundle, as this one is.
        var settings = Map.of("org.osgi.framework.storage", ".felix", "felix.bootdelegation.implicit", "false");
        var framework = new FrameworkFactory().newFramework(settings);
        framework.start();
        File[] jars = new File("bundles").listFiles();
        Arrays.sort(jars);
        for (File jar : jars) framework.getBundleContext().installBundle(jar.toURI().toString());
        framework.adapt(FrameworkWiring.class).resolveBundles(null);
        var loaders = new TreeMap<String, ClassLoader>();
        for (Bundle bundle : framework.getBundleContext().getBundles()) {
            ClassLoader loader = bundle.adapt(BundleWiring.class).getClassLoader();
            if (bundle != framework && loader != null) loaders.put(bundle.getSymbolicName(), loader);
        }
        Report.print(loaders, classes);
    }
}
