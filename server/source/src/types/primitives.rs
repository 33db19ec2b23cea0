//! The primitive types and the conversions between them.

use model::descriptor::PRIMITIVES;
use model::ir::UnaryOp;
use model::{Constant, arithmetic};
use syntax::ast::Primitive;

/// In the order of [`PRIMITIVES`].
pub(crate) const ALL_PRIMITIVES: [Primitive; 9] = {
    use Primitive::*;
    [Boolean, Byte, Char, Short, Int, Long, Float, Double, Void]
};

pub(crate) trait PrimitiveExt: Copy {
    fn letter(self) -> u8;
    fn keyword(self) -> &'static str;
    fn box_name(self) -> &'static str;
    fn is_numeric(self) -> bool;
    fn is_integral(self) -> bool;
    /// Identity or a widening conversion (JLS 5.1.2).
    fn widens_to(self, other: Primitive) -> bool;
    /// Numeric promotion (JLS 5.6).
    fn promoted_with(self, other: Primitive) -> Primitive;
    /// The JVM's operations for a cast; `None` if there is no such cast.
    fn conversion(self, to: Primitive) -> Option<[Option<UnaryOp>; 2]>;
    fn convert(self, value: &Constant, to: Primitive) -> Option<Constant>;
}

impl PrimitiveExt for Primitive {
    fn letter(self) -> u8 {
        PRIMITIVES[self as usize].0
    }

    fn keyword(self) -> &'static str {
        PRIMITIVES[self as usize].1
    }

    fn box_name(self) -> &'static str {
        PRIMITIVES[self as usize].2
    }

    fn is_numeric(self) -> bool {
        !matches!(self, Primitive::Boolean | Primitive::Void)
    }

    fn is_integral(self) -> bool {
        self.is_numeric() && !matches!(self, Primitive::Float | Primitive::Double)
    }

    fn widens_to(self, other: Primitive) -> bool {
        let involves_char = other == Primitive::Char || (self, other) == (Primitive::Char, Primitive::Short);
        self == other || self.is_numeric() && other.is_numeric() && !involves_char && (self as u8) < other as u8
    }

    fn promoted_with(self, other: Primitive) -> Primitive {
        ALL_PRIMITIVES[(self as usize).max(other as usize).max(Primitive::Int as usize)]
    }

    fn conversion(self, to: Primitive) -> Option<[Option<UnaryOp>; 2]> {
        if self != to && !(self.is_numeric() && to.is_numeric()) {
            return None;
        }
        let computed = |primitive: Primitive| primitive.promoted_with(Primitive::Int);
        let resize = (computed(self) != computed(to)).then_some(match to {
            Primitive::Long => UnaryOp::ToLong,
            Primitive::Float => UnaryOp::ToFloat,
            Primitive::Double => UnaryOp::ToDouble,
            _ => UnaryOp::ToInt,
        });
        let truncate = match to {
            _ if self.widens_to(to) => None,
            Primitive::Byte => Some(UnaryOp::ToByte),
            Primitive::Char => Some(UnaryOp::ToChar),
            Primitive::Short => Some(UnaryOp::ToShort),
            _ => None,
        };
        Some([resize, truncate])
    }

    fn convert(self, value: &Constant, to: Primitive) -> Option<Constant> {
        self.conversion(to)?.into_iter().flatten().try_fold(value.clone(), |value, op| arithmetic::unary(op, &value))
    }
}
