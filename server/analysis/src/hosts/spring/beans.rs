//! The beans that are defined so far, and Spring Boot's conditions on them (`OnBeanCondition`).

use model::{Annotated, Annotation, Class, Method, Name, descriptor};

use super::{Container, Truth};
use crate::hosts::annotations::named_classes;

pub(super) struct Bean {
    pub names: Vec<String>,
    /// The declared type, with all its supertypes.
    pub types: Vec<Name>,
    pub is_conditional: bool,
    /// The workspace declares it.
    pub is_own: bool,
}

/// One type or name that a condition asks about.
enum Wanted {
    Type(Name),
    Named(String),
    /// An annotation or a type with arguments, which beans are not searched for.
    Other,
}

impl Container<'_> {
    /// `@ConditionalOnBean`. Code may define beans that no annotation shows, so only a missing type rules one out.
    pub(super) fn has_beans(&self, condition: &Annotation, bean_type: Option<Name>) -> Truth {
        Truth::all(wanted_by(condition, bean_type).iter().map(|wanted| match wanted {
            _ if self.beans_for(wanted, condition).any(|bean| !bean.is_conditional) => Truth::Yes,
            Wanted::Type(class) => self.is_loadable(*class).min(Truth::Unknown),
            _ => Truth::Unknown,
        }))
    }

    /// `@ConditionalOnSingleCandidate`. Among several beans, one may be the primary one.
    pub(super) fn has_single_bean(&self, condition: &Annotation, bean_type: Option<Name>) -> Truth {
        let is_ambiguous = |wanted| self.beans_for(wanted, condition).filter(|bean| !bean.is_conditional).count() > 1;
        if wanted_by(condition, bean_type).iter().any(is_ambiguous) {
            return Truth::Unknown;
        }
        self.has_beans(condition, bean_type)
    }

    /// `@ConditionalOnMissingBean`, which marks a default. It holds unless a bean is known to come first.
    pub(super) fn lacks_beans(&self, condition: &Annotation, bean_type: Option<Name>) -> Truth {
        let wanted = wanted_by(condition, bean_type);
        let rivals = wanted.iter().flat_map(|wanted| self.beans_for(wanted, condition));
        Truth::all(rivals.map(|bean| match bean {
            Bean { is_conditional: false, .. } => Truth::No,
            Bean { is_own: true, .. } => Truth::Unknown,
            _ => Truth::Yes,
        }))
    }

    /// Whether the name of one of the workspace's beans starts so.
    pub(super) fn has_own_bean_named(&self, prefix: &str) -> bool {
        self.beans.iter().any(|bean| bean.is_own && bean.names.iter().any(|name| name.starts_with(prefix)))
    }

    fn beans_for<'a>(&'a self, wanted: &'a Wanted, condition: &Annotation) -> impl Iterator<Item = &'a Bean> + use<'a> {
        let ignored = named_classes(condition, &["ignored", "ignoredType"]);
        self.beans.iter().filter(move |bean| match wanted {
            Wanted::Type(class) => bean.types.contains(class) && !ignored.iter().any(|it| bean.types.contains(it)),
            Wanted::Named(name) => bean.names.contains(name),
            Wanted::Other => false,
        })
    }
}

/// A condition that names nothing is about the result of its method.
fn wanted_by(condition: &Annotation, bean_type: Option<Name>) -> Vec<Wanted> {
    let mut wanted: Vec<_> = named_classes(condition, &["value", "type"]).into_iter().map(Wanted::Type).collect();
    wanted.extend(condition.strings("name").into_iter().map(Wanted::Named));
    wanted.extend(condition.values("annotation").iter().map(|_| Wanted::Other));
    if wanted.is_empty() {
        wanted.push(bean_type.map_or(Wanted::Other, Wanted::Type));
    }
    wanted
}

/// The class that a method gives, unless that has type arguments.
pub(super) fn plain_result(class: &Class, method: &Method) -> Option<Name> {
    let signature = class.signature(Annotated::Method(class.method_index(method.name, method.descriptor)?));
    let has_arguments = signature.is_some_and(|signature| descriptor::result(&signature).contains("<L"));
    descriptor::class_name(descriptor::result(&method.descriptor)).filter(|_| !has_arguments)
}
