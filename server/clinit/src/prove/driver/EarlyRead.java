package clinit.prove;

import com.sun.jdi.Field;
import com.sun.jdi.event.AccessWatchpointEvent;
import com.sun.jdi.event.ModificationWatchpointEvent;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Sees a static read before its first write, which the initializer then makes unless it fails first. */
final class EarlyRead extends FieldObserver {
    private final Set<Field> written = new HashSet<>();
    private final Map<Field, String> reads = new HashMap<>();
    /** The class may then fail for want of code that did not compile, which shows nothing. */
    private boolean isCut;

    EarlyRead(Plan plan) {
        super(plan);
    }

    @Override
    protected void subscribe() throws Exception {
        super.subscribe();
        target.onCut(event -> isCut = true);
    }

    @Override
    protected void read(AccessWatchpointEvent event) throws Exception {
        if (written.contains(event.field()) || !isDuringInitialization(event)) {
            event.request().disable();
            return;
        }
        String reader = siteIn(event.thread());
        if (reader != null) {
            reads.putIfAbsent(event.field(),
                    reader + " read " + Mirrors.describe(event.valueCurrent()) + " from " + name(event.field()));
        }
    }

    @Override
    protected void write(ModificationWatchpointEvent event) throws Exception {
        event.request().disable();
        written.add(event.field());
        String read = reads.get(event.field());
        if (read != null && isDuringInitialization(event)) {
            saw(read + "\n" + Places.describe(event.location())
                    + " then set it to " + Mirrors.describe(event.valueToBe()));
        }
    }

    @Override
    void poll() {
        reads.forEach((field, read) -> {
            if (!isCut && field.declaringType().failedToInitialize()) {
                saw(read + "\n" + field.declaringType().name() + " then failed to initialize");
            }
        });
    }
}
