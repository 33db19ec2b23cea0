//! `System`, the console, and the JDK's private channels between its own classes.

use model::{descriptor, name};

use super::{Model, UNMODELLED, arrays, objects, singleton, strings};
use crate::World;
use crate::classes::VERSION_OFFSET;
use crate::machine::{Fact, FieldId, Flow, Invocation, Machine, Native, Stop, Value};

/// The properties that the run has set.
#[derive(Default)]
pub(super) struct Properties {
    keys: Vec<String>,
    any_key: bool,
}

/// How the names start that the JVM, the launcher or the shell sets, so that they are never taken to be unset.
const AMBIENT: &str = "java.class. java.home java.io.tmpdir java.library.path java.runtime. java.specification. \
    java.vendor java.version java.vm. java.awt.graphicsenv java.awt.printerjob java.endorsed.dirs java.ext.dirs \
    awt.toolkit sun.arch. sun.boot. sun.cpu. sun.desktop sun.io.unicode. sun.java. sun.jnu. sun.management.compiler \
    sun.os. sun.stderr. sun.stdout. os. user. file. line. path. native. stdout. stderr. stdin. jdk.debug PATH HOME USER";

pub(super) fn system(m: &mut Machine<'_>, call: &Invocation<'_>) -> Flow<Value> {
    match (call.name, call.arguments) {
        ("arraycopy", arguments) => super::io::bytes::copy(m, call).or_else(|_| arrays::copy_elements(m, arguments)),
        ("identityHashCode", &[value]) => Ok(objects::identity_hash(m, value)),
        // The salt of `Set.of` and `Map.of`.
        ("nanoTime", _) if m.classes[m.current_class()].name == "java/util/ImmutableCollections" => {
            Ok(Value::Long(m.mode.shuffle.seed()))
        }
        ("nanoTime" | "currentTimeMillis", _) => Ok(Value::Unknown),
        ("lineSeparator", _) => Ok(Value::NonNull),
        ("getSecurityManager", _) => Ok(Value::NULL),
        ("exit", _) => Err(Stop::NoReturn),
        ("getProperty" | "getenv", &[key, ref default @ ..]) => Ok(property(m, key, default.first().copied())),
        ("setProperty" | "setProperties" | "getProperties", arguments) => {
            match arguments.first().and_then(|&key| m.string(key).ok()) {
                Some(key) => m.library.properties.keys.push(key),
                None => m.library.properties.any_key = true,
            }
            UNMODELLED
        }
        ("load" | "loadLibrary", _) => Ok(m.run_unknown_code(&[])),
        _ => UNMODELLED,
    }
}

fn property(m: &mut Machine<'_>, key: Value, default: Option<Value>) -> Value {
    if m.initializing.last().is_some_and(|each| m.states[each.class].preinitialized) {
        // The JDK's classes have their usual settings.
        return default.unwrap_or(Value::NULL);
    }
    let Properties { keys, any_key } = &m.library.properties;
    let is_option =
        |key: &str| m.world.jvm_options().iter().any(|option| option.split('=').next() == Some(&format!("-D{key}")));
    let untouched = m.string(key).ok().filter(|key| !(*any_key || keys.contains(key) || is_option(key)));
    if let Some(value) = untouched.as_ref().filter(|_| m.mode.assumes_unset).and_then(|key| usual_value(m.world, key)) {
        m.record(Fact::Absent);
        return m.text(&value);
    }
    let unset = untouched.is_some_and(|key| !AMBIENT.split(' ').any(|start| key.starts_with(start)));
    if unset && m.mode.assumes_unset {
        let assumption = m.record(Fact::AssumedUnset);
        return default.unwrap_or(Value::Null(Some(assumption)));
    }
    default.map_or(Value::Unknown, |default| m.either(default, Value::NonNull))
}

/// What a property holds on a plain OpenJDK of the project's version, started in the workspace.
fn usual_value(world: &dyn World, key: &str) -> Option<String> {
    let java = world.java();
    let specification = if java <= 8 { format!("1.{java}") } else { java.to_string() };
    Some(match key {
        "user.dir" => world.folder().to_string_lossy().into_owned(),
        "java.specification.version" | "java.vm.specification.version" => specification,
        "java.version" => specification + if java <= 8 { ".0_1" } else { ".0.1" },
        "java.class.version" => format!("{}.0", java + VERSION_OFFSET),
        "java.vm.name" => "OpenJDK 64-Bit Server VM".into(),
        _ => return None,
    })
}

