//! The annotations that javac writes for a declaration (JLS 9.6.4 and 9.7).

use model::{Annotated, Annotation, ElementValue, Name, name};
use syntax::ast::{self, Member};

use crate::file::{Unit, conventional_class_name};
use crate::scope::{Place, Scope};
use crate::symbols::{ClassId, Definition, FieldOrigin, MethodId, MethodOrigin};
use crate::types::Type;
use crate::{Binder, bind};

/// No valid program gets near this, because an annotation cannot hold one of its own type.
const MAX_DEPTH: usize = 64;

/// What an annotation's own declaration says about its uses.
struct Policy {
    is_kept: bool,
    is_visible: bool,
    /// The constants of `ElementType`; `None` allows every declaration.
    targets: Option<Vec<Name>>,
    /// The annotation that holds several of this one.
    container: Option<Name>,
}

/// Where annotations are written.
struct Surroundings<'a> {
    binder: &'a Binder,
    class: ClassId,
    scope: &'a Scope,
    text: &'a str,
}

impl Binder {
    pub(crate) fn class_annotations(&self, class: ClassId) -> Vec<Annotation> {
        let Some(source) = self.source(class) else { return Vec::new() };
        let site = Surroundings { binder: self, class, scope: &source.enclosing, text: self.text_of(source) };
        site.compiled(&source.declaration.syntax.modifiers.annotations, None)
    }

    /// `index` is that of the field in the class's summary.
    pub(crate) fn field_annotations(&self, class: ClassId, index: usize) -> Vec<Annotation> {
        match self.fields(class).nth(index).map(|field| self.field(field).origin) {
            Some(FieldOrigin::Declared(unit)) => self.member_annotations(class, unit, "FIELD"),
            _ => Vec::new(),
        }
    }

    pub(crate) fn method_annotations(&self, method: MethodId) -> Vec<Annotation> {
        let symbol = self.method(method);
        let target = if symbol.is_constructor() { "CONSTRUCTOR" } else { "METHOD" };
        match (symbol.origin, &self.symbol(method.class).definition) {
            (MethodOrigin::Declared(unit), _) => self.member_annotations(method.class, unit, target),
            (MethodOrigin::Binary(index), Definition::Binary(class)) => class.annotations(Annotated::Method(index)),
            _ => Vec::new(),
        }
    }

    fn member_annotations(&self, class: ClassId, unit: Unit, target: &str) -> Vec<Annotation> {
        let Some(source) = self.source(class) else { return Vec::new() };
        let written = match (unit, source.declaration.member(unit)) {
            (Unit::EnumConstant(index), _) => &source.declaration.syntax.constants[index].annotations,
            (_, Some(Member::Field(field))) => &field.modifiers.annotations,
            (_, Some(Member::Method(method))) => &method.modifiers.annotations,
            _ => return Vec::new(),
        };
        let scope = source.scope(class, Place::Instance);
        Surroundings { binder: self, class, scope: &scope, text: self.text_of(source) }.compiled(written, Some(target))
    }

    fn policy(&self, annotation: ClassId) -> Policy {
        let on_declaration = match &self.symbol(annotation).definition {
            Definition::Binary(class) => class.annotations(Annotated::Class),
            // These are taken as written: `@Retention` is annotated with itself, so asking for its policy would not end.
            Definition::Source(source) => {
                let (scope, text) = (&source.enclosing, self.text_of(source));
                let site = Surroundings { binder: self, class: annotation, scope, text };
                let written = &source.declaration.syntax.modifiers.annotations;
                written.iter().map(|each| site.bind(each, true, 0)).collect()
            }
            Definition::Missing => return Policy { is_kept: true, is_visible: true, targets: None, container: None },
        };
        let find = |name: &str| on_declaration.iter().find(|each| each.class == name);
        let retention = find("java/lang/annotation/Retention").and_then(|it| it.enum_constants("value").next());
        Policy {
            is_kept: retention != Some(name!("SOURCE")),
            is_visible: retention == Some(name!("RUNTIME")),
            targets: find("java/lang/annotation/Target").map(|it| it.enum_constants("value").collect()),
            container: find("java/lang/annotation/Repeatable").and_then(|it| it.classes("value").pop()),
        }
    }
}

