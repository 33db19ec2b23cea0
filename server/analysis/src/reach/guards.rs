//! Guards: branches on a [probe](super::probes), behind which a library keeps its optional code.
//!
//! The machine works out such a flag where it can, and the side that runs on this class path is then followed.

use std::borrow::Cow;

use model::ir::{Comparison, InvokeKind, MemberRef, Op, Pc, Reg};
use model::{Constant, name};
use rustc_hash::FxHashMap;

use super::outline::{Need, needs, outlines};
use super::path::Code;
use super::probes::{Source, handler_of_look_up, sources_of_branch};
use crate::World;
use crate::classes::{ClassId, Classes, FieldId, LoaderId, MethodId, Unlinked};
use crate::flow::{Branching, Cfg};
use crate::machine::{Machine, Mode, Trigger, Value};
use crate::sharing::Shared;

/// How many fields and results a probe is followed through.
const MAX_HOPS: usize = 12;
/// What the machine may spend on one flag.
const FLAG_STEPS: u64 = 30_000;

/// Which fields and results pass a probe on, on one class path.
#[derive(Default)]
pub(super) struct Guards {
    fields: FxHashMap<FieldId, bool>,
    results: FxHashMap<MethodId, bool>,
    /// What the methods with a guard need.
    guarded: FxHashMap<Code, Vec<Need>>,
}

impl Guards {
    /// What some code needs on this class path.
    pub fn needs_of<'w>(&mut self, classes: &mut Classes<'w>, code: Code) -> Cow<'w, [Need]> {
        let from = code.method.class;
        let outline =
            classes[from].declared().and_then(|it| outlines(it, code.method.index).get(usize::from(code.nested)));
        let Some(outline) = outline else { return Cow::Borrowed(&[]) };
        if !self.any_is_probed(classes, from, outline.probes.of_branches.iter().copied(), 0) {
            return Cow::Borrowed(&outline.needs);
        }
        if let Some(known) = self.guarded.get(&code) {
            return Cow::Owned(known.clone());
        }
        let Some(body) = code.body(classes) else { return Cow::Borrowed(&[]) };
        let cfg = Cfg::of(body);
        let branchings: Vec<_> = cfg.ops().map(|(pc, _)| self.branching(classes, from, &cfg, pc)).collect();
        let needs = needs(&cfg, code.nested, &|pc| branchings[pc as usize]);
        self.guarded.insert(code, needs.clone());
        Cow::Owned(needs)
    }

    fn branching(&mut self, classes: &mut Classes<'_>, from: ClassId, cfg: &Cfg<'_>, pc: Pc) -> Branching {
        let op = cfg.op(pc);
        if let Some(handler) = handler_of_look_up(cfg, pc) {
            return match cfg.class_looked_up(pc).map(|name| classes.load(classes[from].loader, name)) {
                Some(Ok(_)) => Branching::Free,
                Some(Err(Unlinked::Fault(_))) => Branching::Throws,
                _ => Branching::Guard { until: handler + 1 },
            };
        }
        let is_branch = matches!(op, Op::If { .. } | Op::Switch { .. });
        if !is_branch || !self.any_is_probed(classes, from, sources_of_branch(cfg, pc), 0) {
            return Branching::Free;
        }
        if let Op::If { comparison: comparison @ (Comparison::Eq | Comparison::Ne), left, right: None, target } = *op
            && let Some(is_set) = flag_value(classes, from, cfg, pc, left)
        {
            return Branching::Only(if is_set == (comparison == Comparison::Ne) { target } else { pc + 1 });
        }
        Branching::Guard { until: 0 }
    }

    fn any_is_probed(
        &mut self,
        classes: &mut Classes<'_>,
        from: ClassId,
        sources: impl IntoIterator<Item = Source>,
        hops: usize,
    ) -> bool {
        sources.into_iter().any(|source| match source {
            Source::Probe => true,
            _ if hops == MAX_HOPS => false,
            Source::Field(field) => {
                classes.field_named_by(from, field).is_some_and(|field| self.holds_probe(classes, field, hops + 1))
            }
            Source::Result(method) => {
                classes.method_named_by(from, method).is_some_and(|method| self.gives_probe(classes, method, hops + 1))
            }
        })
    }

    fn gives_probe(&mut self, classes: &mut Classes<'_>, method: MethodId, hops: usize) -> bool {
        if let Some(&known) = self.results.get(&method) {
            return known;
        }
        self.results.insert(method, false);
        let Some(declared) = classes[method.class].declared().filter(|_| !classes[method.class].in_jdk) else {
            return false;
        };
        let Some(outline) = outlines(declared, method.index).first() else { return false };
        let found = self.any_is_probed(classes, method.class, outline.probes.of_result.iter().copied(), hops);
        self.results.insert(method, found);
        found
    }

    fn holds_probe(&mut self, classes: &mut Classes<'_>, field: FieldId, hops: usize) -> bool {
        if let Some(&known) = self.fields.get(&field) {
            return known;
        }
        self.fields.insert(field, false);
        let Some(declared) = classes[field.class].declared().filter(|_| !classes[field.class].in_jdk) else {
            return false;
        };
        let name = classes.field(field).name;
        let initializer = if field.is_static { name!("<clinit>") } else { name!("<init>") };
        let may_write = |&index: &usize| {
            declared.methods[index].name == initializer
                || field.is_static && !field.is_final && declared.bodies.may_mention(declared, Some(index), &[name])
        };
        let writers =
            (0..declared.methods.len()).filter(may_write).filter_map(|index| outlines(declared, index).first());
        let stored = writers.flat_map(|outline| &outline.probes.of_fields).filter(|(written, _)| *written == name);
        let found = self.any_is_probed(classes, field.class, stored.map(|&(_, source)| source), hops);
        self.fields.insert(field, found);
        found
    }
}

