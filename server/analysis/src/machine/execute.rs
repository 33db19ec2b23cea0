//! What each instruction does.

use model::ir::{BinaryOp, Comparison, MemberRef, Op, Pc, Reg, UnaryOp};
use model::{Flags, Name, arithmetic, name};
use smallvec::SmallVec;

use super::arguments;
use super::constructions;
use super::frame::{Activation, Next};
use super::gaps;
use super::{ClassId, Executed, Fact, FieldId, Flow, Incompatibility, LinkError, Machine, Stop, Test, Trigger, Value};

impl Activation<'_> {
    #[inline]
    fn get(&self, register: Reg) -> Value {
        self.registers[register as usize]
    }

    #[inline]
    pub(super) fn all(&self, registers: &[Reg]) -> SmallVec<[Value; 6]> {
        let mut values = SmallVec::new();
        for &register in registers {
            values.push(self.get(register));
        }
        values
    }
}

impl<'w> Machine<'w> {
    #[inline]
    pub(super) fn execute(&mut self, frame: &mut Activation<'w>, op: &'w Op) -> Flow<Next> {
        let value = match *op {
            Op::Const { ref value, .. } => self.constant(value),
            Op::Move { from, .. } => frame.get(from),
            // A byte of a file stays one.
            Op::Unary { op: UnaryOp::ToByte, value, .. } if matches!(frame.get(value), Value::OneOf(_)) => {
                frame.get(value)
            }
            Op::Unary { op, value, .. } => {
                let result = frame.get(value).number().and_then(|value| arithmetic::unary(op, &value));
                result.map_or(Value::Unknown, |result| self.constant(&result))
            }
            Op::Binary { op, left, right, .. } => self.binary(op, frame.get(left), frame.get(right))?,
            Op::Goto { target } => return Ok(Next::Jump(target)),
            Op::If { comparison, left, right, target } => {
                return self.conditional(frame, comparison, left, right, target);
            }
            Op::Switch { value, ref cases, default } => return self.switch(frame, frame.get(value), cases, default),
            Op::Return { value } => return Ok(Next::Return(value.map_or(Value::VOID, |value| frame.get(value)))),
            _ => {
                let first_event = self.next_event();
                self.tell_observer(|observer, m| observer.before_instruction(m, frame.body, frame.pc));
                let result = self.operate(frame, op);
                let executed = Executed { op, registers: &frame.registers, result, first_event };
                self.tell_observer(|observer, m| observer.after_instruction(m, executed));
                match result {
                    Err(Stop::Unmodelled) if !frame.speculative => self.run_unknown_code(&[]),
                    result => result?,
                }
            }
        };
        if let Some(to) = op.result() {
            frame.registers[to as usize] = value;
        }
        Ok(Next::Continue)
    }

