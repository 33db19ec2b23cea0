use std::collections::BTreeSet;

use model::ir::{Body, ClosureTarget, Op, Pc, Reg};
use model::{Class, Flags, Nesting, Span, name};

use crate::flow::{Cfg, Origin};
use crate::rules::Run;
use crate::wording::short_name;
use crate::{Action, Change, Finding, Fix, Place, Related};

rule! {
    /// Finds a method that swaps the thread's context loader, and restores it on some exits but not on all.
    ///
    /// An exception is an exit too. The thread then goes on with the wrong loader: later look-ups find other classes, and a
    /// pool's thread keeps the loader and all its classes from being unloaded.
    ///
    /// ```java faulty
    /// public class Main {
    ///     static void runWith(ClassLoader loader, Runnable task) {
    ///         Thread thread = Thread.currentThread();
    ///         ClassLoader previous = thread.getContextClassLoader();
    ///         thread.setContextClassLoader(loader);
    ///         task.run();
    ///         thread.setContextClassLoader(previous);
    ///     }
    /// }
    /// ```
    ///
    /// Restore it in a `finally`.
    ///
    /// ```java fixed
    /// public class Main {
    ///     static void runWith(ClassLoader loader, Runnable task) {
    ///         Thread thread = Thread.currentThread();
    ///         ClassLoader previous = thread.getContextClassLoader();
    ///         thread.setContextClassLoader(loader);
    ///         try {
    ///             task.run();
    ///         } finally {
    ///             thread.setContextClassLoader(previous);
    ///         }
    ///     }
    /// }
    /// ```
    ///
    /// The rule is silent for `main`, and for a method that never restores the loader when it returns, since that one means
    /// to keep it. Only the thread that the method gets from `Thread.currentThread()` counts.
    "context-loader-not-restored", Warning, phase: Run, proof: KeptContextLoader, check: check
}

/// Exceptions from code that the machine does not follow leave no trace, so this reads the entry's own code.
fn check(run: &Run<'_>, out: &mut Vec<Finding>) {
    let m = &run.machine;
    let Some(id) = run.entry_class() else { return };
    let (Some(class), Some(root)) = (m.classes[id].declared(), m.classes[id].root) else { return };
    let entry = match run.entry.action {
        Action::Call { name, descriptor } => class.method_index(name, descriptor),
        Action::Main => crate::classes::main_method(class, m.world.java()),
        Action::Initialize { .. } | Action::Deploy => return,
    };
    let Some(entry) = entry.filter(|&entry| sets_loader(class, entry)) else { return };
    if let Some(body) = class.body(entry) {
        check_body(class, body, run.entry.action != Action::Main, out);
    }
    let is_local = |inner: &&Class| matches!(inner.nesting, Nesting::Local { .. } | Nesting::Anonymous { .. });
    for inner in m.world.nest(root, class).into_iter().filter(is_local) {
        let methods = (0..inner.methods.len()).filter(|&method| sets_loader(inner, method));
        for body in methods.filter_map(|method| inner.body(method)) {
            check_body(inner, body, true, out);
        }
    }
}

fn sets_loader(class: &Class, method: usize) -> bool {
    class.bodies.may_mention(class, Some(method), &[name!("setContextClassLoader")])
}

/// Checks the lambdas in a body, and the body itself if it has a caller that goes on.
fn check_body(class: &Class, body: &Body, has_caller: bool, out: &mut Vec<Finding>) {
    for inst in &body.code {
        if let Op::Closure { closure, .. } = &inst.op
            && let ClosureTarget::Lambda { body, .. } = &closure.target
        {
            check_body(class, body, true, out);
        }
    }
    if has_caller {
        let code = Swaps::new(class, body);
        out.extend(code.swaps.iter().filter_map(|&swap| Some(describe(class, body, swap, code.leak_after(swap)?))));
    }
}

struct Leak {
    exit: Pc,
    restore: Pc,
}

