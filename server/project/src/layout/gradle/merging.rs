//! The merged jars that a Gradle script spells out plainly: the shadow plugin's, and a `jar` task's that unpacks jars.

use std::path::Path;

use model::loader::Declaration;
use model::packaging::Merger;

use super::script::for_each_statement;
use crate::files;
use crate::merging::{Pattern, Recipe, SERVICE_FILES, SIGNATURE_FILES};
use crate::tokens::Token;

const SHADOW_PLUGINS: [&str; 3] =
    ["com.gradleup.shadow", "com.github.johnrengelman.shadow", "io.github.goooler.shadow"];
/// What a task may say without a change to the files that are kept.
const HARMLESS: [&str; 9] = [
    "archive",
    "manifest",
    "attributes",
    "relocate",
    "zip64",
    "isZip64",
    "dependsOn",
    "duplicatesStrategy",
    "minimize",
];

/// A recipe whose task says anything that is not understood is left out.
pub(super) fn recipes(path: &Path) -> Vec<Recipe> {
    let script = files::read_build_file(path).unwrap_or_default();
    let line = |token: &Token| Declaration { path: files::path_name(path), line: files::line_at(&script, token.start) };
    let (mut shadow, mut jar) = (None, None);
    let (mut shadow_statements, mut jar_statements) = (Vec::new(), Vec::new());
    for_each_statement(&script, |statement, blocks| {
        let is_inside = |word| blocks.iter().any(|header| mentions(header, word));
        let applies_shadow = statement.iter().filter_map(Token::string).any(|id| SHADOW_PLUGINS.contains(&id));
        if applies_shadow && !mentions(statement, "false") {
            shadow = Some(Recipe::new(Merger::GradleShadow, line(&statement[0])));
        } else if is_inside("manifest") {
            // Its statements only set headers.
        } else if is_inside("hadowJar") {
            shadow_statements.push(statement.to_vec());
        } else if mentions(statement, "hadowJar.") {
            // A call outside the task's block, which may configure it too.
            shadow_statements.push(statement.to_vec());
        } else if is_inside("jar") || is_inside("Jar") {
            if mentions(statement, "zipTree") {
                jar = Some(Recipe::new(Merger::GradleJar, line(&statement[0])));
            }
            jar_statements.push(statement.to_vec());
        }
    });
    let mut recipes = Vec::new();
    if let Some(mut recipe) = shadow {
        recipe.exclude(SIGNATURE_FILES.map(Pattern::of_files));
        recipes.extend(configured(recipe, &shadow_statements));
    }
    if let Some(recipe) = jar {
        let unpacks = ["from", "with", "zipTree", "Classpath", "isDirectory"];
        jar_statements.retain(|it| mentions(it, "clude") || !unpacks.iter().any(|word| mentions(it, word)));
        recipes.extend(configured(recipe, &jar_statements));
    }
    recipes
}

fn configured(mut recipe: Recipe, statements: &[Vec<Token>]) -> Option<Recipe> {
    for statement in statements {
        let files: Vec<_> = statement.iter().filter_map(Token::string).map(Pattern::of_files).collect();
        let is_literal = !files.is_empty() && !mentions(statement, "dependency") && !mentions(statement, "project");
        match statement[0].text {
            "mergeServiceFiles" => recipe.transformed.push(Pattern::of_files(SERVICE_FILES)),
            "append" if is_literal => recipe.transformed.extend(files),
            "exclude" if is_literal => recipe.exclude(files),
            ")" => {}
            word if HARMLESS.iter().any(|start| word.starts_with(start)) => {}
            _ => return None,
        }
    }
    Some(recipe)
}

fn mentions(statement: &[Token], part: &str) -> bool {
    statement.iter().any(|token| token.text.contains(part))
}

#[cfg(test)]
mod tests {
    use model::packaging::Merger;

    /// Each recipe's merger, line and number of transformed patterns.
    fn read(script: &str) -> Vec<(Merger, u32, usize)> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), script).unwrap();
        super::recipes(file.path()).iter().map(|it| (it.merger, it.declared_at.line, it.transformed.len())).collect()
    }

    #[test]
    fn reads_only_what_is_plain() {
        let plugins = "plugins {\n id 'com.gradleup.shadow' version '8.3.5'\n}\n";
        assert_eq!(read(plugins), [(Merger::GradleShadow, 2, 0)]);
        assert_eq!(read(&format!("{plugins}shadowJar {{ mergeServiceFiles() }}")), [(Merger::GradleShadow, 2, 1)]);
        assert_eq!(read(&format!("{plugins}tasks.shadowJar {{ transform(Own) }}")), []);
        let jar = "jar {\n from { configurations.runtimeClasspath.collect { it.isDirectory() ? it : zipTree(it) } }\n}";
        assert_eq!(read(jar), [(Merger::GradleJar, 2, 0)]);
    }
}
