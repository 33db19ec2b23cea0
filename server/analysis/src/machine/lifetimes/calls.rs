//! Reads the holds off the calls that other code makes of the JDK.

use model::{descriptor, name};

use super::holds::{HoldKind, is_collection, undone_by};
use crate::intrinsics::Model;
use crate::machine::{ClassId, FrameKind, Machine, MethodId, Native, Site, Value};

/// Up to this release, a thread keeps the protection domain of the code that made it, and so that code's loader.
const LAST_JAVA_WITH_ACCESS_CONTEXTS: u16 = 23;

/// An executor whose threads stay until it is shut down.
pub(super) struct Pool {
    object: Value,
    made_at: Site,
    factory: Option<Value>,
    has_thread: bool,
}

/// What a call has handed to another thread.
#[derive(Clone)]
pub(super) struct Work {
    pub at: Site,
    /// The thread, or else the task.
    pub handle: Value,
    pub pool: Option<Value>,
    pub held: Vec<Value>,
}

/// A call whose result is still to be looked at.
pub(in crate::machine) struct Watched {
    class: &'static str,
    method: MethodId,
    first_hold: usize,
    /// What a `ThreadLocal` held before.
    local_value: Option<Value>,
}

impl Machine<'_> {
    pub(in crate::machine) fn before_call(&mut self, method: MethodId, arguments: &[Value]) -> Option<Watched> {
        if !self.lifetimes.is_watching
            || !self.classes[method.class].in_jdk
            || self.classes[self.current_class()].in_jdk
        {
            return None;
        }
        let (class, name) = (self.classes[method.class].name.as_str(), self.classes.method(method).name.as_str());
        self.lifetimes.calls += u64::from(!matches!(name, "close" | "exit" | "hasNext" | "next" | "addSuppressed"));
        let first_hold = self.lifetimes.holds.len();
        if let Some((kinds, argument)) = undone_by(class, name).filter(|_| first_hold > 0) {
            let mut handle = argument.and_then(|index| arguments.get(index)).copied().unwrap_or_default();
            // A view or an iterator changes some other collection.
            if kinds == [HoldKind::Element]
                && self.class_of_object(handle).is_some_and(|it| self.classes[it].name.contains('$'))
            {
                handle = Value::Unknown;
            }
            self.undo(kinds, handle, arguments.get(1).copied());
        }
        self.note_hand_over(class, name, arguments);
        let local_value = arguments.first().and_then(|&local| self.value_of_local(local));
        Some(Watched { class, method, first_hold, local_value })
    }

    fn note_hand_over(&mut self, class: &'static str, name: &'static str, arguments: &[Value]) {
        let is_executor = class.starts_with("java/util/concurrent/") && class.contains("Executor");
        let (kind, held) = match (class, name, arguments) {
            ("java/lang/Thread", "start", &[thread]) => {
                let held = vec![thread, self.maker_of_thread()];
                self.lifetimes.works.push(Work { at: self.site, handle: thread, pool: None, held });
                return;
            }
            (_, _, &[pool, task, ..]) if (is_executor || class == "java/util/Timer") && takes_task(name) => {
                self.note_task(pool, task, repeats(class, name, arguments));
                return;
            }
            ("java/lang/Class", _, &[Value::Class(class), ..]) if name.contains("Method") || name.contains("Field") => {
                if !self.lifetimes.reflected.contains(&class) {
                    self.lifetimes.reflected.push(class);
                }
                return;
            }
            _ if !self.has_mortal_loaders() => return,
            ("java/lang/ThreadLocal", "set", &[local, value]) => return self.note_local_value(local, value),
            ("java/lang/Runtime", "addShutdownHook", &[_, hook]) => (HoldKind::ShutdownHook, hook),
            ("java/sql/DriverManager", "registerDriver", &[driver, ..]) => (HoldKind::Driver, driver),
            ("javax/management/MBeanServer", "registerMBean", &[_, bean, _]) => (HoldKind::MBean, bean),
            ("java/security/Security", "addProvider" | "insertProviderAt", &[provider, ..]) => {
                (HoldKind::Provider, provider)
            }
            ("java/util/logging/Logger", "addHandler", &[logger, handler]) => {
                // The JDK holds its other loggers only weakly.
                let is_root = |(name, it): &(String, Value)| *it == logger && ["", "global"].contains(&name.as_str());
                if !self.lifetimes.loggers.iter().any(is_root) {
                    self.hold(HoldKind::Element, logger, vec![handler]);
                    return;
                }
                (HoldKind::LogHandler, handler)
            }
            ("java/lang/Thread", "setDefaultUncaughtExceptionHandler", &[value])
            | (
                "java/net/Authenticator" | "java/net/ProxySelector" | "java/net/CookieHandler",
                "setDefault",
                &[value],
            )
            | ("java/net/URL", "setURLStreamHandlerFactory", &[value])
            | ("java/lang/System", "setOut" | "setErr", &[value]) => {
                self.undo(&[HoldKind::Default(class, name)], Value::Unknown, None);
                (HoldKind::Default(class, name), value)
            }
            (_, _, &[collection @ Value::Object(_), ref added @ ..]) if is_collection(class) && grows(name) => {
                if name == "put" && added.first().is_some_and(|key| !matches!(key, Value::Object(_) | Value::Class(_)))
                {
                    self.undo(&[HoldKind::Element], collection, added.first().copied());
                }
                if added.iter().any(|value| matches!(value, Value::Object(_) | Value::Class(_))) {
                    self.hold(HoldKind::Element, collection, added.to_vec());
                }
                return;
            }
            (_, "iterator" | "forEach" | "get" | "values" | "entrySet" | "stream", &[collection, ..]) => {
                return self.note_read_of(collection);
            }
            _ => return,
        };
        self.hold(kind, held, vec![held]);
    }

    /// Gives the call's result, of which it may know more.
    pub(in crate::machine) fn after_call(&mut self, call: Watched, arguments: &[Value], result: Value) -> Value {
        let method = self.classes.method(call.method);
        match (call.class, method.name.as_str(), arguments) {
            ("java/util/Timer", "<init>", &[timer, ..]) => {
                let held = vec![self.heap.context_loader.unwrap_or_default(), self.maker_of_thread()];
                self.hold(HoldKind::Timer, timer, held);
            }
            // The threads of the other executors end when they are idle.
            ("java/util/concurrent/ThreadPoolExecutor", "<init>", &[_, Value::Int(0), ..]) => {}
            ("java/util/concurrent/ThreadPoolExecutor", "<init>", &[pool, ..])
            | ("java/util/concurrent/ScheduledThreadPoolExecutor", "<init>", &[pool, ..]) => {
                self.note_pool(pool, method, &arguments[1..])
            }
            (
                "java/util/concurrent/Executors",
                "newFixedThreadPool"
                | "newSingleThreadExecutor"
                | "newScheduledThreadPool"
                | "newSingleThreadScheduledExecutor",
                _,
            ) => self.note_pool(result, method, arguments),
            (_, name, _) if takes_task(name) && method.descriptor.ends_with("Future;") => {
                for hold in &mut self.lifetimes.holds[call.first_hold..] {
                    if hold.at == self.site && matches!(hold.kind, HoldKind::Task | HoldKind::Thread) {
                        hold.handle = result;
                    }
                }
            }
            _ if !self.has_mortal_loaders() => {}
            ("java/lang/ThreadLocal", "get", &[local]) => {
                if let Some(value) = self.value_of_local(local).filter(|&value| Some(value) != call.local_value) {
                    self.note_local_value(local, value);
                }
            }
            (class, "computeIfAbsent", &[map @ Value::Object(_), key, _]) if is_collection(class) => {
                self.hold(HoldKind::Element, map, vec![key, result]);
            }
            ("java/util/logging/Logger", "getGlobal", []) => return self.logger("global".into()).unwrap_or(result),
            ("java/util/logging/Logger", "getLogger", &[name])
            | ("java/util/logging/LogManager", "getLogger", &[_, name]) => {
                let name = self.string(name).ok().filter(|name| name.is_empty() || method.is_static());
                return name.and_then(|name| self.logger(name)).unwrap_or(result);
            }
            _ => {}
        }
        result
    }

    fn logger(&mut self, name: String) -> Option<Value> {
        if let Some(&(_, logger)) = self.lifetimes.loggers.iter().find(|(known, _)| *known == name) {
            return Some(logger);
        }
        let class = self.jdk_class(name!("java/util/logging/Logger")).ok()?;
        let logger = self.allocate_permanent(class, self.unknown_slots(class), Native::None);
        self.lifetimes.loggers.push((name, logger));
        Some(logger)
    }

    /// The class that a thread which is made here keeps, if any.
    fn maker_of_thread(&self) -> Value {
        let maker: ClassId = self.current_class();
        if self.world.java() <= LAST_JAVA_WITH_ACCESS_CONTEXTS { Value::Class(maker) } else { Value::Unknown }
    }

    fn note_pool(&mut self, object: Value, maker: &model::Method, arguments: &[Value]) {
        let mut parameters = descriptor::parameters(&maker.descriptor);
        let factory = parameters.position(|it| it.ends_with("/ThreadFactory;")).map(|index| arguments[index]);
        if object.is_known() {
            self.lifetimes.pools.push(Pool { object, made_at: self.site, factory, has_thread: false });
        }
    }

    fn note_task(&mut self, pool: Value, task: Value, repeats: bool) {
        self.lifetimes.works.push(Work { at: self.site, handle: task, pool: Some(pool), held: vec![task] });
        let loader = self.classes[self.current_class()].loader;
        // A pool that is read back from a field is often no longer known. It is then one of the same loader's.
        let is_it = |it: &Pool| match self.same(it.object, pool) {
            Some(is_same) => is_same,
            None => self.frame(it.made_at.frame).class == self.current_class(),
        };
        let Some(index) = self.lifetimes.pools.iter().rposition(is_it) else {
            let is_timer = |it: &super::Hold| it.kind == HoldKind::Timer && it.handle == pool;
            if repeats && self.lifetimes.holds.iter().any(is_timer) {
                self.hold(HoldKind::Task, task, vec![task]).pool = Some(pool);
            }
            return;
        };
        let Pool { object, made_at, factory, has_thread } = self.lifetimes.pools[index];
        if !has_thread {
            self.lifetimes.pools[index].has_thread = true;
            // The factory of another loader's pool may see to it that its threads keep nothing of their first caller.
            let is_own_pool = self.classes[self.frame(made_at.frame).class].loader == loader;
            let mut held = vec![factory.or(self.heap.context_loader).unwrap_or_default()];
            held.extend((is_own_pool || factory.is_none()).then(|| self.maker_of_thread()));
            self.hold(HoldKind::Pool, object, held).made_at = Some(made_at);
        }
        if repeats {
            let hold = self.hold(HoldKind::Task, task, vec![task]);
            (hold.pool, hold.made_at) = (Some(object), Some(made_at));
        }
    }

    /// What the running thread was started for; `None` on the entry's thread.
    pub(super) fn running_work(&self) -> Option<&Work> {
        let mut frames = self.stack(self.site).map(|site| self.frame(site.frame));
        let handed_over = frames.find(|frame| frame.kind == FrameKind::Thread)?.caller?;
        self.lifetimes.works.iter().rfind(|work| work.at == handed_over)
    }

    /// What was last stored for the running thread, even if other code may have changed it since.
    fn value_of_local(&self, local: Value) -> Option<Value> {
        let Ok(&Native::Model(Model::ThreadLocal([_, cells]))) = self.native(local) else { return None };
        self.object(cells.object().ok()?)?.slots.get(crate::intrinsics::cell_of_local_value(self)).copied()
    }

    fn note_local_value(&mut self, local: Value, value: Value) {
        // A callback may run on any thread, and the values of most other threads end with them.
        let is_callback = self.stack(self.site).any(|site| self.frame(site.frame).kind == FrameKind::Callback);
        let pool = self.running_work().and_then(|work| work.pool);
        let lasts = self.thread == 0 || self.lifetimes.pools.iter().any(|it| Some(it.object) == pool);
        if lasts && !is_callback {
            self.hold(HoldKind::ThreadLocal, local, vec![value]).pool = pool;
        }
    }
}

fn takes_task(method: &str) -> bool {
    method.starts_with("schedule") || matches!(method, "submit" | "execute" | "invokeAll" | "invokeAny")
}

fn repeats(class: &str, method: &str, arguments: &[Value]) -> bool {
    method.starts_with("schedule") && (method != "schedule" || class == "java/util/Timer" && arguments.len() == 4)
}

fn grows(method: &str) -> bool {
    ["add", "put", "offer", "push"].iter().any(|verb| method.starts_with(verb)) && !method.ends_with("All")
}
