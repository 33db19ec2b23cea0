use clinit_project::{Options, Project, Scope, Unit, load};
use model::loader::{APP, Root};

use crate::fixture::{Jar, Workspace};

/// A build with a local repository of its own, where every group is `g`.
pub struct Maven(pub Workspace);

impl Maven {
    pub fn new() -> Maven {
        Maven(Workspace::new(&[(".mvn/maven.config", "-Dmaven.repo.local=.repo")]))
    }

    /// Publishes `name:version` with dependencies as for [`dependencies`].
    pub fn publish(&self, artifact: &str, needs: &[&str]) -> &Maven {
        self.publish_with(artifact, &dependencies(needs), Jar::default())
    }

    pub fn publish_with(&self, artifact: &str, body: &str, jar: Jar) -> &Maven {
        let (name, version) = artifact.split_once(':').unwrap();
        self.0.write(&format!(".repo/g/{name}/{version}/{name}-{version}.pom"), pom(artifact, body));
        self.0.write(&format!(".repo/g/{name}/{version}/{name}-{version}.jar"), jar.bytes());
        self
    }

    pub fn load(&self, body: &str) -> Project {
        self.0.write("pom.xml", pom("app:1", body));
        self.0.load()
    }

    /// The app loader's path, with `name-version` for a jar.
    fn path(&self, unit: &Unit) -> String {
        let path = self.0.show(&unit.loaders[APP].path);
        let short = |entry| Some(str::strip_suffix(entry, ".jar")?.rsplit_once('/')?.1);
        path.split(' ').map(|entry| short(entry).unwrap_or(entry)).collect::<Vec<_>>().join(" ")
    }

    fn resolve(&self, body: &str) -> String {
        self.path(&self.load(body).units[0])
    }
}

fn coordinates(artifact: &str) -> String {
    let (name, version) = artifact.split_once(':').unwrap_or((artifact, ""));
    format!("<groupId>g</groupId><artifactId>{name}</artifactId><version>{version}</version>")
}

pub fn pom(artifact: &str, body: &str) -> String {
    format!("<project>{}<name>S&oslash;ren</name>\n{body}</project>", coordinates(artifact))
}

/// Each is `name:version`, then any of: a scope, `optional`, `-excluded`, `element=value`. One to a line.
pub fn dependencies(list: &[&str]) -> String {
    let detail = |word: &str| match (word.strip_prefix('-'), word.split_once('=')) {
        (Some(excluded), _) => format!("<exclusions><exclusion>{}</exclusion></exclusions>", coordinates(excluded)),
        (_, Some((element, value))) => format!("<{element}>{value}</{element}>"),
        _ if word == "optional" => "<optional>true</optional>".to_owned(),
        _ => format!("<scope>{word}</scope>"),
    };
    let dependency = |entry: &&str| {
        let mut words = entry.split(' ');
        format!(
            "<dependency>{}{}</dependency>\n",
            coordinates(words.next().unwrap()),
            words.map(detail).collect::<String>()
        )
    };
    format!("<dependencies>{}</dependencies>", list.iter().map(dependency).collect::<String>())
}

fn managed(list: &[&str]) -> String {
    format!("<dependencyManagement>{}</dependencyManagement>", dependencies(list))
}

fn parent(artifact: &str) -> String {
    format!("<parent>{}</parent>", coordinates(artifact))
}

