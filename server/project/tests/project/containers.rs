use clinit_project::Project;
use model::Name;
use model::loader::APP;

use crate::fixture::{Jar, Workspace, definer};
use crate::maven::{Maven, dependencies, pom};

fn definers<'a, const N: usize>(project: &'a Project, asked: &str, classes: [&str; N]) -> [&'a str; N] {
    classes.map(|class| definer(project, &project.units[0], asked, class))
}

fn deployed(archives: &[(&str, Jar)]) -> Workspace {
    let workspace = Workspace::new(&[]);
    for (name, jar) in archives {
        workspace.write(name, jar.bytes());
    }
    workspace
}

const SERVER: [&str; 4] = ["p.Both", "jakarta.servlet.Servlet", "javax.inject.Inject", "org.eclipse.jetty.Server"];

fn war_on_server(descriptor: (&str, &str)) -> Workspace {
    let war = Jar::of(&["WEB-INF.classes.p.Main"]).with("WEB-INF/lib/a.jar", Jar::of(&SERVER[..3]).bytes());
    deployed(&[("shop.war", war.with(descriptor.0, descriptor.1)), ("lib/server.jar", Jar::of(&SERVER))])
}

#[test]
fn tomcat_looks_in_the_war_first_unless_it_delegates() {
    let workspace = war_on_server(("index.html", ""));
    let project = workspace.load();
    assert_eq!(definers(&project, "webapp", SERVER), ["webapp", "app", "webapp", "app"]);
    assert_eq!(workspace.show(&project.units[0].own), "shop.war!/WEB-INF/classes");
    let may_be_provided = |class| project.units[0].may_be_provided(&project.storage, Name::from_binary(class));
    assert_eq!(["jakarta.el.ELContext", "p.Absent"].map(may_be_provided), [true, false]);

    let project = war_on_server(("META-INF/context.xml", "<Context>\n<Loader delegate='true'/></Context>")).load();
    assert_eq!(project.units[0].loaders[3].declared_at.unwrap().line, 2);
}

#[test]
fn jetty_protects_apis_and_hides_itself() {
    let workspace = war_on_server(("WEB-INF/jetty-web.xml", "<!DOCTYPE Configure><Configure/>"));
    assert_eq!(definers(&workspace.load(), "webapp", SERVER), ["webapp", "app", "app", "-"]);
    let workspace =
        war_on_server(("WEB-INF/jetty-web.xml", "<Configure><Set name='parentLoaderPriority'>true</Set></Configure>"));
    assert_eq!(definers(&workspace.load(), "webapp", SERVER), ["app", "app", "app", "-"]);
}

#[test]
fn a_tomcat_installation_has_a_loader_for_each_application() {
    let war = Jar::of(&["WEB-INF.classes.p.Both"]);
    let workspace = deployed(&[
        ("webapps/a.war", war),
        ("lib/server.jar", Jar::of(&SERVER)),
        ("webapps/b/WEB-INF/lib/x.jar", Jar::of(&["p.X"])),
    ]);
    workspace.write("conf/server.xml", "<Server/>");
    let project = workspace.load();
    assert_eq!(["a", "b"].map(|app| definers(&project, app, ["p.Both", "p.X"])), [["a", "-"], ["common", "b"]]);
}

#[test]
fn a_war_module_leaves_provided_jars_to_the_server_and_an_ear_packs_it() {
    let maven = Maven::new();
    maven.publish_with("api:1", "", Jar::of(&SERVER)).publish_with("a:1", "", Jar::of(&SERVER[..2]));
    maven.0.write("web/src/main/java/Main.java", "");
    maven.0.write(
        "web/pom.xml",
        pom("web:1", &format!("<packaging>war</packaging>{}", dependencies(&["api:1 provided", "a:1"]))),
    );
    maven.0.write(
        "ear/pom.xml",
        pom("ear:1", &format!("<packaging>ear</packaging>{}", dependencies(&["web:1 type=war", "a:1"]))),
    );
    let project = maven.load("<packaging>pom</packaging><modules><module>web</module><module>ear</module></modules>");
    assert_eq!(definers(&project, "webapp", ["Main", SERVER[0], SERVER[1]]), ["webapp", "webapp", "common"]);
    assert_eq!(["Main", SERVER[1]].map(|class| definer(&project, &project.units[1], "web", class)), ["web", "app"]);
}

