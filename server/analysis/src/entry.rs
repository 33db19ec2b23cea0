//! Where a run of the machine starts.

use model::Name;
use model::loader::LoaderIndex;

/// A way in which a thread can first come to a class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Entry {
    pub class: Name,
    /// The loader that is asked for the class.
    pub loader: LoaderIndex,
    pub action: Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Action {
    /// Launch the class in a fresh JVM.
    Main,
    /// Use the class for the first time. `host` is initialized first, when only its code can name the class.
    Initialize { host: Option<Name> },
    /// Call a method with unknown arguments.
    Call { name: Name, descriptor: Name },
}
