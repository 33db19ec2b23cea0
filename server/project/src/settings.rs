use std::{collections::BTreeMap, path::Path};
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Off,
    Hint,
    Warning,
    Error,
}
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub rules: BTreeMap<String, Level>,
    pub jvm_options: Vec<String>,
}
impl Settings {
    pub fn is_excluded(&self, _: &Path) -> bool {
        todo!()
    }
}
