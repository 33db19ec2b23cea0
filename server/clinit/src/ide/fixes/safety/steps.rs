//! The steps of a class's initializer before and after an edit, and which is which.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use analysis::views::journal::{Access, AccessKind, AskedSteps, FieldName, Journal, Target};
use analysis::{Action, Place};
use model::{Class, Field, Flags, Name, Origin, Span};
use syntax::ast::Member;

use crate::engine::{Snapshot, Start};
use crate::ide::fixes::declarations::{class_around, initializers, step_span};
use crate::ide::fixes::layout;
use crate::ide::{File, slice};

pub struct Step {
    pub span: Span,
    /// `None` for a block.
    pub field: Option<Name>,
    text: String,
}

pub struct Steps {
    pub class: Name,
    pub path: Name,
    /// The field that the edit is about.
    pub field: Name,
    pub flags: Flags,
    pub before: Vec<Step>,
    /// Those of the holder come last, from `first_held` on.
    pub after: Vec<Step>,
    first_held: usize,
    /// For each of `after`, its index in `before`.
    pub origins: Vec<usize>,
    /// The class that now declares the field, if that is a new one.
    pub holder: Option<Name>,
    /// The fields that now have their values sooner, or keep them.
    pub cured: BTreeSet<Name>,
    /// The fields that the class had. Some have no step.
    pub old_fields: BTreeMap<Name, Field>,
    new_text: Arc<str>,
    /// The methods that the edited class and its member classes declare.
    callees: Vec<(Name, Span)>,
}

impl Steps {
    /// `None` if the two versions do not have the same steps, but for the field's own.
    pub fn of(before: &Snapshot, after: &Snapshot, field: Place) -> Option<Steps> {
        let (path, name) = (field.path(), field.source_span()?);
        let old_file = File::open(before, Path::new(path.as_str()))?;
        let new_file = File::open(after, Path::new(path.as_str()))?;
        let (old_class, declared) = old_file
            .classes()
            .into_iter()
            .find_map(|class| Some((class, class.fields.iter().find(|declared| declared.span == name)?)))?;
        let declares = |class: &Class| class.fields.iter().any(|other| other.name == declared.name);
        let new_classes = new_file.classes();
        let new_class = *new_classes.iter().find(|class| class.name == old_class.name)?;
        let is_static = declared.flags.contains(Flags::STATIC);
        let mut after = steps_of(&new_file, new_class, is_static)?;
        let mut holder = None;
        let first_held = after.len();
        if !declares(new_class) {
            let is_new = |class: &Class| old_file.view.class(class.name).is_none();
            let class = new_classes.iter().find(|class| is_new(class) && declares(class))?;
            after.extend(steps_of(&new_file, class, true)?);
            holder = Some(class.name);
        }
        let before = steps_of(&old_file, old_class, is_static)?;
        let origins = origins(&before, &after)?;
        let (class, field, flags) = (old_class.name, declared.name, declared.flags);
        let old_fields = old_class.fields.iter().map(|field| (field.name, field.clone())).collect();
        let callees = after.first().map(|step| callees(new_file.text(), step.span)).unwrap_or_default();
        let mut steps = Steps {
            class,
            path,
            field,
            flags,
            before,
            after,
            first_held,
            origins,
            holder,
            cured: BTreeSet::new(),
            old_fields,
            new_text: new_file.source.text().clone(),
            callees,
        };
        let moved = (0..steps.after.len()).filter(|&step| steps.is_moved(step));
        let mut cured = BTreeSet::from([field]);
        for step in moved.map(|step| &steps.after[step]) {
            cured.extend(step.field);
            // A block stands in for the initializers of the fields that it assigns.
            let unset = new_class.fields.iter().filter(|each| steps.after.iter().all(|it| it.field != Some(each.name)));
            let is_assigned = |name: &Name| step.field.is_none() && layout::assigns(new_file.text(), step.span, name);
            cured.extend(unset.map(|each| each.name).filter(is_assigned));
        }
        steps.cured = cured;
        Some(steps)
    }

    pub fn is_held(&self, step: usize) -> bool {
        step >= self.first_held
    }

    /// The fields that have gone to the holder.
    pub fn held_fields(&self) -> impl Iterator<Item = &Field> {
        self.after[self.first_held..].iter().filter_map(|step| self.old_fields.get(&step.field?))
    }

    /// Whether one step now runs before another that it used to follow. Both are indices into `after`.
    pub fn has_passed(&self, moved: usize, passed: usize) -> bool {
        moved < passed && self.origins[moved] > self.origins[passed] && !self.is_held(passed)
    }

    pub fn is_moved(&self, step: usize) -> bool {
        self.is_held(step) || (step..self.after.len()).any(|other| self.has_passed(step, other))
    }

    /// Where a step of `after` stood.
    pub fn old_offset(&self, step: usize) -> u32 {
        self.before[self.origins[step]].span.start
    }

    pub fn describe(&self, step: usize) -> String {
        self.after[step].field.map_or("a block".into(), |name| format!("`{name}`"))
    }

    /// The name of the field that a target is, if the class or its holder declares it.
    pub fn own_field(&self, target: Target) -> Option<Name> {
        let Target::Field { field: FieldName { class, name }, .. } = target else { return None };
        (class == self.class || Some(class) == self.holder).then_some(name)
    }

