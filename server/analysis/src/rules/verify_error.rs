use model::Name;

use crate::classes::{ClassId, Classes};

rule! {
    /// Finds a VerifyError: a class that gets linked has code that the JVM's verifier rejects.
    ///
    /// Before a class is initialized, all its methods are verified, whether they are called or not (JVMS 4.10, 5.4.1). The
    /// verifier compares types against the classes that are really on the path, so code that was sound when it was compiled
    /// fails once another jar changes a superclass. Tools that rewrite bytecode are the other cause.
    ///
    /// ```java
    /// // Another method of Events passes a Moment as a Message. In the wire.jar on the path, it no longer is one.
    /// System.out.println(Events.topic("audit"));
    /// ```
    ///
    /// Use versions of the two libraries that were built for each other.
    ///
    /// The rule is silent for the bootstrap loader's classes, which the JVM trusts, and where verification is turned off:
    ///
    /// ```toml
    /// jvm-options = ["-Xverify:none"]
    /// ```
    ///
    /// Tested by `tests/cases/linking/changed-superclass-fails-verification.txtar`.
    "verify-error", Error, phase: Link, proof: Exception
}

pub(super) fn describe(classes: &Classes<'_>, class: ClassId, method: Name, reason: &str) -> String {
    format!("`{}.{method}()` of {} fails verification ({reason})", classes.class_name(class), classes.found_in(class))
}
