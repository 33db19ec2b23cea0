package clinit.prove;

import com.sun.jdi.ClassLoaderReference;
import com.sun.jdi.ClassType;
import com.sun.jdi.Field;
import com.sun.jdi.IncompatibleThreadStateException;
import com.sun.jdi.InterfaceType;
import com.sun.jdi.Location;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.ReferenceType;
import com.sun.jdi.StringReference;
import com.sun.jdi.ThreadReference;
import com.sun.jdi.Value;
import com.sun.jdi.event.BreakpointEvent;
import com.sun.jdi.event.ExceptionEvent;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Questions about the watched JVM's objects that run none of its code. */
final class Mirrors {
    private Mirrors() {}

    /** A field by its declaring class, which a subclass's field of that name cannot hide. */
    static Value field(ObjectReference object, String owner, String name) {
        Field field = object.virtualMachine().classesByName(owner).get(0).fieldByName(name);
        return object.getValue(field);
    }

    static Value firstArgument(BreakpointEvent call) throws IncompatibleThreadStateException {
        return call.thread().frame(0).getArgumentValues().get(0);
    }

    static String message(ObjectReference exception) {
        StringReference text = (StringReference) field(exception, "java.lang.Throwable", "detailMessage");
        return text == null ? "" : text.value();
    }

    static boolean isFromCutCode(ObjectReference exception) {
        return message(exception).contains(Cuts.MARK);
    }

    /** The exception and its causes. */
    static List<ObjectReference> causes(ObjectReference exception) {
        List<ObjectReference> chain = new ArrayList<>();
        while (exception != null && !chain.contains(exception)) {
            chain.add(exception);
            String wrapper = "java.lang.reflect.InvocationTargetException";
            exception = (ObjectReference) (exception.referenceType().name().equals(wrapper)
                    ? field(exception, wrapper, "target") : field(exception, "java.lang.Throwable", "cause"));
        }
        return chain;
    }

    static String describeException(ObjectReference exception) {
        String message = message(exception);
        return exception.referenceType().name() + (message.isEmpty() ? "" : ": " + message);
    }

    /** Whether none of the innermost {@code frames} frames handles the exception. */
    static boolean passes(ExceptionEvent event, int frames) throws IncompatibleThreadStateException {
        Location handler = event.catchLocation();
        return handler == null || event.thread().frames(0, frames).stream()
                .noneMatch(frame -> frame.location().method().equals(handler.method()));
    }

    /** Whether initialization is under way. JDI calls any prepared interface initialized, so there the stack tells. */
    static boolean isUnfinished(ReferenceType type, ThreadReference thread) throws IncompatibleThreadStateException {
        if (type instanceof ClassType) {
            return !type.isInitialized();
        }
        return thread.frames().stream().map(frame -> frame.location().method())
                .anyMatch(method -> method.isStaticInitializer() && method.declaringType().equals(type));
    }

    /** A class and all its supertypes. */
    static Set<ReferenceType> lineage(ReferenceType type) {
        Set<ReferenceType> all = new LinkedHashSet<>();
        for (ReferenceType next = type; next instanceof ClassType; next = ((ClassType) next).superclass()) {
            all.add(next);
            all.addAll(((ClassType) next).allInterfaces());
        }
        return all;
    }

    /** The type itself or its supertype of this name; null if it has none. */
    static ReferenceType supertype(ReferenceType type, String name) {
        return lineage(type).stream().filter(each -> each.name().equals(name)).findFirst().orElse(null);
    }

    /** The type and its subtypes. */
    private static Stream<ReferenceType> family(ReferenceType type) {
        List<ReferenceType> below = new ArrayList<>();
        if (type instanceof ClassType) {
            below.addAll(((ClassType) type).subclasses());
        } else if (type instanceof InterfaceType) {
            below.addAll(((InterfaceType) type).subinterfaces());
            below.addAll(((InterfaceType) type).implementors());
        }
        return Stream.concat(Stream.of(type), below.stream().flatMap(Mirrors::family));
    }

    static boolean hasInstances(ReferenceType type) {
        return family(type).anyMatch(member -> !member.instances(1).isEmpty());
    }

    /** What a name means to the code of {@code user}; null if that has not resolved it yet. */
    static ReferenceType seenFrom(ReferenceType user, String name) {
        ClassLoaderReference loader = user.classLoader();
        List<ReferenceType> visible =
                loader == null ? user.virtualMachine().classesByName(name) : loader.visibleClasses();
        return visible.stream()
                .filter(type -> type.name().equals(name) && (loader != null || type.classLoader() == null))
                .findFirst().orElse(null);
    }

    static String describe(ReferenceType type) {
        return type.name() + " of " + describeLoader(type.classLoader());
    }

    static String describeLoader(ObjectReference loader) {
        if (loader == null) {
            return "the bootstrap loader";
        }
        StringReference name = (StringReference) field(loader, "java.lang.ClassLoader", "name");
        return "loader " + (name != null ? name.value() : loader.referenceType().name() + "#" + loader.uniqueID());
    }

    static String describe(Value value) {
        boolean isObject = value instanceof ObjectReference && !(value instanceof StringReference);
        return isObject ? "an instance of " + value.type().name() : String.valueOf(value);
    }
}
