package clinit.prove;

/** How a run ended. */
final class Outcome {
    /** The verdict, and on further lines the evidence. */
    final String text;
    /** An exception ended the entry before the fault could show. */
    final boolean entryFailed;

    private Outcome(String verdict, String evidence, boolean entryFailed) {
        text = verdict + "\n" + evidence;
        this.entryFailed = entryFailed;
    }

    static Outcome reproduced(String evidence) {
        return new Outcome("reproduced", evidence, false);
    }

    static Outcome notReproduced(String reason) {
        return new Outcome("not-reproduced", reason, false);
    }

    static Outcome failed(String exception) {
        return new Outcome("not-reproduced", "instead, the entry ended with " + exception, true);
    }

    static Outcome notAttempted(String reason) {
        return new Outcome("not-attempted", reason, false);
    }
}
