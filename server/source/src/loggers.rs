//! The static field that Lombok adds for `@Slf4j` and its other logger annotations.

use model::{Constant, Flags, Name, Span, name};
use syntax::ast::{self, Deferred, ElementValue, Expr, ExprKind, Ident, Import, ImportKind, Literal, Member, TypeDecl};

use crate::file::joined;

/// What the factory is given, unless the annotation has a `topic`.
#[derive(Clone, Copy)]
enum Argument {
    Class,
    ClassName,
    Nothing,
}

pub(crate) struct Framework {
    annotation: &'static str,
    logger: &'static str,
    factory: &'static str,
    method: &'static str,
    argument: Argument,
}

/// As `lombok.core.handlers.LoggingFramework` declares them.
const FRAMEWORKS: [Framework; 8] = [
    Framework {
        annotation: "lombok.extern.slf4j.Slf4j",
        logger: "org.slf4j.Logger",
        factory: "org.slf4j.LoggerFactory",
        method: "getLogger",
        argument: Argument::Class,
    },
    Framework {
        annotation: "lombok.extern.slf4j.XSlf4j",
        logger: "org.slf4j.ext.XLogger",
        factory: "org.slf4j.ext.XLoggerFactory",
        method: "getXLogger",
        argument: Argument::Class,
    },
    Framework {
        annotation: "lombok.extern.java.Log",
        logger: "java.util.logging.Logger",
        factory: "java.util.logging.Logger",
        method: "getLogger",
        argument: Argument::ClassName,
    },
    Framework {
        annotation: "lombok.extern.log4j.Log4j",
        logger: "org.apache.log4j.Logger",
        factory: "org.apache.log4j.Logger",
        method: "getLogger",
        argument: Argument::Class,
    },
    Framework {
        annotation: "lombok.extern.log4j.Log4j2",
        logger: "org.apache.logging.log4j.Logger",
        factory: "org.apache.logging.log4j.LogManager",
        method: "getLogger",
        argument: Argument::Class,
    },
    Framework {
        annotation: "lombok.extern.apachecommons.CommonsLog",
        logger: "org.apache.commons.logging.Log",
        factory: "org.apache.commons.logging.LogFactory",
        method: "getLog",
        argument: Argument::Class,
    },
    Framework {
        annotation: "lombok.extern.jbosslog.JBossLog",
        logger: "org.jboss.logging.Logger",
        factory: "org.jboss.logging.Logger",
        method: "getLogger",
        argument: Argument::Class,
    },
    Framework {
        annotation: "lombok.extern.flogger.Flogger",
        logger: "com.google.common.flogger.FluentLogger",
        factory: "com.google.common.flogger.FluentLogger",
        method: "forEnclosingClass",
        argument: Argument::Nothing,
    },
];

/// The initializer of a logger field, which has no text in the file. The field is the first member of its class.
pub(crate) struct Logger {
    pub initializer: Expr,
    pub framework: &'static Framework,
}

impl Framework {
    /// Whether a logger's initializer holds one of these member or simple class names.
    pub fn mentions(&self, names: &[Name]) -> bool {
        let mut held = self.factory.split('.').chain([self.method, "getName", "log"]);
        held.any(|word| names.iter().any(|name| *name == word))
    }
}

/// Gives a class the field that its annotation asks for. All of the field's syntax has the annotation's span.
pub(crate) fn add_field(class: &mut TypeDecl, imports: &[Import], text: &str) -> Option<Logger> {
    let mut annotations = class.modifiers.annotations.iter();
    let (span, framework) = annotations.find_map(|each| Some((each.span, framework_of(each, imports)?)))?;
    let is_taken = |member: &Member| matches!(member, Member::Field(field) if field.name.name == "log");
    if class.body.members.iter().any(is_taken) {
        return None;
    }
    let elements = syntax::parse_annotation(text, span).unwrap_or_default();
    let written = |name: &str| match &elements.iter().find(|element| element.name == name)?.value {
        ElementValue::Expr(value) => Some(value),
        _ => None,
    };
    let flags = access(written("access"))? | Flags::STATIC | Flags::FINAL;
    let at = Syntax { span };
    let literal = at.expr(ExprKind::ClassLiteral(Box::new(at.ty(&class.name.name))));
    let no_topic = ExprKind::Literal(Literal::Constant(Constant::string("")));
    let arguments = match (written("topic").filter(|topic| topic.kind != no_topic), framework.argument) {
        (_, Argument::Nothing) => Vec::new(),
        (Some(topic), _) => vec![topic.clone()],
        (None, Argument::Class) => vec![literal],
        (None, Argument::ClassName) => vec![at.call(literal, "getName", Vec::new())],
    };
    let factory = at.expr(ExprKind::Type(Box::new(at.ty(framework.factory))));
    let field = ast::FieldDecl {
        modifiers: ast::Modifiers { flags, ..ast::Modifiers::default() },
        ty: at.ty(framework.logger),
        name: Ident { name: name!("log"), span },
        initializer: Some(Deferred { span, ..Deferred::default() }),
        span,
    };
    class.body.members.insert(0, Member::Field(field));
    Some(Logger { initializer: at.call(factory, framework.method, arguments), framework })
}

/// Lombok runs before names are bound, and so goes by the imports alone.
fn framework_of(annotation: &ast::Annotation, imports: &[Import]) -> Option<&'static Framework> {
    let last = annotation.name.last()?.name;
    let framework = FRAMEWORKS.iter().find(|it| it.annotation.rsplit('.').next() == Some(last.as_str()))?;
    let is_it = |path: &[Ident]| joined(path, ".") == framework.annotation;
    if annotation.name.len() > 1 {
        return is_it(&annotation.name).then_some(framework);
    }
    let of_kind = |kind| imports.iter().filter(move |import| import.kind == kind).map(|import| &import.path);
    let is_imported = match of_kind(ImportKind::Type).find(|path| path.last().is_some_and(|it| it.name == last)) {
        Some(path) => is_it(path),
        None => of_kind(ImportKind::TypeOnDemand).any(|package| is_it(&[&package[..], &annotation.name].concat())),
    };
    is_imported.then_some(framework)
}

/// The flag for an `AccessLevel`. `NONE` asks for no field.
fn access(level: Option<&Expr>) -> Option<Flags> {
    let Some(ExprKind::Name(level) | ExprKind::Select { name: level, .. }) = level.map(|level| &level.kind) else {
        return Some(Flags::PRIVATE);
    };
    match level.name.as_str() {
        "NONE" => None,
        "PUBLIC" => Some(Flags::PUBLIC),
        "PROTECTED" => Some(Flags::PROTECTED),
        "PACKAGE" | "MODULE" => Some(Flags::empty()),
        _ => Some(Flags::PRIVATE),
    }
}

/// Makes syntax that lies at one span.
struct Syntax {
    span: Span,
}

impl Syntax {
    fn ident(&self, name: &str) -> Ident {
        Ident { name: Name::new(name), span: self.span }
    }

    fn expr(&self, kind: ExprKind) -> Expr {
        Expr { kind, span: self.span }
    }

    fn ty(&self, dotted: &str) -> ast::Type {
        let segments = dotted.split('.').map(|part| ast::Segment { name: self.ident(part), arguments: Box::default() });
        ast::Type::Named(segments.collect(), self.span)
    }

    fn call(&self, target: Expr, method: &str, arguments: Vec<Expr>) -> Expr {
        let call = ast::Call { target: Some(target), type_arguments: Vec::new(), name: self.ident(method), arguments };
        self.expr(ExprKind::Call(Box::new(call)))
    }
}
