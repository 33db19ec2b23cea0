//! Reflective members and method handles.

use model::{Flags, Name, descriptor, name};

use super::{Model, UNMODELLED};
use crate::machine::{ClassId, FieldId, Flow, Invocation, Machine, MethodId, Stop, Trigger, Value};

/// The elements of a varargs array, where null stands for none.
fn spread(m: &Machine<'_>, array: Value) -> Flow<Vec<Value>> {
    if array.is_null() { Ok(Vec::new()) } else { Ok(m.elements(array)?.to_vec()) }
}

/// `getMethod`, `getConstructor` and their declared forms. A member that is not found is left unknown.
pub(super) fn find_method(
    m: &mut Machine<'_>,
    call: &Invocation<'_>,
    class: ClassId,
    name: Name,
    types: Value,
) -> Flow<Value> {
    let types = spread(m, types)?.into_iter().map(Value::class).collect::<Flow<Vec<_>>>()?;
    let parameters = format!("({})", types.iter().map(|&class| m.descriptor_of(class)).collect::<String>());
    let declared_only = call.name.contains("Declared");
    let searched = if declared_only || name == "<init>" { 1 } else { usize::MAX };
    let found = m.classes[class].supertypes.iter().take(searched).find_map(|&class| {
        let index = m.classes[class].declared()?.methods.iter().position(|method| {
            let visible = declared_only || method.flags.contains(Flags::PUBLIC);
            visible
                && method.name == name
                && method.descriptor.starts_with(&parameters)
                && !method.flags.contains(Flags::BRIDGE)
        })?;
        Some(MethodId { class, index })
    });
    let method = found.ok_or(Stop::Unmodelled)?;
    for (given, parameter) in types.into_iter().zip(descriptor::parameters(&parameters)) {
        if let Some(wanted) = m.load_type(m.classes[method.class].loader, parameter)?.found()
            && wanted != given
        {
            m.note_twin_values(Value::Class(wanted), Value::Class(given), "a member look-up");
            return Err(m.throw_new(name!("java/lang/NoSuchMethodException")));
        }
    }
    m.modelled(call.result_class()?, Model::Method(method))
}

/// Calls a method or constructor. `arguments` begin with a method's receiver, and are already of the right types.
pub(super) fn run_member(m: &mut Machine<'_>, id: MethodId, arguments: &[Value], through: &'static str) -> Flow<Value> {
    let method = m.method(id);
    if method.name == "<init>" {
        if m.classes[id.class].flags().contains(Flags::ABSTRACT) {
            return Err(m.throw_new(name!("java/lang/InstantiationException")));
        }
        m.initialize(id.class, Trigger::Reflection(through))?;
        let object = Value::Object(m.instantiate(id.class));
        m.invoke(id, &[&[object], arguments].concat()).map(|_| object)
    } else if method.is_static() {
        m.initialize(id.class, Trigger::Reflection(through))?;
        m.invoke(id, arguments)
    } else {
        let receiver = m.dereference(*arguments.first().ok_or(Stop::Unmodelled)?)?;
        m.dispatch(id, &[&[receiver], &arguments[1..]].concat())
    }
}

/// Checks and unboxes a value that reflection passes as `wanted`, a descriptor in `owner`.
fn admit(m: &mut Machine<'_>, value: Value, owner: ClassId, wanted: &str, through: &'static str) -> Flow<Value> {
    if !descriptor::is_reference(wanted) {
        return if value.is_null() { UNMODELLED } else { m.convert(value, "L", wanted) };
    }
    let Some(class) = m.load_type(m.classes[owner].loader, wanted)?.found() else { return Ok(value) };
    let refuse =
        |m: &mut Machine<'_>, _| m.new_exception(name!("java/lang/IllegalArgumentException"), Value::NULL, None);
    m.wrapping_exceptions(|m| m.cast(value, class, Some(through)), refuse)
}

fn admit_receiver(m: &mut Machine<'_>, receiver: Value, owner: ClassId, through: &'static str) -> Flow<Value> {
    let receiver = m.dereference(receiver)?;
    admit(m, receiver, owner, &m.descriptor_of(owner), through)
}

