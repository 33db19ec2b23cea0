//! Where the call graph starts: each method of the workspace, but for those that it only uses as optional code.

use model::ir::{ClosureTarget, Op};
use model::{Class, Flags, Name, Nesting};
use rustc_hash::{FxHashMap, FxHashSet};

use super::OwnClass;
use super::graph::{Graph, Task};
use super::guards::Code;
use super::passage::Passage;
use super::reach::{Catchers, Caught, Reach, StepKind};
use crate::machine::{ClassId, LoaderId, MethodId, main_method};

/// A method, or a class with all that making or loading it brings along.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Part {
    Method(MethodId),
    Class(ClassId),
}

/// The uses of the workspace's parts by each other.
#[derive(Default)]
struct Uses {
    plain: FxHashMap<Part, Vec<Part>>,
    /// The parts that are used behind a guard or under a `catch`.
    guarded: Vec<Part>,
}

impl Uses {
    fn closure(&self, mut pending: Vec<Part>) -> FxHashSet<Part> {
        let mut found = FxHashSet::default();
        while let Some(part) = pending.pop() {
            if found.insert(part) {
                pending.extend(self.plain.get(&part).into_iter().flatten());
            }
        }
        found
    }

    /// The parts to which every path leads through a guarded use.
    fn optional(&self, always: impl Fn(&Part) -> bool) -> FxHashSet<Part> {
        let behind_guards = self.closure(self.guarded.clone());
        let others = self.plain.keys().filter(|part| always(part) || !behind_guards.contains(part));
        &behind_guards - &self.closure(others.copied().collect())
    }
}

/// The Java version whose part of a multi-release jar a class comes from.
pub(super) fn version_of(class: &Class) -> Option<u16> {
    class.origin.path().split_once("/META-INF/versions/")?.1.split('/').next()?.parse().ok()
}

impl<'w> Graph<'w> {
    pub fn add_roots(&mut self, own: &[OwnClass<'w>]) {
        // A class that another copy hides never runs.
        let define = |own: &OwnClass<'w>| {
            let id = self.resolver.m.load(LoaderId::declared(own.loader), own.class.name).ok()?.found()?;
            let class = &self.resolver.m.classes[id];
            (!class.in_jdk && class.declared()?.origin == own.class.origin).then_some((id, own.class))
        };
        let mut classes: Vec<_> = own.iter().filter_map(define).collect();
        let versions: FxHashMap<_, _> = classes.iter().map(|(_, class)| (class.name, version_of(class))).collect();
        // A multi-release jar that replaces a class leaves the nested classes of the replaced one behind.
        classes.retain(|(_, class)| {
            let mut outers = class.name.match_indices('$').map(|(end, _)| Name::new(&class.name[..end]));
            class.nesting == Nesting::TopLevel || outers.all(|outer| versions.get(&outer) <= Some(&version_of(class)))
        });
        let java = self.resolver.world.java();
        let main_of =
            |&(class, declared): &(ClassId, &Class)| Some(MethodId { class, index: main_method(declared, java)? });
        let mains: FxHashSet<_> = classes.iter().filter_map(main_of).map(Part::Method).collect();
        let optional = self.uses_among(&classes).optional(|part| mains.contains(part));

        // Paths from a `main` come first, because they make the best witnesses.
        let (launched, others): (Vec<_>, Vec<_>) = classes.into_iter().partition(|class| main_of(class).is_some());
        for (class, declared) in launched.into_iter().chain(others) {
            if optional.contains(&Part::Class(class)) {
                continue;
            }
            let root = Reach::default().with_doubt((!self.is_trusted(class)).into());
            let main = main_of(&(class, declared));
            let launch = if main.is_some() && self.may_be_launched(class) { Reach::default() } else { root };
            let at_class = self.enter(StepKind::Declaration(class), launch, declared.span);
            let loaded = self.resolver.load(self.resolver.m.classes[class].loader, declared.name);
            if self.expect(loaded, at_class).is_none() {
                continue;
            }
            main.into_iter().for_each(|main| self.add(Task::Run(main), launch));
            // What a compiler adds need not be callable: javac writes bridges that lead to an abstract method.
            let written = |&index: &usize| !declared.methods[index].flags.contains(Flags::SYNTHETIC);
            let methods = (0..declared.methods.len()).filter(written).map(|index| MethodId { class, index });
            for method in methods.filter(|&method| !optional.contains(&Part::Method(method))) {
                self.add(Task::Run(method), root);
            }
            self.add(Task::Initialize(class), at_class);
            if !declared.flags.contains(Flags::ABSTRACT) {
                self.add(Task::Instantiate(class), at_class);
            }
        }
    }

