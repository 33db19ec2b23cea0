//! The JDK's thread pools and futures.

use model::name;

use super::threads::{apply, spawn, wait_on};
use super::{Model, UNMODELLED, construct, pools};
use crate::machine::{Flow, Invocation, Machine, Native, Value};

/// Hands a task to a pool's thread. Whatever the task returns is unknown to the caller.
fn submit(m: &mut Machine<'_>, task: Value, pool: Value, future: Value) -> Flow<Value> {
    if m.class_of(task).is_none() {
        return UNMODELLED;
    }
    spawn(m, &[pool, future, task], |m| pools::run_on(m, pool, |m| apply(m, task)));
    Ok(future)
}

fn new_future(m: &mut Machine<'_>, call: &Invocation<'_>) -> Flow<Value> {
    call.result_class().map_or(Ok(Value::VOID), |class| m.modelled(class, Model::Future { task: None }))
}

pub(super) fn executor(m: &mut Machine<'_>, call: &Invocation<'_>) -> Flow<Value> {
    let makes_pool =
        call.name == "commonPool" || call.name.starts_with("new") && call.descriptor.ends_with("ExecutorService;");
    match (call.name, call.arguments) {
        _ if makes_pool => {
            m.modelled(call.result_class()?, Model::Executor).and_then(|pool| pools::describe(m, call, pool))
        }
        // A handler for rejected tasks may run them on the caller's thread.
        ("<init>", _) if !call.descriptor.contains("RejectedExecutionHandler") => construct(m, call, Model::Executor),
        (name, &[this, ref arguments @ ..]) if *m.model(this)? == Model::Executor => match (name, arguments) {
            ("submit" | "execute" | "schedule", &[task, ..])
                if !call.descriptor.starts_with("(Ljava/util/concurrent/ForkJoinTask;") =>
            {
                new_future(m, call).and_then(|future| submit(m, task, this, future))
            }
            ("invokeAll", &[tasks]) => {
                let tasks = m.call_virtual(name!("toArray"), name!("()[Ljava/lang/Object;"), &[tasks])?;
                for task in m.elements(tasks)?.to_vec() {
                    submit(m, task, this, Value::VOID)?;
                }
                wait_on(m, call, this);
                Ok(Value::NonNull)
            }
            ("close", []) | ("awaitTermination", [Value::Long(i64::MAX), _]) => {
                pools::shut_down(m, this);
                wait_on(m, call, this);
                Ok(Value::VOID)
            }
            ("shutdown", []) => {
                pools::shut_down(m, this);
                Ok(Value::VOID)
            }
            _ => UNMODELLED,
        },
        _ => UNMODELLED,
    }
}

/// A future that completes only after these.
fn after(m: &mut Machine<'_>, call: &Invocation<'_>, earlier: &[Value]) -> Flow<Value> {
    let future = new_future(m, call)?;
    super::threads::depend_on(m, future.object()?, earlier);
    Ok(future)
}

pub(super) fn future(m: &mut Machine<'_>, call: &Invocation<'_>) -> Flow<Value> {
    match (call.name, call.arguments) {
        ("<init>", &[_, task, ..]) if m.classes[call.class].name.ends_with("FutureTask") => {
            construct(m, call, Model::Future { task: Some(task) })
        }
        ("supplyAsync" | "runAsync", &[task, ref pool @ ..])
            if pool.iter().all(|&pool| m.model(pool) == Ok(&Model::Executor)) =>
        {
            new_future(m, call).and_then(|future| submit(m, task, pool.first().copied().unwrap_or_default(), future))
        }
        ("run", &[this]) => {
            let Model::Future { task: Some(task) } = *m.model(this)? else { return UNMODELLED };
            let first = m.next_event();
            // The future keeps what the task throws.
            let result = m.attempt(name!("java/lang/Throwable"), |m| apply(m, task));
            super::threads::note_blocked(m, first, result.is_err(), &[this]);
            m.escape(result?.unwrap_or_default());
            Ok(Value::VOID)
        }
        ("allOf", &[all]) => m.elements(all).map(<[_]>::to_vec).and_then(|all| after(m, call, &all)),
        (name, &[this, ..])
            if name.starts_with("then") || ["whenComplete", "handle", "exceptionally"].contains(&name) =>
        {
            m.model(this)?;
            // Either thread may run the next stage.
            let next =
                call.arguments[1..].iter().copied().filter(|&each| matches!(m.native(each), Ok(Native::Closure(_))));
            for stage in next.collect::<Vec<_>>() {
                m.may_run(|m| apply(m, stage));
            }
            m.run_unknown_code(&call.arguments[1..]);
            after(m, call, &[this])
        }
        ("<init>", [_]) => super::signals::signal(m, call),
        ("get" | "join", &[this]) if m.model(this) == Ok(&Model::Signal) => super::signals::signal(m, call),
        ("get" | "join", &[this]) => {
            // Other code may have cancelled or completed it.
            let out_of_sight = this.object().is_ok_and(|id| m.library.signals.out_of_sight.contains(&id));
            wait_on(m, call, if out_of_sight { Value::Unknown } else { this });
            m.may_throw();
            Ok(Value::Unknown)
        }
        _ => UNMODELLED,
    }
}
