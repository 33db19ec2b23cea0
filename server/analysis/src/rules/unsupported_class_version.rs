use crate::classes::{ClassId, Classes, VERSION_OFFSET};

rule! {
    /// Finds an UnsupportedClassVersionError: reachable code needs a class that was built for a newer Java.
    ///
    /// A JVM refuses a class file of a later release than its own (JVMS 4.1, 5.3.5). The compiler notices that only for the
    /// classes that the sources name, not for those that a dependency needs in turn.
    ///
    /// ```java
    /// // The project runs on Java 17. albums.jar suits it, but calls filenames.jar, which was built for Java 21.
    /// System.out.println(album.coverFile());
    /// ```
    ///
    /// Pin an older version of that dependency, or move to the newer Java. If the program already runs on another JVM than
    /// the JDK that clinit reads, name it in `clinit.toml`:
    ///
    /// ```toml
    /// java = 21
    /// ```
    ///
    /// The rule also warns of a library whose own reader of class files, usually a bundled ASM, refuses the version that the
    /// workspace is compiled to. clinit runs that reader on an empty class to find out. It must be called for sure, or
    /// belong to a framework that is asked to scan the workspace's packages. Upgrade the library, or lower `release`.
    ///
    /// One finding stands for a whole jar. The later versions in a multi-release jar are ignored, as the JVM ignores them.
    ///
    /// Tested by `tests/cases/linking/transitive-dependency-built-for-newer-java.txtar`.
    "unsupported-class-version", Error, phase: Link, proof: Exception
}

pub(super) fn describe(classes: &Classes<'_>, class: ClassId) -> String {
    let version = classes[class].declared().and_then(|class| class.version).unwrap_or(VERSION_OFFSET);
    let (name, root, java) = (classes.class_name(class), classes.found_in(class), classes.world.java());
    let exactly =
        if classes[class].declared().is_some_and(|class| class.uses_preview) { "the preview features of " } else { "" };
    format!("`{name}` of {root} needs {exactly}Java {}, but the project runs on Java {java}", version - VERSION_OFFSET)
}
