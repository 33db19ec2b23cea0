//! Writes the files of a program: the planned classes, `Node`, `Support` and `Main`.

use super::code::{Scope, Writer};
use super::plan::{CONSTANTS, CONSTRUCTOR, Class, Kind, Storage, Type, UNRANKED, VIRTUAL};
use super::templates;

const IMPORTS: &str = "\
import java.util.*;
import java.util.concurrent.atomic.*;
import java.util.function.*;
import java.util.stream.*;
";

impl Writer<'_> {
    pub fn files(&mut self) -> Vec<(String, String)> {
        let plan = self.plan;
        let mut files = vec![
            ("Main", self.main()),
            ("Node", "interface Node {\nint value(int x);\n}\n".to_owned()),
            ("Support", self.support()),
        ];
        for (index, class) in plan.classes.iter().enumerate().filter(|(_, class)| class.outer.is_none()) {
            let import =
                class.imports.map(|of| format!("import static {}.{}.*;\n", plan.package, plan.nested_name(of, ".")));
            files.push((&class.name, import.unwrap_or_default() + &self.class(index)));
        }
        let file = |(name, text): (&str, String)| {
            (format!("{name}.java"), format!("package {};\n\n{IMPORTS}\n{}", plan.package, indent(&text)))
        };
        files.into_iter().map(file).collect()
    }

    /// Each step of `main` leaves its result, or the name of what it threw, in a field.
    fn main(&mut self) -> String {
        let (mut fields, mut steps) = (String::new(), String::new());
        for step in 0..self.random.within(4..10) {
            let mut scope = Scope { depth: 3, ..Scope::new(None, UNRANKED) };
            let statements = self.statements(1, &mut scope);
            let ty = self.random.pick(&[Type::Int, Type::Int, Type::Int, Type::String, Type::Boolean, Type::Long]);
            let value = self.expression(ty, &scope);
            fields += &format!("static {} result{step};\nstatic String thrown{step};\n", ty.java());
            steps += &format!(
                "try {{\n{statements}result{step} = {value};\n}} catch (RuntimeException | Error e) {{\n\
                 thrown{step} = e.getClass().getName();\n}}\n"
            );
        }
        format!("public class Main {{\n{fields}public static void main(String[] args) {{\n{steps}}}\n}}\n")
    }

    fn support(&mut self) -> String {
        let mut overloads = vec!["Object a", self.random.pick(templates::VARARGS)];
        overloads.extend(templates::OVERLOADS.iter().filter(|_| self.random.percent(40)));
        let scope = Scope { depth: 0, ..Scope::new(None, VIRTUAL) };
        let methods = overloads.iter().enumerate().map(|(index, parameters)| {
            self.fill(&format!("static int pick({parameters}) {{ return mark({index}) + $i; }}\n"), &scope)
        });
        format!("final class Support {{\n{}\n{}}}\n", templates::SUPPORT, methods.collect::<String>())
    }

    fn class(&mut self, index: usize) -> String {
        let plan = self.plan;
        let mut text = self.header(&plan.classes[index]) + " {\n";
        if plan.classes[index].kind == Kind::Enum {
            text += &self.enum_constants(index);
        }
        text += &self.static_initializers(index);
        text += &self.instance_members(index);
        for method in plan.methods.iter().filter(|method| method.owner == index) {
            let body = self.body(method.result, Scope::new(Some(index), method.rank));
            text += &format!("static {} {}(int x) {body}", method.result.java(), method.name);
        }
        for nested in (0..plan.classes.len()).filter(|&nested| plan.classes[nested].outer == Some(index)) {
            text += &format!("static {}", self.class(nested));
        }
        text + "}\n"
    }

    fn header(&self, class: &Class) -> String {
        let name = &class.name;
        let superclass = class.superclass.map(|parent| format!(" extends {}", self.plan.nested_name(parent, ".")));
        let interfaces = class.interfaces.iter().map(|&interface| self.plan.nested_name(interface, ".") + ", ");
        let interfaces = interfaces.collect::<String>() + "Node";
        match class.kind {
            Kind::Class => format!("class {name}{} implements {interfaces}", superclass.unwrap_or_default()),
            Kind::Interface => format!("interface {name} extends {interfaces}"),
            Kind::Enum => format!("enum {name} implements {interfaces}"),
            Kind::Record => format!("record {name}(int weight) implements {interfaces}"),
        }
    }

    /// The body of a method that takes `int x`.
    fn body(&mut self, result: Type, scope: Scope) -> String {
        let mut scope = scope.with_int("x");
        format!("{{\n{}return {};\n}}\n", self.statements(2, &mut scope), self.expression(result, &scope))
    }

    fn value_method(&mut self, class: usize) -> String {
        format!("public int value(int x) {}", self.body(Type::Int, Scope::new(Some(class), VIRTUAL).with_int("weight")))
    }

    /// Arguments stay simple, because a cycle through an enum that has no constants yet would end most programs.
    fn enum_constants(&mut self, class: usize) -> String {
        let is_constant = !self.plan.is_fragile;
        let scope = Scope { first_undeclared: 0, depth: 0, is_constant, ..Scope::new(Some(class), UNRANKED) };
        let constants = CONSTANTS.map(|name| {
            let call = self.call(Type::Int, &scope).filter(|_| self.plan.is_fragile && self.random.percent(20));
            let argument = call.unwrap_or_else(|| self.expression(Type::Int, &scope));
            let body = self.random.percent(25).then(|| format!(" {{\n{}}}", self.value_method(class)));
            format!("{name}({argument}){}", body.unwrap_or_default())
        });
        constants.join(",\n") + ";\n"
    }

    fn static_initializers(&mut self, class: usize) -> String {
        let plan = self.plan;
        let mut text = String::new();
        for (index, field) in plan.fields.iter().enumerate().filter(|(_, field)| field.owner == class) {
            let scope = Scope { first_undeclared: index, ..Scope::new(Some(class), UNRANKED) };
            text += &self.static_block(class, scope.clone());
            let value = self.expression(field.ty, &Scope { is_constant: field.storage == Storage::Constant, ..scope });
            let (ty, name) = (field.ty.java(), &field.name);
            text += &match field.storage {
                Storage::Constant | Storage::Final => format!("static final {ty} {name} = {value};\n"),
                Storage::Blank => format!("static final {ty} {name};\nstatic {{ {name} = {value}; }}\n"),
                Storage::Mutable if self.random.percent(25) => format!("static {ty} {name};\n"),
                Storage::Mutable => format!("static {ty} {name} = {value};\n"),
            };
        }
        text + &self.static_block(class, Scope::new(Some(class), UNRANKED))
    }

    /// Mostly nothing.
    fn static_block(&mut self, class: usize, mut scope: Scope) -> String {
        let is_wanted = self.plan.classes[class].kind != Kind::Interface && self.random.percent(25);
        if is_wanted { format!("static {{\n{}}}\n", self.statements(3, &mut scope)) } else { String::new() }
    }

    fn instance_members(&mut self, index: usize) -> String {
        let Class { name, kind, superclass, .. } = &self.plan.classes[index];
        let scope = Scope::new(Some(index), CONSTRUCTOR);
        let constructor = match (kind, superclass) {
            (Kind::Interface, _) if self.random.percent(40) => return String::new(),
            (Kind::Interface, _) => return format!("default int extra{index}(int x) {}", self.body(Type::Int, scope)),
            (Kind::Enum, _) => format!("final int weight;\n{name}(int x) {{ weight = x + Support.next(); }}\n"),
            (Kind::Record, _) => format!("public {name} {{ weight += $i; }}\n"),
            (Kind::Class, None) => format!("int weight = $i;\n{name}(int x) {{ weight += value(x); }}\n"),
            (Kind::Class, Some(_)) => format!("{{ weight ^= $i; }}\n{name}(int x) {{ super(x + $n); $S }}\n"),
        };
        let constructor = self.fill(&constructor, &Scope { depth: 1, ..scope });
        let inherits_value = superclass.is_some() && self.random.percent(40);
        if inherits_value { constructor } else { constructor + &self.value_method(index) }
    }
}

/// Indents by the braces that start and end lines, for whoever has to read a program that went wrong.
fn indent(text: &str) -> String {
    let mut level = 0;
    let lines = text.lines().map(|line| {
        level -= usize::from(line.starts_with('}'));
        let indented = format!("{}{line}\n", "    ".repeat(level));
        level += usize::from(line.ends_with('{'));
        indented
    });
    lines.collect()
}