fn describe(class: &Class, body: &Body, swap: Pc, Leak { exit, restore }: Leak) -> Finding {
    let span = |pc: Pc| -> Span { body.code[pc as usize].span };
    let place = |pc| Place::Code { origin: class.origin, span: span(pc) };
    let how = match &body.code[exit as usize].op {
        Op::Invoke { call, .. } if call.method.name == "<init>" => {
            format!("`new {}` throws", short_name(call.method.class))
        }
        Op::Invoke { call, .. } => format!("`{}()` throws", call.method.name),
        Op::Throw { .. } => "the method throws".into(),
        _ => "the method returns early".into(),
    };
    let mut finding = Finding::new(&RULE, place(swap), format!("the thread keeps this context loader if {how}"));
    let leaves = match body.code[exit as usize].op {
        Op::Invoke { .. } => format!("the method is left here if {how}"),
        _ => format!("{how} here"),
    };
    finding.related = vec![
        Related { place: place(exit), message: leaves },
        Related { place: place(restore), message: "the previous loader is put back only here".into() },
    ];
    if class.origin.is_source() {
        let change = Change::RestoreInFinally { swap: place(swap), restore: span(restore) };
        finding.fixes.push(Fix { title: "Restore the context loader in a `finally`".into(), change });
    }
    finding
}

/// A body, with what it does to the context loader.
struct Swaps<'b> {
    cfg: Cfg<'b>,
    /// The calls of the class's own methods that let no exception out.
    quiet_calls: BTreeSet<Pc>,
    swaps: Vec<Pc>,
    /// The calls that set the saved loader again.
    restores: BTreeSet<Pc>,
    /// Those, and the instructions that hand the saved loader to other code, which may restore it.
    hand_overs: BTreeSet<Pc>,
}

