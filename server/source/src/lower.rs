//! Lowers a bound [`Tree`] to IR, as javac's desugaring and code generation do.

mod calls;
mod closures;
mod conversions;
mod emitter;
mod exceptions;
mod expressions;
mod generated;
mod methods;
mod places;
mod statements;
mod switches;

use std::cell::{Cell, RefCell};

use emitter::Emitter;
pub(crate) use emitter::MAX_INSTRUCTIONS;
pub(crate) use generated::{bridge, enum_values, helper_initializer};
pub(crate) use methods::{class_initializer, method};
use model::ir::{Body, Call, InvokeKind, MemberRef, Op, Reg};
use model::{Constant, Name, Span, name};
use rustc_hash::FxHashMap;

use crate::scope::Local;
use crate::symbols::ClassId;
use crate::tree::{Function, Tree};
use crate::types::Type;
use crate::{Binder, Limit, limits};

/// An expression that nests deeper, which takes a chain of as many operators, is unknown.
pub(crate) const MAX_DEPTH: u32 = 10_000;
/// How many statements and expressions one method may take to lower, counting each copy of a `finally` block.
const MAX_STEPS: u32 = 4_000_000;

/// A reference to a method of `java.base` that generated code calls.
macro_rules! runtime {
    ($kind:ident, $class:literal, $name:literal, $descriptor:literal) => {
        $crate::lower::class_call(
            model::ir::InvokeKind::$kind,
            model::name!($class),
            model::name!($name),
            model::name!($descriptor),
        )
    };
}
use runtime;

fn class_call(kind: InvokeKind, class: Name, name: Name, descriptor: Name) -> Call {
    Call { kind, method: MemberRef { class, name, descriptor }, on_interface: false }
}

/// A value that has a register of its own.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Slot {
    This,
    /// A constructor's parameter for the enclosing instance.
    Outer,
    Variable(Local),
}

/// What a method shares with the lambdas in it.
#[derive(Default)]
struct Shared {
    /// What each lambda captures, by its span.
    captures: RefCell<FxHashMap<Span, Vec<Slot>>>,
    steps: Cell<u32>,
}

/// One method or lambda body under construction.
struct Frame<'f> {
    binder: &'f Binder,
    class: ClassId,
    code: Emitter,
    slots: FxHashMap<Slot, Reg>,
    /// In a constructor, until it has called another.
    is_constructing: bool,
    shared: &'f Shared,
    /// The frame that a lambda stands in, and the slots that the lambda was found to need from it.
    enclosing: Option<&'f Frame<'f>>,
    wanted: Vec<Slot>,
}

/// Builds the body of a method of `class`. `build` must end each path.
fn body(binder: &Binder, class: ClassId, build: impl FnOnce(&mut Frame) -> Option<()>) -> Option<Body> {
    let shared = Shared::default();
    let mut frame = Frame::new(binder, class, &shared, None);
    build(&mut frame)?;
    let start = frame.code.first_span();
    let body = frame.code.finish().filter(|_| shared.steps.get() <= MAX_STEPS);
    if body.is_none() {
        binder.note_limit(Limit::MethodSize, class, start);
    }
    body.filter(|body| binder.grant(&limits::INSTRUCTIONS, class, start.unwrap_or_default(), body.code.len()))
}

