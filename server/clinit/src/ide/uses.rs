//! Which instructions initialize a class (JVMS 5.5), and where the workspace has them.

use std::path::Path;

use model::ir::{Call, ClosureTarget, Inst, InvokeKind, Op};
use model::{Class, Name};

use super::{instructions, simple_name};
use crate::engine::{Snapshot, View};

/// An instruction that initializes `class` when it runs, or when the reference that it makes is called.
#[derive(Clone, Copy)]
pub(super) struct Use<'s> {
    pub class: &'s Class,
    pub kind: UseKind,
}

/// The indices are into the class's fields or methods.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum UseKind {
    New,
    Read(usize),
    Write(usize),
    Call(usize),
    MethodReference,
}

impl<'s> Use<'s> {
    pub fn of(view: &View<'s>, from: &Class, inst: &Inst) -> Option<Use<'s>> {
        let member = |member, kind: fn(usize) -> UseKind| {
            view.resolve(from.name, member).map(|(class, index)| Use { class, kind: kind(index) })
        };
        match &inst.op {
            Op::New { class, .. } => Some(Use { class: view.class(*class)?, kind: UseKind::New }),
            Op::GetStatic { field, .. } => member(*field, UseKind::Read),
            Op::PutStatic { field, .. } => member(*field, UseKind::Write),
            Op::Invoke { call: Call { kind: InvokeKind::Static, method, .. }, .. } => member(*method, UseKind::Call),
            Op::Closure { closure, .. } => match closure.target {
                ClosureTarget::Method(call) if call.kind == InvokeKind::Static || call.method.name == "<init>" => {
                    member(call.method, |_| UseKind::MethodReference)
                }
                _ => None,
            },
            _ => None,
        }
    }

    pub fn field(self) -> Option<usize> {
        match self.kind {
            UseKind::Read(field) | UseKind::Write(field) => Some(field),
            _ => None,
        }
    }
}

/// A [`Use`] in a method of the workspace.
pub(super) struct Site<'s> {
    pub user: &'s Class,
    pub method: usize,
    pub inst: &'s Inst,
    pub used: Use<'s>,
}

/// The uses of a class in the methods that hold one of `names`, by file and offset.
pub(super) fn sites<'s>(snapshot: &Snapshot, view: &View<'s>, class: &Class, names: &[Name]) -> Vec<Site<'s>> {
    let mut methods: Vec<_> = names.iter().flat_map(|&name| view.mentions(name)).collect();
    methods.sort_by_key(|(user, method)| (user.origin, user.name, *method));
    methods.dedup_by_key(|(user, method)| (user.name, *method));

    // A member's name alone would lower every method that holds a `get` or an `of`.
    let own_name = simple_name(class);
    let could_use = |user: &Class| {
        let source = snapshot.source(Path::new(user.origin.path().as_str()));
        source.is_none_or(|source| source.text().contains(own_name.as_str())) || extends(view, user, class.name)
    };
    let mut sites = Vec::new();
    for group in methods.chunk_by(|(a, _), (b, _)| a.name == b.name).filter(|group| could_use(group[0].0)) {
        for &(user, method) in group {
            for inst in instructions(user, method) {
                let used = Use::of(view, user, inst).filter(|used| used.class.name == class.name);
                sites.extend(used.map(|used| Site { user, method, inst, used }));
            }
        }
    }
    sites.sort_by_key(|site| (site.user.origin, site.inst.span));
    sites
}

/// Whether `class` is `ancestor` or has it among its superclasses, which are initialized before its code runs.
pub(super) fn extends(view: &View, class: &Class, ancestor: Name) -> bool {
    /// Ends the walk where inheritance is cyclic.
    const MAX_DEPTH: usize = 256;
    let parents = std::iter::successors(class.superclass, |&name| view.class(name)?.superclass);
    class.name == ancestor || parents.take(MAX_DEPTH).any(|name| name == ancestor)
}
