//! What a Gradle script says plainly, read without running it.

use std::path::{Path, PathBuf};

use crate::files;
use crate::tokens::{self, Kind, Token};

/// A project that a settings script names.
pub(super) struct Included {
    /// Such as `libs:core`.
    pub path: String,
    pub folder: PathBuf,
}

/// One project's dependency on another.
pub(super) struct Reference {
    pub from: Subject,
    /// Such as `implementation` or `testImplementation`.
    pub configuration: String,
    /// As written: `:libs:my-core`, or `libs.myCore` for an accessor.
    pub project: String,
    /// The source set that is meant.
    pub set: &'static str,
}

/// The projects that a block of a script configures.
pub(super) enum Subject {
    /// That of the script.
    Own,
    Named(String),
    /// Those below the script's.
    Nested,
}

/// The projects of `include`, after any changes to their `projectDir` and `name`.
pub(super) fn included(settings: &str, top: &Path) -> Vec<Included> {
    let mut projects = Vec::new();
    for_each_statement(settings, |statement, _| {
        let mut strings = statement.iter().filter_map(Token::string);
        let mentions = |word| statement.iter().any(|token| token.text == word);
        match statement[0].text {
            "include" => projects.extend(strings.map(|path| {
                let path = path.trim_start_matches(':');
                Included { path: path.to_owned(), folder: files::resolve(top, path.replace(':', "/")) }
            })),
            "project" => {
                let (Some(path), Some(value)) = (strings.next(), strings.next_back()) else { return };
                let Some(project) = projects.iter_mut().find(|it| it.path == path.trim_start_matches(':')) else {
                    return;
                };
                if mentions(".projectDir") {
                    let folder = value.strip_prefix('$').and_then(|rest| rest.split_once('/')).map_or(value, |it| it.1);
                    project.folder = files::resolve(top, folder);
                } else if mentions(".name") {
                    project.path.replace_range(project.path.rfind(':').map_or(0, |colon| colon + 1).., value);
                }
            }
            _ => {}
        }
    });
    projects
}

/// The projects that the `dependencies` blocks name.
pub(super) fn references(script: &str) -> Vec<Reference> {
    let mut references = Vec::new();
    for_each_statement(script, |statement, blocks| {
        if !blocks.iter().any(|header| header.iter().any(|token| token.text.ends_with("dependencies"))) {
            return;
        }
        let configuration = statement[0].string().unwrap_or(statement[0].text);
        let mentions = |part| statement[1..].iter().any(|token| token.text.contains(part));
        let set = if mentions("testFixtures") {
            "testFixtures"
        } else if mentions("sourceSets.test") {
            "test"
        } else {
            "main"
        };
        for (index, token) in statement.iter().enumerate() {
            let project = match token.text {
                "project" => statement[index..].iter().find_map(Token::string),
                word => word.strip_prefix("projects."),
            };
            references.extend(project.map(|project| Reference {
                from: subject(blocks),
                configuration: configuration.to_owned(),
                project: project.to_owned(),
                set,
            }));
        }
    });
    references
}

fn subject(blocks: &[Vec<Token>]) -> Subject {
    for header in blocks.iter().rev() {
        match (header.first().map(|token| token.text), header.iter().find_map(Token::string)) {
            (Some("project"), Some(path)) => return Subject::Named(path.to_owned()),
            (Some("subprojects" | "allprojects"), _) => return Subject::Nested,
            _ => {}
        }
    }
    Subject::Own
}

/// Visits each statement that is not empty, with the statements that open the blocks around it.
pub(super) fn for_each_statement<'a>(script: &'a str, mut visit: impl FnMut(&[Token<'a>], &[Vec<Token<'a>>])) {
    let (mut statement, mut blocks) = (Vec::<Token>::new(), Vec::new());
    for token in tokens::of(script).filter(|token| token.kind != Kind::Comment) {
        if token.kind != Kind::LineEnd && !matches!(token.text, ";" | "{" | "}") {
            statement.push(token);
            continue;
        }
        if token.kind == Kind::LineEnd
            && statement.last().is_some_and(|last| matches!(last.text, "," | "(" | "[" | "="))
        {
            continue;
        }
        let finished = std::mem::take(&mut statement);
        if !finished.is_empty() {
            visit(&finished, &blocks);
        }
        match token.text {
            "{" => blocks.push(finished),
            "}" => drop(blocks.pop()),
            _ => {}
        }
    }
    if !statement.is_empty() {
        visit(&statement, &blocks);
    }
}