fn reflective_call(
    m: &mut Machine<'_>,
    id: MethodId,
    receiver: Value,
    array: Value,
    through: &'static str,
) -> Flow<Value> {
    let (method, given) = (m.method(id), spread(m, array)?);
    if given.len() != descriptor::parameters(&method.descriptor).count() {
        return UNMODELLED;
    }
    let mut arguments = Vec::new();
    if method.is_static() || method.name == "<init>" {
        m.initialize(id.class, Trigger::Reflection(through))?;
    } else {
        arguments.push(admit_receiver(m, receiver, id.class, through)?);
    }
    for (value, wanted) in given.into_iter().zip(descriptor::parameters(&method.descriptor)) {
        arguments.push(admit(m, value, id.class, wanted, through)?);
    }
    let wrap = |m: &mut Machine<'_>, exception| {
        let wrapper =
            m.new_exception(name!("java/lang/reflect/InvocationTargetException"), exception, m.blame_for(exception));
        m.set_field_by_name(wrapper, "target", exception);
        wrapper
    };
    let result = m.wrapping_exceptions(|m| run_member(m, id, &arguments, through), wrap)?;
    if method.name == "<init>" { Ok(result) } else { m.convert(result, descriptor::result(&method.descriptor), "L") }
}

fn read_field(m: &mut Machine<'_>, field: FieldId, receiver: Value, through: &'static str) -> Flow<Value> {
    if field.is_static {
        m.initialize(field.class, Trigger::Reflection(through))?;
        return m.get_static(field);
    }
    let receiver = admit_receiver(m, receiver, field.class, through)?;
    Ok(m.get_field(receiver, field))
}

fn write_field(
    m: &mut Machine<'_>,
    field: FieldId,
    receiver: Value,
    value: Value,
    through: &'static str,
) -> Flow<Value> {
    if field.is_static {
        m.initialize(field.class, Trigger::Reflection(through))?;
        m.put_static(field, value)?;
    } else {
        let receiver = admit_receiver(m, receiver, field.class, through)?;
        m.write_slot(receiver, field.slot as usize, value);
    }
    Ok(Value::VOID)
}

pub(super) fn member(m: &mut Machine<'_>, call: &Invocation<'_>) -> Flow<Value> {
    let (&this, arguments) = call.arguments.split_first().ok_or(Stop::Unmodelled)?;
    match (m.model(this)?.clone(), call.name, arguments) {
        (_, "setAccessible", _) => Ok(Value::VOID),
        (Model::Method(MethodId { class, .. }) | Model::Field(FieldId { class, .. }), "getDeclaringClass", []) => {
            Ok(Value::Class(class))
        }
        (Model::Method(id), "getName", []) if m.method(id).name != "<init>" => Ok(m.text(&m.method(id).name)),
        (Model::Field(id), "getName", []) => Ok(m.text(&m.field(id).name)),
        (Model::Method(id), "getModifiers", []) => Ok(Value::Int(m.method(id).flags.bits().into())),
        (Model::Field(id), "getModifiers", []) => Ok(Value::Int(m.field(id).flags.bits().into())),
        (Model::Field(id), "getType", []) => {
            let class = m.load_type(m.classes[id.class].loader, &m.field(id).descriptor)?;
            class.found().map(Value::Class).ok_or(Stop::Unmodelled)
        }
        (Model::UnknownConstructor(class), "newInstance", _) => {
            Ok(super::definitions::instance_of(m, class, arguments))
        }
        (Model::Method(id), "newInstance", &[array]) => {
            reflective_call(m, id, Value::NULL, array, "Constructor.newInstance")
        }
        (Model::Method(id), "invoke", &[receiver, array]) => reflective_call(m, id, receiver, array, "Method.invoke"),
        (Model::Field(field), name, &[receiver])
            if name.starts_with("get") && call.descriptor.starts_with("(Ljava/lang/Object;)") =>
        {
            let value = read_field(m, field, receiver, "Field.get")?;
            m.convert(value, &m.field(field).descriptor, descriptor::result(call.descriptor))
        }
        (Model::Field(field), name, &[receiver, value])
            if name.starts_with("set") && !(field.is_static && field.is_final) =>
        {
            let wanted = m.field(field).descriptor;
            let value = if name == "set" {
                admit(m, value, field.class, &wanted, "Field.set")?
            } else {
                m.convert(value, "I", &wanted)?
            };
            write_field(m, field, receiver, value, "Field.set")
        }
        _ => UNMODELLED,
    }
}

pub(super) fn method_type(m: &mut Machine<'_>, call: &Invocation<'_>) -> Flow<Value> {
    let ("methodType", &[Value::Class(result), ref parameters @ ..]) = (call.name, call.arguments) else {
        return UNMODELLED;
    };
    let mut text = String::from("(");
    for (index, &parameter) in parameters.iter().enumerate() {
        for class in if call.parameter_kind(index + 1) == b'[' { spread(m, parameter)? } else { vec![parameter] } {
            text += &m.descriptor_of(class.class()?);
        }
    }
    m.modelled(call.result_class()?, Model::MethodType(Name::new(&format!("{text}){}", m.descriptor_of(result)))))
}

