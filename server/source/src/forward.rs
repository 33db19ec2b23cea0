//! The reads of fields that javac rejects (JLS 8.3.3 and 8.9.2).
//!
//! The binder decides. A syntactic search comes first, so that nearly all files need no binding.

use std::sync::Arc;

use model::{Flags, ForwardReference, Name, Span};
use rustc_hash::FxHashMap;
use syntax::ast::{ExprKind, Member, MethodKind, StmtKind, TypeKind};

use crate::file::{Declaration, Unit};
use crate::local_classes::MAX_CLASS_NESTING;
use crate::symbols::{ClassId, FieldOrigin};
use crate::walk::{Code, Node};
use crate::{Binder, SourceFile};

/// The offset of each field's name, and whether the field is static.
type Fields = FxHashMap<Name, (u32, bool)>;

/// Collects the code that mentions a name which could be such a read.
struct Search<'a> {
    text: &'a str,
    suspects: Vec<Span>,
}

impl Search<'_> {
    /// `enumeration` holds the fields of the enum that `class` is a constant's body of.
    fn class(&mut self, class: &Declaration, enumeration: Option<&Fields>, depth: usize) {
        let fields = fields_of(class);
        let enumeration = enumeration.or((class.syntax.kind == TypeKind::Enum).then_some(&fields));
        for (unit, deferred) in class.units() {
            let is_static = class.is_static(unit);
            let (is_initializer, builds_instance) = match class.member(unit) {
                Some(Member::Method(method)) => (false, method.kind != MethodKind::Method),
                _ => (true, !is_static),
            };
            let statics = enumeration.filter(|_| builds_instance);
            let declares_classes = deferred.may_declare_classes && depth < MAX_CLASS_NESTING;
            if !is_initializer && statics.is_none() && !declares_classes {
                continue;
            }
            let own_start = match class.member(unit) {
                Some(Member::Field(field)) => field.name.span.start,
                _ => deferred.span.start,
            };
            let is_late = |name| fields.get(&name).is_some_and(|&field| field.0 >= own_start && field.1 == is_static);
            let is_enum_static = |name| statics.is_some_and(|fields| fields.get(&name).is_some_and(|field| field.1));
            let is_suspect = |node: Node| match node {
                Node::Expr(expression) => match &expression.kind {
                    ExprKind::Name(name) => is_initializer && is_late(name.name) || is_enum_static(name.name),
                    ExprKind::Select { name, .. } => is_enum_static(name.name),
                    _ => false,
                },
                Node::Stmt(_) => false,
            };
            let code = Code::parse(self.text, class, unit);
            // What did not parse may have declared a variable of the same name.
            if !code.has_errors && code.any(&is_suspect) {
                self.suspects.push(deferred.span);
            }
            if declares_classes {
                for node in code.roots() {
                    self.local_classes(node, depth + 1);
                }
                if let Unit::EnumConstant(index) = unit
                    && let Some(body) = &class.syntax.constants[index].body
                {
                    self.class(&Declaration::anonymous(body, body.span, body.span), Some(&fields), depth + 1);
                }
            }
        }
        for nested in &class.nested {
            self.class(nested, None, depth + 1);
        }
    }

    fn local_classes(&mut self, node: Node, depth: usize) {
        match node {
            Node::Stmt(statement) => {
                if let StmtKind::Type(class) = &statement.kind {
                    self.class(&Declaration::new((**class).clone()), None, depth);
                }
            }
            Node::Expr(expression) => {
                if let ExprKind::New(new) = &expression.kind
                    && let Some(body) = &new.body
                {
                    self.class(&Declaration::anonymous(body, body.span, body.span), None, depth);
                }
            }
        }
        node.children(&mut |child| self.local_classes(child, depth));
    }
}

fn fields_of(class: &Declaration) -> Fields {
    let constants = class.syntax.constants.iter().map(|constant| (constant.name, true));
    let fields = class.syntax.body.members.iter().filter_map(|member| match member {
        Member::Field(field) => {
            Some((field.name, class.is_interface() || field.modifiers.flags.contains(Flags::STATIC)))
        }
        _ => None,
    });
    constants.chain(fields).map(|(name, is_static)| (name.name, (name.span.start, is_static))).collect()
}

impl Binder {
    /// In source order.
    pub fn forward_references(&self, file: &Arc<SourceFile>) -> Vec<ForwardReference> {
        let mut search = Search { text: file.text(), suspects: Vec::new() };
        for class in &file.classes {
            search.class(class, None, 0);
        }
        let mut suspects = search.suspects;
        if suspects.is_empty() {
            return Vec::new();
        }
        suspects.sort_unstable();
        let holds_suspect = |code: syntax::ast::Deferred| {
            suspects
                .get(suspects.partition_point(|it| it.start < code.span.start))
                .is_some_and(|&it| code.span.contains(it))
        };
        let mut found = Vec::new();
        for class in self.top_level_classes(file).flat_map(|class| self.classes_under(class, &holds_suspect)) {
            let units = self.source(class).into_iter().flat_map(|source| source.declaration.units());
            let units = units.filter(|(_, code)| suspects.binary_search(&code.span).is_ok());
            found.extend(units.flat_map(|(unit, _)| self.illegal_reads(class, unit).unwrap_or_default()));
        }
        found.sort_by_key(|reference| reference.read);
        found.dedup_by_key(|reference| reference.read);
        found
    }

    fn illegal_reads(&self, class: ClassId, unit: Unit) -> Option<Vec<ForwardReference>> {
        let tree = self.tree(class, unit)?;
        let references = tree.findings.illegal_reads.iter().filter_map(|&(kind, id, read)| {
            let field = self.field(id);
            matches!(field.origin, FieldOrigin::Declared(_)).then(|| ForwardReference {
                kind,
                class: self.symbol(id.class).name,
                field: field.name,
                read,
                declaration: field.span,
            })
        });
        Some(references.collect())
    }
}
