//! The threads that analysis runs on.

use std::sync::LazyLock;

use rayon::{ThreadPool, ThreadPoolBuilder};

/// The parser, the binder and the machine recurse as deeply as their limits allow. Only touched pages cost memory.
const STACK_BYTES: usize = if cfg!(debug_assertions) { 256 << 20 } else { 64 << 20 };

/// After a key, an editor asks for hints, lenses and fixes at once. The check of the edit must not wait for them.
const MIN_QUESTION_THREADS: usize = 6;

/// With 0 threads, rayon chooses.
fn pool(name: &'static str, threads: usize) -> ThreadPool {
    let threads = match address_space() {
        // Whole stacks count against this cap, and the allocator reserves half of 2 GB for itself.
        Some(cap) => threads.max(cores()).min(cap / 8 / STACK_BYTES).max(1),
        None => threads,
    };
    let builder = ThreadPoolBuilder::new().stack_size(STACK_BYTES).thread_name(move |index| format!("{name}-{index}"));
    builder.num_threads(threads).build().expect("the system refused to start a thread")
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The cap that `ulimit -v` or `ulimit -d` sets.
#[cfg(target_os = "linux")]
fn address_space() -> Option<usize> {
    let caps = [libc::RLIMIT_AS, libc::RLIMIT_DATA].map(|resource| {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
        // SAFETY: the call only writes to `limit`.
        unsafe { libc::getrlimit(resource, &mut limit) };
        limit.rlim_cur
    });
    caps.into_iter().filter(|&cap| cap != libc::RLIM_INFINITY).min()?.try_into().ok()
}

#[cfg(not(target_os = "linux"))]
fn address_space() -> Option<usize> {
    None
}

/// Questions have their own threads, so that they never queue behind a check of the whole workspace.
static QUESTIONS: LazyLock<ThreadPool> = LazyLock::new(|| pool("question", cores().max(MIN_QUESTION_THREADS)));
static CHECKS: LazyLock<ThreadPool> = LazyLock::new(|| pool("check", 0));

/// Starts the threads that answer questions, ahead of the first one.
pub fn start_threads() {
    LazyLock::force(&QUESTIONS);
}

/// Runs work on a deep stack. Around several questions, it saves each of them a change of thread.
pub fn answer<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let on_deep_stack = std::thread::current().name().is_some_and(|name| name.starts_with("check-"));
    if on_deep_stack { work() } else { QUESTIONS.install(work) }
}

/// Makes checks of the whole workspace give way to questions, and to the editor. With all cores busy, a hover would
/// otherwise wait for a time slice at each change of thread.
pub fn lower_background_priority() {
    #[cfg(target_os = "linux")]
    CHECKS.spawn_broadcast(|_| {
        const NICENESS: i32 = 7;
        // SAFETY: the call touches no memory. On Linux it applies to this thread alone.
        unsafe { libc::nice(NICENESS) };
    });
}

pub fn in_background<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    CHECKS.install(work)
}

/// Drops a large value off the caller's thread.
pub(super) fn discard<T: Send + 'static>(value: Option<T>) {
    if let Some(value) = value {
        CHECKS.spawn(move || drop(value));
    }
}