#[test]
fn the_nearest_version_wins_and_the_loser_is_kept() {
    let maven = Maven::new();
    maven.publish("a:1", &["b:1"]).publish("b:1", &["x:2"]).publish("c:1", &["x:1"]);
    maven.publish("x:1", &[]).publish("x:2", &["unused:1"]);
    let unit = &maven.load(&dependencies(&["a:1", "c:1"])).units[0];
    assert_eq!(maven.path(unit), "a-1 b-1 c-1 x-1");
    assert!(unit.complete);
    let x = &unit.dependencies[unit.loaders[APP].path.last().unwrap()];
    assert_eq!(
        (
            x.coordinates.as_deref(),
            &Vec::from_iter(x.chain.iter().map(|link| link.to_string()))[..],
            x.declared_at.unwrap().line
        ),
        (Some("g:x:1"), &["g:c:1".to_owned()][..], 3)
    );
    assert_eq!(x.lost[0].chain, ["g:a:1", "g:b:1"]);
    assert_eq!(x.lost[0].jar, Some(Root::Archive(maven.0.name(".repo/g/x/2/x-2.jar"))));

    maven.0.write(".mvn/wrapper/maven-wrapper.properties", "distributionUrl=apache-maven-4.0.0-bin.zip");
    assert_eq!(maven.resolve(&dependencies(&["a:1", "c:1"])), "a-1 c-1 b-1 x-1");
}

#[test]
fn scopes_optional_and_exclusions_prune_the_tree() {
    let maven = Maven::new();
    maven.publish("t:1", &["shared:1", "only-test:1"]).publish("shared:1", &[]).publish("only-test:1", &[]);
    maven
        .publish("a:1", &["b:1 runtime", "no:1 optional", "no:1 test", "nor:1 provided"])
        .publish("b:1", &["shared:1", "cut:1"]);
    maven.publish("api:1", &[]).0.write("src/test/java/T.java", "");
    let project = maven.load(&dependencies(&["t:1 test", "a:1 -cut", "api:1 provided"]));
    assert_eq!(maven.path(&project.units[0]), "shared-1 a-1 b-1");
    assert_eq!(maven.0.show(&project.units[0].compile_path), ".repo/g/a/1/a-1.jar .repo/g/api/1/api-1.jar");
    assert_eq!(maven.0.show(&project.units[0].provided), ".repo/g/api/1/api-1.jar");
    assert_eq!(maven.path(&project.units[1]), "src/test/java t-1 shared-1 only-test-1 a-1 b-1 api-1");
}

#[test]
fn own_management_beats_the_parents_and_the_first_bom() {
    let maven = Maven::new();
    for artifact in ["x:1", "y:2", "z:3"] {
        maven.publish(artifact, &[]);
    }
    maven.publish("a:1", &["x:9", "y:9"]);
    maven.publish_with("first:1", &managed(&["x:7", "y:7", "z:3"]), Jar::default());
    maven.publish_with("second:1", &managed(&["z:7"]), Jar::default());
    let inherited = format!("<properties><y>8</y></properties>{}", managed(&["x:8", "y:${y}"]));
    maven.publish_with("base:1", &inherited, Jar::default());
    let own = managed(&["first:1 import type=pom", "second:1 import type=pom", "x:${project.version}"]);
    let body = [parent("base:1"), "<properties><y>2</y></properties>".into(), own, dependencies(&["a:1", "z"])];
    assert_eq!(maven.resolve(&body.concat()), "a-1 x-1 y-2 z-3");
}

#[test]
fn managed_exclusions_add_to_a_direct_dependencys_own() {
    let maven = Maven::new();
    maven.publish("a:1", &["x:1", "y:1"]).publish("x:1", &[]).publish("y:1", &[]);
    assert_eq!(maven.resolve(&(managed(&["a:2 -x"]) + &dependencies(&["a:1 -y"]))), "a-1");
}

#[test]
fn sources_in_other_languages_leave_the_path_incomplete() {
    let maven = Maven::new();
    maven.0.write("src/main/kotlin/A.kt", "");
    let project = maven.load("");
    assert!(!project.units[0].complete && project.incomplete[0].contains("classes of app unknown"));
}

#[test]
fn ranges_relocations_and_classifiers_are_followed() {
    let maven = Maven::new();
    for artifact in ["x:1.2", "x:1.10", "x:2", "new:1", "native:1"] {
        maven.publish(artifact, &[]);
    }
    maven.publish("a:1", &["x:[1,2)"]).0.write(".repo/g/native/1/native-1-arm.jar", Jar::default().bytes());
    let moved =
        "<distributionManagement><relocation><artifactId>new</artifactId></relocation></distributionManagement>";
    maven.publish_with("old:1", moved, Jar::default());
    let body = dependencies(&["x:2", "a:1", "old:1", "new:1", "native:1 classifier=arm"]);
    assert_eq!(maven.resolve(&body), "a-1 x-1.10 new-1 native-1-arm");
}

