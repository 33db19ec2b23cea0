package clinit.prove;

import com.sun.jdi.IncompatibleThreadStateException;
import com.sun.jdi.ThreadReference;
import java.util.List;

/** Watches one run for one kind of fault. */
abstract class Observer {
    protected final Plan plan;
    /** Where the finding is reported. */
    protected final Places site;
    /** That and the steps of its witness. */
    protected final Places places;
    /** The binary names of the classes that the finding is about. */
    protected final List<String> classes;
    protected Target target;

    private String evidence;

    Observer(Plan plan) {
        this.plan = plan;
        site = new Places(plan.list("site"));
        places = new Places(plan.list("place"));
        classes = plan.list("class");
    }

    final void attach(Target target) throws Exception {
        this.target = target;
        subscribe();
    }

    /** Asks the target for events. The program has not started yet. */
    protected abstract void subscribe() throws Exception;

    /** Called several times a second, and when the program has ended. */
    void poll() throws Exception {}

    /** Whether to go on polling although the program has ended. */
    boolean needsMoreTime() {
        return false;
    }

    /** Null until the fault has been seen. */
    final String evidence() {
        return evidence;
    }

    protected final void saw(String what) {
        evidence = evidence == null ? what : evidence;
    }

    /** The innermost frame at the site, in words; null if there is none. */
    protected final String siteIn(ThreadReference thread) throws IncompatibleThreadStateException {
        int depth = site.depthIn(thread);
        return depth < 0 ? null : Places.describe(thread.frame(depth).location());
    }
}
