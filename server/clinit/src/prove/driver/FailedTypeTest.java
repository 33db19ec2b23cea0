package clinit.prove;

import com.sun.jdi.Location;
import com.sun.jdi.ReferenceType;
import com.sun.jdi.ThreadReference;
import com.sun.jdi.event.ExceptionEvent;
import java.util.ArrayList;
import java.util.List;

/**
 * Sees a type test fail while an object of a same-named class exists, or a {@code catch} miss such an exception.
 *
 * <p>A debugger cannot see a test's operand or result. The test failed if the branch after it says so, or if the
 * tested class has no instance at all.
 */
final class FailedTypeTest extends Stepper {
    private static final int INVOKEDYNAMIC_LENGTH = 5;

    /** The copies that had instances when the last test started. */
    private final List<ReferenceType> inhabited = new ArrayList<>();
    /** What to report if the next instruction branches on false. */
    private String ifFalse;

    FailedTypeTest(Plan plan) {
        super(plan);
    }

    @Override
    protected void subscribe() throws Exception {
        super.subscribe();
        target.onException(this::thrown);
    }

    @Override
    protected void before(ThreadReference thread, Location at) {
        inhabited.clear();
        if (opcode(at) == INSTANCEOF || isPatternSwitch(at)) {
            classes.forEach(name -> inhabited.addAll(target.vm.classesByName(name)));
            inhabited.removeIf(copy -> !Mirrors.hasInstances(copy));
        }
    }

    private static boolean isPatternSwitch(Location at) {
        if (opcode(at) != INVOKEDYNAMIC) {
            return false;
        }
        int next = opcode(at.method().locationOfCodeIndex(at.codeIndex() + INVOKEDYNAMIC_LENGTH));
        return next == TABLESWITCH || next == LOOKUPSWITCH;
    }

    @Override
    protected void after(Location at, Location next) {
        if (ifFalse != null && went(at, next, IFEQ, IFNE)) {
            saw(ifFalse);
        }
        ifFalse = null;
        for (ReferenceType copy : inhabited) {
            ReferenceType tested = Mirrors.seenFrom(at.declaringType(), copy.name());
            if (tested != null && !tested.equals(copy)) {
                ifFalse = Places.describe(at) + " tested for " + Mirrors.describe(tested) + " and got false\n"
                        + "there was an instance of " + Mirrors.describe(copy);
                if (!inhabited.contains(tested)) {
                    saw(ifFalse);
                }
            }
        }
    }

    private void thrown(ExceptionEvent event) throws Exception {
        for (String name : classes) {
            ReferenceType copy = Mirrors.supertype(event.exception().referenceType(), name);
            for (int depth = 0; copy != null && depth < event.thread().frameCount(); depth++) {
                Location at = event.thread().frame(depth).location();
                if (site.in(at.method()).isEmpty() || !Mirrors.passes(event, depth)) {
                    continue;
                }
                ReferenceType caught = Mirrors.seenFrom(at.declaringType(), name);
                boolean isTaken = event.catchLocation() != null && site.hold(event.catchLocation());
                if (caught != null && !caught.equals(copy) && !isTaken) {
                    saw(Places.describe(at) + " got " + Mirrors.describe(copy) + "\nits catch of "
                            + Mirrors.describe(caught) + " did not take it");
                }
            }
        }
    }
}
