package clinit.prove;

import com.sun.jdi.Location;
import com.sun.jdi.Method;
import com.sun.jdi.ThreadReference;
import com.sun.jdi.event.BreakpointEvent;
import com.sun.jdi.event.LocatableEvent;
import com.sun.jdi.request.StepRequest;

/** Follows one thread at a time through the site, instruction by instruction. */
abstract class Stepper extends Observer {
    static final int IFEQ = 0x99;
    static final int IFNE = 0x9a;
    static final int IF_ACMPEQ = 0xa5;
    static final int IF_ACMPNE = 0xa6;
    static final int TABLESWITCH = 0xaa;
    static final int LOOKUPSWITCH = 0xab;
    static final int INVOKEVIRTUAL = 0xb6;
    static final int INVOKEINTERFACE = 0xb9;
    static final int INVOKEDYNAMIC = 0xba;
    static final int INSTANCEOF = 0xc1;
    private static final int BRANCH_LENGTH = 3;

    private StepRequest steps;
    private Location last;

    Stepper(Plan plan) {
        super(plan);
    }

    /** The instruction at the site is about to run. */
    protected abstract void before(ThreadReference thread, Location at) throws Exception;

    /** It has run, and {@code next} follows. */
    protected abstract void after(Location at, Location next) throws Exception;

    @Override
    protected void subscribe() throws Exception {
        for (String pattern : site.classPatterns()) {
            target.onClass(pattern, type -> {
                if (site.mayBeIn(type)) {
                    for (Method method : type.methods()) {
                        site.in(method).forEach(line -> target.onReaching(line, this::entered));
                    }
                }
            });
        }
    }

    private void entered(BreakpointEvent event) throws Exception {
        if (steps == null) {
            steps = target.requests.createStepRequest(event.thread(), StepRequest.STEP_MIN, StepRequest.STEP_OVER);
            target.on(steps, this::stepped);
            last = event.location();
            before(event.thread(), last);
        }
    }

    private void stepped(LocatableEvent event) throws Exception {
        after(last, event.location());
        last = event.location();
        if (site.hold(last)) {
            before(event.thread(), last);
        } else {
            target.requests.deleteEventRequest(steps);
            steps = null;
        }
    }

    protected static int opcode(Location at) {
        return at.method().bytecodes()[(int) at.codeIndex()] & 0xff;
    }

    /** Whether the instruction was {@code jumps} and jumped, or was {@code stays} and did not. */
    protected static boolean went(Location at, Location next, int jumps, int stays) {
        return opcode(at) == (next.codeIndex() == at.codeIndex() + BRANCH_LENGTH ? stays : jumps);
    }
}
