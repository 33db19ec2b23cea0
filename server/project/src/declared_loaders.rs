//! The `[[loader]]` tables of `clinit.toml`.

use std::path::Path;

use model::loader::{APP, Filter, Loader, LoaderIndex, PLATFORM, Place, Root, Step};
use toml::Spanned;

use crate::settings::{Delegation, LoaderKeys, SettingsFile};
use crate::steps::{URL_CLASS_LOADER, loader, look, look_for, look_only, names, not};
use crate::{Error, Storage, Unit, class_path, sources};

/// Adds the declared loaders after those that the unit has.
pub(crate) fn add(unit: &mut Unit, file: &SettingsFile, storage: &Storage) -> Result<(), Error> {
    let mut known: Vec<String> = unit.loaders.iter().map(|loader| loader.name.clone()).collect();
    for keys in &file.keys.loader {
        let name = keys.name.get_ref();
        if name.is_empty() || known.contains(name) {
            return Err(file.error(keys.name.span(), format!("the loader name `{name}` is empty or taken")));
        }
        known.push(name.clone());
    }
    let index_of = |name: &Spanned<String>| match name.get_ref().as_str() {
        "platform" | "extension" => Ok(PLATFORM),
        text => known.iter().position(|known| known == text).ok_or_else(|| {
            file.error(name.span(), format!("unknown loader `{text}`; the loaders are {}", known.join(", ")))
        }),
    };
    let first = unit.loaders.len();
    for keys in &file.keys.loader {
        let parent = keys.parent.as_ref().map_or(Ok(APP), index_of)?;
        let mut steps = Vec::new();
        for import in &keys.imports {
            steps.push(look_only(names(&import.names), Place::PathOf(index_of(&import.from)?)));
        }
        steps.extend(delegation(keys, parent));
        let entries = class_path::from_settings(file, &keys.path, &mut unit.dependencies);
        let path =
            storage.with_manifest_paths(entries.roots).into_iter().map(|root| adopt_sources(unit, root)).collect();
        unit.loaders.push(Loader {
            unordered: entries.unordered,
            declared_at: Some(file.declaration(keys.delegation.as_ref().map_or(keys.name.span(), Spanned::span))),
            ..loader(keys.name.get_ref(), URL_CLASS_LOADER, parent, path, steps)
        });
    }
    for (index, keys) in (first..).zip(&file.keys.loader) {
        let mut ancestors = std::iter::successors(Some(index), |&index| unit.loaders[index].parent);
        if ancestors.nth(unit.loaders.len()).is_some() {
            return Err(file.error(keys.name.span(), format!("the parents of `{}` form a cycle", keys.name.get_ref())));
        }
    }
    Ok(())
}

fn delegation(keys: &LoaderKeys, parent: LoaderIndex) -> Vec<Step> {
    let listed = |patterns: &[String]| (!patterns.is_empty()).then(|| names(patterns));
    let ask = Place::Ask(parent);
    // No loader but the JDK's can define a `java.` class.
    let parent_only = Filter::AnyOf(vec![names(["java."]), names(&keys.parent_only)]);
    let mut steps = vec![look_only(parent_only, ask)];
    steps.extend(listed(&keys.hidden).map(|hidden| look_only(hidden, Place::Own)));
    if keys.delegation.as_ref().is_some_and(|delegation| *delegation.get_ref() == Delegation::ChildFirst) {
        steps.extend(listed(&keys.parent_first).map(|filter| look_for(filter, ask)));
        steps.extend([look(Place::Own), look_for(not(names(&keys.parent_first)), ask)]);
    } else {
        steps.extend(listed(&keys.child_first).map(|filter| look_for(filter, Place::Own)));
        steps.extend([look(ask), look_for(not(names(&keys.child_first)), Place::Own)]);
    }
    steps
}

/// A folder of sources on a loader's path is the user's code too.
fn adopt_sources(unit: &mut Unit, root: Root) -> Root {
    let Root::Folder(folder) = root else { return root };
    if !sources::holds_sources(Path::new(folder.as_str())) {
        return root;
    }
    let root = Root::Sources(folder);
    if !unit.own.contains(&root) {
        unit.own.push(root);
        unit.compile_path.push(root);
    }
    root
}
