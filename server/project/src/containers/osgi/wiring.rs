//! Wires imports to exports, and writes each bundle's search order (OSGi Core 3.9.4) as steps.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use model::Name;
use model::loader::{APP, Filter, Loader, LoaderIndex, PLATFORM, Place, Step};
use model::version::Version;
use rustc_hash::FxHashMap;

use super::Bundle;
use super::header::{self, Clause};
use crate::containers::{Deployment, Site};
use crate::lists::{closure, dedup};
use crate::steps::{loader, look, look_for, look_only, names};

/// The names under which `Require-Bundle` asks for the framework.
const SYSTEM_BUNDLES: [&str; 3] = ["system.bundle", "org.eclipse.osgi", "org.apache.felix.framework"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Exporter {
    /// The framework, which exports the JDK's packages and its own.
    System,
    Bundle(usize),
}

pub(super) struct Wiring<'a> {
    /// Without the fragments, which are merged into their hosts.
    bundles: Vec<Bundle>,
    exporters: FxHashMap<String, Vec<(usize, Version)>>,
    /// `org.osgi.framework.system.packages.extra`.
    extra_packages: Vec<Clause>,
    site: &'a Site<'a>,
    first_index: LoaderIndex,
}

impl<'a> Wiring<'a> {
    pub(super) fn new(site: &'a Site, all: Vec<Bundle>, deployment: &Deployment) -> Wiring<'a> {
        let (fragments, mut bundles): (Vec<_>, Vec<_>) = all.into_iter().partition(|bundle| bundle.host.is_some());
        for fragment in fragments {
            match bundles.iter_mut().find(|bundle| fragment.host.as_ref().is_some_and(|host| bundle.is_named_by(host)))
            {
                Some(host) => {
                    host.path.extend(fragment.path);
                    host.exports.extend(fragment.exports);
                    host.imports.extend(fragment.imports);
                    host.dynamic_imports.extend(fragment.dynamic_imports);
                    host.requires.extend(fragment.requires);
                }
                // Its host is reported as missing.
                None => bundles.push(Bundle { requires: Vec::from_iter(fragment.host.clone()), ..fragment }),
            }
        }
        let mut exporters: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (index, bundle) in bundles.iter().enumerate() {
            for export in &bundle.exports {
                exporters.entry(export.name.clone()).or_default().push((index, header::version(export.get("version"))));
            }
        }
        let extra_packages = header::parse(setting(site, "system.packages.extra").as_deref());
        Wiring { bundles, exporters, extra_packages, site, first_index: deployment.next_index() }
    }

    /// The packages and bundles that are needed and that nothing provides.
    pub(super) fn unresolved(&self) -> Vec<String> {
        let imports = self
            .bundles
            .iter()
            .flat_map(|bundle| &bundle.imports)
            .filter(|import| self.exporter(&import.name, import).is_none());
        let requires = self
            .bundles
            .iter()
            .flat_map(|bundle| &bundle.requires)
            .filter(|required| self.required(required).is_none());
        let mut names: Vec<_> =
            imports.chain(requires).filter(|clause| !clause.is_optional()).map(|clause| clause.name.clone()).collect();
        dedup(&mut names);
        names
    }

    /// Whether any bundle imports from another.
    pub(super) fn joins_bundles(&self) -> bool {
        (0..self.bundles.len())
            .any(|index| self.wires(index).any(|(_, to)| ![Exporter::System, Exporter::Bundle(index)].contains(&to)))
    }

    pub(super) fn loaders(&self) -> impl Iterator<Item = Loader> {
        let delegated = header::parse(setting(self.site, "bootdelegation").as_deref());
        self.bundles.iter().enumerate().map(move |(index, bundle)| {
            let steps = self.steps(index, &delegated);
            Loader {
                declared_at: bundle.declared_at,
                ..loader(&bundle.name, "java/lang/ClassLoader", PLATFORM, bundle.path.clone(), steps)
            }
        })
    }

    fn steps(&self, index: usize, delegated: &[Clause]) -> Vec<Step> {
        let bundle = &self.bundles[index];
        let mut steps = vec![look_only(names(["java."]), Place::Ask(PLATFORM))];
        steps.extend(delegated.iter().map(|pattern| look_for(matching(&pattern.name), Place::Ask(PLATFORM))));
        steps.extend(self.final_steps(self.wires(index).filter(|&(_, to)| to != Exporter::Bundle(index))));

        let mut settled: Vec<_> = self.exports(Exporter::Bundle(index)).collect();
        for required in self.required_by(index, |_| true) {
            let Exporter::Bundle(other) = required else {
                steps.push(look_for(self.system_filter(), Place::Ask(APP)));
                continue;
            };
            // An export that its bundle also imports may have been replaced by another bundle's.
            let wires: FxHashMap<_, _> = self.wires(other).collect();
            let passed_on = self.required_by(other, is_passed_on).into_iter().chain([required]);
            let exports: Vec<_> = passed_on.flat_map(|exporter| self.exports(exporter)).collect();
            let found =
                self.final_steps(exports.iter().map(|&package| (package, *wires.get(package).unwrap_or(&required))));
            steps.extend(found.map(|step| Step { miss_is_final: false, ..step }));
            settled.extend(exports);
        }
        steps.extend([look_only(packages(settled), Place::Own), look(Place::Own)]);

        for pattern in &bundle.dynamic_imports {
            let filter = matching(&pattern.name);
            let exported =
                self.exporters.keys().filter(|package| filter.accepts(Name::from_binary(&format!("{package}.C"))));
            steps.extend(self.final_steps(
                exported.filter_map(|package| Some((package.as_str(), self.exporter(package, pattern)?))),
            ));
            steps.push(look_for(Filter::AllOf(vec![filter, self.system_filter()]), Place::Ask(APP)));
        }
        steps
    }

    /// One step for each exporter.
    fn final_steps<'w>(&self, wires: impl Iterator<Item = (&'w str, Exporter)>) -> impl Iterator<Item = Step> {
        let mut by_exporter: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (package, exporter) in wires {
            by_exporter.entry(exporter).or_default().push(package);
        }
        by_exporter.into_iter().map(|(exporter, wired)| match exporter {
            Exporter::System => look_only(packages(wired), Place::Ask(APP)),
            Exporter::Bundle(index) => look_only(packages(wired), Place::PathOf(self.first_index + index)),
        })
    }

    fn wires(&self, index: usize) -> impl Iterator<Item = (&str, Exporter)> {
        self.bundles[index]
            .imports
            .iter()
            .filter_map(|import| Some((import.name.as_str(), self.exporter(&import.name, import)?)))
    }

    /// The framework, which is resolved first; else the highest version, and of those the first bundle.
    fn exporter(&self, package: &str, import: &Clause) -> Option<Exporter> {
        let fitting = self.exporters.get(package).into_iter().flatten().filter(|(index, version)| {
            let bundle = &self.bundles[*index];
            import.accepts("version", version)
                && import.accepts("bundle-version", &bundle.version)
                && import.get("bundle-symbolic-name").is_none_or(|name| name == bundle.name)
        });
        let best = fitting
            .min_by_key(|(index, version)| (Reverse(version), *index))
            .map(|&(index, _)| Exporter::Bundle(index));
        let is_in_jdk = self.site.jvm.has_package(&package.replace('.', "/"));
        if is_in_jdk && import.accepts("version", &header::version(None)) {
            return Some(Exporter::System);
        }
        let is_system = is_in_jdk
            || package.starts_with("org.osgi.")
            || self.extra_packages.iter().any(|extra| extra.name == package);
        best.or(is_system.then_some(Exporter::System))
    }

    fn system_filter(&self) -> Filter {
        let extra = packages(self.extra_packages.iter().map(|extra| extra.name.as_str()));
        Filter::AnyOf(vec![
            names(["javax.", "org.ietf.", "org.osgi.", "org.w3c.", "org.xml.", "org.eclipse.osgi.", "sun.misc."]),
            extra,
        ])
    }

    fn required(&self, clause: &Clause) -> Option<Exporter> {
        let named = self.bundles.iter().enumerate().filter(|(_, bundle)| bundle.is_named_by(clause));
        let best = named
            .min_by_key(|(index, bundle)| (Reverse(&bundle.version), *index))
            .map(|(index, _)| Exporter::Bundle(index));
        best.or(SYSTEM_BUNDLES.contains(&clause.name.as_str()).then_some(Exporter::System))
    }

    /// The bundles that one requires by the chosen clauses, each after those that it passes on.
    fn required_by(&self, index: usize, is_chosen: fn(&Clause) -> bool) -> Vec<Exporter> {
        let all = closure(Exporter::Bundle(index), |&current| {
            let Exporter::Bundle(other) = current else { return Vec::new() };
            let counts = if other == index { is_chosen } else { is_passed_on };
            let clauses = self.bundles[other].requires.iter().rev().filter(|clause| counts(clause));
            clauses.filter_map(|clause| self.required(clause)).collect()
        });
        all.into_iter().skip(1).rev().collect()
    }

    fn exports(&self, exporter: Exporter) -> impl Iterator<Item = &str> {
        let exports = if let Exporter::Bundle(index) = exporter { &self.bundles[index].exports[..] } else { &[] };
        exports.iter().map(|export| export.name.as_str())
    }
}

fn is_passed_on(requirement: &Clause) -> bool {
    requirement.get("visibility") == Some("reexport")
}

/// A framework property, from the JVM's options or from Felix's or Equinox's settings.
fn setting(site: &Site, name: &str) -> Option<String> {
    let key = format!("org.osgi.framework.{name}");
    let in_file = |file: &&str| Some(site.properties(site.folder(), file)?.content.remove(&key)?.value);
    let in_files = || ["conf/config.properties", "configuration/config.ini"].iter().find_map(in_file);
    site.jvm.property(&key).map(str::to_owned).or_else(in_files)
}

/// The classes of `a.b`, of the packages below it (`a.b.*`), or of all (`*`).
fn matching(pattern: &str) -> Filter {
    if pattern.ends_with('*') { names([pattern]) } else { packages([pattern]) }
}

fn packages<'p>(dotted: impl IntoIterator<Item = &'p str>) -> Filter {
    Filter::Packages(Arc::new(dotted.into_iter().map(Name::from_binary).collect()))
}
