//! Chooses what to start for a finding.

use std::path::Path;

use analysis::{Action, Entry, Finding, Place};
use model::{Class, Flags, Method, Name};

use crate::engine::View;

/// How many classes the search for a `main` looks at.
const MAX_USERS: usize = 200;
/// How many callers, and how many `main` methods, are tried after the witness's own entry.
const MAX_SUBSTITUTES: usize = 3;

/// Each list is one run, with a thread for each entry. The witness's own entries come first. Where those need
/// arguments, which can only be made up, the `main` methods that lead to them follow.
pub fn to_try(view: &View, finding: &Finding) -> Vec<Vec<Entry>> {
    let mut own = finding.witness.entries.clone();
    if own.is_empty() {
        own.extend(finding.places().find_map(|place| entry_at(view, place)));
    }
    let substitutes = match own[..] {
        [] => return Vec::new(),
        [entry @ Entry { action: Action::Call { name, descriptor }, .. }] => {
            [callers_if_private(view, entry, name, descriptor), mains_using(view, entry)].concat()
        }
        _ => Vec::new(),
    };
    std::iter::once(own).chain(substitutes.into_iter().map(|entry| vec![entry])).collect()
}

/// The method that holds a place in source, or else its class's initializer.
fn entry_at(view: &View, place: Place) -> Option<Entry> {
    let span = place.source_span()?;
    let classes = view.classes_in(Path::new(place.path().as_str()));
    let class =
        classes.into_iter().filter(|class| class.extent.contains(span)).max_by_key(|class| class.extent.start)?;
    let method = class.methods.iter().find(|method| !method.name.starts_with('<') && method.extent.contains(span));
    Some(Entry { class: class.name, loader: view.unit().home, action: action_of(method) })
}

/// Other code comes to a private method only through the rest of its class.
fn callers_if_private(view: &View, entry: Entry, name: Name, descriptor: Name) -> Vec<Entry> {
    let is_private = |class: &&Class| {
        class.method_index(name, descriptor).is_some_and(|index| class.methods[index].flags.contains(Flags::PRIVATE))
    };
    let Some(class) = view.class(entry.class).filter(is_private) else { return Vec::new() };
    let callers = view.mentions(name).into_iter().filter(|(user, _)| user.name == class.name);
    let callers =
        callers.map(|(_, index)| &class.methods[index]).filter(|method| !method.flags.contains(Flags::PRIVATE));
    callers.take(MAX_SUBSTITUTES).map(|method| Entry { action: action_of(Some(method)), ..entry }).collect()
}

/// What runs a method, or without one the class's initializer.
fn action_of(method: Option<&Method>) -> Action {
    match method.filter(|method| method.name != "<clinit>") {
        Some(method) => Action::Call { name: method.name, descriptor: method.descriptor },
        None => Action::Initialize { host: None },
    }
}

/// The nearest classes with a `main` among those that name the entry's class, those that name them, and so on.
fn mains_using(view: &View, entry: Entry) -> Vec<Entry> {
    let mut users: Vec<&Class> = view.class(entry.class).into_iter().collect();
    let mut next = 0;
    while next < users.len() && users.len() < MAX_USERS {
        let simple_name = users[next].name.unqualified().rsplit('$').next().unwrap_or_default();
        let outer = users[next].nesting.outer().and_then(|outer| view.class(outer));
        for user in outer.into_iter().chain(view.mentions(Name::new(simple_name)).into_iter().map(|(user, _)| user)) {
            if users.iter().all(|known| known.name != user.name) {
                users.push(user);
            }
        }
        next += 1;
    }
    let mains = users.into_iter().filter(|class| has_main(class)).take(MAX_SUBSTITUTES);
    mains.map(|class| Entry { class: class.name, loader: entry.loader, action: Action::Main }).collect()
}

fn has_main(class: &Class) -> bool {
    class.methods.iter().any(|method| {
        method.name == "main"
            && matches!(method.descriptor.as_str(), "()V" | "([Ljava/lang/String;)V")
            && !method.flags.contains(Flags::PRIVATE)
    })
}
