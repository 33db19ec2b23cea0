package clinit.prove;

import com.sun.jdi.ClassType;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.event.BreakpointEvent;
import com.sun.jdi.request.BreakpointRequest;
import com.sun.jdi.request.ClassPrepareRequest;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Sees a closed loader survive full collections. It sets no breakpoint in the program, which would keep its class. */
final class KeptLoader extends Observer {
    /** Each with its description. The debugger's references do not keep an object. */
    private final Map<ObjectReference, String> closed = new LinkedHashMap<>();

    KeptLoader(Plan plan) {
        super(plan);
    }

    @Override
    protected void subscribe() throws Exception {
        target.onCall("java.net.URLClassLoader", "close", event -> {
            ObjectReference loader = event.thread().frame(0).thisObject();
            closed.put(loader, Mirrors.describeLoader(loader));
        });
        target.onCall(Starter.class.getName(), "collected", event -> look("the program has let go of it"));
        target.onCall("java.lang.Runtime", "exit", this::exiting);
    }

    private void exiting(BreakpointEvent event) throws Exception {
        // An event during the call would wait for this handler, which waits for the call.
        target.requests.classPrepareRequests().forEach(ClassPrepareRequest::disable);
        target.requests.breakpointRequests().forEach(BreakpointRequest::disable);
        target.starter.invokeMethod(event.thread(), target.starter.methodsByName("collect").get(0), List.of(),
                ClassType.INVOKE_SINGLE_THREADED);
        look("the program is about to exit");
    }

    private void look(String when) {
        closed.forEach((loader, description) -> {
            if (!loader.isCollected()) {
                saw(description + " is closed and " + when + ", but full collections do not unload it");
            }
        });
    }
}
