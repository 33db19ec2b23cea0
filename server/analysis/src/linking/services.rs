//! Service files. The workspace's own are roots. A dependency's count once code asks for the service, and less
//! surely once code uses the library that declares it, which may ask by reflection.

use model::ir::Op;
use model::loader::Root;
use model::{Name, Span};
use rustc_hash::FxHashMap;

use super::graph::{Graph, Task};
use super::guards::Code;
use super::reach::{Reach, StepKind};
use crate::Place;
use crate::machine::{ClassId, LoaderId};

const FOLDER: &str = "META-INF/services";
/// For the providers of a service that no code is seen to ask for.
const DOUBT_OF_UNASKED: u8 = 2;

#[derive(Default)]
pub(super) struct Services {
    /// The roots that have a file for each service, with the loaders whose paths they are on.
    files: FxHashMap<Name, Vec<(LoaderId, Root)>>,
    /// The JDK's services, by the package whose factories look for providers.
    of_jdk: FxHashMap<&'static str, Vec<Name>>,
    /// By the library with their service: the doubt of its surest use, and the providers that wait for one.
    unasked: FxHashMap<Root, (Option<u8>, Vec<Task>)>,
}

impl<'w> Graph<'w> {
    pub fn add_service_files(&mut self, own_roots: &[Root]) {
        let world = self.resolver.world;
        for (index, loader) in world.loaders().iter().enumerate() {
            for &root in &loader.path {
                let is_own = own_roots.contains(&root);
                if is_own {
                    self.resolver.modules.add_exports_of(root);
                }
                for service in world.files_in(root, FOLDER).iter().map(|file| Name::from_binary(file)) {
                    let roots = self.services.files.entry(service).or_default();
                    if roots.is_empty() && world.jdk_module(service.package()).is_some() {
                        let package = service.package().trim_end_matches("/spi");
                        self.services.of_jdk.entry(package).or_default().push(service);
                    }
                    let loader = LoaderId::declared(index);
                    roots.push((loader, root));
                    let task = Task::Provide(loader, root, service);
                    if is_own && !self.libraries.has_optional_parts(world, root) {
                        self.add(task, Reach::default());
                    } else if let Ok(interface) = self.resolver.load(loader, service)
                        && let Some(library) = self.resolver.m.classes[interface].root
                    {
                        self.services.unasked.entry(library).or_default().1.push(task);
                    }
                }
            }
        }
    }

    pub fn note_library_use(&mut self, library: Root, reach: Reach<'w>) {
        let Some((least_doubt, tasks)) = self.services.unasked.get_mut(&library) else { return };
        if least_doubt.is_none_or(|least| reach.doubt < least) {
            *least_doubt = Some(reach.doubt);
            tasks
                .clone()
                .into_iter()
                .for_each(|task| self.add(task, Reach::default().with_doubt(reach.doubt + DOUBT_OF_UNASKED)));
        }
    }

    /// Code names a class that may be a service.
    pub fn note_service_class(&mut self, code: Code<'w>, class: Name, reach: Reach<'w>) {
        if self.services.files.contains_key(&class) {
            let loads =
                |op: &Op| matches!(op, Op::Invoke { call, .. } if call.method.class == "java/util/ServiceLoader");
            let is_sure = code.body.code.iter().any(|inst| loads(&inst.op));
            self.ask_for(code.class, class, reach.with_doubt((!is_sure).into()));
        }
    }

    /// Code calls a static method of the JDK, such as `DriverManager.getConnection`.
    pub fn note_jdk_factory(&mut self, from: ClassId, class: Name, reach: Reach<'w>) {
        for service in self.services.of_jdk.get(class.package()).cloned().unwrap_or_default() {
            self.ask_for(from, service, reach.with_doubt(1));
        }
    }

    fn ask_for(&mut self, from: ClassId, service: Name, reach: Reach<'w>) {
        let visible = self.resolver.visible_loaders(self.resolver.m.classes[from].loader);
        for (loader, root) in self.services.files[&service].clone() {
            // A host finds its plugins' providers through their loaders.
            self.add(Task::Provide(loader, root, service), reach.with_doubt((!visible.contains(&loader)).into()));
        }
    }

    pub fn provide(&mut self, loader: LoaderId, root: Root, service: Name, reach: Reach<'w>) {
        // Nothing can ask for a service whose interface is not there.
        let Ok(interface) = self.resolver.load(loader, service) else { return };
        let Some(file) = self.resolver.world.resource(root, &format!("{FOLDER}/{}", service.binary())) else { return };
        for (provider, line) in file.listed_names().unwrap_or_default() {
            // Some libraries keep files of their own format in this folder.
            if !provider.chars().all(|c| c.is_alphanumeric() || "/_$".contains(c)) {
                continue;
            }
            let line = Place::Line { path: file.path, line };
            let reach =
                self.enter(StepKind::Provider { line, loader, root, service, provider }, reach, Span::default());
            let loaded = self.resolver.load(loader, provider);
            if let Some(class) = self.expect(loaded, reach) {
                self.construct(class, reach);
                self.add_callbacks(class, interface, reach.with_doubt(1));
            }
        }
    }
}
