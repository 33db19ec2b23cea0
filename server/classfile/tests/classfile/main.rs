//! Tests against `javac` and the JVM, from `JAVA_HOME` or else from `PATH`.

mod assembler;
mod jvm;
mod lowering;
mod mutations;
mod reading;
mod verifying;
