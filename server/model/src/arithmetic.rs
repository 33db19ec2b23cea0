//! Java's arithmetic, shared by constant folding and the machine.

use std::cmp::Ordering;

use crate::Constant::{self, Double, Float, Int, Long};
use crate::ir::{BinaryOp, Comparison, UnaryOp};

macro_rules! integral {
    ($make:ident, $unsigned:ty, $op:expr, $left:expr, $right:expr) => {
        match $op {
            BinaryOp::Add => $make($left.wrapping_add($right)),
            BinaryOp::Sub => $make($left.wrapping_sub($right)),
            BinaryOp::Mul => $make($left.wrapping_mul($right)),
            BinaryOp::Div | BinaryOp::Rem if $right == 0 => return None,
            BinaryOp::Div => $make($left.wrapping_div($right)),
            BinaryOp::Rem => $make($left.wrapping_rem($right)),
            BinaryOp::And => $make($left & $right),
            BinaryOp::Or => $make($left | $right),
            BinaryOp::Xor => $make($left ^ $right),
            BinaryOp::Shl => $make($left.wrapping_shl($right as u32)),
            BinaryOp::Shr => $make($left.wrapping_shr($right as u32)),
            BinaryOp::Ushr => $make(($left as $unsigned).wrapping_shr($right as u32) as _),
            BinaryOp::CompareLess | BinaryOp::CompareGreater => Int($left.cmp(&$right) as i32),
        }
    };
}

macro_rules! floating {
    ($make:ident, $op:expr, $left:expr, $right:expr) => {
        match $op {
            BinaryOp::Add => $make($left + $right),
            BinaryOp::Sub => $make($left - $right),
            BinaryOp::Mul => $make($left * $right),
            BinaryOp::Div => $make($left / $right),
            BinaryOp::Rem => $make($left % $right),
            BinaryOp::CompareLess => Int($left.partial_cmp(&$right).map_or(-1, |order| order as i32)),
            BinaryOp::CompareGreater => Int($left.partial_cmp(&$right).map_or(1, |order| order as i32)),
            _ => return None,
        }
    };
}

/// `None` for an integer division by zero, and for operands that the operation does not take.
#[inline]
pub fn binary(op: BinaryOp, left: &Constant, right: &Constant) -> Option<Constant> {
    Some(match (left, right) {
        (&Int(left), &Int(right)) => integral!(Int, u32, op, left, right),
        (&Long(left), &Long(right)) => integral!(Long, u64, op, left, right),
        (&Long(left), &Int(distance)) => integral!(Long, u64, op, left, i64::from(distance)),
        (&Float(left), &Float(right)) => floating!(Float, op, left, right),
        (&Double(left), &Double(right)) => floating!(Double, op, left, right),
        _ => return None,
    })
}

/// `None` unless the operand is a number.
#[inline]
pub fn unary(op: UnaryOp, value: &Constant) -> Option<Constant> {
    macro_rules! apply {
        ($value:expr, $negated:expr) => {
            match op {
                UnaryOp::Neg => $negated,
                UnaryOp::ToByte => Int($value as i32 as i8 as i32),
                UnaryOp::ToChar => Int($value as i32 as u16 as i32),
                UnaryOp::ToShort => Int($value as i32 as i16 as i32),
                UnaryOp::ToInt => Int($value as i32),
                UnaryOp::ToLong => Long($value as i64),
                UnaryOp::ToFloat => Float($value as f32),
                UnaryOp::ToDouble => Double($value as f64),
            }
        };
    }
    Some(match *value {
        Int(value) => apply!(value, Int(value.wrapping_neg())),
        Long(value) => apply!(value, Long(value.wrapping_neg())),
        Float(value) => apply!(value, Float(-value)),
        Double(value) => apply!(value, Double(-value)),
        Constant::Null | Constant::String(_) => return None,
    })
}

