package clinit.prove;

import com.sun.jdi.Field;
import com.sun.jdi.IncompatibleThreadStateException;
import com.sun.jdi.event.AccessWatchpointEvent;
import com.sun.jdi.event.ModificationWatchpointEvent;
import com.sun.jdi.event.WatchpointEvent;

/** Watches the finding's field, under every loader that defines its class. */
abstract class FieldObserver extends Observer {
    FieldObserver(Plan plan) {
        super(plan);
    }

    @Override
    protected void subscribe() throws Exception {
        // Without a field, the finding is about the array behind an enum's values().
        String name = plan.get("field") == null ? "$VALUES" : plan.get("field");
        if (classes.isEmpty()) {
            return;
        }
        target.onClass(classes.get(0), type -> {
            Field field = type.fieldByName(name);
            if (field != null) {
                target.on(target.requests.createAccessWatchpointRequest(field), this::read);
                target.on(target.requests.createModificationWatchpointRequest(field), this::write);
            }
        });
    }

    protected void read(AccessWatchpointEvent event) throws Exception {}

    protected abstract void write(ModificationWatchpointEvent event) throws Exception;

    protected static boolean isDuringInitialization(WatchpointEvent event) throws IncompatibleThreadStateException {
        return Mirrors.isUnfinished(event.field().declaringType(), event.thread());
    }

    protected static String name(Field field) {
        return field.declaringType().name() + "." + field.name();
    }
}
