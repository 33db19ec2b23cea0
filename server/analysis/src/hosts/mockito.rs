//! Mockito's plugins, such as its mock maker: the defaults, and those that `mockito-extensions` chooses.

use model::Name;

use super::class_path::literals_in;
use super::uses::{Mention, Uses};
use super::{Context, Host, How, Use, files, no_calls};

pub(super) const HOST: Host =
    Host { name: "Mockito", triggers: &["org/mockito/internal/configuration/plugins/Plugins"], uses, calls: no_calls };

const DEFAULTS: &str = "org/mockito/internal/configuration/plugins/DefaultMockitoPlugins";

fn uses(context: &Context<'_>) -> Vec<Use> {
    let Some(table) = context.class(Name::new(DEFAULTS)) else { return Vec::new() };
    let Some(initializer) = table.static_initializer() else { return Vec::new() };
    // The defaults differ by version. The initializer puts each plugin interface or alias into a map, with its class.
    let literals = literals_in(table, initializer);
    let value_of = |key: &str| {
        let entry = literals.windows(2).find(|pair| pair[0] == key && pair[1].starts_with("org.mockito.internal."));
        entry.map(|pair| pair[1].as_str())
    };
    let mut uses = Uses::default();
    for plugin in literals.iter().filter(|literal| literal.starts_with("org.mockito.plugins.")) {
        let file = context.resource(&format!("mockito-extensions/{plugin}"));
        let choice = file.and_then(|file| {
            let (name, line) = *file.listed_names()?.first()?;
            Some((name.binary(), files::at_line(&file, line)))
        });
        if let Some((name, mention)) = choice {
            uses.add_written(value_of(&name).unwrap_or(&name), How::Construct, mention);
        } else if let Some(default) = value_of(plugin) {
            uses.add_written(default, How::Construct, Mention::by_class(table));
        }
    }
    uses.into_list()
}
