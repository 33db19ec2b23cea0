//! A hash of what other files can see of a source file.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::discriminant;

use model::Flags;
use syntax::ast::{Ident, Member, Modifiers, Parameter, Type, TypeKind, TypeParameter};

use crate::SourceFile;
use crate::file::Declaration;
use crate::symbols::constant_initializer;

pub(crate) fn of_interface(file: &SourceFile) -> u64 {
    let mut print = Fingerprint { text: file.text(), hasher: DefaultHasher::new() };
    print.add((file.package(), file.has_errors()));
    print.add(file.module().map(|module| format!("{module:?}")));
    print.list(&file.unit.imports, |print, import| {
        print.add(discriminant(&import.kind));
        print.path(&import.path);
    });
    print.list(&file.classes, |print, class| print.class(class));
    print.hasher.finish()
}

struct Fingerprint<'a> {
    text: &'a str,
    hasher: DefaultHasher,
}

impl Fingerprint<'_> {
    fn add(&mut self, value: impl Hash) {
        value.hash(&mut self.hasher);
    }

    fn list<T>(&mut self, items: &[T], each: impl Fn(&mut Self, &T)) {
        self.add(items.len());
        for item in items.iter() {
            each(self, item);
        }
    }

    fn path(&mut self, path: &[Ident]) {
        self.list(path, |print, part| print.add(part.name));
    }

    fn class(&mut self, declaration: &Declaration) {
        let class = &declaration.syntax;
        self.add((discriminant(&class.kind), class.name.name, class.has_errors));
        self.modifiers(&class.modifiers);
        // `@Retention` and its like decide what becomes of an annotation in the files that use it.
        if class.kind == TypeKind::Annotation {
            self.list(&class.modifiers.annotations, |print, annotation| {
                print.add(print.text.get(annotation.span.start as usize..annotation.span.end as usize));
            });
        }
        self.list(&class.type_parameters, Self::type_parameter);
        for types in [class.superclass.as_slice(), &class.interfaces, &class.permits] {
            self.list(types, Self::ty);
        }
        self.list(&class.components, |print, component| {
            print.add(component.name.name);
            print.parameter(component);
        });
        self.list(&class.constants, |print, constant| print.add((constant.name.name, constant.body.is_some())));
        for member in &class.body.members {
            self.member(member, declaration.is_interface());
        }
        self.list(&declaration.nested, |print, nested| print.class(nested));
    }

    fn member(&mut self, member: &Member, in_interface: bool) {
        match member {
            Member::Field(field) => {
                self.add((discriminant(member), field.name.name));
                self.modifiers(&field.modifiers);
                self.ty(&field.ty);
                if in_interface || field.modifiers.flags.contains(Flags::FINAL) {
                    let span = constant_initializer(self.text, field).map(|value| value.span);
                    self.add(span.and_then(|span| self.text.get(span.start as usize..span.end as usize)));
                }
            }
            Member::Method(method) => {
                self.add((discriminant(member), discriminant(&method.kind), method.name.name, method.body.is_some()));
                self.modifiers(&method.modifiers);
                self.list(&method.type_parameters, Self::type_parameter);
                self.list(&method.parameters, Self::parameter);
                self.ty(&method.result);
            }
            Member::Initializer(_) | Member::Type(_) => {}
        }
    }

    fn modifiers(&mut self, modifiers: &Modifiers) {
        self.add((modifiers.flags, modifiers.is_default, modifiers.is_sealed));
    }

    fn type_parameter(&mut self, parameter: &TypeParameter) {
        self.add(parameter.name.name);
        self.list(&parameter.bounds, Self::ty);
    }

    fn parameter(&mut self, parameter: &Parameter) {
        self.add(parameter.is_varargs);
        self.ty(&parameter.ty);
    }

    fn ty(&mut self, ty: &Type) {
        self.add(discriminant(ty));
        match ty {
            Type::Primitive(primitive, _) => self.add(primitive),
            Type::Named(segments, _) => self.list(segments, |print, segment| {
                print.add(segment.name.name);
                print.list(&segment.arguments, Self::ty);
            }),
            Type::Array(element, _) => self.ty(element),
            Type::Wildcard(Some((kind, bound)), _) => {
                self.add(discriminant(kind));
                self.ty(bound);
            }
            Type::Wildcard(None, _) | Type::Inferred(_) | Type::Error(_) => {}
        }
    }
}
