//! What each instruction needs, and where it leads.

use model::ir::{Call, Closure, ClosureTarget, InvokeKind, MemberRef, Op};
use model::{Flags, Name, descriptor, name};

use super::graph::{Graph, Task};
use super::guards::Code;
use super::passage::Passage;
use super::reach::{Catchers, Caught, Edge, Reach, Site};
use crate::machine::{ClassId, Incompatibility, LinkError};

impl<'w> Graph<'w> {
    pub fn scan(&mut self, code: Code<'w>, entry: Reach<'w>) {
        let passages = self.guards.passages(&mut self.resolver, code);
        let catchers = Catchers::of(code.body);
        // The user wrote each branch of the workspace to be taken.
        let is_trusted = self.is_trusted(code.class);
        for (pc, (inst, passage)) in code.body.code.iter().zip(passages).enumerate() {
            let reach = Reach {
                doubt: entry.doubt + u8::from(passage == Passage::Sometimes && !is_trusted),
                caught: entry.caught.and(catchers.at(pc)),
                site: entry.site.map(|site| Site { span: inst.span, inst: Some(inst), ..site }),
            };
            if passage == Passage::Optional || reach.caught == Caught::ALL {
                continue;
            }
            let faults = self.faults.len();
            self.instruction(code, pc, reach, is_trusted);
            if self.faults.len() > faults && passage == Passage::Always && !is_trusted {
                break;
            }
        }
    }

    fn instruction(&mut self, code: Code<'w>, pc: usize, reach: Reach<'w>, is_trusted: bool) -> Option<()> {
        let from = code.class;
        match code.body.code[pc].op {
            Op::New { class, .. } => self.make(from, class, reach)?,
            Op::ClassLiteral { class, .. } => {
                self.class(from, class, reach)?;
                self.note_service_class(code, class, reach);
            }
            Op::NewArray { class, .. } | Op::ConstArray { class, .. } | Op::InstanceOf { class, .. } => {
                self.class(from, class, reach)?;
            }
            Op::GetStatic { field, .. } => self.static_field(from, field, false, reach)?,
            Op::PutStatic { field, .. } => self.static_field(from, field, true, reach)?,
            ref op @ (Op::GetField { field, .. } | Op::PutField { field, .. }) => {
                self.receiver_class(from, field.class, reach, is_trusted)?;
                let resolved = self.resolver.field(from, field, false, matches!(op, Op::PutField { .. }));
                self.expect(resolved, reach)?;
            }
            Op::Invoke { call, .. } => {
                self.call(from, call, Edge::Call, [reach; 2], is_trusted)?;
                self.check_receiver(code, pc, reach);
                self.look_up(code, pc, reach)?;
            }
            Op::Closure { ref closure, .. } => self.closure(from, closure, reach, is_trusted)?,
            // Its call site takes a method handle for each field.
            Op::RecordMethod { .. } => {
                let fields = self.resolver.m.classes[from].declared()?.fields.iter();
                let mut components = fields.filter(|field| !field.flags.contains(Flags::STATIC));
                components.try_for_each(|field| self.types_in(from, field.descriptor, reach))?;
            }
            // Null passes a cast without loading the class, and any other value's class is loaded already.
            _ => {}
        }
        Some(())
    }

    fn class(&mut self, from: ClassId, name: Name, reach: Reach<'w>) -> Option<ClassId> {
        let resolved = self.resolver.class(from, name);
        let class = self.expect(resolved, reach)?;
        self.note_use(from, class, reach);
        Some(class)
    }

    /// A class that does not load has no objects, so a dependency fails where it tries to make one, or not at all.
    fn receiver_class(&mut self, from: ClassId, name: Name, reach: Reach<'w>, is_trusted: bool) -> Option<ClassId> {
        if !is_trusted {
            self.resolver.load(self.resolver.m.classes[from].loader, name).ok()?;
        }
        self.class(from, name, reach)
    }

