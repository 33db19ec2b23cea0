//! Paths that are not known, and yet are the same each time: those made only of constants and system properties.

use model::ir::{Call, Op};
use model::{Class, Flags, descriptor};

/// How deep a method's helpers are read.
const MAX_DEPTH: u32 = 3;

/// Whether every text and path that a method can come by is the same on each call, under any loader.
pub(super) fn has_only_fixed_paths(class: &Class, method: usize) -> bool {
    descriptor::parameters(&class.methods[method].descriptor).next().is_none()
        && reads_nothing_else(class, method, MAX_DEPTH)
}

fn reads_nothing_else(class: &Class, method: usize, depth: u32) -> bool {
    let Some(body) = class.body(method).filter(|_| depth > 0) else { return false };
    body.code.iter().all(|inst| match inst.op {
        Op::Invoke { call, .. } if call.method.class == class.name => {
            let helper = class.method_index(call.method.name, call.method.descriptor);
            helper.is_some_and(|helper| reads_nothing_else(class, helper, depth - 1))
        }
        Op::Invoke { call, .. } => gives_nothing_new(call),
        Op::GetStatic { field, .. } if field.class == class.name => {
            let index = class.field_index(field.name, field.descriptor);
            let is_final = index.is_some_and(|index| class.fields[index].flags.contains(Flags::FINAL));
            let initializer = class.static_initializer();
            is_final && initializer.is_none_or(|it| it == method || reads_nothing_else(class, it, depth - 1))
        }
        Op::GetStatic { field, .. } => field.class.starts_with("java/"),
        Op::GetField { .. } | Op::Closure { .. } | Op::Unknown { .. } => false,
        _ => true,
    })
}

/// Whether a call only derives one path from another, or copies a resource to one.
fn gives_nothing_new(call: Call) -> bool {
    let (class, method) = (call.method.class.as_str(), call.method.name.as_str());
    match class {
        "java/lang/System" => matches!(method, "getProperty" | "getenv" | "mapLibraryName" | "load" | "loadLibrary"),
        "java/lang/Runtime" => matches!(method, "getRuntime" | "load" | "loadLibrary"),
        "java/lang/Class" | "java/lang/ClassLoader" => matches!(method, "getResourceAsStream" | "getClassLoader"),
        "java/lang/Object" => method == "<init>",
        "java/lang/String" | "java/lang/StringBuilder" => !call.method.descriptor.contains("Ljava/lang/Object;"),
        _ if class.starts_with("java/io/") || class.starts_with("java/nio/file/") => {
            !method.contains("Temp") && !method.contains("Modified")
        }
        _ => class.starts_with("java/") && ["Exception", "Error", "Throwable"].iter().any(|it| class.ends_with(it)),
    }
}
