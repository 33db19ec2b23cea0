//! `@ComponentScan`: the classes under some packages that pass its filters.

use model::loader::Root;
use model::{Annotation, Class, Name};

use super::{Container, STEREOTYPES, Truth, is_independent};
use crate::hosts::annotations::Annotations;

impl<'c> Container<'c> {
    /// The components that a scan on a class finds, each with whether its filters are sure to pass it.
    pub(super) fn scan(&self, scan: &Annotation, on: &Class) -> Vec<(&'c Class, Truth)> {
        let mut found = Vec::new();
        for class in self.classes_under(&self.base_packages(scan, on)) {
            if class.name == on.name || !is_independent(class) {
                continue;
            }
            let annotations = self.meta.on_class(class);
            let matches = |element| Truth::any(scan.nested(element).map(|it| self.passes(it, class, &annotations)));
            let by_default = scan.boolean("useDefaultFilters") != Some(false) && annotations.has_any(&STEREOTYPES);
            let truth = Truth::of(by_default).max(matches("includeFilters")).min(!matches("excludeFilters"));
            if truth != Truth::No {
                found.push((class, truth));
            }
        }
        found
    }

    /// With slashes. A scan that names none takes the package of its class.
    pub(super) fn base_packages(&self, scan: &Annotation, on: &Class) -> Vec<String> {
        let written = [scan.strings("value"), scan.strings("basePackages")].concat();
        let mut packages: Vec<_> =
            scan.classes("basePackageClasses").iter().map(|it| it.package().to_owned()).collect();
        if written.is_empty() && packages.is_empty() {
            packages.push(on.name.package().to_owned());
        }
        for list in written.iter().filter_map(|list| self.environment().resolve(list)) {
            let names = list.split([',', ';', ' ', '\t', '\n']).filter(|name| !name.is_empty());
            packages.extend(names.map(|name| name.trim_end_matches(['*', '.']).replace('.', "/")));
        }
        packages
    }

    pub(super) fn classes_under(&self, packages: &[String]) -> Vec<&'c Class> {
        let world = self.context.world;
        let mut classes: Vec<&Class> = Vec::new();
        for package in packages {
            let prefix = if package.is_empty() { String::new() } else { format!("{package}/") };
            classes.extend(self.context.own.iter().filter(|class| class.name.starts_with(&prefix)));
            // A scan of the unnamed package would read every class of every jar.
            if package.is_empty() {
                continue;
            }
            for root in self.context.roots_for(&prefix) {
                if matches!(root, Root::Sources(_)) || !world.may_have_classes_under(root, package) {
                    continue;
                }
                for entry in world.entries(root).iter().filter(|entry| entry.starts_with(&prefix)) {
                    classes.extend(entry.strip_suffix(".class").and_then(|name| self.context.class(Name::new(name))));
                }
            }
        }
        classes.sort_by_key(|class| class.name);
        classes.dedup_by_key(|class| class.name);
        classes
    }

    /// Whether a `@ComponentScan.Filter` matches a class.
    fn passes(&self, filter: &Annotation, class: &Class, annotations: &Annotations) -> Truth {
        let classes = [filter.classes("value"), filter.classes("classes")].concat();
        let each = classes.iter().map(|&named| match filter.enum_constants("type").next().map(Name::as_str) {
            None | Some("ANNOTATION") => Truth::of(annotations.has(&named)),
            Some("ASSIGNABLE_TYPE") => Truth::of(self.context.is_subtype(class, &[&named])),
            // Spring Boot's two filters leave out what a test excludes, and what is an auto-configuration anyway.
            _ if named == "org/springframework/boot/context/TypeExcludeFilter" => {
                Truth::of(annotations.has("org/springframework/boot/test/context/TestComponent"))
            }
            _ if named == "org/springframework/boot/autoconfigure/AutoConfigurationExcludeFilter" => {
                Truth::of(annotations.has("org/springframework/boot/autoconfigure/AutoConfiguration"))
            }
            _ => Truth::Unknown,
        });
        if filter.values("pattern").is_empty() { Truth::any(each) } else { Truth::Unknown }
    }
}
