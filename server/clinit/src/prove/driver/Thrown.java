package clinit.prove;

import com.sun.jdi.Location;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.event.ExceptionEvent;
import java.util.List;

/** Sees the finding's exception arrive at its site. One that is handled further in does not count. */
final class Thrown extends Observer {
    private static final List<String> OF_MISSING_CLASSES =
            List.of("java.lang.ClassNotFoundException", "java.lang.NoClassDefFoundError");
    private static final List<String> OF_LOADING = List.of("java.lang.LinkageError", "java.lang.ClassCastException",
            "java.lang.ClassNotFoundException", "java.lang.SecurityException", "java.util.ServiceConfigurationError");

    private final List<String> expected;

    Thrown(Plan plan) {
        super(plan);
        expected = plan.get("throws") == null ? OF_LOADING : List.of(plan.get("throws"));
    }

    @Override
    protected void subscribe() {
        target.onException(this::thrown);
    }

    private void thrown(ExceptionEvent event) throws Exception {
        for (ObjectReference exception : Mirrors.causes(event.exception())) {
            if (!isAnyOf(exception, expected)) {
                continue;
            }
            String message = Mirrors.message(exception).replace('/', '.');
            boolean namesTheClass = classes.stream().anyMatch(message::contains);
            if (isAnyOf(exception, OF_MISSING_CLASSES) && !classes.isEmpty() && !namesTheClass) {
                continue;
            }
            int depth = site.depthIn(event.thread());
            if (depth >= 0 && Mirrors.passes(event, depth)) {
                saw(siteIn(event.thread()) + " got " + Mirrors.describeException(exception));
            } else if (namesTheClass && endsTheEntry(event.catchLocation())) {
                // The JVM may link a class, or check a constraint, away from the line that is at fault.
                saw("the entry ended with " + Mirrors.describeException(exception));
            }
        }
    }

    private boolean endsTheEntry(Location handler) {
        return handler == null
                || handler.declaringType().equals(target.starter) && handler.method().name().equals("runEntry");
    }

    private static boolean isAnyOf(ObjectReference exception, List<String> types) {
        return types.stream().anyMatch(type -> Mirrors.supertype(exception.referenceType(), type) != null);
    }
}
