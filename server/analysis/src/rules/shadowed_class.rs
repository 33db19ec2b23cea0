use crate::classes::Classes;
use crate::reach::Shadowing;
use crate::wording::jar_name;
use crate::{Place, Related};

rule! {
    /// Finds a class in use that has differing copies, of which the order of the path or delegation hides one.
    ///
    /// A loader takes the first copy that it finds, and most loaders ask their parent first (JVMS 5.3.2). Nothing is thrown:
    /// the program just runs other code than one of its libraries was built for, and a change of order changes which.
    ///
    /// ```toml
    /// # labels-all.jar bundles an older slugs.Slugs, which hides the one in slugs.jar.
    /// classpath = ["lib/labels-all.jar", "lib/slugs.jar"]
    /// ```
    ///
    /// Exclude one of the two jars, or use a build of the library that does not bundle its dependencies. `clinit which` shows
    /// every copy of a class.
    ///
    /// One finding stands for a pair of jars. The rule is silent for copies with the same members and code, a source and a
    /// class file with the same members, the versions in a multi-release jar, copies of the JDK's classes, and loaders that
    /// keep their own copy on purpose. Between two published jars it is a hint if the loaded copy has every public member of
    /// the hidden one, or belongs to Commons Logging, which bridges replace on purpose.
    ///
    /// Tested by `tests/cases/linking/earlier-jar-hides-different-copy.txtar`.
    "shadowed-class", Warning, phase: Link, proof: HiddenCopy
}

pub(crate) fn describe(classes: &Classes<'_>, found: &Shadowing<'_>) -> (String, Vec<Related>) {
    let class = &classes[found.class];
    let (winner, hidden) = (jar_name(classes.world, found.winner), jar_name(classes.world, found.hidden_root));
    let name = classes.class_name(found.class);
    let mut message = format!("`{name}` is loaded from {winner}, which hides a differing copy in {hidden}");
    match found.others {
        0 => {}
        1 => message += ", as it does for one more class in use",
        others => message += &format!(", as it does for {others} more classes in use"),
    }
    let loader = &classes.loaders[found.loader];
    let why = match loader.declared {
        _ if class.loader != found.loader => {
            format!("`{}` asks `{}` first", loader.name, classes.loaders[class.loader].name)
        }
        Some(declared) if declared.may_swap(found.winner, found.hidden_root) => {
            "it comes first, in an order that depends on the file system".into()
        }
        _ => "it comes first on the path".into(),
    };
    let loaded = class.declared_at().map(|place| Related { place, message: format!("this copy is loaded: {why}") });
    let place = Place::Code { origin: found.hidden.origin, span: found.hidden.span };
    (message, loaded.into_iter().chain([Related { place, message: "this copy is hidden".into() }]).collect())
}
