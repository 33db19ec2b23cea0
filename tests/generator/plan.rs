//! Which classes a program has and what they declare. Every name is unique in the program.

use super::random::Random;

/// Code calls only what has a lower rank, so every program ends. Static initializers run once and need no rank.
pub type Rank = usize;

/// That of every implementation of `Node.value` and of every `Support.pick`.
pub const VIRTUAL: Rank = 1;
pub const CONSTRUCTOR: Rank = 2;
pub const UNRANKED: Rank = 4;

/// The constants of every enum.
pub const CONSTANTS: [&str; 3] = ["RED", "GREEN", "BLUE"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Int,
    Long,
    Double,
    Boolean,
    Char,
    String,
    Boxed,
    Array,
    List,
    Map,
    Atomic,
    Node,
}

impl Type {
    const CONSTANT: [Type; 6] = [Type::Int, Type::Long, Type::Double, Type::Boolean, Type::Char, Type::String];
    const OTHER: [Type; 6] = [Type::Boxed, Type::Array, Type::List, Type::Map, Type::Atomic, Type::Node];

    pub fn random(random: &mut Random) -> Type {
        match random.within(0..10) {
            0..4 => Type::Int,
            4..7 => random.pick(&Type::CONSTANT),
            _ => random.pick(&Type::OTHER),
        }
    }

    pub fn is_nullable(self) -> bool {
        self == Type::String || Type::OTHER.contains(&self)
    }

    pub fn java(self) -> &'static str {
        match self {
            Type::Int => "int",
            Type::Long => "long",
            Type::Double => "double",
            Type::Boolean => "boolean",
            Type::Char => "char",
            Type::String => "String",
            Type::Boxed => "Integer",
            Type::Array => "int[]",
            Type::List => "List<Integer>",
            Type::Map => "Map<String, Integer>",
            Type::Atomic => "AtomicInteger",
            Type::Node => "Node",
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Class,
    Interface,
    Enum,
    Record,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    /// Final, with a constant expression. In a cycle of such fields it is no constant after all.
    Constant,
    Final,
    /// Final, and assigned in a `static` block.
    Blank,
    Mutable,
}

/// A static field.
pub struct Field {
    pub name: String,
    pub owner: usize,
    pub ty: Type,
    pub storage: Storage,
}

/// A static method that takes an `int`.
pub struct Method {
    pub name: String,
    pub owner: usize,
    pub result: Type,
    pub rank: Rank,
}

/// Its outer class and its supertypes come before it in the plan.
pub struct Class {
    pub name: String,
    pub kind: Kind,
    pub outer: Option<usize>,
    pub superclass: Option<usize>,
    pub interfaces: Vec<usize>,
    /// The class whose static members its file imports.
    pub imports: Option<usize>,
}

pub struct Plan {
    pub package: String,
    pub classes: Vec<Class>,
    /// In source order within each class.
    pub fields: Vec<Field>,
    pub methods: Vec<Method>,
    /// Whether initializers may throw.
    pub is_fragile: bool,
}

impl Plan {
    pub fn new(package: String, random: &mut Random) -> Plan {
        let is_fragile = random.percent(30);
        let mut plan = Plan { package, classes: Vec::new(), fields: Vec::new(), methods: Vec::new(), is_fragile };
        let count = random.within(4..14);
        let an_enum = random.within(1..count);
        for index in 0..count {
            let kind = match random.within(0..10) {
                _ if index == an_enum => Kind::Enum,
                0..5 => Kind::Class,
                5..8 => Kind::Interface,
                8 => Kind::Enum,
                _ => Kind::Record,
            };
            plan.add_class(kind, count, random);
            plan.add_members(random);
        }
        plan
    }

    fn add_class(&mut self, kind: Kind, count: usize, random: &mut Random) {
        let index = self.classes.len();
        let letter = match kind {
            Kind::Class => 'C',
            Kind::Interface => 'I',
            Kind::Enum => 'E',
            Kind::Record => 'R',
        };
        // An interface that is initialized before an enum finds none of its constants.
        let share_of_interfaces = if kind == Kind::Enum && !self.is_fragile { 0 } else { 40 };
        let class = Class {
            name: format!("{letter}{index}"),
            kind,
            outer: random.any(0..index).filter(|_| random.percent(30)),
            superclass: random.any(self.of_kind(Kind::Class)).filter(|_| kind == Kind::Class && random.percent(70)),
            interfaces: self.of_kind(Kind::Interface).rev().filter(|_| random.percent(share_of_interfaces)).collect(),
            imports: random.any(0..count).filter(|_| random.percent(25)),
        };
        self.classes.push(class);
    }

    fn add_members(&mut self, random: &mut Random) {
        let owner = self.classes.len() - 1;
        let storages =
            [Storage::Constant, Storage::Final, Storage::Final, Storage::Blank, Storage::Mutable, Storage::Mutable];
        let storages = if self.classes[owner].kind == Kind::Interface { &storages[..3] } else { &storages };
        for _ in 0..random.within(0..5) {
            let storage = random.pick(storages);
            let ty = if storage == Storage::Constant { random.pick(&Type::CONSTANT) } else { Type::random(random) };
            self.fields.push(Field { name: format!("f{}", self.fields.len()), owner, ty, storage });
        }
        for _ in 0..random.within(0..3) {
            let (result, rank) = (Type::random(random), random.within(0..UNRANKED));
            self.methods.push(Method { name: format!("m{}", self.methods.len()), owner, result, rank });
        }
    }

    pub fn of_kind(&self, kind: Kind) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.classes.len()).filter(move |&class| self.classes[class].kind == kind)
    }

    /// The class, then the classes around it.
    pub fn enclosing(&self, class: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(class), |&class| self.classes[class].outer)
    }

    /// The class's name within the package. The separator is `.` in source and `$` in a binary name.
    pub fn nested_name(&self, class: usize, separator: &str) -> String {
        let mut names: Vec<&str> = self.enclosing(class).map(|class| self.classes[class].name.as_str()).collect();
        names.reverse();
        names.join(separator)
    }

    pub fn is_subtype(&self, class: usize, ancestor: usize) -> bool {
        let Class { superclass, interfaces, .. } = &self.classes[class];
        class == ancestor || superclass.iter().chain(interfaces).any(|&parent| self.is_subtype(parent, ancestor))
    }
}
