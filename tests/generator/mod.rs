//! Random Java programs, and what a real JVM does with them.
//!
//! A program is valid Java 17, runs on one thread, ends, and depends on nothing but its seed. `plan` picks its
//! classes and members, `classes` writes their declarations, and `code` fills those from `templates`.

mod classes;
mod code;
pub mod oracle;
mod plan;
pub mod random;
mod templates;

pub struct Program {
    pub seed: u64,
    /// No other seed has this package.
    pub package: String,
    /// Each file's name and text.
    pub files: Vec<(String, String)>,
}

impl Program {
    /// The class with `main`.
    pub fn entry(&self) -> String {
        format!("{}.Main", self.package)
    }
}

pub fn generate(seed: u64) -> Program {
    let mut random = random::Random::new(seed);
    let plan = plan::Plan::new(format!("p{seed}"), &mut random);
    let files = code::Writer::new(&plan, random).files();
    Program { seed, package: plan.package, files }
}
