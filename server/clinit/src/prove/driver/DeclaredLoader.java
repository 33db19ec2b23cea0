package clinit.prove;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Stands in for a container's loader, or one from {@code clinit.toml}, by following its steps. */
final class DeclaredLoader extends URLClassLoader {
    static {
        registerAsParallelCapable();
    }

    private final List<ClassLoader> loaders;
    private final List<Step> steps = new ArrayList<>();

    /** Written as "ask|path LOADER final|next FILTER". */
    private static final class Step {
        final boolean asks;
        final int loader;
        final boolean missIsFinal;
        final Pattern filter;

        Step(String text) {
            String[] words = text.split(" ", 4);
            asks = words[0].equals("ask");
            loader = Integer.parseInt(words[1]);
            missIsFinal = words[2].equals("final");
            filter = Pattern.compile(words[3]);
        }
    }

    private DeclaredLoader(Plan plan, String key, ClassLoader parent, List<ClassLoader> loaders) throws IOException {
        super(plan.get(key), new URL[0], parent);
        this.loaders = loaders;
        for (Path path : plan.paths(key + ".path")) {
            addURL(path.toUri().toURL());
        }
        for (String step : plan.list(key + ".step")) {
            steps.add(new Step(step));
        }
    }

    /** The bootstrap, platform and application loaders, and then the plan's own. */
    static List<ClassLoader> all(Plan plan) throws IOException {
        List<ClassLoader> loaders = new ArrayList<>();
        loaders.add(null);
        loaders.add(getPlatformClassLoader());
        loaders.add(getSystemClassLoader());
        for (String key; plan.get(key = "loader." + loaders.size()) != null; ) {
            int parent = Integer.parseInt(plan.get(key + ".parent"));
            loaders.add(new DeclaredLoader(plan, key, parent < loaders.size() ? loaders.get(parent) : null, loaders));
        }
        return loaders;
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        synchronized (getClassLoadingLock(name)) {
            Class<?> known = findLoadedClass(name);
            if (known != null) {
                return known;
            }
            for (Step step : steps) {
                if (step.filter.matcher(name.replace('.', '/')).lookingAt()) {
                    try {
                        return take(step, name);
                    } catch (ClassNotFoundException miss) {
                        if (step.missIsFinal) {
                            throw miss;
                        }
                    }
                }
            }
            throw new ClassNotFoundException(name);
        }
    }

    private Class<?> take(Step step, String name) throws ClassNotFoundException {
        ClassLoader other = loaders.get(step.loader);
        if (step.asks || !(other instanceof DeclaredLoader)) {
            return Class.forName(name, false, other);
        }
        return ((DeclaredLoader) other).fromOwnPath(name);
    }

    private Class<?> fromOwnPath(String name) throws ClassNotFoundException {
        synchronized (getClassLoadingLock(name)) {
            Class<?> known = findLoadedClass(name);
            return known != null ? known : findClass(name);
        }
    }
}
