package app;

import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.concurrent.Callable;
import lib.Library;

/** Prints one trace for each kind of failure, and then hangs in two initializers. */
public class Failures {
    public static class Twin {}
    static class Job implements Library.Task {}
    static class Derived extends Library.Base {}
    static class Unverifiable { static Library.Shape shape() { return new Library.Square(); } }
    static class Broken { static String name; static int length = name.length(); }
    static class First { static { pause(); Second.touch(); } static void touch() {} }
    static class Second { static { pause(); First.touch(); } static void touch() {} }

    static class Definer extends ClassLoader {
        Object define(String name, int version) throws Exception {
            byte[] bytes = Files.readAllBytes(Paths.get("app/Failures$Twin.class"));
            bytes[7] = (byte) version;
            return defineClass(name, bytes, 0, bytes.length);
        }
    }

    public static void main(String[] args) throws Exception {
        show(() -> Library.join(null, 0));
        show(() -> new Library.Box(1));
        show(() -> Library.size);
        show(() -> { Object gone = new Library.Gone(); return gone; });
        show(() -> { Library.run(new Job()); return null; });
        show(() -> { Library.hidden(); return null; });
        show(() -> { Library.once(); return null; });
        show(() -> { Object derived = new Derived(); return derived; });
        show(() -> { Object shape = Unverifiable.shape(); return shape; });
        show(() -> Broken.length);
        show(() -> Broken.length);
        URL[] path = {Paths.get("").toUri().toURL()};
        show(() -> (Twin) new URLClassLoader(path, null).loadClass(Twin.class.getName()).getConstructor().newInstance());
        show(() -> new Definer().define("app.Failures$Twin", 99));
        show(() -> new Definer().define("app.Other", 52));
        show(() -> new Definer().define("java.lang.Twin", 52));
        Definer definer = new Definer();
        definer.define("app.Failures$Twin", 52);
        show(() -> definer.define("app.Failures$Twin", 52));
        show(() -> java.sql.DriverManager.getConnection("jdbc:none:notes"));
        new Thread(First::touch, "one").start();
        new Thread(Second::touch, "two").start();
        pause();
        pause();
        Files.createFile(Paths.get("hanging"));
    }

    static void show(Callable<Object> work) {
        try {
            work.call();
        } catch (Throwable thrown) {
            thrown.printStackTrace(System.out);
        }
    }

    static void pause() {
        try {
            Thread.sleep(1500);
        } catch (InterruptedException stop) {
            throw new IllegalStateException(stop);
        }
    }
}