pub(super) fn runtime(m: &mut Machine<'_>, call: &Invocation<'_>) -> Flow<Value> {
    let for_jdk = m.states[m.current_class()].only_computes;
    match call.name {
        "getRuntime" => singleton(m, name!("java/lang/Runtime"), None),
        "exit" | "halt" => Err(Stop::NoReturn),
        // These only tune the JDK's collections.
        "availableProcessors" if for_jdk => Ok(Value::Int(1)),
        "getRandomSeedForDumping" => Ok(Value::Long(m.mode.shuffle.seed())),
        "initializeFromArchive" | "addShutdownHook" => Ok(Value::VOID),
        "isDumpingArchive" | "isDumpingStaticArchive" | "isUsingArchive" | "isSharingEnabled" => Ok(false.into()),
        _ => UNMODELLED,
    }
}

/// The object in a static final field of the JDK.
pub(super) fn constant(m: &mut Machine<'_>, field: FieldId, model: Model) -> Flow<Value> {
    if !m.library.constants.contains_key(&field) {
        let class = m.jdk_class(descriptor::class_name(&m.classes.field(field).descriptor).ok_or(Stop::Unmodelled)?)?;
        let object = m.allocate_permanent(class, m.unknown_slots(class), Native::Model(model));
        m.library.constants.insert(field, object);
    }
    Ok(m.library.constants[&field])
}

pub(super) fn print_stream(m: &mut Machine<'_>, call: &Invocation<'_>) -> Flow<Value> {
    match (call.name, call.arguments) {
        ("print" | "println" | "flush", &[this, ref printed @ ..]) if *m.model(this)? == Model::Console => {
            if let (&[value], b'L') = (printed, call.parameter_kind(0)) {
                m.converted_to_text(value, b'L')?;
            } else if let &[characters] = printed {
                m.dereference(characters)?;
            }
            Ok(Value::VOID)
        }
        ("printf" | "format", &[this, ..]) if *m.model(this)? == Model::Console => {
            super::formatting::format(m, call).map(|_| this)
        }
        _ => UNMODELLED,
    }
}

pub(super) fn access_controller(m: &mut Machine<'_>, call: &Invocation<'_>) -> Flow<Value> {
    match (call.name, call.arguments) {
        ("doPrivileged" | "doPrivilegedWithCombiner", &[action, ..]) => {
            let wraps = call.descriptor.contains("ExceptionAction");
            let run = |m: &mut Machine<'_>| m.call_virtual(name!("run"), name!("()Ljava/lang/Object;"), &[action]);
            m.wrapping_exceptions(run, |m, exception| {
                let unchecked = [name!("java/lang/RuntimeException"), name!("java/lang/Error")];
                match m.class_of(exception) {
                    Some(class) if wraps && !unchecked.iter().any(|&name| m.classes.extends(class, name)) => {
                        m.new_exception(name!("java/security/PrivilegedActionException"), exception, None)
                    }
                    _ => exception,
                }
            })
        }
        _ => UNMODELLED,
    }
}

pub(super) fn shared_secrets(m: &mut Machine<'_>, call: &Invocation<'_>) -> Flow<Value> {
    match (call.name, call.arguments) {
        ("getJavaLangAccess", _) => singleton(m, call.result_class()?, None),
        ("getJavaUtilCollectionAccess", _) => {
            let class = m.jdk_class(name!("java/util/ImmutableCollections$Access$1"))?;
            Ok(Value::Object(m.instantiate(class)))
        }
        (name, _) if name.starts_with("set") => Ok(Value::VOID),
        ("getEnumConstantsShared", &[_, Value::Class(class)]) => {
            objects::enum_constants(m, class, "EnumSet or EnumMap")
        }
        ("join", &[_, prefix, suffix, separator, parts, count]) => {
            let parts = m.elements(parts)?.get(..count.size()?).ok_or(Stop::Unmodelled)?.to_vec();
            let middle = strings::joined(m, &m.units(separator)?, &parts)?;
            Ok(m.text_of(&[&m.units(prefix)?[..], &middle, &m.units(suffix)?].concat()))
        }
        _ => UNMODELLED,
    }
}

impl Machine<'_> {
    /// Whether the run may have set a property.
    pub fn has_set_properties(&self) -> bool {
        let Properties { keys, any_key } = &self.library.properties;
        *any_key || !keys.is_empty()
    }

    /// Code that is not run here may have set any property.
    pub fn forget_properties(&mut self) {
        self.library.properties.any_key = true;
    }
}
