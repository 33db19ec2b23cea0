//! Starts the real containers and asks them who defines each class. Maven fetches them, so these run on request:
//! `tests/peers`.

use std::path::{Path, PathBuf};

use clinit_project::{Options, Project, Storage, load};
use model::Name;
use model::loader::{APP, Root};

use crate::fixture::{Jar, Workspace, definer};

/// Each has a class for the host alone, one for the guest alone, and one that both have.
const PACKAGES: [&str; 20] = [
    "p",
    "q",
    "q.r",
    "jakarta.servlet.x",
    "jakarta.servlet.jsp.jstl.x",
    "jakarta.inject.x",
    "javax.annotation.x",
    "javax.servlet.x",
    "javax.sql",
    "javax.websocket.x",
    "org.apache.flink.x",
    "org.apache.tomcat.x",
    "org.apache.tomcat.jdbc.x",
    "org.eclipse.jetty.x",
    "org.eclipse.jetty.ee10.servlet.listener.x",
    "org.pf4j.x",
    "org.pf4j.demo.x",
    "org.slf4j.x",
    "org.w3c.x",
    "scala.x",
];

fn classes(kinds: &[&str]) -> Vec<String> {
    PACKAGES.iter().flat_map(|package| kinds.iter().map(move |kind| format!("{package}.{kind}"))).collect()
}

fn jar_of(kinds: &[&str]) -> Jar {
    Jar::loadable(&classes(kinds))
}

fn guest() -> Jar {
    jar_of(&["Guest", "Both"])
}

struct Trial {
    workspace: Workspace,
    probe: &'static str,
    /// The container's jars, and the host's.
    libraries: Vec<PathBuf>,
}

impl Trial {
    fn new(probe: &'static str, coordinates: &str) -> Trial {
        let parts = ["groupId", "artifactId", "version"].into_iter().zip(coordinates.split(':'));
        let dependency: String = parts.map(|(name, value)| format!("<{name}>{value}</{name}>")).collect();
        let body = format!(
            "<modelVersion>4.0.0</modelVersion><dependencies><dependency>{dependency}</dependency></dependencies>"
        );
        let build = Workspace::new(&[("pom.xml", &crate::maven::pom("trial:1", &body))]);
        let fetched = load(&Options { run_build: true, ..build.options() }).unwrap();
        assert!(fetched.units[0].complete, "{:?}", fetched.incomplete);
        let jars = fetched.units[0].loaders[APP].path.iter().filter_map(|root| root.path());

        let workspace = Workspace::new(&[]);
        workspace.write(".host.jar", jar_of(&["Host", "Both"]).bytes());
        let libraries = jars.map(|jar| PathBuf::from(jar.as_str())).chain([workspace.path(".host.jar")]).collect();
        let trial = Trial { workspace, probe, libraries };
        let sources =
            [probe, "Report"].map(|name| format!("{}/tests/project/probes/{name}.java", env!("CARGO_MANIFEST_DIR")));
        trial.run("javac", &["-proc:none", "-d", ".probe", "-cp", &trial.class_path(&[]), &sources[0], &sources[1]]);
        trial
    }

    fn class_path(&self, first: &[&str]) -> String {
        let entries = first.iter().map(|name| self.workspace.path(name)).chain(self.libraries.clone());
        std::env::join_paths(entries).unwrap().into_string().unwrap()
    }

    fn run(&self, tool: &str, arguments: &[&str]) -> String {
        self.workspace.run(&clinit_project::Jdk::find().unwrap().home, tool, arguments)
    }

    /// Runs the probe beside the container, with `given` as the archives that clinit is given.
    fn compare(&self, given: &[&str]) {
        let class_path = self.class_path(&[".probe"]);
        let roots = if given.is_empty() { &[""] } else { given }.iter().map(|name| self.workspace.path(name)).collect();
        let project = load(&Options { roots, class_path: Some(class_path.clone()), ..Options::default() }).unwrap();
        self.compare_with(&project, &["-cp", &class_path, self.probe]);
    }

