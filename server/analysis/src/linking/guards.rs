//! Guards: branches on what the class path or the JVM has, behind which a library keeps its optional code.
//!
//! A value is *probed* if it comes from a reflective look-up or from the JVM's version, through any number of fields
//! and results. The machine works out such a flag where it can.

use model::ir::{Body, Call, Comparison, InvokeKind, MemberRef, Op, Pc, Reg};
use model::{Constant, Name, descriptor};
use rustc_hash::FxHashMap;

use super::passage::{Passage, Turn, catches_absence, passages};
use super::reach::Caught;
use super::resolution::Resolver;
use crate::Action;
use crate::machine::{ClassId, FieldId, Machine, MethodId, Mode, Trigger, Value, covers};

/// How many instructions back the origin of a value is looked for.
const MAX_LOOK_BACK: usize = 400;
/// How many values are traced for one branch.
const MAX_TRACED: u32 = 150;
/// What the machine may spend on one flag.
const FLAG_STEPS: u64 = 30_000;

/// The system properties that tell one platform from another.
const PLATFORM_PROPERTIES: [&str; 6] =
    ["java.version", "java.specification.", "java.class.version", "java.vm.", "java.vendor", "java.runtime."];

#[derive(Default)]
pub(super) struct Guards {
    fields: FxHashMap<FieldId, bool>,
    results: FxHashMap<MethodId, bool>,
    flags: FxHashMap<(ClassId, MemberRef), Option<bool>>,
}

/// A body, with the class that it belongs to.
#[derive(Clone, Copy)]
pub(super) struct Code<'w> {
    pub class: ClassId,
    pub body: &'w Body,
}

impl<'w> Code<'w> {
    /// The nearest instruction before `pc` that writes a register.
    fn definition(self, pc: usize, register: Reg) -> Option<(usize, &'w Op)> {
        let earlier = self.body.code[..pc].iter().map(|inst| &inst.op).enumerate().rev();
        earlier.take(MAX_LOOK_BACK).find(|(_, op)| op.result() == Some(register))
    }

    fn is_jump_target(self, pc: usize) -> bool {
        let jumps_here = |op: &Op| matches!(*op, Op::Goto { target } | Op::If { target, .. } if target as usize == pc);
        self.body.code.iter().any(|inst| jumps_here(&inst.op))
    }

    /// Whether the only way to `pc` is from `start`.
    pub fn is_straight(self, start: usize, pc: usize) -> bool {
        !(start + 1..=pc).any(|between| self.is_jump_target(between))
    }

    /// The constant in a register, if no other path gives it another value.
    fn constant(self, pc: usize, register: Reg) -> Option<&'w Constant> {
        let (at, Op::Const { value, .. }) = self.definition(pc, register)? else { return None };
        self.is_straight(at, pc).then_some(value)
    }

    /// The instruction that a register's object comes from, and the class that it gives it. `None` after a cast.
    pub fn type_of(self, pc: usize, register: Reg) -> Option<(usize, Name)> {
        let (at, op) = self.definition(pc, register)?;
        let is_cast = self.body.code[at..pc].iter().any(|inst| matches!(inst.op, Op::Cast { .. }));
        let class = match *op {
            _ if is_cast => None,
            Op::Move { from, .. } => return self.type_of(at, from),
            Op::New { class, .. } => Some(class),
            Op::GetStatic { field, .. } | Op::GetField { field, .. } => descriptor::class_name(&field.descriptor),
            Op::Invoke { call, .. } => descriptor::class_name(descriptor::result(&call.method.descriptor)),
            _ => None,
        };
        class.map(|class| (at, class))
    }

    /// The class that a call of `Class.forName` or `loadClass` names by a constant.
    pub fn class_looked_up(self, pc: usize) -> Option<Name> {
        let Op::Invoke { call, arguments, .. } = &self.body.code[pc].op else { return None };
        let name = match (call.method.name.as_str(), &arguments[..]) {
            ("forName", &[name, ..]) if call.method.class == "java/lang/Class" => name,
            ("loadClass", &[_, name]) if call.method.class == "java/lang/ClassLoader" => name,
            _ => return None,
        };
        let Constant::String(name) = self.constant(pc, name)? else { return None };
        Some(Name::from_binary(&String::from_utf16_lossy(name)))
    }

    /// Whether the code goes on when something is missing, so that the constants in it can tell.
    fn survives_absence(self) -> bool {
        self.body.handlers.iter().any(|handler| {
            let mut covered = self.body.code.iter().take(handler.end as usize).skip(handler.start as usize);
            catches_absence(handler)
                || Caught::by(self.body, handler) != Caught::NONE
                || handler.catches.is_some()
                    && covered.any(|inst| matches!(inst.op, Op::Invoke { call, .. } if is_look_up(call)))
        })
    }
}

/// Whether a call takes a name and gives a class or member.
fn is_look_up(call: Call) -> bool {
    let signature = call.method.descriptor.as_str();
    let found = descriptor::result(signature);
    let is_reflective = found == "Ljava/lang/Class;"
        || found.starts_with("Ljava/lang/reflect/")
        || found.starts_with("Ljava/lang/invoke/");
    is_reflective && (signature.contains("Ljava/lang/String;") || call.method.name.ends_with("Constructor"))
}

