//! Local and anonymous classes: their binary names, their symbols and the variables that they capture.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use model::{Name, Nesting, Span, name};
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::ast::{Deferred, Expr, ExprKind, StmtKind};

use crate::file::Unit;
use crate::memo::cached;
use crate::scope::Local;
use crate::symbols::ClassId;
use crate::tree::{Tree, Use};
use crate::walk::{Code, Node};
use crate::{Binder, Limit, bind};

/// Code inside more classes than this declares no further ones.
pub(crate) const MAX_CLASS_NESTING: usize = 64;

/// The first javac in which a member of a local class keeps its own copies of captured variables.
const MEMBERS_CAPTURE_SINCE: u16 = 24;

#[derive(Default)]
pub(crate) struct LocalClasses {
    names: OnceLock<Names>,
    /// A local class's symbol belongs to one binding of the code around it, so that binding is kept.
    trees: Mutex<FxHashMap<Unit, Arc<Tree>>>,
    captures: OnceLock<Vec<Local>>,
}

/// The classes that a class declares directly in its code, numbered in the order in which javac attributes them.
#[derive(Default)]
pub(crate) struct Names {
    /// By the offset of the class's body.
    by_offset: FxHashMap<u32, Name>,
    units: FxHashMap<Name, Unit>,
    declaring: FxHashSet<Unit>,
    /// How many classes have each simple name.
    counts: FxHashMap<Name, u32>,
}

impl Names {
    pub fn of(&self, body: Span) -> Option<Name> {
        self.by_offset.get(&body.start).copied()
    }

    pub fn anonymous_count(&self) -> u32 {
        self.counts.get(&name!("")).copied().unwrap_or(0)
    }
}

struct Numbering<'a> {
    names: &'a mut Names,
    outer: Name,
    unit: Unit,
}

impl Numbering<'_> {
    fn add(&mut self, simple_name: Name, body: Span) {
        let count = self.names.counts.entry(simple_name).or_default();
        *count += 1;
        let name = Name::new(&format!("{}${count}{simple_name}", self.outer));
        self.names.by_offset.insert(body.start, name);
        self.names.units.insert(name, self.unit);
        self.names.declaring.insert(self.unit);
    }

    fn visit(&mut self, node: Node) {
        match node {
            Node::Stmt(statement) => match &statement.kind {
                StmtKind::Type(class) => self.add(class.name.name, class.body.span),
                StmtKind::ConstructorCall { outer, arguments, .. } => {
                    self.call(arguments, |it| it.each(outer.as_deref()))
                }
                _ => node.children(&mut |child| self.visit(child)),
            },
            Node::Expr(expression) => match &expression.kind {
                ExprKind::Call(call) => self.call(&call.arguments, |it| it.each(&call.target)),
                ExprKind::New(new) => {
                    self.each(&new.outer);
                    self.creation(&new.arguments, new.body.as_ref().map(|body| body.span));
                }
                _ => node.children(&mut |child| self.visit(child)),
            },
        }
    }

    fn each<'e>(&mut self, expressions: impl IntoIterator<Item = &'e Expr>) {
        for expression in expressions {
            self.visit(Node::Expr(expression));
        }
    }

    fn creation(&mut self, arguments: &[Expr], body: Option<Span>) {
        self.call(arguments, |it| body.into_iter().for_each(|body| it.add(name!(""), body)));
    }

    /// javac attributes plain arguments first, then the callee, and last the arguments that might need a target type.
    fn call(&mut self, arguments: &[Expr], callee: impl FnOnce(&mut Self)) {
        let is_deferred = |argument: &&Expr| match &argument.kind {
            ExprKind::Call(call) => call.type_arguments.is_empty(),
            ExprKind::New(new) => new.is_diamond,
            ExprKind::Parenthesized(_)
            | ExprKind::Conditional { .. }
            | ExprKind::Switch(_)
            | ExprKind::Lambda(_)
            | ExprKind::MethodReference(_) => true,
            _ => false,
        };
        self.each(arguments.iter().filter(|argument| !is_deferred(argument)));
        callee(self);
        self.each(arguments.iter().filter(is_deferred));
    }
}

impl Binder {
    pub(crate) fn local_names(&self, class: ClassId) -> Option<&Names> {
        let source = self.source(class)?;
        Some(cached(&source.locals.names, || {
            let mut names = Names::default();
            if self.lexical_chain(class).count() > MAX_CLASS_NESTING {
                if source.declaration.units().any(|(_, code)| code.may_declare_classes) {
                    self.note_limit(Limit::ClassNesting, class, None);
                }
                return names;
            }
            for (unit, _) in source.declaration.units().filter(|(_, code)| code.may_declare_classes) {
                let code = Code::parse(self.text_of(source), &source.declaration, unit);
                let mut numbering = Numbering { names: &mut names, outer: self.symbol(class).name, unit };
                match unit {
                    Unit::EnumConstant(index) => {
                        let body = source.declaration.syntax.constants[index].body.as_ref();
                        numbering.creation(&code.expressions, body.map(|body| body.span));
                    }
                    Unit::Member(_) => {
                        for node in code.roots() {
                            numbering.visit(node);
                        }
                    }
                }
            }
            names
        }))
    }

