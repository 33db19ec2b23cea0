//! Bytecode instructions (JVMS 6.5), grouped by what they do. Branch targets are absolute offsets.

use std::ops::Range;

use model::descriptor;
use model::ir::{BinaryOp, Comparison, InvokeKind, UnaryOp};

use super::Reader;
use crate::error::{Result, bail, ensure};

/// A computational type (JVMS 2.11.1).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Int,
    Long,
    Float,
    Double,
    Reference,
}

impl Kind {
    /// `None` for `void`.
    pub fn of(descriptor: &str) -> Option<Kind> {
        Some(match descriptor.as_bytes().first()? {
            b'V' => return None,
            b'J' => Kind::Long,
            b'F' => Kind::Float,
            b'D' => Kind::Double,
            b'L' | b'[' => Kind::Reference,
            _ => Kind::Int,
        })
    }

    /// The kinds of the receiver, if there is one, and of each parameter of a method descriptor.
    pub fn of_arguments(method: &str, receiver: bool) -> impl Iterator<Item = Kind> {
        // Code is lowered before its format is checked, so even a `void` parameter needs its argument.
        let parameters = descriptor::parameters(method).map(|parameter| Kind::of(parameter).unwrap_or(Kind::Int));
        receiver.then_some(Kind::Reference).into_iter().chain(parameters)
    }

    /// How many slots of the stack or of the local variables a value takes.
    pub fn slots(self) -> usize {
        if matches!(self, Kind::Long | Kind::Double) { 2 } else { 1 }
    }
}

/// The first letter of an array element's descriptor. `B` covers `boolean` and `L` covers arrays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Element(pub &'static str);

impl Element {
    pub fn kind(self) -> Kind {
        Kind::of(self.0).unwrap_or(Kind::Int)
    }
}

/// `pop`, `dup`, `swap` and their variants. They take the `top` slots and the slots `under` those.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Shuffle {
    Pop { top: u8 },
    Dup { top: u8, under: u8 },
    Swap,
}

impl Shuffle {
    /// `None`, with the stack unchanged, if it is too short or a `long` or `double` would be cut in two.
    pub fn apply<T: Copy>(self, stack: &mut Vec<T>, starts_value: impl Fn(&T) -> bool) -> Option<()> {
        let (top, under) = match self {
            Shuffle::Pop { top } => (top, 0),
            Shuffle::Dup { top, under } => (top, under),
            Shuffle::Swap => (1, 1),
        };
        let upper = stack.len().checked_sub(top.into()).filter(|&cut| starts_value(&stack[cut]))?;
        let lower = upper.checked_sub(under.into()).filter(|&cut| starts_value(&stack[cut]))?;
        match self {
            Shuffle::Pop { .. } => stack.truncate(upper),
            Shuffle::Dup { .. } => {
                stack.extend_from_within(upper..);
                stack[lower..].rotate_right(top.into());
            }
            Shuffle::Swap => stack.swap(lower, upper),
        }
        Some(())
    }
}

/// A `tableswitch`, whose keys count up from `low`, or a `lookupswitch`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Switch<'a> {
    pub default: u32,
    offset: u32,
    low: Option<i32>,
    words: &'a [[u8; 4]],
}

