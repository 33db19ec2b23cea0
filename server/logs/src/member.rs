//! A field or method, as the messages of the various JDKs spell it.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    /// Before JDK 21, a `NoSuchFieldError` gives only the field's name.
    pub class: Option<String>,
    pub name: String,
    pub descriptor: Option<String>,
}

impl Member {
    /// Reads `p.C.m(I)V`, `'void p.C.m(int)'` and `p.C: method 'void <init>(int)' not found`. What stands before
    /// them is ignored.
    pub(crate) fn method(text: &str) -> Option<Member> {
        let (before, after) = text.split_once('(')?;
        let mut words = before.rsplit([' ', '\'']);
        let qualified = words.next()?.replace('/', ".");
        let (class, name) = match qualified.rsplit_once('.') {
            Some((class, name)) => (Some(class), name),
            None => (before.split_once(": method ").and_then(|(class, _)| class.rsplit(' ').next()), &*qualified),
        };
        // Surefire cuts a long message short.
        let descriptor = after.split_once(')').and_then(|(parameters, rest)| {
            let result = rest.split([' ', '\'']).next().unwrap_or_default();
            if result.starts_with(|first: char| first == '[' || first.is_ascii_uppercase()) {
                let result = result.split_inclusive(';').next()?;
                return (!result.ends_with("...")).then(|| format!("({parameters}){}", result.trim_end_matches('.')));
            }
            let parameters: String = parameters.split(',').map(|each| descriptor_of(each.trim())).collect();
            Some(format!("({parameters}){}", descriptor_of(words.next().filter(|result| !result.is_empty())?)))
        });
        (!name.is_empty()).then(|| Member { class: class.map(str::to_owned), name: name.to_owned(), descriptor })
    }

    /// Reads `size` and `Class p.C does not have member field 'int size'`.
    pub(crate) fn field(text: &str) -> Option<Member> {
        let Some((class, field)) = text.split_once(" does not have member field '") else {
            let name = text.split_whitespace().next()?;
            return Some(Member::qualified(name.trim_end_matches(['.', ',', ';'])));
        };
        let (kind, name) = field.split('\'').next()?.split_once(' ')?;
        let class = class.rsplit(' ').next().map(str::to_owned);
        Some(Member { class, name: name.to_owned(), descriptor: Some(descriptor_of(kind)) })
    }

    /// Reads `p.C.size`, or a name alone.
    pub(crate) fn qualified(text: &str) -> Member {
        let (class, name) = text.rsplit_once('.').map_or((None, text), |(class, name)| (Some(class.to_owned()), name));
        Member { class, name: name.to_owned(), descriptor: None }
    }
}

/// `java.lang.String[]` gives `[Ljava/lang/String;`.
fn descriptor_of(java_type: &str) -> String {
    let element = java_type.trim_end_matches("[]");
    let dimensions = "[".repeat((java_type.len() - element.len()) / 2);
    let letter = match element {
        "" => "",
        "void" => "V",
        "boolean" => "Z",
        "byte" => "B",
        "char" => "C",
        "short" => "S",
        "int" => "I",
        "long" => "J",
        "float" => "F",
        "double" => "D",
        class => return format!("{dimensions}L{};", class.replace('.', "/")),
    };
    dimensions + letter
}
