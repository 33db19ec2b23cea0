package clinit.prove;

import com.sun.jdi.Field;
import com.sun.jdi.Method;
import com.sun.jdi.event.ModificationWatchpointEvent;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/** Sees a write to a static, and then its class's initializer replace the value. */
final class LostWrite extends FieldObserver {
    private final Map<Field, String> writes = new HashMap<>();

    LostWrite(Plan plan) {
        super(plan);
    }

    @Override
    protected void write(ModificationWatchpointEvent event) throws Exception {
        Field field = event.field();
        Method writer = event.location().method();
        String value = Mirrors.describe(event.valueToBe());
        boolean replaces = writer.isStaticInitializer() && writer.declaringType().equals(field.declaringType())
                && !Objects.equals(event.valueCurrent(), event.valueToBe());
        String early = siteIn(event.thread());
        if (!isDuringInitialization(event)) {
            event.request().disable();
        } else if (replaces && writes.containsKey(field)) {
            saw(writes.get(field) + "\n" + Places.describe(event.location()) + " then replaced it with " + value);
        } else if (early != null) {
            writes.put(field, early + " set " + name(field) + " to " + value);
        }
    }
}
