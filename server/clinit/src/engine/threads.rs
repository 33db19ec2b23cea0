//! The threads that analysis runs on.

use std::sync::LazyLock;

use rayon::{ThreadPool, ThreadPoolBuilder};

/// The parser, the binder and the machine recurse as deeply as their limits allow. Only touched pages cost memory.
const STACK_BYTES: usize = 256 << 20;

fn pool(name: &'static str) -> ThreadPool {
    let builder = ThreadPoolBuilder::new().stack_size(STACK_BYTES).thread_name(move |index| format!("{name}-{index}"));
    builder.build().expect("the system refused to start a thread")
}

/// Questions have their own threads, so that they never queue behind a check of the whole workspace.
static QUESTIONS: LazyLock<ThreadPool> = LazyLock::new(|| pool("question"));
static CHECKS: LazyLock<ThreadPool> = LazyLock::new(|| pool("check"));

/// Starts the threads that answer questions, ahead of the first one.
pub fn start_threads() {
    LazyLock::force(&QUESTIONS);
}

pub(super) fn answer<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let on_deep_stack = std::thread::current().name().is_some_and(|name| name.starts_with("check-"));
    if on_deep_stack { work() } else { QUESTIONS.install(work) }
}

pub(super) fn in_background<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    CHECKS.install(work)
}

/// Drops a large value off the caller's thread.
pub(super) fn discard<T: Send + 'static>(value: Option<T>) {
    if let Some(value) = value {
        CHECKS.spawn(move || drop(value));
    }
}
