import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Field;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.jar.JarFile;
import java.util.zip.ZipEntry;

/** One tree's loaders, and the kinds that it is made of. Run, it prints the answers of the named trees. */
final class Loaders {
    private final List<ClassLoader> all = new ArrayList<>();

    public static void main(String[] trees) throws Exception {
        for (String tree : trees) {
            for (Field field : Class.forName(tree).getDeclaredFields()) {
                if (field.getType() == String.class) {
                    System.out.println(tree + "." + field.getName() + "=" + field.get(null));
                }
            }
        }
    }

    void add(ClassLoader loader) {
        all.add(loader);
    }

    ClassLoader get(int index) {
        return all.get(index);
    }

    /** The index of the loader that defines a class; -1 for the application's. */
    String definerOf(int asked, String name) {
        try {
            return "loader " + all.indexOf(get(asked).loadClass(name).getClassLoader());
        } catch (ClassNotFoundException missing) {
            return "missing";
        }
    }

    /** What the code of one loader makes of an object from another. */
    @SuppressWarnings("unchecked")
    String test(int maker, String name, int tester) {
        try {
            return ((Function<Object, String>) create(tester, "impl.Probe")).apply(create(maker, name));
        } catch (ReflectiveOperationException missing) {
            return "missing";
        }
    }

    private Object create(int asked, String name) throws ReflectiveOperationException {
        return Class.forName(name, true, get(asked)).getConstructor().newInstance();
    }

    private static URL[] urls(String[] jars) {
        URL[] urls = new URL[jars.length];
        try {
            for (int index = 0; index < jars.length; index++) {
                urls[index] = new File(jars[index]).toURI().toURL();
            }
        } catch (IOException cause) {
            throw new IllegalArgumentException(cause);
        }
        return urls;
    }

    static ClassLoader parentFirst(ClassLoader parent, String... jars) {
        return new URLClassLoader(urls(jars), parent);
    }

    /** Looks in its own jars first, except for the shared names. */
    static final class ChildFirst extends URLClassLoader {
        private final String shared;

        ChildFirst(ClassLoader parent, String shared, String... jars) {
            super(urls(jars), parent);
            this.shared = shared;
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            Class<?> type = findLoadedClass(name);
            try {
                return type != null || name.startsWith(shared) ? super.loadClass(name, resolve) : findClass(name);
            } catch (ClassNotFoundException notHere) {
                return super.loadClass(name, resolve);
            }
        }
    }

    /** Asks a loader that need not be its ancestor for some names. */
    static final class Importing extends URLClassLoader {
        private final ClassLoader exporter;
        private final String imported;

        Importing(ClassLoader parent, ClassLoader exporter, String imported, String... jars) {
            super(urls(jars), parent);
            this.exporter = exporter;
            this.imported = imported;
        }

        /** A child's request comes to the other form, and so skips the import. */
        @Override
        public Class<?> loadClass(String name) throws ClassNotFoundException {
            return name.startsWith(imported) && findLoadedClass(name) == null
                    ? exporter.loadClass(name)
                    : super.loadClass(name);
        }
    }

    /** Reads the jars itself, before or after it asks its parent. */
    static final class Unzipping extends ClassLoader {
        private final boolean isEager;
        private final String[] jars;

        Unzipping(ClassLoader parent, boolean isEager, String... jars) {
            super(parent);
            this.isEager = isEager;
            this.jars = jars;
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            return isEager && findLoadedClass(name) == null && read(name) != null
                    ? findClass(name)
                    : super.loadClass(name, resolve);
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            byte[] code = read(name);
            if (code == null) {
                throw new ClassNotFoundException(name);
            }
            return defineClass(name, code, 0, code.length);
        }

        private byte[] read(String name) throws ClassNotFoundException {
            for (String path : jars) {
                try (JarFile jar = new JarFile(path)) {
                    ZipEntry entry = jar.getEntry(name.replace('.', '/') + ".class");
                    if (entry != null) {
                        return drain(jar.getInputStream(entry));
                    }
                } catch (IOException cause) {
                    throw new ClassNotFoundException(name, cause);
                }
            }
            return null;
        }

        private static byte[] drain(InputStream in) throws IOException {
            ByteArrayOutputStream out = new ByteArrayOutputStream();
            byte[] buffer = new byte[256];
            for (int count = in.read(buffer); count > 0; count = in.read(buffer)) {
                out.write(buffer, 0, count);
            }
            return out.toByteArray();
        }
    }
}
