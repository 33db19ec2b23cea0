//! The server goes on answering while a build runs, and ends a build that nobody needs any more.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};

use serde_json::{Value, json};

use crate::POOL;
use crate::client::Client;
use crate::support::{Folder, assert_holds};

const SOURCE: &str = "src/main/java/Pool.java";

/// A Gradle build whose wrapper never ends. It holds the pipe `target/alive` open for as long as it runs.
fn endless_build() -> Folder {
    let wrapper = "#!/bin/sh\nexec 3>target/alive\necho started >&3\nexec sleep 600\n";
    let folder = Folder::with([("build.gradle", ""), ("gradlew", wrapper), (SOURCE, POOL)]);
    folder.shell("chmod +x gradlew && mkdir target && mkfifo target/alive");
    folder
}

/// Waits for a build to start. The reader comes to its end when the build does.
fn running_build(folder: &Folder) -> impl Read + use<> {
    let mut pipe = BufReader::new(File::open(folder.path().join("target/alive")).unwrap());
    let mut line = String::new();
    pipe.read_line(&mut line).unwrap();
    assert_eq!(line, "started\n");
    pipe
}

fn wait_for_end(mut build: impl Read) {
    assert_eq!(build.read(&mut [0]).unwrap(), 0);
}

#[test]
fn requests_and_findings_do_not_wait_for_the_build() {
    let folder = endless_build();
    let mut client =
        Client::start_with(&folder, json!({ "initializationOptions": { "clinit": { "runBuild": true } } }));
    let build = running_build(&folder);
    assert_holds(&client.open(SOURCE).hover(SOURCE, "int ^size"), &["step 2 of 2"]);
    client.wait_for_rules(SOURCE, &["read-before-init"]);
    assert_eq!((&client.status, &client.messages), (&None, &Vec::new()));

    client.configure(json!({ "runBuild": false }));
    wait_for_end(build);
    let status = client.settle().status.clone().unwrap();
    let gap = status["incomplete"][0].as_str().unwrap();
    assert!(gap.contains("runBuild") && !gap.contains("--run-build"), "{gap}");
}

#[test]
fn a_build_ends_with_the_server() {
    let folder = endless_build();
    let mut client = Client::start(&folder);
    client.settle().configure(json!({ "runBuild": true }));
    let build = running_build(&folder);
    client.notify("exit", Value::Null);
    assert_eq!(client.exit_code(), Some(1));
    wait_for_end(build);
}