#[test]
fn profiles_follow_the_jdk_the_os_and_properties() {
    let maven = Maven::new();
    let profile = |name: &str, activation: &str| {
        maven.publish(&format!("{name}:1"), &[]);
        format!("<profile><activation>{activation}</activation>{}</profile>", dependencies(&[&format!("{name}:1")]))
    };
    let by_default = profile("default", "<activeByDefault>true</activeByDefault>");
    let inactive =
        [profile("old", "<jdk>1.8</jdk>"), profile("os", "<os><family>!unix</family><name>none</name></os>")].concat();
    let active =
        [profile("new", "<jdk>[11,)</jdk>"), profile("unset", "<property><name>!x</name></property>")].concat();
    assert_eq!(maven.resolve(&format!("<profiles>{by_default}{inactive}</profiles>")), "default-1");
    assert_eq!(maven.resolve(&format!("<profiles>{by_default}{inactive}{active}</profiles>")), "new-1 unset-1");
}

#[test]
fn modules_depend_on_each_others_sources() {
    let maven = Maven::new();
    maven.publish("x:1", &[]);
    maven.0.write("core/pom.xml", pom("core:1", &(parent("app:1") + &dependencies(&["x:1"]))));
    maven.0.write("cli/pom.xml", pom("cli:1", &(parent("app:1") + &dependencies(&["core:${project.version}"]))));
    for file in [
        "core/src/main/java/A.java",
        "core/src/main/resources/a",
        "cli/src/main/java/B.java",
        "cli/target/generated-sources/x/C.java",
    ] {
        maven.0.write(file, "");
    }
    let properties = "<properties><project.build.sourceEncoding>GBK</project.build.sourceEncoding></properties>";
    maven.load(&format!(
        "<packaging>pom</packaging><modules><module>core</module><module>cli</module></modules>{properties}"
    ));
    let expected = "cli/src/main/java cli/target/generated-sources/x core/src/main/java core/src/main/resources x-1";

    let project = load(&Options { module: Some("cli".into()), ..maven.0.options() }).unwrap();
    let unit = &project.units[project.selected];
    assert_eq!((maven.path(unit).as_str(), unit.encoding.name()), (expected, "GBK"));
    assert!(project.build_files.contains(&maven.0.path("core/pom.xml")));

    let project =
        load(&Options { roots: vec![maven.0.path("cli")], scope: Scope::Test, ..Options::default() }).unwrap();
    let unit = &project.units[project.selected];
    assert_eq!((project.units.len(), unit.scope, maven.path(unit).as_str()), (2, Scope::Test, expected));
}

#[test]
fn what_is_missing_is_said_once() {
    let maven = Maven::new();
    let project = maven.publish("a:1", &["gone:1"]).load(&dependencies(&["a:1"]));
    assert!(!project.units[0].complete && project.needs_consent);
    assert_eq!(
        project.incomplete,
        ["the local Maven repository lacks g:gone:1; run `mvn dependency:resolve`, or pass --run-build"]
    );
}

#[test]
fn cycles_end() {
    let maven = Maven::new();
    maven.publish("a:1", &["b:1"]).publish("b:1", &["a:1", "app:1"]);
    maven.publish_with("up:1", &parent("down:1"), Jar::default()).publish_with(
        "down:1",
        &parent("up:1"),
        Jar::default(),
    );
    maven.publish_with("bom:1", &managed(&["bom:1 import type=pom"]), Jar::default());
    let properties = "<properties><p>${q}${q}</p><q>${p}${p}</q></properties>".to_owned();
    let body = [parent("up:1"), properties, managed(&["bom:1 import type=pom"]), dependencies(&["a:1", "c:${p}"])];
    let project = maven.load(&(body.concat() + "<modules><module>.</module></modules>"));
    assert_eq!((maven.path(&project.units[0]).as_str(), project.units[0].complete), ("a-1 b-1", false));
}

