mod code;
mod declarations;
mod hard_input;
mod literals;
mod recovery;
mod walk;

use clinit_syntax::ast::{Member, TypeDecl};
use model::Span;

/// Valid Java 25 that uses every part of the grammar.
const GRAMMAR: &str = include_str!("Grammar.java");

fn whole(text: &str) -> Span {
    Span::new(0, text.len() as u32)
}

fn slice(text: &str, span: Span) -> &str {
    &text[span.start as usize..span.end as usize]
}

/// The file's types and members by name: `A{x f() B{}}`.
fn outline(text: &str) -> String {
    fn of_type(declaration: &TypeDecl) -> String {
        let constants = declaration.constants.iter().map(|constant| constant.name.name.to_string());
        let members = declaration.body.members.iter().map(|member| match member {
            Member::Field(field) => field.name.name.to_string(),
            Member::Method(method) => format!("{}()", method.name.name),
            Member::Initializer(_) => "{}".to_owned(),
            Member::Type(nested) => of_type(nested),
        });
        format!("{}{{{}}}", declaration.name.name, constants.chain(members).collect::<Vec<_>>().join(" "))
    }
    clinit_syntax::parse_file(text).types.iter().map(of_type).collect::<Vec<_>>().join(" ")
}