impl Surroundings<'_> {
    /// What a class file keeps of the annotations in front of a declaration. Those that do not allow `target` belong
    /// to the declaration's type.
    fn compiled(&self, written: &[ast::Annotation], target: Option<&str>) -> Vec<Annotation> {
        let mut by_class: Vec<(ClassId, Vec<&ast::Annotation>)> = Vec::new();
        for annotation in written {
            let class = self.class_of(annotation);
            match by_class.iter_mut().find(|(other, _)| *other == class) {
                Some((_, repeats)) => repeats.push(annotation),
                None => by_class.push((class, vec![annotation])),
            }
        }
        let mut annotations = Vec::new();
        for (class, repeats) in by_class {
            let mut policy = self.binder.policy(class);
            let container = policy.container.filter(|_| repeats.len() > 1);
            if let Some(container) = container {
                policy = self.binder.policy(self.binder.class_named(container));
            }
            let applies = match (target, &policy.targets) {
                (Some(target), Some(allowed)) => allowed.iter().any(|each| *each == target),
                _ => true,
            };
            if !policy.is_kept || !applies {
                continue;
            }
            let is_visible = policy.is_visible;
            let bound = repeats.into_iter().map(|each| self.bind(each, is_visible, 0));
            match container {
                Some(class) => {
                    let items = ElementValue::Array(bound.map(ElementValue::Annotation).collect());
                    annotations.push(Annotation { class, is_visible, elements: vec![(name!("value"), items)] });
                }
                None => annotations.extend(bound),
            }
        }
        annotations.sort_by_key(|annotation| !annotation.is_visible);
        annotations
    }

    fn class_of(&self, annotation: &ast::Annotation) -> ClassId {
        let segments = annotation.name.iter().map(|&name| ast::Segment { name, arguments: Box::default() });
        let class = self.binder.resolve_class(self.scope, &ast::Type::Named(segments.collect(), annotation.span));
        class.unwrap_or_else(|| self.binder.missing_class(conventional_class_name(&annotation.name)))
    }

    fn bind(&self, annotation: &ast::Annotation, is_visible: bool, depth: usize) -> Annotation {
        let class = self.class_of(annotation);
        let mut elements = Vec::new();
        match syntax::parse_annotation(self.text, annotation.span) {
            Some(written) => {
                for ast::Element { name, value } in &written {
                    let method = self.binder.declared_methods(class, *name).next();
                    let ty = method.map_or(&Type::Unknown, |method| &self.binder.signature(method).result);
                    elements.push((*name, self.value(value, ty, is_visible, depth)));
                }
            }
            None => elements.push((name!("value"), ElementValue::Unknown)),
        }
        Annotation { class: self.binder.symbol(class).name, is_visible, elements }
    }

    fn value(&self, value: &ast::ElementValue, ty: &Type, is_visible: bool, depth: usize) -> ElementValue {
        let item = |value| self.value(value, ty.element().unwrap_or(&Type::Unknown), is_visible, depth + 1);
        match value {
            _ if depth >= MAX_DEPTH => ElementValue::Unknown,
            ast::ElementValue::Array(items) => ElementValue::Array(items.iter().map(item).collect()),
            _ if ty.element().is_some() => ElementValue::Array(vec![item(value)]),
            ast::ElementValue::Annotation(nested) => ElementValue::Annotation(self.bind(nested, is_visible, depth + 1)),
            ast::ElementValue::Expr(expr) => bind::element_value(self.binder, self.class, self.scope.clone(), expr, ty),
        }
    }
}
