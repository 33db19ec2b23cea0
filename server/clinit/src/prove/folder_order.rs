//! A proof runs jars in the order of their names. Where the real loader goes by a folder's order, it says so.

use analysis::Finding;
use model::Name;

use crate::engine::{Snapshot, View};

/// A line for the evidence, if one of the finding's classes could come from another jar.
pub fn caveat(snapshot: &Snapshot, view: &View, finding: &Finding) -> Option<String> {
    let in_archive = |path: Name| Some(Name::new(path.rsplit_once("!/")?.1.strip_suffix(".class")?));
    let shown = finding.places().filter_map(|place| in_archive(place.path()));
    let classes: Vec<_> = finding.witness.classes.iter().copied().chain(shown).collect();
    for loader in view.unit().loaders.iter().filter(|loader| !loader.unordered.is_empty()) {
        for &class in &classes {
            let which = view.which(class, Some(&loader.name)).ok()?;
            if let Some(rival) = which.rivals.first() {
                return Some(format!(
                    "\nthis run took the jars by name; which copy of `{}` wins depends on the order in which the file \
                     system lists their folder, and it may be {}",
                    class.binary(),
                    snapshot.display_path(rival)
                ));
            }
        }
    }
    None
}
