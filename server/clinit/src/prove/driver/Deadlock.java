package clinit.prove;

import com.sun.jdi.Method;
import com.sun.jdi.ReferenceType;
import com.sun.jdi.ThreadReference;
import com.sun.jdi.event.BreakpointEvent;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Brings about the timing of a deadlock, and sees it in the JVM's thread dump.
 *
 * <p>The threads start one after another, and each runs until it enters the initializer of one of the finding's
 * classes or of a supertype of its own, or can go no further. Then they are let go in the opposite order.
 */
final class Deadlock extends Observer {
    /** A dump may catch a thread that is about to wake, so it must stay the same for a while. */
    private static final int SAME_DUMPS = 10;
    private static final long HEAD_START_MILLIS = 500;

    /** The names of the threads to let run, each of them twice. */
    private final Deque<String> turns = new ArrayDeque<>();
    private final Map<String, ThreadReference> threads = new HashMap<>();
    private final Set<String> held = new HashSet<>();
    private final Set<String> heldInInitializer = new HashSet<>();
    private final int threadCount;
    private ThreadDump.Source dumps;
    private String running;
    private String stuck;
    private int sameDumps;

    private Deadlock(Plan plan, List<String> order) {
        super(plan);
        threadCount = order.size();
        order.forEach(turns::addLast);
        for (int index = order.size() - 1; index >= 0; index--) {
            turns.addLast(order.get(index));
        }
    }

    /** One observer for each thread that can go first. */
    static List<Deadlock> schedules(Plan plan) {
        List<String> order = new ArrayList<>();
        plan.list("entry").forEach(entry -> order.add(Starter.threadName(order.size())));
        List<Deadlock> schedules = new ArrayList<>();
        while (schedules.size() < order.size()) {
            schedules.add(new Deadlock(plan, order));
            Collections.rotate(order, 1);
        }
        return schedules;
    }

    @Override
    protected void subscribe() throws Exception {
        target.onCall(Starter.class.getName(), "gate", event -> {
            threads.put(event.thread().name(), event.thread());
            hold(event.thread().name());
        });
        for (String name : classes) {
            target.onClass(name, type -> {
                for (Method method : type.methods()) {
                    if (method.isStaticInitializer()) {
                        target.onReaching(method.location(), this::enteredInitializer);
                    } else if (threadCount == 1 && method.name().startsWith("lambda$")) {
                        target.onReaching(method.location(), this::enteredLambda);
                    }
                }
            });
        }
        for (int index = 0; index < threadCount; index++) {
            String key = "entry." + index;
            if (plan.get(key + ".action").equals("initialize") && plan.get(key + ".host") == null) {
                holdInSupertypes(plan.get(key), Starter.threadName(index));
            }
        }
    }

    /** A thread has its class before the initializers of the supertypes run, and the cycle may close in those. */
    private void holdInSupertypes(String className, String thread) throws Exception {
        target.onClass(className, type -> {
            for (ReferenceType supertype : Mirrors.lineage(type)) {
                supertype.methods().stream().filter(Method::isStaticInitializer).forEach(initializer ->
                        target.onReaching(initializer.location(), event -> {
                            if (event.thread().name().equals(thread)) {
                                enteredInitializer(event);
                            }
                        }));
            }
        });
    }

    private void enteredInitializer(BreakpointEvent event) {
        if (running != null && event.thread().equals(threads.get(running)) && turns.contains(running)
                && heldInInitializer.add(running)) {
            hold(running);
        }
    }

    /** The initializing thread of a parallel stream could finish all the work before a worker wakes. */
    private void enteredLambda(BreakpointEvent event) throws Exception {
        event.request().disable();
        if (Mirrors.isUnfinished(event.location().declaringType(), event.thread())) {
            Thread.sleep(HEAD_START_MILLIS);
        }
    }

    private void hold(String name) {
        threads.get(name).suspend();
        held.add(name);
    }

    @Override
    void poll() throws Exception {
        if (threads.size() < threadCount) {
            return;
        }
        dumps = dumps == null ? new ThreadDump.Source(target.process) : dumps;
        ThreadDump dump = dumps.take();
        while (!turns.isEmpty() && (running == null || held.contains(running) || dump.isAtRest(running))) {
            running = turns.removeFirst();
            if (held.remove(running)) {
                threads.get(running).resume();
                return;
            }
        }
        String now = turns.isEmpty() ? dump.deadlockAt(places, classes) : null;
        sameDumps = now != null && now.equals(stuck) ? sameDumps + 1 : 0;
        stuck = now;
        if (sameDumps == SAME_DUMPS) {
            saw("these threads are deadlocked\n" + stuck);
        }
    }

    @Override
    boolean needsMoreTime() {
        return stuck != null;
    }
}
