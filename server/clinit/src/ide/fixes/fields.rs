//! Moves fields and blocks up in their class, or drops a field's initializer.

use std::collections::BTreeSet;

use model::{Flags, Name, Span};
use syntax::ast::{FieldDecl, Member, TypeDecl, TypeKind};

use super::declarations::{Declaration, class_around, field_named, initializers, member_around, step_span};
use super::safety::Precedence;
use super::{Draft, Edit, layout};
use crate::ide::{File, slice};

use crate::tokens::Token;

/// A new order for the fields and blocks of a class. Each stays where it is unless it must precede an earlier one.
pub struct Reordering<'a, 's> {
    file: &'a File<'s>,
    class: TypeDecl,
    /// The static fields and blocks, or else those of an instance. The numbers below are indices into these.
    members: Vec<Member>,
    field: usize,
    user: usize,
    /// For each member, the ones that must precede it.
    needs: Vec<BTreeSet<usize>>,
}

#[derive(Clone, Copy)]
struct Placed {
    member: usize,
    is_moved: bool,
}

impl<'a, 's> Reordering<'a, 's> {
    /// Puts the field with this name before the member that holds `above`.
    pub fn new(file: &'a File<'s>, name: Span, above: Span) -> Option<Self> {
        let class = class_around(file.text(), name)?;
        member_around(&class.body, above)?;
        let members = initializers(&class, name);
        let (field, user) = (index_at(&members, name.start)?, index_at(&members, above.start)?);
        let needs = (0..members.len()).map(|member| named_by(file.text(), &members, member)).collect();
        let mut reordering = Reordering { file, class, members, field, user, needs };
        reordering.precede(field, user);
        reordering.needs[user].last().is_some_and(|&needed| needed > user).then_some(reordering)
    }

    /// Whether this asks for anything new.
    pub fn require(&mut self, precedences: &[Precedence]) -> bool {
        let mut is_new = false;
        for precedence in precedences {
            let earlier = index_at(&self.members, precedence.earlier);
            if let (Some(earlier), Some(later)) = (earlier, index_at(&self.members, precedence.later)) {
                is_new |= self.precede(earlier, later);
            }
        }
        is_new
    }

    /// A field without an initializer is of no use without the blocks that assign it.
    fn precede(&mut self, earlier: usize, later: usize) -> bool {
        if let Member::Field(field) = &self.members[earlier]
            && field.initializer.is_none()
        {
            let blocks = assigning_blocks(self.file.text(), &self.members, field);
            self.needs[later].extend(blocks.filter(|&block| block != later));
        }
        earlier != later && self.needs[later].insert(earlier)
    }

    /// Takes one more block along, first one that names the field. Code that fails for want of what a block does never
    /// comes to that block, so no run can tell which one it is.
    pub fn take_a_block(&mut self) -> bool {
        let name = field_name(&self.members[self.field]);
        let mut blocks: Vec<_> = (self.user + 1..self.members.len()).collect();
        blocks.retain(|&block| matches!(self.members[block], Member::Initializer(_)));
        blocks.sort_by_key(|&block| {
            !syntax::mentions(self.file.text(), step_span(&self.members[block]), name.as_slice())
        });
        for block in blocks {
            // One that stands above the field may be what the field's own initializer lacks.
            let later = if block < self.field { self.field } else { self.user };
            if self.needs[later].insert(block) {
                if self.order().is_some() {
                    return true;
                }
                self.needs[later].remove(&block);
            }
        }
        false
    }

    /// `None` if some members need each other.
    fn order(&self) -> Option<Vec<Placed>> {
        let mut order = Vec::new();
        let mut is_placed = vec![false; self.members.len()];
        for first in 0..self.members.len() {
            let mut waiting = vec![first];
            while let Some(&member) = waiting.last().filter(|_| !is_placed[first]) {
                match self.needs[member].iter().find(|&&needed| !is_placed[needed]) {
                    Some(needed) if waiting.contains(needed) => return None,
                    Some(&needed) => waiting.push(needed),
                    None => {
                        waiting.pop();
                        is_placed[member] = true;
                        order.push(Placed { member, is_moved: member != first });
                    }
                }
            }
        }
        // Nothing can go between the variables of one declaration, so the ones before the gap leave it too.
        for index in (1..order.len()).rev() {
            if order[index - 1].is_moved && !order[index].is_moved {
                let split = self.extent(order[index].member);
                for earlier in order[..index].iter_mut().filter(|earlier| self.extent(earlier.member) == split) {
                    earlier.is_moved = true;
                }
            }
        }
        Some(order)
    }

    fn extent(&self, member: usize) -> Span {
        super::declarations::extent(&self.members[member])
    }

    /// `title` is for the field alone.
    pub(super) fn draft(&self, title: &str) -> Option<Draft> {
        let (text, order) = (self.file.text(), self.order()?);
        let mut edits = Vec::new();
        for run in order.split_inclusive(|placed| !placed.is_moved) {
            let (anchor, moved) = run.split_last()?;
            if !moved.is_empty() {
                let start = layout::with_comments(text, self.extent(anchor.member)).start;
                edits.push(self.file.insert_before(start, &self.code(moved, layout::indent(text, start))?));
            }
        }
        let moved: BTreeSet<_> = order.iter().filter(|placed| placed.is_moved).map(|placed| placed.member).collect();
        edits.extend(self.removals(&moved));
        Some(Draft { title: format!("{title}{}", self.companions(&moved)), edits })
    }

