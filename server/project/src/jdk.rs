use model::{Name, loader::LoaderIndex};
use std::{path::PathBuf, sync::Arc};
pub struct Jdk {
    pub home: PathBuf,
    pub version: u16,
}
impl Jdk {
    pub fn module_of(&self, _: &str) -> Option<(Name, LoaderIndex)> {
        todo!()
    }
    pub fn module_info(&self, _: &str) -> Option<Arc<[u8]>> {
        todo!()
    }
}
