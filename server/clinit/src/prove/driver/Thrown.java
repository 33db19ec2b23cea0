package clinit.prove;

import com.sun.jdi.ObjectReference;
import com.sun.jdi.StringReference;
import com.sun.jdi.ThreadReference;
import com.sun.jdi.Value;
import com.sun.jdi.event.BreakpointEvent;
import com.sun.jdi.event.ExceptionEvent;
import com.sun.jdi.event.StepEvent;
import com.sun.jdi.request.StepRequest;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Sees the finding's exception arrive at its site. One that is handled further in does not count. */
final class Thrown extends Observer {
    private static final String NO_CLASS = "java.lang.NoClassDefFoundError";
    private static final List<String> OF_MISSING_CLASSES = List.of("java.lang.ClassNotFoundException", NO_CLASS);
    private static final List<String> OF_LOADING = List.of("java.lang.LinkageError", "java.lang.ClassCastException",
            "java.lang.ClassNotFoundException", "java.lang.SecurityException", "java.util.ServiceConfigurationError");

    private final List<String> expected;
    private final Set<ThreadReference> stepping = new HashSet<>();

    Thrown(Plan plan) {
        super(plan);
        expected = plan.get("throws") == null ? OF_LOADING : List.of(plan.get("throws"));
    }

    @Override
    protected void subscribe() throws Exception {
        target.onException(this::thrown);
        target.onCall(Starter.class.getName(), "failed", event ->
                expectedAmong((ObjectReference) Mirrors.firstArgument(event)).forEach(this::ended));
        if (expected.contains(NO_CLASS)) {
            target.onClass(NO_CLASS, type -> target.onReaching(
                    type.methodsByName("<init>", "(Ljava/lang/String;)V").get(0).location(), this::makingError));
        }
    }

    /**
     * The JVM sends no event for the error that it throws in place of a loader's exception. So this steps from the
     * error's constructor to whichever frame handles it.
     */
    private void makingError(BreakpointEvent event) throws Exception {
        ThreadReference thread = event.thread();
        Value argument = Mirrors.firstArgument(event);
        String message = argument == null ? "" : ((StringReference) argument).value();
        int depth = site.depthIn(thread);
        if (depth < 0 || !namesTheClass(message) || message.contains(Cuts.MARK) || !stepping.add(thread)) {
            return;
        }
        String evidence = siteIn(thread) + " got " + NO_CLASS + ": " + message;
        int thrower = thread.frameCount() - 1;
        int siteHeight = thread.frameCount() - depth;
        StepRequest steps = target.requests.createStepRequest(thread, StepRequest.STEP_MIN, StepRequest.STEP_INTO);
        target.on(steps, (StepEvent step) -> {
            if (thread.frameCount() <= siteHeight) {
                saw(evidence);
            } else if (thread.frameCount() <= thrower) {
                target.requests.deleteEventRequest(steps);
                stepping.remove(thread);
            }
        });
    }

    private boolean namesTheClass(String message) {
        String text = message.replace('/', '.');
        // One finding stands for an absent package, and the verifier may need another of its classes first.
        boolean isAbsent = plan.get("proof").equals("AbsentClass");
        return classes.stream().anyMatch(name -> text.contains(name)
                || isAbsent && name.contains(".") && packageOf(text).equals(packageOf(name)));
    }

    private static String packageOf(String className) {
        return className.substring(0, className.lastIndexOf('.') + 1);
    }

    private void thrown(ExceptionEvent event) throws Exception {
        for (ObjectReference exception : expectedAmong(event.exception())) {
            int depth = site.depthIn(event.thread());
            if (depth >= 0 && Mirrors.passes(event, depth)) {
                saw(siteIn(event.thread()) + " got " + Mirrors.describeException(exception));
            } else if (event.catchLocation() == null) {
                ended(exception);
            }
        }
    }

    /** The JVM may link a class, or check a constraint, away from the line that is at fault. */
    private void ended(ObjectReference exception) {
        if (namesTheClass(Mirrors.message(exception))) {
            saw("the entry ended with " + Mirrors.describeException(exception));
        }
    }

    private List<ObjectReference> expectedAmong(ObjectReference thrown) {
        List<ObjectReference> causes = Mirrors.causes(thrown);
        causes.removeIf(exception -> !isAnyOf(exception, expected) || Mirrors.isFromCutCode(exception));
        causes.removeIf(exception -> isAnyOf(exception, OF_MISSING_CLASSES) && !classes.isEmpty()
                && !namesTheClass(Mirrors.message(exception)));
        return causes;
    }

    private static boolean isAnyOf(ObjectReference exception, List<String> types) {
        return types.stream().anyMatch(type -> Mirrors.supertype(exception.referenceType(), type) != null);
    }
}
