package clinit.prove;

import java.io.IOException;
import java.lang.module.Configuration;
import java.lang.module.FindException;
import java.lang.module.ModuleFinder;
import java.lang.module.ResolutionException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Asks the JDK's own loader and module system about jars. No class is initialized, so no second JVM is needed. */
final class Packaging {
    static Outcome check(Plan plan) throws Exception {
        switch (plan.get("packaging")) {
            case "signature":
                return signature(plan);
            case "resource":
                return resource(plan);
            default:
                return modules(plan);
        }
    }

    private static Outcome signature(Plan plan) throws Exception {
        String name = plan.list("class").get(0);
        try (URLClassLoader loader = loaderOf(plan.paths("path"))) {
            loader.loadClass(name);
        } catch (SecurityException refused) {
            return Outcome.reproduced("loading " + name + " gave " + refused);
        } catch (LinkageError needsOtherJars) {
            // The signature is checked before any supertype is loaded.
        }
        return Outcome.notReproduced("the JVM accepts " + name + " from that jar");
    }

    private static Outcome resource(Plan plan) throws Exception {
        String name = plan.get("resource");
        byte[] given = read(plan.paths("path"), name);
        byte[] winner = read(plan.paths("copy").subList(0, 1), name);
        byte[] hidden = read(plan.paths("copy").subList(1, 2), name);
        if (hidden == null) {
            return Outcome.notAttempted("it is the library that chooses between files of different names");
        }
        if (Arrays.equals(given, winner) && !Arrays.equals(given, hidden)) {
            List<String> copies = plan.list("copy");
            return Outcome.reproduced("a loader gives the " + name + " of " + copies.get(0) + ", not that of " + copies.get(1));
        }
        return Outcome.notReproduced("a loader gives another copy of " + name);
    }

    private static Outcome modules(Plan plan) {
        try {
            // Two modules of one name are an error only if their folder is on the path.
            List<Path> atFault = plan.paths("fault");
            if (atFault.size() == 2 && atFault.get(0).getParent().equals(atFault.get(1).getParent())) {
                ModuleFinder.of(atFault.get(0).getParent()).findAll();
            }
            ModuleFinder finder = ModuleFinder.of(plan.paths("path").toArray(new Path[0]));
            Configuration resolved = ModuleLayer.boot().configuration().resolve(ModuleFinder.of(), finder, plan.list("root"));
            ModuleLayer.boot().defineModulesWithOneLoader(resolved, null);
            return Outcome.notReproduced("the jars on the module path resolve");
        } catch (FindException | ResolutionException | LayerInstantiationException failure) {
            return Outcome.reproduced("resolving the module path gave " + failure);
        }
    }

    /** Null if there is no such resource. */
    private static byte[] read(List<Path> path, String name) throws IOException {
        try (URLClassLoader loader = loaderOf(path)) {
            return loader.getResource(name) == null ? null : loader.getResourceAsStream(name).readAllBytes();
        }
    }

    private static URLClassLoader loaderOf(List<Path> path) throws IOException {
        List<URL> urls = new ArrayList<>();
        for (Path entry : path) {
            urls.add(entry.toUri().toURL());
        }
        return new URLClassLoader(urls.toArray(new URL[0]), ClassLoader.getPlatformClassLoader());
    }
}
