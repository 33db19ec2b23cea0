//! The language server: the protocol only. What it shows comes from [`crate::ide`].
//!
//! `transport` reads messages and hands them to `handlers`, which queue them for the one thread of `session`.
//! That thread owns all state. It runs checks and `requests` on workers, each against a snapshot, and leaves
//! `loading` a project to them too.

mod capabilities;
mod context;
mod custom;
mod diagnostics;
mod document;
mod editor;
mod folder;
mod framing;
mod handlers;
mod library;
mod loading;
mod markup;
mod requests;
mod session;
mod settings;
mod transport;
mod uri;
mod watcher;
mod why;

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

/// Requests and checks that are under way at once; more wait their turn.
const MAX_WORKERS: usize = 16;
/// How long the workers get to notice the end, and to stop a build tool that one of them has started.
const TIME_TO_CANCEL: Duration = Duration::from_millis(300);

/// Serves one client on standard input and output. `options` hold what the client's settings leave open.
pub fn serve(options: project::Options) -> ExitCode {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    builder.enable_time().max_blocking_threads(MAX_WORKERS);
    let runtime = match builder.build() {
        Ok(runtime) => runtime,
        Err(error) => {
            eprintln!("clinit: cannot start the language server: {error}");
            return ExitCode::FAILURE;
        }
    };
    let library = Arc::new(library::Library::default());
    let (service, socket) = handlers::service(options, library.clone(), runtime.handle().clone());
    let was_shut_down = runtime.block_on(transport::run(service, socket));
    library.remove();
    runtime.shutdown_timeout(TIME_TO_CANCEL);
    if was_shut_down { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Runs work whose panic must cost nothing else. The error is a sentence for the user.
fn contained<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| describe_panic(&*panic))
}

fn describe_panic(panic: &(dyn Any + Send)) -> String {
    let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    format!("internal error: {}", message.unwrap_or("unknown cause"))
}
