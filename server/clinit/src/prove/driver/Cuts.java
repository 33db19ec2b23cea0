package clinit.prove;

import com.sun.source.tree.AnnotationTree;
import com.sun.source.tree.BlockTree;
import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.StatementTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.SourcePositions;
import com.sun.source.util.TreeScanner;
import java.io.File;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import javax.tools.Diagnostic;

/**
 * The parts of one source file that javac rejects. Code gives way to a {@code throw}, so it cannot be skipped
 * unseen, and a declaration to nothing. Every other line keeps its text and its number.
 */
final class Cuts {
    /** Starts the message of the error that cut code throws. */
    static final String MARK = "the sources do not compile: ";

    private final CompilationUnitTree unit;
    private final SourcePositions positions;
    private final List<Cut> cuts = new ArrayList<>();

    private static final class Cut {
        final int start;
        final int end;
        final String replacement;

        Cut(int start, int end, String replacement) {
            this.start = start;
            this.end = end;
            this.replacement = replacement;
        }
    }

    Cuts(CompilationUnitTree unit, SourcePositions positions) {
        this.unit = unit;
        this.positions = positions;
    }

    void add(Diagnostic<?> error) {
        long at = error.getPosition();
        Tree part = holder(at, unit.getImports());
        for (Tree inner = holder(at, unit.getTypeDecls()); inner != null; ) {
            part = inner;
            inner = part instanceof ClassTree ? holder(at, ((ClassTree) part).getMembers()) : null;
        }
        Tree annotation = annotationAt(at, part == null ? unit : part);
        if (annotation != null) {
            replace(annotation, "");
        } else if (part instanceof MethodTree && holds(((MethodTree) part).getBody(), at)) {
            cutBody((MethodTree) part, at, newError(error));
        } else if (part instanceof VariableTree && ((VariableTree) part).getInitializer() != null) {
            cutInitializer((VariableTree) part, at, newError(error));
        } else if (part instanceof BlockTree) {
            String modifier = ((BlockTree) part).isStatic() ? "static " : "";
            replace(part, modifier + "{ if (true) throw " + newError(error) + "; }");
        } else if (part != null) {
            replace(part, "");
        }
    }

    /** A constructor must still call another. */
    private void cutBody(MethodTree method, long at, String error) {
        List<? extends StatementTree> statements = method.getBody().getStatements();
        boolean delegates = !statements.isEmpty() && statements.get(0).toString().matches("(?s)(this|super)\\(.*");
        boolean needsCall = method.getReturnType() == null && at == start(method.getBody());
        if (needsCall || delegates && holds(statements.get(0), at)) {
            replace(method, "");
        } else {
            int start = delegates ? end(statements.get(0)) : start(method.getBody()) + 1;
            cuts.add(new Cut(start, end(method.getBody()) - 1, "throw " + error + ";"));
        }
    }

    private void cutInitializer(VariableTree field, long at, String error) {
        String value = "java.util.Optional.empty().orElseThrow(() -> " + error + ")";
        boolean isEnumConstant = end(field.getType()) < 0;
        if (isEnumConstant) {
            replace(unit, "");
        } else if (holds(field.getType(), at)) {
            replace(field.getType(), "java.lang.Object");
            replace(field.getInitializer(), value);
        } else if (holds(field.getInitializer(), at)) {
            replace(field.getInitializer(), "(" + field.getType() + ") " + value);
        } else {
            replace(field, "");
        }
    }

    /** What a build that had the missing class would throw when it runs without. */
    private String newError(Diagnostic<?> error) {
        String file = new File(unit.getSourceFile().toUri()).getName();
        String complaint = error.getMessage(Locale.ROOT).lines().findFirst().orElse("");
        String message = MARK + file + ":" + error.getLineNumber() + ": " + complaint;
        return "new java.lang.NoClassDefFoundError(\"" + message.replace("\\", "\\\\").replace('"', '\'') + "\")";
    }

    private Tree annotationAt(long at, Tree within) {
        return new TreeScanner<Tree, Void>() {
            @Override
            public Tree visitAnnotation(AnnotationTree annotation, Void unused) {
                return holds(annotation, at) ? annotation : null;
            }

            @Override
            public Tree reduce(Tree one, Tree other) {
                return one != null ? one : other;
            }
        }.scan(within, null);
    }

    private Tree holder(long at, List<? extends Tree> trees) {
        return trees.stream().filter(tree -> holds(tree, at)).findFirst().orElse(null);
    }

    private boolean holds(Tree tree, long at) {
        return tree != null && start(tree) <= at && at < end(tree);
    }

    private int start(Tree tree) {
        return (int) positions.getStartPosition(unit, tree);
    }

    private int end(Tree tree) {
        return (int) positions.getEndPosition(unit, tree);
    }

    private void replace(Tree tree, String replacement) {
        cuts.add(new Cut(start(tree), end(tree), replacement));
    }

    /** Of cuts that overlap, the outermost wins. */
    String applyTo(String text) {
        cuts.sort(Comparator.comparingInt((Cut cut) -> cut.start).thenComparingInt(cut -> -cut.end));
        StringBuilder rest = new StringBuilder();
        int done = 0;
        for (Cut cut : cuts) {
            if (done <= cut.start && cut.start < cut.end) {
                String lineEnds = text.substring(cut.start, cut.end).replaceAll("[^\r\n]", "");
                rest.append(text, done, cut.start).append(cut.replacement).append(lineEnds);
                done = cut.end;
            }
        }
        return rest.append(text, done, text.length()).toString();
    }
}