    /// The text of members that go to one place.
    fn code(&self, moved: &[Placed], indent: &str) -> Option<String> {
        let text = self.file.text();
        let in_one_declaration = |one: &Placed, next: &Placed| {
            self.extent(one.member) == self.extent(next.member) && one.member < next.member
        };
        let mut code = String::new();
        let mut previous: Option<Span> = None;
        for group in moved.chunk_by(in_one_declaration) {
            let whole = layout::with_comments(text, self.extent(group[0].member));
            match previous.map(|previous| slice(text, Span::new(previous.end, whole.start))) {
                Some(gap) if gap.trim().is_empty() && gap.contains(['\n', '\r']) => code += gap,
                Some(_) => code += &format!("\n{indent}"),
                None => {}
            }
            code += &match &self.members[group[0].member] {
                Member::Field(field) => {
                    let is_in_group = |field: &FieldDecl| group.iter().any(|placed| self.is(placed.member, field));
                    Declaration::of(text, &self.class.body, field).with_only(is_in_group)?
                }
                _ => slice(text, whole).to_owned(),
            };
            previous = Some(whole);
        }
        Some(code)
    }

    fn is(&self, member: usize, field: &FieldDecl) -> bool {
        matches!(&self.members[member], Member::Field(own) if own.name.span == field.name.span)
    }

    fn removals(&self, moved: &BTreeSet<usize>) -> Vec<Edit> {
        let text = self.file.text();
        let stays = |field: &FieldDecl| !moved.iter().any(|&member| self.is(member, field));
        let mut declarations: Vec<_> = moved.iter().copied().collect();
        declarations.dedup_by_key(|member| self.extent(*member));
        let mut edits = Vec::new();
        // Neighbours go as one, so that no double gap is left between them.
        let mut gone: Vec<Span> = Vec::new();
        for member in declarations {
            if let Member::Field(field) = &self.members[member] {
                let declaration = Declaration::of(text, &self.class.body, field);
                if let Some(rest) = declaration.with_only(stays) {
                    edits.push(self.file.replace(declaration.replaced(), &rest));
                    continue;
                }
            }
            let whole = layout::with_comments(text, self.extent(member));
            match gone.last_mut() {
                Some(last) if slice(text, Span::new(last.end, whole.start)).trim().is_empty() => last.end = whole.end,
                _ => gone.push(whole),
            }
        }
        edits.extend(gone.into_iter().map(|span| self.file.replace(layout::removal(text, span), "")));
        edits
    }

    fn companions(&self, moved: &BTreeSet<usize>) -> String {
        let mut named_in_title = vec![self.field];
        if let Member::Field(field) = &self.members[self.field]
            && field.initializer.is_none()
        {
            named_in_title.extend(assigning_blocks(self.file.text(), &self.members, field).next());
        }
        let others: Vec<_> = moved.iter().filter(|member| !named_in_title.contains(member)).collect();
        let fields: Vec<_> = others.iter().filter_map(|&&member| field_name(&self.members[member])).collect();
        super::companions(&fields, others.len() - fields.len())
    }
}

/// The member that holds an offset. Of the variables of one declaration, the last that starts before it.
fn index_at(members: &[Member], offset: u32) -> Option<usize> {
    members.iter().rposition(|member| step_span(member).start <= offset)
}

fn field_name(member: &Member) -> Option<Name> {
    if let Member::Field(field) = member { Some(field.name.name) } else { None }
}

/// The earlier members that one cannot compile without: the fields that it names, and the blocks that assign those.
fn named_by(text: &str, members: &[Member], member: usize) -> BTreeSet<usize> {
    let words: BTreeSet<_> = layout::tokens_in(text, step_span(&members[member])).map(|token| token.text).collect();
    let mut named = BTreeSet::new();
    for (index, earlier) in members[..member].iter().enumerate() {
        if let Member::Field(field) = earlier
            && words.contains(field.name.name.as_str())
        {
            named.insert(index);
            if field.initializer.is_none() {
                named.extend(assigning_blocks(text, &members[..member], field));
            }
        }
    }
    named
}

fn assigning_blocks<'m>(text: &'m str, members: &'m [Member], field: &'m FieldDecl) -> impl Iterator<Item = usize> {
    (0..members.len()).filter(move |&index| {
        matches!(&members[index], Member::Initializer(block) if layout::assigns(text, block.span, &field.name.name))
    })
}

pub fn drop_initializer(file: &File, name: Span) -> Option<Vec<Edit>> {
    let class = class_around(file.text(), name)?;
    let field = field_named(&class.body, name)?;
    if field.modifiers.flags.contains(Flags::FINAL) || class.kind == TypeKind::Interface {
        return None;
    }
    let initializer = field.initializer?.span;
    let start = layout::end_before_value(file.text(), Span::new(name.start, initializer.start))?;
    let dropped = Span::new(start, initializer.end);
    let kept = layout::tokens_in(file.text(), dropped).filter(Token::is_comment).map(|comment| {
        let indent = layout::indent(file.text(), name.start);
        if comment.text.starts_with("//") {
            format!(" {}\n{indent}", comment.text)
        } else {
            format!(" {}", comment.text)
        }
    });
    Some(vec![file.replace(dropped, &kept.collect::<String>())])
}
