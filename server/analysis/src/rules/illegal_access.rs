use model::Flags;
use model::ir::MemberRef;

use crate::machine::{ClassId, Denial, Machine};
use crate::wording::member_name;

rule! {
    /// Finds an IllegalAccessError: reachable code uses a class or member that it may not.
    ///
    /// The JVM checks access again when it links (JVMS 5.4.4), against the version that is on the path. The rule covers
    /// classes that are not public, members that are private, protected or package-private, writes to final fields, and,
    /// from Java 16 on, the packages that the JDK's modules do not export. Other modules keep their packages too, if
    /// they are on the `--module-path` of `jvm-options` or the workspace's `module-info.java` requires them.
    ///
    /// ```java
    /// // dumps.jar calls sun.security.util.HexDumpEncoder, whose package java.base keeps to itself.
    /// System.out.println(Dumps.hex(packet));
    /// ```
    ///
    /// Use a version of the library that keeps to what is public. If the program is started with an option that exports
    /// the package, say so in `clinit.toml`; `Add-Exports` and `Add-Opens` in the application's manifest count too.
    ///
    /// ```toml
    /// jvm-options = ["--add-exports=java.base/sun.security.util=ALL-UNNAMED"]
    /// ```
    ///
    /// Tested by `tests/cases/linking/library-uses-unexported-jdk-package.txtar` and
    /// `tests/cases/linking/module-no-longer-exports-package.txtar`.
    "illegal-access", Error
}

pub(super) fn describe(m: &Machine<'_>, class: ClassId, denial: Denial) -> String {
    let (name, root) = (m.classes[class].name, m.found_in(class));
    let named = |member: MemberRef| member_name(name, member.name, member.descriptor);
    match denial {
        Denial::Class => format!("`{}` of {root} is not public", name.binary()),
        Denial::Member(member, flags) => {
            let access = match flags {
                _ if flags.contains(Flags::PRIVATE) => "private",
                _ if flags.contains(Flags::PROTECTED) => "protected",
                _ => "package-private",
            };
            format!("`{}` of {root} is {access}", named(member))
        }
        Denial::FinalField(field) => format!("`{}` of {root} is final, but is written", named(field)),
        Denial::Unexported { module } => format!("`{module}` does not export the package of `{}`", name.binary()),
        Denial::Unread { reader } => format!("`{reader}` does not read the module of `{}`", name.binary()),
    }
}
