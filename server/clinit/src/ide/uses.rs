//! Which instructions initialize a class (JVMS 5.5), and where the workspace has them.

use model::ir::{Call, ClosureTarget, Inst, InvokeKind, Op};
use model::{Class, Name};
use rayon::prelude::*;

use super::instructions;
use crate::engine::{View, answer, methods_mentioning};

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

/// The uses of a class in those methods of `users` that hold one of `names`, by file and offset.
pub(super) fn sites<'s>(view: &View<'s>, users: &[&'s Class], class: &Class, names: &[Name]) -> Vec<Site<'s>> {
    let may_use = |inst: &&Inst| match &inst.op {
        Op::GetStatic { field, .. } | Op::PutStatic { field, .. } => names.contains(&field.name),
        Op::Invoke { call, .. } => names.contains(&call.method.name),
        _ => true,
    };
    let in_method = |&(user, method): &(&'s Class, usize)| {
        instructions(user, method).into_iter().filter(may_use).filter_map(move |inst| {
            let used = Use::of(view, user, inst).filter(|used| used.class.name == class.name)?;
            Some(Site { user, method, inst, used })
        })
    };
    let mut sites: Vec<_> = answer(|| methods_mentioning(users, names).par_iter().flat_map_iter(in_method).collect());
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
