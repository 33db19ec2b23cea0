//! A constructor: the order in which it builds an instance.

use analysis::views::BuildStep;
use model::Class;

use super::Scene;
use crate::ide::prose::{Block, Inline, Line};

/// Nothing for a constructor whose body is all that runs.
pub(super) fn describe(scene: &Scene, class: &Class, constructor: usize) -> Vec<Block> {
    let steps = scene.file.view.construction(class.name, constructor);
    if steps.len() < 2 && steps.iter().all(|step| step.initializers.is_empty()) {
        return Vec::new();
    }
    let mut classes: Vec<_> = steps.iter().map(|step| step.class).collect();
    classes.dedup();
    let headline = Line::labelled("Construction order").list(classes, " → ", Line::class).text(".");
    let mut blocks = vec![Block::Paragraph(headline)];
    blocks.extend(steps.iter().map(|step| Block::Bullet(share(step))));
    blocks
}

fn share(step: &BuildStep) -> Line {
    let mut line = Line::new();
    if !step.initializers.is_empty() {
        line = line.list(&step.initializers, ", ", |line, (field, place)| {
            line.with(Inline::CodeLink(field.map_or("{…}".to_owned(), |name| name.to_string()), *place))
        });
        line = line.text(", then ");
    }
    let name = step.constructor.trim_start_matches("new ");
    line = line.text("the body of ").with(Inline::CodeLink(name.to_owned(), step.declared_at));
    if step.callbacks.is_empty() {
        return line;
    }
    line = line.text("; this may call ").list(&step.callbacks, ", ", |line, callback| {
        line.with(Inline::CodeLink(callback.method.clone(), callback.declared_at))
    });
    line.text(" before the subclass's fields are set")
}
