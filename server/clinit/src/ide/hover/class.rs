//! A class: the phases of JVMS 5.3 to 5.5 as they apply to it, and what sets them off.

use std::collections::BTreeMap;

use analysis::views::{Order, Which};
use model::ir::Op;
use model::{Class, Flags, Name};

use super::Scene;
use super::statics::{final_value, prepared_value};
use crate::ide::prose::{Block, Inline, Line, MAX_LISTED};
use crate::ide::{entry_step, instructions, place_in, statics};
use crate::render::count;

/// What the JVM throws when it rejects a class before it runs any of its code.
const REJECTIONS: [&str; 3] =
    ["java/lang/VerifyError", "java/lang/ClassFormatError", "java/lang/UnsupportedClassVersionError"];

pub(super) fn describe(scene: &Scene, class: &Class) -> Vec<Block> {
    let order = scene.file.view.order(class.name, false);
    let order = order.as_deref();
    let which = scene.file.view.which(class.name, None).ok();
    let phases = [
        which.map(|which| loading(scene, &which)),
        Some(verification(scene, class)),
        preparation(class),
        resolution(scene, class),
        Some(initialization(class, order)),
        Some(triggers(class)),
    ];
    let headline = Block::Paragraph(headline(class, order));
    let effects = order.map(|order| super::effects::of_class(scene, class, order)).unwrap_or_default();
    std::iter::once(headline).chain(phases.into_iter().flatten().map(Block::Bullet)).chain(effects).collect()
}

/// For a mere mention of a class whose declaration has the rest. `None` if initializing it runs nothing.
pub(super) fn summarize(scene: &Scene, class: &Class) -> Option<Vec<Block>> {
    let order = scene.file.view.order(class.name, false)?;
    let which = scene.file.view.which(class.name, None).ok()?;
    (class.static_initializer().is_some() || order.steps.len() > 1)
        .then(|| vec![Block::Paragraph(headline(class, Some(&order))), Block::Paragraph(loading(scene, &which))])
}

/// The classes that a first use initializes, in order.
pub(super) fn headline(class: &Class, order: Option<&Order>) -> Line {
    let line = abridged_order(class, order);
    let leaves_out = |order: &Order| {
        order.steps.len() > order.folded().len().min(MAX_LISTED)
            || statics(class).count() > MAX_LISTED
            || order.gaps.len() > 1
    };
    if order.is_some_and(leaves_out) { line.text(" ").with(Inline::WholeOrder(class.name)) } else { line }
}

fn abridged_order(class: &Class, order: Option<&Order>) -> Line {
    let line = Line::labelled("Initialization order");
    let Some(order) = order.filter(|order| !order.steps.is_empty()) else {
        return line.class(class.name).text(" cannot be initialized on this class path.");
    };
    let mut line = line.list(order.folded(), " → ", |line, row| {
        if let Some(summary) = row.summary {
            return line.text(format!("({summary})"));
        }
        let step = &order.steps[row.steps[0]];
        let line = line.with(Inline::CodeLink(step.label.clone(), step.declared_at));
        if step.certain { line } else { line.text(" (maybe)") }
    });
    line = line.text(if order.steps.len() == 1 && !order.gave_up && order.gaps.is_empty() { " alone." } else { "." });
    if let Some(thrown) = entry_step(order).and_then(|own| order.steps[own].throws) {
        line = line.text(" It fails with ").class(thrown).text(".");
    }
    if let Some(edge) = order.cycles.iter().find(|edge| edge.from != edge.to) {
        line = line.text(" ").code(&order.steps[edge.from].label).text(" uses ").code(&order.steps[edge.to].label);
        line = line.text(" before that is finished.");
    }
    if !order.assumes.is_empty() {
        line = line.text(" It assumes ").list(order.assumptions(), ", ", |line, each| line.phrase(&each)).text(".");
    }
    if order.gave_up {
        return line.text(" The analysis stopped at its budget, so there may be more.");
    }
    let Some(gap) = order.gaps.first() else { return line };
    let here = Inline::CodeLink(short_path(gap.place.path()).to_owned(), gap.place);
    line = line.text(" More may start in ").with(here).text(": ").phrase(&gap.reason);
    match order.gaps.len() - 1 {
        0 => line.text("."),
        more => line.text(format!(", and in {}.", count(more, "other place"))),
    }
}

fn short_path(path: Name) -> &'static str {
    path.as_str().rsplit(['/', '\\']).next().unwrap_or_default()
}