    /// The instructions that touch the heap or other classes.
    fn operate(&mut self, frame: &Activation<'w>, op: &'w Op) -> Flow<Value> {
        let from = frame.class;
        Ok(match *op {
            Op::ClassLiteral { class, .. } => match self.resolve_class(from, class)? {
                Some(class) => Value::Class(class),
                None => {
                    self.explain_unresolved(from, class, |_, _| Ok(()))?;
                    self.may_throw();
                    Value::NonNull
                }
            },
            Op::GetStatic { field, .. } => match self.linked_field(from, field, true)? {
                Some(field) => self.get_static(field)?,
                None => Value::Unknown,
            },
            Op::PutStatic { field, value } => {
                match self.linked_field(from, field, true)? {
                    Some(field) => self.put_static(field, frame.get(value))?,
                    None => self.escape(frame.get(value)),
                }
                Value::VOID
            }
            Op::GetField { object, field, .. } => {
                let field = self.linked_field(from, field, false)?;
                let object = self.dereference(frame.get(object))?;
                field.map_or(Value::Unknown, |field| constructions::read_field(self, object, field))
            }
            Op::PutField { object, field, value } => {
                let field = self.linked_field(from, field, false)?;
                let object = self.dereference(frame.get(object))?;
                if let Some(field) = field {
                    constructions::note_field_write(self, object, field, frame.get(value));
                }
                self.write_slot(object, field.map_or(usize::MAX, |field| field.slot as usize), frame.get(value));
                Value::VOID
            }
            Op::New { class, .. } => self.new_object(from, class)?,
            Op::NewArray { class, ref lengths, .. } => match self.resolve_class(from, class)? {
                Some(class) => self.new_array(class, &frame.all(lengths))?,
                None => Value::NonNull,
            },
            Op::ConstArray { class, ref elements, .. } => {
                let elements = elements.iter().map(|element| self.constant(element)).collect();
                self.resolve_class(from, class)?.map_or(Value::NonNull, |class| self.array_of(class, elements))
            }
            Op::ArrayLength { array, .. } => {
                let array = self.dereference(frame.get(array))?;
                arguments::note_array_read(self, array);
                self.array_length(array).map_or(Value::Unknown, Value::Int)
            }
            Op::ArrayLoad { array, index, .. } => {
                let array = self.dereference(frame.get(array))?;
                self.array_load(array, frame.get(index))?
            }
            Op::ArrayStore { array, index, value } => {
                let array = self.dereference(frame.get(array))?;
                self.array_store(array, frame.get(index), frame.get(value))?;
                Value::VOID
            }
            Op::Invoke { call, ref arguments, .. } => self.call(from, call, &mut frame.all(arguments))?,
            Op::Closure { ref closure, .. } => self.make_closure(frame, closure)?,
            Op::Concat { ref pieces, .. } => self.concatenate(pieces, &frame.registers)?,
            Op::MatchCase { value, restart, ref labels, .. } => {
                self.match_case(from, frame.get(value), frame.get(restart), labels)?
            }
            Op::RecordMethod { method, ref arguments, .. } => {
                let result = crate::intrinsics::record_method(self, from, method, &frame.all(arguments));
                result.or_else(|stop| if stop == Stop::Unmodelled { Ok(Value::Unknown) } else { Err(stop) })?
            }
            Op::Unknown { ref uses, .. } => self.run_unknown_code(&frame.all(uses)),
            Op::Cast { value, class } => {
                if let Some(class) = self.class_to_test(from, frame.get(value), class)? {
                    self.cast(frame.get(value), class, None)?;
                }
                Value::VOID
            }
            Op::InstanceOf { value, class, .. } => match self.class_to_test(from, frame.get(value), class)? {
                Some(class) => self.test_type(frame.get(value), class, Test::InstanceOf).into(),
                None => frame.get(value).is_null().then_some(false).into(),
            },
            Op::MonitorEnter { object } => {
                let object = self.dereference(frame.get(object))?;
                self.enter_monitor(object);
                Value::VOID
            }
            Op::MonitorExit { .. } => {
                self.exit_monitor();
                Value::VOID
            }
            Op::Throw { exception } => {
                let exception = self.dereference(frame.get(exception))?;
                return Err(self.throw(exception));
            }
            _ => unreachable!("`execute` runs the other instructions"),
        })
    }

    fn linked_field(&mut self, from: ClassId, member: MemberRef, is_static: bool) -> Flow<Option<FieldId>> {
        let field = self.resolve_field(from, member)?.filter(|field| field.is_static == is_static);
        if field.is_none() {
            self.explain_unresolved(from, member.class, |classes, class| {
                classes.check_field(from, class, member, is_static, false)
            })?;
            gaps::note_gap(self, super::Gap::Unresolved(member));
            self.may_throw();
        }
        Ok(field)
    }

    /// The JVM resolves the class of a type test only for a value that is not null.
    fn class_to_test(&mut self, from: ClassId, value: Value, class: Name) -> Flow<Option<ClassId>> {
        if matches!(value, Value::Null(_) | Value::Unknown | Value::NonNull) {
            Ok(None)
        } else {
            self.resolve_class(from, class)
        }
    }

