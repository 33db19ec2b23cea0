//! A lens on each class that starts others.

use model::{Class, Name, Span};

use super::{File, is_named};
use crate::render::count;

#[derive(Clone, Debug, PartialEq)]
pub struct Lens {
    pub span: Span,
    pub title: String,
    pub class: Name,
}

pub fn lenses(file: &File) -> Vec<Lens> {
    file.classes().into_iter().filter(|class| is_named(class)).filter_map(|class| lens(file, class)).collect()
}

/// It counts what the order that it opens will list, so `main` is run.
fn lens(file: &File, class: &Class) -> Option<Lens> {
    let order = file.view.order(class.name, true)?;
    let others = order.steps.iter().filter(|step| step.class != class.name);
    let (sure, unsure): (Vec<_>, Vec<_>) = others.partition(|step| step.certain);
    let is_open = order.gave_up || !order.gaps.is_empty();
    let mut title = match (sure.len(), unsure.len()) {
        (0, 0) => return None,
        (0, unsure) => {
            format!("May initialize {}{}", count(unsure, "other class"), if is_open { " or more" } else { "" })
        }
        (sure, 0) if !is_open => format!("Initializes {}", count(sure, "other class")),
        (sure, _) => format!("Initializes at least {}", count(sure, "other class")),
    };
    let has_main = class.methods.iter().any(|method| method.name == "main");
    if has_main && file.view.order(class.name, false).is_some_and(|alone| alone.steps.len() < order.steps.len()) {
        title.push_str(" when main runs");
    }
    if order.cycles.iter().any(|edge| edge.from != edge.to) {
        title.push_str(", with a cycle");
    }
    Some(Lens { span: class.span, title, class: class.name })
}
