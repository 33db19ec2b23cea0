//! Classes in use of which the path has another, differing copy.

use model::loader::Root;
use model::{Class, Flags, Name};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Deployment;
use super::graph::Graph;
use super::reach::Reach;
use crate::machine::{ClassId, LoaderId};

/// A class counts as in use up to this doubt.
const MAX_DOUBT_OF_USE: u8 = 2;

/// The classes in use that one root takes from another.
pub(crate) struct Shadowing<'w> {
    /// The first of them.
    pub class: ClassId,
    pub winner: Root,
    pub hidden_root: Root,
    pub hidden: &'w Class,
    /// The loader that has the hidden copy.
    pub loader: LoaderId,
    pub others: usize,
}

impl<'w> Graph<'w> {
    pub fn shadowings(&self) -> Vec<(Shadowing<'w>, Reach<'w>)> {
        let (world, m) = (self.resolver.world, &self.resolver.m);
        let (mut found, mut by_roots, mut seen) = (Vec::new(), FxHashMap::default(), FxHashSet::default());
        for &(asked, class, reach) in self.used.iter().filter(|(.., reach)| reach.doubt <= MAX_DOUBT_OF_USE) {
            let (Some(declared), Some(winner)) = (m.classes[class].declared(), m.classes[class].root) else { continue };
            // A loader that prefers its own copy to its parent's does so on purpose.
            for loader in [m.classes[class].loader, asked].into_iter().filter(|&loader| seen.insert((loader, class))) {
                for hidden_root in
                    world.roots_with(loader.index(), declared.name).into_iter().filter(|&root| root != winner)
                {
                    let Some(Ok(hidden)) = world.find_class(hidden_root, declared.name) else { continue };
                    if [winner, hidden_root].into_iter().any(|root| self.is_tentative(root))
                        || is_same(world, (winner, declared), (hidden_root, hidden))
                    {
                        continue;
                    }
                    let index = *by_roots.entry((winner, hidden_root)).or_insert(found.len());
                    match found.get_mut(index) {
                        Some((Shadowing { others, .. }, _)) => *others += 1,
                        None => {
                            found.push((Shadowing { class, winner, hidden_root, hidden, loader, others: 0 }, reach))
                        }
                    }
                }
            }
        }
        found
    }
}

fn is_same(world: &dyn Deployment, (root, class): (Root, &Class), (other_root, other): (Root, &Class)) -> bool {
    let bytes = |root| world.resource(root, &format!("{}.class", class.name)).map(|file| file.bytes);
    let same_members = class.superclass == other.superclass && members(class) == members(other);
    match (class.origin.is_source(), other.origin.is_source()) {
        (false, false) => same_members && (bytes(root) == bytes(other_root) || has_same_code(class, other)),
        (true, true) => true,
        (true, false) => is_build_of(class, other),
        (false, true) => is_build_of(other, class),
    }
}

/// Whether a class file could be what an earlier build made of a source.
fn is_build_of(source: &Class, built: &Class) -> bool {
    // Compilers number the classes in code, and shape their constructors and their members', each in its own way.
    let is_numbered = source.name.unqualified().split('$').skip(1).any(|part| part.starts_with(char::is_numeric));
    let is_for_later_java = super::roots::version_of(built).is_some();
    // A type that is not on the path has no descriptor in the source, so only the number of parameters counts.
    let outline = |class| {
        let mut outline: Vec<_> = members(class)
            .into_iter()
            .map(|(name, descriptor)| {
                (name, descriptor.starts_with('(').then(|| model::descriptor::parameters(&descriptor).count()))
            })
            .collect();
        outline.sort();
        outline
    };
    let (written, compiled) = (outline(source), outline(built));
    // A generated constructor takes the place of the default one.
    let is_kept = |member: &(Name, _)| member.0 == "<init>" || compiled.contains(member);
    source.incomplete
        || is_numbered
        || is_for_later_java
        || source.superclass == built.superclass
            && (written == compiled || source.may_gain_members && written.iter().all(is_kept))
}

fn members(class: &Class) -> Vec<(Name, Name)> {
    let fields = class.fields.iter().map(|field| (field.flags, field.name, field.descriptor));
    let methods = class.methods.iter().map(|method| (method.flags, method.name, method.descriptor));
    let written =
        fields.chain(methods).filter(|(flags, name, _)| !flags.contains(Flags::SYNTHETIC) && *name != "<clinit>");
    let mut members: Vec<_> = written.map(|(_, name, descriptor)| (name, descriptor)).collect();
    members.sort();
    members
}

/// Whether two class files differ only in what does not run, such as line numbers and the order of constants.
fn has_same_code(class: &Class, other: &Class) -> bool {
    let same_constants = class.fields.iter().all(|field| {
        other
            .field_index(field.name, field.descriptor)
            .is_none_or(|index| other.fields[index].constant == field.constant)
    });
    fn operations(class: &Class, method: usize) -> impl Iterator<Item = &model::ir::Op> {
        class.body(method).into_iter().flat_map(|body| &body.code).map(|inst| &inst.op)
    }
    let same_body = |(index, method): (usize, &model::Method)| {
        let twin = other.method_index(method.name, method.descriptor);
        twin.is_some_and(|twin| operations(class, index).eq(operations(other, twin)))
    };
    same_constants && class.interfaces == other.interfaces && class.methods.iter().enumerate().all(same_body)
}
