//! The fields and methods that a class declares, implicit ones included.

use std::sync::OnceLock;

use model::ir::RecordMethod;
use model::{Annotated, Class, Constant, Flags, Name, Span, name};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use syntax::ast::{self, Member, MethodKind, TypeKind};

use super::signature::SignatureReader;
use super::{ClassId, Definition, SourceClass, cached};
use crate::Binder;
use crate::file::Unit;
use crate::scope::{Notes, Place, Scope};
use crate::types::Type;

const ACCESS: Flags = Flags::PUBLIC.union(Flags::PROTECTED).union(Flags::PRIVATE);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FieldId {
    pub class: ClassId,
    pub index: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MethodId {
    pub class: ClassId,
    pub index: u32,
}

#[derive(Default)]
pub(super) struct Members {
    fields: Vec<FieldSymbol>,
    methods: Vec<MethodSymbol>,
    fields_by_name: FxHashMap<Name, u32>,
    methods_by_name: FxHashMap<Name, SmallVec<[u32; 4]>>,
}

pub(crate) struct FieldSymbol {
    pub name: Name,
    pub flags: Flags,
    pub origin: FieldOrigin,
    /// The name in its declaration.
    pub span: Span,
    facts: OnceLock<Box<FieldFacts>>,
}

/// What is worked out for a field on demand. Each module has its own symbols, and uses few of their members.
#[derive(Default)]
pub(super) struct FieldFacts {
    ty: OnceLock<Type>,
    descriptor: OnceLock<Name>,
    pub(super) constant: OnceLock<Option<Constant>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FieldOrigin {
    Binary(usize),
    Declared(Unit),
    Component(usize),
}

pub(crate) struct MethodSymbol {
    pub name: Name,
    pub flags: Flags,
    pub origin: MethodOrigin,
    facts: OnceLock<Box<MethodFacts>>,
}

/// The same as [`FieldFacts`], for a method.
#[derive(Default)]
pub(super) struct MethodFacts {
    signature: OnceLock<Signature>,
    descriptor: OnceLock<Name>,
    pub(super) bounds: OnceLock<Vec<Type>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum MethodOrigin {
    Binary(usize),
    Declared(Unit),
    /// The default constructor, a record's canonical one or an anonymous class's.
    ImplicitConstructor,
    Values,
    ValueOf,
    Accessor(usize),
    Record(RecordMethod),
}

/// A constructor's parameters are those that source code passes.
#[derive(Clone, Debug)]
pub(crate) struct Signature {
    pub parameters: Vec<Type>,
    pub result: Type,
}

impl FieldSymbol {
    pub(super) fn facts(&self) -> &FieldFacts {
        self.facts.get_or_init(Box::default)
    }
}

impl MethodSymbol {
    pub(super) fn facts(&self) -> &MethodFacts {
        self.facts.get_or_init(Box::default)
    }

    pub fn is_static(&self) -> bool {
        self.flags.contains(Flags::STATIC)
    }

    pub fn is_constructor(&self) -> bool {
        self.name == name!("<init>")
    }
}

impl Members {
    fn add_field(&mut self, name: Name, span: Span, flags: Flags, origin: FieldOrigin) {
        self.fields_by_name.entry(name).or_insert(self.fields.len() as u32);
        self.fields.push(FieldSymbol { name, flags, origin, span, facts: OnceLock::new() });
    }

    fn add_method(&mut self, name: Name, flags: Flags, origin: MethodOrigin) {
        self.methods_by_name.entry(name).or_default().push(self.methods.len() as u32);
        self.methods.push(MethodSymbol { name, flags, origin, facts: OnceLock::new() });
    }

    fn of_binary(class: &Class) -> Members {
        let mut members = Members::default();
        members.fields.reserve_exact(class.fields.len());
        members.methods.reserve_exact(class.methods.len());
        for (index, field) in class.fields.iter().enumerate() {
            if !field.flags.contains(Flags::SYNTHETIC) {
                members.add_field(field.name, field.span, field.flags, FieldOrigin::Binary(index));
            }
        }
        for (index, method) in class.methods.iter().enumerate() {
            if !method.flags.contains(Flags::SYNTHETIC) {
                members.add_method(method.name, method.flags, MethodOrigin::Binary(index));
            }
        }
        members
    }

    fn of_source(class: &ast::TypeDecl, class_flags: Flags) -> Members {
        let mut members = Members::default();
        let constant_flags = Flags::PUBLIC | Flags::STATIC | Flags::FINAL;
        for (index, constant) in class.constants.iter().enumerate() {
            let origin = FieldOrigin::Declared(Unit::EnumConstant(index));
            members.add_field(constant.name.name, constant.name.span, constant_flags | Flags::ENUM, origin);
        }
        for (index, component) in class.components.iter().enumerate() {
            let ast::Ident { name, span } = component.name;
            members.add_field(name, span, Flags::PRIVATE | Flags::FINAL, FieldOrigin::Component(index));
        }
        if class.kind == TypeKind::Enum {
            members.add_method(name!("values"), Flags::PUBLIC | Flags::STATIC, MethodOrigin::Values);
            members.add_method(name!("valueOf"), Flags::PUBLIC | Flags::STATIC, MethodOrigin::ValueOf);
        }
        let is_interface = class_flags.contains(Flags::INTERFACE);
        for (index, member) in class.body.members.iter().enumerate() {
            match member {
                Member::Field(field) => {
                    let flags = field.modifiers.flags | if is_interface { constant_flags } else { Flags::empty() };
                    let origin = FieldOrigin::Declared(Unit::Member(index));
                    members.add_field(field.name.name, field.name.span, flags, origin);
                }
                Member::Method(method) => {
                    let name = if method.kind == MethodKind::Method { method.name.name } else { name!("<init>") };
                    let origin = MethodOrigin::Declared(Unit::Member(index));
                    members.add_method(name, method_flags(class, method, is_interface), origin);
                }
                Member::Initializer(_) | Member::Type(_) => {}
            }
        }
        if class.kind == TypeKind::Record {
            members.add_record_methods(class, class_flags & ACCESS);
        } else if !is_interface && !members.methods_by_name.contains_key(&name!("<init>")) {
            let access = if class_flags.contains(Flags::ENUM) { Flags::PRIVATE } else { class_flags & ACCESS };
            members.add_method(name!("<init>"), access, MethodOrigin::ImplicitConstructor);
        }
        members.fields.shrink_to_fit();
        members.methods.shrink_to_fit();
        members
    }

    /// Declared methods are recognized by how their types are spelled, because binding those may need the members.
    fn add_record_methods(&mut self, class: &ast::TypeDecl, access: Flags) {
        let declared = || {
            class.body.members.iter().filter_map(|member| match member {
                Member::Method(method) => Some(method),
                _ => None,
            })
        };
        let spelled = |parameters: &[ast::Parameter]| parameters.iter().map(|it| spelling(&it.ty)).collect::<Vec<_>>();
        let declares = |name: Name, parameters: &[&str]| {
            declared().any(|it| {
                it.kind == MethodKind::Method && it.name.name == name && spelled(&it.parameters) == parameters
            })
        };
        let has_canonical = declared().any(|method| match method.kind {
            MethodKind::Method => false,
            MethodKind::Constructor => spelled(&method.parameters) == spelled(&class.components),
            MethodKind::CompactConstructor => true,
        });
        if !has_canonical {
            self.add_method(name!("<init>"), access | varargs(&class.components), MethodOrigin::ImplicitConstructor);
        }
        let object_methods: [(_, &[&str], _); 3] = [
            (name!("toString"), &[], RecordMethod::ToString),
            (name!("hashCode"), &[], RecordMethod::HashCode),
            (name!("equals"), &["Object"], RecordMethod::Equals),
        ];
        for (name, parameters, method) in object_methods {
            if !declares(name, parameters) {
                self.add_method(name, Flags::PUBLIC | Flags::FINAL, MethodOrigin::Record(method));
            }
        }
        for (index, component) in class.components.iter().enumerate() {
            if !declares(component.name.name, &[]) {
                self.add_method(component.name.name, Flags::PUBLIC, MethodOrigin::Accessor(index));
            }
        }
    }
}

/// A type without its qualifier and its arguments.
fn spelling(ty: &ast::Type) -> String {
    match ty {
        ast::Type::Primitive(primitive, _) => format!("{primitive:?}!"),
        ast::Type::Named(segments, _) => segments.last().map(|last| last.name.name.to_string()).unwrap_or_default(),
        ast::Type::Array(element, _) => spelling(element) + "[]",
        _ => String::new(),
    }
}

fn varargs(parameters: &[ast::Parameter]) -> Flags {
    if parameters.last().is_some_and(|last| last.is_varargs) { Flags::VARARGS } else { Flags::empty() }
}

fn written_parameters<'a>(class: &'a ast::TypeDecl, method: &'a ast::MethodDecl) -> &'a [ast::Parameter] {
    if method.kind == MethodKind::CompactConstructor { &class.components } else { &method.parameters }
}

fn method_flags(class: &ast::TypeDecl, method: &ast::MethodDecl, in_interface: bool) -> Flags {
    let mut flags = (method.modifiers.flags - Flags::STRICT) | varargs(written_parameters(class, method));
    if method.kind != MethodKind::Method {
        flags &= ACCESS | Flags::VARARGS;
    }
    if in_interface {
        flags.set(Flags::PUBLIC, !flags.contains(Flags::PRIVATE));
        flags.set(Flags::ABSTRACT, method.body.is_none());
    } else if class.kind == TypeKind::Enum && method.kind != MethodKind::Method {
        flags |= Flags::PRIVATE;
    }
    flags
}

impl Binder {
    fn members(&self, class: ClassId) -> &Members {
        let symbol = self.symbol(class);
        cached(&symbol.facts.members, || match &symbol.definition {
            Definition::Source(source) => Members::of_source(&source.declaration.syntax, symbol.flags),
            Definition::Binary(binary) => Members::of_binary(binary),
            Definition::Missing => {
                // Without a JDK, constructors must still bind.
                let mut members = Members::default();
                if symbol.name == "java/lang/Object" {
                    members.add_method(name!("<init>"), Flags::PUBLIC, MethodOrigin::ImplicitConstructor);
                }
                members
            }
        })
    }

    pub(crate) fn field(&self, field: FieldId) -> &FieldSymbol {
        &self.members(field.class).fields[field.index as usize]
    }

    pub(crate) fn method(&self, method: MethodId) -> &MethodSymbol {
        &self.members(method.class).methods[method.index as usize]
    }

    pub(crate) fn fields(&self, class: ClassId) -> impl Iterator<Item = FieldId> + use<> {
        (0..self.members(class).fields.len() as u32).map(move |index| FieldId { class, index })
    }

    pub(crate) fn methods(&self, class: ClassId) -> impl Iterator<Item = MethodId> + use<> {
        (0..self.members(class).methods.len() as u32).map(move |index| MethodId { class, index })
    }

    pub(crate) fn enum_constants(&self, class: ClassId) -> impl Iterator<Item = FieldId> {
        self.fields(class).filter(|&field| self.field(field).flags.contains(Flags::ENUM))
    }

    pub(crate) fn declared_field(&self, class: ClassId, name: Name) -> Option<FieldId> {
        Some(FieldId { class, index: *self.members(class).fields_by_name.get(&name)? })
    }

    pub(crate) fn declared_methods(&self, class: ClassId, name: Name) -> impl Iterator<Item = MethodId> {
        let indices = self.members(class).methods_by_name.get(&name);
        indices.into_iter().flatten().map(move |&index| MethodId { class, index })
    }

    /// The field that a unit initializes.
    pub(crate) fn field_of(&self, class: ClassId, unit: Unit) -> Option<FieldId> {
        let declaration = &self.source(class)?.declaration;
        let name = match (unit, declaration.member(unit)) {
            (Unit::EnumConstant(index), _) => declaration.syntax.constants[index].name,
            (_, Some(Member::Field(field))) => field.name,
            _ => return None,
        };
        self.declared_field(class, name.name)
    }

    /// The method that a unit is the body of.
    pub(crate) fn method_of(&self, class: ClassId, unit: Unit) -> Option<MethodId> {
        let Member::Method(method) = self.source(class)?.declaration.member(unit)? else { return None };
        let name = if method.kind == MethodKind::Method { method.name.name } else { name!("<init>") };
        self.declared_methods(class, name).find(|&it| self.method(it).origin == MethodOrigin::Declared(unit))
    }

    pub(super) fn binary_field(&self, field: FieldId) -> Option<&model::Field> {
        match (&self.symbol(field.class).definition, self.field(field).origin) {
            (Definition::Binary(class), FieldOrigin::Binary(index)) => class.fields.get(index),
            _ => None,
        }
    }

    pub(super) fn binary_method(&self, method: MethodId) -> Option<&model::Method> {
        match (&self.symbol(method.class).definition, self.method(method).origin) {
            (Definition::Binary(class), MethodOrigin::Binary(index)) => class.methods.get(index),
            _ => None,
        }
    }

    fn binary_field_signature(&self, field: FieldId) -> Option<Name> {
        match (&self.symbol(field.class).definition, self.field(field).origin) {
            (Definition::Binary(class), FieldOrigin::Binary(index)) => class.signature(Annotated::Field(index)),
            _ => None,
        }
    }

    pub(super) fn binary_method_signature(&self, method: MethodId) -> Option<Name> {
        match (&self.symbol(method.class).definition, self.method(method).origin) {
            (Definition::Binary(class), MethodOrigin::Binary(index)) => class.signature(Annotated::Method(index)),
            _ => None,
        }
    }

    pub(crate) fn field_syntax(&self, field: FieldId) -> Option<&ast::FieldDecl> {
        let FieldOrigin::Declared(unit) = self.field(field).origin else { return None };
        match self.source(field.class)?.declaration.member(unit)? {
            Member::Field(syntax) => Some(syntax),
            _ => None,
        }
    }

    pub(crate) fn method_syntax(&self, method: MethodId) -> Option<&ast::MethodDecl> {
        let MethodOrigin::Declared(unit) = self.method(method).origin else { return None };
        match self.source(method.class)?.declaration.member(unit)? {
            Member::Method(syntax) => Some(syntax),
            _ => None,
        }
    }

    /// The parameters of a source method as written, or as a record's header gives them.
    pub(crate) fn parameter_syntax(&self, method: MethodId) -> &[ast::Parameter] {
        let Some(source) = self.source(method.class) else { return &[] };
        match self.method_syntax(method) {
            Some(syntax) => written_parameters(&source.declaration.syntax, syntax),
            None if self.method(method).is_constructor() => &source.declaration.syntax.components,
            None => &[],
        }
    }

    pub(crate) fn method_scope(&self, method: MethodId) -> Option<Scope> {
        let place = if self.method(method).is_static() { Place::Static } else { Place::Instance };
        Some(Scope { method: Some(method.index), ..self.source(method.class)?.scope(method.class, place) })
    }

    pub(crate) fn field_type(&self, field: FieldId) -> &Type {
        cached(&self.field(field).facts().ty, || self.resolve_field_type(field).unwrap_or(Type::Unknown))
    }

    fn resolve_field_type(&self, field: FieldId) -> Option<Type> {
        if let Some(binary) = self.binary_field(field) {
            let read = |text| SignatureReader::new(self, field.class, text).ty();
            return self.binary_field_signature(field).and_then(read).or_else(|| read(binary.descriptor));
        }
        let source = self.source(field.class)?;
        let written = match self.field(field).origin {
            FieldOrigin::Declared(Unit::EnumConstant(_)) => return Some(Type::raw(field.class)),
            FieldOrigin::Component(index) => &source.declaration.syntax.components[index].ty,
            _ => &self.field_syntax(field)?.ty,
        };
        Some(self.resolve_type(&source.scope(field.class, Place::Instance), written, &mut Notes::default()))
    }

    pub(crate) fn field_descriptor(&self, field: FieldId) -> Name {
        *cached(&self.field(field).facts().descriptor, || match self.binary_field(field) {
            Some(binary) => binary.descriptor,
            None => self.descriptor(self.field_type(field)),
        })
    }

    pub(crate) fn signature(&self, method: MethodId) -> &Signature {
        cached(&self.method(method).facts().signature, || {
            let signature = match self.source(method.class) {
                Some(source) => self.source_signature(method, source),
                None => self.binary_signature(method),
            };
            signature.unwrap_or(Signature { parameters: Vec::new(), result: Type::Unknown })
        })
    }

    fn binary_signature(&self, method: MethodId) -> Option<Signature> {
        SignatureReader::of_method(self, method).and_then(SignatureReader::signature).or_else(|| {
            let descriptor = self.binary_method(method)?.descriptor;
            let mut signature = SignatureReader::new(self, method.class, descriptor).signature()?;
            let takes_outer = self.method(method).is_constructor() && self.inner_member_of(method.class).is_some();
            if takes_outer && !signature.parameters.is_empty() {
                signature.parameters.remove(0);
            }
            Some(signature)
        })
    }

    fn source_signature(&self, method: MethodId, source: &SourceClass) -> Option<Signature> {
        let scope = self.method_scope(method)?;
        let resolve = |ty| self.resolve_type(&scope, ty, &mut Notes::default());
        let written = || self.parameter_syntax(method).iter().map(|parameter| resolve(&parameter.ty)).collect();
        let (parameters, result) = match self.method(method).origin {
            MethodOrigin::Binary(_) => return None,
            MethodOrigin::Declared(_) => (written(), resolve(&self.method_syntax(method)?.result)),
            MethodOrigin::ImplicitConstructor => match source.creation.get() {
                None => (written(), Type::VOID),
                Some(creation) => {
                    let inherited = creation.constructor.map(|it| self.erased_parameters(&creation.supertype, it));
                    (creation.qualifier.iter().cloned().chain(inherited.into_iter().flatten()).collect(), Type::VOID)
                }
            },
            MethodOrigin::Values => (Vec::new(), Type::array(Type::raw(method.class))),
            MethodOrigin::ValueOf => (vec![self.string()], Type::raw(method.class)),
            MethodOrigin::Accessor(index) => (Vec::new(), resolve(&source.declaration.syntax.components[index].ty)),
            MethodOrigin::Record(RecordMethod::ToString) => (Vec::new(), self.string()),
            MethodOrigin::Record(RecordMethod::HashCode) => (Vec::new(), Type::INT),
            MethodOrigin::Record(RecordMethod::Equals) => (vec![self.object()], Type::BOOLEAN),
        };
        Some(Signature { parameters, result })
    }

    /// For a constructor of a local class this binds the whole class, so binding must not ask for it.
    pub(crate) fn method_descriptor(&self, method: MethodId) -> Name {
        *cached(&self.method(method).facts().descriptor, || {
            if let Some(binary) = self.binary_method(method) {
                return binary.descriptor;
            }
            let Signature { parameters, result } = self.signature(method);
            if !self.method(method).is_constructor() {
                return self.descriptor_of(parameters, result);
            }
            let leading = match self.outer_instance(method.class) {
                Some(outer) => vec![Type::raw(outer)],
                None if self.symbol(method.class).flags.contains(Flags::ENUM) => vec![self.string(), Type::INT],
                None => Vec::new(),
            };
            let captured = self.captures(method.class).iter().map(|variable| &variable.ty);
            self.descriptor_of(leading.iter().chain(parameters).chain(captured), &Type::VOID)
        })
    }
}