    /// The bound code of a unit.
    pub(crate) fn tree(&self, class: ClassId, unit: Unit) -> Option<Arc<Tree>> {
        let source = self.source(class)?;
        let kept = || source.locals.trees.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(tree) = kept().get(&unit) {
            return Some(tree.clone());
        }
        let tree = Arc::new(bind::unit(self, class, source, unit, None));
        let is_needed_again = !tree.findings.classes.is_empty() || self.is_in_code(class);
        Some(if is_needed_again { kept().entry(unit).or_insert(tree).clone() } else { tree })
    }

    pub(crate) fn is_local(&self, class: ClassId) -> bool {
        matches!(self.symbol(class).nesting, Nesting::Local { .. } | Nesting::Anonymous { .. })
    }

    pub(crate) fn may_capture(&self, class: ClassId) -> bool {
        self.is_local(class) || self.options.java >= MEMBERS_CAPTURE_SINCE && self.is_in_code(class)
    }

    fn is_in_code(&self, class: ClassId) -> bool {
        self.lexical_chain(class).any(|class| self.is_local(class))
    }

    /// The classes that a unit declares directly.
    pub(crate) fn classes_in(&self, class: ClassId, unit: Unit) -> Vec<ClassId> {
        self.tree(class, unit).map(|tree| tree.findings.classes.clone()).unwrap_or_default()
    }

    /// A class and those inside it. Local ones are looked for only in the code that passes `searches`.
    pub(crate) fn classes_under(&self, class: ClassId, searches: &dyn Fn(Deferred) -> bool) -> Vec<ClassId> {
        let units = self.source(class).into_iter().flat_map(|source| source.declaration.units());
        let declares = |unit| self.local_names(class).is_some_and(|names| names.declaring.contains(&unit));
        let units = units.filter(|&(unit, code)| code.may_declare_classes && searches(code) && declares(unit));
        let inner = self.member_classes(class).chain(units.flat_map(|(unit, _)| self.classes_in(class, unit)));
        [class].into_iter().chain(inner.flat_map(|inner| self.classes_under(inner, searches))).collect()
    }

    /// The class with this binary name, if it is `class` or inside it.
    pub(crate) fn class_within(&self, class: ClassId, name: Name) -> Option<ClassId> {
        let own_name = self.symbol(class).name;
        let Some(rest) = name.strip_prefix(own_name.as_str())?.strip_prefix('$') else {
            return (name == own_name).then_some(class);
        };
        // A simple name may hold a `$` itself.
        let mut ends = rest.match_indices('$').map(|(end, _)| end).chain([rest.len()]);
        ends.find_map(|end| {
            let inner = if rest.starts_with(|first: char| first.is_ascii_digit()) {
                let inner = Name::new(&name[..own_name.len() + 1 + end]);
                let unit = *self.local_names(class)?.units.get(&inner)?;
                self.classes_in(class, unit).into_iter().find(|&local| self.symbol(local).name == inner)?
            } else {
                self.declared_member_class(class, Name::new(&rest[..end]))?
            };
            self.class_within(inner, name)
        })
    }

    /// The variables that a local class keeps in `val$` fields, in the order of its constructors' last parameters.
    pub(crate) fn captures(&self, class: ClassId) -> &[Local] {
        match self.source(class) {
            Some(source) if self.may_capture(class) => {
                cached(&source.locals.captures, || self.free_variables(class, &mut FxHashSet::default())).as_slice()
            }
            _ => &[],
        }
    }

    fn free_variables(&self, class: ClassId, visited: &mut FxHashSet<ClassId>) -> Vec<Local> {
        let Some(source) = self.source(class).filter(|_| visited.insert(class)) else { return Vec::new() };
        let trees: Vec<_> = source.declaration.units().filter_map(|(unit, _)| self.tree(class, unit)).collect();
        let start = |class| self.source(class).map_or(0, |source| source.declaration.syntax.span.start);
        let superclass = self.superclass(class).filter(|&superclass| self.may_capture(superclass));
        let related = superclass.into_iter().chain(self.member_classes(class));
        let related: Vec<_> = related.map(|other| (start(other), Use::Class(other))).collect();
        let mut uses: Vec<_> = trees.iter().flat_map(|tree| &tree.findings.uses).chain(&related).collect();
        uses.sort_by_key(|(offset, _)| *offset);

        let mut variables = Vec::new();
        for (_, used) in uses {
            match used {
                Use::Variable(variable) => variables.push(variable.clone()),
                Use::Class(other) => {
                    let mut theirs = self.free_variables(*other, visited);
                    // javac takes over the variables of a class outside this one back to front.
                    if !self.lexical_chain(*other).any(|around| around == class) {
                        theirs.reverse();
                    }
                    variables.extend(theirs);
                }
            }
        }
        let mut seen = FxHashSet::default();
        let body = source.declaration.syntax.body.span;
        variables.retain(|variable| !body.contains(variable.name.span) && seen.insert(variable.clone()));
        variables
    }
}
