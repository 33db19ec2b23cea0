//! Where a reference into compiled code resolves: the class, its jar and version, and its loader.

use model::ir::{Inst, Op};
use model::{Class, descriptor};

use super::Scene;
use super::usage::is_jdk;
use crate::ide::prose::{Block, Line};
use crate::ide::{place_in, slice};

pub(super) fn describe(scene: &Scene, user: &Class, inst: &Inst) -> Vec<Block> {
    blocks(scene, user, inst).unwrap_or_default()
}

fn blocks(scene: &Scene, user: &Class, inst: &Inst) -> Option<Vec<Block>> {
    let member = match inst.op {
        Op::Invoke { call, .. } => call.method,
        Op::GetStatic { field, .. }
        | Op::PutStatic { field, .. }
        | Op::GetField { field, .. }
        | Op::PutField { field, .. } => field,
        _ => return None,
    };
    // The compiler adds calls of its own, such as those of a `for` loop.
    slice(scene.file.text(), inst.span).contains(member.name.as_str()).then_some(())?;
    let view = &scene.file.view;
    let resolved = view.resolve(user.name, member);
    let class = resolved.map(|(class, _)| class).or_else(|| view.class(member.class))?;
    if class.origin.is_source() || is_jdk(scene, class.name) {
        return None;
    }
    let is_method = member.descriptor.starts_with('(');
    let parameters = descriptor::parameters(&member.descriptor).map(descriptor::display).collect::<Vec<_>>().join(", ");
    let name = format!(
        "{}.{}{}",
        class.name.unqualified(),
        member.name,
        if is_method { format!("({parameters})") } else { String::new() }
    );
    let (line, span) = match resolved {
        Some((_, index)) if is_method => (Line::labelled("Resolves to").code(name), class.methods[index].span),
        Some(_) => (Line::labelled("Resolves to").code(name), class.span),
        None => (Line::labelled("Does not resolve").text("there is no ").code(name), class.span),
    };
    let which = view.which(class.name, None).ok()?;
    let line = line.text(" in ").with(scene.link(place_in(class, span)));
    let mut blocks = vec![Block::Paragraph(line.text(", under loader ").code(&which.found?.loader).text("."))];
    if let Some(dependency) = view.dependency_with(class)
        && let Some(coordinates) = &dependency.coordinates
    {
        let mut line = Line::labelled("Dependency").code(coordinates);
        if !dependency.chain.is_empty() {
            line = line.text(", through ").list(&dependency.chain, " > ", Line::code);
        }
        if !dependency.lost.is_empty() {
            line = line.text("; it won over ").list(&dependency.lost, ", ", |line, lost| line.code(&lost.version));
        }
        blocks.push(Block::Bullet(line));
    }
    if !which.hidden.is_empty() {
        blocks.push(Block::Bullet(scene.paths(Line::labelled("Hidden"), which.hidden.iter().map(|path| &**path))));
    }
    Some(blocks)
}
