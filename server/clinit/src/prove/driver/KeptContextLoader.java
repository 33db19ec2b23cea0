package clinit.prove;

import com.sun.jdi.Location;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.ThreadReference;
import com.sun.jdi.event.BreakpointEvent;
import com.sun.jdi.event.MethodExitEvent;
import com.sun.jdi.request.MethodExitRequest;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/** Sees the method that swapped the context loader end while the thread still has another one. */
final class KeptContextLoader extends Observer {
    private final Map<ThreadReference, Swap> swaps = new HashMap<>();

    private static final class Swap {
        Location at;
        /** The number of frames up to and including the swapping method's. */
        int height;
        ObjectReference before;
        MethodExitRequest exits;
    }

    KeptContextLoader(Plan plan) {
        super(plan);
    }

    @Override
    protected void subscribe() throws Exception {
        target.onCall("java.lang.Thread", "setContextClassLoader", this::swapping);
        target.onException(event -> {
            Swap swap = swaps.get(event.thread());
            if (swap != null && Mirrors.passes(event, Math.max(0, event.thread().frameCount() - swap.height + 1))) {
                ended(event.thread(), "threw " + Mirrors.describeException(event.exception()));
            }
        });
    }

    private void swapping(BreakpointEvent event) throws Exception {
        ThreadReference thread = event.thread();
        if (swaps.containsKey(thread) || site.depthIn(thread) != 1) {
            return;
        }
        Swap swap = new Swap();
        swap.at = thread.frame(1).location();
        swap.height = thread.frameCount() - 1;
        swap.before = contextLoader(thread);
        swap.exits = target.requests.createMethodExitRequest();
        swap.exits.addThreadFilter(thread);
        swap.exits.addClassFilter(swap.at.declaringType());
        target.on(swap.exits, (MethodExitEvent exit) -> {
            if (thread.frameCount() == swap.height) {
                ended(thread, "returned");
            }
        });
        swaps.put(thread, swap);
    }

    private void ended(ThreadReference thread, String how) {
        Swap swap = swaps.remove(thread);
        target.requests.deleteEventRequest(swap.exits);
        ObjectReference kept = contextLoader(thread);
        if (!Objects.equals(kept, swap.before)) {
            saw(Places.describe(swap.at) + " replaced " + Mirrors.describeLoader(swap.before)
                    + "\nthe method then " + how + ", and the thread kept " + Mirrors.describeLoader(kept));
        }
    }

    private static ObjectReference contextLoader(ThreadReference thread) {
        return (ObjectReference) Mirrors.field(thread, "java.lang.Thread", "contextClassLoader");
    }
}
