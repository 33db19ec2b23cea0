//! Which thread of a pool runs a task: what its context loader is, and whether it may run beside another.

use rustc_hash::FxHashMap;

use crate::machine::{Flow, Invocation, LoaderId, Machine, ObjectId, Value};

#[derive(Clone, Copy, PartialEq)]
enum Threads {
    One,
    Several,
}

#[derive(Clone, Copy)]
pub(super) struct Pool {
    threads: Threads,
    /// The context loaders that its threads may have; `None` until it has a thread.
    context: Option<Value>,
    /// A thread takes the context loader of whoever causes it to be made, and keeps it.
    inherits: bool,
}

pub(super) type Pools = FxHashMap<ObjectId, Pool>;

/// Notes what a factory method of `Executors` or `ForkJoinPool` has made. A `ThreadFactory` may do anything.
pub(super) fn describe(m: &mut Machine<'_>, call: &Invocation<'_>, pool: Value) -> Flow<Value> {
    let threads = match (call.name, call.arguments) {
        ("newSingleThreadExecutor" | "newSingleThreadScheduledExecutor", []) => Threads::One,
        ("newFixedThreadPool" | "newScheduledThreadPool", [Value::Int(1)]) => Threads::One,
        ("newFixedThreadPool" | "newScheduledThreadPool", [Value::Int(2..)]) | ("newCachedThreadPool", []) => {
            Threads::Several
        }
        ("commonPool", []) => Threads::Several,
        _ => return Ok(pool),
    };
    let described =
        if call.name == "commonPool" { common(m)? } else { Pool { threads, context: None, inherits: true } };
    m.library.pools.insert(pool.object()?, described);
    Ok(pool)
}

/// Since Java 9 the common pool's threads have the system loader.
fn common(m: &mut Machine<'_>) -> Flow<Pool> {
    let context = if m.world.java() >= 9 { m.loader_value(LoaderId::APP)? } else { Value::Unknown };
    Ok(Pool { threads: Threads::Several, context: Some(context), inherits: false })
}

/// Runs a task with the context loader of a pool's thread, from the state of the thread that submits it.
pub(super) fn run_on(
    m: &mut Machine<'_>,
    pool: Value,
    task: impl FnOnce(&mut Machine<'_>) -> Flow<Value>,
) -> Flow<Value> {
    // Code that is not followed may have given it tasks.
    let id = pool.object().ok().filter(|&id| m.object(id).is_some_and(|pool| !pool.escaped));
    let known = id.and_then(|id| m.library.pools.get(&id).copied());
    if known.is_none_or(|pool| pool.threads == Threads::One) {
        m.identity.rendezvous += 1;
    }
    let submitter = m.heap.context_loader.unwrap_or_default();
    let context = known.map(|pool| match pool.context {
        None => submitter,
        Some(earlier) if pool.inherits && pool.threads == Threads::Several => m.either(earlier, submitter),
        Some(earlier) => earlier,
    });
    m.heap.context_loader = context;
    let result = task(m);
    let lasting = if m.certain && m.heap.context_loader == context { context } else { Some(Value::Unknown) };
    if let Some(pool) = id.and_then(|id| m.library.pools.get_mut(&id)) {
        pool.context = lasting;
    }
    result
}

pub(super) fn shut_down(m: &mut Machine<'_>, pool: Value) {
    pool.object().ok().and_then(|pool| m.library.pools.remove(&pool));
}

impl Machine<'_> {
    /// The context loaders of the threads whose pools are surely still running.
    pub fn pool_contexts(&self) -> impl Iterator<Item = Value> {
        let running = self.library.pools.iter().filter(|&(&id, _)| self.object(id).is_some_and(|pool| !pool.escaped));
        running.filter_map(|(_, pool)| pool.context)
    }
}