fn loading(scene: &Scene, which: &Which) -> Line {
    let line = Line::labelled("Loading");
    let Some(found) = &which.found else { return line.text("no loader finds it") };
    let mut line = line.text("by the ").code(&found.loader).text(" loader");
    if let Some(place) = found.declared_at {
        line = line.text(", from ").with(scene.link(place));
    }
    if which.hidden.is_empty() {
        return line;
    }
    scene.paths(line.text("; hides "), which.hidden.iter().map(|path| path.as_str()))
}

fn verification(scene: &Scene, class: &Class) -> Line {
    let line = Line::labelled("Verification");
    let Some(findings) = scene.findings else { return line.text("not checked yet") };
    let mut rejections =
        findings.iter().filter(|finding| finding.witness.throws.is_some_and(|it| REJECTIONS.contains(&it.as_str())));
    match rejections.find(|finding| finding.witness.classes.first() == Some(&class.name)) {
        Some(finding) => line.text("fails: ").phrase(&finding.message),
        None => line.text("no fault found"),
    }
}

fn preparation(class: &Class) -> Option<Line> {
    statics(class).next()?;
    Some(
        Line::labelled("Preparation").list(statics(class), ", ", |line, (_, field)| {
            line.code(field.name).text(" = ").value(&prepared_value(field))
        }),
    )
}

/// The loaders of the classes that the initializer names, the JDK's aside.
fn resolution(scene: &Scene, class: &Class) -> Option<Line> {
    let code = class.static_initializer().map(|method| instructions(class, method)).unwrap_or_default();
    let named = code.iter().filter_map(|inst| match &inst.op {
        Op::New { class, .. } | Op::ClassLiteral { class, .. } => Some(*class),
        Op::GetStatic { field, .. } | Op::PutStatic { field, .. } => Some(field.class),
        Op::Invoke { call, .. } => Some(call.method.class),
        _ => None,
    });
    let mut named: Vec<Name> = class.superclass.into_iter().chain(class.interfaces.clone()).chain(named).collect();
    named.sort();
    named.dedup();
    named.retain(|&name| name != class.name && !name.starts_with('[') && !super::usage::is_jdk(scene, name));
    // An anonymous class has no name to show, and comes from where its outer class does.
    named.retain(|&name| scene.file.view.class(name).is_none_or(crate::ide::is_named));

    let own = scene.file.view.which(class.name, None).ok()?.found?.loader;
    let mut by_loader: BTreeMap<Option<String>, Vec<Name>> = BTreeMap::new();
    for name in named {
        let found = scene.file.view.which(name, Some(&own)).ok().and_then(|which| which.found);
        by_loader.entry(found.map(|found| found.loader)).or_default().push(name);
    }
    (!by_loader.is_empty()).then(|| {
        Line::labelled("Resolution").list(by_loader, "; ", |line, (loader, names)| {
            let line = line.list(names, ", ", Line::class);
            match loader {
                Some(loader) => line.text(" in ").code(loader),
                None => line.text(" not found"),
            }
        })
    })
}

fn initialization(class: &Class, order: Option<&Order>) -> Line {
    let line = Line::labelled("Initialization");
    if class.initializers.is_empty() {
        let has_code = class.static_initializer().is_some() && !class.origin.is_source();
        return line.text(if has_code { "its compiled initializer runs" } else { "no code to run" });
    }
    let line = line.text(count(class.initializers.len(), "step") + ": ");
    line.list((1..).zip(&class.initializers), ", ", |line, (number, step)| {
        let (line, place) = (line.text(format!("({number}) ")), place_in(class, step.span));
        let Some(field) = step.field.map(|field| &class.fields[field]) else {
            return line.with(Inline::CodeLink("static {…}".to_owned(), place));
        };
        let line = line.with(Inline::CodeLink(field.name.to_string(), place));
        match order.and_then(|order| final_value(order, class, field)) {
            Some(value) if !field.flags.contains(Flags::ENUM) => line.text(" = ").value(value),
            _ => line,
        }
    })
}

fn triggers(class: &Class) -> Line {
    let mut ways = Vec::new();
    if !class.flags.intersects(Flags::INTERFACE | Flags::ABSTRACT | Flags::ENUM) {
        ways.push("`new`");
    }
    let is_callable = |method: &model::Method| method.is_static() && !method.flags.contains(Flags::SYNTHETIC);
    if class.methods.iter().any(|method| is_callable(method) && method.name != "<clinit>") {
        ways.push("a static call");
    }
    if statics(class).any(|(_, field)| field.constant.is_none()) {
        ways.push("a use of a non-constant static");
    }
    if class.is_interface() {
        ways.extend(crate::ide::hierarchy::has_default_method(class).then_some("an implementer"));
    } else if !class.flags.intersects(Flags::FINAL | Flags::ENUM) {
        ways.push("a subclass");
    }
    ways.push("reflection");
    Line::labelled("Triggered by").list(ways, ", ", Line::phrase)
}
