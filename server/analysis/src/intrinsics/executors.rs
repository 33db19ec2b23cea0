//! The JDK's thread pools and futures.

use model::name;

use super::threads::{apply, spawn, wait_on};
use super::{Model, UNMODELLED, construct, pools};
use crate::machine::{Flow, Invocation, Machine, Value};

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
            ("close", []) => {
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
        ("get" | "join", &[this]) => {
            wait_on(m, call, this);
            m.may_throw();
            Ok(Value::Unknown)
        }
        _ => UNMODELLED,
    }
}
