use crate::Error;
use model::{Name, loader::Root};
use std::{path::Path, sync::Arc};
#[derive(Clone, Debug)]
pub struct Entry {
    pub bytes: Arc<[u8]>,
    pub path: Name,
}
pub struct Storage;
impl Storage {
    pub fn read(&self, _: Root, _: &str) -> Result<Option<Entry>, Error> {
        todo!()
    }
    pub fn entries(&self, _: Root) -> Result<Vec<String>, Error> {
        todo!()
    }
    pub fn roots_at(&self, _: &Path) -> Vec<Root> {
        todo!()
    }
    pub fn read_path(&self, _: &str) -> Result<Option<Arc<[u8]>>, Error> {
        todo!()
    }
}
