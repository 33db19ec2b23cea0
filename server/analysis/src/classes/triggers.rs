//! What makes the JVM initialize a class (JVMS 5.5).

use model::ir::{Call, InvokeKind, Op};
use model::{Class, Flags, name};

use super::{ClassId, Classes, MethodId};

/// The method that the launcher of this Java version calls (JLS 12.1.4), if the class itself declares it.
pub fn main_method(class: &Class, java: u16) -> Option<usize> {
    main_descriptors(java).find_map(|descriptor| {
        class.method_index(name!("main"), descriptor).filter(|&index| can_be_main(class.methods[index].flags, java))
    })
}

fn main_descriptors(java: u16) -> impl Iterator<Item = model::Name> {
    std::iter::once(name!("([Ljava/lang/String;)V")).chain((java >= 25).then(|| name!("()V")))
}

fn can_be_main(flags: Flags, java: u16) -> bool {
    if java >= 25 {
        !flags.intersects(Flags::PRIVATE | Flags::ABSTRACT)
    } else {
        flags.contains(Flags::PUBLIC | Flags::STATIC)
    }
}

impl Classes<'_> {
    /// The method that the launcher calls for a class, which may inherit it.
    pub fn launched_method(&self, class: ClassId) -> Option<MethodId> {
        let java = self.world.java();
        let mut candidates = main_descriptors(java).filter_map(|each| self.find_method(class, name!("main"), each));
        candidates.find(|&method| can_be_main(self.method(method).flags, java))
    }

    /// An archive that names its main class may hold the examples and tools of its libraries too.
    pub fn may_be_launched(&self, class: ClassId) -> bool {
        let named = self[class].root.and_then(|root| self.world.manifest_header(root, "Main-Class"));
        named.is_none_or(|named| model::Name::from_binary(&named) == self[class].name)
    }

    /// The class that an instruction of `from` initializes: for a static member, the one that declares it.
    pub fn initialized_by(&mut self, from: ClassId, op: &Op) -> Option<ClassId> {
        match *op {
            Op::New { class, .. } => self.find(self[from].loader, class).found(),
            Op::GetStatic { field, .. } | Op::PutStatic { field, .. } => Some(self.field_named_by(from, field)?.class),
            Op::Invoke { call, .. } if call.kind == InvokeKind::Static => self.initialized_by_handle(from, call),
            _ => None,
        }
    }

    /// The class that is initialized when a method reference of `from` is run.
    pub fn initialized_by_handle(&mut self, from: ClassId, call: Call) -> Option<ClassId> {
        let starts_class = call.kind == InvokeKind::Static || call.method.name == "<init>";
        starts_class.then(|| self.method_named_by(from, call.method))?.map(|method| method.class)
    }

    /// Step 7 of the procedure: the superclass, then each interface that has an instance method with a body.
    pub fn started_before(&self, class: ClassId) -> Vec<ClassId> {
        if self[class].is_interface() {
            return Vec::new();
        }
        let mut needed = Vec::from_iter(self[class].superclass);
        self.collect_interfaces(class, &mut Vec::new(), &mut needed);
        needed
    }

    fn collect_interfaces(&self, class: ClassId, seen: &mut Vec<ClassId>, needed: &mut Vec<ClassId>) {
        for &interface in &self[class].interfaces {
            let Some(declared) = self[interface].declared() else { continue };
            // The JDK's own classes count as initialized.
            if seen.contains(&interface) || matches!(self[interface].root, Some(model::loader::Root::Jdk(_))) {
                continue;
            }
            seen.push(interface);
            self.collect_interfaces(interface, seen, needed);
            if declared.methods.iter().any(|method| !method.flags.intersects(Flags::ABSTRACT | Flags::STATIC)) {
                needed.push(interface);
            }
        }
    }
}
