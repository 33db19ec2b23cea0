//! The class or constant that the name under a cursor denotes.

use std::sync::Arc;

use model::{Name, Span};
use syntax::ast::{self, Member};

use crate::file::Unit;
use crate::scope::{Notes, Place, Scope};
use crate::symbols::{ClassId, FieldId};
use crate::{Binder, SourceFile, bind};

impl Binder {
    /// The span of the type name at `offset`, and the class that it denotes or declares.
    pub fn type_at(&self, file: &Arc<SourceFile>, offset: u32) -> Option<(Span, Name)> {
        let imported = file.unit.imports.iter().find_map(|import| {
            let index = import.path.iter().position(|part| part.span.touches(offset))?;
            Some((import.path[index].span, self.canonical_class(self.file_id(file), &import.path[..=index])?))
        });
        let (span, class) =
            imported.or_else(|| self.top_level_classes(file).find_map(|class| self.type_in(class, offset)))?;
        self.exists(class).then(|| (span, self.symbol(class).name))
    }

    /// The span of the constant's name at `offset`, the class that declares it, and its simple name.
    pub fn constant_at(&self, file: &Arc<SourceFile>, offset: u32) -> Option<(Span, Name, Name)> {
        let (span, field) = self.top_level_classes(file).find_map(|class| self.constant_in(class, offset))?;
        Some((span, self.symbol(field.class).name, self.field(field).name))
    }

    fn constant_in(&self, class: ClassId, offset: u32) -> Option<(Span, FieldId)> {
        let source = self.source(class).filter(|source| source.declaration.syntax.span.touches(offset))?;
        if let Some(found) = self.member_classes(class).find_map(|member| self.constant_in(member, offset)) {
            return Some(found);
        }
        let (unit, _) = source.declaration.units().find(|(_, code)| code.span.touches(offset))?;
        let in_local_class = self.classes_in(class, unit).into_iter().find_map(|local| self.constant_in(local, offset));
        in_local_class.or_else(|| bind::unit(self, class, source, unit, Some(offset)).findings.notes.constant_at_cursor)
    }

    fn type_in(&self, class: ClassId, offset: u32) -> Option<(Span, ClassId)> {
        let source = self.source(class).filter(|source| source.declaration.syntax.span.touches(offset))?;
        let syntax = &source.declaration.syntax;
        if syntax.name.span.touches(offset) && source.creation.get().is_none() && syntax.kind != ast::TypeKind::Implicit
        {
            return Some((syntax.name.span, class));
        }
        let among = |scope: Scope, types: &mut dyn Iterator<Item = &ast::Type>| {
            let mut notes = Notes { cursor: Some(offset), ..Notes::default() };
            for ty in types.filter(|ty| ty.span().touches(offset)) {
                self.resolve_type(&scope, ty, &mut notes);
            }
            notes.at_cursor
        };
        let bounds = |parameters: &'_ [ast::TypeParameter]| {
            parameters.iter().flat_map(|it| it.bounds.clone()).collect::<Vec<_>>()
        };
        let inside = || source.scope(class, Place::Instance);
        let in_member = |(index, member): (usize, &Member)| match member {
            Member::Field(field) => among(inside(), &mut [&field.ty].into_iter()),
            Member::Method(method) if method.span.touches(offset) => {
                let scope = self.method_scope(self.method_of(class, Unit::Member(index))?)?;
                let (bounds, parameters) = (bounds(&method.type_parameters), method.parameters.iter().map(|it| &it.ty));
                among(scope, &mut parameters.chain([&method.result]).chain(&method.throws).chain(&bounds))
            }
            _ => None,
        };
        let in_code = || {
            let (unit, _) = source.declaration.units().find(|(_, code)| code.span.touches(offset))?;
            let in_local_class = self.classes_in(class, unit).into_iter().find_map(|local| self.type_in(local, offset));
            in_local_class.or_else(|| bind::unit(self, class, source, unit, Some(offset)).findings.notes.at_cursor)
        };
        let class_bounds = bounds(&syntax.type_parameters);
        let mut header = syntax.superclass.iter().chain(&syntax.interfaces).chain(&syntax.permits).chain(&class_bounds);
        among(source.scope(class, Place::Header), &mut header)
            .or_else(|| among(inside(), &mut syntax.components.iter().map(|component| &component.ty)))
            .or_else(|| syntax.body.members.iter().enumerate().find_map(in_member))
            .or_else(|| self.member_classes(class).find_map(|member| self.type_in(member, offset)))
            .or_else(in_code)
    }
}
