//! Gives the analysis the format checks and the verifier of `classfile`.

use std::sync::Arc;

use analysis::{Rejection, RejectionCause};
use classfile::VerifyError;
use model::loader::Root;
use model::{Class, Name};

use super::inputs::Inputs;
use super::program::Program;

/// `load` gives the root that a class comes from.
pub(super) fn verify(
    program: &Program,
    root: Root,
    class: Name,
    load: &mut dyn FnMut(Name) -> Option<Root>,
) -> Result<(), Rejection> {
    let Inputs { binaries, project, .. } = &*program.inputs;
    let (Some(bytes), Some(Ok(class))) = (binaries.bytes(project, root, class), binaries.class(project, root, class))
    else {
        return Ok(());
    };
    classfile::verify(bytes.clone(), class, &mut Loaded { program, load }).map_err(|error| match error {
        VerifyError::Malformed(error) => Rejection::Format(error.to_string()),
        VerifyError::Rejected { method, descriptor, line, message } => {
            Rejection::Code { method, descriptor, line, cause: RejectionCause::Invalid(message) }
        }
        VerifyError::MissingClass { class, method, descriptor, line } => {
            Rejection::Code { method, descriptor, line, cause: RejectionCause::Needs(class) }
        }
    })
}

/// The classes that a loader finds, as the verifier wants them.
struct Loaded<'a> {
    program: &'a Program,
    load: &'a mut dyn FnMut(Name) -> Option<Root>,
}

impl classfile::Hierarchy for Loaded<'_> {
    fn load(&mut self, name: Name) -> Option<Arc<Class>> {
        self.program.shared_class((self.load)(name)?, name)?.ok().cloned()
    }
}
