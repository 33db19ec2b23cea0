//! The kinds of token.

use model::{Flags, Span};

use crate::ast::{BinaryOp, Primitive};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub(crate) kind: Kind,
    /// Whether an identifier differs from its text, by a Unicode escape or an ignorable character.
    pub(crate) is_disguised: bool,
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Token {
    pub(crate) fn span(self) -> Span {
        Span::new(self.start, self.end)
    }
}

/// Contextual keywords are identifiers. A `>` always stands alone; the parser joins `>>` and `>=`.
#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Ident, Number, Char, String, TextBlock, Primitive(Primitive),

    Abstract, Assert, Break, Case, Catch, Class, Continue, Default, Do, Else, Enum, Extends, False, Final, Finally,
    For, If, Implements, Import, Instanceof, Interface, Native, New, Null, Package, Private, Protected, Public,
    Return, Static, Strictfp, Super, Switch, Synchronized, This, Throw, Throws, Transient, True, Try, Volatile, While,

    LParen, RParen, LBrace, RBrace, LBracket, RBracket, Semicolon, Comma, Dot, Ellipsis, At, Colon, ColonColon,
    Question, Arrow, Bang, Tilde, PlusPlus, MinusMinus, Assign, Operator(BinaryOp), CompoundAssign(BinaryOp),

    Error, End,
}

impl Kind {
    pub(crate) const LESS: Kind = Kind::Operator(BinaryOp::Lt);
    pub(crate) const GREATER: Kind = Kind::Operator(BinaryOp::Gt);
    pub(crate) const AMPERSAND: Kind = Kind::Operator(BinaryOp::BitAnd);
    pub(crate) const BAR: Kind = Kind::Operator(BinaryOp::BitOr);
    pub(crate) const STAR: Kind = Kind::Operator(BinaryOp::Mul);
    pub(crate) const MINUS: Kind = Kind::Operator(BinaryOp::Sub);
    pub(crate) const PLUS: Kind = Kind::Operator(BinaryOp::Add);

    #[inline]
    pub(crate) fn of_word(word: &[u8]) -> Kind {
        match word {
            b"abstract" => Kind::Abstract,
            b"assert" => Kind::Assert,
            b"boolean" => Kind::Primitive(Primitive::Boolean),
            b"break" => Kind::Break,
            b"byte" => Kind::Primitive(Primitive::Byte),
            b"case" => Kind::Case,
            b"catch" => Kind::Catch,
            b"char" => Kind::Primitive(Primitive::Char),
            b"class" => Kind::Class,
            b"continue" => Kind::Continue,
            b"default" => Kind::Default,
            b"do" => Kind::Do,
            b"double" => Kind::Primitive(Primitive::Double),
            b"else" => Kind::Else,
            b"enum" => Kind::Enum,
            b"extends" => Kind::Extends,
            b"false" => Kind::False,
            b"final" => Kind::Final,
            b"finally" => Kind::Finally,
            b"float" => Kind::Primitive(Primitive::Float),
            b"for" => Kind::For,
            b"if" => Kind::If,
            b"implements" => Kind::Implements,
            b"import" => Kind::Import,
            b"instanceof" => Kind::Instanceof,
            b"int" => Kind::Primitive(Primitive::Int),
            b"interface" => Kind::Interface,
            b"long" => Kind::Primitive(Primitive::Long),
            b"native" => Kind::Native,
            b"new" => Kind::New,
            b"null" => Kind::Null,
            b"package" => Kind::Package,
            b"private" => Kind::Private,
            b"protected" => Kind::Protected,
            b"public" => Kind::Public,
            b"return" => Kind::Return,
            b"short" => Kind::Primitive(Primitive::Short),
            b"static" => Kind::Static,
            b"strictfp" => Kind::Strictfp,
            b"super" => Kind::Super,
            b"switch" => Kind::Switch,
            b"synchronized" => Kind::Synchronized,
            b"this" => Kind::This,
            b"throw" => Kind::Throw,
            b"throws" => Kind::Throws,
            b"transient" => Kind::Transient,
            b"true" => Kind::True,
            b"try" => Kind::Try,
            b"void" => Kind::Primitive(Primitive::Void),
            b"volatile" => Kind::Volatile,
            b"while" => Kind::While,
            _ => Kind::Ident,
        }
    }

    pub(crate) fn modifier(self) -> Option<Flags> {
        Some(match self {
            Kind::Abstract => Flags::ABSTRACT,
            Kind::Final => Flags::FINAL,
            Kind::Native => Flags::NATIVE,
            Kind::Private => Flags::PRIVATE,
            Kind::Protected => Flags::PROTECTED,
            Kind::Public => Flags::PUBLIC,
            Kind::Static => Flags::STATIC,
            Kind::Strictfp => Flags::STRICT,
            Kind::Synchronized => Flags::SYNCHRONIZED,
            Kind::Transient => Flags::TRANSIENT,
            Kind::Volatile => Flags::VOLATILE,
            _ => return None,
        })
    }

    pub(crate) fn is_literal(self) -> bool {
        use Kind::*;
        matches!(self, Number | Char | String | TextBlock | True | False | Null)
    }

    /// Whether this keyword can occur in an expression only inside braces.
    pub(crate) fn only_declares(self) -> bool {
        use Kind::*;
        matches!(self, Public | Protected | Private | Static | Abstract | Native | Transient | Volatile)
            || matches!(self, Enum | Interface | Import | Package)
    }
}