#[test]
fn the_wars_of_an_ear_share_its_libraries_and_not_each_other() {
    let war = |class: &str| Jar::of(&[&format!("WEB-INF.classes.{class}"), "WEB-INF.classes.Shared"]);
    let ear = Jar::default()
        .with("a.war", war("A").manifest("Class-Path: util/u.jar").bytes())
        .with("b.war", war("B").bytes());
    let ear = ear.with("lib/s.jar", Jar::of(&["Shared"]).bytes()).with("util/u.jar", Jar::of(&["Util"]).bytes());
    let workspace = deployed(&[("shop.ear", ear.with("beans.jar", Jar::of(&["Bean"]).bytes()))]);
    assert_eq!(definers(&workspace.load(), "a", ["A", "B", "Shared", "Util", "Bean"]), ["a", "-", "ear", "ear", "ear"]);
}

#[test]
fn a_spring_boot_jar_keeps_its_entries_order() {
    let jar = Jar::of(&["Launcher", "BOOT-INF.classes.Main"])
        .manifest("Main-Class: org.springframework.boot.loader.JarLauncher");
    let jar = jar
        .with_stored("BOOT-INF/lib/z.jar", Jar::of(&["Z"]).bytes())
        .with_stored("BOOT-INF/lib/a.jar", Jar::of(&["Launcher"]).bytes());
    let workspace = deployed(&[("a.jar", jar)]);
    let project = workspace.load();
    let unit = &project.units[0];
    assert_eq!(
        workspace.show(&unit.loaders[unit.home].path),
        "a.jar!/BOOT-INF/classes a.jar!/BOOT-INF/lib/z.jar a.jar!/BOOT-INF/lib/a.jar"
    );
    assert_eq!(definers(&project, "launched", ["Main", "Launcher"]), ["launched", "app"]);
}

#[test]
fn devtools_defines_folders_and_included_jars_again() {
    let jars = [
        ("lib/spring-boot-devtools-3.jar", Jar::default()),
        ("lib/mine-1.jar", Jar::of(&["Mine"])),
        ("lib/x.jar", Jar::of(&["X"])),
    ];
    let workspace = deployed(&jars);
    workspace.write("Main.java", "");
    workspace.write("resources/META-INF/spring-devtools.properties", r"restart.include.mine=/mine-[\\w\\d-\\.]+\\.jar");
    let project = workspace.load();
    assert_eq!(definers(&project, "restart", ["Main", "Mine", "X"]), ["restart", "restart", "app"]);
    assert_eq!(definers(&project, "app", ["Main"]), ["app"]);
    workspace.write("clinit.toml", "jvm-options = ['-Dspring.devtools.restart.enabled=false']");
    assert_eq!(workspace.load().units[0].home, APP);
}

#[test]
fn pf4j_follows_the_strategy_in_the_code() {
    let zip = Jar::of(&["classes.Base"]).with("plugin.properties", "plugin.id=base\nplugin.dependencies=top");
    let workspace = deployed(&[
        ("lib/pf4j-3.jar", Jar::of(&["org.pf4j.Plugin", "Api"])),
        ("plugins/base.zip", zip.with("lib/x.jar", Jar::of(&["X"]).bytes())),
        (
            "plugins/a.jar",
            Jar::of(&["org.pf4j.Plugin", "Api"]).manifest("Plugin-Id: top\nPlugin-Dependencies: base@1, other?"),
        ),
    ]);
    workspace.write("Host.java", "// ClassLoadingStrategy.APD");
    let classes = ["Api", "org.pf4j.Plugin", "Base", "X", "Absent"];
    assert_eq!(definers(&workspace.load(), "top", classes), ["top", "app", "base", "base", "-"]);
    workspace.write("Host.java", "class Host { Object strategy = ClassLoadingStrategy.APD; }");
    assert_eq!(definers(&workspace.load(), "top", classes)[0], "app");
}

#[test]
fn flink_looks_in_the_job_first_but_for_its_patterns() {
    let classes = ["org.slf4j.Logger", "p.A", "q.B"];
    let maven = Maven::new();
    maven.publish_with("flink-core:1", "", Jar::of(&classes)).publish_with("a:1", "", Jar::of(&classes));
    let load = || maven.load(&dependencies(&["flink-core:1 provided", "a:1"]));
    assert_eq!(definers(&load(), "job", classes), ["app", "job", "job"]);
    maven.0.write(
        "conf/config.yaml",
        "classloader:\n  parent-first-patterns:\n    additional:\n      - q. # why\nother: 1",
    );
    assert_eq!(definers(&load(), "job", classes), ["app", "job", "app"]);
    maven.0.write("conf/config.yaml", "classloader.resolve-order: parent-first");
    assert_eq!(definers(&load(), "job", classes), ["app", "app", "app"]);
}

