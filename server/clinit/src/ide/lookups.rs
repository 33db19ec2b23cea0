//! The calls that find a class by its name, and whether they initialize it.

use model::ir::{Body, ClosureTarget, Inst, Op, Reg};
use model::{Class, Constant};

pub(super) struct Lookup<'s> {
    pub inst: &'s Inst,
    /// The binary name, where it is a constant.
    pub name: Option<String>,
    /// `None` if an argument decides that at run time.
    pub initializes: Option<bool>,
}

/// Those of a method and its lambdas.
pub(super) fn in_method(class: &Class, method: usize) -> Vec<Lookup<'_>> {
    let (mut bodies, mut found) = (Vec::from_iter(class.body(method)), Vec::new());
    while let Some(body) = bodies.pop() {
        for (pc, inst) in body.code.iter().enumerate() {
            found.extend(lookup(body, pc));
            if let Op::Closure { closure, .. } = &inst.op
                && let ClosureTarget::Lambda { body, .. } = &closure.target
            {
                bodies.push(body);
            }
        }
    }
    found
}

fn lookup(body: &Body, pc: usize) -> Option<Lookup<'_>> {
    let inst = &body.code[pc];
    let Op::Invoke { call, arguments, .. } = &inst.op else { return None };
    let parameters = call.method.descriptor.as_str().strip_suffix("Ljava/lang/Class;")?;
    let is_for_name = call.method.class == "java/lang/Class" && call.method.name == "forName";
    let (name, initializes) = match arguments[..] {
        [name] if is_for_name => (name, Some(true)),
        [_module, name] if is_for_name => (name, Some(false)),
        [name, flag, _] if is_for_name => (name, constant(body, pc, flag).map(|flag| *flag != Constant::Int(0))),
        [_, name, ..] if call.method.name == "loadClass" && parameters.starts_with("(Ljava/lang/String;") => {
            (name, Some(false))
        }
        _ => return None,
    };
    let name = match constant(body, pc, name) {
        Some(Constant::String(units)) => String::from_utf16(units).ok(),
        _ => None,
    };
    Some(Lookup { inst, name, initializes })
}

/// What a register holds at `pc`, if the only way there puts a constant in it.
fn constant(body: &Body, mut pc: usize, mut register: Reg) -> Option<&Constant> {
    loop {
        let write = body.code[..pc].iter().rposition(|inst| inst.op.result() == Some(register))?;
        let is_between = |target: u32| (write + 1..=pc).contains(&(target as usize));
        let joins = |inst: &Inst| match &inst.op {
            Op::Goto { target } | Op::If { target, .. } => is_between(*target),
            Op::Switch { cases, default, .. } => is_between(*default) || cases.iter().any(|case| is_between(case.1)),
            _ => false,
        };
        match &body.code[write].op {
            _ if body.code.iter().any(joins) => return None,
            Op::Const { value, .. } => return Some(value),
            Op::Move { from, .. } => (pc, register) = (write, *from),
            _ => return None,
        }
    }
}
