//! The crate against javac, and on code that javac would reject.

#[path = "support/comparison.rs"]
mod comparison;
#[path = "support/well_formed.rs"]
mod well_formed;
#[path = "support/workspace.rs"]
mod workspace;

mod cases {
    mod broken;
    mod interface;
    mod javac;
    mod lombok;
}

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use clinit_source::{Binder, SourceFile};
use model::ir::Body;
use model::{Name, Span};
use project::Jdk;

static JDK: LazyLock<Arc<Jdk>> = LazyLock::new(|| Arc::new(Jdk::find().expect("a JDK in JAVA_HOME or on PATH")));

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

/// One file in front of the JDK.
struct Sample {
    file: Arc<SourceFile>,
    binder: Arc<Binder>,
}

impl Sample {
    fn new(text: &str) -> Sample {
        let file = Arc::new(SourceFile::parse(Name::new("/Sample.java"), text.into()));
        Sample { binder: workspace::binder(&JDK, std::slice::from_ref(&file)), file }
    }

    fn class(&self, name: &str) -> Arc<model::Class> {
        self.binder.class(&self.file, Name::new(name)).expect("a class of the sample")
    }

    fn body(&self, class: &str, method: &str) -> Option<Body> {
        let class = self.class(class);
        class.body(class.methods.iter().position(|it| it.name == method).expect("a method of the sample")).cloned()
    }

    fn text(&self, span: Span) -> &str {
        &self.file.text()[span.start as usize..span.end as usize]
    }
}

/// Every body of a file's classes.
fn all_bodies(binder: &Binder, file: &Arc<SourceFile>) -> Vec<Body> {
    let classes = binder.all_classes(file).into_iter().filter_map(|name| binder.class(file, name));
    classes.flat_map(|class| (0..class.methods.len()).filter_map(move |index| class.body(index).cloned())).collect()
}
