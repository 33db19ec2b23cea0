use crate::classes::{ClassId, Classes, Incompatibility, MethodId};
use crate::wording::member_name;

rule! {
    /// Finds a class that has changed in kind since the code that uses it was compiled.
    ///
    /// The JVM checks these when it derives a class, resolves a reference or selects a method (JVMS 5.3.5, 5.4.3, 5.4.6):
    ///
    /// | change | error |
    /// | --- | --- |
    /// | a class became an interface or a member static, or the other way round | IncompatibleClassChangeError |
    /// | a supertype became final or sealed, or an overridden method final | IncompatibleClassChangeError |
    /// | a class no longer implements an interface that it is called through | IncompatibleClassChangeError |
    /// | two interfaces bring a default for one method | IncompatibleClassChangeError |
    /// | an interface or abstract class gained a method | AbstractMethodError |
    /// | the method that a lambda implements was changed | AbstractMethodError |
    /// | a lambda's interface became a class, or sealed | BootstrapMethodError, or InternalError |
    /// | a class became abstract | InstantiationError |
    /// | a class became its own supertype | ClassCircularityError |
    ///
    /// ```java
    /// // WorkQueue gained backlog() after the MemoryQueue on the path was compiled.
    /// WorkQueue queue = new MemoryQueue();
    /// queue.backlog();
    /// ```
    ///
    /// Use versions of the two libraries that were built for each other.
    ///
    /// A method that an implementation lacks is reported only if reachable code both makes the object and calls the method.
    ///
    /// Tested by `tests/cases/linking/old-implementation-lacks-new-method.txtar` and
    /// `tests/cases/linking/superclass-is-interface-in-older-version.txtar`.
    "incompatible-class-change", Error, phase: Link, proof: Exception
}

pub(super) fn describe(classes: &Classes<'_>, class: ClassId, how: Incompatibility) -> String {
    let method =
        |id: MethodId| member_name(classes[id.class].name, classes.method(id).name, classes.method(id).descriptor);
    let (mut subject, is_interface) = (classes.class_name(class), classes[class].is_interface());
    if let Incompatibility::FinalMethod(member) | Incompatibility::Static { member, .. } = how {
        subject = member_name(classes[class].name, member.name, member.descriptor);
    }
    let change = match how {
        Incompatibility::Kind if is_interface => "is an interface, but is used as a class".into(),
        Incompatibility::Kind => "is a class, but is used as an interface".into(),
        Incompatibility::Final => "is final, but is extended".into(),
        Incompatibility::Sealed { subtype } => {
            format!("is sealed, and does not permit `{}`", classes.class_name(subtype))
        }
        Incompatibility::Circular => "is its own supertype".into(),
        Incompatibility::Abstract => "is abstract, but is instantiated".into(),
        Incompatibility::FinalMethod(_) => "is final, but is overridden".into(),
        Incompatibility::Static { is_static: true, .. } => "is static, but is used on an instance".into(),
        Incompatibility::Static { .. } => "belongs to an instance, but is used as a static".into(),
        Incompatibility::LacksInterface(id) => {
            format!("does not implement `{}`, but is called through it", classes.class_name(id))
        }
        Incompatibility::NoLambdaType { is_sealed: true } => "is sealed, but a lambda implements it".into(),
        Incompatibility::NoLambdaType { .. } => "is a class, but a lambda implements it".into(),
        Incompatibility::LambdaLacks { host, method: id } => {
            format!("has `{}`, which a lambda in `{}` does not implement", method(id), classes.class_name(host))
        }
        Incompatibility::Unimplemented(id) => format!("does not implement `{}`", method(id)),
        Incompatibility::ConflictingDefaults(id) => format!("inherits several defaults for `{}`", method(id)),
    };
    format!("`{subject}` of {} {change}", classes.found_in(class))
}
