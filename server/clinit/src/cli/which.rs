//! `clinit which`.

use analysis::views::{Which, WhichResource};
use model::{Name, descriptor};

use super::args::{self, Format};
use super::{Result, failure_if, terminal};
use crate::engine::Snapshot;
use crate::render::json;

/// The most dimensions that an array type has (JVMS 4.4.1).
const MAX_DIMENSIONS: usize = 255;

const UNCERTAIN: &str = "Which copy wins depends on the order in which the file system lists their folder.";

pub fn run(snapshot: &Snapshot, args: &args::Which) -> Result {
    let view = super::modules::view_with(snapshot, &args.class);
    let ask = |class| view.which(class, args.loader.as_deref());
    if view.class_named(&args.class).is_err() {
        let entry = args.class.trim_start_matches('/');
        // An unknown loader may be one that code makes, of which only classes can be asked.
        let resource = view.which_resource(entry, args.loader.as_deref()).ok();
        if let Some(which) = resource.filter(|which| !which.copies.is_empty() || entry.starts_with("META-INF/")) {
            terminal::print(&match args.format {
                Format::Text => terminal::lines_text(resource_text(snapshot, entry, &which)),
                Format::Json => terminal::json_text(&json::which_resource(snapshot, entry, &which)),
            })?;
            return Ok(failure_if(which.copies.is_empty()));
        }
    }
    let mut class = exact_name(&args.class)?;
    let mut which = ask(class)?;
    if which.found.is_none() && !class.starts_with('[') {
        match view.class_named(&args.class) {
            Ok(meant) => (class, which) = (meant, ask(meant)?),
            Err(reason) => terminal::notice(&reason),
        }
    }
    terminal::print(&match args.format {
        Format::Text => terminal::lines_text(text(snapshot, class, &which)),
        Format::Json => terminal::json_text(&json::which(snapshot, class, &which)),
    })?;
    Ok(failure_if(which.found.is_none()))
}

/// The internal name for a spelling of `Class.getName`.
fn exact_name(spelled: &str) -> Result<Name> {
    let element = spelled.trim_start_matches('[');
    let is_class = |name: &str| !name.is_empty() && !name.contains(['[', ']', ';']);
    let is_valid = match spelled.len() - element.len() {
        0 => is_class(element),
        1..=MAX_DIMENSIONS => {
            descriptor::class_name(element).is_some_and(|class| is_class(&class))
                || descriptor::PRIMITIVES.iter().any(|&(letter, ..)| element.as_bytes() == [letter] && letter != b'V')
        }
        _ => false,
    };
    if !is_valid {
        return Err(format!("`{spelled}` is not a class name; write `p.Outer$Inner`, `[I` or `[Lp.C;`"));
    }
    Ok(Name::from_binary(spelled))
}

fn text(snapshot: &Snapshot, class: Name, which: &Which) -> Vec<String> {
    let mut lines = vec![match &which.found {
        Some(found) => format!("{} is defined by {}", class.binary(), found.loader),
        None => format!("{} is not found", class.binary()),
    }];
    if !which.asked.is_empty() {
        lines.push(format!("  asked   {}", which.asked.join(" -> ")));
    }
    let file = which.found.as_ref().and_then(|found| found.declared_at);
    lines.extend(file.map(|place| format!("  from    {}", snapshot.display_path(&place.path()))));
    for path in &which.rivals {
        lines.push(format!("  or      {}", snapshot.display_path(path)));
    }
    for path in which.hidden.iter().filter(|path| !which.rivals.contains(path)) {
        lines.push(format!("  hidden  {}", snapshot.display_path(path)));
    }
    if !which.is_certain() {
        lines.push(UNCERTAIN.to_owned());
    }
    lines
}

fn resource_text(snapshot: &Snapshot, entry: &str, which: &WhichResource) -> Vec<String> {
    let Some(first) = which.copies.first() else { return vec![format!("{entry} is not found")] };
    let mut lines = vec![format!("{entry} is found by {}", first.loader)];
    for (index, copy) in which.copies.iter().enumerate() {
        let label = match index {
            0 => "from",
            _ if which.providers.is_some() => "and",
            _ if copy.is_rival => "or",
            _ => "hidden",
        };
        lines.push(format!("  {label:8}{}", snapshot.display_path(&copy.path)));
    }
    if let Some(providers) = &which.providers {
        lines.push("Providers, in order:".to_owned());
        lines.extend(providers.iter().map(|provider| format!("  {}", provider.class.binary())));
    }
    if !which.is_certain() {
        lines.push(UNCERTAIN.to_owned());
    }
    lines
}
