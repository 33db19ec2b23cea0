//! The loader tree, and the walk that finds a class.

use model::ir::MemberRef;
use model::loader::{LoaderIndex, Root};
use model::{Name, descriptor};

use super::{LoaderView, Which};
use crate::machine::{ClassId, EventId, Fact, LoaderId, Machine, Mode};
use crate::{Entry, Place, World};

/// The declared loaders, then those that these entries make.
pub fn loaders(world: &dyn World, mains: &[Entry]) -> Vec<LoaderView> {
    let m = Machine::new(world, Mode::EXACT);
    let mut views: Vec<_> = m.loaders.iter().map(|(loader, _)| m.loader_view(loader)).collect();
    for &entry in mains {
        let mut m = Machine::new(world, Mode::checking(entry.action));
        m.run(entry);
        let made: Vec<_> =
            m.loaders.iter().map(|(loader, _)| m.loader_view(loader)).filter(|view| !views.contains(view)).collect();
        views.extend(made);
    }
    views
}

/// Asks a loader for a class. The loader is a declared one, or one that a `main` among `mains` makes.
pub fn which(world: &dyn World, mains: &[Entry], loader: &str, class: Name) -> Option<Which> {
    std::iter::once(None).chain(mains.iter().map(Some)).find_map(|entry| {
        let mut m = Machine::new(world, entry.map_or(Mode::EXACT, |entry| Mode::checking(entry.action)));
        entry.map(|&entry| m.run(entry));
        let (loader, _) = m.loaders.iter().find(|(_, state)| state.name == loader)?;
        // The walk is that of a first request.
        let made: Vec<_> = m.loaders.iter().filter(|(_, state)| state.declared.is_none()).map(|(id, _)| id).collect();
        let element = descriptor::element_class(&descriptor::of_class(&class)).unwrap_or(class);
        made.into_iter().for_each(|each| [class, element].into_iter().for_each(|name| m.take_back(each, name)));
        m.watched = Some(class);
        let first = m.next_event();
        let found = m.load_by_name(loader, class).ok().and_then(|lookup| lookup.found());
        m.note_asked(loader, element);
        Some(m.walk(first, class, found))
    })
}

/// The root and name of the class that declares a member, and the member's index there.
pub fn resolve(world: &dyn World, loader: LoaderIndex, from: Name, member: MemberRef) -> Option<(Root, Name, usize)> {
    let mut m = Machine::new(world, Mode::EXACT);
    let from = m.load(LoaderId::declared(loader), from).ok()?.found()?;
    let (class, index) = match member.descriptor.starts_with('(') {
        true => m.resolve_method(from, member).ok()?.map(|method| (method.class, method.index))?,
        false => m.resolve_field(from, member).ok()?.map(|field| (field.class, field.index as usize))?,
    };
    Some((m.classes[class].root?, m.classes[class].name, index))
}

impl Machine<'_> {
    /// The line or setting that makes a loader.
    pub fn loader_place(&self, loader: LoaderId) -> Option<Place> {
        let state = &self.loaders[loader];
        let Some(site) = state.made_at else {
            return state.declared?.declared_at.map(|line| Place::Line { path: line.path, line: line.line });
        };
        let in_constructor = |site: &crate::machine::Site| {
            self.method_at(site.frame).is_some_and(|method| method.name == "<init>")
                && self.extends(self.frame(site.frame).class, model::name!("java/lang/ClassLoader"))
        };
        self.visible_place(self.stack(site).find(|site| !in_constructor(site))?)
    }

    pub(super) fn loader_view(&self, loader: LoaderId) -> LoaderView {
        let state = &self.loaders[loader];
        let parent = state.parent.map(|parent| self.loaders[parent].name.clone());
        LoaderView {
            name: state.name.clone(),
            parent,
            path: self.path_of(loader).to_vec(),
            declared_at: self.loader_place(loader),
        }
    }

    /// The look-up of `name` that the events from `first` on show.
    pub(super) fn walk(&self, first: EventId, name: Name, found: Option<ClassId>) -> Which {
        let element = descriptor::element_class(&descriptor::of_class(&name));
        let mut asked = Vec::new();
        for (_, event) in self.events_from(first) {
            if let Fact::Asked { loader, name } = event.fact
                && Some(name) == element
                && !asked.contains(&loader)
            {
                asked.push(loader);
            }
        }
        let found = found.map(|class| self.runtime_class(class));
        let winner = found.as_ref().and_then(|class| class.declared_at).map(Place::path);
        let ancestors = asked.iter().flat_map(|&loader| self.loaders.ancestry(loader));
        let mut hidden = Vec::new();
        for &root in ancestors.flat_map(|loader| self.path_of(loader)) {
            let copy = element.and_then(|element| self.world.find_class(root, element));
            let path = copy.map(|copy| copy.map_or_else(|malformed| malformed.path, |class| class.origin.path()));
            hidden.extend(path.filter(|&path| Some(path) != winner && !hidden.contains(&path)));
        }
        Which { asked: asked.into_iter().map(|loader| self.loaders[loader].name.clone()).collect(), found, hidden }
    }
}
