//! Which file a resource's name means, and which providers a service has.

use model::Name;
use model::loader::LoaderIndex;

use crate::{Place, World};

#[derive(Clone, Debug, PartialEq)]
pub struct WhichResource {
    /// In the order of `getResources`. The first is what `getResource` gives.
    pub copies: Vec<FoundResource>,
    /// For a service file, what all its copies list, in the order of `ServiceLoader`.
    pub providers: Option<Vec<Provider>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FoundResource {
    pub loader: String,
    pub path: Name,
    /// It comes first instead if its folder lists its files in another order.
    pub is_rival: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Provider {
    pub class: Name,
    pub listed_at: Place,
}

impl WhichResource {
    pub fn is_certain(&self) -> bool {
        self.copies.iter().all(|copy| !copy.is_rival)
    }
}

pub fn which_resource(world: &dyn World, loader: LoaderIndex, entry: &str) -> WhichResource {
    let found = world.resource_copies(loader, entry);
    let (mut copies, mut providers) = (Vec::new(), Vec::<Provider>::new());
    let is_service = entry.starts_with("META-INF/services/");
    for copy in &found {
        let loader = &world.loaders()[copy.loader];
        let is_rival = copy.loader == found[0].loader && loader.may_swap(found[0].root, copy.root);
        copies.push(FoundResource { loader: loader.name.clone(), path: copy.file.path, is_rival });
        if !is_service {
            continue;
        }
        for (class, line) in copy.file.listed_names().unwrap_or_default() {
            if providers.iter().all(|provider| provider.class != class) {
                providers.push(Provider { class, listed_at: Place::Line { path: copy.file.path, line } });
            }
        }
    }
    WhichResource { copies, providers: is_service.then_some(providers) }
}
