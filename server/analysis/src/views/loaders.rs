//! The loader tree, and the walk that finds a class.

use model::ir::MemberRef;
use model::loader::{LoaderIndex, Root};
use model::{Name, descriptor};

use super::{LoaderView, Which};
use crate::classes::Classes;
use crate::machine::{ClassId, EventId, Fact, LoaderId, Lookup, Machine, Mode};
use crate::{Entry, Place, World};

/// The declared loaders, then those that these entries make.
pub fn loaders(world: &dyn World, mains: &[Entry]) -> Vec<LoaderView> {
    let m = Machine::new(world, Mode::EXACT);
    let mut views: Vec<_> = m.classes.loaders.iter().map(|(loader, _)| m.loader_view(loader)).collect();
    for &entry in mains {
        let mut m = Machine::new(world, Mode::checking(entry.action));
        m.run(entry);
        let made: Vec<_> = m
            .classes
            .loaders
            .iter()
            .map(|(loader, _)| m.loader_view(loader))
            .filter(|view| !views.contains(view))
            .collect();
        views.extend(made);
    }
    views
}

/// Asks a loader for a class. The loader is a declared one, or one that a `main` among `mains` makes.
pub fn which(world: &dyn World, mains: &[Entry], loader: &str, class: Name) -> Option<Which> {
    std::iter::once(None).chain(mains.iter().map(Some)).find_map(|entry| {
        let mut m = Machine::new(world, entry.map_or(Mode::EXACT, |entry| Mode::checking(entry.action)));
        entry.map(|&entry| m.run(entry));
        let (loader, _) = m.classes.loaders.iter().find(|(_, state)| state.name == loader)?;
        // The walk is that of a first request.
        let made: Vec<_> =
            m.classes.loaders.iter().filter(|(_, state)| state.declared.is_none()).map(|(id, _)| id).collect();
        let element = descriptor::element_class(&descriptor::of_class(&class)).unwrap_or(class);
        made.into_iter().for_each(|each| [class, element].into_iter().for_each(|name| m.take_back(each, name)));
        m.watched = Some(class);
        let first = m.next_event();
        // A class that fails to link is found all the same.
        let found = m.load_by_name(loader, class).map_or_else(|_| m.classes.find(loader, class).found(), Lookup::found);
        m.note_asked(loader, element);
        Some(m.walk(first, class, found))
    })
}

/// The root and name of the class that declares a member, and the member's index there.
pub fn resolve(world: &dyn World, loader: LoaderIndex, from: Name, member: MemberRef) -> Option<(Root, Name, usize)> {
    let mut classes = Classes::new(world);
    let from = classes.find(LoaderId::declared(loader), from).found()?;
    let (class, index) = if member.descriptor.starts_with('(') {
        classes.method_named_by(from, member).map(|method| (method.class, method.index))?
    } else {
        classes.field_named_by(from, member).map(|field| (field.class, field.index as usize))?
    };
    Some((classes[class].root?, classes[class].name, index))
}

impl Machine<'_> {
    /// The line or setting that makes a loader.
    pub fn loader_place(&self, loader: LoaderId) -> Option<Place> {
        let state = &self.classes.loaders[loader];
        let Some(site) = self.loader_made_at(loader) else {
            return state.declared?.declared_at.map(|line| Place::Line { path: line.path, line: line.line });
        };
        let in_constructor = |site: &crate::machine::Site| {
            self.method_at(site.frame).is_some_and(|method| method.name == "<init>")
                && self.classes.extends(self.frame(site.frame).class, model::name!("java/lang/ClassLoader"))
        };
        self.visible_place(self.stack(site).find(|site| !in_constructor(site))?)
    }

    pub(super) fn loader_view(&self, loader: LoaderId) -> LoaderView {
        let state = &self.classes.loaders[loader];
        let parent = state.parent.map(|parent| self.classes.loaders[parent].name.clone());
        LoaderView {
            name: state.name.clone(),
            parent,
            path: self.classes.loaders.path_of(loader).to_vec(),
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
        let may_win = |root: Root| {
            let Some(class) = element.and(found).map(|class| &self.classes[class]) else { return false };
            let loader = self.classes.loaders[class.loader].declared;
            loader.zip(class.root).is_some_and(|(loader, winner)| loader.may_swap(winner, root))
        };
        let found = found.map(|class| self.classes.runtime_class(class));
        let winner = found.as_ref().and_then(|class| class.declared_at).map(Place::path);
        let ancestors = asked.iter().flat_map(|&loader| self.classes.loaders.ancestry(loader));
        let (mut hidden, mut rivals) = (Vec::new(), Vec::new());
        for &root in ancestors.flat_map(|loader| self.classes.loaders.path_of(loader)) {
            let Some(copy) = element.and_then(|element| self.world.find_class(root, element)) else { continue };
            let path = copy.map_or_else(|malformed| malformed.path, |class| class.origin.path());
            if Some(path) != winner && !hidden.contains(&path) {
                hidden.push(path);
                if may_win(root) {
                    rivals.push(path);
                }
            }
        }
        let asked = asked.into_iter().map(|loader| self.classes.loaders[loader].name.clone()).collect();
        Which { asked, found, hidden, rivals }
    }
}
