//! Field and method descriptors (JVMS 4.3). Malformed ones give short results and never panic.

use crate::Name;

/// The descriptor of each parameter of a method descriptor.
pub fn parameters(descriptor: &str) -> impl Iterator<Item = &str> {
    let mut rest = descriptor.get(1..).unwrap_or("");
    std::iter::from_fn(move || {
        let dimensions = rest.bytes().take_while(|&byte| byte == b'[').count();
        let length = match rest.as_bytes().get(dimensions)? {
            b')' => return None,
            b'L' => rest.find(';')? + 1,
            _ => dimensions + 1,
        };
        let (parameter, tail) = rest.split_at_checked(length)?;
        rest = tail;
        Some(parameter)
    })
}

/// The descriptor of a method's result.
pub fn result(descriptor: &str) -> &str {
    descriptor.rsplit_once(')').map_or("V", |(_, result)| result)
}

pub fn is_reference(descriptor: &str) -> bool {
    descriptor.starts_with(['L', '['])
}

/// The class or array name for a reference type's descriptor.
pub fn class_name(descriptor: &str) -> Option<Name> {
    match descriptor.strip_prefix('L') {
        Some(name) => name.strip_suffix(';').map(Name::new),
        None => descriptor.starts_with('[').then(|| Name::new(descriptor)),
    }
}

/// The descriptor for a class or array name.
pub fn of_class(name: &str) -> String {
    if name.starts_with('[') { name.to_owned() } else { format!("L{name};") }
}

/// The class that a type descriptor mentions, looking through array dimensions.
pub fn element_class(descriptor: &str) -> Option<Name> {
    class_name(descriptor.trim_start_matches('['))
}

/// Each primitive type's descriptor, keyword and box class.
pub const PRIMITIVES: [(u8, &str, &str); 9] = [
    (b'Z', "boolean", "java/lang/Boolean"),
    (b'B', "byte", "java/lang/Byte"),
    (b'C', "char", "java/lang/Character"),
    (b'S', "short", "java/lang/Short"),
    (b'I', "int", "java/lang/Integer"),
    (b'J', "long", "java/lang/Long"),
    (b'F', "float", "java/lang/Float"),
    (b'D', "double", "java/lang/Double"),
    (b'V', "void", "java/lang/Void"),
];

/// A type descriptor as Java source writes it, without the package: `String[]`.
pub fn display(descriptor: &str) -> String {
    let element = descriptor.trim_start_matches('[');
    let primitive = PRIMITIVES.iter().find(|(letter, ..)| element.as_bytes() == [*letter]);
    let name = primitive.map(|(_, keyword, _)| *keyword).or_else(|| class_name(element).map(Name::unqualified));
    name.unwrap_or(element).to_owned() + &"[]".repeat(descriptor.len() - element.len())
}

/// The classes that a field's or a method's descriptor names, as themselves or as the elements of arrays.
pub fn classes(descriptor: &str) -> impl Iterator<Item = Name> {
    let is_method = descriptor.starts_with('(');
    let parameters = is_method.then(|| parameters(descriptor)).into_iter().flatten();
    parameters.chain([if is_method { result(descriptor) } else { descriptor }]).filter_map(element_class)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_a_method_descriptor() {
        let descriptor = "(I[[Lp/L;J)[Z";
        assert_eq!(parameters(descriptor).map(display).collect::<Vec<_>>(), ["int", "L[][]", "long"]);
        assert_eq!(result(descriptor), "[Z");
        assert_eq!(parameters("(Lp/Cut").count(), 0);
    }
}
