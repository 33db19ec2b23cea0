//! The documents of `--format json`.

use analysis::views::{Effect, LoaderView, Order, OrderGap, OrderStep, Shown, StaticValue, Which};
use analysis::{Finding, Place, Related};
use model::{Constant, Name};
use serde_json::{Value, json};

use crate::engine::{ClassEffects, Coverage, Report, Snapshot};

pub fn report(snapshot: &Snapshot, report: &Report, coverage: &Coverage) -> Value {
    let findings: Vec<_> = report.findings.iter().map(|each| finding(snapshot, each)).collect();
    let mut summary = json!(report.summary);
    summary["incomplete"] = json!(coverage.incomplete);
    json!({ "findings": findings, "summary": summary })
}

pub fn finding(snapshot: &Snapshot, finding: &Finding) -> Value {
    let fields = json!({
        "rule": finding.rule,
        "severity": finding.severity,
        "message": finding.message,
        "related": finding.related.iter().map(|step| related(snapshot, step)).collect::<Vec<_>>(),
        "fixes": finding.fixes.iter().map(|fix| &fix.title).collect::<Vec<_>>(),
    });
    located(snapshot, finding.place, fields)
}

/// Without its places.
pub fn order_step(step: &OrderStep) -> Value {
    json!({
        "class": step.class.binary(),
        "loader": step.loader,
        "library": step.library,
        "certain": step.certain,
        "trigger": step.trigger,
        "parent": step.parent,
        "throws": step.throws.map(Name::binary),
    })
}

fn effect(snapshot: &Snapshot, effect: &Effect) -> Value {
    located(snapshot, effect.place, json!({ "kind": effect.kind, "cause": effect.cause }))
}

pub fn effects(snapshot: &Snapshot, classes: &[ClassEffects]) -> Value {
    let with_path = |each: &Effect| {
        let mut fields = effect(snapshot, each);
        fields["related"] = each.path.iter().map(|step| related(snapshot, step)).collect();
        fields
    };
    let class = |class: &ClassEffects| {
        let effects: Vec<_> = class.effects.iter().map(with_path).collect();
        located(snapshot, class.declared_at, json!({ "class": class.class.binary(), "effects": effects }))
    };
    json!({ "classes": classes.iter().map(class).collect::<Vec<_>>() })
}

fn related(snapshot: &Snapshot, step: &Related) -> Value {
    located(snapshot, step.place, json!({ "message": step.message }))
}

pub fn order(snapshot: &Snapshot, order: &Order) -> Value {
    let step = |step: &OrderStep| {
        let mut fields = located(snapshot, step.triggered_at, order_step(step));
        fields["effects"] = step.effects.iter().map(|each| effect(snapshot, each)).collect();
        fields
    };
    let gap = |gap: &OrderGap| located(snapshot, gap.place, json!({ "reason": gap.reason }));
    let field = |field: &StaticValue| {
        let mut fields = json!({ "class": field.class.binary(), "field": field.field.as_str() });
        if let Some(value) = value(&field.value) {
            fields["value"] = value;
        }
        fields
    };
    json!({
        "entry": order.entry.binary(),
        "order": order.steps.iter().map(step).collect::<Vec<_>>(),
        "statics": order.statics.iter().map(field).collect::<Vec<_>>(),
        "gaps": order.gaps.iter().map(gap).collect::<Vec<_>>(),
        "assumes": order.assumes,
        "gave_up": order.gave_up,
    })
}

pub fn which(snapshot: &Snapshot, class: Name, which: &Which) -> Value {
    let found = which.found.as_ref();
    json!({
        "class": class.binary(),
        "loader": found.map(|found| &found.loader),
        "path": found.and_then(|found| found.declared_at).map(|place| snapshot.display_path(&place.path())),
        "certain": which.is_certain(),
        "asked": which.asked,
        "hidden": which.hidden.iter().map(|path| snapshot.display_path(path)).collect::<Vec<_>>(),
    })
}

pub fn which_resource(snapshot: &Snapshot, entry: &str, which: &analysis::views::WhichResource) -> Value {
    let paths: Vec<_> = which.copies.iter().map(|copy| snapshot.display_path(&copy.path)).collect();
    let providers = which.providers.as_ref().map(|providers| {
        let listed = providers.iter().map(|it| located(snapshot, it.listed_at, json!({ "class": it.class.binary() })));
        listed.collect::<Value>()
    });
    json!({
        "resource": entry,
        "loader": which.copies.first().map(|copy| &copy.loader),
        "path": paths.first(),
        "certain": which.is_certain(),
        "hidden": paths.get(1..).unwrap_or_default(),
        "providers": providers,
    })
}

pub fn loaders(snapshot: &Snapshot, loaders: &[LoaderView]) -> Value {
    let loader = |loader: &LoaderView| {
        let path: Vec<_> = loader.path.iter().filter_map(|root| Some(snapshot.display_path(&root.path()?))).collect();
        let mut fields = json!({ "name": loader.name, "parent": loader.parent, "path": path });
        if let Some(keepers) = &loader.kept_by {
            fields["kept_by"] = json!(keepers);
        }
        fields
    };
    json!({ "loaders": loaders.iter().map(loader).collect::<Vec<_>>() })
}

/// Adds `path`, `line` and `column` to an object. A place whose line is not known counts as the start of its file.
fn located(snapshot: &Snapshot, place: Place, mut fields: Value) -> Value {
    let location = snapshot.locate(place);
    fields["path"] = location.path.into();
    fields["line"] = location.line.max(1).into();
    fields["column"] = location.column.max(1).into();
    fields
}

/// `None` for what is unknown and for what JSON cannot hold: objects, NaN, infinities and lone surrogates.
fn value(shown: &Shown) -> Option<Value> {
    let number = |number: f64| serde_json::Number::from_f64(number).map(Value::Number);
    let string = |units: &[u16]| String::from_utf16(units).ok().map(Value::String);
    match shown {
        Shown::Unknown | Shown::Object { .. } => None,
        Shown::Boolean(truth) => Some((*truth).into()),
        Shown::Char(unit) => string(&[*unit]),
        Shown::Constant(Constant::Null) => Some(Value::Null),
        Shown::Constant(Constant::Int(int)) => Some((*int).into()),
        Shown::Constant(Constant::Long(long)) => Some((*long).into()),
        // By way of its shortest digits, so that 0.1f is 0.1, as Java prints it.
        Shown::Constant(Constant::Float(float)) => number(float.to_string().parse().ok()?),
        Shown::Constant(Constant::Double(double)) => number(*double),
        Shown::Constant(Constant::String(units)) => string(units),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_exact_or_absent() {
        assert_eq!(value(&Shown::Char(b'x'.into())), Some(json!("x")));
        assert_eq!(value(&Shown::Constant(Constant::Float(0.1))), Some(json!(0.1)));
        assert_eq!(value(&Shown::Constant(Constant::Long(i64::MAX))), Some(json!(i64::MAX)));
        assert_eq!(value(&Shown::Constant(Constant::Double(f64::NAN))), None);
        assert_eq!(value(&Shown::Constant(Constant::Float(f32::INFINITY))), None);
        assert_eq!(value(&Shown::Char(0xd800)), None);
    }
}
