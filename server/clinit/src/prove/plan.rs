//! What the driver is to start and watch for, as a properties file. `driver/Plan.java` reads it.

use std::collections::BTreeMap;
use std::fmt::Display;

use analysis::{Action, Entry, Finding, Inputs, Life, Proof};
use model::loader::{APP, BOOTSTRAP, Filter, Loader, LoaderIndex, Place, Step};
use project::Unit;

use super::Runs;
use super::build::PathEntry;
use super::entries::{Start, Variant};
use super::kit::DRIVER;
use super::lines::Lines;
use crate::engine::Snapshot;

#[derive(Default)]
pub struct Plan {
    text: String,
    /// The environment of the driver, which passes it on to the program.
    pub variables: BTreeMap<String, String>,
}

impl Plan {
    /// `paths` has the path of each of the unit's loaders.
    pub fn new(
        snapshot: &Snapshot,
        unit: &Unit,
        finding: &Finding,
        Start { entries, variant }: &Start,
        paths: &[Vec<PathEntry>],
        runs: &Runs,
    ) -> Plan {
        let mut plan = Plan { text: String::new(), variables: snapshot.project().settings.launch.variables.clone() };
        plan.set("seconds", runs.time_limit.as_secs());
        match entries.first().map(|entry| entry.inputs) {
            Some(Inputs::Arguments { given, .. }) if runs.arguments.is_empty() => {
                let made_up = (*variant == Variant::Filled).then(|| "clinit.Sample".to_owned());
                plan.list("argument", given.iter().map(|argument| argument.to_string()).chain(made_up));
            }
            _ => plan.list("argument", &runs.arguments),
        }
        plan.set_some("filled", (*variant == Variant::Filled).then_some(true));
        plan.add_finding(snapshot, finding);
        for (index, entry) in entries.iter().enumerate() {
            plan.add_entry(&format!("entry.{index}"), entry);
        }
        let spell = |entry: &PathEntry| match entry {
            PathEntry::Kit(name) => format!("kit:{name}"),
            PathEntry::Disk(path) => {
                Some(snapshot.display_path(path)).filter(|path| !path.is_empty()).unwrap_or(".".into())
            }
        };
        let classes = paths[APP].iter().filter(|entry| matches!(entry, PathEntry::Kit(_)));
        plan.list("built", classes.take(1).map(spell));
        plan.list("output", analysis::USUAL_OUTPUTS);
        let mut options: Vec<_> = entries.iter().flat_map(|entry| module_options(snapshot, entry)).collect();
        let is_modular = *variant == Variant::Modular && unit.module_path.is_empty();
        if is_modular || !unit.module_path.is_empty() {
            options.push("--add-modules=ALL-MODULE-PATH".into());
        }
        // As the analysis assumes. With fewer processors the JDK makes a thread for each task instead.
        if std::thread::available_parallelism().is_ok_and(|processors| processors.get() < 3) {
            options.push("-Djava.util.concurrent.ForkJoinPool.common.parallelism=2".into());
        }
        plan.list("option", options.iter().chain(&unit.jvm_options));
        plan.list("module", paths[APP].iter().map(spell).filter(|path| is_modular && path.ends_with(".jar")));
        plan.list("path", paths[APP].iter().chain([&PathEntry::Kit(DRIVER.into())]).map(spell));
        for (index, loader) in unit.loaders.iter().enumerate().skip(APP + 1) {
            plan.add_loader(index, loader);
            plan.list(&format!("loader.{index}.path"), paths[index].iter().map(spell));
        }
        plan
    }

