//! Hovers. Each opens with its answer, and there is none where the JVM does nothing worth telling.

mod class;
mod constructor;
mod effects;
mod observed;
mod resolution;
mod statics;
mod usage;

use analysis::{Finding, Place};
use model::Span;

use super::prose::{Block, Inline, Line};
use super::{Declaration, File};

#[derive(Clone, Debug, PartialEq)]
pub struct Hover {
    pub span: Span,
    pub blocks: Vec<Block>,
}

/// What a hover is made from.
struct Scene<'a, 's> {
    file: &'a File<'s>,
    /// Those of the last check of the whole workspace, once there has been one.
    findings: Option<&'a [Finding]>,
}

pub fn hover(file: &File, offset: u32, findings: Option<&[Finding]>) -> Option<Hover> {
    let scene = Scene { file, findings };
    let Some((span, class, declaration)) = file.declaration_at(offset) else { return usage::hover(&scene, offset) };
    let blocks = match declaration {
        Declaration::Class => class::describe(&scene, class),
        Declaration::Field(field) => statics::field(&scene, class, field),
        Declaration::Block(step) => statics::block(&scene, class, step),
        Declaration::Constructor(method) => constructor::describe(&scene, class, method),
    };
    (!blocks.is_empty()).then_some(Hover { span, blocks })
}

impl Scene<'_, '_> {
    /// A link that names its file and line, for editors that show the label only.
    fn link(&self, place: Place) -> Inline {
        let path = place.path();
        let name = path.rsplit(['/', '\\']).next().unwrap_or(&path);
        let label = match place.source_span() {
            Some(_) => format!("{name}:{}", self.file.snapshot.locate(place).line),
            None => {
                let archive = path.rsplit_once("!/").and_then(|(archive, _)| archive.rsplit(['/', '\\']).next());
                archive.unwrap_or(name).to_owned()
            }
        };
        Inline::Link(label, place)
    }

    fn paths<'p>(&self, line: Line, paths: impl IntoIterator<Item = &'p str>) -> Line {
        line.list(paths, ", ", |line, path| line.code(self.file.snapshot.display_path(path)))
    }
}
