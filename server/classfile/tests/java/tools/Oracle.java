package tools;

import java.io.*;
import java.lang.invoke.MethodHandles;
import java.util.*;

/** Answers requests on standard input with what this JVM does. Every field is a length and then bytes. */
public class Oracle {
    static final DataInputStream IN = new DataInputStream(new BufferedInputStream(System.in));
    static final DataOutputStream OUT = new DataOutputStream(System.out);

    static final class Loader extends ClassLoader {
        final Map<String, byte[]> classes;
        final Set<String> defined = new TreeSet<>();

        Loader(Map<String, byte[]> classes) {
            super(getPlatformClassLoader());
            this.classes = classes;
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            String internal = name.replace('.', '/');
            byte[] bytes = classes.get(internal);
            if (bytes == null) throw new ClassNotFoundException(name);
            defined.add(internal);
            return defineClass(name, bytes, 0, bytes.length);
        }
    }

    public static void main(String[] args) throws Exception {
        Map<String, byte[]> classPath = new HashMap<>();
        while (true) {
            String request, name;
            try {
                request = new String(field(), "UTF-8");
            } catch (EOFException end) {
                return;
            }
            name = new String(field(), "UTF-8");
            byte[] bytes = field();
            byte[] answer = switch (request) {
                case "add" -> {
                    classPath.put(name, bytes);
                    yield new byte[0];
                }
                case "jdk" -> {
                    try (InputStream file = ClassLoader.getPlatformClassLoader().getResourceAsStream(name + ".class")) {
                        yield file == null ? new byte[0] : file.readAllBytes();
                    }
                }
                case "link" -> {
                    Loader loader = new Loader(new HashMap<>(classPath));
                    loader.classes.put(name, bytes);
                    yield link(loader, name.replace('/', '.')).getBytes("UTF-8");
                }
                case "run" -> {
                    Class<?> program = new Loader(classPath).loadClass(name.replace('/', '.'));
                    yield program.getMethod(new String(bytes, "UTF-8")).invoke(null).toString().getBytes("UTF-8");
                }
                default -> throw new IllegalArgumentException(request);
            };
            OUT.writeInt(answer.length);
            OUT.write(answer);
            OUT.flush();
        }
    }

    static byte[] field() throws IOException {
        return IN.readNBytes(IN.readInt());
    }

    /** The error, or "ok" and the classes that were defined. Looking a member up links its class and runs nothing. */
    static String link(Loader loader, String name) {
        Throwable error;
        try {
            Class<?> subject = loader.loadClass(name);
            MethodHandles.privateLookupIn(subject, MethodHandles.lookup()).findStaticGetter(subject, "absent field", int.class);
            throw new AssertionError("the field exists");
        } catch (NoSuchFieldException linked) {
            return "ok " + String.join(" ", loader.defined);
        } catch (ReflectiveOperationException wrapper) {
            error = wrapper.getCause() == null ? wrapper : wrapper.getCause();
        } catch (LinkageError | SecurityException refused) {
            error = refused;
        }
        return error.toString();
    }
}
