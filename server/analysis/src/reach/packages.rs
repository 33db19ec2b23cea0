//! Packages in use that one loader would have to define from two roots, against a seal or a signature.

use rustc_hash::{FxHashMap, FxHashSet};

use super::CallGraph;
use super::graph::ClassUse;
use super::path::{Path, StepKind};
use crate::classes::{SplitPackage, main_method};

pub(crate) struct SplitUse {
    pub split: SplitPackage,
    /// The ways to the uses of its first and its second class.
    pub paths: [Path; 2],
}

impl CallGraph<'_> {
    pub(super) fn find_split_packages(&self, used: &[ClassUse]) -> Vec<SplitUse> {
        let mut firsts = FxHashMap::default();
        let mut compared = FxHashSet::default();
        let mut found = Vec::new();
        // Past one guess, a class is as likely never to be used.
        for &ClassUse { class, path, .. } in used.iter().filter(|used| used.path.guesses <= 1) {
            let Some(second) = self.classes.package_member(class) else { continue };
            let package = (second.loader, second.name.package());
            let (first, first_path) = *firsts.entry(package).or_insert((second, path));
            if first.root == second.root
                || self.are_in_two_programs(first_path, path)
                || !compared.insert((package, second.root))
            {
                continue;
            }
            if let Some(conflict) = self.classes.package_conflict(first, second) {
                found.push(SplitUse { split: SplitPackage { first, second, conflict }, paths: [first_path, path] });
            }
        }
        found
    }

    /// Two classes with a `main` each need never be in one JVM. The run of each shows what it loads.
    fn are_in_two_programs(&self, one: Path, other: Path) -> bool {
        let program = |path| {
            let StepKind::Code(code, _) = self.step(*self.sites(path).last()?) else { return None };
            main_method(self.classes[code.method.class].declared()?, self.classes.world.java())?;
            Some(code.method.class)
        };
        program(one).zip(program(other)).is_some_and(|(one, other)| one != other)
    }
}
