//! Reads descriptors and generic signatures (JVMS 4.3 and 4.7.9.1). A malformed one gives `None`.

use model::Name;

use super::{ClassId, Definition, MethodId, Signature};
use crate::Binder;
use crate::types::{ALL_PRIMITIVES, PrimitiveExt, Type, TypeVariable};

/// An array has at most 255 dimensions, and real type arguments nest far less.
const MAX_NESTING: u32 = 300;

#[derive(Clone, Copy)]
pub(super) struct SignatureReader<'a> {
    binder: &'a Binder,
    class: ClassId,
    method: Option<u32>,
    rest: &'static str,
}

impl<'a> SignatureReader<'a> {
    /// For a descriptor or a field's signature in `class`.
    pub fn new(binder: &'a Binder, class: ClassId, text: Name) -> Self {
        SignatureReader { binder, class, method: None, rest: text.as_str() }
    }

    pub fn of_class(binder: &'a Binder, class: ClassId) -> Option<Self> {
        let Definition::Binary(binary) = &binder.symbol(class).definition else { return None };
        Some(Self::new(binder, class, binary.signature(model::Annotated::Class)?))
    }

    pub fn of_method(binder: &'a Binder, method: MethodId) -> Option<Self> {
        let text = binder.binary_method_signature(method)?;
        Some(SignatureReader { method: Some(method.index), ..Self::new(binder, method.class, text) })
    }

    /// The names of the leading type parameters. This loads no class.
    pub fn parameter_names(&self) -> Vec<&'static str> {
        let mut names = Vec::new();
        let Some(text) = self.rest.strip_prefix('<') else { return names };
        let (mut depth, mut start) = (0, Some(0));
        for (offset, byte) in text.bytes().enumerate() {
            match byte {
                b'<' => depth += 1,
                b'>' if depth == 0 => break,
                b'>' => depth -= 1,
                b';' if depth == 0 => start = Some(offset + 1),
                b':' => names.extend(start.take().filter(|&start| start < offset).map(|start| &text[start..offset])),
                _ => {}
            }
        }
        names
    }

    pub fn bounds(&mut self) -> Option<Vec<Type>> {
        let mut bounds = Vec::new();
        if self.eat('<') {
            while !self.eat('>') {
                self.until(&[':'])?;
                let mut components = Vec::new();
                while self.eat(':') {
                    if !self.rest.starts_with(':') {
                        components.push(self.ty()?);
                    }
                }
                bounds.push(Type::intersection(components));
            }
        }
        Some(bounds)
    }

    pub fn supertypes(mut self) -> Option<Vec<Type>> {
        self.bounds()?;
        let mut types = Vec::new();
        while !self.rest.is_empty() {
            types.push(self.ty()?);
        }
        Some(types)
    }

    pub fn signature(mut self) -> Option<Signature> {
        self.bounds()?;
        self.eat('(').then_some(())?;
        let mut parameters = Vec::new();
        while !self.eat(')') {
            parameters.push(self.ty()?);
        }
        Some(Signature { parameters, result: self.ty()? })
    }

    pub fn ty(&mut self) -> Option<Type> {
        self.nested_type(0)
    }

    fn nested_type(&mut self, depth: u32) -> Option<Type> {
        let (letter, rest) = self.rest.split_at_checked(1).filter(|_| depth < MAX_NESTING)?;
        self.rest = rest;
        Some(match letter {
            "[" => Type::array(self.nested_type(depth + 1)?),
            "*" => Type::wildcard(None, None),
            "+" => Type::wildcard(Some(self.nested_type(depth + 1)?), None),
            "-" => Type::wildcard(None, Some(self.nested_type(depth + 1)?)),
            "L" => self.class_type(depth)?,
            "T" => {
                let name = self.until(&[';'])?;
                self.eat(';');
                self.variable(name).map_or_else(|| self.binder.object(), Type::Variable)
            }
            _ => Type::Primitive(ALL_PRIMITIVES.into_iter().find(|it| letter.as_bytes() == [it.letter()])?),
        })
    }

    fn class_type(&mut self, depth: u32) -> Option<Type> {
        let mut name = String::new();
        let mut arguments = Vec::new();
        loop {
            name += self.until(&['<', '.', ';'])?;
            if self.eat('<') {
                let outer = std::mem::take(&mut arguments);
                while !self.eat('>') {
                    arguments.push(self.nested_type(depth + 1)?);
                }
                arguments.extend(outer);
            }
            if !self.eat('.') {
                self.eat(';').then_some(())?;
                return Some(self.binder.parameterized(self.binder.class_named(Name::new(&name)), arguments));
            }
            name.push('$');
        }
    }

    fn variable(&self, name: &str) -> Option<TypeVariable> {
        let binder = self.binder;
        let method = self.method.and_then(|index| Self::of_method(binder, MethodId { class: self.class, index }));
        let classes = std::iter::successors(Some(self.class), |&class| binder.inner_member_of(class));
        method.into_iter().chain(classes.filter_map(|class| Self::of_class(binder, class))).find_map(|owner| {
            let index = owner.parameter_names().iter().position(|declared| *declared == name)? as u32;
            Some(TypeVariable { class: owner.class, method: owner.method, index })
        })
    }

    fn eat(&mut self, expected: char) -> bool {
        self.rest.strip_prefix(expected).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, ends: &[char]) -> Option<&'static str> {
        let (text, rest) = self.rest.split_at(self.rest.find(ends)?);
        self.rest = rest;
        Some(text)
    }
}
