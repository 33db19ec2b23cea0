//! `clinit order`.

use std::process::ExitCode;

use analysis::views::{BackEdge, Effect, Order, OrderStep, Row};
use model::Name;
use rustc_hash::FxHashSet;

use super::args::{self, GraphFormat};
use super::{Result, terminal, tree};
use crate::engine::Snapshot;
use crate::render::graph::Graph;
use crate::render::{json, path_and_line};

const MAX_GAPS: usize = 10;

pub fn run(snapshot: &Snapshot, args: &args::Order) -> Result {
    let view = super::modules::view_with(snapshot, &args.class);
    let entry = view.class_named(&args.class)?;
    let whole = view.order(entry, true).ok_or_else(|| format!("`{}` cannot be loaded", entry.binary()))?;
    if whole.gave_up {
        terminal::notice("the analysis spent its budget, so classes may be missing and values unknown");
    }
    let mut order = Order::clone(&whole);
    if let Some(spelled) = &args.why {
        // A class of another loader is in the order, though not on this class path.
        let exact = Name::from_binary(spelled);
        let other = if order.steps.iter().any(|step| step.class == exact) { exact } else { view.class_named(spelled)? };
        order = chains_to(other, order);
        if order.steps.is_empty() {
            terminal::notice(&format!("`{}` does not lead to initializing `{}`", entry.binary(), other.binary()));
        }
    }
    let rows = if args.all || args.why.is_some() { order.unfolded() } else { order.folded() };
    terminal::print(&match args.format {
        GraphFormat::Text => terminal::lines_text(text(snapshot, &order, &rows)),
        GraphFormat::Json => terminal::json_text(&json::order(snapshot, &order)),
        GraphFormat::Dot => Graph::of_order(&order, &rows).dot(),
        GraphFormat::Mermaid => Graph::of_order(&order, &rows).mermaid(),
    })?;
    Ok(ExitCode::SUCCESS)
}

/// Only the steps that lead to `class`.
fn chains_to(class: Name, order: Order) -> Order {
    let mut on_chain = vec![false; order.steps.len()];
    for end in (0..order.steps.len()).filter(|&index| order.steps[index].class == class) {
        let mut next = Some(end);
        while let Some(index) = next.filter(|&index| !on_chain[index]) {
            on_chain[index] = true;
            next = order.steps[index].parent;
        }
    }
    let kept: Vec<_> = (0..on_chain.len()).filter(|&index| on_chain[index]).collect();
    let step = |&index: &usize| {
        let step = order.steps[index].clone();
        OrderStep { parent: step.parent.and_then(|parent| kept.binary_search(&parent).ok()), ..step }
    };
    Order {
        steps: kept.iter().map(step).collect(),
        cycles: Vec::new(),
        statics: Vec::new(),
        gaps: Vec::new(),
        assumes: Vec::new(),
        ..order
    }
}

fn text(snapshot: &Snapshot, order: &Order, rows: &[Row]) -> Vec<String> {
    let row_lines = |row: usize| {
        let index = rows[row].steps[0];
        let step = &order.steps[index];
        if let Some(summary) = &rows[row].summary {
            return vec![format!("{}. {summary}", index + 1)];
        }
        let loader = if step.loader == "app" { String::new() } else { format!(" [{}]", step.loader) };
        let maybe = if step.certain { "" } else { " (maybe)" };
        let (class, at) = (step.class.binary(), path_and_line(snapshot, step.triggered_at));
        let mut lines = vec![format!("{}. {class}{loader}{maybe}: {} ({at})", index + 1, step.trigger)];
        lines.extend(order.cycles.iter().filter(|cycle| cycle.from == index).map(
            |BackEdge { to, trigger, place, .. }| {
                let (class, at) = (order.steps[*to].class.binary(), path_and_line(snapshot, *place));
                format!("cycle: {trigger} finds {class} unfinished ({at})")
            },
        ));
        lines.extend(step.throws.map(|exception| format!("throws {}", exception.binary())));
        let effect = |effect: &Effect| format!("{} ({})", effect.kind.name(), path_and_line(snapshot, effect.place));
        let effects: Vec<_> = step.first_effects().map(effect).collect();
        lines.extend((!effects.is_empty()).then(|| format!("effects: {}", effects.join(", "))));
        lines
    };
    let mut lines = tree::draw(&rows.iter().map(|row| row.parent).collect::<Vec<_>>(), row_lines);
    if rows.len() < order.steps.len() {
        lines.push("`--all` lists every class.".into());
    }
    if !order.assumes.is_empty() {
        lines.extend([String::new(), format!("It assumes {}.", order.assumptions().join(", "))]);
    }
    if !order.gaps.is_empty() {
        lines.extend([String::new(), "More classes may start here:".into()]);
        let shown = order.gaps.iter().take(MAX_GAPS);
        lines.extend(shown.map(|gap| format!("  {}: {}", path_and_line(snapshot, gap.place), gap.reason)));
        if order.gaps.len() > MAX_GAPS {
            lines.push(format!("  and in {} more places, which `--format json` lists", order.gaps.len() - MAX_GAPS));
        }
    }
    let shown: FxHashSet<_> =
        rows.iter().filter(|row| row.summary.is_none()).map(|row| order.steps[row.steps[0]].class).collect();
    let statics: Vec<_> =
        order.statics.iter().filter(|each| shown.contains(&each.class) && !each.is_constant).collect();
    if !statics.is_empty() {
        lines.extend([String::new(), "Statics at the end:".into()]);
        lines.extend(statics.iter().map(|each| format!("  {}.{} = {}", each.class.binary(), each.field, each.value)));
    }
    lines
}
