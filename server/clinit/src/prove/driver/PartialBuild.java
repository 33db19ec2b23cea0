package clinit.prove;

import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.Trees;
import java.io.File;
import java.io.IOException;
import java.io.Writer;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.StreamSupport;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/**
 * Compiles as much of the sources as javac accepts. The arguments are javac's.
 *
 * <p>A library's sources often name optional dependencies, or generated code, that the workspace lacks. What javac
 * rejects is cut from a copy in memory, which may make it reject more, until the rest compiles.
 */
public final class PartialBuild {
    private static final int MAX_ROUNDS = 20;
    private static final List<String> ALL_ERRORS =
            List.of("-proc:none", "-XDshould-stop.ifError=FLOW", "-Xmaxerrs", "1000000");

    private final JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
    private final List<String> options = new ArrayList<>();
    private final Map<String, Source> sources = new TreeMap<>();
    private final JavaFileManager files;

    private static final class Source extends SimpleJavaFileObject {
        String text;

        Source(JavaFileObject original) throws IOException {
            super(original.toUri(), Kind.SOURCE);
            text = original.getCharContent(true).toString();
        }

        @Override
        public CharSequence getCharContent(boolean ignoreEncodingErrors) {
            return text;
        }
    }

    private PartialBuild(List<String> arguments) throws IOException {
        Charset encoding = Charset.forName(arguments.get(arguments.indexOf("-encoding") + 1));
        StandardJavaFileManager disk = javac.getStandardFileManager(null, null, encoding);
        for (String argument : arguments) {
            if (argument.endsWith(".java")) {
                JavaFileObject file = disk.getJavaFileObjects(new File(argument)).iterator().next();
                sources.put(file.toUri().getPath(), new Source(file));
            } else {
                options.add(argument);
            }
        }
        options.addAll(ALL_ERRORS);
        files = new ForwardingJavaFileManager<JavaFileManager>(disk) {
            /** A class that was cut must not come back from the disk. */
            @Override
            public Iterable<JavaFileObject> list(Location location, String name, Set<JavaFileObject.Kind> kinds,
                    boolean recurse) throws IOException {
                return StreamSupport.stream(super.list(location, name, kinds, recurse).spliterator(), false)
                        .filter(file -> file.getKind() != JavaFileObject.Kind.SOURCE || sourceOf(file) == null)
                        .collect(Collectors.toList());
            }
        };
    }

    public static void main(String[] args) throws IOException {
        PartialBuild build = new PartialBuild(List.of(args));
        for (int round = 0; round < MAX_ROUNDS; round++) {
            List<Diagnostic<? extends JavaFileObject>> errors = build.compile();
            if (errors.isEmpty()) {
                return;
            }
            if (!build.cut(errors)) {
                break;
            }
        }
        System.exit(1);
    }

    /** Null for a file that is not being compiled. */
    private Source sourceOf(JavaFileObject file) {
        String path = file == null ? null : file.toUri().getPath();
        return path == null ? null : sources.get(path);
    }

    private JavacTask task(DiagnosticCollector<JavaFileObject> listener, Iterable<Source> input) {
        return (JavacTask) javac.getTask(Writer.nullWriter(), files, listener, options, null, input);
    }

    private List<Diagnostic<? extends JavaFileObject>> compile() {
        DiagnosticCollector<JavaFileObject> diagnostics = new DiagnosticCollector<>();
        task(diagnostics, sources.values()).call();
        return diagnostics.getDiagnostics().stream().filter(each -> each.getKind() == Diagnostic.Kind.ERROR)
                .collect(Collectors.toList());
    }

    /** Whether any of the errors lay in a source. */
    private boolean cut(List<Diagnostic<? extends JavaFileObject>> errors) throws IOException {
        Map<Source, List<Diagnostic<?>>> bySource = new HashMap<>();
        for (Diagnostic<? extends JavaFileObject> error : errors) {
            Source source = sourceOf(error.getSource());
            if (source != null) {
                bySource.computeIfAbsent(source, key -> new ArrayList<>()).add(error);
            }
        }
        if (bySource.isEmpty()) {
            return false;
        }
        JavacTask parser = task(new DiagnosticCollector<>(), bySource.keySet());
        for (CompilationUnitTree unit : parser.parse()) {
            Source source = sourceOf(unit.getSourceFile());
            Cuts cuts = new Cuts(unit, Trees.instance(parser).getSourcePositions());
            bySource.get(source).forEach(cuts::add);
            String rest = cuts.applyTo(source.text);
            // A file that no cut mends goes as a whole.
            source.text = rest.equals(source.text) ? "" : rest;
        }
        return true;
    }
}
