//! What an initializer, or one of its steps, does to the world.

use analysis::Place;
use analysis::views::{Effect, EffectKind, Order};
use model::{Class, Initializer};

use super::Scene;
use crate::ide::entry_step;
use crate::ide::prose::{Block, Line};

/// Nothing for a class whose first use runs no code.
pub(super) fn of_class(scene: &Scene, class: &Class, order: &Order) -> Vec<Block> {
    let Some(own) = entry_step(order).map(|own| &order.steps[own]) else { return Vec::new() };
    if own.effects.is_empty() && class.static_initializer().is_some() {
        return vec![Block::Bullet(Line::labelled("Effects").text("none"))];
    }
    own.first_effects().map(|effect| describe(scene, effect)).collect()
}

pub(super) fn of_step(scene: &Scene, class: &Class, order: &Order, step: &Initializer) -> Vec<Block> {
    let Some(own) = entry_step(order).map(|own| &order.steps[own]) else { return Vec::new() };
    let is_in_step = |effect: &&Effect| {
        let start = places(effect).next().filter(|start| start.path() == class.origin.path());
        start.and_then(Place::source_span).is_some_and(|span| step.span.contains(span))
    };
    let mut effects: Vec<_> = own.effects.iter().filter(is_in_step).collect();
    effects.dedup_by_key(|effect| effect.kind);
    effects.into_iter().map(|effect| describe(scene, effect)).collect()
}

/// From the initializer to the call.
fn places(effect: &Effect) -> impl Iterator<Item = Place> {
    effect.path.iter().map(|step| step.place).chain([effect.place])
}

fn describe(scene: &Scene, effect: &Effect) -> Block {
    let line = match effect.kind {
        EffectKind::Unknown => Line::labelled("Effects not known"),
        kind => Line::labelled(&format!("Effect ({})", kind.name())),
    };
    let mut path: Vec<_> = effect.path.iter().map(|step| step.place).collect();
    path.dedup();
    let mut line = line.phrase(&effect.cause).text(", at ").with(scene.link(effect.place));
    if !path.is_empty() {
        line = line.text(", by way of ").list(path, " → ", |line, place| line.with(scene.link(place)));
    }
    Block::Bullet(line)
}
