package clinit.prove;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Timer;
import java.util.TimerTask;

/**
 * Runs a plan in a second JVM and watches it through the debug interface.
 *
 * <p>The first line of the output is "reproduced", "not-reproduced" or "not-attempted". The rest is what was seen.
 */
public final class Driver {
    private static final long ORPHAN_CHECK_MILLIS = 200;

    public static void main(String[] args) throws Exception {
        haltWithParent();
        Plan plan = new Plan(args[0]);
        Outcome outcome = plan.get("packaging") == null ? attempt(plan, Path.of(".")) : Packaging.check(plan);
        if (outcome.entryFailed && !Overlay.missingOutputs(plan).isEmpty()) {
            try (Overlay built = new Overlay(plan)) {
                Outcome second = attempt(plan, built.folder);
                outcome = second.entryFailed ? outcome : second;
            } catch (IOException cannotLink) {
                // The first outcome stands.
            }
        }
        new PrintStream(System.out, true, StandardCharsets.UTF_8).println(outcome.text);
        System.exit(0);
    }

    private static Outcome attempt(Plan plan, Path folder) throws Exception {
        Outcome outcome = null;
        for (Observer observer : observers(plan)) {
            try (Target target = new Target(plan, folder)) {
                outcome = target.watch(observer);
            }
            if (observer.evidence() != null) {
                break;
            }
        }
        return outcome;
    }

    /** Each gets a run of its own, until one sees the fault. */
    private static List<? extends Observer> observers(Plan plan) {
        switch (plan.get("proof")) {
            case "EarlyRead":
                return List.of(new EarlyRead(plan));
            case "LostWrite":
                return List.of(new LostWrite(plan));
            case "EarlyInstanceUse":
                return List.of(new EarlyInstanceUse(plan));
            case "LateProperty":
                return List.of(new LateProperty(plan));
            case "SplitStatic":
                return List.of(new SplitStatic(plan));
            case "Deadlock":
                return Deadlock.schedules(plan);
            case "FailedInitializer":
                return List.of(new FailedInitializer(plan));
            case "FailedTypeTest":
                return List.of(new FailedTypeTest(plan));
            case "FailedComparison":
                return List.of(new FailedComparison(plan));
            case "KeptContextLoader":
                return List.of(new KeptContextLoader(plan));
            case "KeptLoader":
                return List.of(new KeptLoader(plan));
            case "LoaderDeadlock":
                return List.of(new LoaderDeadlock(plan));
            case "HiddenCopy":
                return List.of(new HiddenCopy(plan));
            default:
                return List.of(new Thrown(plan));
        }
    }

    /** The watched JVM in turn ends with this one. */
    private static void haltWithParent() {
        Optional<ProcessHandle> parent = ProcessHandle.current().parent();
        TimerTask check = new TimerTask() {
            @Override
            public void run() {
                if (!ProcessHandle.current().parent().equals(parent)) {
                    Runtime.getRuntime().halt(1);
                }
            }
        };
        new Timer(true).schedule(check, 0, ORPHAN_CHECK_MILLIS);
    }
}
