//! A short way to write down loaders.

use model::Name;
use model::loader::{Filter, Loader, LoaderIndex, Place, Root, Step};

pub(crate) const URL_CLASS_LOADER: &str = "java/net/URLClassLoader";

pub(crate) fn loader(name: &str, class: &str, parent: LoaderIndex, path: Vec<Root>, steps: Vec<Step>) -> Loader {
    let (class, parent) = (Some(Name::new(class)), Some(parent));
    Loader { name: name.to_owned(), class, parent, path, steps, unordered: Vec::new(), declared_at: None }
}

/// Looks for every name in `place`.
pub(crate) fn look(place: Place) -> Step {
    look_for(Filter::All, place)
}

pub(crate) fn look_for(filter: Filter, place: Place) -> Step {
    Step { filter, place, miss_is_final: false }
}

/// Looks for the names in `place`, and nowhere after it.
pub(crate) fn look_only(filter: Filter, place: Place) -> Step {
    Step { filter, place, miss_is_final: true }
}

pub(crate) fn parent_first(parent: LoaderIndex) -> Vec<Step> {
    vec![look(Place::Ask(parent)), look(Place::Own)]
}

/// The names that start with one of the dotted prefixes, and with none of those that are marked by a leading `-`.
pub(crate) fn names<S: AsRef<str>>(patterns: impl IntoIterator<Item = S>) -> Filter {
    let (mut included, mut excluded) = (Vec::new(), Vec::new());
    for pattern in patterns {
        let prefix = pattern.as_ref().trim_end_matches('*').replace('.', "/");
        match prefix.strip_prefix('-') {
            Some(exception) => excluded.push(exception.to_owned()),
            None => included.push(prefix),
        }
    }
    let included = Filter::Prefixes(included);
    if excluded.is_empty() { included } else { Filter::AllOf(vec![included, not(Filter::Prefixes(excluded))]) }
}

pub(crate) fn not(filter: Filter) -> Filter {
    Filter::Not(Box::new(filter))
}
