//! What the machine saw at an instruction: both sides of a type test, a look-up's walk, a loader, an early read.

use analysis::views::{LoaderView, Observation, RuntimeClass, Seen, Which};
use model::{Name, Span};

use super::Scene;
use crate::ide::prose::{Block, Line};

/// How many different outcomes of one instruction are shown.
const MAX_OUTCOMES: usize = 3;

pub(super) fn at(scene: &Scene, span: Span) -> Vec<Observation> {
    let mut found: Vec<Observation> = Vec::new();
    for (_, observation) in scene.file.view.observations(scene.file.path()).iter().filter(|(at, _)| *at == span) {
        if found.iter().all(|known| known.seen != observation.seen) {
            found.push(observation.clone());
        }
    }
    found
}

/// The first run on which a read comes too early.
pub(super) fn early_read(observations: &[Observation]) -> Option<Block> {
    observations.iter().find_map(|observation| {
        let Seen::Read { value, early: true } = &observation.seen else { return None };
        let line = Line::labelled("Early read").text("it is still ").value(value).text(" here when ");
        Some(Block::Paragraph(line.class(observation.entry.class).text(" is used first.")))
    })
}

/// `subject` is "This cast" or the like. Without a run that reaches it, only the named side is known.
pub(super) fn type_test(scene: &Scene, subject: &str, named: Name, observations: &[Observation]) -> Vec<Block> {
    let tests = observations.iter().filter_map(|observation| match &observation.seen {
        Seen::TypeTest { value, target, passes } => Some(sides(scene, subject, value.as_ref(), target, *passes)),
        _ => None,
    });
    let blocks: Vec<_> = tests.take(MAX_OUTCOMES).flatten().collect();
    if !blocks.is_empty() || super::usage::is_jdk(scene, named) {
        return blocks;
    }
    let target = scene.file.view.which(named, None).ok().and_then(|which| which.found);
    target.map(|target| sides(scene, subject, None, &target, None)).unwrap_or_default()
}

fn sides(
    scene: &Scene,
    subject: &str,
    value: Option<&RuntimeClass>,
    target: &RuntimeClass,
    passes: Option<bool>,
) -> Vec<Block> {
    let verdict = match passes {
        Some(true) => " succeeds on the run that reaches it.",
        Some(false) if value.is_some_and(|value| value.name == target.name) => {
            " fails: the same name under two loaders is two classes."
        }
        Some(false) => " fails on the run that reaches it.",
        None => " compares a name and a loader, and initializes nothing.",
    };
    let label = Line::labelled("Value");
    let value = match value {
        Some(value) => runtime_class(scene, label, value),
        None => label.text("known only at run time"),
    };
    vec![
        Block::Paragraph(Line::new().phrase(subject).text(verdict)),
        Block::Bullet(value),
        Block::Bullet(runtime_class(scene, Line::labelled("Tested against"), target)),
    ]
}

/// What a call or a `new` gives, if that is a class or a loader.
pub(super) fn result(scene: &Scene, observations: &[Observation]) -> Vec<Block> {
    let outcomes = observations.iter().filter_map(|observation| match &observation.seen {
        Seen::Lookup(which) => Some(lookup(scene, which)),
        Seen::Loader(made) => Some(loader(scene, made)),
        Seen::TypeTest { .. } | Seen::Read { .. } => None,
    });
    outcomes.take(MAX_OUTCOMES).flatten().collect()
}

fn lookup(scene: &Scene, which: &Which) -> Vec<Block> {
    let line = Line::labelled("Class look-up");
    let mut blocks = vec![Block::Paragraph(match &which.found {
        Some(found) => runtime_class(scene, line.text("finds "), found).text("."),
        None => line.text("no loader that is asked has the class."),
    })];
    if !which.asked.is_empty() {
        blocks.push(Block::Bullet(Line::labelled("Asked").list(&which.asked, " → ", Line::code)));
    }
    if !which.hidden.is_empty() {
        blocks.push(Block::Bullet(scene.paths(Line::labelled("Hidden"), which.hidden.iter().map(|path| &**path))));
    }
    blocks
}

fn loader(scene: &Scene, loader: &LoaderView) -> Vec<Block> {
    let line = Line::labelled("Class loader").code(&loader.name);
    let mut blocks = vec![Block::Paragraph(match &loader.parent {
        Some(parent) => line.text(", a child of ").code(parent).text("."),
        None => line.text("."),
    })];
    let paths: Vec<_> = loader.path.iter().filter_map(|root| root.path()).map(Name::as_str).collect();
    if !paths.is_empty() {
        blocks.push(Block::Bullet(scene.paths(Line::labelled("Path"), paths)));
    }
    blocks.extend(loader.kept_by.as_deref().map(|keepers| {
        Block::Bullet(match keepers {
            [] => Line::labelled("Can be unloaded").text("nothing outside it is seen to hold it."),
            _ => Line::labelled("Kept alive by").list(keepers, ", ", |line, by| line.phrase(by)),
        })
    }));
    blocks
}

fn runtime_class(scene: &Scene, line: Line, class: &RuntimeClass) -> Line {
    let line = line.text("(").code(class.name.binary()).text(", ").code(&class.loader).text(")");
    match class.declared_at {
        Some(place) => line.text(" from ").with(scene.link(place)),
        None => line,
    }
}
