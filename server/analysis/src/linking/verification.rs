//! Verifies the classes that get linked, each against the classes that its loader really finds.

use dashmap::DashMap;
use model::loader::Root;
use model::{Name, Span};
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::graph::Graph;
use super::reach::{Edge, StepKind};
use super::resolution::{Resolver, fail};
use crate::machine::{LinkError, LoaderId};

/// How many classes share one class table. Fewer are verified on the calling thread.
const BATCH: usize = 500;

/// Why the JVM turns a class file down.
#[derive(Clone, Debug)]
pub enum Rejection {
    Format(String),
    /// `line` is 0 where the class file has none.
    Code {
        method: Name,
        descriptor: Name,
        line: u32,
        cause: Cause,
    },
}

#[derive(Clone, Debug)]
pub enum Cause {
    Invalid(String),
    /// The verifier needs a class that does not load.
    Needs(Name),
}

/// What the verifier has said of the classes of one class path. It holds until a declaration changes.
#[derive(Default)]
pub struct Verdicts(DashMap<(LoaderId, Name), Option<Rejection>, FxBuildHasher>);

fn is_turned_off(options: &[String]) -> bool {
    let last = options.iter().rev().find_map(|option| match option.as_str() {
        "-Xverify:none" | "-noverify" | "-XX:-BytecodeVerificationRemote" => Some(true),
        "-Xverify:all" | "-Xverify:remote" | "-XX:+BytecodeVerificationRemote" => Some(false),
        _ => None,
    });
    last.unwrap_or(false)
}

fn verify(resolver: &mut Resolver<'_>, loader: LoaderId, root: Root, class: Name) -> Option<Rejection> {
    let world = resolver.world;
    let mut load = |name| resolver.load(loader, name).ok().and_then(|class| resolver.m.classes[class].root);
    world.verify(root, class, &mut load).err()
}

impl Graph<'_> {
    pub fn verify_linked_classes(&mut self, verdicts: &Verdicts, is_cancelled: &(dyn Fn() -> bool + Sync)) {
        let world = self.resolver.world;
        if is_turned_off(world.jvm_options()) {
            return;
        }
        let (mut linked, mut seen) = (std::mem::take(&mut self.linked), FxHashSet::default());
        linked.retain(|(class, reach)| seen.insert((*class, reach.caught)));
        let classes = linked.iter().map(|&(class, _)| &self.resolver.m.classes[class]);
        // The JVM trusts its bootstrap loader, and javac's output is verifiable.
        let pending: Vec<_> = classes
            .filter(|class| {
                class.loader != LoaderId::BOOTSTRAP && !verdicts.0.contains_key(&(class.loader, class.name))
            })
            .filter_map(|class| {
                Some((class.loader, class.root.filter(|root| !matches!(root, Root::Sources(_)))?, class.name))
            })
            .collect();
        pending.par_chunks(BATCH).for_each_init(
            || Resolver::new(world),
            |resolver, batch| {
                for &(loader, root, name) in batch.iter().take_while(|_| !is_cancelled()) {
                    verdicts.0.insert((loader, name), verify(resolver, loader, root, name));
                }
            },
        );

        for (class, reach) in linked {
            let loaded = &self.resolver.m.classes[class];
            let (loader, name, root) = (loaded.loader, loaded.name, loaded.root);
            match verdicts.0.get(&(loader, name)).and_then(|verdict| verdict.clone()).zip(root) {
                None => {}
                Some((Rejection::Format(reason), root)) => {
                    self.expect::<()>(fail(LinkError::Malformed { name, root, reason }), reach);
                }
                Some((Rejection::Code { method, descriptor, line, cause }, _)) => {
                    let Some(id) = self.resolver.m.declared_method(class, method, descriptor) else { continue };
                    let reach = self.enter(StepKind::Method(id, Edge::Verification), reach, Span::line(line));
                    let failure = match cause {
                        Cause::Invalid(reason) => fail(LinkError::Unverifiable { class, method, reason }),
                        Cause::Needs(needed) => self.resolver.load(loader, needed).map(drop),
                    };
                    self.expect(failure, reach);
                }
            }
        }
    }
}