#[test]
fn bundles_see_what_they_are_wired_to() {
    let bundle = |name: &str, headers: &str, classes| {
        Jar::of(classes).manifest(&format!("Bundle-SymbolicName: {name};singleton:=true\n{headers}"))
    };
    let headers =
        "Import-Package: api;version=\"[1,2)\",javax.sql\nRequire-Bundle: base\nDynamicImport-Package: late.*";
    let workspace = deployed(&[
        ("bundles/user.jar", bundle("user", headers, &["api.A", "api.OnlyHere"])),
        (
            "bundles/one.jar",
            bundle("one", "Export-Package: api;late.x;version=1.5.0.beta", &["api.A", "late.x.L", "hidden.H"]),
        ),
        ("bundles/two.jar", bundle("two", "Export-Package: api;version=2", &["api.A"])),
        ("bundles/base.jar", bundle("base", "Export-Package: base", &["base.B"])),
        ("bundles/part.jar", bundle("part", "Fragment-Host: user", &["part.P"])),
    ]);
    let project = workspace.load();
    let classes =
        ["api.A", "api.OnlyHere", "hidden.H", "base.B", "late.x.L", "part.P", "javax.sql.RowSet", "javax.naming.Name"];
    assert_eq!(definers(&project, "user", classes), ["one", "-", "-", "base", "one", "user", "platform", "-"]);
    assert!(project.units[0].complete);
}

#[test]
fn libraries_that_do_not_wire_up_share_a_class_path() {
    let workspace = deployed(&[
        ("a.jar", Jar::default().manifest("Bundle-SymbolicName: a\nImport-Package: b;version=2")),
        ("b.jar", Jar::default().manifest("Bundle-SymbolicName: b\nExport-Package: b;version=1")),
    ]);
    assert_eq!(workspace.show(&workspace.load().units[0].loaders[APP].path), "a.jar b.jar");
}

#[test]
fn bundles_in_sources_get_loaders_too() {
    let workspace = Workspace::new(&[
        ("a/META-INF/MANIFEST.MF", "Bundle-SymbolicName: a\nImport-Package: b\n"),
        ("b/META-INF/MANIFEST.MF", "Bundle-SymbolicName: b\nExport-Package: b\n"),
        ("b/b/B.java", ""),
        ("b/c/C.java", ""),
    ]);
    assert_eq!(definers(&workspace.load(), "a", ["b.B", "c.C"]), ["b", "-"]);
}

#[test]
fn the_properties_launcher_puts_its_loader_path_first() {
    let launcher = "Main-Class: org.springframework.boot.loader.launch.PropertiesLauncher";
    for (header, settings, expected) in [
        ("\nLoader-Path: lib,extra/", "", "lib lib/a.jar app.jar!/extra app.jar!/extra/c.jar"),
        ("\nLoader-Path: extra", "jvm-options = ['-Dloader.path=lib/a.jar']", "lib/a.jar"),
    ] {
        let workspace = Workspace::new(&[("clinit.toml", settings)]);
        let app = Jar::of(&["BOOT-INF.classes.Main"]).with_stored("extra/c.jar", Jar::default().bytes());
        workspace.write("app.jar", app.manifest(&format!("{launcher}{header}")).bytes());
        workspace.write("lib/a.jar", Jar::of(&["A"]).bytes());
        let project = workspace.load();
        let unit = &project.units[0];
        assert_eq!(workspace.show(&unit.loaders[unit.home].path), format!("{expected} app.jar!/BOOT-INF/classes"));
        assert!(unit.complete && definer(&project, unit, "launched", "A") == "launched");
    }
    let workspace = Workspace::new(&[]);
    workspace.write("app.jar", Jar::of(&["BOOT-INF.classes.Main"]).manifest(launcher).bytes());
    let project = workspace.load();
    assert!(!project.units[0].complete && project.incomplete[0].contains("-Dloader.path"));
}

#[test]
fn a_plugins_properties_are_read_as_java_reads_them() {
    let workspace = Workspace::new(&[]);
    let descriptor = "# c:\\users\rplugin.version=1\rplugin\\.id : caf\\u00e9\\\r   -au-lait\r";
    workspace.write("plugins/a.jar", Jar::of(&["A"]).with("plugin.properties", descriptor).bytes());
    let project = workspace.load();
    let plugin = project.units[0].loaders.last().unwrap();
    assert_eq!((plugin.name.as_str(), plugin.declared_at.unwrap().line), ("café-au-lait", 3));
}