#[test]
fn a_broken_pom_leaves_the_sources() {
    let workspace = Workspace::new(&[("pom.xml", "<project><dependencies></project>"), ("src/main/java/A.java", "")]);
    let project = workspace.load();
    assert_eq!((workspace.show(&project.units[0].own).as_str(), project.units[0].complete), (".", false));
    assert!(workspace.relative(&project.incomplete[0]).starts_with("pom.xml: "));
}

#[test]
fn settings_activate_profiles_and_set_properties() {
    let maven = Maven::new();
    maven.publish("a:1", &[]).publish("a:2", &[]).publish("b:1", &[]);
    maven.0.write(".mvn/maven.config", "-Dmaven.repo.local=.repo\n--settings=team.xml");
    let profile = |id, body: &str| format!("<profile><id>{id}</id>{body}</profile>");
    let version = |version| format!("<properties><a>{version}</a></properties>");
    let profiles = [profile("team", &version(2)), profile("other", &version(3))].concat();
    let active = "<activeProfiles><activeProfile>team</activeProfile></activeProfiles>";
    maven.0.write("team.xml", format!("<settings><profiles>{profiles}</profiles>{active}</settings>"));
    let extra = profile("team", &dependencies(&["b:1"]));
    let body = format!("{}{}<profiles>{extra}</profiles>", version(1), dependencies(&["a:${a}"]));
    assert_eq!(maven.resolve(&body), "a-2 b-1");
}

#[test]
fn profiles_follow_long_options_partial_jdk_versions_and_properties_in_paths() {
    let maven = Maven::new();
    maven.0.write(".mvn/maven.config", "--define=maven.repo.local=.repo\n--activate-profiles=a");
    maven.0.write("clinit.toml", "java = 17");
    maven.0.write("marks/here", "");
    let conditions = [
        ("a", ""),
        ("b", "<jdk>17.0</jdk>"),
        ("c", "<jdk>[9</jdk>"),
        ("d", "<file><exists>${marks}/here</exists></file>"),
        ("e", "<file><missing>${marks}/here</missing></file>"),
    ];
    let profiles = conditions.map(|(id, condition)| {
        maven.publish(&format!("{id}:1"), &[]);
        let needs = dependencies(&[&format!("{id}:1")]);
        format!("<profile><id>{id}</id><activation>{condition}</activation>{needs}</profile>")
    });
    let body =
        format!("<properties><marks>${{basedir}}/marks</marks></properties><profiles>{}</profiles>", profiles.concat());
    assert_eq!(maven.resolve(&body), "a-1 b-1 c-1 d-1");
}

#[test]
fn profiles_follow_the_packaging_and_the_jdks_update() {
    let maven = Maven::new();
    maven.0.write("jdk/jre/lib/rt.jar", Jar::default().bytes());
    maven.0.write("jdk/release", "JAVA_VERSION=\"1.8.2_392\"\n");
    let conditions = [
        ("a", "<property><name>packaging</name><value>jar</value></property>"),
        ("b", "<property><name>packaging</name><value>pom</value></property>"),
        ("c", "<packaging>jar</packaging>"),
        ("d", "<jdk>[1.8,1.8.2]</jdk>"),
        ("e", "<jdk>[1.8,1.8.2)</jdk>"),
    ];
    let profiles = conditions.map(|(id, condition)| {
        maven.publish(&format!("{id}:1"), &[]);
        format!("<profile><activation>{condition}</activation>{}</profile>", dependencies(&[&format!("{id}:1")]))
    });
    let base = format!("<packaging>pom</packaging><profiles>{}</profiles>", profiles.concat());
    maven.publish_with("base:1", &base, Jar::default()).load(&parent("base:1"));
    let project = load(&Options { jdk: Some(maven.0.path("jdk")), ..maven.0.options() }).unwrap();
    assert_eq!(maven.path(&project.units[0]), "a-1 c-1 d-1");
}