    fn make(&mut self, from: ClassId, name: Name, reach: Reach<'w>) -> Option<()> {
        let class = self.class(from, name, reach)?;
        if self.resolver.m.classes[class].flags().intersects(Flags::ABSTRACT | Flags::INTERFACE) {
            let failure = self.resolver.judge(from, Err(LinkError::Incompatible(class, Incompatibility::Abstract)));
            return self.expect(failure, reach);
        }
        self.add(Task::Initialize(class), reach);
        self.add(Task::Instantiate(class), reach);
        Some(())
    }

    fn static_field(&mut self, from: ClassId, field: MemberRef, writes: bool, reach: Reach<'w>) -> Option<()> {
        self.class(from, field.class, reach)?;
        let resolved = self.resolver.field(from, field, true, writes);
        let field = self.expect(resolved, reach)?;
        self.add(Task::Initialize(field.class), reach);
        Some(())
    }

    /// The call is resolved with the first reach, and made with the second.
    fn call(
        &mut self,
        from: ClassId,
        call: Call,
        edge: Edge,
        [reach, made]: [Reach<'w>; 2],
        is_trusted: bool,
    ) -> Option<()> {
        match call.kind {
            InvokeKind::Static => self.class(from, call.method.class, reach)?,
            _ => self.receiver_class(from, call.method.class, reach, is_trusted || edge == Edge::Closure)?,
        };
        let resolved = self.resolver.method(from, call);
        let (named, method) = self.expect(resolved, reach)?;
        if self.resolver.m.method(method).descriptor != call.method.descriptor {
            // A signature polymorphic method takes the type of its call site.
            return self.types_in(from, call.method.descriptor, reach);
        }
        let (class, flags) = (&self.resolver.m.classes[named], self.resolver.m.method(method).flags);
        let is_exact = flags.intersects(Flags::PRIVATE | Flags::FINAL) || class.flags().contains(Flags::FINAL);
        // A library's object may be one that this class path never makes.
        let needs_object = is_trusted && !class.in_jdk && !self.is_own(named);
        match call.kind {
            InvokeKind::Static if class.in_jdk => self.note_jdk_factory(from, call.method.class, made),
            InvokeKind::Static => {
                self.add(Task::Initialize(method.class), made);
                self.add_by(edge, Task::Run(method), made);
            }
            InvokeKind::Special => self.add_by(edge, Task::Run(method), made),
            _ if is_exact && !needs_object => self.add_by(edge, Task::Run(method), made),
            // Any object may be in a collection or be run by an executor. Those calls count as callbacks.
            _ if class.in_jdk && (class.superclass.is_none() || !is_trusted && self.is_in_java_base(named)) => {}
            _ => {
                self.add(Task::Dispatch(named, method), made);
                // The workspace's objects often come from a framework, which makes them by reflection.
                if is_trusted && !flags.contains(Flags::ABSTRACT) {
                    let is_abstract = self.resolver.m.classes[named].flags().contains(Flags::ABSTRACT);
                    self.add(Task::Initialize(named), made.with_doubt(needs_object.into()));
                    self.add_by(edge, Task::Run(method), made.with_doubt((is_abstract || needs_object).into()));
                }
            }
        }
        Some(())
    }

    /// Compiled code calls through an interface without a cast only if the class implemented it at the time.
    fn check_receiver(&mut self, code: Code<'w>, pc: usize, reach: Reach<'w>) -> Option<()> {
        let Op::Invoke { call, ref arguments, .. } = code.body.code[pc].op else { return None };
        let receiver = *arguments.first().filter(|_| call.kind == InvokeKind::Interface)?;
        let (at, name) = code.type_of(pc, receiver).filter(|&(_, name)| name != call.method.class)?;
        let loader = self.resolver.m.classes[code.class].loader;
        let (class, interface) =
            (self.resolver.load(loader, name).ok()?, self.resolver.load(loader, call.method.class).ok()?);
        let (loaded, checked) = (&self.resolver.m.classes[class], self.resolver.m.check_implements(class, interface));
        if checked.is_ok() || loaded.in_jdk || loaded.flags().contains(Flags::ABSTRACT) || !code.is_straight(at, pc) {
            return None;
        }
        // A subclass may still implement it.
        let is_exact = loaded.flags().contains(Flags::FINAL) || matches!(code.body.code[at].op, Op::New { .. });
        self.expect(self.resolver.judge(code.class, checked), reach.with_doubt(2 * u8::from(!is_exact)))
    }

    fn is_in_java_base(&self, class: ClassId) -> bool {
        let module = self.resolver.world.jdk_module(self.resolver.m.classes[class].name.package());
        module.is_none_or(|(module, _)| module.name == "java.base")
    }

    /// Follows `Class.forName` with a constant. A class that is simply not there is the caller's concern.
    fn look_up(&mut self, code: Code<'w>, pc: usize, reach: Reach<'w>) -> Option<()> {
        let name = code.class_looked_up(pc)?;
        let loader = self.resolver.m.classes[code.class].loader;
        let Op::Invoke { call, arguments, .. } = &code.body.code[pc].op else { return None };
        if call.kind != InvokeKind::Static || arguments.len() > 1 {
            return None;
        }
        self.resolver.m.load(loader, name).ok()?.found()?;
        let loaded = self.resolver.load(loader, name);
        let class = self.expect(loaded, reach)?;
        self.note_use(code.class, class, reach);
        self.add(Task::Initialize(class), reach);
        let makes = |op: &Op| matches!(op, Op::Invoke { call, .. } if call.method.name == "newInstance");
        if code.body.code[pc..].iter().any(|inst| makes(&inst.op)) {
            self.construct(class, reach.with_doubt(1));
        }
        Some(())
    }

    /// Makes an object by reflection, with the constructor that takes nothing.
    pub fn construct(&mut self, class: ClassId, reach: Reach<'w>) {
        self.add(Task::Initialize(class), reach);
        if !self.resolver.m.classes[class].flags().contains(Flags::ABSTRACT)
            && let Some(constructor) = self.resolver.m.declared_method(class, name!("<init>"), name!("()V"))
        {
            self.add(Task::Instantiate(class), reach);
            self.add(Task::Run(constructor), reach);
        }
    }

    /// Resolves the classes of a method type or of a field's type (JVMS 5.4.3.5).
    fn types_in(&mut self, from: ClassId, signature: Name, reach: Reach<'w>) -> Option<()> {
        for name in descriptor::classes(&signature) {
            let resolved = self.resolver.class(from, name);
            self.expect(resolved, reach)?;
        }
        Some(())
    }

    /// Links the call site (JVMS 5.4.3.6): its interfaces, the classes of its method types, and its method handle.
    fn closure(&mut self, from: ClassId, closure: &'w Closure, reach: Reach<'w>, is_trusted: bool) -> Option<()> {
        for (index, &interface) in closure.interfaces.iter().enumerate() {
            let interface = self.class(from, interface, reach)?;
            self.expect(self.resolver.judge(from, self.resolver.m.check_lambda_type(interface)), reach)?;
            if index == 0 && !self.resolver.m.has_function(interface, closure.method, closure.descriptor) {
                self.outdated_lambdas.insert(interface, from);
            }
            self.add(Task::Instantiate(interface), reach);
        }
        let later = reach.with_doubt((!is_trusted).into());
        match &closure.target {
            ClosureTarget::Lambda { body, .. } => {
                let site = later.site.map(|site| Site { is_in_lambda: true, ..site });
                self.scan(Code { class: from, body }, Reach { site, ..later });
            }
            &ClosureTarget::Method(call) => {
                self.types_in(from, call.method.descriptor, reach)?;
                self.call(from, call, Edge::Closure, [reach, later], is_trusted)?;
                if call.method.name == "<init>" {
                    self.make(from, call.method.class, later)?;
                }
            }
        }
        Some(())
    }
}
