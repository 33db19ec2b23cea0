import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.*;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** Prints the loader and file of each class named, and of one class in each package of the JDK's jars. */
final class Java8Probe {
    static final ClassLoader APP = ClassLoader.getSystemClassLoader();

    public static void main(String[] classes) throws Exception {
        List<File> jars = new ArrayList<>();
        for (String path : System.getProperty("sun.boot.class.path").split(File.pathSeparator)) jars.add(new File(path));
        for (URL url : ((URLClassLoader) APP.getParent()).getURLs()) jars.add(new File(url.toURI()));

        Set<String> names = new TreeSet<>(Arrays.asList(classes));
        for (File jar : jars) {
            if (jar.isFile() && jar.toPath().startsWith(System.getProperty("java.home"))) names.addAll(samples(jar));
        }
        for (String name : names) System.out.println(name + " " + origin(name));
    }

    private static Collection<String> samples(File jar) throws Exception {
        Map<String, String> byPackage = new HashMap<>();
        if (!jar.getName().endsWith(".jar")) return byPackage.values();
        try (ZipFile zip = new ZipFile(jar)) {
            for (ZipEntry entry : Collections.list(zip.entries())) {
                String name = entry.getName();
                if (name.endsWith(".class")) {
                    byPackage.putIfAbsent(new File(name).getParent(), name.replaceAll("\\.class$", "").replace('/', '.'));
                }
            }
        }
        return byPackage.values();
    }

    private static String origin(String name) throws Exception {
        try {
            ClassLoader definer = APP.loadClass(name).getClassLoader();
            String loader = definer == null ? "bootstrap" : definer == APP ? "app" : "extension";
            String address = APP.getResource(name.replace('.', '/') + ".class").getPath();
            return loader + " " + new File(new URL(address.substring(0, address.indexOf('!'))).toURI()).getName();
        } catch (ClassNotFoundException absent) {
            return "-";
        }
    }
}
