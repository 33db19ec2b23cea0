//! `ClassLoader`: the methods that a loader written in the workspace inherits.

use model::loader::PLATFORM;
use model::{Name, name};

use super::UNMODELLED;
use crate::machine::{Fact, Flow, Invocation, LoaderId, Lookup, Machine, Stop, Value};

pub(super) fn class_loader(m: &mut Machine<'_>, call: &Invocation<'_>) -> Flow<Value> {
    match (call.name, call.arguments) {
        ("<init>", _) => construct(m, call).map(|_| Value::VOID),
        ("getSystemClassLoader", []) => m.loader_value(LoaderId::APP),
        ("getPlatformClassLoader", []) => m.loader_value(LoaderId::declared(PLATFORM)),
        ("registerAsParallelCapable", []) => Ok(true.into()),
        ("findSystemClass", &[_, name]) => {
            let lookup = class_name(m, name).and_then(|name| m.ask(LoaderId::APP, name, false))?;
            found_or_throw(m, lookup)
        }
        (_, &[this, ref arguments @ ..]) => on_loader(m, call, m.loader_of(this)?, arguments),
        _ => UNMODELLED,
    }
}

pub(super) fn construct(m: &mut Machine<'_>, call: &Invocation<'_>) -> Flow<LoaderId> {
    let this = call.arguments[0];
    let class = m.class_of(this).ok_or(Stop::Unmodelled)?;
    let parent =
        call.argument_of_type("Ljava/lang/ClassLoader;").map_or(Some(LoaderId::APP), |parent| m.loader_of(parent).ok());
    let name = call.argument_of_type("Ljava/lang/String;").and_then(|name| m.string(name).ok());
    m.forget_fields(this, call.class);
    m.add_loader(this, name.unwrap_or_else(|| m.classes[class].name.unqualified().into()), parent)
}

/// The class that a binary name means. One with a slash is not valid, and matches no file.
pub(super) fn class_name(m: &mut Machine<'_>, name: Value) -> Flow<Name> {
    let name = m.dereference(name)?;
    Ok(Name::from_binary(&m.string(name)?.replace('/', ";")))
}

pub(super) fn found_or_throw(m: &mut Machine<'_>, lookup: Lookup) -> Flow<Value> {
    match lookup {
        Lookup::Found(class) => Ok(Value::Class(class)),
        Lookup::Missing if m.world.is_complete() => {
            m.record(Fact::Absent);
            Err(m.throw_new(name!("java/lang/ClassNotFoundException")))
        }
        _ => {
            m.may_throw();
            Ok(Value::NonNull)
        }
    }
}

fn on_loader(m: &mut Machine<'_>, call: &Invocation<'_>, loader: LoaderId, arguments: &[Value]) -> Flow<Value> {
    let this = call.arguments[0];
    match (call.name, arguments) {
        ("getParent", []) => m.loaders[loader].parent.map_or(Ok(Value::Unknown), |parent| m.loader_value(parent)),
        ("getClassLoadingLock", _) => Ok(Value::NonNull),
        ("resolveClass" | "setDefaultAssertionStatus" | "setPackageAssertionStatus" | "setClassAssertionStatus", _) => {
            Ok(Value::VOID)
        }
        ("findLoadedClass", &[name]) => {
            let name = class_name(m, name)?;
            Ok(m.loaders.already_loaded(loader, name).map_or(Value::NULL, Value::Class))
        }
        ("loadClass", &[name, ..]) if m.loaders[loader].declared.is_some() => {
            let lookup = class_name(m, name).and_then(|name| m.ask(loader, name, false))?;
            found_or_throw(m, lookup)
        }
        ("loadClass", &[name]) => m.call_virtual(
            name!("loadClass"),
            name!("(Ljava/lang/String;Z)Ljava/lang/Class;"),
            &[this, name, false.into()],
        ),
        ("loadClass", &[name, _]) if call.parameter_kind(1) == b'Z' => delegate(m, loader, name),
        ("findClass", &[_]) => found_or_throw(m, Lookup::Missing),
        _ => UNMODELLED,
    }
}

/// `ClassLoader.loadClass`: what is loaded, then the parent, then `findClass`.
fn delegate(m: &mut Machine<'_>, loader: LoaderId, binary_name: Value) -> Flow<Value> {
    let name = class_name(m, binary_name)?;
    if let Some(class) = m.loaders.already_loaded(loader, name) {
        return Ok(Value::Class(class));
    }
    match m.loaders[loader].parent.map_or(Ok(Lookup::Unknown), |parent| m.ask(parent, name, true))? {
        Lookup::Missing => {
            let this = m.loader_value(loader)?;
            m.call_virtual(name!("findClass"), name!("(Ljava/lang/String;)Ljava/lang/Class;"), &[this, binary_name])
        }
        lookup => found_or_throw(m, lookup),
    }
}
