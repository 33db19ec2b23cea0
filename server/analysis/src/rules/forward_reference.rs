use model::{ForwardKind, ForwardReference, Name, Origin};

use crate::wording::short_name;
use crate::{Cause, Change, Finding, Fix, Place, Related};

rule! {
    /// Finds a field that an initializer names before its declaration, which javac rejects.
    ///
    /// Initializers run from top to bottom. One may assign a field that is declared below it, but not read it by its
    /// simple name, not even in a lambda (JLS 8.3.3). An enum's constructors and instance initializers run before its
    /// other statics are set, so they may name only those that are constants (JLS 8.9.2).
    ///
    /// ```java faulty
    /// public class Main {
    ///     static int limit = size * 2;
    ///     static int size = 8;
    /// }
    /// ```
    ///
    /// Move the declaration up, with what it needs; `clinit fix` does so if nothing else changes. Writing `Main.size`
    /// instead compiles, but reads 0.
    ///
    /// ```java fixed
    /// public class Main {
    ///     static int size = 8;
    ///     static int limit = size * 2;
    /// }
    /// ```
    ///
    /// A Java language server reports the same error, so the editor plugins turn this rule off beside one.
    "forward-reference", Error, phase: Source, proof: Compiler
}

pub fn describe(file: Name, found: ForwardReference) -> Finding {
    let place = |span| Place::Code { origin: Origin::Source(file), span };
    let (name, field) = (found.field, place(found.declaration));
    let (message, note, fix) = match found.kind {
        ForwardKind::Forward => (
            format!("`{name}` is read before its declaration"),
            format!("`{name}` is declared here"),
            Some(Fix {
                title: format!("Move `{name}` above its first use"),
                change: Change::MoveField { field, above: found.read },
            }),
        ),
        ForwardKind::SelfReference => {
            (format!("`{name}` is read in its own initializer"), format!("`{name}` is declared here"), None)
        }
        ForwardKind::EnumStatic => (
            format!(
                "the static `{name}` is not set yet while the constants of `{}` are built",
                short_name(found.class)
            ),
            format!("`{name}` is set only after the last constant"),
            Some(Fix { title: format!("Move `{name}` to a holder class"), change: Change::MoveToHolder { field } }),
        ),
    };
    let mut finding = Finding::new(&RULE, place(found.read), message);
    finding.related.push(Related { place: field, message: note });
    finding.fixes.extend(fix);
    finding.cause = Some(Cause::Static(field));
    (finding.witness.classes, finding.witness.field) = (vec![found.class], Some(name));
    finding
}
