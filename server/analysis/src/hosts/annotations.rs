//! The annotations on a declaration, together with those on the annotations' own classes.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use model::{Annotated, Annotation, Class, ElementValue, Method, Name, name};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Context;
use super::class_path::{is_named, methods_where};

/// The nearest come first.
#[derive(Default)]
pub(super) struct Annotations(Vec<Annotation>);

impl Annotations {
    /// Only those that are written on the declaration.
    pub fn written(class: &Class, target: Annotated) -> Annotations {
        Annotations(class.annotations(target))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Annotation> {
        self.0.iter()
    }

    pub fn all<'a>(&'a self, class: &'a str) -> impl Iterator<Item = &'a Annotation> {
        self.iter().filter(move |annotation| is_named(annotation.class, class))
    }

    pub fn get(&self, class: &str) -> Option<&Annotation> {
        self.iter().find(|annotation| is_named(annotation.class, class))
    }

    pub fn has(&self, class: &str) -> bool {
        self.get(class).is_some()
    }

    pub fn has_any(&self, classes: &[&str]) -> bool {
        classes.iter().any(|class| self.has(class))
    }

    /// Each use of a repeatable annotation, inside its container or not.
    pub fn repeated<'a>(&'a self, class: &'a str, container: &'a str) -> impl Iterator<Item = &'a Annotation> {
        self.all(class).chain(self.all(container).flat_map(|container| container.nested("value")))
    }
}

/// The methods of a class on which one of these annotations is written.
pub(super) fn annotated_methods(class: &Class, wanted: &[&str]) -> Vec<usize> {
    methods_where(class, |index, _| Annotations::written(class, Annotated::Method(index)).has_any(wanted))
}

/// Spring's `@AliasFor`: an element that sets one of another annotation further up.
struct Alias {
    element: Name,
    target_class: Name,
    target_element: Name,
}

/// What an annotation's class declares.
#[derive(Default)]
struct Declaration {
    annotations: Vec<Annotation>,
    aliases: Vec<Alias>,
}

#[derive(Clone)]
struct Override {
    class: Name,
    element: Name,
    value: ElementValue,
}

/// Finds meta-annotations as Spring and JUnit do. It reads each annotation class once.
pub(super) struct MetaAnnotations<'c> {
    context: &'c Context<'c>,
    declarations: RefCell<FxHashMap<Name, Rc<Declaration>>>,
}

impl<'c> MetaAnnotations<'c> {
    pub fn new(context: &'c Context<'c>) -> MetaAnnotations<'c> {
        MetaAnnotations { context, declarations: RefCell::default() }
    }

    pub fn on_class(&self, class: &Class) -> Annotations {
        self.expand(class.annotations(Annotated::Class))
    }

    pub fn on_method(&self, class: &Class, method: usize) -> Annotations {
        self.expand(class.annotations(Annotated::Method(method)))
    }

    /// Those on a class and on all its supertypes.
    pub fn on_hierarchy(&self, class: &Class) -> Annotations {
        let hierarchy = self.context.hierarchy(class);
        self.expand(hierarchy.iter().flat_map(|each| each.annotations(Annotated::Class)).collect())
    }

    /// The methods with one of these annotations that a class declares or inherits, each with its declaring class.
    pub fn methods_with<'a>(&'a self, class: &'a Class, wanted: &[&str]) -> Vec<(&'a Class, &'a Method)> {
        let mut found = Vec::new();
        for declaring in self.context.hierarchy(class) {
            for (index, method) in declaring.methods.iter().enumerate() {
                let is_inherited = declaring.name != class.name;
                if !(is_inherited && method.name == "<init>") && self.on_method(declaring, index).has_any(wanted) {
                    found.push((declaring, method));
                }
            }
        }
        found
    }

    /// The methods that a class declares with one of these annotations, or that override a method with one.
    pub fn declared_methods_with(&self, class: &Class, wanted: &[&str]) -> Vec<usize> {
        let methods = self.methods_with(class, wanted);
        methods.iter().filter_map(|(_, method)| class.method_index(method.name, method.descriptor)).collect()
    }

    pub fn expand(&self, written: Vec<Annotation>) -> Annotations {
        let mut pending: VecDeque<_> = written.into_iter().map(|annotation| (annotation, Vec::new())).collect();
        let mut expanded = FxHashSet::default();
        let mut all = Vec::new();
        while let Some((annotation, mut overrides)) = pending.pop_front() {
            let annotation = with_overrides(annotation, &overrides);
            if expanded.insert(annotation.class) {
                let declaration = self.declaration(annotation.class);
                for alias in &declaration.aliases {
                    if let Some((_, value)) = annotation.elements.iter().find(|(name, _)| *name == alias.element) {
                        let (class, element) = (alias.target_class, alias.target_element);
                        overrides.push(Override { class, element, value: value.clone() });
                    }
                }
                pending.extend(declaration.annotations.iter().map(|meta| (meta.clone(), overrides.clone())));
            }
            all.push(annotation);
        }
        Annotations(all)
    }

    fn declaration(&self, annotation: Name) -> Rc<Declaration> {
        let read = || {
            let class = if is_of_language(annotation) { None } else { self.context.class(annotation) };
            let Some(class) = class else { return Rc::default() };
            let mut annotations = class.annotations(Annotated::Class);
            annotations.retain(|meta| !is_of_language(meta.class));
            let aliases = (0..class.methods.len()).filter_map(|method| alias_of(class, method)).collect();
            Rc::new(Declaration { annotations, aliases })
        };
        self.declarations.borrow_mut().entry(annotation).or_insert_with(read).clone()
    }
}

fn is_of_language(annotation: Name) -> bool {
    annotation.starts_with("java/lang/") || annotation.starts_with("kotlin/")
}

fn alias_of(class: &Class, method: usize) -> Option<Alias> {
    let annotations = Annotations::written(class, Annotated::Method(method));
    let alias = annotations.get("org/springframework/core/annotation/AliasFor")?;
    let element = class.methods[method].name;
    let named = alias.strings("attribute").pop().or_else(|| alias.strings("value").pop());
    let target_element = named.map_or(element, |named| Name::new(&named));
    Some(Alias { element, target_class: alias.classes("annotation").pop()?, target_element })
}

fn with_overrides(mut annotation: Annotation, overrides: &[Override]) -> Annotation {
    // The override that is nearest to the declaration wins, so it is applied last.
    for each in overrides.iter().rev().filter(|each| each.class == annotation.class) {
        annotation.elements.retain(|(name, _)| *name != each.element);
        annotation.elements.push((each.element, each.value.clone()));
    }
    annotation
}

/// The classes that some elements of an annotation name, by class literals or by strings.
pub(super) fn named_classes(annotation: &Annotation, elements: &[&str]) -> Vec<Name> {
    let mut classes = Vec::new();
    for value in elements.iter().flat_map(|element| annotation.values(element)) {
        classes.extend(value.as_class().or_else(|| Some(Name::from_binary(value.as_string()?.trim()))));
    }
    classes.retain(|class| *class != name!(""));
    classes
}
