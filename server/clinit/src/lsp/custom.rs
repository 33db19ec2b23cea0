//! The requests under `clinit/`, which the editors' views are drawn from.

use analysis::Place;
use model::{Name, Origin, Span};
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{Position, TextDocumentIdentifier, Uri};

use super::context::Context;
use crate::engine::View;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ClassParams {
    text_document: Option<TextDocumentIdentifier>,
    position: Option<Position>,
    class: Option<String>,
    loader: Option<String>,
}

#[derive(Deserialize)]
pub struct RuleParams {
    pub rule: String,
}

impl ClassParams {
    pub fn document(&self) -> Option<Uri> {
        self.text_document.as_ref().map(|document| document.uri.clone())
    }

    /// The class, with the class path to ask: the document's if that has it, else that of a module that does.
    /// A name that none has is taken as it is, since a loader that code makes may have the class.
    fn class<'c>(&self, context: &'c Context) -> Option<(View<'c>, Name)> {
        let view = context.view();
        let Some(spelled) = &self.class else {
            if let Some(shown) = context.shared.library.class_shown_in(context.path.as_deref()?) {
                let class = view.class_in_file(shown.class_file)?.name;
                return Some((view, class));
            }
            let (file, document) = context.file()?;
            return Some((view, file.class_for(self.position.map(|position| document.offset(position)))?));
        };
        if let Ok(class) = view.class_named(spelled) {
            return Some((view, class));
        }
        Some(match context.snapshot.modules_with(spelled).into_iter().next() {
            Some(found) => (found.view.cancelled_by(&context.cancel), found.class),
            None => (view, Name::from_binary(spelled)),
        })
    }
}

pub fn order(context: &Context, params: &ClassParams) -> Option<Value> {
    let (view, class) = params.class(context)?;
    let order = view.order(class, true)?;
    let steps = order.steps.iter().map(|step| {
        let mut fields = crate::render::json::order_step(step);
        fields["label"] = json!(step.label);
        fields["location"] = json!(context.location(step.declared_at));
        fields["triggerLocation"] = json!(context.location(step.triggered_at));
        let effect = |effect: &analysis::views::Effect| {
            json!({ "kind": effect.kind, "cause": effect.cause, "location": context.location(effect.place) })
        };
        fields["effects"] = step.effects.iter().map(effect).collect();
        fields
    });
    let cycles = order.cycles.iter().map(|edge| {
        json!({ "from": edge.from, "to": edge.to, "trigger": edge.trigger, "location": context.location(edge.place) })
    });
    let gaps = order
        .gaps
        .iter()
        .map(|gap| json!({ "reason": gap.reason, "step": gap.within, "location": context.location(gap.place) }));
    let rows = order
        .folded()
        .into_iter()
        .map(|row| json!({ "steps": row.steps, "summary": row.summary, "parent": row.parent }));
    let statics = order.statics.iter().map(|found| {
        json!({ "class": found.class.binary(), "field": found.field.as_str(), "value": found.value.to_string() })
    });
    Some(json!({
        "entry": order.entry.binary(),
        "gaps": gaps.collect::<Vec<_>>(),
        "assumes": order.assumes,
        "rows": rows.collect::<Value>(),
        "gaveUp": order.gave_up,
        "steps": steps.collect::<Value>(),
        "cycles": cycles.collect::<Value>(),
        "statics": statics.collect::<Value>(),
    }))
}

pub fn which(context: &Context, params: &ClassParams) -> Option<Result<Value>> {
    let (view, class) = params.class(context)?;
    let which = view.which(class, params.loader.as_deref()).map_err(Error::invalid_params);
    Some(which.map(|which| {
        let place = which.found.as_ref().and_then(|found| found.declared_at);
        json!({
            "class": class.binary(),
            "certain": which.is_certain(),
            "loader": which.found.map(|found| found.loader),
            "path": place.map(Place::path).map(|path| context.snapshot.display_path(&path)),
            "location": place.and_then(|place| context.location(place)),
            "asked": which.asked,
            "hiddenLocations": which.hidden.iter().map(|&path| context.location(start_of(path))).collect::<Vec<_>>(),
            "hidden": which.hidden.iter().map(|path| context.snapshot.display_path(path)).collect::<Value>(),
        })
    }))
}

fn start_of(path: Name) -> Place {
    let origin = if path.ends_with(".java") { Origin::Source(path) } else { Origin::ClassFile(path) };
    Place::Code { origin, span: Span::new(0, 0) }
}

pub fn loaders(context: &Context) -> Vec<Value> {
    let loaders = context.view().loaders().into_iter().map(|loader| {
        let path = loader.path.iter().filter_map(|root| root.path()).map(|path| context.snapshot.display_path(&path));
        json!({
            "name": loader.name,
            "parent": loader.parent,
            "path": path.collect::<Value>(),
            "location": loader.declared_at.and_then(|place| context.location(place)),
        })
    });
    loaders.collect()
}

/// Each rule with the first paragraph of its page.
pub fn rules() -> Value {
    let describe = |rule: &analysis::Rule| {
        let summary = rule.page().split("\n\n").next().unwrap_or_default().replace('\n', " ");
        json!({ "name": rule.name, "summary": summary })
    };
    analysis::RULES.iter().map(|rule| describe(rule)).collect()
}
