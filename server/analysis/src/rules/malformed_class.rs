use model::Name;

rule! {
    /// Finds a ClassFormatError: reachable code needs a class whose file is damaged.
    ///
    /// The JVM checks the format of each class file that it loads (JVMS 4.8): the magic number, the constant pool, flags,
    /// names and attributes, and that the file is whole and holds the class that was asked for. The usual cause is a build
    /// step that treats class files as text, or a download that was cut off.
    ///
    /// ```java
    /// // letters.jar calls phrases.Closings, whose class file went through a resource filter.
    /// System.out.println(letter.render());
    /// ```
    ///
    /// Build or fetch the jar again, and keep class files out of resource filtering.
    ///
    /// A damaged class that nothing reaches is not reported.
    ///
    /// Tested by `tests/cases/linking/class-file-filtered-as-text.txtar`.
    "malformed-class", Error, phase: Link, proof: Exception
}

pub(super) fn describe(class: Name, reason: &str) -> String {
    format!("the class file of `{}` is malformed ({reason})", class.binary())
}
