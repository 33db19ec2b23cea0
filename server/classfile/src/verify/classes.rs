//! The questions about other classes, which load no more than HotSpot does to answer them.

use std::sync::Arc;

use model::ir::MemberRef;
use model::{Class, Flags, Name, descriptor};
use rustc_hash::{FxHashMap, FxHashSet};

use super::types::Type;
use super::{Failure, Hierarchy, MAX_STEPS, Outcome};
use crate::error::ensure;
use crate::format::MAX_DIMENSIONS;

pub(super) struct Classes<'h> {
    current: Name,
    hierarchy: &'h mut dyn Hierarchy,
    loaded: FxHashMap<Name, Option<Arc<Class>>>,
    lineages: FxHashMap<Name, Arc<Lineage>>,
    steps_left: usize,
}

/// A class and its superclasses, from the class upwards.
struct Lineage {
    classes: Vec<Arc<Class>>,
    /// If not, the class gets the benefit of the doubt.
    is_complete: bool,
}

impl Lineage {
    fn contains(&self, name: Name) -> bool {
        self.classes.iter().any(|class| class.name == name)
    }
}

impl<'h> Classes<'h> {
    pub fn new(current: Arc<Class>, hierarchy: &'h mut dyn Hierarchy) -> Classes<'h> {
        let (current, loaded) = (current.name, FxHashMap::from_iter([(current.name, Some(current))]));
        Classes { current, hierarchy, loaded, lineages: FxHashMap::default(), steps_left: MAX_STEPS }
    }

    pub fn spend(&mut self, steps: usize) -> Outcome {
        self.steps_left = self.steps_left.checked_sub(steps).ok_or(Failure::OverBudget)?;
        Ok(())
    }

    fn load(&mut self, name: Name) -> Outcome<Arc<Class>> {
        self.loaded.entry(name).or_insert_with(|| self.hierarchy.load(name)).clone().ok_or(Failure::Missing(name))
    }

    fn lineage(&mut self, name: Name) -> Outcome<Arc<Lineage>> {
        if !self.lineages.contains_key(&name) {
            let (mut classes, mut seen) = (vec![self.load(name)?], FxHashSet::default());
            while let Some(superclass) = classes.last().and_then(|class| class.superclass)
                && seen.insert(superclass)
                && let Ok(superclass) = self.load(superclass)
            {
                classes.push(superclass);
            }
            let reaches_root = classes.last().is_some_and(|class| class.superclass.is_none());
            let is_complete = reaches_root && !classes.iter().any(|class| class.incomplete);
            self.lineages.insert(name, Arc::new(Lineage { classes, is_complete }));
        }
        let lineage = self.lineages[&name].clone();
        self.spend(lineage.classes.len())?;
        Ok(lineage)
    }

    /// Whether `class` is `superclass` or extends it.
    pub fn is_subclass(&mut self, class: Name, superclass: Name) -> Outcome<bool> {
        self.lineage(class).map(|lineage| lineage.contains(superclass) || !lineage.is_complete)
    }

    pub fn is_assignable(&mut self, from: Type, to: Type) -> Outcome<bool> {
        match (from, to) {
            (_, Type::Top) | (Type::Null, Type::Reference(_)) => Ok(true),
            (Type::Reference(from), Type::Reference(to)) => self.is_reference_assignable(from, to),
            _ => Ok(from == to),
        }
    }

    fn is_reference_assignable(&mut self, from: Name, to: Name) -> Outcome<bool> {
        let (_, from, to) = strip_dimensions(from, to);
        if from == to || Type::Reference(to) == Type::object() {
            Ok(true)
        } else if to.is_array() {
            Ok(false)
        } else if self.load(to)?.is_interface() {
            // Any class passes for any interface: the check is left to the call.
            Ok(!from.is_array() || to == "java/lang/Cloneable" || to == "java/io/Serializable")
        } else {
            Ok(!from.is_array() && self.is_subclass(from, to)?)
        }
    }

    /// The type of a slot that held `known` so far and is now reached with `new`.
    pub fn merge(&mut self, known: Type, new: Type) -> Outcome<Type> {
        Ok(match (known, new) {
            _ if self.is_assignable(new, known)? => known,
            (Type::Null, Type::Reference(_)) => new,
            (Type::Reference(known), Type::Reference(new)) => {
                let (dimensions, known, new) = strip_dimensions(known, new);
                let element = self.common_superclass(known, new)?.unwrap_or(model::name!("java/lang/Object"));
                let array = || Name::new(&("[".repeat(dimensions) + &descriptor::of_class(&element)));
                Type::Reference(if dimensions == 0 { element } else { array() })
            }
            _ => Type::Top,
        })
    }

    fn common_superclass(&mut self, left: Name, right: Name) -> Outcome<Option<Name>> {
        if left.is_array() || right.is_array() {
            let is_array_interface = |name: &Name| *name == "java/lang/Cloneable" || *name == "java/io/Serializable";
            return Ok([left, right].into_iter().find(is_array_interface));
        }
        let (left, right) = (self.lineage(left)?, self.lineage(right)?);
        if right.classes[0].is_interface() {
            return Ok(Some(right.classes[0].name));
        }
        self.spend(left.classes.len() * right.classes.len())?;
        let common = left.classes.iter().map(|class| class.name).find(|&name| right.contains(name));
        // Where a lineage breaks off, its class stands for the unknown superclass and keeps the benefit of the doubt.
        let doubtful = [left, right].into_iter().find(|lineage| !lineage.is_complete);
        Ok(doubtful.map(|lineage| lineage.classes[0].name).or(common))
    }

    /// A protected member that is inherited from another package may be used only on the current class's own
    /// instances (JVMS 4.10.1.8).
    pub fn check_protected(&mut self, member: MemberRef, object: Type) -> Outcome {
        let Type::Reference(class) = object else { return Ok(()) };
        let is_array = class.is_array();
        if class == self.current || (is_array && member.name == "clone") {
            return Ok(());
        }
        let lineage = self.lineage(self.current)?;
        let declaration =
            lineage.classes[1..].iter().skip_while(|class| class.name != member.class).find_map(|class| {
                let field = || class.field_index(member.name, member.descriptor).map(|index| class.fields[index].flags);
                let method = class.method_index(member.name, member.descriptor).map(|index| class.methods[index].flags);
                Some((class.name, method.or_else(field)?))
            });
        if let Some((owner, flags)) = declaration
            && flags.contains(Flags::PROTECTED)
            && owner.package() != self.current.package()
        {
            let is_own = if lineage.classes[0].is_interface() {
                !is_array && object != Type::object()
            } else {
                !is_array && self.is_subclass(class, self.current)?
            };
            ensure!(is_own, "the protected `{}.{}` is used on {object}", owner.binary(), member.name);
        }
        Ok(())
    }
}

/// Takes off the dimensions that two arrays of references share, and counts them.
fn strip_dimensions(mut left: Name, mut right: Name) -> (usize, Name, Name) {
    let element = |array: Name| descriptor::class_name(array.strip_prefix('[')?);
    let mut dimensions = 0;
    while left != right
        && left.is_array()
        && dimensions < MAX_DIMENSIONS
        && let Some(elements) = element(left).zip(element(right))
    {
        (left, right) = elements;
        dimensions += 1;
    }
    (dimensions, left, right)
}
