import com.google.errorprone.BaseErrorProneJavaCompiler;
import com.google.errorprone.bugpatterns.ClassInitializationDeadlock;
import com.google.errorprone.scanner.ScannerSupplier;
import edu.umd.cs.findbugs.BugCollectionBugReporter;
import edu.umd.cs.findbugs.BugInstance;
import edu.umd.cs.findbugs.DetectorFactoryCollection;
import edu.umd.cs.findbugs.FindBugs2;
import edu.umd.cs.findbugs.Priorities;
import edu.umd.cs.findbugs.Project;
import edu.umd.cs.findbugs.config.UserPreferences;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.StandardJavaFileManager;

/**
 * Runs both tools on many jobs in one JVM. Each argument is a job's folder, which has the lists `sources`,
 * `classpath` and `targets` (what SpotBugs reads). It gets `classes`, `uncompiled` and, last, `findings`.
 */
public class Peers {
    /** SpotBugs's patterns about class initialization and class identity, with their detectors. */
    private static final Map<String, String> PATTERNS = Map.of(
            "IC_INIT_CIRCULARITY", "InitializationChain",
            "SI_INSTANCE_BEFORE_FINALS_ASSIGNED", "InitializationChain",
            "IC_SUPERCLASS_USES_SUBCLASS_DURING_INITIALIZATION", "FindPuzzlers",
            "DLS_DEAD_STORE_OF_CLASS_LITERAL", "FindDeadLocalStores",
            "EQ_COMPARING_CLASS_NAMES", "OverridingEqualsNotSymmetrical");

    private static final Pattern CONTAINING_CLASS = Pattern.compile("containing class ([\\w.$]+)");

    private static final JavaCompiler COMPILER =
            new BaseErrorProneJavaCompiler(ScannerSupplier.fromBugCheckerClasses(ClassInitializationDeadlock.class));

    public static void main(String[] arguments) throws IOException, InterruptedException {
        for (String argument : arguments) {
            Path job = Path.of(argument);
            List<String> findings = errorProne(job);
            findings.addAll(spotBugs(job));
            Files.write(job.resolve("findings"), findings);
        }
    }

    /** Error Prone stops at a compile error, so files that have one are left out until the rest compiles. */
    private static List<String> errorProne(Path job) throws IOException {
        List<String> sources = new ArrayList<>(Files.readAllLines(job.resolve("sources")));
        List<String> uncompiled = new ArrayList<>();
        List<String> findings = new ArrayList<>();
        Files.createDirectories(job.resolve("classes"));
        while (!sources.isEmpty()) {
            List<String> broken = new ArrayList<>();
            boolean failed = false;
            findings.clear();
            for (Diagnostic<? extends JavaFileObject> diagnostic : compile(job, sources)) {
                String message = diagnostic.getMessage(Locale.ROOT).lines().findFirst().orElseThrow();
                Matcher owner = CONTAINING_CLASS.matcher(message);
                if (diagnostic.getKind() == Diagnostic.Kind.ERROR) {
                    failed = true;
                    broken.addAll(blamed(diagnostic.getSource(), sources));
                } else if (message.startsWith("[ClassInitializationDeadlock]")) {
                    if (!owner.find()) throw new IllegalStateException(job + ": no class in " + message);
                    findings.add(String.join(
                            "\t", "Error Prone", "ClassInitializationDeadlock", owner.group(1), message));
                }
            }
            if (!failed) break;
            if (!sources.removeAll(broken)) throw new IllegalStateException(job + ": an error that no source causes");
            uncompiled.addAll(broken);
        }
        Files.write(job.resolve("uncompiled"), uncompiled.stream().distinct().toList());
        return findings;
    }

    /** An error in a class file, which needs a missing jar, is put down to the sources that name the class. */
    private static List<String> blamed(JavaFileObject file, List<String> sources) throws IOException {
        if (file == null) return List.of();
        if (file.getKind() == JavaFileObject.Kind.SOURCE) return List.of(file.getName());
        String name = file.getName().replaceAll(".*/|[$.][^/]*$", "");
        List<String> users = new ArrayList<>();
        for (String source : sources) {
            if (Files.readString(Path.of(source)).contains(name)) users.add(source);
        }
        return users;
    }

    private static List<Diagnostic<? extends JavaFileObject>> compile(Path job, List<String> sources)
            throws IOException {
        DiagnosticCollector<JavaFileObject> diagnostics = new DiagnosticCollector<>();
        List<String> options = List.of(
                "-d", job.resolve("classes").toString(),
                "-classpath", String.join(":", Files.readAllLines(job.resolve("classpath"))),
                "-sourcepath", "", "-proc:none", "-g", "-Xmaxerrs", "100000", "-Xmaxwarns", "100000",
                "-XDcompilePolicy=simple", "--should-stop=ifError=FLOW", "-XDaddTypeAnnotationsToSymbol=true",
                "-XepIgnoreSuppressionAnnotations");
        try (StandardJavaFileManager files = COMPILER.getStandardFileManager(null, null, StandardCharsets.UTF_8)) {
            COMPILER.getTask(null, files, diagnostics, options, null, files.getJavaFileObjectsFromStrings(sources))
                    .call();
        }
        return diagnostics.getDiagnostics();
    }

    private static List<String> spotBugs(Path job) throws IOException, InterruptedException {
        DetectorFactoryCollection detectors = DetectorFactoryCollection.instance();
        UserPreferences preferences = UserPreferences.createDefaultUserPreferences();
        preferences.enableAllDetectors(false);
        PATTERNS.values().forEach(name -> preferences.enableDetector(detectors.getFactory(name), true));
        try (Project project = new Project(); FindBugs2 engine = new FindBugs2()) {
            Files.readAllLines(job.resolve("targets")).forEach(project::addFile);
            Files.readAllLines(job.resolve("classpath")).forEach(project::addAuxClasspathEntry);
            BugCollectionBugReporter reporter =
                    new BugCollectionBugReporter(project, new PrintWriter(Writer.nullWriter()));
            reporter.setPriorityThreshold(Priorities.LOW_PRIORITY);
            engine.setProject(project);
            engine.setBugReporter(reporter);
            engine.setDetectorFactoryCollection(detectors);
            engine.setUserPreferences(preferences);
            engine.setNoClassOk(true);
            engine.execute();
            List<String> findings = new ArrayList<>();
            for (BugInstance bug : reporter.getBugCollection()) {
                if (PATTERNS.containsKey(bug.getType())) {
                    String owner = bug.getPrimaryClass().getClassName();
                    findings.add(String.join("\t", "SpotBugs", bug.getType(), owner, bug.getMessageWithoutPrefix()));
                }
            }
            return findings;
        }
    }
}
