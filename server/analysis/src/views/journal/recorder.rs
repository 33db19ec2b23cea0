//! Writes a journal while the machine runs.

use model::ir::{Body, MemberRef, Op};
use model::{Name, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Access, AccessKind, AskedSteps, FieldName, Journal, Scope, Target, calls};
use crate::machine::{EventId, Fact, FieldId, Flow, InitState, Machine, ObjectId, Stop, Value};
use crate::views::Shown;
use crate::{Entry, Place};

const MAX_ACCESSES: usize = 200_000;

/// The JDK's maps keep the view that these methods make, which changes nothing that a caller can see.
const CACHED_VIEWS: [&str; 4] = ["keySet", "values", "entrySet", "navigableKeySet"];

pub(crate) struct Recorder {
    asked: AskedSteps,
    journal: Journal,
    /// One for each instruction that is running, outermost first, after one for the entry.
    contexts: Vec<Context>,
    /// Also by the index of the step in its class.
    scopes: FxHashMap<(Scope, Option<usize>), usize>,
    /// `None` for the objects that were made while nothing was recorded, such as the JDK's tables.
    objects: FxHashMap<ObjectId, Option<usize>>,
    listed: FxHashSet<(usize, Target, AccessKind, Option<Place>)>,
    /// The access behind each `EarlyRead` event.
    early_reads: FxHashMap<usize, usize>,
}

#[derive(Clone, Copy, Default)]
struct Context {
    scope: usize,
    place: Option<Place>,
    /// Nothing is recorded: the JDK is setting up its own statics, or a logging library is at work.
    is_muted: bool,
    only_adds: bool,
    /// How far the trace and the journal had come when the instruction began.
    first_event: Option<EventId>,
    first_access: usize,
}

impl Recorder {
    pub(super) fn new(entry: Entry, asked: AskedSteps) -> Recorder {
        let root = Scope { parent: 0, class: entry.class, step: None };
        Recorder {
            asked,
            journal: Journal { scopes: vec![root], ..Journal::default() },
            contexts: vec![Context::default()],
            scopes: FxHashMap::default(),
            objects: FxHashMap::default(),
            listed: FxHashSet::default(),
            early_reads: FxHashMap::default(),
        }
    }

    fn context(&self) -> Context {
        self.contexts[self.contexts.len() - 1]
    }

    fn scope(&mut self, scope: Scope, index_in_class: Option<usize>) -> usize {
        *self.scopes.entry((scope, index_in_class)).or_insert_with(|| {
            self.journal.scopes.push(scope);
            self.journal.scopes.len() - 1
        })
    }

    /// An object is first seen where it is made.
    fn object_index(&mut self, id: ObjectId) -> Option<usize> {
        let Context { scope, is_muted, .. } = self.context();
        *self.objects.entry(id).or_insert_with(|| {
            if is_muted {
                return None;
            }
            self.journal.makers.push(scope);
            Some(self.journal.makers.len() - 1)
        })
    }

    fn add(&mut self, target: Target, kind: AccessKind, method: Option<Name>, value: Option<Shown>) {
        let Context { scope, place, is_muted, only_adds, .. } = self.context();
        let is_repeated = kind == AccessKind::Write && matches!(target, Target::Field { .. } | Target::Outside);
        if is_muted || !is_repeated && !self.listed.insert((scope, target, kind, place)) {
            return;
        }
        if self.journal.accesses.len() == MAX_ACCESSES {
            self.journal.is_cut_short = true;
            return;
        }
        self.journal.accesses.push(Access {
            scope,
            target,
            kind,
            place,
            method,
            value,
            is_null_tested: false,
            only_adds,
        });
    }
}

