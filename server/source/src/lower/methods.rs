//! Whole methods, constructors and static initializers.

use model::ir::Body;
use model::{Flags, Span};

use super::{Frame, Slot, body};
use crate::file::Unit;
use crate::symbols::{ClassId, MethodId, MethodOrigin};
use crate::tree::Tree;
use crate::types::Type;
use crate::{Binder, bind};

/// `span` is for the code that has no text of its own.
pub(crate) fn method(binder: &Binder, method: MethodId, span: Span) -> Option<Body> {
    body(binder, method.class, |frame| {
        let symbol = binder.method(method);
        if !symbol.is_static() {
            frame.allocate(Slot::This);
        }
        match symbol.origin {
            MethodOrigin::Binary(_) => return None,
            MethodOrigin::Declared(unit) => {
                let tree = binder.tree(method.class, unit).filter(|tree| !tree.findings.is_broken)?;
                frame.written(method, &tree, span)
            }
            MethodOrigin::ImplicitConstructor => {
                frame.written(method, &bind::implicit_constructor(binder, method)?, span)
            }
            MethodOrigin::Values => frame.clone_values(span),
            MethodOrigin::ValueOf => frame.value_of(span),
            MethodOrigin::Accessor(_) => frame.accessor(binder.declared_field(method.class, symbol.name)?, span),
            MethodOrigin::Record(kind) => frame.record_method(kind, binder.signature(method).parameters.len(), span),
        }
        Some(())
    })
}

pub(crate) fn class_initializer(binder: &Binder, class: ClassId, span: Span) -> Option<Body> {
    body(binder, class, |frame| {
        if binder.initializes_assertion_flag(class) {
            let flag = binder.assertion_field(class);
            if binder.is_interface(class) {
                // This read starts the helper class that holds an interface's flag.
                frame.code.top = frame.get_static(flag, span);
            } else {
                frame.store_assertion_status(flag, span);
            }
        }
        for ordinal in 0..binder.source(class)?.declaration.syntax.constants.len() {
            frame.inline(&*binder.tree(class, Unit::EnumConstant(ordinal))?);
        }
        if binder.is_enum_declaration(class) {
            frame.store_values(span);
        }
        frame.run_initializers(true);
        frame.end(&Type::VOID, span);
        Some(())
    })
}

impl Frame<'_> {
    fn written(&mut self, method: MethodId, tree: &Tree, span: Span) {
        let binder = self.binder;
        self.is_constructing = binder.method(method).is_constructor();
        if self.is_constructing && binder.symbol(self.class).flags.contains(Flags::ENUM) {
            let _name_and_ordinal = (self.code.register(), self.code.register());
        } else if self.is_constructing && binder.outer_instance(self.class).is_some() {
            self.allocate(Slot::Outer);
        }
        self.allocate_all(&tree.function.parameters);
        if self.is_constructing {
            self.allocate_all(binder.captures(self.class));
        }
        self.inline(tree);
        self.end(&tree.function.result, span);
    }

    /// Runs the field initializers and blocks of the class or of an instance. Enum constants are not among them.
    pub(super) fn run_initializers(&mut self, of_class: bool) {
        let (binder, class) = (self.binder, self.class);
        for unit in binder.steps(class, of_class).filter(|unit| matches!(unit, Unit::Member(_))) {
            if let Some(tree) = binder.tree(class, unit) {
                self.inline(&tree);
            }
        }
    }
}
