//! Collects what a host does with classes.

use model::{Class, Method, Name};
use rustc_hash::FxHashMap;

use super::class_path::is_concrete;
use super::{Context, How, Use, files};
use crate::Place;

/// Where a class is named, and whether the host is sure to get there.
#[derive(Clone, Copy)]
pub(super) struct Mention {
    pub place: Place,
    pub is_conditional: bool,
}

impl Mention {
    pub fn at(place: Place) -> Mention {
        Mention { place, is_conditional: false }
    }

    pub fn by_class(class: &Class) -> Mention {
        Mention::at(Place::Code { origin: class.origin, span: class.span })
    }

    pub fn by_method(class: &Class, method: &Method) -> Mention {
        Mention::at(Place::Code { origin: class.origin, span: method.span })
    }

    pub fn conditional_if(self, is_conditional: bool) -> Mention {
        Mention { is_conditional: self.is_conditional || is_conditional, ..self }
    }
}

/// Each use is listed once, with its first mention among the surest.
#[derive(Default)]
pub(super) struct Uses {
    list: Vec<Use>,
    positions: FxHashMap<(Name, How), usize>,
}

impl Uses {
    pub fn add(&mut self, class: Name, how: How, mention: Mention) {
        let added = Use { class, how, named_at: mention.place, is_conditional: mention.is_conditional };
        let position = *self.positions.entry((class, how)).or_insert(self.list.len());
        match self.list.get_mut(position) {
            None => self.list.push(added),
            Some(known) if known.is_conditional && !added.is_conditional => *known = added,
            Some(_) => {}
        }
    }

    /// For a name as a configuration file gives it.
    pub fn add_written(&mut self, written: &str, how: How, mention: Mention) {
        if let Some(class) = files::class_name(written) {
            self.add(class, how, mention);
        }
    }

    pub fn call(&mut self, class: Name, method: &Method, mention: Mention) {
        self.add(class, How::Call { name: method.name, descriptor: method.descriptor }, mention);
    }

    /// Calls each method with one of these names that a class declares or inherits from a superclass.
    pub fn call_named(&mut self, context: &Context<'_>, class: Name, methods: &[&str], mention: Mention) {
        let Some(found) = context.class(class) else { return };
        for declaring in context.lineage(found) {
            for method in declaring.methods.iter().filter(|method| methods.contains(&method.name.as_str())) {
                self.call(class, method, mention);
            }
        }
    }

    /// Makes an instance, and calls each method that its supertypes under these packages declare. The code that does
    /// so at run time may be a server's or a build tool's, and not on the class path.
    pub fn construct_with_callbacks(
        &mut self,
        context: &Context<'_>,
        class: Name,
        packages: &[&str],
        mention: Mention,
    ) {
        self.add(class, How::Construct, mention);
        let Some(found) = context.class(class) else { return };
        for method in context.callbacks(found, packages) {
            self.call(class, method, mention);
        }
    }

    /// Lists the members of a class and of its superclasses.
    pub fn reflect(&mut self, context: &Context<'_>, class: &Class, mention: Mention) {
        for each in context.lineage(class) {
            self.add(each.name, How::Reflect, mention);
        }
    }

    /// Inspects and makes each of the workspace's classes that the host starts, and calls the methods that it calls.
    pub fn of_own_classes(
        context: &Context<'_>,
        makes: fn(&Context<'_>, &Class) -> bool,
        calls: fn(&Context<'_>, &Class) -> Vec<usize>,
    ) -> Uses {
        let mut uses = Uses::default();
        for class in context.own.iter().filter(|class| makes(context, class)) {
            uses.reflect(context, class, Mention::by_class(class));
            if is_concrete(class) {
                uses.add(class.name, How::Construct, Mention::by_class(class));
            }
            for declaring in context.lineage(class) {
                for method in calls(context, declaring).into_iter().map(|index| &declaring.methods[index]) {
                    if declaring.name == class.name || method.name != "<init>" {
                        uses.call(class.name, method, Mention::by_method(declaring, method));
                    }
                }
            }
        }
        uses
    }

    pub fn into_list(self) -> Vec<Use> {
        self.list
    }
}
