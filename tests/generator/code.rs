//! Writes random expressions and statements.

use super::plan::{CONSTANTS, CONSTRUCTOR, Kind, Plan, Rank, Storage, Type, VIRTUAL};
use super::random::Random;
use super::templates;

/// What the code being written may refer to.
#[derive(Clone)]
pub struct Scope {
    pub class: Option<usize>,
    pub rank: Rank,
    /// From this field of the plan on, the simple name of one of the class's own would be a forward reference.
    pub first_undeclared: usize,
    /// Effectively final variables.
    pub locals: Vec<(String, Type)>,
    /// How many more levels of templates may nest.
    pub depth: usize,
    /// Whether only constant expressions are wanted.
    pub is_constant: bool,
}

impl Scope {
    pub fn new(class: Option<usize>, rank: Rank) -> Scope {
        Scope { class, rank, first_undeclared: usize::MAX, locals: Vec::new(), depth: 2, is_constant: false }
    }

    pub fn with_int(&self, name: &str) -> Scope {
        let mut scope = self.clone();
        scope.locals.push((name.to_owned(), Type::Int));
        scope
    }

    fn deeper(&self) -> Scope {
        Scope { depth: self.depth.saturating_sub(1), ..self.clone() }
    }
}

pub struct Writer<'p> {
    pub plan: &'p Plan,
    pub random: Random,
    names: usize,
}