pub(super) fn lookup(m: &mut Machine<'_>, call: &Invocation<'_>) -> Flow<Value> {
    let method = |m: &Machine<'_>, class, name, signature| match m.model(signature)? {
        &Model::MethodType(descriptor) => {
            m.find_method(class, name, descriptor).map(Model::Method).ok_or(Stop::Unmodelled)
        }
        _ => Err(Stop::Unmodelled),
    };
    let field = |m: &Machine<'_>, class, name| m.field_named(class, &m.string(name)?).ok_or(Stop::Unmodelled);
    let model = match (call.name, call.arguments) {
        ("lookup" | "publicLookup" | "privateLookupIn", _) => {
            let class = call.arguments.first().map_or(Ok(m.current_class()), |class| class.class())?;
            Model::Lookup(class)
        }
        ("lookupClass", &[this]) => {
            return if let &Model::Lookup(class) = m.model(this)? { Ok(Value::Class(class)) } else { UNMODELLED };
        }
        ("ensureInitialized", &[_, Value::Class(class)]) => {
            return m.initialize(class, Trigger::Reflection("Lookup.ensureInitialized")).map(|()| Value::Class(class));
        }
        ("defineClass", &[this, bytes]) => return super::definitions::by_lookup(m, this, bytes),
        ("arrayElementVarHandle", _) => Model::ArrayHandle,
        ("findStatic" | "findVirtual", &[_, Value::Class(class), name, signature]) => {
            method(m, class, Name::new(&m.string(name)?), signature)?
        }
        ("findConstructor", &[_, Value::Class(class), signature]) => method(m, class, name!("<init>"), signature)?,
        ("unreflect" | "unreflectConstructor" | "unreflectVarHandle", &[_, member]) => m.model(member)?.clone(),
        ("findVarHandle" | "findStaticVarHandle", &[_, Value::Class(class), name, _]) => {
            let field = field(m, class, name)?;
            // Later JDKs wait for the first access.
            if field.is_static && m.world.java() < 22 {
                m.initialize(field.class, Trigger::Reflection("Lookup.findStaticVarHandle"))?;
            }
            Model::Field(field)
        }
        ("findGetter" | "findSetter" | "findStaticGetter" | "findStaticSetter", &[_, Value::Class(class), name, _]) => {
            Model::Accessor { field: field(m, class, name)?, writes: call.name.ends_with("Setter") }
        }
        _ => return UNMODELLED,
    };
    m.modelled(call.result_class()?, model)
}

pub(super) fn method_handle(m: &mut Machine<'_>, call: &Invocation<'_>) -> Flow<Value> {
    const THROUGH: &str = "MethodHandle.invoke";
    let ("invoke" | "invokeExact", [this, arguments @ ..]) = (call.name, call.arguments) else { return UNMODELLED };
    let (result, result_type) = match m.model(*this)?.clone() {
        Model::Method(id) => {
            let method = m.method(id);
            let receiver = (!method.is_static() && method.name != "<init>").then_some("L");
            let wanted: Vec<_> = receiver.into_iter().chain(descriptor::parameters(&method.descriptor)).collect();
            if wanted.len() != arguments.len() || method.flags.contains(Flags::VARARGS) {
                return UNMODELLED;
            }
            let typed = arguments.iter().zip(descriptor::parameters(call.descriptor)).zip(wanted);
            let arguments =
                typed.map(|((&value, given), wanted)| m.convert(value, given, wanted)).collect::<Flow<Vec<_>>>()?;
            let result_type =
                if method.name == "<init>" { "L" } else { descriptor::result(method.descriptor.as_str()) };
            (run_member(m, id, &arguments, THROUGH)?, result_type)
        }
        Model::Accessor { field, writes } => {
            let (receiver, stored) =
                (arguments.first().copied().unwrap_or_default(), m.field(field).descriptor.as_str());
            match arguments.last().zip(descriptor::parameters(call.descriptor).last()).filter(|_| writes) {
                Some((&value, given)) => {
                    let value = m.convert(value, given, stored)?;
                    (write_field(m, field, receiver, value, THROUGH)?, "V")
                }
                None => (read_field(m, field, receiver, THROUGH)?, stored),
            }
        }
        _ => return UNMODELLED,
    };
    let wanted = descriptor::result(call.descriptor);
    // `invoke` casts to the type of its call site, which has no cast of its own.
    if call.name == "invoke"
        && result.is_known()
        && !result.is_null()
        && [result_type, wanted].into_iter().all(descriptor::is_reference)
        && let Some(class) = m.load_type(m.classes[m.current_class()].loader, wanted)?.found()
    {
        m.cast(result, class, None)?;
    }
    m.convert(result, result_type, wanted)
}
