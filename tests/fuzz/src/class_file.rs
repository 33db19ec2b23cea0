//! Any bytes can be read, checked and verified, and what lowers is code that the machine can run.
#![no_main]

use std::sync::Arc;

use clinit_fuzz::well_formed::assert_runs_within_bounds;
use clinit_fuzz::{JDK, workspace};
use libfuzzer_sys::fuzz_target;
use model::{Class, Name, Origin};

struct Platform;

impl classfile::Hierarchy for Platform {
    /// `Object` stands in for the seeds' own classes, or verification would stop at the first of them.
    fn load(&mut self, name: Name) -> Option<Arc<Class>> {
        workspace::jdk_class(&JDK, name).or_else(|| workspace::jdk_class(&JDK, model::name!("java/lang/Object")))
    }
}

fuzz_target!(|bytes: &[u8]| {
    _ = (classfile::listing(bytes), classfile::read_module(bytes));
    let is_well_formed = classfile::check_format(bytes).is_ok();
    let Ok(class) = classfile::read(bytes.into(), Origin::ClassFile(model::name!("Fuzzed.class"))) else {
        return assert!(!is_well_formed, "a well-formed class cannot be read");
    };
    let class = Arc::new(class);
    _ = classfile::verify(bytes.into(), &class, &mut Platform);
    for method in 0..class.methods.len() {
        class.bodies.may_mention(&class, Some(method), &[class.name]);
        if let Some(body) = class.body(method) {
            assert_runs_within_bounds(body);
        }
    }
});
