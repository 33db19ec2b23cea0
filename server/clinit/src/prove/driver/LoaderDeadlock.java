package clinit.prove;

import com.sun.jdi.IncompatibleThreadStateException;
import com.sun.jdi.Location;
import com.sun.jdi.Method;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.ThreadReference;
import com.sun.jdi.event.BreakpointEvent;
import java.util.ArrayList;
import java.util.List;

/** Holds back the threads that make the request which closes the cycle, and sees two then wait for each other's loader. */
final class LoaderDeadlock extends Observer {
    /** How long a thread is held for another to take the other loader, and how often that is tried. */
    private static final int POLLS_TO_HOLD = 5;
    private static final int MAX_HOLDS = 10;

    private final List<ThreadReference> held = new ArrayList<>();
    private int polls;
    private int holds;

    LoaderDeadlock(Plan plan) {
        super(plan);
    }

    @Override
    protected void subscribe() throws Exception {
        for (String pattern : site.classPatterns()) {
            target.onClass(pattern, type -> {
                for (Method method : site.mayBeIn(type) ? type.methods() : List.<Method>of()) {
                    for (Location line : site.in(method)) {
                        target.onReaching(line, this::requesting);
                    }
                }
            });
        }
    }

    private void requesting(BreakpointEvent event) {
        if (holds >= MAX_HOLDS) {
            event.request().disable();
        } else if (!event.thread().name().equals(Starter.threadName(0)) || !held.isEmpty()) {
            event.thread().suspend();
            held.add(event.thread());
        }
    }

    @Override
    void poll() throws Exception {
        if (!held.isEmpty() && ++polls % POLLS_TO_HOLD == 0) {
            held.forEach(ThreadReference::resume);
            held.clear();
            holds++;
        }
        target.vm.suspend();
        try {
            for (ThreadReference thread : target.vm.allThreads()) {
                ObjectReference first = awaitedLoader(thread);
                ThreadReference other = first == null ? null : first.owningThread();
                ObjectReference second = other == null ? null : awaitedLoader(other);
                if (second != null && other != thread && thread.equals(second.owningThread())) {
                    saw("these threads are deadlocked\n" + describe(thread, first) + "\n" + describe(other, second));
                }
            }
        } finally {
            target.vm.resume();
        }
    }

    private static ObjectReference awaitedLoader(ThreadReference thread) throws IncompatibleThreadStateException {
        boolean isBlocked = thread.status() == ThreadReference.THREAD_STATUS_MONITOR && thread.isSuspended();
        ObjectReference monitor = isBlocked ? thread.currentContendedMonitor() : null;
        return monitor != null && Mirrors.supertype(monitor.referenceType(), "java.lang.ClassLoader") != null ? monitor : null;
    }

    private static String describe(ThreadReference thread, ObjectReference loader) throws IncompatibleThreadStateException {
        return '"' + thread.name() + "\" waits for " + Mirrors.describeLoader(loader) + " in "
                + Places.describe(thread.frame(0).location());
    }
}
