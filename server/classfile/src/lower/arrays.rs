//! Constants, and array initializers that hold nothing else.

use model::ir::UnaryOp;
use model::{Constant, Name, arithmetic, descriptor};

use crate::raw::{Instruction, Pool, Shuffle};

pub(super) struct ConstantArray {
    pub class: Name,
    pub elements: Box<[Constant]>,
}

/// The number, string or null that an instruction pushes.
pub(super) fn constant(pool: &Pool, instruction: Instruction) -> Option<Constant> {
    Some(match instruction {
        Instruction::Null => Constant::Null,
        Instruction::Int(value) => Constant::Int(value),
        Instruction::Long(value) => Constant::Long(value.into()),
        Instruction::Float(value) => Constant::Float(value.into()),
        Instruction::Double(value) => Constant::Double(value.into()),
        Instruction::Constant { index, .. } => return pool.constant(index),
        _ => return None,
    })
}

/// The class of the array that `newarray` or `anewarray` makes.
pub(super) fn class_of(pool: &Pool, instruction: Instruction) -> Option<Name> {
    match instruction {
        Instruction::NewPrimitiveArray(class) => Some(Name::new(class)),
        Instruction::NewObjectArray(element) => pool.array_of(element).ok(),
        _ => None,
    }
}

/// Matches `length; newarray` and then `dup; index; constant; store` for each element, and gives what follows too.
pub(super) fn constant_array<'a, 'code>(
    pool: &Pool,
    code: &'a [Instruction<'code>],
) -> Option<(ConstantArray, &'a [Instruction<'code>])> {
    let [Instruction::Int(length @ 1..), allocation, rest @ ..] = code else { return None };
    let class = class_of(pool, *allocation)?;
    let (stores, rest) = rest.split_at_checked(*length as usize * 4)?;
    let elements = stores.chunks_exact(4).zip(0..).map(|(store, position)| match *store {
        [
            Instruction::Shuffle(Shuffle::Dup { top: 1, under: 0 }),
            Instruction::Int(index),
            value,
            Instruction::ArrayStore(_),
        ] if index == position => stored(&class[1..], constant(pool, value)?),
        _ => None,
    });
    Some((ConstantArray { class, elements: elements.collect::<Option<_>>()? }, rest))
}

/// What an element of this type holds once `value` is stored in it; `None` if the store may fail.
fn stored(element: &str, value: Constant) -> Option<Constant> {
    match (element, &value) {
        ("B", Constant::Int(_)) => arithmetic::unary(UnaryOp::ToByte, &value),
        ("C", Constant::Int(_)) => arithmetic::unary(UnaryOp::ToChar, &value),
        ("S", Constant::Int(_)) => arithmetic::unary(UnaryOp::ToShort, &value),
        ("Z", Constant::Int(0 | 1))
        | ("I", Constant::Int(_))
        | ("J", Constant::Long(_))
        | ("F", Constant::Float(_))
        | ("D", Constant::Double(_))
        | ("Ljava/lang/String;" | "Ljava/lang/Object;", Constant::String(_)) => Some(value),
        (_, Constant::Null) if descriptor::is_reference(element) => Some(value),
        _ => None,
    }
}
