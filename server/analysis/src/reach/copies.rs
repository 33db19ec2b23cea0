//! Classes in use of which the path has another, differing copy.

use model::loader::Root;
use model::{Class, Flags, Name};
use rustc_hash::FxHashSet;

use super::graph::ClassUse;
use super::path::{Doubts, Path};
use crate::World;
use crate::classes::{ClassId, Classes, LoaderId};

/// The classes in use that one root takes from another.
pub(crate) struct Shadowing<'w> {
    /// The first of them, and the way to its use.
    pub class: ClassId,
    pub path: Path,
    pub winner: Root,
    pub hidden_root: Root,
    pub hidden: &'w Class,
    /// The loader that has the hidden copy.
    pub loader: LoaderId,
    pub others: usize,
    /// For each of those classes, the winner is made to stand in for the hidden copy.
    pub is_replacement: bool,
}

impl Shadowing<'_> {
    pub fn is_likely(&self) -> bool {
        is_likely(self.path)
    }
}

/// Two copies often do no harm, so the use must not rest on a function that a library may only store.
fn is_likely(path: Path) -> bool {
    path.guesses <= 1 && !path.doubts.contains(Doubts::CALLBACK)
}

pub(super) fn shadowings<'w>(classes: &Classes<'w>, used: &[ClassUse]) -> Vec<Shadowing<'w>> {
    let world = classes.world;
    let is_tentative = |root| world.dependency(root).is_some_and(|dependency| dependency.is_tentative);
    let is_published =
        |root| matches!(root, Root::Archive(_)) && world.dependency(root).is_some_and(|it| it.coordinates.is_some());
    let mut found: Vec<Shadowing<'w>> = Vec::new();
    let mut seen = FxHashSet::default();
    // Past two guesses, a class is as likely never to be used.
    let mut used: Vec<_> = used.iter().filter(|used| used.path.guesses <= 2).collect();
    used.sort_by_key(|used| !is_likely(used.path));
    for &ClassUse { asked, class, path } in used {
        let (Some(declared), Some(winner)) = (classes[class].declared(), classes[class].root) else { continue };
        // A loader that prefers its own copy to its parent's does so on purpose.
        for loader in [classes[class].loader, asked].into_iter().filter(|&loader| seen.insert((loader, class))) {
            for hidden_root in
                world.roots_with(loader.index(), declared.name).into_iter().filter(|&root| root != winner)
            {
                let Some(Ok(hidden)) = world.find_class(hidden_root, declared.name) else { continue };
                if is_tentative(winner)
                    || is_tentative(hidden_root)
                    || is_same(world, (winner, declared), (hidden_root, hidden))
                {
                    continue;
                }
                let is_replacement = is_published(winner) && is_published(hidden_root) && replaces(declared, hidden);
                match found.iter_mut().find(|known| known.winner == winner && known.hidden_root == hidden_root) {
                    Some(known) => {
                        known.others += 1;
                        known.is_replacement &= is_replacement;
                    }
                    None => found.push(Shadowing {
                        class,
                        path,
                        winner,
                        hidden_root,
                        hidden,
                        loader,
                        others: 0,
                        is_replacement,
                    }),
                }
            }
        }
    }
    found
}

/// Specifications and logging facades are published several times over, so that one jar can take another's place.
fn replaces(winner: &Class, hidden: &Class) -> bool {
    if winner.name.starts_with("org/apache/commons/logging/") {
        return true;
    }
    let is_offered =
        |flags: Flags| flags.intersects(Flags::PUBLIC | Flags::PROTECTED) && !flags.contains(Flags::SYNTHETIC);
    let mut methods = hidden.methods.iter().filter(|method| is_offered(method.flags));
    let mut fields = hidden.fields.iter().filter(|field| is_offered(field.flags));
    methods.all(|method| winner.method_index(method.name, method.descriptor).is_some())
        && fields.all(|field| winner.field_index(field.name, field.descriptor).is_some())
}

fn is_same(world: &dyn World, (root, class): (Root, &Class), (other_root, other): (Root, &Class)) -> bool {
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
