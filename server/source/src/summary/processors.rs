//! What annotation processors and build steps may do to a class. Lombok's changes are known by its annotations.

use model::Span;
use syntax::ast::{self, Member};

use crate::SourceFile;

const OF_THE_LANGUAGE: [&str; 5] = ["Override", "Deprecated", "SuppressWarnings", "SafeVarargs", "FunctionalInterface"];
const ADD_METHODS: [&str; 12] = [
    "Getter",
    "Setter",
    "With",
    "WithBy",
    "Data",
    "Value",
    "ToString",
    "EqualsAndHashCode",
    "Delegate",
    "Builder",
    "SuperBuilder",
    "StandardException",
];

#[derive(Clone, Copy, Default)]
pub(super) struct Changes {
    pub may_add_members: bool,
    /// Lombok adds methods, which may override inherited ones.
    pub adds_methods: bool,
    /// A call that binds to a written constructor with parameters may be for a generated one.
    pub adds_constructors: bool,
    /// A private constructor takes the place of the default one.
    pub hides_constructor: bool,
    /// Some field initializers do not run where they are written.
    pub moves_initializers: bool,
}

impl Changes {
    pub fn of(file: &SourceFile, class: &ast::TypeDecl) -> Changes {
        let of_members = class.body.members.iter().filter_map(|member| match member {
            Member::Field(field) => Some(&field.modifiers),
            Member::Method(method) => Some(&method.modifiers),
            Member::Initializer(_) | Member::Type(_) => None,
        });
        let is_lombok = |path: &[ast::Ident]| path.first().is_some_and(|first| first.name == "lombok");
        let mut changes = Changes::default();
        for annotation in of_members.chain([&class.modifiers]).flat_map(|modifiers| &modifiers.annotations) {
            let Some(name) = annotation.name.last().map(|last| last.name.as_str()) else { continue };
            changes.may_add_members |= !OF_THE_LANGUAGE.contains(&name);
            if !is_lombok(&annotation.name) && !file.unit.imports.iter().any(|import| is_lombok(&import.path)) {
                continue;
            }
            let Span { start, end } = annotation.span;
            let text = file.text().get(start as usize..end as usize).unwrap_or_default();
            changes.adds_methods |= ADD_METHODS.contains(&name);
            changes.adds_constructors |= matches!(name, "AllArgsConstructor" | "RequiredArgsConstructor");
            changes.hides_constructor |= name.ends_with("ArgsConstructor") && text.contains("PRIVATE");
            changes.moves_initializers |=
                name == "UtilityClass" && has_instance_field(class) || name == "Getter" && text.contains("lazy");
        }
        changes
    }
}

fn has_instance_field(class: &ast::TypeDecl) -> bool {
    let is_instance = |field: &ast::FieldDecl| !field.modifiers.flags.contains(model::Flags::STATIC);
    class.body.members.iter().any(|member| matches!(member, Member::Field(field) if is_instance(field)))
}
