//! The service providers that the module's own files list.

use model::Name;
use rustc_hash::FxHashMap;

use crate::World;

/// The services for which a class is listed.
pub(crate) fn services_of(world: &dyn World, provider: Name) -> &[Name] {
    world.current_memo().get_or_make(|| Provided::by(world)).0.get(&provider).map_or(&[], Vec::as_slice)
}

/// Whether the module provides one of the JDK's services, as a JDBC driver does.
pub(crate) fn provides_to_others(world: &dyn World) -> bool {
    let mut services = world.current_memo().get_or_make(|| Provided::by(world)).0.values().flatten();
    services.any(|service| world.jdk_module(service.package()).is_some())
}

/// For each listed class, its services.
struct Provided(FxHashMap<Name, Vec<Name>>);

impl Provided {
    fn by(world: &dyn World) -> Provided {
        let mut services: FxHashMap<Name, Vec<Name>> = FxHashMap::default();
        for root in world.own_roots() {
            for service in world.files_in(root, "META-INF/services") {
                let file = world.resource(root, &format!("META-INF/services/{service}"));
                for (provider, _) in file.and_then(|file| file.listed_names()).unwrap_or_default() {
                    services.entry(provider).or_default().push(Name::from_binary(&service));
                }
            }
        }
        Provided(services)
    }
}