#[test]
fn release_is_the_newest_version_that_is_no_snapshot() {
    let maven = Maven::new();
    maven.publish("a:1.9", &[]).publish("a:1.10", &[]).publish("a:2-SNAPSHOT", &[]);
    assert_eq!(maven.resolve(&dependencies(&["a:RELEASE"])), "a-1.10");
    assert_eq!(maven.resolve(&dependencies(&["a:LATEST"])), "a-2-SNAPSHOT");
    let metadata = "<metadata><versioning><release>1.9</release></versioning></metadata>";
    maven.0.write(".repo/g/a/maven-metadata-central.xml", metadata);
    assert_eq!(maven.resolve(&dependencies(&["a:RELEASE"])), "a-1.9");
}

#[test]
fn paths_may_have_backslashes_and_start_from_the_top() {
    let maven = Maven::new();
    maven.0.write("x.jar", Jar::default().bytes());
    maven.0.write("a/b/my/code/A.java", "");
    let system = dependencies(&["x:1 system systemPath=${maven.multiModuleProjectDirectory}/x.jar"]);
    maven.0.write(
        "a/b/pom.xml",
        pom("b:1", &format!(r"{system}<build><sourceDirectory>my\code</sourceDirectory></build>")),
    );
    let project = maven.load(r"<packaging>pom</packaging><modules><module>a\b</module></modules>");
    assert_eq!(maven.0.show(&project.units[0].compile_path), "a/b/my/code x.jar");
    assert!(project.incomplete.is_empty());
}

#[test]
fn maven_4_infers_parents_versions_and_subprojects() {
    let maven = Maven::new();
    let project = |name, body: &str| format!("<project><parent/><artifactId>{name}</artifactId>{body}</project>");
    maven.0.write("core/pom.xml", project("core", ""));
    maven.0.write("cli/pom.xml", project("cli", &dependencies(&["core"])));
    maven.0.write("core/src/main/java/A.java", "");
    maven.0.write("cli/src/main/java/B.java", "");
    let whole = maven.load("<modelVersion>4.1.0</modelVersion><packaging>pom</packaging>");
    let alone = load(&Options { roots: vec![maven.0.path("cli")], ..Options::default() }).unwrap();
    for project in [whole, alone] {
        assert_eq!(maven.path(&project.units[0]), "cli/src/main/java core/src/main/java");
        assert!(project.incomplete.is_empty());
    }
}

#[test]
fn of_two_managed_entries_the_first_wins_unless_the_list_is_merged() {
    let maven = Maven::new();
    maven.publish("x:1", &[]).publish("x:2", &[]).publish("a:1", &["x:9"]);
    maven.publish_with("other:1", &managed(&["y:1"]), Jar::default());
    maven.publish_with("twice:1", &managed(&["x:1", "x:2"]), Jar::default());
    for (body, winner) in [
        (managed(&["x:1", "x:2"]), "x-1"),
        (parent("twice:1"), "x-1"),
        (managed(&["twice:1 import type=pom"]), "x-1"),
        (parent("other:1") + &managed(&["x:1", "x:2"]), "x-2"),
        (managed(&["x:1", "x:2", "other:1 import type=pom"]), "x-2"),
    ] {
        assert_eq!(maven.resolve(&(body.clone() + &dependencies(&["x"]))), winner, "{body}");
        assert_eq!(maven.resolve(&(body.clone() + &dependencies(&["a:1"]))), format!("a-1 {winner}"), "{body}");
    }
}

#[test]
fn the_advice_for_several_modules_builds_them() {
    let maven = Maven::new();
    maven.0.write("core/pom.xml", pom("core:1", &dependencies(&["gone:1"])));
    let project = maven.load("<packaging>pom</packaging><modules><module>core</module></modules>");
    assert!(project.incomplete[0].ends_with("lacks g:gone:1; run `mvn package -DskipTests`, or pass --run-build"));
}
