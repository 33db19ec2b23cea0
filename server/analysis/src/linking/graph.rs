//! The call graph, by rapid type analysis: a virtual call goes to each class that reachable code makes.
//!
//! Work is done in the order of its doubt, so each node is first reached by its surest and shortest path.

use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use model::loader::Root;
use model::{Flags, Name, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Deployment;
use super::evidence::{Libraries, MAX_DOUBT};
use super::guards::{Code, Guards};
use super::reach::{Caught, Edge, Reach, Site, Step, StepKind};
use super::read_ahead::{BATCH, Queued};
use super::resolution::{Fault, Linked, Resolver};
use super::services::Services;
use crate::machine::{ClassId, Incompatibility, LinkError, LoaderId, MethodId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Task {
    Run(MethodId),
    Initialize(ClassId),
    /// For an interface, the object is a lambda.
    Instantiate(ClassId),
    /// A virtual call, with the class that it names.
    Dispatch(ClassId, MethodId),
    /// A loader makes the providers that a root lists for a service.
    Provide(LoaderId, Root, Name),
}

pub(super) struct Graph<'w> {
    pub resolver: Resolver<'w>,
    pub guards: Guards,
    pub services: Services,
    pub libraries: Libraries,
    pub steps: Vec<Step<'w>>,
    pub faults: Vec<(Rc<Fault>, Reach<'w>)>,
    /// The classes that get linked, in order.
    pub linked: Vec<(ClassId, Reach<'w>)>,
    /// Each class that is used, with the loader that asked for it.
    pub used: Vec<(LoaderId, ClassId, Reach<'w>)>,
    /// The interfaces with a lambda that was compiled for another method than theirs, and the class that has it.
    pub outdated_lambdas: FxHashMap<ClassId, ClassId>,
    is_used: FxHashSet<(LoaderId, ClassId)>,
    /// One queue for each degree of doubt.
    queues: Vec<VecDeque<(Task, Edge, Reach<'w>)>>,
    least_doubt: FxHashMap<(Task, Caught), u8>,
    unread: Vec<Queued<'w>>,
    /// Both by the class that a call names.
    instances: FxHashMap<ClassId, Vec<(ClassId, Reach<'w>)>>,
    calls: FxHashMap<ClassId, Vec<(MethodId, Reach<'w>)>>,
}

impl<'w> Graph<'w> {
    pub fn new(world: &'w dyn Deployment) -> Graph<'w> {
        let (guards, services, libraries, steps, faults, linked) = Default::default();
        let (used, outdated_lambdas, is_used, least_doubt, unread, instances, calls) = Default::default();
        let (resolver, queues) = (Resolver::new(world), vec![VecDeque::new(); usize::from(MAX_DOUBT) + 1]);
        Graph {
            resolver,
            guards,
            services,
            libraries,
            steps,
            faults,
            linked,
            used,
            outdated_lambdas,
            is_used,
            queues,
            least_doubt,
            unread,
            instances,
            calls,
        }
    }

    pub fn add(&mut self, task: Task, reach: Reach<'w>) {
        self.add_by(Edge::Call, task, reach);
    }

    pub fn add_by(&mut self, edge: Edge, task: Task, reach: Reach<'w>) {
        let in_jdk = match task {
            Task::Run(MethodId { class, .. }) | Task::Initialize(class) | Task::Instantiate(class) => {
                self.resolver.m.classes[class].in_jdk
            }
            Task::Dispatch(..) | Task::Provide(..) => false,
        };
        let is_known = |caught| self.least_doubt.get(&(task, caught)).is_some_and(|&least| least <= reach.doubt);
        if in_jdk || reach.doubt > MAX_DOUBT || reach.caught == Caught::ALL {
            return;
        }
        if !is_known(Caught::NONE) && (reach.caught == Caught::NONE || !is_known(reach.caught)) {
            self.least_doubt.insert((task, reach.caught), reach.doubt);
            self.queues[usize::from(reach.doubt)].push_back((task, edge, reach));
            if let Task::Run(MethodId { class, index: method }) = task {
                let class = &self.resolver.m.classes[class];
                let loader = class.loader.index();
                self.unread.extend(class.declared().map(|class| Queued { class, method, loader }));
            }
        }
    }

    /// Adds a node, and gives the reach of a place in it.
    pub fn enter(&mut self, kind: StepKind, reach: Reach<'w>, span: Span) -> Reach<'w> {
        self.steps.push(Step { from: reach.site, kind });
        Reach { site: Some(Site { step: self.steps.len() - 1, span, inst: None, is_in_lambda: false }), ..reach }
    }

    /// From the innermost site to the root.
    pub fn path_to(&self, reach: Reach<'w>) -> Vec<Site<'w>> {
        std::iter::successors(reach.site, |site| self.steps[site.step].from).collect()
    }

    /// Keeps the fault of a failed step, unless a caller handles it.
    pub fn expect<T>(&mut self, result: Linked<T>, reach: Reach<'w>) -> Option<T> {
        if let Err(Some(fault)) = &result
            && !reach.caught.handles(fault.error.thrown_class())
        {
            self.faults.push((fault.clone(), reach));
        }
        result.ok()
    }

    pub fn note_use(&mut self, from: ClassId, class: ClassId, reach: Reach<'w>) {
        let classes = &self.resolver.m.classes;
        if !classes[class].in_jdk && self.is_used.insert((classes[from].loader, class)) {
            self.used.push((classes[from].loader, class, reach));
        }
        let library = classes[class].root.filter(|_| !classes[class].in_jdk);
        library.into_iter().for_each(|library| self.note_library_use(library, reach));
    }

    /// Whether it came to an end within the budget.
    pub fn walk(&mut self, budget: usize, is_cancelled: &dyn Fn() -> bool) -> bool {
        let (world, is_over) = (self.resolver.world, &AtomicBool::new(false));
        rayon::in_place_scope(|scope| {
            let ended = self.work_off(budget, is_cancelled, &|batch| {
                scope.spawn(move |_| batch.iter().take_while(|_| !is_over.load(Relaxed)).for_each(|it| it.read(world)));
            });
            is_over.store(true, Relaxed);
            ended
        })
    }

    fn work_off(&mut self, mut budget: usize, is_cancelled: &dyn Fn() -> bool, read: &dyn Fn(Vec<Queued<'w>>)) -> bool {
        while let Some((task, edge, reach)) = self.queues.iter_mut().find_map(VecDeque::pop_front) {
            if is_cancelled() {
                return false;
            }
            if self.unread.len() >= BATCH {
                read(std::mem::take(&mut self.unread));
            }
            match task {
                _ if self.least_doubt[&(task, reach.caught)] < reach.doubt => {}
                Task::Run(method) => {
                    let Some(left) = budget.checked_sub(usize::from(reach.site.is_some())) else { return false };
                    budget = left;
                    self.run(method, edge, reach);
                }
                Task::Initialize(class) => self.initialize(class, reach),
                Task::Instantiate(class) => self.instantiate(class, reach),
                Task::Dispatch(class, method) => {
                    self.calls.entry(class).or_default().push((method, reach));
                    for (receiver, made) in self.instances.get(&class).cloned().unwrap_or_default() {
                        self.dispatch(class, method, reach, receiver, made);
                    }
                }
                Task::Provide(loader, root, service) => self.provide(loader, root, service, reach),
            }
        }
        true
    }

    pub fn is_own(&self, class: ClassId) -> bool {
        self.resolver.m.is_own(class)
    }

    fn run(&mut self, method: MethodId, edge: Edge, reach: Reach<'w>) {
        let declared = self.resolver.m.classes[method.class].declared();
        if let Some(body) = declared.and_then(|class| class.body(method.index)) {
            let reach = self.enter(StepKind::Method(method, edge), reach, Span::default());
            self.scan(Code { class: method.class, body }, reach);
        }
    }

    fn initialize(&mut self, class: ClassId, reach: Reach<'w>) {
        for &supertype in self.resolver.m.classes[class].supertypes.clone().iter() {
            if !self.resolver.m.classes[supertype].in_jdk {
                self.linked.push((supertype, reach));
                self.note_use(class, supertype, reach);
            }
        }
        for supertype in self.resolver.m.started_before(class) {
            self.add(Task::Initialize(supertype), reach);
        }
        if let Some(index) = self.resolver.m.classes[class].declared().and_then(|class| class.static_initializer()) {
            self.add_by(Edge::Initializer, Task::Run(MethodId { class, index }), reach);
        }
    }

    fn instantiate(&mut self, class: ClassId, made: Reach<'w>) {
        for &supertype in self.resolver.m.classes[class].supertypes.clone().iter() {
            self.instances.entry(supertype).or_default().push((class, made));
            for (method, reach) in self.calls.get(&supertype).cloned().unwrap_or_default() {
                self.dispatch(supertype, method, reach, class, made);
            }
            if self.resolver.m.classes[supertype].in_jdk {
                // Few objects are ever printed, compared or finalized.
                let is_object = self.resolver.m.classes[supertype].superclass.is_none();
                self.add_callbacks(class, supertype, made.with_doubt(1 + u8::from(is_object)));
            }
        }
    }

    /// Code that is not followed may call the methods of `supertype` on an object of `class`.
    pub fn add_callbacks(&mut self, class: ClassId, supertype: ClassId, reach: Reach<'w>) {
        let Some(declared) = self.resolver.m.classes[supertype].declared() else { return };
        for (index, method) in declared.methods.iter().enumerate() {
            let is_virtual = !method.flags.intersects(Flags::STATIC | Flags::PRIVATE) && method.name != "<init>";
            if is_virtual && let Some(selected) = self.resolver.m.select(class, MethodId { class: supertype, index }) {
                self.add_by(Edge::Callback, Task::Run(selected), reach);
            }
        }
    }

    fn dispatch(&mut self, named: ClassId, method: MethodId, call: Reach<'w>, receiver: ClassId, made: Reach<'w>) {
        let doubt = call.doubt.max(made.doubt) + u8::from(receiver != named);
        let reach = Reach { doubt, caught: call.caught.and(made.caught), site: call.site };
        if doubt > MAX_DOUBT {
            return;
        }
        let selected = self.resolver.m.check_selection(receiver, method);
        if selected.is_err()
            && let Some(&host) = self.outdated_lambdas.get(&receiver)
        {
            let error = LinkError::Incompatible(receiver, Incompatibility::LambdaLacks { host, method });
            self.expect(self.resolver.judge::<()>(host, Err(error)), reach);
        }
        // A lambda's own method is not among those of its interface. A library that leaves a method of its own
        // interface out does so where it is never called.
        let [class, declaring] = [receiver, method.class].map(|class| &self.resolver.m.classes[class]);
        if selected.is_ok() || !class.is_interface() && (receiver == named || class.root != declaring.root) {
            let selected = self.resolver.judge(receiver, selected);
            if let Some(Some(selected)) = self.expect(selected, reach) {
                self.add(Task::Run(selected), reach);
            }
        }
    }
}