impl<'b> Swaps<'b> {
    /// It knows only which calls can throw, by following this many levels of the class's own.
    fn with_calls(class: &'b Class, body: &'b Body, depth: u32) -> Swaps<'b> {
        let is_quiet = |op: &Op| {
            let Op::Invoke { call, .. } = op else { return None };
            let index = class
                .method_index(call.method.name, call.method.descriptor)
                .filter(|_| call.method.class == class.name)?;
            let is_exact = class.methods[index].flags.intersects(Flags::STATIC | Flags::PRIVATE | Flags::FINAL);
            let callee = Swaps::with_calls(class, class.body(index).filter(|_| is_exact)?, depth.checked_sub(1)?);
            let lets_out = |pc| callee.may_throw(pc) && !callee.handlers(pc).any(takes_all);
            (!(0..callee.cfg.body.code.len() as Pc).any(lets_out)).then_some(())
        };
        let quiet_calls = body.code.iter().zip(0..).filter_map(|(inst, pc)| is_quiet(&inst.op).map(|()| pc)).collect();
        Swaps {
            cfg: Cfg::of(body),
            quiet_calls,
            swaps: Vec::new(),
            restores: BTreeSet::new(),
            hand_overs: BTreeSet::new(),
        }
    }

    fn new(class: &'b Class, body: &'b Body) -> Swaps<'b> {
        let mut code = Swaps::with_calls(class, body, 2);
        for (pc, op) in code.cfg.ops() {
            let uses: &[Reg] = match op {
                Op::Invoke { arguments, .. } => arguments,
                Op::Closure { closure, .. } => &closure.captures,
                Op::Return { value: Some(value) } | Op::PutField { value, .. } => std::slice::from_ref(value),
                _ => continue,
            };
            let uses_saved =
                uses.iter().any(|&register| code.may_hold_result_of(pc, register, "getContextClassLoader"));
            if uses_saved {
                code.hand_overs.insert(pc);
            }
            let is_setter = code.calls(pc, "java/lang/Thread", "setContextClassLoader");
            if is_setter && code.may_hold_result_of(pc, uses[0], "currentThread") {
                if uses_saved {
                    code.restores.insert(pc);
                } else {
                    code.swaps.push(pc);
                }
            }
        }
        code
    }

    fn op(&self, pc: Pc) -> &'b Op {
        self.cfg.op(pc)
    }

    fn calls(&self, pc: Pc, class: &str, method: &str) -> bool {
        matches!(self.op(pc), Op::Invoke { call, .. } if call.method.class == class && call.method.name == method)
    }

    /// Whether a register may hold what a method of `Thread` has returned.
    fn may_hold_result_of(&self, pc: Pc, register: Reg, method: &str) -> bool {
        let is_call =
            |origin| matches!(origin, Origin::Instruction(origin) if self.calls(origin, "java/lang/Thread", method));
        self.cfg.origins(pc, register).into_iter().any(is_call)
    }

    fn successors(&self, pc: Pc) -> Vec<Pc> {
        if self.calls(pc, "java/lang/System", "exit") { Vec::new() } else { self.op(pc).successors(pc).into_vec() }
    }

    /// Whether an instruction throws in earnest. The JDK's strings, collections and console are taken not to.
    fn may_throw(&self, pc: Pc) -> bool {
        let Op::Invoke { call, .. } = self.op(pc) else { return matches!(self.op(pc), Op::Throw { .. }) };
        let (class, method) = (call.method.class, call.method.name.as_str());
        if self.quiet_calls.contains(&pc) || class == "java/util/concurrent/FutureTask" && method == "run" {
            return false;
        }
        matches!(method, "run" | "loadClass" | "forName" | "newInstance" | "forEach")
            || !(matches!(class.package(), "java/lang" | "java/util") || class == "java/io/PrintStream")
    }

    /// The handlers that an instruction can come to, up to the first that takes everything.
    fn handlers(&self, pc: Pc) -> impl Iterator<Item = &'b model::ir::Handler> + Clone + use<'b> {
        let handlers = if self.may_throw(pc) { &self.cfg.body.handlers[..] } else { &[] };
        let covers = move |handler: &&model::ir::Handler| (handler.start..handler.end).contains(&pc);
        let last = handlers.iter().position(|handler| covers(&handler) && handler.catches.is_none());
        handlers[..last.map_or(handlers.len(), |last| last + 1)].iter().filter(covers)
    }

    /// The instructions that can run after one of `starts`, without going on from one where `stops` holds.
    fn reached(&self, starts: impl IntoIterator<Item = Pc>, stops: impl Fn(Pc) -> bool) -> BTreeSet<Pc> {
        self.cfg.reachable(starts, |pc| {
            let next = self.successors(pc).into_iter().chain(self.handlers(pc).map(|handler| handler.target));
            next.filter(|_| !stops(pc)).collect()
        })
    }

    fn leak_after(&self, swap: Pc) -> Option<Leak> {
        let is_swap = |pc| self.swaps.contains(&pc);
        let returns = |pc: &Pc| matches!(self.op(*pc), Op::Return { .. });
        let swapped = self.reached([swap + 1], |pc| self.hand_overs.contains(&pc));
        let restores = swapped.intersection(&self.restores).copied();
        let restore = restores.filter(|&restore| self.reached([restore], is_swap).iter().any(returns)).max()?;
        // An exit that can also follow a restore is taken to skip it only where there was no swap.
        let restored = self.reached(self.hand_overs.iter().copied(), is_swap);
        let finally_blocks =
            self.cfg.body.handlers.iter().filter(|each| each.catches.is_none()).map(|each| each.target);
        let in_finally = !self.reached(finally_blocks, is_swap).is_disjoint(&self.restores);
        let normal_flow = self.without_handlers(swap);
        let is_exit = |&pc: &Pc| match self.op(pc) {
            Op::Return { .. } => true,
            Op::Throw { .. } => self.handlers(pc).next().is_none(),
            _ => !in_finally && self.may_throw(pc) && normal_flow.contains(&pc) && !self.handlers(pc).any(takes_most),
        };
        Some(Leak { exit: swapped.difference(&restored).copied().find(is_exit)?, restore })
    }

    /// The instructions that follow `start` when nothing throws.
    fn without_handlers(&self, start: Pc) -> BTreeSet<Pc> {
        let targets: BTreeSet<_> = self.cfg.body.handlers.iter().map(|handler| handler.target).collect();
        &self.reached([start], |pc| targets.contains(&pc)) - &targets
    }
}

fn takes_all(handler: &model::ir::Handler) -> bool {
    handler.catches.is_some_and(|class| class == "java/lang/Throwable")
}

fn takes_most(handler: &model::ir::Handler) -> bool {
    let broad = ["java/lang/Throwable", "java/lang/Exception", "java/lang/RuntimeException"];
    handler.catches.is_none_or(|class| broad.contains(&class.as_str()))
}
