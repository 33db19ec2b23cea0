package clinit.prove;

import com.sun.jdi.Field;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.event.AccessWatchpointEvent;
import com.sun.jdi.event.ModificationWatchpointEvent;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;

/** Sees a static written in one copy of its class, and another value read from a second copy. */
final class SplitStatic extends FieldObserver {
    private final Map<Field, String> writers = new LinkedHashMap<>();

    SplitStatic(Plan plan) {
        super(plan);
    }

    @Override
    protected void write(ModificationWatchpointEvent event) throws Exception {
        if (!isDuringInitialization(event)) {
            writers.put(event.field(), Places.describe(event.location()) + " set ");
        }
    }

    @Override
    protected void read(AccessWatchpointEvent event) throws Exception {
        String reader = siteIn(event.thread());
        // The witness's write may be a change to the object that the field holds.
        if (reader == null && event.valueCurrent() instanceof ObjectReference && places.hold(event.location())) {
            writers.putIfAbsent(event.field(), Places.describe(event.location()) + " used the object of ");
        }
        for (Field other : writers.keySet()) {
            if (reader != null && !other.equals(event.field())
                    && !Objects.equals(other.declaringType().getValue(other), event.valueCurrent())) {
                saw(writers.get(other) + other.name() + " in " + Mirrors.describe(other.declaringType())
                        + "\n" + reader + " then read " + Mirrors.describe(event.valueCurrent()) + " from "
                        + Mirrors.describe(event.field().declaringType()));
            }
        }
    }
}