    fn compare_with(&self, project: &Project, start: &[&str]) {
        // In this order, because a dynamic import, once wired, hides the bundle's own classes of that package.
        let classes = classes(&["Both", "Guest", "Host"]);
        let classes =
            classes.iter().map(String::as_str).chain(["java.lang.String", "javax.sql.RowSet", "javax.naming.Name"]);
        let output = self.run("java", &start.iter().copied().chain(classes).collect::<Vec<_>>());
        let answers: Vec<Vec<_>> =
            output.lines().filter_map(|line| Some(line.strip_prefix("answer ")?.split(' ').collect())).collect();
        assert!(answers.len() > 3 * PACKAGES.len(), "{output}");
        let ours = |answer: &[&str]| definer(project, &project.units[0], answer[0], answer[1]);
        let wrong: Vec<_> =
            answers.iter().filter(|answer| ours(answer) != answer[2]).map(|answer| (answer, ours(answer))).collect();
        assert!(wrong.is_empty(), "the container and clinit differ: {wrong:?}");
    }
}

fn web_trial(probe: &'static str, server: &str, (descriptor, text): (&str, &str)) {
    let trial = Trial::new(probe, server);
    trial
        .workspace
        .write("shop.war", Jar::default().with("WEB-INF/lib/a.jar", guest().bytes()).with(descriptor, text).bytes());
    trial.compare(&["shop.war"]);
}

#[test]
#[ignore = "needs Maven and the network"]
fn tomcat() {
    for (version, delegates) in [("9.0.95", false), ("10.1.30", false), ("10.1.30", true)] {
        let context = format!("<Context><Loader delegate='{delegates}'/></Context>");
        web_trial(
            "TomcatProbe",
            &format!("org.apache.tomcat.embed:tomcat-embed-core:{version}"),
            ("META-INF/context.xml", &context),
        );
    }
}

#[test]
#[ignore = "needs Maven and the network"]
fn tomcat_takes_the_jars_of_a_folder_as_it_lists_them() {
    let trial = Trial::new("TomcatFolderProbe", "org.apache.tomcat.embed:tomcat-embed-core:10.1.30");
    let classes: Vec<_> = (0..16).map(|pair| format!("p.C{pair}")).collect();
    for (index, class) in classes.iter().enumerate() {
        // Some file systems list files by their age, so half of the pairs are written backwards.
        for side in if index % 2 == 0 { ["a", "b"] } else { ["b", "a"] } {
            let jar = Jar::loadable(std::slice::from_ref(class));
            trial.workspace.write(&format!("shop/WEB-INF/lib/{class}-{side}.jar"), jar.bytes());
        }
    }
    let class_path = trial.class_path(&[".probe"]);
    let arguments = ["-cp", &class_path, trial.probe].into_iter().chain(classes.iter().map(String::as_str));
    let output = trial.run("java", &Vec::from_iter(arguments));
    let winners: Vec<_> = output.lines().filter_map(|line| line.strip_prefix("from ")).collect();

    let listing = std::fs::read_dir(trial.workspace.path("shop/WEB-INF/lib")).unwrap();
    let listing: Vec<_> = listing.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    let project = load(&Options { roots: vec![trial.workspace.path("shop")], ..Options::default() }).unwrap();
    let webapp = &project.units[0].loaders[project.units[0].home];
    assert_eq!(winners.len(), classes.len(), "{output}");
    for (class, winner) in classes.iter().zip(winners) {
        assert_eq!(winner, listing.iter().find(|jar| jar.starts_with(&format!("{class}-"))).unwrap());
        let jar = |side| Root::Archive(trial.workspace.name(&format!("shop/WEB-INF/lib/{class}-{side}.jar")));
        assert!(webapp.may_swap(jar("a"), jar("b")));
    }
}

#[test]
#[ignore = "needs Maven and the network"]
fn jetty() {
    for priority in [false, true] {
        let doctype = r#"<!DOCTYPE Configure PUBLIC "-//Jetty//Configure//EN" "configure_10_0.dtd">"#;
        let context = "org.eclipse.jetty.ee10.webapp.WebAppContext";
        let settings = format!(
            "{doctype}<Configure class='{context}'><Set name='parentLoaderPriority'>{priority}</Set></Configure>"
        );
        web_trial(
            "JettyProbe",
            "org.eclipse.jetty.ee10:jetty-ee10-webapp:12.0.14",
            ("WEB-INF/jetty-ee10-web.xml", &settings),
        );
    }
}

