import java.util.Map;

/** Asks each loader for each class, and prints who defines it. */
final class Report {
    static final ClassLoader APP = ClassLoader.getSystemClassLoader();

    static void print(Map<String, ClassLoader> loaders, String[] classes) {
        loaders.forEach((asked, loader) -> {
            for (String name : classes) {
                System.out.println("answer " + asked + " " + name + " " + definer(loaders, loader, name));
            }
        });
        System.out.flush();
        Runtime.getRuntime().halt(0);
    }

    private static String definer(Map<String, ClassLoader> loaders, ClassLoader asked, String name) {
        try {
            ClassLoader definer = asked.loadClass(name).getClassLoader();
            for (var entry : loaders.entrySet()) {
                if (entry.getValue() == definer) return entry.getKey();
            }
            return definer == null ? "bootstrap" : definer.getName();
        } catch (ClassNotFoundException absent) {
            return "-";
        }
    }
}
