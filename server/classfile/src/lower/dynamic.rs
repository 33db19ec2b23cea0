//! `invokedynamic`, for the bootstrap methods that javac uses.

use model::ir::{Call, CaseLabel, Closure, ClosureTarget, InvokeKind, MemberRef, Op, Piece, RecordMethod, Reg};
use model::{Constant, Name, descriptor};

use crate::raw::{ClassFile, Entry, MemberKind, Pool, handle};

// The flags of `LambdaMetafactory.altMetafactory`.
const SERIALIZABLE: i32 = 1;
const MARKERS: i32 = 2;

// The placeholders in a recipe of `StringConcatFactory`.
const ARGUMENT: u16 = 1;
const CONSTANT: u16 = 2;

pub(super) struct CallSite<'a> {
    file: &'a ClassFile,
    name: Name,
    pub descriptor: Name,
    bootstrap: MemberRef,
    /// The static arguments, as constant pool indices.
    constants: Vec<u16>,
}

impl<'a> CallSite<'a> {
    pub fn read(file: &'a ClassFile, index: u16) -> Option<CallSite<'a>> {
        let pool = &file.pool;
        let Entry::InvokeDynamic { bootstrap, .. } = pool.get(index).ok()? else { return None };
        let (name, descriptor) = pool.dynamic(index).ok()?;
        let bootstrap = file.bootstrap(bootstrap).ok()?;
        Some(CallSite {
            file,
            name,
            descriptor,
            bootstrap: handle_target(pool, bootstrap.method)?.1,
            constants: bootstrap.arguments,
        })
    }

    /// How many static arguments and characters of a recipe the operation can come to hold.
    pub fn size(&self) -> usize {
        match self.constants.first().and_then(|&first| self.file.pool.constant(first)) {
            Some(Constant::String(recipe)) => self.constants.len() + recipe.len(),
            _ => self.constants.len(),
        }
    }

    pub fn lower(&self, to: Option<Reg>, arguments: Box<[Reg]>) -> Op {
        to.and_then(|to| self.known(to, &arguments)).unwrap_or(Op::Unknown { to, uses: arguments })
    }

    fn known(&self, to: Reg, arguments: &[Reg]) -> Option<Op> {
        match (self.bootstrap.class.as_str(), self.bootstrap.name.as_str()) {
            ("java/lang/invoke/LambdaMetafactory", "metafactory" | "altMetafactory") => {
                Some(Op::Closure { to, closure: Box::new(self.closure(arguments)?) })
            }
            ("java/lang/invoke/StringConcatFactory", "makeConcat") => {
                Some(Op::Concat { to, pieces: self.operands(arguments).collect() })
            }
            ("java/lang/invoke/StringConcatFactory", "makeConcatWithConstants") => {
                Some(Op::Concat { to, pieces: self.pieces(arguments)?.into() })
            }
            ("java/lang/runtime/SwitchBootstraps", "typeSwitch" | "enumSwitch") => {
                let &[value, restart] = arguments else { return None };
                let labels = self.constants.iter().map(|&index| self.label(index)).collect::<Option<_>>()?;
                Some(Op::MatchCase { to, value, restart, labels })
            }
            ("java/lang/runtime/ObjectMethods", "bootstrap") => {
                let method = match (self.name.as_str(), arguments.len()) {
                    ("toString", 1) => RecordMethod::ToString,
                    ("hashCode", 1) => RecordMethod::HashCode,
                    ("equals", 2) => RecordMethod::Equals,
                    _ => return None,
                };
                Some(Op::RecordMethod { to, method, arguments: arguments.into() })
            }
            _ => None,
        }
    }

    fn closure(&self, captures: &[Reg]) -> Option<Closure> {
        let pool = &self.file.pool;
        let &[erased, target, _instantiated, ref extras @ ..] = self.constants.as_slice() else { return None };
        let Entry::MethodType(erased) = pool.get(erased).ok()? else { return None };
        let mut interfaces = vec![descriptor::class_name(descriptor::result(&self.descriptor))?];
        if let [flags, rest @ ..] = extras {
            let Constant::Int(flags) = pool.constant(*flags)? else { return None };
            if flags & MARKERS != 0 {
                let (count, markers) = rest.split_first()?;
                let Constant::Int(count) = pool.constant(*count)? else { return None };
                for &marker in markers.get(..count as usize)? {
                    interfaces.push(pool.class(marker).ok()?);
                }
            }
            let serializable = model::name!("java/io/Serializable");
            if flags & SERIALIZABLE != 0 && !interfaces.contains(&serializable) {
                interfaces.push(serializable);
            }
        }
        Some(Closure {
            interfaces,
            method: self.name,
            descriptor: pool.name(erased).ok()?,
            target: ClosureTarget::Method(handle_call(pool, target)?),
            captures: captures.into(),
        })
    }

    fn operands(&self, arguments: &[Reg]) -> impl Iterator<Item = Piece> {
        let operands = arguments.iter().zip(descriptor::parameters(&self.descriptor));
        operands.map(|(&value, descriptor)| Piece::Value { value, descriptor: descriptor.as_bytes()[0] })
    }

    fn pieces(&self, arguments: &[Reg]) -> Option<Vec<Piece>> {
        let mut constants = self.constants.iter().map(|&index| self.file.pool.constant(index));
        let Constant::String(recipe) = constants.next()?? else { return None };
        let mut operands = self.operands(arguments);
        let mut pieces = Vec::new();
        let is_text = |unit: &u16| !matches!(*unit, ARGUMENT | CONSTANT);
        for run in recipe.chunk_by(|left, right| is_text(left) && is_text(right)) {
            pieces.push(match *run {
                [ARGUMENT] => operands.next()?,
                [CONSTANT] => match constants.next()?? {
                    Constant::String(text) => Piece::Text(text),
                    number => Piece::Text(model::arithmetic::to_text(&number, b'I').into()),
                },
                _ => Piece::Text(run.into()),
            });
        }
        Some(pieces)
    }

    fn label(&self, index: u16) -> Option<CaseLabel> {
        let pool = &self.file.pool;
        let enum_constant = |index| match pool.get(index).ok()? {
            Entry::String(name) => pool.name(name).ok().map(CaseLabel::EnumConstant),
            _ => None,
        };
        match pool.get(index).ok()? {
            Entry::Class(name) => pool.name(name).ok().map(CaseLabel::Type),
            Entry::String(_) if self.bootstrap.name == "enumSwitch" => enum_constant(index),
            // A qualified enum constant: `EnumDesc.of(class, name)`.
            Entry::Dynamic { bootstrap, .. } => {
                let [factory, _class, name] = *self.file.bootstrap(bootstrap).ok()?.arguments else { return None };
                enum_constant(name).filter(|_| {
                    handle_target(pool, factory).is_some_and(|(_, of)| of.class == "java/lang/Enum$EnumDesc")
                })
            }
            _ => pool.constant(index).map(CaseLabel::Constant),
        }
    }
}

fn handle_target(pool: &Pool, index: u16) -> Option<(MemberKind, MemberRef)> {
    let Entry::MethodHandle { member, .. } = pool.get(index).ok()? else { return None };
    pool.member(member).ok()
}

fn handle_call(pool: &Pool, index: u16) -> Option<Call> {
    let Entry::MethodHandle { kind, .. } = pool.get(index).ok()? else { return None };
    let kind = match kind {
        handle::INVOKE_VIRTUAL => InvokeKind::Virtual,
        handle::INVOKE_STATIC => InvokeKind::Static,
        handle::INVOKE_SPECIAL | handle::NEW_INVOKE_SPECIAL => InvokeKind::Special,
        handle::INVOKE_INTERFACE => InvokeKind::Interface,
        _ => return None,
    };
    let (member, method) = handle_target(pool, index)?;
    Some(Call { kind, method, on_interface: member == MemberKind::InterfaceMethod })
}
