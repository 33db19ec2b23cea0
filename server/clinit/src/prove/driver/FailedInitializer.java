package clinit.prove;

import com.sun.jdi.Method;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.ReferenceType;
import com.sun.jdi.event.ExceptionEvent;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Sees an exception from the site leave an initializer, and the class end up in the erroneous state. */
final class FailedInitializer extends Observer {
    private final Map<ObjectReference, String> fromSite = new HashMap<>();
    private final Map<ReferenceType, String> failing = new HashMap<>();

    FailedInitializer(Plan plan) {
        super(plan);
    }

    @Override
    protected void subscribe() {
        target.onException(this::thrown);
    }

    private void thrown(ExceptionEvent event) throws Exception {
        String thrower = siteIn(event.thread());
        if (thrower != null) {
            fromSite.putIfAbsent(event.exception(), thrower + " threw " + Mirrors.describeException(event.exception()));
        }
        List<ObjectReference> causes = Mirrors.causes(event.exception());
        causes.retainAll(fromSite.keySet());
        for (int depth = 0; !causes.isEmpty() && depth < event.thread().frameCount(); depth++) {
            Method method = event.thread().frame(depth).location().method();
            if (method.isStaticInitializer()) {
                if (Mirrors.passes(event, depth + 1)) {
                    failing.putIfAbsent(method.declaringType(), fromSite.get(causes.get(0)));
                }
                return;
            }
        }
    }

    @Override
    void poll() {
        failing.forEach((type, cause) -> {
            if (type.failedToInitialize()) {
                saw(cause + "\n" + type.name() + " then failed to initialize");
            }
        });
    }
}
