//! The command line: one file for each command.

mod args;
mod baseline;
mod check;
mod effects;
mod excerpt;
mod explain;
mod fix;
mod loaders;
mod modules;
mod order;
mod prove;
mod terminal;
mod text_file;
mod tree;
mod which;
mod why;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use self::args::{Cli, Command};
use crate::engine::{self, Snapshot, Workspace};

/// The exit code of a command that could not run. clap uses it too.
pub const COULD_NOT_RUN: u8 = 2;

/// The error is a sentence for the user.
type Result<T = ExitCode> = std::result::Result<T, String>;

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let error = match std::panic::catch_unwind(|| run(cli)) {
        Ok(Ok(code)) => return code,
        Ok(Err(error)) => error,
        Err(_) => "clinit stopped at a bug of its own; please report it".to_owned(),
    };
    terminal::error(&error);
    ExitCode::from(COULD_NOT_RUN)
}

fn run(Cli { command, workspace }: Cli) -> Result {
    crate::logging::start()?;
    engine::start_threads();
    match command {
        Command::Check(args) => check::run(workspace.options(args.paths.clone()), &args),
        Command::Fix(args) => fix::run(workspace.options(args.paths.clone()), &args),
        Command::Why(args) => why::run(workspace.options(Vec::new()), &args),
        Command::Order(args) => order::run(open(workspace.options(Vec::new()))?, &args),
        Command::Effects(args) => effects::run(open(workspace.options(args.paths.clone()))?, &args),
        Command::Which(args) => which::run(open(workspace.options(Vec::new()))?, &args),
        Command::Loaders { format } => loaders::run(open(workspace.options(Vec::new()))?, format),
        Command::Prove(args) => prove::run(workspace.options(args.paths.clone()), &args),
        Command::Explain { rule } => explain::run(rule.as_deref()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "clinit", &mut script);
            terminal::print(&String::from_utf8_lossy(&script))?;
            Ok(ExitCode::SUCCESS)
        }
        Command::Lsp { stdio: _ } => {
            engine::lower_background_priority();
            Ok(crate::lsp::serve(workspace.options(Vec::new())))
        }
    }
}

/// Fails if `--run-build` did not get the class path, since an answer without it is not the one that was asked for.
fn open(options: project::Options) -> Result<&'static Snapshot> {
    let snapshot = open_even_if_build_fails(options)?;
    snapshot.build_failure().map_or(Ok(snapshot), Err)
}

/// The workspace is never dropped: the process ends sooner than its classes could be freed one by one.
fn open_even_if_build_fails(options: project::Options) -> Result<&'static Snapshot> {
    let workspace = Box::leak(Box::new(Workspace::open(options).map_err(|error| error.to_string())?));
    let snapshot: &Snapshot = Box::leak(Box::new(workspace.snapshot()));
    let project = snapshot.project();
    for notice in project.incomplete.iter().chain(&project.notices) {
        terminal::notice(notice);
    }
    Ok(snapshot)
}

/// 1 if the command's question has the bad answer, else 0.
fn failure_if(bad: bool) -> ExitCode {
    ExitCode::from(u8::from(bad))
}