/// A `boolean` static, or a static call with constant arguments.
#[derive(Clone, PartialEq)]
struct Flag {
    loader: LoaderId,
    member: MemberRef,
    arguments: Vec<Constant>,
}

/// The value of the flag that the branch at `pc` tests.
fn flag_value(classes: &mut Classes<'_>, from: ClassId, cfg: &Cfg<'_>, pc: Pc, register: Reg) -> Option<bool> {
    let (origin, op) = cfg.sole_origin(pc, register)?;
    let (member, arguments) = match *op {
        Op::GetStatic { field, .. } => (field, &[][..]),
        Op::Invoke { call, ref arguments, .. } if call.kind == InvokeKind::Static => (call.method, &arguments[..]),
        _ => return None,
    };
    if member.name == "$assertionsDisabled" {
        return Some(!classes.world.has_assertions());
    }
    if !member.descriptor.ends_with('Z') {
        return None;
    }
    let arguments = arguments.iter().map(|&each| cfg.constant(origin, each).cloned()).collect::<Option<_>>()?;
    let class = classes.resolve_class(from, member.class).ok()?;
    let flag = Flag { loader: classes[class].loader, member, arguments };
    let shared = classes[class].declared()?.memo.get::<Shared<Flag, Option<bool>>>();
    shared.get(classes.world, flag.clone(), |world| evaluate(world, &flag))
}

/// Reads a static or calls a static method, in a JVM of which only the class path is known.
fn evaluate(world: &dyn World, Flag { loader, member, arguments }: &Flag) -> Option<bool> {
    let mode = Mode { assumes_unset: false, steps: FLAG_STEPS, ..Mode::FIRST_USE };
    let mut m = Machine::new(world, mode);
    let class = m.load(*loader, member.class).ok()?.found()?;
    let value = if member.descriptor == "Z" {
        let field = m.resolve_field(class, *member).ok()??;
        m.get_static(field)
    } else {
        let method = m.classes.find_method(class, member.name, member.descriptor)?;
        let arguments: Vec<_> = arguments.iter().map(|constant| m.constant(constant)).collect();
        m.initialize(method.class, Trigger::Call(member.name)).and_then(|()| m.invoke(method, &arguments))
    };
    if let Ok(Value::Int(flag)) = value { (!m.gave_up()).then_some(flag != 0) } else { None }
}
