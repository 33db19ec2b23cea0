//! `clinit loaders`.

use std::process::ExitCode;

use analysis::views::LoaderView;
use model::loader::Root;

use super::args::GraphFormat;
use super::{Result, terminal, tree};
use crate::engine::Snapshot;
use crate::render::graph::{Graph, parent_of};
use crate::render::{json, path_and_line};

pub fn run(snapshot: &Snapshot, format: GraphFormat) -> Result {
    super::modules::note_if_one_of_several(snapshot.project());
    let loaders = snapshot.view(None).loaders();
    let graph = || Graph::of_loaders(&loaders, |path| snapshot.display_path(path));
    terminal::print(&match format {
        GraphFormat::Text => terminal::lines_text(text(snapshot, &loaders)),
        GraphFormat::Json => terminal::json_text(&json::loaders(snapshot, &loaders)),
        GraphFormat::Dot => graph().dot(),
        GraphFormat::Mermaid => graph().mermaid(),
    })?;
    Ok(ExitCode::SUCCESS)
}

fn text(snapshot: &Snapshot, loaders: &[LoaderView]) -> Vec<String> {
    let parents: Vec<_> = (0..loaders.len()).map(|loader| parent_of(loaders, loader)).collect();
    let entry = |root: &Root| root.path().map_or("(classes of the JDK)".into(), |path| snapshot.display_path(&path));
    tree::draw(&parents, |index| {
        let loader = &loaders[index];
        let made_at = loader.declared_at.map(|place| format!(" ({})", path_and_line(snapshot, place)));
        let heading = loader.name.clone() + &made_at.unwrap_or_default();
        let unloading = loader.kept_by.as_deref().map(|keepers| match keepers {
            [] => "can be unloaded: nothing outside it is seen to hold it".to_owned(),
            _ => format!("cannot be unloaded: held by {}", keepers.join(", and by ")),
        });
        let mut entries: Vec<_> = loader.path.iter().map(entry).collect();
        // A folder may be on the path for its sources, and again for its resources.
        entries.dedup();
        std::iter::once(heading).chain(entries).chain(unloading).collect()
    })
}
