//! The abstract JVM, its rules and its views.