    /// The calls of a host, for an entry that deploys.
    pub fn add_life(&mut self, life: &Life) {
        self.list("component", life.components.iter().map(|class| class.binary()));
        self.set("passes.on", life.passes_on);
        self.list("adds", life.adds_component);
        self.set("sets.context", life.sets_context_loader);
        for (index, call) in life.calls.iter().enumerate() {
            let words = format!("{:?} {} {} {}", call.stage, call.class.binary(), call.name, call.descriptor);
            self.set(&format!("call.{index}"), words);
            self.list(&format!("call.{index}.argument"), call.arguments.iter().map(|class| class.binary()));
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    fn add_finding(&mut self, snapshot: &Snapshot, finding: &Finding) {
        let witness = &finding.witness;
        self.set("proof", format!("{:?}", finding.definition().proof));
        self.set_some("runs.hooks", (finding.definition().proof == Proof::LateUse).then_some(true));
        self.list("class", witness.classes.iter().map(|class| class.binary()));
        self.set_some("field", witness.field);
        self.set_some("throws", witness.throws.map(model::Name::binary));
        self.set_some("code", reported_code(snapshot, finding));
        let lines = |place| Lines::of(snapshot, place).map(|Lines { from, to, file }| format!("{from} {to} {file}"));
        let places: Vec<_> = finding.places().filter_map(lines).collect();
        let site = match finding.definition().proof {
            // The `close()` is long over when the witness's last step fails.
            Proof::LateUse => places.last().cloned(),
            _ => lines(finding.place),
        };
        // A finding on a line of a build file has its code among the steps of its witness.
        self.list("site", site.map_or(places.clone(), |site| vec![site]));
        self.list("place", places);
    }

    fn add_entry(&mut self, key: &str, entry: &Entry) {
        self.set(key, entry.class.binary());
        self.set(&format!("{key}.loader"), entry.loader);
        let action = match entry.action {
            Action::Main => "main",
            Action::Deploy => "deploy",
            Action::Initialize { host } => {
                self.set_some(&format!("{key}.host"), host.map(model::Name::binary));
                "initialize"
            }
            Action::Call { name, descriptor } => {
                self.set(&format!("{key}.method"), name);
                self.set(&format!("{key}.descriptor"), descriptor);
                "call"
            }
        };
        self.set(&format!("{key}.action"), action);
    }

    fn add_loader(&mut self, index: LoaderIndex, loader: &Loader) {
        let key = format!("loader.{index}");
        self.set(&key, &loader.name);
        self.set(&format!("{key}.parent"), loader.parent.unwrap_or(BOOTSTRAP));
        let step = |Step { filter, place, miss_is_final }: &Step| {
            let (how, whom) = match *place {
                Place::Own => ("path", index),
                Place::PathOf(other) => ("path", other),
                Place::Ask(other) => ("ask", other),
            };
            format!("{how} {whom} {} {}", if *miss_is_final { "final" } else { "next" }, pattern(filter))
        };
        self.list(&format!("{key}.step"), loader.steps.iter().map(step));
    }

    pub fn set(&mut self, key: &str, value: impl Display) {
        let value = value.to_string().replace('\\', "\\\\").replace('\n', "\\n").replace('\r', "\\r");
        let keeps_blank = if value.starts_with([' ', '\t']) { "\\" } else { "" };
        self.text += &format!("{key}={keeps_blank}{value}\n");
    }

    fn set_some(&mut self, key: &str, value: Option<impl Display>) {
        if let Some(value) = value {
            self.set(key, value);
        }
    }

    pub fn list(&mut self, key: &str, values: impl IntoIterator<Item = impl Display>) {
        for (index, value) in values.into_iter().enumerate() {
            self.set(&format!("{key}.{index}"), value);
        }
    }
}

/// What an entry in the JDK needs. Any module option makes the JVM start more classes, so there are no others.
fn module_options(snapshot: &Snapshot, entry: &Entry) -> Vec<String> {
    let package = entry.class.package();
    let Some((module, _)) = snapshot.project().jdk.as_ref().and_then(|jdk| jdk.module_of(package)) else {
        return Vec::new();
    };
    let resolve = (module != "java.base").then(|| format!("--add-modules={module}"));
    let is_call = !matches!(entry.action, Action::Initialize { .. });
    let open = is_call.then(|| format!("--add-opens={module}/{}=ALL-UNNAMED", package.replace('/', ".")));
    resolve.into_iter().chain(open).collect()
}

fn reported_code(snapshot: &Snapshot, finding: &Finding) -> Option<String> {
    let span = finding.place.source_span()?;
    let source = snapshot.source(finding.place.path().as_str().as_ref())?;
    Some(source.text().get(span.start as usize..span.end as usize)?.to_owned())
}

/// A Java regular expression that matches the empty text at the start of each name that the filter accepts.
fn pattern(filter: &Filter) -> String {
    // The last alternative never matches, so that an empty list accepts nothing.
    let any = |patterns: Vec<String>| {
        format!("(?={}(?!))", patterns.iter().map(|each| format!("{each}|")).collect::<String>())
    };
    let quoted = |text: &str| format!("\\Q{}\\E", text.replace("\\E", "\\E\\\\E\\Q"));
    match filter {
        Filter::All => String::new(),
        Filter::Prefixes(prefixes) => any(prefixes.iter().map(|prefix| quoted(prefix)).collect()),
        Filter::Packages(packages) => any(packages.iter().map(|package| quoted(package) + "(?:^|/)[^/]*$").collect()),
        Filter::Not(filter) => format!("(?!{})", pattern(filter)),
        Filter::AllOf(filters) => filters.iter().map(pattern).collect(),
        Filter::AnyOf(filters) => any(filters.iter().map(pattern).collect()),
    }
}
