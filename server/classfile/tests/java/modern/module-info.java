module sample.modern {
    requires transitive java.logging;
    requires java.xml;

    exports modern to java.xml;
    opens modern;

    uses Runnable;
    provides Runnable with modern.Task;
}
