use clinit_project::{Options, load};
use model::loader::{APP, BOOTSTRAP, PLATFORM, Root};

use crate::fixture::{Jar, Workspace, definer};

#[test]
fn every_package_has_the_module_and_loader_that_the_jvm_gives_it() {
    let program = r#"class Packages { public static void main(String[] arguments) {
        System.out.println(Runtime.version().feature());
        for (Module module : ModuleLayer.boot().modules())
            for (String name : module.getPackages()) {
                ClassLoader loader = module.getClassLoader();
                System.out.println(name + " " + module.getName() + " " + (loader == null ? "bootstrap" : loader.getName()));
            }
    } }"#;
    let workspace = Workspace::new(&[("Packages.java", program)]);
    let project = workspace.load();
    let jdk = project.jdk.as_ref().unwrap();
    let output = workspace.run(&jdk.home, "java", &["Packages.java"]);
    let mut lines = output.lines();
    assert_eq!(lines.next(), Some(jdk.version.to_string().as_str()));
    assert!(lines.clone().count() > 500);
    for line in lines {
        let package = line.split(' ').next().unwrap();
        let (module, loader) = jdk.module_of(&package.replace('.', "/")).expect(line);
        assert_eq!(format!("{package} {module} {}", project.units[0].loaders[loader].name), line);
    }
}

#[test]
fn each_loader_reads_only_its_own_modules() {
    let project = Workspace::new(&[]).load();
    let storage = &project.storage;
    let entry = storage.read(Root::Jdk(PLATFORM), "java/sql/Date.class").unwrap().unwrap();
    assert_eq!(entry.path, "jrt:/java.sql/java/sql/Date.class");
    assert!(entry.bytes.starts_with(b"\xCA\xFE\xBA\xBE"));
    assert_eq!(storage.read_path(&entry.path).unwrap(), Some(entry.bytes));
    assert!(storage.read(Root::Jdk(BOOTSTRAP), "java/sql/Date.class").unwrap().is_none());
    assert!(storage.read(Root::Jdk(PLATFORM), "java/sql/Absent.class").unwrap().is_none());
    assert!(storage.entries(Root::Jdk(PLATFORM)).unwrap().contains(&"java/sql/Date.class".to_owned()));
    assert!(project.jdk.unwrap().module_info("java.sql").is_some());
}

#[test]
fn a_class_path_cannot_add_to_a_package_of_the_jdk() {
    let workspace = Workspace::new(&[]);
    workspace.write("lib/a.jar", Jar::of(&["javax.sql.Extra", "javax.other.Extra"]).bytes());
    let project = workspace.load();
    let from_app = |class| definer(&project, &project.units[0], "app", class);
    assert_eq!(["javax.sql.Extra", "javax.other.Extra", "javax.sql.RowSet"].map(from_app), ["-", "app", "platform"]);
}

#[test]
fn sources_of_a_jdk_module_go_before_it() {
    let workspace = Workspace::new(&[
        ("src/sql/module-info.java", "/** The module x. */ @Deprecated(since = \"module y\") module java.sql {}"),
        ("src/mine/module-info.java", "open module mine {}"),
    ]);
    let loaders = &workspace.load().units[0].loaders;
    assert_eq!(loaders[PLATFORM].path, [Root::Sources(workspace.name("src/sql")), Root::Jdk(PLATFORM)]);
    assert_eq!(workspace.show(&loaders[APP].path), "src/mine");
}

#[test]
fn java_8_takes_its_paths_from_jars_and_options() {
    let options =
        r#"jvm-options = ["-Xbootclasspath/p:p1.jar", "-Xbootclasspath/a:a.jar", "-Xbootclasspath/p:p2.jar"]"#;
    let workspace = Workspace::new(&[("clinit.toml", options)]);
    workspace.write("jdk/jre/lib/rt.jar", Jar::of(&["java.lang.Object"]).bytes());
    workspace.write("jdk/jre/lib/ext/zipfs.jar", Jar::of(&["com.sun.Zip"]).bytes());
    for jar in ["p1.jar", "p2.jar", "a.jar"] {
        workspace.write(jar, Jar::of(&["p.Boot"]).bytes());
    }
    let project = load(&Options { jdk: Some(workspace.path("jdk")), ..workspace.options() }).unwrap();
    let (unit, jar) = (&project.units[0], |name| Root::Archive(workspace.name(name)));
    assert_eq!(project.java, 8);
    assert_eq!(unit.loaders[BOOTSTRAP].path, [jar("p2.jar"), jar("p1.jar"), Root::Jdk(BOOTSTRAP), jar("a.jar")]);
    let from_app = |class| definer(&project, unit, "app", class);
    assert_eq!(["java.lang.Object", "com.sun.Zip"].map(from_app), ["bootstrap", "extension"]);
}

#[test]
fn a_folder_that_is_no_jdk_is_refused() {
    let workspace = Workspace::new(&[("broken/lib/modules", "text")]);
    let error = |home| workspace.error(&Options { jdk: Some(workspace.path(home)), ..workspace.options() });
    assert!(error("absent").starts_with("absent: not a JDK"));
    assert_eq!(error("broken"), "broken: the JDK's `lib/modules` cannot be read: it is no module image");
}

#[test]
fn an_image_with_shared_strings_is_refused_with_the_reason() {
    let workspace = Workspace::new(&[]);
    // Sharing the strings of one class is as good as all, and much quicker.
    let options = ["--add-modules", "java.base", "--compress=1:filter=**/lang/Object.class", "--output", "small"];
    workspace.run(&clinit_project::Jdk::find().unwrap().home, "jlink", &options);
    let error = workspace.error(&Options { jdk: Some(workspace.path("small")), ..workspace.options() });
    assert!(error.ends_with("`jlink --compress 1`; use a full JDK"), "{error}");
}
