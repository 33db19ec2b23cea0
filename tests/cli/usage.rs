//! Help, and what a wrong command is told.

use crate::pool;
use crate::support::{Folder, assert_holds};

#[test]
fn a_wrong_argument_gets_one_message_that_names_it() {
    let folder = pool();
    for args in [
        &["check", "no-such-folder"][..],
        &["check", "--no-such-flag"],
        &["check", "--format", "yaml"],
        &["check", "--jdk", "no-such-jdk"],
        &["loaders", "--module", "no-such-module"],
        &["order", "NoSuchClass"],
        &["order", "Pool", "--why", "NoSuchClass"],
        &["which", "Pool", "--loader", "no-such-loader"],
        &["which", "[Lp.C"],
        &["explain", "no-such-rule"],
    ] {
        let run = folder.clinit(args).exits(2);
        assert_holds(&run.stderr, &["error: ", args[args.len() - 1]]);
        assert_eq!((run.stderr.matches("error: ").count(), run.stdout.as_str()), (1, ""), "{args:?}");
    }
}

#[test]
fn wrong_settings_are_named() {
    for (settings, word) in
        [("sources = [", ""), ("sorces = []", "sorces"), ("[rules]\ninit-cycl = \"off\"", "init-cycl")]
    {
        let run = Folder::with([("clinit.toml", settings)]).clinit(&["check"]).exits(2);
        assert_holds(&run.stderr, &["clinit.toml", word]);
    }
}

#[test]
fn explain_prints_each_page_and_lists_the_rules() {
    let folder = Folder::empty();
    let list = folder.clinit(&["explain"]).exits(0).stdout;
    assert_holds(&list, &["read-before-init"]);
    for rule in analysis::RULES {
        assert_holds(&list, &[rule.name]);
        assert_eq!(folder.clinit(&["explain", rule.name]).exits(0).stdout, rule.page());
    }
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert_holds(&Folder::empty().clinit(&["completions", shell]).exits(0).stdout, &["write-baseline"]);
    }
}