#[test]
#[ignore = "needs Maven and the network"]
fn spring_boot() {
    let trial = Trial::new("BootProbe", "org.springframework.boot:spring-boot-loader:3.3.4");
    let storage = Storage::new(None, 17);
    let copy = |jar: Jar, root: Root, prefix: &str| {
        let classes = storage.classes(root).unwrap().into_iter().map(|class| format!("{class}.class"));
        classes.fold(jar, |jar, entry| {
            jar.with(&format!("{prefix}{entry}"), storage.read(root, &entry).unwrap().unwrap().bytes)
        })
    };
    let archive = |path: &Path| Root::Archive(Name::new(path.to_str().unwrap()));
    let jar = jar_of(&["Host", "Both"])
        .manifest("Main-Class: org.springframework.boot.loader.launch.JarLauncher\nStart-Class: BootProbe");
    let jar = copy(jar, archive(&trial.libraries[0]), "").with_stored("BOOT-INF/classes/", Vec::new());
    let jar = copy(jar, Root::Folder(trial.workspace.name(".probe")), "BOOT-INF/classes/");
    trial.workspace.write("app.jar", jar.with_stored("BOOT-INF/lib/a.jar", guest().bytes()).bytes());
    trial.compare_with(&trial.workspace.load(), &["-jar", "app.jar"]);
}

#[test]
#[ignore = "needs Maven and the network"]
fn devtools() {
    let mut trial = Trial::new("DevToolsProbe", "org.springframework.boot:spring-boot-devtools:3.3.4");
    trial
        .workspace
        .write(".probe/META-INF/spring-devtools.properties", r"restart.include.mine=/mine-[\\w\\d-\\.]+\\.jar");
    trial.workspace.write("mine-1.jar", guest().bytes());
    trial.libraries.push(trial.workspace.path("mine-1.jar"));
    trial.compare(&[]);
}

#[test]
#[ignore = "needs Maven and the network"]
fn pf4j() {
    let trial = Trial::new("Pf4jProbe", "org.pf4j:pf4j:3.12.0");
    let top = jar_of(&["Both"]).manifest("Plugin-Id: top\nPlugin-Version: 1.0.0\nPlugin-Dependencies: base");
    trial.workspace.write("plugins/top.jar", top.bytes());
    trial.workspace.write("plugins/base.jar", guest().manifest("Plugin-Id: base\nPlugin-Version: 1.0.0").bytes());
    trial.compare(&[]);
}

#[test]
#[ignore = "needs Maven and the network"]
fn flink() {
    let trial = Trial::new("FlinkProbe", "org.apache.flink:flink-core:1.19.1");
    trial.workspace.write("job.jar", guest().bytes());
    trial.compare(&["job.jar"]);
}

#[test]
#[ignore = "needs Maven and the network"]
fn felix() {
    let trial = Trial::new("FelixProbe", "org.apache.felix:org.apache.felix.framework:7.0.5");
    for (name, kinds, headers) in [
        ("a", &["Guest"][..], "Export-Package: p;q.r;version=1.5\nImport-Package: p"),
        ("b", &["Guest", "Both"], "Export-Package: p;q;version=2\nRequire-Bundle: c;visibility:=reexport"),
        ("c", &["Host"], "Export-Package: scala.x"),
        (
            "d",
            &["Both"],
            "Import-Package: q.r;version=\"[1,2)\",javax.sql\nDynamicImport-Package: scala.*,javax.naming",
        ),
        ("e", &["Both"], "Require-Bundle: b"),
        ("f", &["Guest"], "Fragment-Host: d"),
    ] {
        let manifest = format!("Bundle-ManifestVersion: 2\nBundle-SymbolicName: {name}\n{headers}");
        trial.workspace.write(&format!("bundles/{name}.jar"), jar_of(kinds).manifest(&manifest).bytes());
    }
    trial.compare(&[]);
}
