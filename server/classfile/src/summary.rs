//! A class file's declarations as a [`Class`].

use std::sync::Arc;

use model::ir::Body;
use model::{Annotated, Annotation, Bodies, Class, Field, Flags, Method, Name, Nesting, Origin, Span};

use crate::error::Result;
use crate::raw::{Attributes, ClassFile, Member, Reader};
use crate::{annotations, lower, mentions};

/// The bits that JVMS 4.1 gives a meaning, but for `ACC_SUPER`, which every class now has.
const CLASS_FLAGS: Flags = Flags::from_bits_retain(0xf611);

/// Reads the declarations and leaves the bodies for later. It checks the file's structure and the names that it
/// reads; a malformed optional attribute counts as absent.
pub fn read(bytes: Arc<[u8]>, origin: Origin) -> Result<Class> {
    let file = ClassFile::parse(bytes)?;
    let pool = &file.pool;
    let name = pool.class(file.this_class)?;
    let methods = file.methods.iter().map(|member| method(&file, member)).collect::<Result<Vec<_>>>()?;
    let span = methods.iter().map(|method| method.span).filter(|span| span.start != 0).min().unwrap_or_default();
    let since = |release, name| file.attributes().named(name).filter(|_| file.since(release));
    let classes = |table: Option<Reader>| table.and_then(|mut table| pool.classes(&mut table).ok()).unwrap_or_default();
    let (nesting, member_classes) = nesting(&file).unwrap_or_default();
    Ok(Class {
        name,
        origin,
        flags: (file.flags & CLASS_FLAGS) | synthetic(file.attributes()),
        version: Some(file.major),
        uses_preview: file.since(12) && file.minor == u16::MAX,
        superclass: pool.optional_class(file.superclass)?,
        interfaces: file.interfaces.iter().map(|&index| pool.class(index)).collect::<Result<_>>()?,
        fields: file.fields.iter().map(|member| field(&file, member)).collect::<Result<_>>()?,
        methods,
        nesting,
        member_classes,
        nest_host: since(11, "NestHost").and_then(|mut host| pool.class(host.u16().ok()?).ok()),
        nest_members: classes(since(11, "NestMembers")),
        permitted_subclasses: classes(since(17, "PermittedSubclasses")),
        initializers: Vec::new(),
        incomplete: false,
        fields_by_name: Default::default(),
        methods_by_name: Default::default(),
        may_gain_members: false,
        gains_methods: false,
        span,
        extent: span,
        bodies: Box::new(file),
        memo: Default::default(),
        identity: model::ClassIdentity::fresh(),
    })
}

impl Bodies for ClassFile {
    fn lower(&self, _: &Class, method: usize) -> Option<Body> {
        lower::lower(self, self.methods.get(method)?)
    }

    fn annotations(&self, target: Annotated) -> Vec<Annotation> {
        annotations::read(self, target)
    }

    fn signature(&self, target: Annotated) -> Option<Name> {
        self.pool.name(self.attributes_on(target)?.named("Signature")?.u16().ok()?).ok()
    }

    fn may_mention(&self, _: &Class, method: Option<usize>, names: &[Name]) -> bool {
        match method.and_then(|method| self.methods.get(method)) {
            Some(method) => mentions::in_method(self, method, names),
            None => mentions::in_class(self, names),
        }
    }
}

fn field(file: &ClassFile, member: &Member) -> Result<Field> {
    let (pool, attributes) = (&file.pool, file.attributes_of(member));
    Ok(Field {
        name: pool.name(member.name)?,
        descriptor: pool.name(member.descriptor)?,
        flags: member.flags | synthetic(attributes.clone()),
        constant: attributes.named("ConstantValue").and_then(|mut value| pool.constant(value.u16().ok()?)),
        may_be_constant: false,
        span: Span::default(),
    })
}

fn method(file: &ClassFile, member: &Member) -> Result<Method> {
    let (pool, attributes) = (&file.pool, file.attributes_of(member));
    let flags = member.flags | synthetic(attributes);
    let mut method = Method::new(pool.name(member.name)?, pool.name(member.descriptor)?, flags);
    method.span = Span::line(file.code(member)?.map_or(0, |code| code.first_line()));
    method.extent = method.span;
    Ok(method)
}

/// Before Java 5, an attribute stood for the flag.
fn synthetic(attributes: Attributes) -> Flags {
    attributes.named("Synthetic").map_or(Flags::empty(), |_| Flags::SYNTHETIC)
}

/// Where the class is declared, and the member classes that it declares.
fn nesting(file: &ClassFile) -> Result<(Nesting, Vec<Name>)> {
    let (mut nesting, mut members) = (Nesting::TopLevel, Vec::new());
    let Some(mut table) = file.attributes().named("InnerClasses") else { return Ok((nesting, members)) };
    let pool = &file.pool;
    let spelling = |class| pool.utf8(pool.class_name_index(class)?);
    let this = spelling(file.this_class)?;
    for [inner, outer, simple_name, flags] in table.table()? {
        let is_member = outer != 0 && simple_name != 0;
        if spelling(inner)? != this {
            if is_member && spelling(outer)? == this {
                members.push(pool.class(inner)?);
            }
        } else if is_member {
            let flags = Flags::from_bits_retain(flags);
            nesting = Nesting::Member { outer: pool.class(outer)?, simple_name: pool.name(simple_name)?, flags };
        } else {
            let enclosing = file.attributes().named("EnclosingMethod").map_or(Ok(outer), |mut method| method.u16())?;
            nesting = match pool.optional_class(enclosing)? {
                None => Nesting::TopLevel,
                Some(outer) if simple_name == 0 => Nesting::Anonymous { outer },
                Some(outer) => Nesting::Local { outer, simple_name: pool.name(simple_name)? },
            };
        }
    }
    Ok((nesting, members))
}
