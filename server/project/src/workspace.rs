use crate::{Error, Options, Project};
pub fn load(_: &Options) -> Result<Project, Error> {
    Err(Error::at(".", Error::new("loading is not written yet")))
}
