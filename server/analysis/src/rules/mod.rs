//! One file for each rule. The machine finds facts; a rule judges and words them.

/// Declares a file's `RULE`. Its doc comment is the rule's page.
macro_rules! rule {
    ($(#[doc = $line:literal])+ $name:literal, $level:ident) => {
        $(#[doc = $line])+
        pub(crate) static RULE: crate::Rule =
            crate::Rule { name: $name, level: crate::Severity::$level, lines: &[$($line),+] };
    };
}

pub(crate) mod cast_always_fails;
mod class_comparison_always_false;
mod class_not_visible;
mod context_loader_not_restored;
mod duplicate_definition;
pub(crate) mod first_use;
pub(crate) mod forward_reference;
mod illegal_access;
mod incompatible_class_change;
pub(crate) mod init_cycle;
pub(crate) mod init_deadlock;
pub(crate) mod init_failure;
pub(crate) mod instanceof_always_false;
pub(crate) mod linking;
mod loader_constraint;
mod malformed_class;
mod mismatch;
mod missing_class;
mod missing_member;
pub(crate) mod overwritten_by_initializer;
mod prohibited_package;
pub(crate) mod read_before_init;
pub(crate) mod shadowed_class;
mod split_package_access;
mod split_static_state;
mod unsupported_class_version;
mod verify_error;

use crate::check::Run;
use crate::{Finding, Severity};

pub struct Rule {
    pub name: &'static str,
    pub level: Severity,
    lines: &'static [&'static str],
}

impl Rule {
    /// The first line of the page.
    pub fn summary(&self) -> &'static str {
        self.lines[0].trim()
    }

    /// The rule's page in Markdown. Its first line is a summary. A `java` block marked `faulty` is a `Main.java`
    /// that shows the fault, and one marked `fixed` is silent.
    pub fn page(&self) -> String {
        self.lines.iter().flat_map(|line| [line.strip_prefix(' ').unwrap_or(line), "\n"]).collect()
    }
}

pub static RULES: &[&Rule] = &[
    &forward_reference::RULE,
    &read_before_init::RULE,
    &overwritten_by_initializer::RULE,
    &init_deadlock::RULE,
    &init_failure::RULE,
    &init_cycle::RULE,
    &instanceof_always_false::RULE,
    &cast_always_fails::RULE,
    &class_comparison_always_false::RULE,
    &split_static_state::RULE,
    &loader_constraint::RULE,
    &split_package_access::RULE,
    &duplicate_definition::RULE,
    &prohibited_package::RULE,
    &class_not_visible::RULE,
    &context_loader_not_restored::RULE,
    &missing_class::RULE,
    &missing_member::RULE,
    &incompatible_class_change::RULE,
    &illegal_access::RULE,
    &unsupported_class_version::RULE,
    &malformed_class::RULE,
    &verify_error::RULE,
    &shadowed_class::RULE,
];

/// Whether the call graph gives this rule's findings. Those rules come last.
pub fn is_about_linking(rule: &str) -> bool {
    RULES.iter().skip_while(|each| each.name != missing_class::RULE.name).any(|each| each.name == rule)
}

/// The rules that judge one run by itself.
pub(crate) const TRACE_CHECKS: &[fn(&mut Run<'_>, &mut Vec<Finding>)] = &[
    read_before_init::check,
    overwritten_by_initializer::check,
    init_deadlock::check_waits,
    init_failure::check,
    instanceof_always_false::check,
    cast_always_fails::check,
    class_comparison_always_false::check,
    split_static_state::check,
    loader_constraint::check,
    split_package_access::check,
    duplicate_definition::check,
    prohibited_package::check,
    linking::in_runs::check,
    illegal_access::check,
    context_loader_not_restored::check,
    // It asks loaders for classes, and so adds to the trace.
    class_not_visible::check,
];

impl Finding {
    /// A fault on a path that may not be taken is only a hint.
    fn unless_uncertain(mut self, certain: bool) -> Finding {
        if !certain {
            self.severity = Severity::Hint;
            self.message.insert_str(0, "on some paths, ");
        }
        self
    }
}
