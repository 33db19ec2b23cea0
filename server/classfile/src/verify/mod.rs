//! Bytecode verification (JVMS 4.10), as HotSpot does it.
//!
//! `operands` checks each instruction by itself and `execute` applies it to a frame of types. `checking` drives that
//! by the stack maps, and `inference` by data flow, for class files from before stack maps.

mod checking;
mod classes;
mod execute;
mod frame;
mod inference;
mod operands;
mod stack_map;
mod types;

use std::fmt;
use std::sync::Arc;

use model::{Class, Method, Name, descriptor};

use self::classes::Classes;
use self::frame::Frame;
use self::types::Type;
use crate::FormatError;
use crate::error::{bail, ensure};
use crate::raw::{ClassFile, Code, Handler, Instructions};

/// The classes that the verified class's loader sees.
pub trait Hierarchy {
    /// Called once for each class that HotSpot's verifier would load, and for the superclasses that those and the
    /// verified class bring along. `None` if loading would fail.
    fn load(&mut self, name: Name) -> Option<Arc<Class>>;
}

/// Why a class does not link. `line` is 0 where the class file has none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VerifyError {
    /// `ClassFormatError`.
    Malformed(FormatError),
    /// `VerifyError`.
    Rejected { method: Name, descriptor: Name, line: u32, message: String },
    /// `NoClassDefFoundError`: the verifier needs a class that does not load.
    MissingClass { class: Name, method: Name, descriptor: Name, line: u32 },
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            VerifyError::Malformed(error) => error.fmt(f),
            VerifyError::Rejected { method, descriptor, message, .. } => write!(f, "`{method}{descriptor}`: {message}"),
            VerifyError::MissingClass { class, method, descriptor, .. } => {
                write!(f, "`{method}{descriptor}`: `{}` is not found", class.binary())
            }
        }
    }
}

impl std::error::Error for VerifyError {}

/// What one class may cost, in types compared. A class that needs more is accepted, as nothing is known against it.
const MAX_STEPS: usize = 1 << 27;
/// The cost of keeping a type, which holds a method's frames under 128 MB.
const STEPS_TO_KEEP: usize = 16;

/// Makes the format checks on a class file, and then verifies every method. `class` is what was read from `bytes`.
pub fn verify(bytes: Arc<[u8]>, class: &Arc<Class>, hierarchy: &mut dyn Hierarchy) -> Result<(), VerifyError> {
    let mut file = ClassFile::parse(bytes).map_err(VerifyError::Malformed)?;
    file.pool.keep_names();
    let file = &file;
    crate::format::check(file).map_err(VerifyError::Malformed)?;
    let classes = &mut Classes::new(class.clone(), hierarchy);
    let mut verify_by = |strategy| verify_methods(file, class, classes, strategy);
    let outcome = match verify_by(if file.since(6) { checking::verify } else { inference::verify }) {
        // Java 6 brought stack maps, and its class files get a second chance without them.
        Err((Failure::Rejected(_), ..)) if file.since(6) && !file.since(7) => verify_by(inference::verify),
        outcome => outcome,
    };
    let Err((failure, method, line)) = outcome else { return Ok(()) };
    let (method, descriptor) = (method.name, method.descriptor);
    match failure {
        Failure::Rejected(error) | Failure::Malformed(error) => {
            Err(VerifyError::Rejected { method, descriptor, line, message: error.to_string() })
        }
        Failure::Missing(class) => Err(VerifyError::MissingClass { class, method, descriptor, line }),
        Failure::OverBudget => Ok(()),
    }
}

/// Stops at the first failure, and gives its method and line.
fn verify_methods<'a>(
    file: &ClassFile,
    class: &'a Class,
    classes: &mut Classes,
    strategy: fn(&mut Verifier) -> Outcome,
) -> Result<(), (Failure, &'a Method, u32)> {
    for (member, method) in file.methods.iter().zip(&class.methods) {
        let Ok(Some(code)) = file.code(member) else { continue };
        let (code, mut offset) = (&code, 0);
        let outcome = code.decode().map_err(Failure::from).and_then(|instructions| {
            let instructions = &instructions;
            strategy(&mut Verifier { file, class, method, code, instructions, classes, offset: &mut offset })
        });
        outcome.map_err(|failure| (failure, method, code.lines().at(offset)))?;
    }
    Ok(())
}

enum Failure {
    Rejected(FormatError),
    /// A stack map that cannot be read, which gets no second chance.
    Malformed(FormatError),
    Missing(Name),
    OverBudget,
}

impl From<FormatError> for Failure {
    fn from(error: FormatError) -> Failure {
        Failure::Rejected(error)
    }
}

type Outcome<T = ()> = Result<T, Failure>;

/// One method under verification.
struct Verifier<'a, 'h> {
    file: &'a ClassFile,
    class: &'a Class,
    method: &'a Method,
    code: &'a Code<'a>,
    instructions: &'a Instructions<'a>,
    classes: &'a mut Classes<'h>,
    /// The instruction that a failure is laid to.
    offset: &'a mut u32,
}

impl Verifier<'_, '_> {
    fn index_at(&self, offset: u32) -> Outcome<usize> {
        let Some(index) = self.instructions.index_at(offset) else { bail!("no instruction starts at offset {offset}") };
        Ok(index)
    }

    /// Checks that a range of offsets covers whole instructions.
    fn check_range(&self, start: u32, end: u32) -> Outcome {
        self.index_at(start)?;
        ensure!(self.instructions.boundary_at(end).is_some(), "no instruction ends at offset {end}");
        Ok(())
    }

    fn initial_frame(&self) -> Outcome<Frame> {
        let mut frame = Frame::default();
        if !self.method.is_static() {
            frame.this_is_uninitialized = self.method.name == "<init>" && self.class.superclass.is_some();
            let initialized = Type::Reference(self.class.name);
            frame.locals.push(if frame.this_is_uninitialized { Type::UninitializedThis } else { initialized });
        }
        for parameter in descriptor::parameters(&self.method.descriptor) {
            frame.locals.extend(Type::of(parameter)?.slots());
        }
        self.check_size(&frame)?;
        Ok(frame)
    }

    fn check_size(&self, frame: &Frame) -> Result<(), FormatError> {
        ensure!(frame.stack.len() <= self.code.max_stack.into(), "the operand stack overflows");
        ensure!(frame.locals.len() <= self.code.max_locals.into(), "there are more local variables than declared");
        Ok(())
    }

    /// Checks the exception table, and gives each row with the type that it catches.
    fn handlers(&mut self) -> Outcome<Vec<(Handler, Type)>> {
        let throwable = model::name!("java/lang/Throwable");
        let checked = self.code.handlers.iter().map(|&handler| {
            *self.offset = handler.target;
            self.check_range(handler.start, handler.end)?;
            self.index_at(handler.target)?;
            ensure!(self.code.max_stack > 0, "the operand stack has no room for an exception");
            let caught = Type::Reference(self.file.pool.optional_class(handler.catches)?.unwrap_or(throwable));
            let is_throwable = self.classes.is_assignable(caught, Type::Reference(throwable))?;
            ensure!(is_throwable, "a handler catches {caught}, which is not a `Throwable`");
            Ok((handler, caught))
        });
        checked.collect()
    }
}