    /// Where a step of `after` names a field, itself or in the methods that it names in turn.
    pub fn mentions_of(&self, step: usize, field: Name) -> Vec<Span> {
        let mut mentions = Vec::new();
        let mut pending = vec![self.after[step].span];
        let mut seen = BTreeSet::new();
        while let Some(code) = pending.pop() {
            for token in layout::tokens_in(&self.new_text, code) {
                for &(name, callee) in &self.callees {
                    if name == token.text && seen.insert(callee) {
                        pending.push(callee);
                    }
                }
                if field == token.text {
                    mentions.push(layout::span_of(token));
                }
            }
        }
        mentions
    }

    pub fn is_cured(&self, target: Target) -> bool {
        self.own_field(target).is_some_and(|name| self.cured.contains(&name))
    }

    pub fn asked_before(&self) -> AskedSteps {
        self.asked(&self.before)
    }

    pub fn asked_after(&self) -> AskedSteps {
        self.asked(&self.after)
    }

    fn asked(&self, steps: &[Step]) -> AskedSteps {
        let places = steps.iter().map(|step| Place::Code { origin: Origin::Source(self.path), span: step.span });
        AskedSteps {
            places: places.collect(),
            instances_of: (!self.flags.contains(Flags::STATIC)).then_some(self.class),
        }
    }

    /// Makes sure that the steps are run: by the first use of the class and of its holder, or by each constructor.
    pub fn add_own_starts(&self, after: &Snapshot, starts: &mut Vec<Start>) {
        let first_use = Action::Initialize { host: None };
        if !self.flags.contains(Flags::STATIC) {
            let class = after.view(Some(Path::new(self.path.as_str()))).class(self.class);
            for method in class.iter().flat_map(|class| &class.methods).filter(|method| method.name == "<init>") {
                let call = Action::Call { name: method.name, descriptor: method.descriptor };
                starts.extend(after.start_in(self.path, self.class, call));
            }
            return;
        }
        let is_first_use =
            |start: &Start| start.entry.class == self.class && matches!(start.entry.action, Action::Initialize { .. });
        if !starts.iter().any(is_first_use) {
            starts.extend(after.start_in(self.path, self.class, first_use));
        }
        starts.extend(self.holder.and_then(|holder| after.start_in(self.path, holder, first_use)));
    }

    /// The step that an access is part of, by way of the classes that the step starts too. `None` also for what the
    /// initializer of such a class does with its own statics and objects, which is the same whoever starts it.
    pub fn step_of(&self, journal: &Journal, access: &Access) -> Option<usize> {
        let owner = match access.target {
            Target::Field { field, .. } => Some(field.class),
            Target::Object { index, .. } if journal.makers[index] != 0 => {
                Some(journal.scopes[journal.makers[index]].class)
            }
            _ => None,
        };
        let mut scope = access.scope;
        while scope != 0 {
            let current = journal.scopes[scope];
            if current.step.is_some() || Some(current.class) == owner {
                return current.step;
            }
            scope = current.parent;
        }
        None
    }

    /// The step that made the object, if the target is one that a step made itself.
    pub fn maker_of(&self, journal: &Journal, target: Target) -> Option<usize> {
        let Target::Object { index, .. } = target else { return None };
        journal.scopes[journal.makers[index]].step
    }

    /// The accesses of each step of the version that the journal is of.
    pub fn by_step<'j>(&self, journal: &'j Journal) -> Vec<Vec<&'j Access>> {
        let mut accesses = vec![Vec::new(); self.before.len().max(self.after.len())];
        for access in &journal.accesses {
            if let Some(step) = self.step_of(journal, access) {
                accesses[step].push(access);
            }
        }
        accesses
    }
}

pub fn writes(access: &Access) -> bool {
    access.kind != AccessKind::Read
}

fn steps_of(file: &File, class: &Class, is_static: bool) -> Option<Vec<Step>> {
    let step = |span, field| Step { span, field, text: slice(file.text(), span).split_whitespace().collect() };
    if is_static {
        let name = |field: Option<usize>| field.map(|index| class.fields[index].name);
        return Some(class.initializers.iter().map(|each| step(each.span, name(each.field))).collect());
    }
    let any_field = class.fields.iter().find(|field| !field.flags.intersects(Flags::STATIC | Flags::SYNTHETIC))?;
    let members = initializers(&class_around(file.text(), any_field.span)?, any_field.span);
    let name = |member: &Member| if let Member::Field(field) = member { Some(field.name.name) } else { None };
    let runs = |member: &&Member| !matches!(member, Member::Field(field) if field.initializer.is_none());
    Some(members.iter().filter(runs).map(|member| step(step_span(member), name(member))).collect())
}

/// The methods and constructors of the class that has a step, and of its member classes.
fn callees(text: &str, step: Span) -> Vec<(Name, Span)> {
    let mut callees = Vec::new();
    let mut members = class_around(text, step).map(|class| class.body.members.to_vec()).unwrap_or_default();
    while let Some(member) = members.pop() {
        match member {
            Member::Method(method) => callees.push((method.name.name, method.span)),
            Member::Type(class) => members.extend(class.body.members.iter().cloned()),
            Member::Field(_) | Member::Initializer(_) => {}
        }
    }
    callees
}

/// A field is known by its name and a block by its text. Blocks whose text was edited have kept their order.
fn origins(before: &[Step], after: &[Step]) -> Option<Vec<usize>> {
    let mut origins = vec![None; after.len()];
    for needs_same_text in [true, false] {
        for (index, new) in after.iter().enumerate() {
            let fits = |old: &usize| {
                before[*old].field == new.field
                    && (!needs_same_text || before[*old].text == new.text)
                    && !origins.contains(&Some(*old))
            };
            origins[index] = origins[index].or_else(|| (0..before.len()).find(fits));
        }
    }
    origins.into_iter().collect()
}
