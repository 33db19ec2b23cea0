//! Compares the app loader's jars with Maven's run-time class path, order included. Needs `mvn` and the network.
//!
//! `cargo run -p clinit-project --example compare_maven -- FOLDER [GROUP:ARTIFACT:VERSION...]`
//!
//! FOLDER gets a project for each artifact, and keeps Maven's answers for later runs.

use std::error::Error;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Instant;
use std::{env, fs};

use clinit_project::{Options, load};
use model::loader::APP;

const ARTIFACTS: [&str; 10] = [
    "com.google.cloud:google-cloud-storage:2.43.1",
    "io.dropwizard:dropwizard-core:4.0.8",
    "io.quarkus:quarkus-rest:3.15.1",
    "org.apache.flink:flink-clients:1.19.1",
    "org.apache.hadoop:hadoop-client:3.3.6",
    "org.apache.kafka:kafka_2.13:3.7.1",
    "org.apache.solr:solr-core:9.7.0",
    "org.apache.spark:spark-sql_2.13:3.5.1",
    "org.apache.tika:tika-parsers-standard-package:2.9.2",
    "org.springframework.boot:spring-boot-starter-data-jpa:3.3.4",
];

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let (folder, given) = arguments.split_first().ok_or("usage: compare_maven FOLDER [GROUP:ARTIFACT:VERSION...]")?;
    let artifacts = if given.is_empty() { ARTIFACTS.map(String::from).to_vec() } else { given.to_vec() };
    let mut all_agree = true;
    for artifact in artifacts {
        all_agree &= compare(Path::new(folder), &artifact)?;
    }
    Ok(if all_agree { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn compare(folder: &Path, coordinates: &str) -> Result<bool, Box<dyn Error>> {
    let [group, name, version] = coordinates.split(':').collect::<Vec<_>>()[..] else {
        return Err(format!("`{coordinates}` is not GROUP:ARTIFACT:VERSION").into());
    };
    let project = folder.join(format!("{name}-{version}"));
    let answer = project.join("classpath.txt");
    if !answer.exists() {
        let pom = format!(
            "<project><modelVersion>4.0.0</modelVersion>\
             <groupId>test</groupId><artifactId>user</artifactId><version>1</version><dependencies><dependency>\
             <groupId>{group}</groupId><artifactId>{name}</artifactId><version>{version}</version>\
             </dependency></dependencies></project>"
        );
        fs::create_dir_all(&project)?;
        fs::write(project.join("pom.xml"), pom)?;
        let goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath";
        let options = ["-q", "-B", "-DincludeScope=runtime", "-Dmdep.outputFile=classpath.txt"];
        Command::new("mvn").args(options).arg(goal).current_dir(&project).status()?;
    }
    let answer = fs::read_to_string(answer)?;
    let expected = env::split_paths(&answer).map(|path| path.display().to_string());
    let expected: Vec<_> = expected.filter(|path| path.ends_with(".jar")).collect();

    let start = Instant::now();
    let unit = load(&Options { roots: vec![project], ..Options::default() })?.units.swap_remove(0);
    let time = start.elapsed();
    let found: Vec<_> = unit.loaders[APP].path.iter().filter_map(|root| Some(root.path()?.to_string())).collect();
    let agrees = found == expected && unit.complete;
    println!("{} {coordinates}: {} jars in {time:.0?}", if agrees { "same     " } else { "DIFFERENT" }, found.len());
    if let Some(at) = (0..found.len().max(expected.len())).find(|&at| found.get(at) != expected.get(at)) {
        println!("  at {at}: Maven has {:?}, clinit {:?}", expected.get(at), found.get(at));
    }
    Ok(agrees)
}
