use model::{Flags, name};

use super::read_before_init::{early_field, first_class, fix};
use crate::check::Run;
use crate::machine::{ClassId, EventId, Fact, Machine, Mode, Site, Test};
use crate::wording::with_article;
use crate::{Finding, Severity};

rule! {
    /// Finds a static initializer that always throws.
    ///
    /// The first use of the class then fails with `ExceptionInInitializerError`, and every later one with
    /// `NoClassDefFoundError` (JLS 12.4.2). In a cycle this may happen only when one particular class is used first;
    /// the message then names it.
    ///
    /// ```java faulty
    /// import java.util.Set;
    ///
    /// public class Main {
    ///     static final int BUSY = 70, THROTTLED = BUSY + 1, DRAINING = 71;
    ///     static final Set<Integer> RETRY = Set.of(BUSY, THROTTLED, DRAINING);
    /// }
    /// ```
    ///
    /// ```java fixed
    /// import java.util.Set;
    ///
    /// public class Main {
    ///     static final int BUSY = 70, THROTTLED = BUSY + 1, DRAINING = 72;
    ///     static final Set<Integer> RETRY = Set.of(BUSY, THROTTLED, DRAINING);
    /// }
    /// ```
    ///
    /// A failure that follows from an unset property or environment variable is a hint. The rule is silent when a
    /// missing file or class may be the cause, because those can differ where the program runs.
    "init-failure", Warning
}

pub(super) fn check(run: &mut Run<'_>, out: &mut Vec<Finding>) {
    let m = &run.machine;
    for (id, event) in m.trace() {
        let Fact::Failed { class, exception: Some(exception), thrown_at, blame } = event.fact else { continue };
        let earlier = m.events[..id.index()].iter().map(|event| &event.fact);
        let mut during =
            earlier.rev().take_while(|fact| !matches!(fact, Fact::Started { class: started } if *started == class));
        let has_other_cause = |fact: &Fact| {
            matches!(
                fact,
                Fact::Absent
                    | Fact::AskedOrigin
                    | Fact::Refused(_)
                    | Fact::Failed { .. }
                    | Fact::Mismatch { test: Test::Cast(_), .. }
            )
        };
        let is_repeat = m.classes[exception].name == "java/lang/NoClassDefFoundError";
        if is_repeat || during.any(has_other_cause) {
            continue;
        }
        let Some(mut finding) = describe(m, class, exception, thrown_at, blame) else { continue };
        if finding.witness.field.is_none() && follows_from_assumption(run, class, id) {
            finding.severity = Severity::Hint;
            finding.message += ", unless a property or environment variable is set";
        }
        out.push(finding.unless_uncertain(event.certain));
    }
}

/// Whether the class fails only if some property or environment variable is unset.
fn follows_from_assumption(run: &Run<'_>, class: ClassId, failure: EventId) -> bool {
    let m = &run.machine;
    if !m.events[..failure.index()].iter().any(|event| matches!(event.fact, Fact::AssumedUnset)) {
        return false;
    }
    let mut open = Machine::new(m.world, Mode { assumes_unset: false, ..m.mode });
    open.run(run.entry);
    let fails = |fact: &Fact| matches!(*fact, Fact::Failed { class: failed, .. } if open.classes[failed].name == m.classes[class].name);
    !open.events.iter().any(|event| event.certain && fails(&event.fact))
}

fn describe(
    m: &Machine<'_>,
    class: ClassId,
    exception: ClassId,
    thrown_at: Site,
    blame: Option<EventId>,
) -> Option<Finding> {
    let read = blame.map(|blame| m.event(blame)).and_then(|event| Some((early_field(event)?, event.at)));
    // A dependency's initializer is the user's concern only when a cycle through their code breaks it.
    let (_, place) = m.own_site(m.stack_within(thrown_at, read.map_or(class, |(field, _)| field.class)))?;
    let mut message =
        format!("initializing `{}` throws {}", m.class_name(class), with_article(&m.class_name(exception)));
    let mut related = m.steps_to(thrown_at);
    let mut finding = Finding::new(&RULE, place, String::new());
    finding.witness.classes.push(m.classes[class].name);
    if let Some((field, at)) = read {
        let is_values =
            m.field(field).flags.contains(Flags::SYNTHETIC) && m.classes[field.class].flags().contains(Flags::ENUM);
        let cause = match is_values {
            true => format!("`{}.values()` is called before the constants are built", m.class_name(field.class)),
            false => format!("`{}` is still null", m.field_name(field)),
        };
        message += &format!(": {cause}");
        if let Some(first) = first_class(m, at).filter(|_| field.class != class) {
            message += &format!(", if `{}` is used first", m.class_name(first));
        }
        related.extend(m.step(at, cause));
        finding.fixes.extend(fix(m, field, at));
        finding.witness.classes.insert(0, m.classes[field.class].name);
        finding.witness.field = Some(m.field(field).name);
    }
    related.extend(m.step(
        thrown_at,
        format!("{} is thrown, and `{}` stays unusable", with_article(&m.class_name(exception)), m.class_name(class)),
    ));
    let is_error = m.extends(exception, name!("java/lang/Error"));
    finding.witness.throws =
        Some(if is_error { m.classes[exception].name } else { name!("java/lang/ExceptionInInitializerError") });
    Some(Finding { message, related, ..finding })
}
