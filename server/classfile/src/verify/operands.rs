//! The static constraints on an instruction (JVMS 4.9.1), which hold even where nothing reaches it.

use model::Name;
use model::ir::InvokeKind;

use super::types::Type;
use super::{Outcome, Verifier};
use crate::error::{bail, ensure};
use crate::format::MAX_DIMENSIONS;
use crate::raw::{Entry, Instruction, Kind, MemberKind};

impl Verifier<'_, '_> {
    pub(super) fn check_operands(&mut self, index: usize) -> Outcome {
        use Instruction as I;

        let (pool, instruction) = (&self.file.pool, self.instructions.list[index]);
        *self.offset = self.instructions.offsets[index];
        let bytes = &self.code.bytes[*self.offset as usize..self.instructions.offsets[index + 1] as usize];
        for target in instruction.targets() {
            self.index_at(target)?;
        }
        if let Some(slots) = instruction.local_slots() {
            ensure!(slots.end <= self.code.max_locals.into(), "there is no local variable {}", slots.end - 1);
        }
        match instruction {
            I::Constant { index, slots } => {
                ensure!(self.constant_type(index)?.slots().count() == slots, "constant #{index} has the wrong size");
            }
            I::Switch(switch) => {
                ensure!(
                    switch.cases().is_sorted_by(|left, right| left.0 < right.0),
                    "a switch's keys are out of order"
                );
                let padding = &bytes[1..4 - *self.offset as usize % 4];
                ensure!(self.file.since(7) || padding.iter().all(|&byte| byte == 0), "a switch's padding is not zero");
            }
            I::GetStatic(field) | I::PutStatic(field) | I::GetField(field) | I::PutField(field) => {
                let Entry::Member { kind: MemberKind::Field, .. } = pool.get(field)? else {
                    bail!("constant #{field} is not a field")
                };
            }
            I::Invoke(kind, method) => self.check_call(kind, method, bytes)?,
            I::InvokeDynamic(site) => {
                ensure!(matches!(pool.get(site)?, Entry::InvokeDynamic { .. }), "constant #{site} is not a call site");
                ensure!(!pool.dynamic(site)?.0.starts_with('<'), "a call site has an initializer's name");
                ensure!(bytes[3..] == [0, 0], "`invokedynamic` does not end in two zeros");
            }
            I::New(class) => ensure!(dimensions(pool.class(class)?) == 0, "`new` is used for an array"),
            I::NewObjectArray(element) => {
                ensure!(dimensions(pool.class(element)?) < MAX_DIMENSIONS, "an array has too many dimensions");
            }
            I::NewMultiArray { class, dimensions: given } => {
                let fits = (1..=dimensions(pool.class(class)?)).contains(&given.into());
                ensure!(fits, "`multianewarray` is given {given} dimensions");
            }
            I::Cast(class) | I::InstanceOf(class) => _ = pool.class_name_index(class)?,
            _ => {}
        }
        Ok(())
    }

    /// The type that `ldc` pushes.
    pub(super) fn constant_type(&self, index: u16) -> Outcome<Type> {
        Ok(match self.file.pool.get(index)? {
            Entry::Int(_) => Type::Primitive(Kind::Int),
            Entry::Float(_) => Type::Primitive(Kind::Float),
            Entry::Long(_) => Type::Primitive(Kind::Long),
            Entry::Double(_) => Type::Primitive(Kind::Double),
            Entry::String(_) => Type::Reference(model::name!("java/lang/String")),
            Entry::Class(_) if self.file.since(5) => Type::Reference(model::name!("java/lang/Class")),
            Entry::MethodHandle { .. } => Type::Reference(model::name!("java/lang/invoke/MethodHandle")),
            Entry::MethodType(_) => Type::Reference(model::name!("java/lang/invoke/MethodType")),
            Entry::Dynamic { .. } => Type::of(&self.file.pool.dynamic(index)?.1)?,
            _ => bail!("constant #{index} cannot be loaded"),
        })
    }

    fn check_call(&mut self, kind: InvokeKind, index: u16, bytes: &[u8]) -> Outcome {
        let (sort, method) = self.file.pool.member(index)?;
        let fits = match (kind, sort) {
            (InvokeKind::Interface, sort) => sort == MemberKind::InterfaceMethod,
            (InvokeKind::Special | InvokeKind::Static, MemberKind::InterfaceMethod) => self.file.since(8),
            (_, sort) => sort == MemberKind::Method,
        };
        ensure!(fits, "constant #{index} is the wrong kind of reference for this call");
        if method.name.starts_with('<') {
            ensure!(kind == InvokeKind::Special && method.name == "<init>", "`{}` cannot be called so", method.name);
        } else if kind == InvokeKind::Special {
            let class = self.class;
            let is_direct = method.class == class.name
                || class.superclass == Some(method.class)
                || (self.file.since(6) && class.interfaces.contains(&method.class));
            let is_inherited = is_direct
                || if self.file.since(6) {
                    self.classes.is_assignable(Type::Reference(class.name), Type::Reference(method.class))?
                        && sort == MemberKind::Method
                } else {
                    self.classes.is_subclass(class.name, method.class)?
                };
            ensure!(is_inherited, "`invokespecial` names `{}`, which is not a supertype", method.class.binary());
        }
        if kind == InvokeKind::Interface {
            let slots: usize = Kind::of_arguments(&method.descriptor, true).map(Kind::slots).sum();
            ensure!(usize::from(bytes[3]) == slots && bytes[4] == 0, "`invokeinterface` miscounts its arguments");
        }
        Ok(())
    }
}

fn dimensions(class: Name) -> usize {
    class.bytes().take_while(|&byte| byte == b'[').count()
}