impl<'f> Frame<'f> {
    fn new(binder: &'f Binder, class: ClassId, shared: &'f Shared, enclosing: Option<&'f Frame<'f>>) -> Frame<'f> {
        Frame {
            binder,
            class,
            code: Emitter::default(),
            slots: FxHashMap::default(),
            is_constructing: false,
            shared,
            enclosing,
            wanted: Vec::new(),
        }
    }

    /// Counts one step, and says whether there was one left.
    fn step(&self) -> bool {
        let steps = &self.shared.steps;
        steps.set(steps.get().saturating_add(1));
        steps.get() <= MAX_STEPS
    }

    fn allocate(&mut self, slot: Slot) -> Reg {
        let register = self.code.register();
        self.slots.insert(slot, register);
        register
    }

    fn allocate_all(&mut self, variables: &[Local]) {
        for variable in variables {
            self.allocate(Slot::Variable(variable.clone()));
        }
    }

    /// A slot that a lambda has yet to capture is noted, and the lambda is then lowered again.
    fn slot(&mut self, slot: Slot) -> Option<Reg> {
        if let Some(&register) = self.slots.get(&slot) {
            return Some(register);
        }
        std::iter::successors(self.enclosing, |frame| frame.enclosing).find(|frame| frame.slots.contains_key(&slot))?;
        if !self.wanted.contains(&slot) {
            self.wanted.push(slot);
        }
        Some(0)
    }

    /// The instance of this class, or of one around it.
    fn instance(&mut self, target: ClassId, span: Span) -> Option<Reg> {
        let (binder, mark) = (self.binder, self.code.top);
        if target == self.class {
            return self.slot(Slot::This);
        }
        let (mut class, mut object) = match self.slot(Slot::Outer) {
            Some(outer) => (binder.outer_instance(self.class)?, outer),
            None => (self.class, self.slot(Slot::This)?),
        };
        while class != target {
            let field = binder.outer_field(class)?;
            object = self.code.produce(mark, span, |to| Op::GetField { to, object, field });
            class = binder.outer_instance(class)?;
        }
        Some(object)
    }

    /// A variable of this frame, or one that an enclosing local class has captured.
    fn variable(&mut self, variable: &Local, span: Span) -> Reg {
        let (binder, mark) = (self.binder, self.code.top);
        let found = self.slot(Slot::Variable(variable.clone())).or_else(|| {
            let mut classes = std::iter::successors(Some(self.class), |&class| binder.outer_instance(class));
            let (holder, field) = classes.find_map(|class| Some((class, binder.capture_field(class, variable)?)))?;
            let object = self.instance(holder, span)?;
            Some(self.code.produce(mark, span, |to| Op::GetField { to, object, field }))
        });
        found.unwrap_or_else(|| self.unknown(mark, Vec::new(), span))
    }

    fn unknown(&mut self, mark: Reg, uses: Vec<Reg>, span: Span) -> Reg {
        self.code.produce(mark, span, |to| Op::Unknown { to: Some(to), uses: uses.into() })
    }

    fn constant(&mut self, value: Constant, span: Span) -> Reg {
        self.code.produce(self.code.top, span, |to| Op::Const { to, value })
    }

    fn get_static(&mut self, field: MemberRef, span: Span) -> Reg {
        self.code.produce(self.code.top, span, |to| Op::GetStatic { to, field })
    }

    /// Frees the registers from `mark` on. The result, if there is one, goes to `mark`.
    fn invoke(&mut self, mark: Reg, call: Call, arguments: Vec<Reg>, span: Span) -> Reg {
        let has_result = !call.method.descriptor.ends_with(")V");
        self.code.produce(mark, span, |to| Op::Invoke {
            to: has_result.then_some(to),
            call,
            arguments: arguments.into(),
        })
    }

    /// A call that leaves the registers as they are.
    fn invoke_for_effect(&mut self, call: Call, arguments: Vec<Reg>, span: Span) {
        let mark = self.code.top;
        self.invoke(mark, call, arguments, span);
        self.code.top = mark;
    }

    fn check_not_null(&mut self, value: Reg, span: Span) {
        let check = runtime!(Static, "java/util/Objects", "requireNonNull", "(Ljava/lang/Object;)Ljava/lang/Object;");
        self.invoke_for_effect(check, vec![value], span);
    }

    fn throw_new(&mut self, class: Name, descriptor: Name, arguments: &[Reg], span: Span) {
        let mark = self.code.top;
        let exception = self.code.produce(mark, span, |to| Op::New { to, class });
        let constructor = class_call(InvokeKind::Special, class, name!("<init>"), descriptor);
        self.invoke_for_effect(constructor, [&[exception], arguments].concat(), span);
        self.code.emit(Op::Throw { exception }, span);
        self.code.top = mark;
    }

    /// Ends the path that reaches the end of a body. One that must return a value gets there only in broken code.
    fn end(&mut self, result: &Type, span: Span) {
        let value =
            (*result != Type::VOID && self.code.is_alive()).then(|| self.unknown(self.code.top, Vec::new(), span));
        self.code.emit(Op::Return { value }, span);
    }

    /// Lowers the statements of a function whose parameters have their registers.
    fn run(&mut self, tree: &Tree, function: &Function) {
        let mark = self.code.top;
        self.allocate_all(&function.bindings);
        Lowerer { frame: self, tree, result: &function.result, exits: Vec::new(), depth: 0 }.statement(&function.body);
        self.code.top = mark;
    }

    /// Lowers a whole tree into this frame.
    fn inline(&mut self, tree: &Tree) {
        self.code.add_unresolved(&tree.findings.notes.unresolved);
        self.run(tree, &tree.function);
    }
}

/// Lowers one function of a tree into a frame.
struct Lowerer<'t, 'f> {
    frame: &'t mut Frame<'f>,
    tree: &'t Tree,
    result: &'t Type,
    /// The enclosing statements that a jump must know of, innermost last.
    exits: Vec<statements::Exit<'t>>,
    depth: u32,
}

impl<'f> std::ops::Deref for Lowerer<'_, 'f> {
    type Target = Frame<'f>;

    fn deref(&self) -> &Frame<'f> {
        self.frame
    }
}

impl std::ops::DerefMut for Lowerer<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.frame
    }
}
