//! Runs the commands of `docs/guide.md` in order, and compares what they print with what the page shows.

use std::path::Path;

use crate::support::{Folder, repository};

const GUIDE: &str = include_str!("../../docs/guide.md");
/// A line that stands for any lines.
const CUT: &str = "…\n";

/// The bodies of the fenced blocks in a language.
fn blocks(language: &str) -> Vec<&'static str> {
    GUIDE.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

#[test]
#[ignore = "needs Maven and the network"]
fn the_guide_shows_what_its_commands_print() {
    let folder = Folder::copy_of(&repository().join("examples/orders"));
    assert_eq!(blocks("text"), [folder.read("app.log")]);
    let bin = Path::new(env!("CARGO_BIN_EXE_clinit")).parent().unwrap();
    let sessions = blocks("console").concat();
    let commands: Vec<_> = sessions.strip_prefix("$ ").unwrap().split("\n$ ").collect();
    assert!(commands.len() > 5, "{commands:?}");
    for command in commands {
        let (command, shown) = command.split_once('\n').unwrap_or((command, ""));
        // Exit code 1 only says that there are findings.
        let printed = folder.shell(&format!("PATH='{}':$PATH; {command} || [ $? = 1 ]", bin.display())).stdout;
        let (printed, shown) = (printed.trim_end(), shown.trim_end());
        match shown.split_once(CUT) {
            Some((head, tail)) => {
                assert!(printed.starts_with(head) && printed.ends_with(tail), "{command}:\n{printed}")
            }
            None => assert_eq!(printed, shown, "{command}"),
        }
    }
}