impl<'a> Switch<'a> {
    fn read(reader: &mut Reader<'a>, offset: u32, is_table: bool) -> Result<Switch<'a>> {
        reader.take(3 - offset as usize % 4)?;
        let default = offset.wrapping_add_signed(reader.i32()?);
        let low = is_table.then(|| reader.i32()).transpose()?;
        let bound = i64::from(reader.i32()?);
        let words = low.map_or(bound * 2, |low| bound - i64::from(low) + 1);
        ensure!((i64::from(is_table)..=0xffff).contains(&words), "a switch has a bad number of cases");
        Ok(Switch { default, offset, low, words: reader.take(words as usize * 4)?.as_chunks().0 })
    }

    /// Each key with its target.
    pub fn cases(self) -> impl Iterator<Item = (i32, u32)> + use<'a> {
        let width = if self.low.is_some() { 1 } else { 2 };
        self.words.chunks_exact(width).zip(0..).map(move |(row, index)| {
            let key = self.low.map_or(i32::from_be_bytes(row[0]), |low| low + index);
            (key, self.offset.wrapping_add_signed(i32::from_be_bytes(row[width - 1])))
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Instruction<'a> {
    Nop,
    Null,
    Int(i32),
    Long(u8),
    Float(u8),
    Double(u8),
    Constant {
        index: u16,
        slots: usize,
    },
    Load(Kind, u16),
    Store(Kind, u16),
    Increment(u16, i16),
    ArrayLoad(Element),
    ArrayStore(Element),
    Shuffle(Shuffle),
    /// Takes the first two kinds and gives the third.
    Binary(BinaryOp, [Kind; 3]),
    /// Takes the first kind and gives the second.
    Unary(UnaryOp, [Kind; 2]),
    /// With one operand it compares with 0 or null.
    If {
        comparison: Comparison,
        kind: Kind,
        operands: u8,
        target: u32,
    },
    Goto(u32),
    Jsr(u32),
    Ret(u16),
    Switch(Switch<'a>),
    Return(Option<Kind>),
    GetStatic(u16),
    PutStatic(u16),
    GetField(u16),
    PutField(u16),
    Invoke(InvokeKind, u16),
    InvokeDynamic(u16),
    New(u16),
    /// With the array's name.
    NewPrimitiveArray(&'static str),
    NewObjectArray(u16),
    NewMultiArray {
        class: u16,
        dimensions: u8,
    },
    ArrayLength,
    Throw,
    Cast(u16),
    InstanceOf(u16),
    MonitorEnter,
    MonitorExit,
}

const KINDS: [Kind; 5] = [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Reference];
const ELEMENTS: [&str; 8] = ["I", "J", "F", "D", "L", "B", "C", "S"];
const PRIMITIVE_ARRAYS: [&str; 8] = ["[Z", "[C", "[F", "[D", "[B", "[S", "[I", "[J"];
const COMPARISONS: [Comparison; 6] =
    [Comparison::Eq, Comparison::Ne, Comparison::Lt, Comparison::Ge, Comparison::Gt, Comparison::Le];
const WIDE: u8 = 196;

impl<'a> Instruction<'a> {
    pub(super) fn read(reader: &mut Reader<'a>, offset: u32) -> Result<Instruction<'a>> {
        use Instruction as I;

        let first = reader.u8()?;
        let wide = first == WIDE;
        let opcode = if wide { reader.u8()? } else { first };
        ensure!(!wide || matches!(opcode, 21..=25 | 54..=58 | 132 | 169), "opcode {opcode} has no wide form");

        let after = |first: u8| usize::from(opcode - first);
        let local = |reader: &mut Reader| if wide { reader.u16() } else { reader.u8().map(u16::from) };
        let near = |reader: &mut Reader| reader.u16().map(|jump| offset.wrapping_add_signed((jump as i16).into()));
        let branch =
            |first, kind, operands, target| I::If { comparison: COMPARISONS[after(first)], kind, operands, target };
        Ok(match opcode {
            0 => I::Nop,
            1 => I::Null,
            2..=8 => I::Int(i32::from(opcode) - 3),
            9..=10 => I::Long(opcode - 9),
            11..=13 => I::Float(opcode - 11),
            14..=15 => I::Double(opcode - 14),
            16 => I::Int((reader.u8()? as i8).into()),
            17 => I::Int((reader.u16()? as i16).into()),
            18 => I::Constant { index: reader.u8()?.into(), slots: 1 },
            19..=20 => I::Constant { index: reader.u16()?, slots: after(18) },
            21..=25 => I::Load(KINDS[after(21)], local(reader)?),
            26..=45 => I::Load(KINDS[after(26) / 4], after(26) as u16 % 4),
            46..=53 => I::ArrayLoad(Element(ELEMENTS[after(46)])),
            54..=58 => I::Store(KINDS[after(54)], local(reader)?),
            59..=78 => I::Store(KINDS[after(59) / 4], after(59) as u16 % 4),
            79..=86 => I::ArrayStore(Element(ELEMENTS[after(79)])),
            87..=88 => I::Shuffle(Shuffle::Pop { top: opcode - 86 }),
            89..=94 => I::Shuffle(Shuffle::Dup { top: (opcode - 89) / 3 + 1, under: (opcode - 89) % 3 }),
            95 => I::Shuffle(Shuffle::Swap),
            96..=131 | 133..=152 => arithmetic(opcode),
            132 => I::Increment(local(reader)?, if wide { reader.u16()? as i16 } else { (reader.u8()? as i8).into() }),
            153..=158 => branch(153, Kind::Int, 1, near(reader)?),
            159..=164 => branch(159, Kind::Int, 2, near(reader)?),
            165..=166 => branch(165, Kind::Reference, 2, near(reader)?),
            167 => I::Goto(near(reader)?),
            168 => I::Jsr(near(reader)?),
            169 => I::Ret(local(reader)?),
            170..=171 => I::Switch(Switch::read(reader, offset, opcode == 170)?),
            172..=177 => I::Return(KINDS.get(after(172)).copied()),
            178 => I::GetStatic(reader.u16()?),
            179 => I::PutStatic(reader.u16()?),
            180 => I::GetField(reader.u16()?),
            181 => I::PutField(reader.u16()?),
            182 => I::Invoke(InvokeKind::Virtual, reader.u16()?),
            183 => I::Invoke(InvokeKind::Special, reader.u16()?),
            184 => I::Invoke(InvokeKind::Static, reader.u16()?),
            185..=186 => {
                let (index, _count) = (reader.u16()?, reader.u16()?);
                if opcode == 185 { I::Invoke(InvokeKind::Interface, index) } else { I::InvokeDynamic(index) }
            }
            187 => I::New(reader.u16()?),
            188 => match PRIMITIVE_ARRAYS.get(usize::from(reader.u8()?.wrapping_sub(4))) {
                Some(array) => I::NewPrimitiveArray(array),
                None => bail!("`newarray` has an unknown element type"),
            },
            189 => I::NewObjectArray(reader.u16()?),
            190 => I::ArrayLength,
            191 => I::Throw,
            192 => I::Cast(reader.u16()?),
            193 => I::InstanceOf(reader.u16()?),
            194 => I::MonitorEnter,
            195 => I::MonitorExit,
            197 => I::NewMultiArray { class: reader.u16()?, dimensions: reader.u8()? },
            198..=199 => branch(198, Kind::Reference, 1, near(reader)?),
            200 => I::Goto(offset.wrapping_add_signed(reader.i32()?)),
            201 => I::Jsr(offset.wrapping_add_signed(reader.i32()?)),
            _ => bail!("unknown opcode {opcode}"),
        })
    }

    /// The offsets that this instruction can jump to.
    pub fn targets(self) -> impl Iterator<Item = u32> + use<'a> {
        let (first, switch) = match self {
            Instruction::If { target, .. } | Instruction::Goto(target) | Instruction::Jsr(target) => {
                (Some(target), None)
            }
            Instruction::Switch(switch) => (Some(switch.default), Some(switch)),
            _ => (None, None),
        };
        first.into_iter().chain(switch.into_iter().flat_map(Switch::cases).map(|(_, target)| target))
    }

    /// Whether the next instruction can run right after this one.
    pub fn falls_through(self) -> bool {
        use Instruction as I;
        !matches!(self, I::Goto(_) | I::Jsr(_) | I::Ret(_) | I::Switch(_) | I::Return(_) | I::Throw)
    }

    /// Whether this is the instruction that constructors are called with.
    pub fn may_construct(self) -> bool {
        matches!(self, Instruction::Invoke(InvokeKind::Special, _))
    }

    /// The local variable slots that this instruction reads or writes.
    pub fn local_slots(self) -> Option<Range<usize>> {
        let (first, count) = match self {
            Instruction::Load(kind, slot) | Instruction::Store(kind, slot) => (usize::from(slot), kind.slots()),
            Instruction::Increment(slot, _) | Instruction::Ret(slot) => (usize::from(slot), 1),
            _ => return None,
        };
        Some(first..first + count)
    }

    /// The entry of the constant pool that this instruction names.
    pub fn pool_index(self) -> Option<u16> {
        use Instruction as I;
        match self {
            I::Constant { index, .. } | I::Invoke(_, index) | I::InvokeDynamic(index) => Some(index),
            I::GetStatic(field) | I::PutStatic(field) | I::GetField(field) | I::PutField(field) => Some(field),
            I::New(class) | I::NewObjectArray(class) | I::NewMultiArray { class, .. } => Some(class),
            I::Cast(class) | I::InstanceOf(class) => Some(class),
            _ => None,
        }
    }
}

/// The operators, conversions and comparisons, whose opcodes run through the kinds in order.
fn arithmetic(opcode: u8) -> Instruction<'static> {
    use BinaryOp::{Add, And, CompareGreater, CompareLess, Div, Mul, Or, Rem, Shl, Shr, Sub, Ushr, Xor};
    use UnaryOp::{Neg, ToByte, ToChar, ToDouble, ToFloat, ToInt, ToLong, ToShort};

    let after = |first: u8| usize::from(opcode - first);
    let (numeric, integral) = (KINDS[usize::from(opcode % 4)], KINDS[usize::from(opcode % 2)]);
    match opcode {
        ..=115 => Instruction::Binary([Add, Sub, Mul, Div, Rem][after(96) / 4], [numeric; 3]),
        116..=119 => Instruction::Unary(Neg, [numeric; 2]),
        120..=125 => Instruction::Binary([Shl, Shr, Ushr][after(120) / 2], [integral, Kind::Int, integral]),
        126..=131 => Instruction::Binary([And, Or, Xor][after(126) / 2], [integral; 3]),
        132..=144 => {
            let (from, other) = (after(133) / 3, after(133) % 3);
            let to = other + usize::from(other >= from);
            Instruction::Unary([ToInt, ToLong, ToFloat, ToDouble][to], [KINDS[from], KINDS[to]])
        }
        145..=147 => Instruction::Unary([ToByte, ToChar, ToShort][after(145)], [Kind::Int; 2]),
        148.. => {
            let kind = KINDS[after(145) / 2];
            let op = if matches!(opcode, 150 | 152) { CompareGreater } else { CompareLess };
            Instruction::Binary(op, [kind, kind, Kind::Int])
        }
    }
}
