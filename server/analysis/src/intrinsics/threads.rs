//! Threads, and waiting for them.
//!
//! A thread's work runs at once, where it is started, and what it changes becomes unknown. If it needs a class that
//! is still being initialized it blocks, and an initializer that then waits for it never ends.

use model::{Flags, name};
use rustc_hash::FxHashMap;

use super::{Model, UNMODELLED, construct, singleton};
use crate::machine::{
    EventId, Fact, Flow, FrameKind, InitState, Invocation, Machine, MethodId, Native, ObjectId, Stop, Value,
};

#[derive(Default)]
pub(super) struct Threads {
    started: u32,
    /// The threads, futures and executors whose work is blocked.
    blocked: FxHashMap<ObjectId, EventId>,
}

/// Runs `work` on a new thread. `handles` are the objects through which others can wait for it.
pub(super) fn spawn(
    m: &mut Machine<'_>,
    handles: &[Value],
    work: impl FnOnce(&mut Machine<'_>) -> Flow<Value>,
) -> Option<EventId> {
    m.library.threads.started += 1;
    let thread = std::mem::replace(&mut m.thread, m.library.threads.started);
    let (initializing, first) = (std::mem::take(&mut m.initializing), m.next_event());
    let ended = m.run_detached(|m| {
        m.heap.monitors = Default::default();
        m.in_frame(m.current_class(), FrameKind::Thread, m.site.span, work)
    });
    (m.thread, m.initializing) = (thread, initializing);
    if last_block(m, first).is_some() {
        // It goes on when the class is ready.
        handles.iter().for_each(|&handle| m.escape(handle));
        m.forget_all_writable_statics();
    }
    note_blocked(m, first, !ended, handles)
}

fn last_block(m: &Machine<'_>, first: EventId) -> Option<EventId> {
    m.events_from(first).rfind(|(_, event)| matches!(event.fact, Fact::Blocked { .. })).map(|(id, _)| id)
}

/// If the work since `first` is `stuck` on a class, so is whoever waits on one of `handles`.
pub(super) fn note_blocked(m: &mut Machine<'_>, first: EventId, stuck: bool, handles: &[Value]) -> Option<EventId> {
    let blocked = last_block(m, first).filter(|_| stuck)?;
    let threads = &mut m.library.threads;
    threads.blocked.extend(handles.iter().filter_map(|handle| Some((handle.object().ok()?, blocked))));
    super::signals::note_blocked(m, blocked, handles);
    Some(blocked)
}

/// Calls the one method of a functional interface, with unknown arguments.
pub(super) fn apply(m: &mut Machine<'_>, function: Value) -> Flow<Value> {
    let class = m.class_of(function).ok_or(Stop::Unmodelled)?;
    let method = m.classes[class].supertypes.iter().find_map(|&class| {
        let interface =
            m.classes[class].declared().filter(|declared| declared.is_interface() && m.classes[class].in_jdk)?;
        let is_function = |method: &model::Method| method.flags.contains(Flags::ABSTRACT) && method.name != "equals";
        Some(MethodId { class, index: interface.methods.iter().position(is_function)? })
    });
    let method = method.ok_or(Stop::Unmodelled)?;
    let parameters = model::descriptor::parameters(&m.classes.method(method).descriptor).map(|_| Value::Unknown);
    m.dispatch(method, &std::iter::once(function).chain(parameters).collect::<Vec<_>>())
}

/// Waits with no time limit for the thread of a `Blocked` event.
pub(super) fn wait_for(m: &mut Machine<'_>, call: &Invocation<'_>, blocked: Option<EventId>) {
    m.identity.rendezvous += 1;
    if let Some(blocked) = blocked
        && let Fact::Blocked { class, .. } = m.event(blocked).fact
        && m.init_state(class) == Some(InitState::Running { thread: m.thread })
    {
        m.record(Fact::Waited { blocked, method: call.name.into() });
    }
}

/// Whoever waits on `handle` waits on each of `earlier`.
pub(super) fn depend_on(m: &mut Machine<'_>, handle: ObjectId, earlier: &[Value]) {
    let blocked = &mut m.library.threads.blocked;
    let cause = earlier.iter().find_map(|each| blocked.get(&each.object().ok()?).copied());
    blocked.extend(cause.map(|cause| (handle, cause)));
}

/// `Thread.ofPlatform()` and `Thread.ofVirtual()`.
pub(super) fn builder(m: &mut Machine<'_>, call: &Invocation<'_>) -> Flow<Value> {
    match (call.name, call.arguments) {
        ("start" | "unstarted", &[_, task]) => new_thread(m, task, call.name == "start"),
        ("name" | "daemon" | "priority", &[this, ..]) => Ok(this),
        _ => UNMODELLED,
    }
}

fn new_thread(m: &mut Machine<'_>, task: Value, starts: bool) -> Flow<Value> {
    let thread =
        m.modelled(name!("java/lang/Thread"), Model::Thread { task, context_loader: m.heap.context_loader })?;
    if starts { start(m, thread).map(|_| thread) } else { Ok(thread) }
}

pub(super) fn wait_on(m: &mut Machine<'_>, call: &Invocation<'_>, handle: Value) {
    let blocked = handle.object().ok().and_then(|handle| m.library.threads.blocked.get(&handle).copied());
    wait_for(m, call, blocked);
}

pub(super) fn thread(m: &mut Machine<'_>, call: &Invocation<'_>) -> Flow<Value> {
    let current = |m: &mut Machine<'_>| singleton(m, name!("java/lang/Thread"), None);
    match (call.name, call.arguments) {
        ("<init>", _) => {
            let task = call.argument_of_type("Ljava/lang/Runnable;").unwrap_or(Value::NULL);
            construct(m, call, Model::Thread { task, context_loader: m.heap.context_loader })
        }
        ("currentThread", []) => current(m),
        ("startVirtualThread", &[task]) => new_thread(m, task, true),
        ("start", &[this]) => start(m, this),
        ("run", &[this]) => match *m.model(this)? {
            Model::Thread { task, .. } if !task.is_null() => m.call_virtual(name!("run"), name!("()V"), &[task]),
            _ => Ok(Value::VOID),
        },
        ("join", &[this] | &[this, Value::Long(0)]) => {
            wait_on(m, call, this);
            Ok(Value::VOID)
        }
        // An initializer is taken not to be interrupted.
        ("sleep" | "join" | "yield" | "onSpinWait" | "interrupt" | "setDaemon" | "setName" | "setPriority", _) => {
            m.identity.rendezvous += u32::from(matches!(call.name, "sleep" | "join"));
            Ok(Value::VOID)
        }
        ("isAlive" | "isInterrupted" | "getId" | "threadId", _) => Ok(Value::Unknown),
        ("getContextClassLoader", &[this]) if this == current(m)? => Ok(m.heap.context_loader.unwrap_or_default()),
        ("getContextClassLoader", &[this]) => Ok(match m.model(this) {
            Ok(&Model::Thread { context_loader, .. }) => context_loader,
            _ => None,
        }
        .unwrap_or_default()),
        ("setContextClassLoader", &[this, loader]) => match m.model(this) {
            Ok(&Model::Thread { task, .. }) => {
                m.set_native(this, Native::Model(Model::Thread { task, context_loader: Some(loader) }))
            }
            _ => {
                m.heap.context_loader = (this == current(m)?).then_some(loader);
                Ok(Value::VOID)
            }
        },
        _ => UNMODELLED,
    }
}

fn start(m: &mut Machine<'_>, thread: Value) -> Flow<Value> {
    let Model::Thread { context_loader, .. } = *m.model(thread)? else { return UNMODELLED };
    spawn(m, &[thread], |m| {
        m.heap.context_loader = context_loader;
        m.call_virtual(name!("run"), name!("()V"), &[thread])
    });
    Ok(Value::VOID)
}

/// Methods that keep a callback for later, and do not call it.
pub(super) fn deferred(m: &mut Machine<'_>, call: &Invocation<'_>) -> Flow<Value> {
    if !matches!(call.name, "withInitial" | "register") {
        return UNMODELLED;
    }
    call.arguments.iter().for_each(|&argument| m.escape(argument));
    Ok(Value::NonNull)
}
