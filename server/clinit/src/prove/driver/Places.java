package clinit.prove;

import com.sun.jdi.AbsentInformationException;
import com.sun.jdi.IncompatibleThreadStateException;
import com.sun.jdi.Location;
import com.sun.jdi.Method;
import com.sun.jdi.ReferenceType;
import com.sun.jdi.StackFrame;
import com.sun.jdi.ThreadReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Ranges of lines that a finding names. In a class without line numbers, only the file counts. */
final class Places {
    private static final String NO_SOURCE = "Unknown Source";

    private final List<Place> places = new ArrayList<>();

    /** Written as "FROM TO p/File.java" or "FROM TO .../p/C.class". Line 0 stands for any line. */
    private static final class Place {
        final int from;
        final int to;
        final String path;

        Place(String text) {
            String[] words = text.split(" ", 3);
            from = Integer.parseInt(words[0]);
            to = Integer.parseInt(words[1]);
            path = words[2];
        }

        boolean holds(String className, String sourceName, int line) {
            String name = className.replace('.', '/');
            String folder = name.substring(0, name.lastIndexOf('/') + 1);
            boolean isThisFile = ("/" + path).endsWith("/" + name + ".class")
                    || path.equals(sourceName.equals(NO_SOURCE) ? name.split("\\$")[0] + ".java" : folder + sourceName);
            return isThisFile && (from == 0 || line < 0 || from <= line && line <= to);
        }
    }

    Places(List<String> texts) {
        texts.forEach(text -> places.add(new Place(text)));
    }

    boolean hold(String className, String sourceName, int line) {
        return places.stream().anyMatch(place -> place.holds(className, sourceName, line));
    }

    boolean hold(Location at) {
        return hold(at.declaringType().name(), sourceName(at.declaringType()), at.lineNumber());
    }

    /** How many frames lie above the innermost one that is at a place; -1 if none is. */
    int depthIn(ThreadReference thread) throws IncompatibleThreadStateException {
        List<StackFrame> frames = thread.frames();
        for (int depth = 0; depth < frames.size(); depth++) {
            if (hold(frames.get(depth).location())) {
                return depth;
            }
        }
        return -1;
    }

    /** The starts of the method's lines that are at a place. */
    List<Location> in(Method method) {
        try {
            List<Location> lines = new ArrayList<>(method.allLineLocations());
            lines.removeIf(line -> !hold(line));
            return lines;
        } catch (AbsentInformationException stripped) {
            return List.of();
        }
    }

    /** Filters for {@link Target#onClass} that between them accept every class with code at a place. */
    Set<String> classPatterns() {
        Set<String> patterns = new TreeSet<>();
        for (Place place : places) {
            String folder = place.path.substring(0, place.path.lastIndexOf('/') + 1);
            patterns.add(place.path.endsWith(".java") ? folder.replace('/', '.') + "*" : "*");
        }
        return patterns.contains("*") ? Set.of("*") : patterns;
    }

    boolean mayBeIn(ReferenceType type) {
        return places.stream().anyMatch(place -> place.holds(type.name(), sourceName(type), place.from));
    }

    static String describe(Location at) {
        return at.declaringType().name() + "." + at.method().name() + "(" + sourceName(at.declaringType())
                + (at.lineNumber() > 0 ? ":" + at.lineNumber() : "") + ")";
    }

    private static String sourceName(ReferenceType type) {
        try {
            return type.sourceName();
        } catch (AbsentInformationException stripped) {
            return NO_SOURCE;
        }
    }
}
