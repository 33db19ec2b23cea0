//! What an initializer does to the world, through its calls and the classes that it starts.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::machine::{ClassId, EffectKind, Event, Fact, FrameId, FrameKind, Gap, Machine, Member, Mode};
use crate::{Entry, Place, Related, World};

/// Of each kind, an initializer lists this many places.
const MAX_PLACES: usize = 8;
/// What the run for one class may take, where all of a workspace's classes are asked about.
const STEPS: u64 = 500_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Effect {
    pub kind: EffectKind,
    /// "`Files.readString()`", or for an unknown one why the code is not followed.
    pub cause: String,
    /// The call, in the innermost code outside the JDK.
    pub place: Place,
    /// How the initializer comes to the call. Only the entry's own class has this.
    pub path: Vec<Related>,
}

/// The effects of a class's first use in a fresh JVM, sorted by kind.
pub fn effects(world: &dyn World, entry: Entry, declared_at: Place) -> Vec<Effect> {
    let mut m = Machine::new(world, Mode { notes_gaps: true, steps: STEPS, ..Mode::EXACT });
    m.run(entry);
    let class = m.classes.loaders.already_loaded(crate::classes::LoaderId::declared(entry.loader), entry.class);
    let has_started =
        |class: &ClassId| m.events.iter().any(|it| matches!(it.fact, Fact::Started { class: it } if it == *class));
    match class.filter(has_started) {
        Some(class) => by_class(&m, class).remove(&class).unwrap_or_default(),
        None => vec![Effect::unknown("its initializer is not reached on this class path", declared_at)],
    }
}

impl Effect {
    fn unknown(cause: &str, place: Place) -> Effect {
        Effect { kind: EffectKind::Unknown, cause: cause.into(), place, path: Vec::new() }
    }
}

/// The effects of each class that a run has started. The run must have noted its gaps.
pub(super) fn by_class(m: &Machine<'_>, entry: ClassId) -> FxHashMap<ClassId, Vec<Effect>> {
    let mut effects: FxHashMap<ClassId, Vec<Effect>> = FxHashMap::default();
    let mut initializers = Initializers::default();
    let mut seen = FxHashSet::default();
    let mut last_effect = None;
    for event in &m.events {
        let kind = match event.fact {
            Fact::Effect { kind, method } => {
                last_effect = Some(method);
                kind
            }
            Fact::Gap(Gap::Jdk(method)) if last_effect == Some(method) && !may_run_more(m, method.class) => continue,
            Fact::Gap(_) => EffectKind::Unknown,
            _ => continue,
        };
        let mut within = initializers.around(m, event.at.frame);
        let Some(first) = within else { continue };
        let Some(place) = m.visible_place(event.at).filter(|&place| seen.insert((kind, place, first))) else {
            continue;
        };
        // One place that was not followed says all that there is to say.
        let limit = if kind == EffectKind::Unknown { 1 } else { MAX_PLACES };
        while let Some(frame) = within {
            let class = m.frame(frame).class;
            let listed = effects.entry(class).or_default();
            let alike = || listed.iter().filter(|other| other.kind == kind);
            if alike().count() < limit && alike().all(|other| other.place != place) {
                let path = if class == entry { m.steps_after(frame, event.at) } else { Vec::new() };
                listed.push(Effect { kind, cause: cause(m, event), place, path });
            }
            within = m.frame(frame).caller.and_then(|caller| initializers.around(m, caller.frame));
        }
    }
    if m.was_cut_off()
        && let Some(place) = m.classes[entry].declared_at()
        && let listed = effects.entry(entry).or_default()
        && listed.iter().all(|effect| effect.kind != EffectKind::Unknown)
    {
        listed.push(Effect::unknown("the analysis spent its budget", place));
    }
    for listed in effects.values_mut() {
        listed.sort_by_key(|effect| effect.kind);
    }
    effects
}

/// Whether a call that has a known effect may also run other code, as a service loader or a logger does.
fn may_run_more(m: &Machine<'_>, class: ClassId) -> bool {
    let name = m.classes[class].name;
    name.starts_with("java/util/") && !name.starts_with("java/util/concurrent/") || name.starts_with("java/sql/")
}

fn cause(m: &Machine<'_>, event: &Event) -> String {
    match event.fact {
        Fact::Effect { method, .. } => format!("`{}`", m.classes.member_name(Member::Method(method))),
        Fact::Gap(gap) => super::gaps::reason(m, gap),
        _ => String::new(),
    }
}

/// For each frame, the innermost initialization that it lies in. Stacks can be thousands of frames deep.
#[derive(Default)]
struct Initializers(FxHashMap<FrameId, Option<FrameId>>);

impl Initializers {
    fn around(&mut self, m: &Machine<'_>, start: FrameId) -> Option<FrameId> {
        let mut passed = Vec::new();
        let mut next = Some(start);
        let found = loop {
            let Some(frame) = next else { break None };
            if let Some(&known) = self.0.get(&frame) {
                break known;
            }
            if matches!(m.frame(frame).kind, FrameKind::Initialization(_)) {
                break Some(frame);
            }
            passed.push(frame);
            next = m.frame(frame).caller.map(|caller| caller.frame);
        };
        self.0.extend(passed.into_iter().map(|frame| (frame, found)));
        found
    }
}
