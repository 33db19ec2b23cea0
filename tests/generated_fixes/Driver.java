import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import java.util.stream.Stream;
import javax.tools.*;

/**
 * Compiles the folders `faulty`, `reference` and `fixed`. Then runs each program that plan.txt lists from each of its
 * entries, in a fresh loader, and prints what it printed and the statics that it left.
 */
public class Driver {
    public static void main(String[] args) throws Exception {
        for (String version : List.of("faulty", "reference", "fixed")) {
            Path classes = compile(version);
            for (String line : Files.readAllLines(Path.of("plan.txt"))) {
                List<String> words = List.of(line.split(" "));
                if (!Files.exists(classes.resolve(words.get(0)))) continue;
                for (String entry : words.subList(1, words.size())) {
                    System.getProperties().keySet().removeIf(key -> key.toString().startsWith("tape."));
                    if (version.equals("reference")) {
                        // A reference learns in a first run what its late fields come to hold.
                        PrintStream out = System.out;
                        System.setOut(new PrintStream(OutputStream.nullOutputStream()));
                        run(classes, words.get(0), entry);
                        System.setOut(out);
                    }
                    System.out.println("== " + version + " " + words.get(0) + " " + entry);
                    run(classes, words.get(0), entry);
                }
            }
        }
    }

    /** A fixed program that javac rejects is left out. */
    static Path compile(String version) throws Exception {
        Path classes = Files.createDirectories(Path.of(version + "-classes"));
        List<Path> sources;
        try (Stream<Path> files = Files.walk(Files.createDirectories(Path.of(version)))) {
            sources = new ArrayList<>(files.filter(Files::isRegularFile).map(Path::toAbsolutePath).toList());
        }
        JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
        StandardJavaFileManager files = javac.getStandardFileManager(null, null, null);
        while (!sources.isEmpty()) {
            DiagnosticCollector<JavaFileObject> problems = new DiagnosticCollector<>();
            List<String> options = List.of("-d", classes.toString(), "-proc:none", "-XDcompilePolicy=simple");
            if (javac.getTask(null, files, problems, options, null, files.getJavaFileObjectsFromPaths(sources)).call()) break;
            if (!version.equals("fixed")) throw new AssertionError(problems.getDiagnostics());
            for (Diagnostic<? extends JavaFileObject> problem : problems.getDiagnostics()) {
                if (problem.getKind() == Diagnostic.Kind.ERROR) sources.remove(Path.of(problem.getSource().toUri()));
            }
        }
        return classes;
    }

    static void run(Path classes, String pack, String entry) throws Exception {
        System.getProperties().keySet().removeIf(key -> key.toString().startsWith("app."));
        ClassLoader context = Thread.currentThread().getContextClassLoader();
        PrintStream out = System.out;
        try (URLClassLoader loader = new URLClassLoader(new URL[] {classes.toUri().toURL()}, null)) {
            Class<?> first = Class.forName(pack + "." + entry, true, loader);
            if (entry.equals("Main")) first.getMethod("main", String[].class).invoke(null, (Object) new String[0]);
            System.setOut(new PrintStream(OutputStream.nullOutputStream()));
            try (Stream<Path> files = Files.list(classes.resolve(pack))) {
                for (Path file : files.sorted().toList()) {
                    dump(Class.forName(pack + "." + file.getFileName().toString().replace(".class", ""), true, loader), out);
                }
            }
        } catch (LinkageError | java.lang.reflect.InvocationTargetException thrown) {
            out.println("threw " + thrown);
        } finally {
            System.setOut(out);
            Thread.currentThread().setContextClassLoader(context);
        }
    }

    /** A field has the same label in a holder as it had in its class. */
    static void dump(Class<?> type, PrintStream out) throws IllegalAccessException {
        for (Field field : type.getDeclaredFields()) {
            if (!Modifier.isStatic(field.getModifiers()) || field.isSynthetic()) continue;
            field.setAccessible(true);
            Object value = field.get(null);
            String owner = type.getName().replaceAll("\\$\\w*Holder$", "");
            out.println("static " + owner + "." + field.getName() + "=" + (value instanceof int[] all ? Arrays.toString(all) : value));
        }
    }
}
