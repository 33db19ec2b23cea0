//! Service files. The workspace's own are roots; those of a dependency count once code can ask for the service.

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

#[derive(Default)]
pub(super) struct Services {
    /// The roots that have a file for each service.
    files: FxHashMap<Name, Vec<Root>>,
    /// The JDK's services, by the package whose factories look for providers.
    of_jdk: FxHashMap<&'static str, Vec<Name>>,
}

impl<'w> Graph<'w> {
    pub fn add_service_files(&mut self, own_roots: &[Root]) {
        let world = self.resolver.world;
        for (index, loader) in world.loaders().iter().enumerate() {
            for &root in &loader.path {
                let is_own = own_roots.contains(&root);
                if is_own {
                    self.resolver.add_exports_of(root);
                }
                for service in world.files_in(root, FOLDER).iter().map(|file| Name::from_binary(file)) {
                    let roots = self.services.files.entry(service).or_default();
                    if roots.is_empty() && world.jdk_module(service.package()).is_some() {
                        let package = service.package().trim_end_matches("/spi");
                        self.services.of_jdk.entry(package).or_default().push(service);
                    }
                    roots.push(root);
                    if is_own {
                        let reach = Reach::default().with_doubt(self.libraries.has_optional_parts(world, root).into());
                        self.provide_from(root, LoaderId::declared(index), service, reach);
                    }
                }
            }
        }
    }

    /// Code names a class that may be a service.
    pub fn note_service_class(&mut self, code: Code<'w>, class: Name, reach: Reach) {
        if self.services.files.contains_key(&class) {
            let loads =
                |op: &Op| matches!(op, Op::Invoke { call, .. } if call.method.class == "java/util/ServiceLoader");
            let is_sure = code.body.code.iter().any(|inst| loads(&inst.op));
            let loader = self.resolver.m.classes[code.class].loader;
            self.add(Task::Provide(loader, class), reach.with_doubt((!is_sure).into()));
        }
    }

    /// Code calls a static method of the JDK, such as `DriverManager.getConnection`.
    pub fn note_jdk_factory(&mut self, from: ClassId, class: Name, reach: Reach) {
        for service in self.services.of_jdk.get(class.package()).cloned().unwrap_or_default() {
            self.add(Task::Provide(self.resolver.m.classes[from].loader, service), reach.with_doubt(1));
        }
    }

    pub fn provide(&mut self, loader: LoaderId, service: Name, reach: Reach) {
        let visible = self.resolver.visible_roots(loader);
        for root in self.services.files[&service].clone().into_iter().filter(|root| visible.contains(root)) {
            self.provide_from(root, loader, service, reach);
        }
    }

    fn provide_from(&mut self, root: Root, loader: LoaderId, service: Name, reach: Reach) {
        // Nothing can ask for a service whose interface is not there.
        let Ok(interface) = self.resolver.load(loader, service) else { return };
        let Some(file) = self.resolver.world.resource(root, &format!("{FOLDER}/{}", service.binary())) else { return };
        for (text, line) in String::from_utf8_lossy(&file.bytes).lines().zip(1..) {
            let name = text.split('#').next().unwrap_or_default().trim();
            // Some libraries keep files of their own format in this folder.
            if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "._$".contains(c)) {
                continue;
            }
            let (line, provider) = (Place::Line { path: file.path, line }, Name::from_binary(name));
            let reach = self.enter(StepKind::Provider { line, service, provider }, reach, Span::default());
            let loaded = self.resolver.load(loader, provider);
            if let Some(class) = self.expect(loaded, reach) {
                self.construct(class, reach);
                self.add_callbacks(class, interface, reach.with_doubt(2));
            }
        }
    }
}