    pub(super) fn new_object(&mut self, from: ClassId, class: Name) -> Flow<Value> {
        match self.resolve_class(from, class)? {
            Some(class) if !self.classes[class].flags().contains(Flags::ABSTRACT) => {
                self.initialize(class, Trigger::New)?;
                Ok(Value::Object(self.instantiate(class)))
            }
            _ => {
                let is_abstract = |_: &crate::classes::Classes<'_>, class| {
                    Err::<(), _>(LinkError::Incompatible(class, Incompatibility::Abstract))
                };
                self.explain_unresolved(from, class, is_abstract).map(|()| Value::NonNull)
            }
        }
    }

    #[inline]
    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Flow<Value> {
        if matches!(op, BinaryOp::Div | BinaryOp::Rem) && matches!(right, Value::Int(0) | Value::Long(0)) {
            return Err(self.throw_new(name!("java/lang/ArithmeticException")));
        }
        match (op, left, right) {
            (BinaryOp::CompareLess, Value::Positive, Value::Long(..=0)) => return Ok(Value::Int(1)),
            (BinaryOp::CompareLess, Value::Long(..=0), Value::Positive) => return Ok(Value::Int(-1)),
            _ => {}
        }
        let result = left.number().zip(right.number()).and_then(|(left, right)| arithmetic::binary(op, &left, &right));
        Ok(result.map_or(Value::Unknown, |result| self.constant(&result)))
    }

    fn conditional(
        &mut self,
        frame: &mut Activation<'w>,
        comparison: Comparison,
        register: Reg,
        other: Option<Reg>,
        target: Pc,
    ) -> Flow<Next> {
        let (left, right) = (frame.get(register), other.map(|other| frame.get(other)));
        let holds = match (left, right.unwrap_or(Value::Int(0))) {
            (Value::Int(left), Value::Int(right)) => Some(comparison.holds(left.cmp(&right))),
            (Value::Int(_), _) => None,
            _ => {
                let same = self.compare_references(left, right.unwrap_or(Value::NULL), frame.speculative);
                same.map(|same| same == (comparison == Comparison::Eq))
            }
        };
        match holds {
            Some(true) => Ok(Next::Jump(target)),
            Some(false) => Ok(Next::Continue),
            None if frame.speculative => Err(Stop::Unmodelled),
            None => {
                self.branch(frame, target, frame.registers.clone());
                Ok(Next::Continue)
            }
        }
    }

    pub fn compare_references(&mut self, left: Value, right: Value, in_jdk: bool) -> Option<bool> {
        if let (Value::Null(Some(read)), with) | (with, Value::Null(Some(read))) = (left, right)
            && (self.is_unset_static(read) || constructions::is_unset_field(self, read))
            && !in_jdk
        {
            self.record(Fact::Compared { read, with });
        }
        // The JDK's collections go on to `equals`, so which strings are one object makes no difference to them.
        let same = self.same(left, right).filter(|&same| same || in_jdk || !self.may_be_one_string(left, right));
        if same == Some(false) && !in_jdk {
            self.note_twin_values(left, right, "==");
        }
        same
    }

    fn switch(&mut self, frame: &mut Activation<'w>, value: Value, cases: &[(i32, Pc)], default: Pc) -> Flow<Next> {
        if let Value::Int(value) = value {
            return Ok(Next::Jump(cases.iter().find(|case| case.0 == value).map_or(default, |case| case.1)));
        }
        if frame.speculative {
            return Err(Stop::Unmodelled);
        }
        let mut targets: Vec<_> = cases.iter().map(|case| case.1).filter(|&target| target != default).collect();
        targets.sort_unstable();
        targets.dedup();
        for target in targets {
            self.branch(frame, target, frame.registers.clone());
        }
        Ok(Next::Jump(default))
    }
}
