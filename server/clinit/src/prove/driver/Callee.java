package clinit.prove;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.MethodType;
import java.lang.reflect.Modifier;

/**
 * A method or constructor that other code could call. It is resolved as a call would be: reflection would load the
 * types of all the class's methods, and some of those may be optional.
 */
final class Callee {
    final MethodType type;
    final boolean needsReceiver;
    private final MethodHandle handle;

    private Callee(MethodType type, MethodHandle handle) {
        this.type = type;
        this.handle = handle;
        needsReceiver = handle.type().parameterCount() > type.parameterCount();
    }

    /** Null unless the class has such a member that is not private. */
    static Callee find(Class<?> owner, String name, String descriptor) {
        MethodType type = MethodType.fromMethodDescriptorString(descriptor, owner.getClassLoader());
        try {
            Lookup lookup = MethodHandles.privateLookupIn(owner, MethodHandles.lookup());
            MethodHandle handle = resolve(lookup, owner, name, type);
            boolean isPrivate = Modifier.isPrivate(lookup.revealDirect(handle).getModifiers());
            return isPrivate ? null : new Callee(type, handle.asFixedArity());
        } catch (ReflectiveOperationException unresolved) {
            Throwable cause = unresolved.getCause();
            if (cause instanceof LinkageError && !(cause instanceof NoSuchMethodError)) {
                throw (LinkageError) cause;
            }
            return null;
        }
    }

    private static MethodHandle resolve(Lookup lookup, Class<?> owner, String name, MethodType type)
            throws ReflectiveOperationException {
        if (name.equals("<init>")) {
            return lookup.findConstructor(owner, type);
        }
        try {
            return lookup.findStatic(owner, name, type);
        } catch (IllegalAccessException notStatic) {
            return lookup.findVirtual(owner, name, type);
        }
    }

    Object call(Object receiver, Object[] arguments) throws Throwable {
        return (needsReceiver ? handle.bindTo(receiver) : handle).invokeWithArguments(arguments);
    }
}
