package clinit.prove;

import com.sun.tools.attach.VirtualMachine;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The text that {@code jstack} prints. Only there does the JVM say that a thread waits for a class. */
final class ThreadDump {
    private static final String WAITS_FOR_CLASS = "- waiting on the Class initialization monitor for ";
    private static final Pattern HEADER = Pattern.compile("\"(.*)\" #\\d+");
    private static final Pattern FRAME =
            Pattern.compile("\tat (\\S+)\\.[^.(]+\\((?:[^()/]*/)?([^():]*)(?::(\\d+))?\\)");
    private static final Pattern WANTED_MONITOR =
            Pattern.compile("- waiting to (?:lock|re-lock in wait\\(\\)) (<\\w+>)");

    private final List<Stack> stacks = new ArrayList<>();

    static final class Source {
        private final VirtualMachine attached;

        Source(Process process) throws Exception {
            attached = VirtualMachine.attach(Long.toString(process.pid()));
        }

        /** Empty if the JVM has ended. */
        ThreadDump take() throws Exception {
            try (InputStream text = (InputStream) attached.getClass().getMethod("remoteDataDump", Object[].class)
                    .invoke(attached, (Object) new Object[0])) {
                // On Java 17, readAllBytes() stops early on this stream.
                ByteArrayOutputStream bytes = new ByteArrayOutputStream();
                text.transferTo(bytes);
                return new ThreadDump(bytes.toString(StandardCharsets.UTF_8));
            } catch (InvocationTargetException ended) {
                return new ThreadDump("");
            }
        }
    }

    private static final class Stack {
        final String name;
        /** Without the header, whose times change. */
        final String text;

        Stack(String name, String text) {
            this.name = name;
            this.text = text;
        }

        boolean waitsForClass() {
            return text.contains(WAITS_FOR_CLASS);
        }

        boolean waitsForClass(String name) {
            return text.contains(WAITS_FOR_CLASS + name + "\n");
        }

        boolean waitsForSignal() {
            return !waitsForClass() && text.contains("State: WAITING");
        }

        boolean isStuck() {
            return waitsForClass() || waitsForSignal() || text.contains("State: BLOCKED");
        }

        boolean blocks(Stack other) {
            Matcher wanted = WANTED_MONITOR.matcher(other.text);
            return wanted.find() && text.contains("- locked " + wanted.group(1));
        }

        /** The frames of the JDK's classes name their module. */
        boolean runsProgram() {
            return ownText().lines()
                    .anyMatch(line -> line.startsWith("\tat ") && !line.matches(".*\\((java|jdk)\\..*/.*"));
        }

        /** A scheduler's or a timer's thread, with a task that is still to come. */
        boolean awaitsTask() {
            return text.contains("State: TIMED_WAITING")
                    && (text.contains("$DelayedWorkQueue.take(") || text.contains("TimerThread.mainLoop(")
                            || text.contains("DelayScheduler.loop("));
        }

        boolean isAt(Places places) {
            return FRAME.matcher(text).results().anyMatch(frame -> places.hold(frame.group(1), frame.group(2),
                    frame.group(3) == null ? -1 : Integer.parseInt(frame.group(3))));
        }

        /** The frames above the starter's. */
        String ownText() {
            int starter = text.indexOf("\n\tat " + Starter.class.getName());
            return starter < 0 ? text : text.substring(0, starter);
        }
    }

    private ThreadDump(String dump) {
        for (String block : dump.replace("\r", "").split("\n\n")) {
            Matcher header = HEADER.matcher(block);
            if (header.lookingAt() && block.contains("\n")) {
                stacks.add(new Stack(header.group(1), block.substring(block.indexOf('\n'))));
            }
        }
    }

    /** Whether the thread has ended, or waits with no time limit. */
    boolean isAtRest(String thread) {
        return stacks.stream().filter(stack -> stack.name.equals(thread)).allMatch(Stack::isStuck);
    }

    /**
     * The stacks of the stuck threads, if one waits for a class, one is at these places or waits for one of these
     * classes, and no thread that could free them is able to run. Otherwise null.
     */
    String deadlockAt(Places places, List<String> classes) {
        List<Stack> knot = select(stack -> stack.waitsForClass() || stack.text.contains(".<clinit>("));
        for (int index = 0; index < knot.size(); index++) {
            Stack waiter = knot.get(index);
            knot.addAll(select(stack -> stack.blocks(waiter) && !knot.contains(stack)));
        }
        // Any of the program's threads might send a signal.
        boolean needsSignal = knot.stream().anyMatch(Stack::waitsForSignal);
        boolean isFinal = knot.stream().allMatch(Stack::isStuck)
                && (!needsSignal || select(stack -> stack.runsProgram() || stack.awaitsTask()).stream()
                        .allMatch(Stack::isStuck));
        boolean isThisOne = knot.stream().anyMatch(Stack::waitsForClass) && knot.stream()
                .anyMatch(stack -> stack.isAt(places) || classes.stream().anyMatch(stack::waitsForClass));
        if (!isFinal || !isThisOne) {
            return null;
        }
        return knot.stream().map(stack -> '"' + stack.name + '"' + stack.ownText()).collect(Collectors.joining("\n"));
    }

    private List<Stack> select(Predicate<Stack> wanted) {
        return stacks.stream().filter(wanted).collect(Collectors.toList());
    }
}
