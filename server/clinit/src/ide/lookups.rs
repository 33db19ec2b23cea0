//! The calls that find a class by its name, and whether they initialize it.

use analysis::Cfg;
use model::ir::{Inst, Op, Pc};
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
        let cfg = Cfg::of(body);
        for (pc, op) in cfg.ops() {
            found.extend(lookup(&cfg, pc));
            bodies.extend(op.lambda_body());
        }
    }
    found
}

fn lookup<'s>(cfg: &Cfg<'s>, pc: Pc) -> Option<Lookup<'s>> {
    let inst = &cfg.body.code[pc as usize];
    let Op::Invoke { call, arguments, .. } = &inst.op else { return None };
    let parameters = call.method.descriptor.as_str().strip_suffix("Ljava/lang/Class;")?;
    let is_for_name = call.method.class == "java/lang/Class" && call.method.name == "forName";
    let (name, initializes) = match arguments[..] {
        [name] if is_for_name => (name, Some(true)),
        [_module, name] if is_for_name => (name, Some(false)),
        [name, flag, _] if is_for_name => (name, cfg.constant(pc, flag).map(|flag| *flag != Constant::Int(0))),
        [_, name, ..] if call.method.name == "loadClass" && parameters.starts_with("(Ljava/lang/String;") => {
            (name, Some(false))
        }
        _ => return None,
    };
    let name = match cfg.constant(pc, name) {
        Some(Constant::String(units)) => String::from_utf16(units).ok(),
        _ => None,
    };
    Some(Lookup { inst, name, initializes })
}
