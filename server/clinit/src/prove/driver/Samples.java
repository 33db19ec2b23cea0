package clinit.prove;

import java.io.File;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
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
import java.util.Map;

/** Values for an entry's unknown arguments. None of them names a file that exists. */
final class Samples {
    private static final int MAX_DEPTH = 3;
    private static final String TEXT = "clinit.Sample";

    private final List<Object> ready;
    /** Whether the entry's callbacks throw, because the fault lies on the path that an exception takes. */
    private final boolean callbacksThrow;
    /** Whether to give ones, true and an element, where otherwise it is zeros, false and none. */
    private final boolean isFilled;
    private int depth;

    Samples(Plan plan, ClassLoader loader) {
        callbacksThrow = plan.get("proof").equals("KeptContextLoader");
        isFilled = plan.get("filled") != null;
        List<String> elements = isFilled ? List.of(TEXT) : List.of();
        Path absent = plan.file.resolveSibling("sample");
        ready = List.of(new Object(), TEXT, Object.class, new URLClassLoader(new URL[0], loader), absent,
                new File(absent.toString()), new ArrayList<>(elements), new HashSet<>(elements), new HashMap<>());
    }

    Object[] arguments(Class<?>[] parameters) {
        return Arrays.stream(parameters).map(this::of).toArray();
    }

    /** Null if there is no way to make one. */
    Object of(Class<?> type) {
        if (type.isPrimitive()) {
            return type == void.class ? null : Array.get(arrayOf(type, 1), 0);
        }
        if (type.isArray()) {
            return arrayOf(type.getComponentType(), isFilled ? 1 : 0);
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

    private Object arrayOf(Class<?> element, int length) {
        Object array = Array.newInstance(element, length);
        if (isFilled) {
            // A byte widens to any other number.
            Object one = Map.<Class<?>, Object>of(boolean.class, true, char.class, 'a').getOrDefault(element, (byte) 1);
            Array.set(array, 0, element.isPrimitive() ? one : of(element));
        }
        return array;
    }

    private Object answer(Method callback) {
        if (callbacksThrow && depth == 0 && callback.getDeclaringClass() != Object.class) {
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
                    return constructor.newInstance(arguments(constructor.getParameterTypes()));
                } catch (ReflectiveOperationException rejected) {
                    continue;
                }
            }
        }
        return type.getModule().isNamed() ? null : offeredBy(type);
    }

    /** An instance from one of the class's own constants or factory methods. */
    private Object offeredBy(Class<?> type) {
        Object constant = firstInstance(type, type.getDeclaredFields());
        if (constant != null) {
            return constant;
        }
        Method[] factories = type.getDeclaredMethods();
        Arrays.sort(factories, Comparator.comparing(Method::getParameterCount).thenComparing(Method::toString));
        return firstInstance(type, factories);
    }

    private Object firstInstance(Class<?> type, Member[] members) {
        return Arrays.stream(members)
                .filter(member -> (member.getModifiers() & (Modifier.STATIC | Modifier.PRIVATE)) == Modifier.STATIC)
                .map(member -> valueOf(member, type)).filter(type::isInstance).findFirst().orElse(null);
    }

    private Object valueOf(Member member, Class<?> wanted) {
        try {
            if (member instanceof Field) {
                Field field = (Field) member;
                return wanted.isAssignableFrom(field.getType()) && field.trySetAccessible() ? field.get(null) : null;
            }
            Method factory = (Method) member;
            boolean fits = wanted.isAssignableFrom(factory.getReturnType()) && factory.trySetAccessible();
            return fits ? factory.invoke(null, arguments(factory.getParameterTypes())) : null;
        } catch (ReflectiveOperationException rejected) {
            return null;
        }
    }
}