    /// An archive that names its main class may hold the examples and tools of its libraries too.
    fn may_be_launched(&self, class: ClassId) -> bool {
        let class = &self.resolver.m.classes[class];
        let named = class.root.and_then(|root| self.resolver.world.manifest_header(root, "Main-Class"));
        named.is_none_or(|named| Name::from_binary(&named) == class.name)
    }

    fn uses_among(&mut self, classes: &[(ClassId, &'w Class)]) -> Uses {
        let own = classes.iter().map(|(_, class)| class.name).collect();
        let mut uses = Uses::default();
        for &(class, declared) in classes {
            let mut with_class = Vec::new();
            for (index, method) in declared.methods.iter().enumerate() {
                let part = Part::Method(MethodId { class, index });
                let mut plain = vec![Part::Class(class)];
                if let Some(body) = declared.body(index) {
                    self.collect_uses(Code { class, body }, &own, false, &mut plain, &mut uses.guarded);
                }
                uses.plain.insert(part, plain);
                // What has no callers in the workspace is used, if at all, by whoever uses its class.
                with_class.extend(Some(part).filter(|_| !method.flags.contains(Flags::SYNTHETIC)));
            }
            uses.plain.insert(Part::Class(class), with_class);
        }
        let called: FxHashSet<_> = (uses.plain.iter())
            .filter(|(user, _)| matches!(user, Part::Method(_)))
            .flat_map(|(_, used)| used)
            .chain(&uses.guarded)
            .copied()
            .collect();
        for (class, _) in classes {
            uses.plain.entry(Part::Class(*class)).or_default().retain(|part| !called.contains(part));
        }
        uses
    }

    fn collect_uses(
        &mut self,
        code: Code<'w>,
        own: &FxHashSet<Name>,
        all_guarded: bool,
        plain: &mut Vec<Part>,
        guarded: &mut Vec<Part>,
    ) {
        let passages = self.guards.passages(&mut self.resolver, code);
        let catchers = Catchers::of(code.body);
        for (pc, inst) in code.body.code.iter().enumerate() {
            let is_guarded = all_guarded || passages[pc] == Passage::Optional || catchers.at(pc) != Caught::NONE;
            if let Some(name) = code.class_looked_up(pc).filter(|name| own.contains(name))
                && let Ok(Some(class)) = self.resolver.m.resolve_class(code.class, name)
            {
                if is_guarded { guarded.push(Part::Class(class)) } else { plain.push(Part::Class(class)) }
            }
            let member = match &inst.op {
                Op::GetStatic { field, .. } => *field,
                Op::Invoke { call, .. } => call.method,
                Op::Closure { closure, .. } => match &closure.target {
                    ClosureTarget::Method(call) => call.method,
                    ClosureTarget::Lambda { body, .. } => {
                        self.collect_uses(Code { body, ..code }, own, is_guarded, plain, guarded);
                        continue;
                    }
                },
                _ => continue,
            };
            if own.contains(&member.class)
                && let Ok(Some(class)) = self.resolver.m.resolve_class(code.class, member.class)
            {
                let method = self.resolver.m.find_method(class, member.name, member.descriptor);
                let part = method.map_or(Part::Class(class), Part::Method);
                if is_guarded { guarded.push(part) } else { plain.push(part) }
            }
        }
    }
}