fn asks_about_surroundings(call: Call) -> bool {
    match call.method.class.as_str() {
        "java/lang/Runtime" => call.method.name == "version",
        "java/lang/Class" => call.method.name.ends_with("Methods"),
        "java/lang/ModuleLayer" => call.method.name == "findModule",
        "java/lang/Package" => call.method.name.ends_with("Version"),
        _ => false,
    }
}

fn names_class_file(text: &[u16]) -> bool {
    text.ends_with(&b".class".map(u16::from))
}

fn names_platform_property(text: &[u16]) -> bool {
    PLATFORM_PROPERTIES
        .iter()
        .any(|name| text.len() >= name.len() && name.encode_utf16().zip(text).all(|(a, &b)| a == b))
}

impl Guards {
    pub fn passages<'w>(&mut self, resolver: &mut Resolver<'w>, code: Code<'w>) -> Vec<Passage> {
        let mut tracer = Tracer { guards: self, resolver, left: 0 };
        let turns: Vec<_> = (0..code.body.code.len()).map(|pc| tracer.turn(code, pc)).collect();
        passages(code.body, &turns)
    }
}

struct Tracer<'a, 'w> {
    guards: &'a mut Guards,
    resolver: &'a mut Resolver<'w>,
    left: u32,
}

impl<'w> Tracer<'_, 'w> {
    fn turn(&mut self, code: Code<'w>, pc: usize) -> Turn {
        self.left = MAX_TRACED;
        match code.body.code[pc].op {
            Op::If { comparison, left, right: None, target } => match self.known_flag(code, pc, left) {
                Some(is_set) if matches!(comparison, Comparison::Eq | Comparison::Ne) => {
                    Turn::Only(if is_set == (comparison == Comparison::Ne) { target } else { pc as Pc + 1 })
                }
                _ if self.is_guard(code, pc) => Turn::Guard(0),
                _ => Turn::Ordinary,
            },
            Op::If { .. } | Op::Switch { .. } if self.is_guard(code, pc) => Turn::Guard(0),
            Op::Invoke { call, .. } if !code.body.handlers.is_empty() && is_look_up(call) => {
                self.after_look_up(code, pc)
            }
            _ => Turn::Ordinary,
        }
    }

    /// The code that follows a look-up in a `try` runs only if the look-up succeeds.
    fn after_look_up(&mut self, code: Code<'w>, pc: usize) -> Turn {
        let covering =
            code.body.handlers.iter().filter(|handler| handler.catches.is_some() && covers(handler, pc as Pc));
        let Some(handler) = covering.map(|handler| handler.target).max() else { return Turn::Ordinary };
        let loader = self.resolver.m.classes[code.class].loader;
        match code.class_looked_up(pc).map(|name| self.resolver.load(loader, name)) {
            Some(Ok(_)) => Turn::Ordinary,
            Some(Err(Some(_))) => Turn::Throws,
            _ => Turn::Guard(handler + 1),
        }
    }

    fn is_guard(&mut self, code: Code<'w>, pc: usize) -> bool {
        match code.body.code[pc].op {
            Op::If { left, right: None, .. } => self.is_verdict(code, pc, left),
            Op::If { left, right: Some(right), .. } => {
                self.is_probed(code, pc, left) || self.is_probed(code, pc, right)
            }
            Op::Switch { value, .. } => self.is_probed(code, pc, value),
            _ => false,
        }
    }

    /// Whether a value is probed, or is a constant that a probe chose.
    fn is_verdict(&mut self, code: Code<'w>, pc: usize, register: Reg) -> bool {
        match code.definition(pc, register) {
            Some((at, Op::Const { value: Constant::Int(_) | Constant::Null, .. })) => {
                let Some(left) = self.left.checked_sub(1) else { return false };
                self.left = left;
                code.survives_absence() || (at.saturating_sub(MAX_LOOK_BACK)..at).any(|pc| self.is_guard(code, pc))
            }
            Some((at, &Op::Move { from, .. })) => self.is_verdict(code, at, from),
            _ => self.is_probed(code, pc, register),
        }
    }

    fn is_probed(&mut self, code: Code<'w>, pc: usize, register: Reg) -> bool {
        let Some(left) = self.left.checked_sub(1) else { return false };
        self.left = left;
        let Some((at, op)) = code.definition(pc, register) else { return false };
        match *op {
            Op::Const { value: Constant::String(ref text), .. } => {
                names_platform_property(text) || names_class_file(text)
            }
            Op::Move { from: value, .. } | Op::Unary { value, .. } => self.is_probed(code, at, value),
            Op::ArrayLoad { array, .. } => self.is_probed(code, at, array),
            Op::Binary { left, right, .. } => self.is_probed(code, at, left) || self.is_probed(code, at, right),
            Op::GetField { field, .. } if field.descriptor != "Z" => false,
            Op::GetStatic { field, .. } | Op::GetField { field, .. } => {
                matches!(self.resolver.m.resolve_field(code.class, field), Ok(Some(field)) if self.holds_probed(field))
            }
            Op::Invoke { call, ref arguments, .. } => {
                is_look_up(call)
                    || asks_about_surroundings(call)
                    || self.gives_probed(code.class, call)
                    || arguments.iter().any(|&argument| self.is_probed(code, at, argument))
            }
            _ => false,
        }
    }

    fn code_of(&self, method: MethodId) -> Option<Code<'w>> {
        let class = &self.resolver.m.classes[method.class];
        Some(Code { class: method.class, body: class.declared().filter(|_| !class.in_jdk)?.body(method.index)? })
    }

    /// Whether any value that `sink` picks from the instructions of a method is a verdict.
    fn flows_into(&mut self, method: MethodId, sink: impl Fn(&Op) -> Option<Reg>) -> bool {
        let Some(code) = self.code_of(method) else { return false };
        let mut values = code.body.code.iter().enumerate().filter_map(|(pc, inst)| Some((pc, sink(&inst.op)?)));
        values.any(|(pc, value)| self.is_verdict(code, pc, value))
    }

    fn gives_probed(&mut self, from: ClassId, call: Call) -> bool {
        // The objects that instance methods give are a program's data, however they were made.
        if call.kind != InvokeKind::Static && descriptor::is_reference(descriptor::result(&call.method.descriptor)) {
            return false;
        }
        let Ok((_, method)) = self.resolver.method(from, call) else { return false };
        if let Some(&known) = self.guards.results.get(&method) {
            return known;
        }
        self.guards.results.insert(method, false);
        let found = self.flows_into(method, |op| if let Op::Return { value } = *op { value } else { None });
        self.guards.results.insert(method, found);
        found
    }

    fn holds_probed(&mut self, id: FieldId) -> bool {
        if let Some(&known) = self.guards.fields.get(&id) {
            return known;
        }
        self.guards.fields.insert(id, false);
        let (class, name) = (&self.resolver.m.classes[id.class], self.resolver.m.field(id).name);
        let Some(declared) = class.declared().filter(|_| !class.in_jdk) else { return false };
        let may_write = |&index: &usize| match (declared.methods[index].name.as_str(), id.is_static) {
            ("<clinit>", true) | ("<init>", false) => true,
            _ => id.is_static && !id.is_final && declared.bodies.may_mention(declared, Some(index), &[name]),
        };
        let stored = |op: &Op| match *op {
            Op::PutStatic { field, value } | Op::PutField { field, value, .. } if field.name == name => Some(value),
            _ => None,
        };
        let mut writers = (0..declared.methods.len()).filter(may_write);
        let found = writers.any(|index| self.flows_into(MethodId { class: id.class, index }, stored));
        self.guards.fields.insert(id, found);
        found
    }

    /// The value of a probed `boolean` that the branch at `pc` tests: a static, or the result of a static call.
    fn known_flag(&mut self, code: Code<'w>, pc: usize, register: Reg) -> Option<bool> {
        let op = &code.body.code[pc.checked_sub(1)?].op;
        let (member, arguments) = match *op {
            Op::GetStatic { to, field } if to == register => (field, &[][..]),
            Op::Invoke { to, call, ref arguments } if to == Some(register) && call.kind == InvokeKind::Static => {
                (call.method, &arguments[..])
            }
            _ => return None,
        };
        if member.name == "$assertionsDisabled" {
            return Some(!self.resolver.m.has_assertions());
        }
        if !member.descriptor.ends_with('Z') || !self.is_probed(code, pc, register) || code.is_jump_target(pc) {
            return None;
        }
        let arguments: Vec<_> = arguments.iter().map(|&each| code.constant(pc - 1, each)).collect::<Option<_>>()?;
        let class = self.resolver.class(code.class, member.class).ok()?;
        let evaluate = || evaluate(self.resolver, class, member, &arguments);
        if arguments.is_empty() {
            *self.guards.flags.entry((class, member)).or_insert_with(evaluate)
        } else {
            evaluate()
        }
    }
}

/// Reads a static or calls a static method, in a JVM of which only the class path is known.
fn evaluate(resolver: &Resolver<'_>, class: ClassId, member: MemberRef, arguments: &[&Constant]) -> Option<bool> {
    let mode = Mode { assumes_unset: false, steps: FLAG_STEPS, ..Mode::checking(Action::Initialize { host: None }) };
    let mut m = Machine::new(resolver.world, mode);
    let class = m.load(resolver.m.classes[class].loader, member.class).ok()?.found()?;
    let value = if member.descriptor == "Z" {
        let field = m.resolve_field(class, member).ok()??;
        m.get_static(field)
    } else {
        let method = m.find_method(class, member.name, member.descriptor)?;
        let arguments: Vec<_> = arguments.iter().map(|constant| m.constant(constant)).collect();
        m.initialize(method.class, Trigger::Call(member.name)).and_then(|()| m.invoke(method, &arguments))
    };
    if let Ok(Value::Int(flag)) = value { (!m.gave_up()).then_some(flag != 0) } else { None }
}
