//! `clinit effects`.

use std::process::ExitCode;

use analysis::Place;
use analysis::views::{Effect, EffectKind};
use model::Name;

use super::args::{self, Format};
use super::{Result, terminal};
use crate::engine::{ClassEffects, Snapshot};
use crate::render::{count, json, path_and_line};

pub fn run(snapshot: &Snapshot, args: &args::Effects) -> Result {
    let classes = snapshot.effects();
    terminal::print(&match args.format {
        Format::Text => terminal::lines_text(text(snapshot, &classes)),
        Format::Json => terminal::json_text(&json::effects(snapshot, &classes)),
    })?;
    Ok(ExitCode::SUCCESS)
}

/// For each kind its classes, each with the path to its first such effect.
fn text(snapshot: &Snapshot, classes: &[ClassEffects]) -> Vec<String> {
    let mut lines = Vec::new();
    for kind in EffectKind::ALL {
        let first_of_kind = |class| first(class, kind).map(|effect| (class, effect));
        let members: Vec<_> = classes.iter().filter_map(first_of_kind).collect();
        if members.is_empty() {
            continue;
        }
        lines.push(format!("{}: {}", kind.name(), count(members.len(), "class")));
        for (class, effect) in members {
            let at = path_and_line(snapshot, effect.place);
            lines.push(format!("  {}: {} ({at})", class.class.binary(), effect.cause));
            // Every class with a logger would repeat the same calls within the library.
            for step in effect.path.iter().filter(|step| !is_in_library(snapshot, step.place)) {
                lines.push(format!("    {}: {}", path_and_line(snapshot, step.place), step.message));
            }
        }
        lines.push(String::new());
    }
    let without = classes.iter().filter(|class| class.effects.is_empty()).count();
    let unknown = classes.iter().filter(|class| first(class, EffectKind::Unknown).is_some()).count();
    lines.push(format!(
        "Of {}, {without} had no effect and {unknown} could not be followed to the end.",
        count(classes.len(), "static initializer")
    ));
    lines
}

fn is_in_library(snapshot: &Snapshot, place: Place) -> bool {
    let mut own_roots = snapshot.project().units.iter().flat_map(|unit| &unit.own).filter_map(|root| root.path());
    // A jar may lie in a folder of sources, or in a WAR, without being a part of it.
    let is_directly_in = |root: Name| {
        place.path().strip_prefix(root.as_str()).is_some_and(|rest| !rest.trim_start_matches("!/").contains("!/"))
    };
    place.source_span().is_none() && !own_roots.any(is_directly_in)
}

fn first(class: &ClassEffects, kind: EffectKind) -> Option<&Effect> {
    class.effects.iter().find(|effect| effect.kind == kind)
}
