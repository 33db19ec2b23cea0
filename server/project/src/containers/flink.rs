//! Flink, which loads a job's jar in a child-first loader below its own `lib`.

use model::loader::{APP, Declaration, Loader, Place, Root};

use super::site::jar_named;
use super::{Deployment, Site};
use crate::steps::{loader, look, look_for, look_only, names, parent_first};

const RUNTIME_JARS: [&str; 5] =
    ["flink-dist", "flink-core", "flink-streaming-java", "flink-clients", "flink-table-api"];
const SETTINGS_FILES: [&str; 3] = ["conf/config.yaml", "conf/flink-conf.yaml", "flink-conf.yaml"];

/// `classloader.parent-first-patterns.default`.
const PARENT_FIRST: &str = "java.;scala.;org.apache.flink.;com.esotericsoftware.kryo;org.apache.hadoop.;javax.annotation.;\
    org.xml;javax.xml;org.apache.xerces;org.w3c;org.rocksdb.;\
    org.slf4j;org.apache.log4j;org.apache.logging;org.apache.commons.logging;ch.qos.logback";

pub(super) fn deploy(site: &Site) -> Option<Deployment> {
    let layout = site.layout;
    let is_packed = layout.own.iter().all(|root| matches!(root, Root::Archive(_)));
    // A build leaves Flink to the cluster. Without one, the libraries are Flink's, and the user's code is the job.
    let is_installation = jar_named(&layout.libraries, &["flink-dist"]).is_some();
    let (cluster, job) = if layout.build.packaging.is_empty() && (is_packed || is_installation) {
        (site.libraries(), [&layout.own[..], &layout.resources].concat())
    } else {
        (layout.provided(), site.class_path())
    };
    let sign = match jar_named(&cluster, &RUNTIME_JARS) {
        Some(jar) => site.declaration(jar),
        None => Some(layout.own.iter().filter(|_| is_packed).find_map(|&jar| site.header_line(jar, "program-class"))?),
    };

    let files = SETTINGS_FILES.iter().map(|name| (site.folder(), *name));
    let file = files
        .chain(layout.resources.iter().map(|&root| (root, "flink-conf.yaml")))
        .find_map(|(root, name)| site.text(root, name));
    let setting = |key: &str| -> Option<(String, Declaration)> {
        let file = file.as_ref()?;
        yaml_value(&file.content, &format!("classloader.{key}")).map(|(value, line)| (value, file.line(line)))
    };
    let order = setting("resolve-order");
    let (class, steps) = if order.as_ref().is_some_and(|(order, _)| order.eq_ignore_ascii_case("parent-first")) {
        ("FlinkUserCodeClassLoaders$ParentFirstClassLoader", parent_first(APP))
    } else {
        let list = |key, default: &str| setting(key).map_or(default.to_owned(), |(list, _)| list);
        let lists = [list("parent-first-patterns.default", PARENT_FIRST), list("parent-first-patterns.additional", "")];
        let patterns = lists
            .iter()
            .flat_map(|list| list.split([';', ',', '[', ']', '"', '\'', ' ']))
            .filter(|pattern| !pattern.is_empty());
        let (shared, ask) = (names(patterns), Place::Ask(APP));
        let first = look_for(shared.clone(), ask);
        ("ChildFirstClassLoader", vec![first, look_only(shared, Place::Own), look(Place::Own), look(ask)])
    };
    let job =
        loader("job", &format!("org/apache/flink/util/{class}"), APP, site.storage.with_manifest_paths(job), steps);
    let mut deployment = Deployment::new(layout.own.clone(), cluster);
    deployment.provided_names = Some(names(PARENT_FIRST.split(';').filter(|prefix| *prefix != "java.")));
    Some(deployment.with_home(Loader { declared_at: order.map(|(_, line)| line).or(sign), ..job }))
}

/// The value and line of a key, written with dots or as nested mappings. A list's items are joined by `;`.
fn yaml_value(text: &str, wanted: &str) -> Option<(String, u32)> {
    let (mut keys, mut found) = (Vec::<(usize, &str)>::new(), None::<(String, u32)>);
    for (line, text) in (1..).zip(text.lines()) {
        let text = text.split('#').next().unwrap_or_default().trim_end();
        let content = text.trim_start();
        match (&mut found, content.strip_prefix("- "), content.split_once(':')) {
            (Some((value, _)), Some(item), _) => value.extend([";", item]),
            (Some(_), None, Some(_)) => break,
            (None, None, Some((key, value))) => {
                let indent = text.len() - content.len();
                keys.truncate(keys.partition_point(|outer| outer.0 < indent));
                keys.push((indent, key));
                if keys.iter().flat_map(|(_, key)| key.split('.')).eq(wanted.split('.')) {
                    found = Some((value.trim().trim_matches(['"', '\'']).to_owned(), line));
                }
            }
            _ => {}
        }
    }
    found
}
