//! Finds declarations in the syntax tree, and cuts a field out of one.

use model::{Flags, Span};
use syntax::ast::{ClassBody, FieldDecl, Member, TypeDecl, TypeKind};

use super::layout;
use crate::ide::slice;
use crate::tokens::Token;

/// The innermost class whose body holds `span`. A local or anonymous one comes back as a plain class.
pub fn class_around(text: &str, span: Span) -> Option<TypeDecl> {
    const HEADER: &str = "class A";
    let body = *layout::braces_around(text, span).first()?;
    let declared = named_classes_around(text, span).pop().filter(|class| class.body.span == body);
    declared.or_else(|| {
        let padding = " ".repeat((body.start as usize).checked_sub(HEADER.len())?);
        syntax::parse_file(&format!("{HEADER}{padding}{}", slice(text, body))).types.pop()
    })
}

/// The top-level and member classes around a span, outermost first.
pub fn named_classes_around(text: &str, span: Span) -> Vec<TypeDecl> {
    let outermost = syntax::parse_file(text).types.into_iter().find(|class| class.span.contains(span));
    let inner = |class: &TypeDecl| match member_around(&class.body, span) {
        Some(Member::Type(inner)) => Some((**inner).clone()),
        _ => None,
    };
    std::iter::successors(outermost, inner).collect()
}

pub fn member_around(body: &ClassBody, span: Span) -> Option<&Member> {
    body.members.iter().find(|member| extent(member).contains(span))
}

pub fn extent(member: &Member) -> Span {
    match member {
        Member::Field(field) => field.span,
        Member::Method(method) => method.span,
        Member::Initializer(block) => block.span,
        Member::Type(class) => class.span,
    }
}

/// The fields and blocks that run with the field of this name: the static ones, or those of an instance.
pub fn initializers(class: &TypeDecl, name: Span) -> Vec<Member> {
    let in_interface = matches!(class.kind, TypeKind::Interface | TypeKind::Annotation);
    let is_static = |field: &FieldDecl| in_interface || field.modifiers.flags.contains(Flags::STATIC);
    let wanted = field_named(&class.body, name).map(is_static);
    let runs_with_it = |member: &&Member| match member {
        Member::Field(field) => Some(is_static(field)) == wanted,
        Member::Initializer(block) => Some(block.is_static) == wanted,
        Member::Method(_) | Member::Type(_) => false,
    };
    class.body.members.iter().filter(runs_with_it).cloned().collect()
}

/// What runs of a member: a block, or a variable from its name to the end of its initializer.
pub fn step_span(member: &Member) -> Span {
    match member {
        Member::Field(field) => {
            Span::new(field.name.span.start, field.initializer.map_or(field.name.span, |value| value.span).end)
        }
        other => extent(other),
    }
}

pub fn fields(body: &ClassBody) -> impl DoubleEndedIterator<Item = &FieldDecl> {
    body.members.iter().filter_map(|member| match member {
        Member::Field(field) => Some(field),
        _ => None,
    })
}

pub fn field_named(body: &ClassBody, name: Span) -> Option<&FieldDecl> {
    fields(body).find(|field| field.name.span == name)
}

/// The variables that one declaration, such as `int a, b;`, declares.
pub struct Declaration<'a> {
    text: &'a str,
    pub variables: Vec<&'a FieldDecl>,
    pub span: Span,
}

impl<'a> Declaration<'a> {
    pub fn of(text: &'a str, body: &'a ClassBody, field: &FieldDecl) -> Declaration<'a> {
        Declaration {
            text,
            variables: fields(body).filter(|other| other.span == field.span).collect(),
            span: field.span,
        }
    }

    /// The declaration with only these of its variables. With all of them its comments stay in place;
    /// otherwise those of the kept variables go above it.
    pub fn with_only(&self, keep: impl Fn(&FieldDecl) -> bool) -> Option<String> {
        let kept: Vec<_> = (0..self.variables.len()).filter(|&index| keep(self.variables[index])).collect();
        if kept.len() == self.variables.len() {
            return Some(slice(self.text, layout::with_comments(self.text, self.span)).to_owned());
        }
        let head = slice(self.text, Span::new(self.span.start, self.variables[0].name.span.start));
        let new_line = format!("\n{}", layout::indent(self.text, self.span.start));
        let comments = kept.iter().flat_map(|&index| self.comments(index));
        let comments: String = comments.map(|comment| format!("{comment}{new_line}")).collect();
        let declarators: Vec<_> = kept.into_iter().map(|index| slice(self.text, self.declarator(index))).collect();
        (!declarators.is_empty()).then(|| format!("{comments}{head}{};", declarators.join(", ")))
    }

    /// What a part of the declaration replaces: all of it, with the comment at the end of its line.
    pub fn replaced(&self) -> Span {
        Span::new(self.span.start, layout::with_comments(self.text, self.span).end)
    }

    /// `b[] = {1}` in `int a, b[] = {1};`
    fn declarator(&self, index: usize) -> Span {
        let start = self.variables[index].name.span.start;
        let limit = self.variables.get(index + 1).map_or(self.span.end, |next| next.name.span.start);
        let code = layout::tokens_in(self.text, Span::new(start, limit)).filter(|token| !token.is_comment());
        let end = code.filter(|token| !matches!(token.text, "," | ";")).last();
        Span::new(start, end.map_or(start, |token| token.end() as u32))
    }

    /// The comments around a variable. One that follows another variable on its line belongs to that one.
    fn comments(&self, index: usize) -> impl Iterator<Item = &'a str> {
        let border = |next: usize| match self.variables.get(next) {
            None => self.replaced().end,
            Some(first) if next == 0 => first.name.span.start,
            Some(field) => {
                let gap = Span::new(self.declarator(next - 1).end, field.name.span.start);
                let line_end = layout::line_end(self.text, gap.start) as usize;
                let on_line = layout::tokens_in(self.text, gap).take_while(|token| token.start < line_end);
                on_line.last().map_or(gap.start, |token| token.end() as u32)
            }
        };
        let (text, own) = (self.text, self.declarator(index));
        let around = [Span::new(border(index), own.start), Span::new(own.end, border(index + 1))];
        let tokens = around.into_iter().flat_map(move |span| layout::tokens_in(text, span));
        tokens.filter(Token::is_comment).map(|comment| comment.text)
    }
}
