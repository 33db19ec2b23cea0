package clinit.prove;

import com.sun.jdi.BooleanValue;
import com.sun.jdi.ClassObjectReference;
import com.sun.jdi.Location;
import com.sun.jdi.ReferenceType;
import com.sun.jdi.ThreadReference;
import com.sun.jdi.Value;
import com.sun.jdi.event.MethodExitEvent;
import com.sun.jdi.request.MethodExitRequest;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Sees a comparison or look-up at the site come out negative while its class is defined twice. */
final class FailedComparison extends Stepper {
    /** The debug interface lists a class only once it is linked, which a compared class need not be. */
    private final List<ReferenceType> defined = new ArrayList<>();
    private MethodExitRequest exits;
    /** Once a call has ended, this is its own exit. */
    private MethodExitEvent lastExit;

    FailedComparison(Plan plan) {
        super(plan);
    }

    @Override
    protected void subscribe() throws Exception {
        super.subscribe();
        target.onCall("java.lang.ClassLoader", "addClass", event -> {
            defined.add(((ClassObjectReference) Mirrors.firstArgument(event)).reflectedType());
        });
        target.onException(event -> {
            int depth = site.depthIn(event.thread());
            String type = event.exception().referenceType().name();
            if (depth >= 0 && type.equals("java.lang.NoSuchMethodException") && Mirrors.passes(event, depth)) {
                negative(event.thread().frame(depth).location(), "the look-up threw " + type);
            }
        });
    }

    @Override
    protected void before(ThreadReference thread, Location at) {
        lastExit = null;
        if (opcode(at) >= INVOKEVIRTUAL && opcode(at) <= INVOKEINTERFACE) {
            exits = target.requests.createMethodExitRequest();
            exits.addThreadFilter(thread);
            exits.addClassFilter("java.*");
            target.after(exits, (MethodExitEvent exit) -> lastExit = exit);
        }
    }

    /** Without source, the plan cannot say which call on the line it is. */
    private boolean isReported(String method) {
        return plan.get("code") == null || plan.get("code").contains(method);
    }

    private static boolean isNegative(Value result) {
        return result == null || result instanceof BooleanValue && !((BooleanValue) result).value();
    }

    @Override
    protected void after(Location at, Location next) {
        if (exits != null) {
            target.requests.deleteEventRequest(exits);
            exits = null;
        }
        if (lastExit != null && isReported(lastExit.method().name()) && isNegative(lastExit.returnValue())) {
            negative(at, lastExit.method().name() + "() gave " + lastExit.returnValue());
        }
        if (went(at, next, IF_ACMPNE, IF_ACMPEQ)) {
            negative(at, "the two sides were not the same");
        }
    }

    private void negative(Location at, String result) {
        for (String name : classes) {
            Set<ReferenceType> copies = new LinkedHashSet<>(target.vm.classesByName(name));
            defined.stream().filter(type -> type.name().equals(name)).forEach(copies::add);
            if (copies.size() > 1) {
                saw("at " + Places.describe(at) + ", " + result + "\nthe JVM had "
                        + copies.stream().map(Mirrors::describe).collect(Collectors.joining(" and ")));
            }
        }
    }
}
