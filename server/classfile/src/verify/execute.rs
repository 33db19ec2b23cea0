//! What an instruction needs of a frame, and what it makes of it (JVMS 4.10.1.9). Jumps are left to the caller.

use model::ir::{InvokeKind, MemberRef};
use model::{Name, descriptor};
use smallvec::SmallVec;

use super::frame::Frame;
use super::types::{INT, Type};
use super::{Outcome, Verifier};
use crate::error::{bail, ensure};
use crate::raw::{Element, Instruction, Kind};

impl Verifier<'_, '_> {
    pub(super) fn execute(&mut self, instruction: Instruction, frame: &mut Frame) -> Outcome {
        if let Some(result) = self.consume(instruction, frame)? {
            frame.push(result);
        }
        Ok(self.check_size(frame)?)
    }

    /// Takes an instruction's operands, and gives the type that it pushes.
    fn consume(&mut self, instruction: Instruction, frame: &mut Frame) -> Outcome<Option<Type>> {
        use Instruction as I;

        let pool = &self.file.pool;
        let mut result = None;
        let mut give = |value| result = Some(value);
        match instruction {
            I::Nop | I::Goto(_) | I::Ret(_) => {}
            I::Null => give(Type::Null),
            I::Int(_) => give(INT),
            I::Long(_) => give(Type::Primitive(Kind::Long)),
            I::Float(_) => give(Type::Primitive(Kind::Float)),
            I::Double(_) => give(Type::Primitive(Kind::Double)),
            I::Constant { index, .. } => give(self.constant_type(index)?),
            I::Load(kind, slot) => give(frame.load(slot, kind)?),
            I::Store(kind, slot) => {
                let is_address = kind == Kind::Reference && matches!(frame.stack.last(), Some(Type::ReturnAddress(_)));
                let value = if is_address { frame.pop()? } else { frame.pop_kind(kind)? };
                frame.store(slot, value);
            }
            I::Increment(slot, _) => _ = frame.load(slot, Kind::Int)?,
            I::Shuffle(shuffle) => {
                let done = shuffle.apply(&mut frame.stack, |slot| !matches!(slot, Type::UpperHalf | Type::Top));
                ensure!(done.is_some(), "the operand stack is too short, or a `long` or `double` is cut in two");
            }
            I::Binary(_, [left, right, result]) => {
                frame.pop_kind(right)?;
                frame.pop_kind(left)?;
                give(Type::Primitive(result));
            }
            I::Unary(_, [operand, result]) => {
                frame.pop_kind(operand)?;
                give(Type::Primitive(result));
            }

            I::If { kind, operands, .. } => (0..operands).try_for_each(|_| frame.pop_kind(kind).map(drop))?,
            I::Switch(_) => _ = frame.pop_kind(Kind::Int)?,
            I::Jsr(subroutine) => give(Type::ReturnAddress(subroutine)),
            I::Return(kind) => self.check_return(kind, frame)?,
            I::Throw => _ = self.pop_as(Type::Reference(model::name!("java/lang/Throwable")), frame)?,
            I::MonitorEnter | I::MonitorExit => _ = frame.pop_kind(Kind::Reference)?,

            I::GetStatic(field) => give(Type::of(&pool.field(field)?.descriptor)?),
            I::PutStatic(field) => _ = self.pop_as(Type::of(&pool.field(field)?.descriptor)?, frame)?,
            I::GetField(field) => {
                let field = pool.field(field)?;
                self.pop_receiver(field, frame)?;
                give(Type::of(&field.descriptor)?);
            }
            I::PutField(field) => self.put_field(pool.field(field)?, frame)?,
            I::Invoke(kind, method) => {
                let (_, method) = pool.member(method)?;
                let result = self.pop_arguments(method.descriptor, frame)?;
                match kind {
                    InvokeKind::Static => {}
                    InvokeKind::Special if method.name == "<init>" => self.construct(method, frame)?,
                    InvokeKind::Special => _ = self.pop_as(Type::Reference(self.class.name), frame)?,
                    InvokeKind::Virtual => self.pop_receiver(method, frame)?,
                    InvokeKind::Interface => _ = self.pop_as(Type::Reference(method.class), frame)?,
                }
                return Ok(result);
            }
            I::InvokeDynamic(site) => return self.pop_arguments(pool.dynamic(site)?.1, frame),

            I::New(_) => give(Type::Uninitialized(*self.offset)),
            I::NewPrimitiveArray(array) => give(new_array(Name::new(array), 1, frame)?),
            I::NewObjectArray(element) => give(new_array(pool.array_of(element)?, 1, frame)?),
            I::NewMultiArray { class, dimensions } => give(new_array(pool.class(class)?, dimensions, frame)?),
            I::ArrayLength => {
                let array = frame.pop()?;
                ensure!(array == Type::Null || array.element().is_some(), "{array} is not an array");
                give(INT);
            }
            I::ArrayLoad(element) => give(pop_element(element, frame)?),
            I::ArrayStore(element) => {
                let kind = element.kind();
                self.pop_as(if kind == Kind::Reference { Type::object() } else { Type::Primitive(kind) }, frame)?;
                pop_element(element, frame)?;
            }
            I::Cast(class) => {
                self.pop_as(Type::object(), frame)?;
                give(Type::Reference(pool.class(class)?));
            }
            I::InstanceOf(_) => {
                self.pop_as(Type::object(), frame)?;
                give(INT);
            }
        }
        Ok(result)
    }