impl Machine<'_> {
    /// Called before each instruction that touches the heap or other classes.
    pub fn journal_before(&mut self, body: &Body, pc: usize) {
        let op = &body.code[pc].op;
        let Some(mut recorder) = self.recorder.take() else { return };
        let first_access = recorder.journal.accesses.len();
        let mut context = Context { first_event: Some(self.next_event()), first_access, ..recorder.context() };
        let class = &self.classes[self.current_class()];
        let method = self.method_at(self.site.frame).map(|method| method.name.as_str());
        if class.in_jdk {
            context.is_muted |= method == Some("<clinit>");
        } else if let Some(declared) = class.declared() {
            context.is_muted &= !self.world.is_own(declared);
            context.place = self.place(self.site);
            context.only_adds =
                matches!(op, Op::Invoke { call, .. } if calls::adds(call.method) && !body.uses_result(pc));
            let builds_instance = method == Some("<init>") && recorder.asked.instances_of == Some(class.name);
            if method == Some("<clinit>") || builds_instance {
                let is_here = |span: Span| span.contains(self.site.span);
                let mut asked = recorder.asked.places.iter();
                let step = asked.position(|place| {
                    place.path() == declared.origin.path()
                        && place.source_span().is_some_and(is_here)
                        && builds_instance == recorder.asked.instances_of.is_some()
                });
                let index = declared.initializers.iter().position(|step| is_here(step.span));
                context.scope = recorder.scope(Scope { parent: context.scope, class: class.name, step }, index);
            }
        }
        recorder.contexts.push(context);
        if let Op::Invoke { call, .. } = op
            && let Some((target, kind)) = calls::logging(self, call.method)
        {
            recorder.add(target, kind, Some(call.method.name), None);
            recorder.contexts.pop();
            recorder.contexts.push(Context { is_muted: true, ..context });
        }
        self.recorder = Some(recorder);
    }

    /// Called after each such instruction.
    pub fn journal_after(&mut self, op: &Op, registers: &[Value], result: Flow<Value>) {
        // The instruction needed a class at the end of a chain too long to follow.
        if std::mem::take(&mut self.met_long_chain) {
            self.journal_access(Target::Anything, AccessKind::MayWrite);
        }
        match result {
            Ok(value) => self.journal_operation(op, registers, value),
            Err(Stop::NoReturn) => self.journal_exception(),
            Err(Stop::Unmodelled) => {}
        }
        if let Some(recorder) = &mut self.recorder {
            recorder.contexts.pop();
        }
    }

    fn journal_exception(&mut self) {
        let is_sure = self.certain && !self.classes[self.current_class()].in_jdk;
        if let Some(recorder) = self.recorder.as_mut().filter(|recorder| is_sure && !recorder.context().is_muted) {
            let caller = recorder.contexts[recorder.contexts.len() - 2];
            recorder.journal.first_exception.get_or_insert(caller.first_access);
        }
    }

    fn journal_operation(&mut self, op: &Op, registers: &[Value], result: Value) {
        let at = |register: u32| registers[register as usize];
        if let (Value::Object(id), Some(recorder)) = (result, &mut self.recorder) {
            recorder.object_index(id);
        }
        match *op {
            Op::GetStatic { field, .. } => self.journal_field(field, None, None),
            Op::PutStatic { field, value } => self.journal_field(field, None, Some(at(value))),
            Op::GetField { object, field, .. } => self.journal_field(field, Some(at(object)), None),
            Op::PutField { object, field, value } => self.journal_field(field, Some(at(object)), Some(at(value))),
            Op::ArrayLoad { array, .. } => self.journal_object(at(array), AccessKind::Read),
            Op::ArrayStore { array, .. } => self.journal_object(at(array), AccessKind::Write),
            _ => {}
        }
    }

    fn journal_field(&mut self, member: MemberRef, object: Option<Value>, stored: Option<Value>) {
        let kind = if stored.is_some() { AccessKind::Write } else { AccessKind::Read };
        let Ok(Some(field)) = self.resolve_field(self.current_class(), member) else {
            return self.journal_access(Target::UnknownObject, kind);
        };
        let (name, in_jdk) = (self.journal_name(field), self.classes[field.class].in_jdk);
        let is_asked = self.recorder.as_ref().is_some_and(|recorder| recorder.asked.instances_of == Some(name.class));
        if let Some(object) = object.filter(|_| !is_asked) {
            let never_changes = field.is_final || in_jdk && CACHED_VIEWS.contains(&name.name.as_str());
            if !never_changes {
                self.journal_object(object, kind);
            }
        } else if !in_jdk {
            let value = stored.and_then(|value| self.journal_value(value, &member.descriptor));
            self.journal_effect(Target::Field { field: name, is_final: field.is_final }, kind, None, value);
            match stored {
                Some(value) => self.journal_contents(name, value),
                None => self.journal_early_read(),
            }
        }
    }

    fn journal_contents(&mut self, field: FieldName, value: Value) {
        let is_asked = |recorder: &Recorder| recorder.journal.scopes[recorder.context().scope].step.is_some();
        let reached = if self.recorder.as_deref().is_some_and(is_asked) { self.reachable(&[value]) } else { return };
        if let Some(recorder) = &mut self.recorder {
            let objects: Vec<_> =
                reached.iter().filter_map(|value| recorder.object_index(value.object().ok()?)).collect();
            recorder.journal.contents.entry(field).or_default().extend(objects);
        }
    }

    fn journal_early_read(&mut self) {
        let last = self.trace().next_back().filter(|(_, event)| matches!(event.fact, Fact::EarlyRead { .. }));
        if let Some((id, _)) = last
            && let Some(recorder) = &mut self.recorder
            && recorder.context().first_event.is_some_and(|first| first <= id)
            && let Some(access) = recorder.journal.accesses.len().checked_sub(1)
        {
            recorder.early_reads.insert(id.index(), access);
        }
    }

    fn journal_name(&self, field: FieldId) -> FieldName {
        FieldName { class: self.classes[field.class].name, name: self.classes.field(field).name }
    }

    pub(super) fn journal_value(&mut self, value: Value, descriptor: &str) -> Option<Shown> {
        Some(self.show(value, descriptor)).filter(|shown| !matches!(shown, Shown::Unknown | Shown::Object { .. }))
    }

    pub(super) fn journal_object(&mut self, value: Value, kind: AccessKind) {
        for value in self.alternatives(&value).to_vec() {
            match value {
                Value::Unknown | Value::NonNull => self.journal_access(Target::UnknownObject, kind),
                Value::Object(id) => {
                    let has_escaped = self.object(id).is_none_or(|object| object.escaped);
                    if let Some(recorder) = &mut self.recorder
                        && let Some(index) = recorder.object_index(id)
                    {
                        recorder.add(Target::Object { index, has_escaped }, kind, None, None);
                    }
                }
                _ => {}
            }
        }
    }

    pub(super) fn journal_access(&mut self, target: Target, kind: AccessKind) {
        self.journal_effect(target, kind, None, None);
    }

    pub(super) fn journal_effect(&mut self, target: Target, kind: AccessKind, by: Option<Name>, value: Option<Shown>) {
        if let Some(recorder) = &mut self.recorder {
            recorder.add(target, kind, by, value);
        }
    }

    pub fn is_journalling(&self) -> bool {
        self.recorder.as_ref().is_some_and(|recorder| !recorder.context().is_muted)
    }

    /// Whether a static of the user's is meant to get a value, unlike a counter that starts at zero.
    fn is_awaited(&self, field: FieldId) -> bool {
        let class = self.classes[field.class].declared().filter(|class| self.world.is_own(class));
        let is_its_step = |step: &model::Initializer| step.field == Some(field.index as usize);
        class.is_some_and(|class| field.is_final || class.initializers.iter().any(is_its_step))
    }

    pub(super) fn finish_journal(&mut self) -> Journal {
        let Some(recorder) = self.recorder.take() else { return Journal::default() };
        let mut journal = recorder.journal;
        let mut unset = FxHashSet::default();
        for event in &self.events {
            match event.fact {
                Fact::EarlyRead { field } => _ = unset.insert(field),
                Fact::InitWrite { field, value, .. } => {
                    let is_late = unset.remove(&field) && self.is_static_initializer(event.at.frame);
                    if is_late && self.is_awaited(field) && !value.is_zero(&self.classes.field(field).descriptor) {
                        journal.early_reads.push(self.journal_name(field));
                    }
                }
                Fact::Compared { read, with } if with.is_null() => {
                    if let Some(&access) = recorder.early_reads.get(&read.index()) {
                        journal.accesses[access].is_null_tested = true;
                    }
                }
                _ => {}
            }
        }
        for (id, class) in self.classes.iter() {
            if !class.in_jdk && matches!(self.init_state(id), Some(InitState::Done | InitState::Maybe)) {
                journal.initialized.push(class.name);
            }
        }
        journal
    }
}
