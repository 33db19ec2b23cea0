use std::path::{Path, PathBuf};
pub fn source_files(_: model::Name) -> Vec<PathBuf> {
    todo!()
}
pub fn read_source(_: &Path, _: &'static crate::Encoding) -> std::io::Result<String> {
    todo!()
}
