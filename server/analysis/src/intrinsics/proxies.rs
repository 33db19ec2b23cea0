//! `Proxy`: a class of a given loader whose methods call a handler.

use model::{Name, descriptor, name};

use super::{Model, UNMODELLED};
use crate::machine::{
    ClassId, Flow, Invocation, LoaderId, Lookup, Machine, Native, Refusal, Shape, Stop, Trigger, Value,
};

pub(super) fn proxy(m: &mut Machine<'_>, call: &Invocation<'_>) -> Flow<Value> {
    let ("newProxyInstance", &[loader, interfaces, handler]) = (call.name, call.arguments) else { return UNMODELLED };
    let loader = m.loader_of(loader)?;
    let interfaces = m.elements(interfaces)?.iter().map(|each| each.class()).collect::<Flow<Vec<_>>>()?;
    for &interface in &interfaces {
        check_visible(m, loader, interface)?;
    }
    let key = (loader, interfaces.clone());
    let class = m.library.proxies.get(&key).copied().unwrap_or_else(|| {
        let supers: Vec<_> = std::iter::once(call.class).chain(interfaces.iter().copied()).map(Some).collect();
        m.add_class(name!("$$Proxy"), loader, Shape::Generated, &supers)
    });
    m.classes[class].intrinsic = Some(call_handler);
    m.library.proxies.insert(key, class);
    // Whether this starts the interfaces depends on the JDK.
    for interface in interfaces {
        m.may_run(|m| m.initialize(interface, Trigger::Reflection("Proxy.newProxyInstance")).map(|()| Value::VOID));
    }
    let object = Value::Object(m.allocate(class, m.unknown_slots(class), Native::None));
    m.set_field_by_name(object, "h", handler);
    Ok(object)
}

/// The loader must know the interface by its name.
fn check_visible(m: &mut Machine<'_>, loader: LoaderId, interface: ClassId) -> Flow<()> {
    let name = m.classes[interface].name;
    match m.load(loader, name)? {
        Lookup::Found(seen) if seen != interface => {}
        Lookup::Missing if m.world.is_complete() => {}
        _ => return Ok(()),
    }
    Err(m.refuse(Refusal::NotForProxy { loader, interface }))
}

fn call_handler(m: &mut Machine<'_>, call: &Invocation<'_>) -> Flow<Value> {
    if !m.classes[call.class].is_interface() && !matches!(call.name, "equals" | "hashCode" | "toString") {
        return UNMODELLED;
    }
    let (&this, given) = call.arguments.split_first().ok_or(Stop::Unmodelled)?;
    let method = m.declared_method(call.class, Name::new(call.name), Name::new(call.descriptor));
    let method = m.modelled(name!("java/lang/reflect/Method"), Model::Method(method.ok_or(Stop::Unmodelled)?))?;
    let boxed =
        given.iter().zip(descriptor::parameters(call.descriptor)).map(|(&value, kind)| m.convert(value, kind, "L"));
    let boxed = boxed.collect::<Flow<Vec<_>>>()?;
    let array = if boxed.is_empty() { Value::NULL } else { m.jdk_array(name!("[Ljava/lang/Object;"), boxed)? };
    let arguments = [m.read_slot(this, 0, true), this, method, array];
    let invoke = name!("(Ljava/lang/Object;Ljava/lang/reflect/Method;[Ljava/lang/Object;)Ljava/lang/Object;");
    let result = m.wrapping_exceptions(|m| m.call_virtual(name!("invoke"), invoke, &arguments), hide_if_checked)?;
    let wanted = descriptor::result(call.descriptor);
    if let Some(name) = descriptor::class_name(wanted)
        && let Some(class) = m.load(m.classes[call.class].loader, name)?.found()
    {
        m.cast(result, class, None)?;
    }
    m.convert(result, "L", wanted)
}

/// A checked exception is wrapped unless the interface declares it, which the model does not tell.
fn hide_if_checked(m: &mut Machine<'_>, exception: Value) -> Value {
    let unchecked = [name!("java/lang/RuntimeException"), name!("java/lang/Error")];
    let passes = m.class_of(exception).is_some_and(|class| unchecked.iter().any(|&name| m.extends(class, name)));
    if passes { exception } else { Value::NonNull }
}
