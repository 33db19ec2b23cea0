package clinit.prove;

import java.io.File;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;

/** Values for an entry's unknown arguments. None of them names a file that exists. */
final class Samples {
    private static final int MAX_DEPTH = 3;

    private final List<Object> ready;
    /** Whether callbacks throw, because the fault lies on the path that an exception takes. */
    private final boolean callbacksThrow;
    private int depth;

    Samples(Plan plan, ClassLoader loader) {
        callbacksThrow = plan.get("rule").equals("context-loader-not-restored");
        Path absent = plan.file.resolveSibling("sample");
        ready = List.of(new Object(), "clinit.Sample", Object.class, new URLClassLoader(new URL[0], loader), absent,
                new File(absent.toString()), new ArrayList<>(), new HashSet<>(), new HashMap<>());
    }

    Object[] arguments(Executable callee) {
        return Arrays.stream(callee.getParameterTypes()).map(this::of).toArray();
    }

    /** Null if there is no way to make one. */
    Object of(Class<?> type) {
        if (type.isPrimitive()) {
            return type == void.class ? null : Array.get(Array.newInstance(type, 1), 0);
        }
        if (type.isArray()) {
            return Array.newInstance(type.getComponentType(), 0);
        }
        for (Object value : ready) {
            if (type.isInstance(value)) {
                return value;
            }
        }
        depth++;
        try {
            return depth > MAX_DEPTH ? null : make(type);
        } catch (RuntimeException | LinkageError unusable) {
            return null;
        } finally {
            depth--;
        }
    }

    private Object answer(Method callback) {
        if (callbacksThrow && callback.getDeclaringClass() != Object.class) {
            throw new IllegalStateException("from a callback that clinit passed in");
        }
        return of(callback.getReturnType());
    }

    private Object make(Class<?> type) {
        if (type.isEnum()) {
            return type.getEnumConstants()[0];
        }
        if (type.isInterface()) {
            return Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type},
                    (proxy, method, arguments) -> answer(method));
        }
        Constructor<?>[] constructors = type.getDeclaredConstructors();
        Arrays.sort(constructors, Comparator.comparing(Constructor::getParameterCount));
        for (Constructor<?> constructor : constructors) {
            // With arguments, the JDK's constructors open files and sockets.
            boolean isHarmless = constructor.getParameterCount() == 0 || !type.getModule().isNamed();
            if (isHarmless && !Modifier.isPrivate(constructor.getModifiers()) && constructor.trySetAccessible()) {
                try {
                    return constructor.newInstance(arguments(constructor));
                } catch (ReflectiveOperationException rejected) {
                    continue;
                }
            }
        }
        return null;
    }
}
