//! The command line's grammar and help.

use std::path::PathBuf;

use analysis::Severity;
use clap::builder::PossibleValuesParser;
use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};

/// Shows what the JVM will do with a Java workspace: which loader defines each class, whether it links, and
/// in what order it is initialized.
#[derive(Parser)]
#[command(name = "clinit", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub workspace: WorkspaceFlags,
}

#[derive(Subcommand)]
pub enum Command {
    /// Find faults of initialization, loading and linking
    #[command(after_help = "Exits 1 on a finding at the level of --fail-on, 2 if it could not check, and else 0.")]
    Check(Check),
    /// Apply the fixes that clinit has checked to be safe
    #[command(after_help = "Exits 0 if no warning or error remains, 1 if one does, and 2 if it could not run.")]
    Fix(Fix),
    /// Explain the failures in a log, a stack trace or a thread dump
    #[command(after_help = "Exits 0 if it explained a failure, 1 if it did not, and 2 if it could not run.")]
    Why(Why),
    /// Show which classes are initialized, in order, and why
    Order(Order),
    /// List the initializers that touch files, the network, threads or the JVM's settings
    Effects(Effects),
    /// Show which loader defines a class, and from which file
    Which(Which),
    /// Show the loader tree and each loader's path
    Loaders {
        #[arg(long, value_enum, default_value_t)]
        format: GraphFormat,
    },
    /// Reproduce warnings and errors on a real JVM; this runs the workspace's code
    #[command(after_help = "Exits 1 if it reproduced a finding, 0 if none, and 2 if it could not run.")]
    Prove(Prove),
    /// Print a rule's page, or list the rules
    Explain {
        #[arg(value_parser = rule_names(), hide_possible_values = true)]
        rule: Option<String>,
    },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Run the language server on standard input and output
    Lsp {
        /// Accepted because editors pass it; there is no other transport
        #[arg(long)]
        stdio: bool,
    },
}

#[derive(Args)]
pub struct Check {
    /// Folders, archives or Java files [default: the current folder]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    pub format: CheckFormat,
    /// The lowest level of finding that gives exit code 1
    #[arg(long, value_enum, default_value_t, value_name = "LEVEL")]
    pub fail_on: Level,
    /// Leave out the findings that this file records
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Record the present findings in this file, and print none
    #[arg(long, value_name = "FILE", conflicts_with = "baseline")]
    pub write_baseline: Option<PathBuf>,
}

#[derive(Args)]
pub struct Fix {
    /// Folders or Java files [default: the current folder]; those inside the workspace pick the findings that name them
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Print the changes as a unified diff, and write nothing
    #[arg(long)]
    pub diff: bool,
    /// Fix only the findings of this rule; may be repeated
    #[arg(long, value_parser = rule_names(), hide_possible_values = true)]
    pub rule: Vec<String>,
}

#[derive(Args)]
pub struct Why {
    /// What the JVM, the build or the application printed [default: standard input]
    pub file: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

#[derive(Args)]
pub struct Prove {
    /// Folders or archives [default: the current folder]; a Java file in them picks the findings that name it
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Prove only the findings of this rule; may be repeated
    #[arg(long, value_parser = rule_names(), hide_possible_values = true)]
    pub rule: Vec<String>,
    /// An argument for `main`; may be repeated
    #[arg(long, allow_hyphen_values = true)]
    pub arg: Vec<String>,
    /// How long each run of the program may take
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..))]
    pub timeout: u32,
    /// Keep the reproducers in this folder, which must be new or empty
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub emit: Option<PathBuf>,
}

#[derive(Args)]
pub struct Order {
    /// The class to initialize; its `main` then runs, if it has one
    pub class: String,
    #[arg(long, value_enum, default_value_t)]
    pub format: GraphFormat,
    /// Show only the chain of triggers that leads to this class
    #[arg(long, value_name = "OTHER")]
    pub why: Option<String>,
    /// List every class; otherwise text and graphs fold a library's classes into one line
    #[arg(long)]
    pub all: bool,
}

#[derive(Args)]
pub struct Effects {
    /// Folders, archives or Java files [default: the current folder]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

#[derive(Args)]
pub struct Which {
    /// A class, an array as `Class.getName` spells it, or a resource such as `logback.xml`
    pub class: String,
    /// The loader to ask [default: the one that the application starts in]
    #[arg(long, value_name = "NAME")]
    pub loader: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

#[derive(Args)]
#[command(next_help_heading = "Workspace")]
pub struct WorkspaceFlags {
    /// Folders and archives, as `java` reads them; the workspace's sources come first
    #[arg(long, global = true, value_name = "CP", aliases = ["classpath", "cp"], value_hint = ValueHint::AnyPath)]
    class_path: Option<String>,
    /// The JDK to model [default: JAVA_HOME, then the `java` on PATH]
    #[arg(long, global = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
    jdk: Option<PathBuf>,
    /// The module whose class path is `app`, in a build with several
    #[arg(long, global = true, value_name = "NAME")]
    module: Option<String>,
    /// Only the main code or only the tests, with that class path as `app`
    #[arg(long, global = true, value_enum)]
    scope: Option<Scope>,
    /// Let Gradle or Maven run to find the class path; this runs the project's code
    #[arg(long, global = true)]
    run_build: bool,
}

impl WorkspaceFlags {
    pub fn options(self, roots: Vec<PathBuf>) -> project::Options {
        let WorkspaceFlags { class_path, jdk, module, scope, run_build } = self;
        let scope_is_given = scope.is_some();
        let scope = match scope {
            Some(Scope::Main) | None => project::Scope::Main,
            Some(Scope::Test) => project::Scope::Test,
        };
        project::Options { roots, class_path, jdk, module, scope, scope_is_given, run_build, ..Default::default() }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Scope {
    Main,
    Test,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Level {
    Error,
    #[default]
    Warning,
    Hint,
}

impl Level {
    pub fn severity(self) -> Severity {
        match self {
            Level::Error => Severity::Error,
            Level::Warning => Severity::Warning,
            Level::Hint => Severity::Hint,
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum CheckFormat {
    #[default]
    Text,
    Json,
    Sarif,
    Github,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum GraphFormat {
    #[default]
    Text,
    Json,
    Dot,
    Mermaid,
}

fn rule_names() -> PossibleValuesParser {
    PossibleValuesParser::new(analysis::RULES.iter().map(|rule| rule.name))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_grammar_is_consistent() {
        <super::Cli as clap::CommandFactory>::command().debug_assert();
    }
}
