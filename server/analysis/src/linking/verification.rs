//! Verifies the classes that get linked, each against the classes that its loader really finds.

use std::rc::Rc;

use dashmap::DashMap;
use model::loader::{LoaderIndex, Root};
use model::{Name, Span, name};
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::Deployment;
use super::graph::Graph;
use super::reach::{Edge, StepKind};
use super::resolution::{Fault, Resolver, fail};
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
pub struct Verdicts {
    rejections: DashMap<(LoaderId, Name), Option<Rejection>, FxBuildHasher>,
    errors: DashMap<(LoaderId, Name), Option<Name>, FxBuildHasher>,
}

impl Verdicts {
    /// The class of the error that deriving and verifying one class throws.
    pub fn error_of(&self, world: &dyn Deployment, loader: LoaderIndex, name: Name) -> Option<Name> {
        let key @ (loader, _) = (LoaderId::declared(loader), name);
        if let Some(known) = self.errors.get(&key) {
            return *known;
        }
        let resolver = &mut Resolver::new(world);
        let thrown = |fault: Option<Rc<Fault>>| fault.map(|fault| fault.error.thrown_class());
        let error = resolver.load(loader, name).map_or_else(thrown, |class| {
            let root = resolver.m.classes[class].root.filter(|_| is_verified(world, loader))?;
            match self.rejection(resolver, loader, root, name)? {
                Rejection::Format(_) => Some(name!("java/lang/ClassFormatError")),
                Rejection::Code { cause: Cause::Invalid(_), .. } => Some(name!("java/lang/VerifyError")),
                Rejection::Code { cause: Cause::Needs(needed), .. } => thrown(resolver.load(loader, needed).err()?),
            }
        });
        *self.errors.entry(key).or_insert(error)
    }

    fn rejection(&self, resolver: &mut Resolver<'_>, loader: LoaderId, root: Root, class: Name) -> Option<Rejection> {
        if let Some(known) = self.rejections.get(&(loader, class)) {
            return known.clone();
        }
        let world = resolver.world;
        let mut load = |name| resolver.load(loader, name).ok().and_then(|class| resolver.m.classes[class].root);
        let rejection = world.verify(root, class, &mut load).err();
        self.rejections.entry((loader, class)).or_insert(rejection).clone()
    }
}

/// The JVM trusts its bootstrap loader.
fn is_verified(world: &dyn Deployment, loader: LoaderId) -> bool {
    loader != LoaderId::BOOTSTRAP && !is_turned_off(world.jvm_options())
}

fn is_turned_off(options: &[String]) -> bool {
    let last = options.iter().rev().find_map(|option| match option.as_str() {
        "-Xverify:none" | "-noverify" | "-XX:-BytecodeVerificationRemote" => Some(true),
        "-Xverify:all" | "-Xverify:remote" | "-XX:+BytecodeVerificationRemote" => Some(false),
        _ => None,
    });
    last.unwrap_or(false)
}

impl<'w> Graph<'w> {
    pub fn verify_linked_classes(&mut self, verdicts: &Verdicts, is_cancelled: &(dyn Fn() -> bool + Sync)) {
        let world = self.resolver.world;
        let (mut linked, mut seen) = (std::mem::take(&mut self.linked), FxHashSet::default());
        linked.retain(|(class, reach)| seen.insert((*class, reach.caught)));
        let classes = linked.iter().map(|&(class, _)| &self.resolver.m.classes[class]);
        // javac's output is verifiable.
        let pending: Vec<_> = classes
            .filter(|class| {
                is_verified(world, class.loader) && !verdicts.rejections.contains_key(&(class.loader, class.name))
            })
            .filter_map(|class| {
                Some((class.loader, class.root.filter(|root| !matches!(root, Root::Sources(_)))?, class.name))
            })
            .collect();
        pending.par_chunks(BATCH).for_each_init(
            || Resolver::new(world),
            |resolver, batch| {
                for &(loader, root, name) in batch.iter().take_while(|_| !is_cancelled()) {
                    verdicts.rejection(resolver, loader, root, name);
                }
            },
        );

        for (class, reach) in linked {
            let loaded = &self.resolver.m.classes[class];
            let (loader, name, root) = (loaded.loader, loaded.name, loaded.root);
            match verdicts.rejections.get(&(loader, name)).and_then(|verdict| verdict.clone()).zip(root) {
                None => {}
                Some((Rejection::Format(reason), root)) => {
                    self.expect::<()>(fail(LinkError::Malformed { name, root, reason, is_misnamed: false }), reach);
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