impl Comparison {
    pub fn holds(self, order: Ordering) -> bool {
        match self {
            Comparison::Eq => order.is_eq(),
            Comparison::Ne => order.is_ne(),
            Comparison::Lt => order.is_lt(),
            Comparison::Ge => order.is_ge(),
            Comparison::Gt => order.is_gt(),
            Comparison::Le => order.is_le(),
        }
    }

    pub fn negated(self) -> Comparison {
        match self {
            Comparison::Eq => Comparison::Ne,
            Comparison::Ne => Comparison::Eq,
            Comparison::Lt => Comparison::Ge,
            Comparison::Ge => Comparison::Lt,
            Comparison::Gt => Comparison::Le,
            Comparison::Le => Comparison::Gt,
        }
    }
}

/// `Double.toString`, as Java 19 and later print it.
pub fn double_to_string(value: f64) -> String {
    floating_to_string(value, format!("{value:?}"), format!("{value:E}"))
}

/// `Float.toString`, as Java 19 and later print it.
pub fn float_to_string(value: f32) -> String {
    floating_to_string(value.into(), format!("{value:?}"), format!("{value:E}"))
}

fn floating_to_string(value: f64, plain: String, scientific: String) -> String {
    if value.is_nan() {
        "NaN".into()
    } else if value.is_infinite() {
        if value < 0.0 { "-Infinity" } else { "Infinity" }.into()
    } else if value == 0.0 || (1e-3..1e7).contains(&value.abs()) {
        plain
    } else if scientific.contains('.') {
        scientific
    } else {
        scientific.replace('E', ".0E")
    }
}

/// Whether [`to_text`] gives what this version of Java prints. Before 19 it printed needless digits for some large
/// numbers and small powers of two. Every version prints two digits of the least numbers, where one would do.
pub fn has_known_text(value: &Constant, java: u16) -> bool {
    let (size, is_subnormal, is_power_of_two, limit) = match *value {
        Float(value) => (f64::from(value.abs()), value.is_subnormal(), value.to_bits() << 9 == 0, 1e7),
        Double(value) => (value.abs(), value.is_subnormal(), value.to_bits() << 12 == 0, 1e15),
        _ => return true,
    };
    let is_plain = size == 0.0 || !size.is_finite() || (1e-3..limit).contains(&size);
    is_plain || !is_subnormal && (java >= 19 || (1e-12..1e-3).contains(&size) && !is_power_of_two)
}

/// String conversion (JLS 5.1.11) of a constant whose type descriptor starts with `descriptor`.
pub fn to_text(value: &Constant, descriptor: u8) -> Vec<u16> {
    let text = match *value {
        Constant::String(ref units) => return units.to_vec(),
        Int(unit) if descriptor == b'C' => return vec![unit as u16],
        Int(truth) if descriptor == b'Z' => (truth != 0).to_string(),
        Int(value) => value.to_string(),
        Long(value) => value.to_string(),
        Float(value) => float_to_string(value),
        Double(value) => double_to_string(value),
        Constant::Null => "null".into(),
    };
    text.encode_utf16().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_wrap_and_mask_shift_distances() {
        assert_eq!(binary(BinaryOp::Div, &Int(i32::MIN), &Int(-1)), Some(Int(i32::MIN)));
        assert_eq!(binary(BinaryOp::Shl, &Int(1), &Int(33)), Some(Int(2)));
        assert_eq!(binary(BinaryOp::Ushr, &Long(-1), &Int(-1)), Some(Long(1)));
        assert_eq!(binary(BinaryOp::Rem, &Int(1), &Int(0)), None);
    }

    #[test]
    fn narrowing_goes_through_int() {
        assert_eq!(unary(UnaryOp::ToByte, &Double(1e20)), Some(Int(-1)));
        assert_eq!(unary(UnaryOp::ToInt, &Float(f32::NAN)), Some(Int(0)));
    }

    #[test]
    fn floating_values_print_as_in_java() {
        let printed = [1.0, 1e7, 1.5e-4, -0.0, 0.001].map(double_to_string);
        assert_eq!(printed, ["1.0", "1.0E7", "1.5E-4", "-0.0", "0.001"]);
    }
}
