//! The call hierarchy of static initializers: who triggers a class, and whom it triggers.

use analysis::Place;
use model::ir::{Inst, Op};
use model::{Class, Flags, Name};

use super::uses::{self, Site};
use super::{File, entry_step, lookups, place_in, simple_name, statics};
use crate::engine::View;

/// A class's static initializer, or a method that can trigger one.
#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub class: Name,
    /// As Java names it; `None` for the static initializer.
    pub method: Option<String>,
    pub name: Place,
    pub extent: Place,
}

/// The other end of an edge. `places` are in the end that triggers.
#[derive(Clone, Debug, PartialEq)]
pub struct Edge {
    pub item: Item,
    pub places: Vec<Place>,
}

impl Item {
    fn initializer(class: &Class) -> Item {
        let (name, extent) = (place_in(class, class.span), place_in(class, class.extent));
        Item { class: class.name, method: None, name, extent }
    }

    /// The code that runs an instruction of a method. That of a lambda or a method reference runs when it is called.
    fn around(class: &Class, method: usize, inst: &Inst) -> Item {
        let item = Item::method(class, method);
        let is_direct =
            class.body(method).is_some_and(|body| body.code.as_ptr_range().contains(&(inst as *const Inst)));
        if is_direct && !matches!(inst.op, Op::Closure { .. }) {
            return item;
        }
        let holder = item.method.clone().unwrap_or_else(|| class.name.unqualified().to_owned());
        Item { method: Some(format!("a lambda in {holder}")), name: place_in(class, inst.span), ..item }
    }

    fn method(class: &Class, index: usize) -> Item {
        let method = &class.methods[index];
        let name = match method.name.as_str() {
            "<clinit>" => return Item::initializer(class),
            "<init>" => format!("new {}", class.name.unqualified()),
            name => format!("{}.{name}", class.name.unqualified()),
        };
        let (span, extent) = (place_in(class, method.span), place_in(class, method.extent));
        Item { class: class.name, method: Some(name), name: span, extent }
    }
}

/// On a class's name, a static field's name or a static block's keyword.
pub fn prepare(file: &File, offset: u32) -> Option<Item> {
    file.declaration_at(offset).map(|(_, class, _)| Item::initializer(class))
}

/// The code that can be the first to use a class. Its own code and its subclasses' runs too late for that.
pub fn incoming(view: &View, class: &Class) -> Vec<Edge> {
    let fields = statics(class).filter(|(_, field)| field.constant.is_none()).map(|(_, field)| field.name);
    let methods = class.methods.iter().filter(|method| method.is_static() && !method.flags.contains(Flags::SYNTHETIC));
    let methods = methods.map(|method| method.name).filter(|name| *name != "<clinit>");
    let names: Vec<_> = fields.chain(methods).chain([simple_name(class)]).collect();

    let mut edges = Vec::new();
    // A file may use an inherited member and never name its class.
    let users = view.classes_mentioning(&names);
    let is_subtype = |other: &&&Class| other.superclass == Some(class.name) || other.interfaces.contains(&class.name);
    for subtype in users.iter().filter(is_subtype).filter(|subtype| starts_first(class, subtype)) {
        add(&mut edges, Item::initializer(subtype), place_in(subtype, subtype.span));
    }
    for Site { user, method, inst, .. } in uses::sites(view, &users, class, &names) {
        if !uses::extends(view, user, class.name) {
            add(&mut edges, Item::around(user, method, inst), place_in(user, inst.span));
        }
    }
    let reflecting = view.mentions(Name::new("forName"));
    for (user, method) in reflecting.into_iter().filter(|(user, _)| !uses::extends(view, user, class.name)) {
        for lookup in lookups::in_method(user, method) {
            if lookup.initializes != Some(false) && lookup.name.is_some_and(|name| name == class.name.binary()) {
                add(&mut edges, Item::around(user, method, lookup.inst), place_in(user, lookup.inst.span));
            }
        }
    }
    edges
}

/// Whether initializing `subtype` initializes its direct supertype `class`.
pub(super) fn starts_first(class: &Class, subtype: &Class) -> bool {
    !subtype.is_interface() && (!class.is_interface() || has_default_method(class))
}

pub(super) fn has_default_method(interface: &Class) -> bool {
    interface.methods.iter().any(|method| !method.flags.intersects(Flags::STATIC | Flags::ABSTRACT))
}

/// The classes that a class's initialization starts, or finds already under way.
pub fn outgoing(view: &View, class: &Class) -> Vec<Edge> {
    let Some(order) = view.order(class.name, false) else { return Vec::new() };
    let Some(own) = entry_step(&order) else { return Vec::new() };
    let started = order.steps.iter().filter(|step| step.parent == Some(own));
    let started = started.map(|step| (step.class, step.line_of_parent.unwrap_or(step.triggered_at)));
    let under_way = order.cycles.iter().filter(|edge| edge.from == own && edge.to != own);
    let under_way = under_way.map(|edge| (order.steps[edge.to].class, edge.place));

    let mut edges = Vec::new();
    for (name, place) in started.chain(under_way) {
        let place = if place.path() == class.origin.path() { place } else { place_in(class, class.span) };
        if let Some(triggered) = view.class(name) {
            add(&mut edges, Item::initializer(triggered), place);
        }
    }
    edges
}

fn add(edges: &mut Vec<Edge>, item: Item, place: Place) {
    match edges.iter_mut().rfind(|edge| edge.item == item) {
        Some(edge) if edge.places.contains(&place) => {}
        Some(edge) => edge.places.push(place),
        None => edges.push(Edge { item, places: vec![place] }),
    }
}