impl<'p> Writer<'p> {
    pub fn new(plan: &'p Plan, random: Random) -> Writer<'p> {
        Writer { plan, random, names: 0 }
    }

    fn fresh_name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    pub fn expression(&mut self, ty: Type, scope: &Scope) -> String {
        let inner = scope.deeper();
        let can_nest = scope.depth > 0;
        let expression = match self.random.within(0..12) {
            0..3 => self.read(ty, scope),
            3 | 4 if !can_nest => {
                let locals = scope.locals.iter().filter(|local| local.1 == ty);
                // A lambda's parameter may be an `Integer`.
                let cast = if ty == Type::Int { "(int) " } else { "" };
                self.random.any(locals).map(|local| format!("({cast}{})", local.0))
            }
            _ if !can_nest => None,
            3..6 => self.fill_any(templates::operators(ty), &inner),
            _ if scope.is_constant => self.fill_any(templates::operators(ty), &inner),
            6 | 7 => self.call(ty, scope),
            8 | 9 if ty == Type::Int && scope.rank > VIRTUAL => self.fill_any(templates::DISPATCHES, scope),
            8..11 if ty == Type::Node => self.node(scope),
            _ => None,
        };
        let fallback = if can_nest && !scope.is_constant { templates::computations(ty) } else { templates::leaves(ty) };
        expression.or_else(|| self.fill_any(fallback, &inner)).expect("each type has leaves and computations")
    }

    /// A static field. One that may still be null is mostly checked.
    fn read(&mut self, ty: Type, scope: &Scope) -> Option<String> {
        let field = self
            .field(scope, |field_ty, storage| field_ty == ty && (!scope.is_constant || storage == Storage::Constant))?;
        if !ty.is_nullable() || scope.is_constant || (self.plan.is_fragile && self.random.percent(10)) {
            return Some(field);
        }
        let fallback = self.fill_any(templates::leaves(ty), scope)?;
        Some(format!("({field} != null ? {field} : {fallback})"))
    }

    fn field(&mut self, scope: &Scope, fits: impl Fn(Type, Storage) -> bool) -> Option<String> {
        let plan = self.plan;
        let is_forward =
            |index: usize| scope.class == Some(plan.fields[index].owner) && index >= scope.first_undeclared;
        // In an enum, javac rejects a forward reference even by a qualified name.
        let fitting = plan.fields.iter().enumerate().filter(|&(index, field)| {
            fits(field.ty, field.storage) && !(is_forward(index) && plan.classes[field.owner].kind == Kind::Enum)
        });
        let (index, field) = self.random.any(fitting)?;
        if !is_forward(index)
            && scope.class.is_some_and(|class| self.sees(class, field.owner))
            && self.random.percent(70)
        {
            return Some(field.name.clone());
        }
        let qualifier =
            self.random.any((0..plan.classes.len()).filter(|&class| plan.is_subtype(class, field.owner)))?;
        Some(format!("{}.{}", plan.nested_name(qualifier, "."), field.name))
    }

    /// Whether a class can use the simple names of another one's fields.
    fn sees(&self, class: usize, owner: usize) -> bool {
        let plan = self.plan;
        plan.enclosing(class).any(|around| plan.is_subtype(around, owner))
            || plan.enclosing(class).last().is_some_and(|top| plan.classes[top].imports == Some(owner))
    }

    pub fn call(&mut self, ty: Type, scope: &Scope) -> Option<String> {
        let plan = self.plan;
        let method =
            self.random.any(plan.methods.iter().filter(|method| method.result == ty && method.rank < scope.rank))?;
        let (owner, argument) = (plan.nested_name(method.owner, "."), self.expression(Type::Int, &scope.deeper()));
        Some(match self.random.within(0..4) {
            0 => format!("(({}) ((IntFunction<Object>) {owner}::{}).apply({argument}))", ty.java(), method.name),
            1 if scope.class == Some(method.owner) => format!("{}({argument})", method.name),
            _ => format!("{owner}.{}({argument})", method.name),
        })
    }

    fn node(&mut self, scope: &Scope) -> Option<String> {
        let plan = self.plan;
        let class = self.random.any(plan.of_kind(Kind::Class).chain(plan.of_kind(Kind::Record)))?;
        let name = plan.nested_name(class, ".");
        let template = match self.random.within(0..5) {
            _ if scope.rank <= CONSTRUCTOR => return None,
            0 => format!("((IntFunction<Node>) {name}::new).apply($i)"),
            1 if plan.classes[class].kind == Kind::Class => {
                format!("((Node) new {name}($i) {{ public int value(int $x) {{ return super.value($x) + $v; }} }})")
            }
            _ => format!("((Node) new {name}($i))"),
        };
        Some(self.fill(&template, &scope.deeper()))
    }

    fn statement(&mut self, scope: &Scope) -> String {
        let choices = match self.random.within(0..20) {
            0..2 if self.plan.is_fragile => templates::FAILURES,
            2..9 if scope.depth > 1 => templates::COMPOUND_STATEMENTS,
            9..12 => return self.assignment(scope),
            _ => templates::SIMPLE_STATEMENTS,
        };
        self.fill_any(choices, &Scope { depth: 1, ..scope.clone() }).unwrap_or_default()
    }

    /// A string or list is never built from its own last value, which a loop would double again and again.
    fn assignment(&mut self, scope: &Scope) -> String {
        let ty = Type::random(&mut self.random);
        let target = self.field(scope, |field_ty, storage| field_ty == ty && storage == Storage::Mutable);
        let depth = if ty.is_nullable() { 0 } else { scope.depth };
        match target {
            Some(target) => format!("{target} = {};", self.expression(ty, &Scope { depth, ..scope.clone() })),
            None => self.fill("Support.mark($i);", scope),
        }
    }

    /// Up to `most` statements, one on each line. The scope gains their variables.
    pub fn statements(&mut self, most: usize, scope: &mut Scope) -> String {
        let mut text = String::new();
        for _ in 0..self.random.within(0..most + 1) {
            if self.random.percent(25) {
                let (name, ty) = (self.fresh_name(), Type::random(&mut self.random));
                let keyword = self.random.pick(&["", "final "]);
                text += &format!("{keyword}{} {name} = {};\n", ty.java(), self.expression(ty, scope));
                scope.locals.push((name, ty));
            } else {
                text += &(self.statement(scope) + "\n");
            }
        }
        text
    }

    fn fill_any(&mut self, templates: &[&str], scope: &Scope) -> Option<String> {
        // What reflection makes of an enum that has failed, or has no constants yet, differs between JDKs.
        let reflects = |template: &str| ["EnumSet", "EnumMap", "$e.valueOf"].iter().any(|api| template.contains(api));
        let template =
            self.random.any(templates.iter().filter(|template| !self.plan.is_fragile || !reflects(template)))?;
        Some(self.fill(template, scope))
    }

    /// Replaces the placeholders that [`templates`] describes.
    pub fn fill(&mut self, template: &str, scope: &Scope) -> String {
        let plan = self.plan;
        let (x, y) = (self.fresh_name(), self.fresh_name());
        let an_enum = self.random.any(plan.of_kind(Kind::Enum)).expect("each plan has an enum");
        let an_enum = plan.nested_name(an_enum, ".");
        let mut parts = template.split('$');
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (letter, rest) = part.split_at(1);
            let class = self.random.within(0..plan.classes.len());
            text += &match letter {
                "n" => self.random.within(1..10).to_string(),
                "x" => x.clone(),
                "y" => y.clone(),
                "f" => self.expression(Type::Int, &scope.with_int(&x)),
                "v" => self.expression(Type::Int, &Scope { rank: VIRTUAL, ..scope.with_int(&x) }),
                "S" => self.statement(scope),
                "B" => self.statement(&scope.with_int(&x)),
                "C" => plan.nested_name(class, "."),
                "Q" => format!("{}.{}", plan.package, plan.nested_name(class, "$")),
                "F" => {
                    // What a lambda throws if its interface fails to initialize depends on the JDK's internals.
                    let interface = self.random.any(plan.of_kind(Kind::Interface)).filter(|_| !plan.is_fragile);
                    interface.map_or("Node".to_owned(), |interface| plan.nested_name(interface, "."))
                }
                "e" => an_enum.clone(),
                "k" => self.random.pick(&CONSTANTS).to_owned(),
                "E" => {
                    let value = self.random.pick(&["$k", "$k", "$k", "values()[$n % 3]"]);
                    format!("{an_enum}.{}", self.fill(value, scope))
                }
                "w" => {
                    let field = self.field(scope, |ty, storage| ty == Type::Int && storage == Storage::Mutable);
                    field.unwrap_or("Support.trace".to_owned())
                }
                _ => self.expression(type_of(letter), scope),
            };
            text += rest;
        }
        text
    }
}

fn type_of(letter: &str) -> Type {
    match letter {
        "i" => Type::Int,
        "l" => Type::Long,
        "d" => Type::Double,
        "b" => Type::Boolean,
        "c" => Type::Char,
        "s" => Type::String,
        "I" => Type::Boxed,
        "A" => Type::Array,
        "L" => Type::List,
        "M" => Type::Map,
        "T" => Type::Atomic,
        "N" => Type::Node,
        _ => panic!("no placeholder is called ${letter}"),
    }
}
