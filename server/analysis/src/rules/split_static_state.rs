use super::mismatch::{describe, loader_name};
use crate::Finding;
use crate::check::Run;
use crate::machine::{ClassId, Event, Fact, FieldId, LoaderId, Machine};

rule! {
    /// Finds a static that is written under one loader and read under another.
    ///
    /// Each loader that defines a class gives it statics of its own (JVMS 5.3, 5.4.2). What one side publishes in a static,
    /// the other never sees.
    ///
    /// ```java faulty
    /// import java.net.URL;
    /// import java.net.URLClassLoader;
    ///
    /// public class Main {
    ///     public static String mode;
    ///
    ///     public static class Job implements Runnable {
    ///         public void run() {
    ///             System.out.println(mode);
    ///         }
    ///     }
    ///
    ///     public static void main(String[] args) throws Exception {
    ///         URL[] path = {Main.class.getProtectionDomain().getCodeSource().getLocation()};
    ///         ClassLoader loader = new URLClassLoader(path, null);
    ///         mode = "fast";
    ///         ((Runnable) loader.loadClass("Main$Job").getConstructor().newInstance()).run();
    ///     }
    /// }
    /// ```
    ///
    /// Let one loader define the class that holds the shared state, or pass the value as an argument.
    ///
    /// ```java fixed
    /// import java.net.URL;
    /// import java.net.URLClassLoader;
    ///
    /// public class Main {
    ///     public static String mode;
    ///
    ///     public static class Job implements Runnable {
    ///         public void run() {
    ///             System.out.println(mode);
    ///         }
    ///     }
    ///
    ///     public static void main(String[] args) throws Exception {
    ///         URL[] path = {Main.class.getProtectionDomain().getCodeSource().getLocation()};
    ///         ClassLoader loader = new URLClassLoader(path, Main.class.getClassLoader());
    ///         mode = "fast";
    ///         ((Runnable) loader.loadClass("Main$Job").getConstructor().newInstance()).run();
    ///     }
    /// }
    /// ```
    ///
    /// The rule is silent when each copy is written before it is read, and for state that a library keeps to itself.
    /// Counters and lazy singletons are reported only between a loader and one of its ancestors. Changes to the object
    /// that a static refers to, such as a map, are not followed.
    "split-static-state", Warning
}

pub(super) fn check(run: &mut Run<'_>, out: &mut Vec<Finding>) {
    let m = &run.machine;
    for read in &m.events {
        let Fact::SplitRead { field, write } = read.fact else { continue };
        let write = m.event(write);
        let Fact::StaticWrite { field: written } = write.fact else { continue };
        if !is_meant_to_be_shared(m, field, written, write) {
            continue;
        }
        let [there, here] = [written, field].map(|copy| loader_name(m, copy.class));
        let name = m.field_name(field);
        let message = format!("`{name}` is written under loader `{there}`, but this reads the copy of loader `{here}`");
        let Some(mut finding) = describe(m, &RULE, read, [written.class, field.class], message) else { continue };
        finding.related.splice(..0, m.step(write.at, format!("the `{name}` of loader `{there}` is written here")));
        finding.witness.field = Some(m.field(field).name);
        out.push(finding);
    }
}

fn is_meant_to_be_shared(m: &Machine<'_>, read: FieldId, written: FieldId, write: &Event) -> bool {
    let is_own = |class: ClassId| m.classes[class].declared().is_some_and(|class| m.world.is_own(class));
    let looks_after_itself =
        m.events.iter().any(|event| matches!(event.fact, Fact::StaticWrite { field } if field == read));
    if looks_after_itself {
        let [one, other] = [read, written].map(|copy| m.classes[copy.class].loader);
        return is_own(read.class) && is_own(written.class) && (descends(m, one, other) || descends(m, other, one));
    }
    // The user's code writes it, or calls the setter that does.
    m.own_site(m.stack(write.at).take(2)).is_some()
}

fn descends(m: &Machine<'_>, child: LoaderId, ancestor: LoaderId) -> bool {
    m.loaders.ancestry(child).any(|each| each == ancestor)
}