    fn pop_as(&mut self, needed: Type, frame: &mut Frame) -> Outcome<Type> {
        let found = frame.pop()?;
        ensure!(self.classes.is_assignable(found, needed)?, "the operand stack has {found} where {needed} is needed");
        Ok(found)
    }

    fn pop_receiver(&mut self, member: MemberRef, frame: &mut Frame) -> Outcome {
        let object = self.pop_as(Type::Reference(member.class), frame)?;
        self.classes.check_protected(member, object)
    }

    /// Gives the type of the method's result.
    fn pop_arguments(&mut self, method: Name, frame: &mut Frame) -> Outcome<Option<Type>> {
        let parameters: SmallVec<[&str; 16]> = descriptor::parameters(&method).collect();
        for parameter in parameters.into_iter().rev() {
            self.pop_as(Type::of(parameter)?, frame)?;
        }
        result_type(&method)
    }

    fn put_field(&mut self, field: MemberRef, frame: &mut Frame) -> Outcome {
        self.pop_as(Type::of(&field.descriptor)?, frame)?;
        // A constructor may set its class's own fields before it calls `super`.
        if frame.stack.last() == Some(&Type::UninitializedThis)
            && field.class == self.class.name
            && self.class.field_index(field.name, field.descriptor).is_some()
        {
            return frame.pop().map(drop);
        }
        self.pop_receiver(field, frame)
    }

    fn construct(&mut self, constructor: MemberRef, frame: &mut Frame) -> Outcome {
        let object = frame.pop()?;
        let class = match object {
            Type::UninitializedThis => {
                let is_own = constructor.class == self.class.name || Some(constructor.class) == self.class.superclass;
                ensure!(is_own, "`this` is given to a constructor of `{}`", constructor.class.binary());
                frame.this_is_uninitialized = false;
                self.class.name
            }
            Type::Uninitialized(offset) => {
                let class = self.class_allocated_at(offset)?;
                ensure!(
                    class == constructor.class,
                    "a new `{}` is given to another class's constructor",
                    class.binary()
                );
                self.classes.check_protected(constructor, Type::Reference(class))?;
                class
            }
            _ => bail!("a constructor is called on {object}"),
        };
        self.classes.spend(frame.size())?;
        for slot in frame.slots_mut().filter(|slot| **slot == object) {
            *slot = Type::Reference(class);
        }
        Ok(())
    }

    pub(super) fn class_allocated_at(&self, offset: u32) -> Outcome<Name> {
        let Instruction::New(class) = self.instructions.list[self.index_at(offset)?] else {
            bail!("there is no `new` at offset {offset}")
        };
        Ok(self.file.pool.class(class)?)
    }

    fn check_return(&mut self, kind: Option<Kind>, frame: &mut Frame) -> Outcome {
        match (kind, result_type(&self.method.descriptor)?) {
            (None, None) => {
                let is_early = frame.this_is_uninitialized && self.method.name == "<init>";
                ensure!(!is_early, "the constructor returns before it calls `super` or `this`");
            }
            (Some(kind), Some(result)) if result.has_kind(kind) => _ = self.pop_as(result, frame)?,
            _ => bail!("the return instruction does not fit the method's result"),
        }
        Ok(())
    }
}

/// `None` for `void`.
fn result_type(method: &str) -> Outcome<Option<Type>> {
    Some(descriptor::result(method)).filter(|&result| result != "V").map(Type::of).transpose()
}

fn new_array(class: Name, dimensions: u8, frame: &mut Frame) -> Outcome<Type> {
    (0..dimensions).try_for_each(|_| frame.pop_kind(Kind::Int).map(drop))?;
    Ok(Type::Reference(class))
}

/// Pops an index and an array, and gives the type of the element.
fn pop_element(needed: Element, frame: &mut Frame) -> Outcome<Type> {
    frame.pop_kind(Kind::Int)?;
    let array = frame.pop()?;
    match (array.element(), needed.0) {
        (None, "L") if array == Type::Null => Ok(Type::Null),
        (None, _) if array == Type::Null => Ok(Type::Primitive(needed.kind())),
        (Some(element), "L") if descriptor::is_reference(element) => Type::of(element),
        (Some("Z"), "B") => Ok(INT),
        (Some(element), needed) if element == needed => Type::of(element),
        _ => bail!("{array} is not an array of the type that the instruction needs"),
    }
}
