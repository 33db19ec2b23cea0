//! Where the value that an instruction yields goes.

use model::ir::{Op, Pc};

use super::{Cfg, Origin};

impl Cfg<'_> {
    /// The later instructions that take what `source` yields as an operand. Moves are seen through.
    pub(crate) fn users(&self, source: Pc) -> Vec<Pc> {
        let mut holders = Vec::from_iter(self.op(source).result());
        let mut users = Vec::new();
        for (pc, op) in self.ops().skip(source as usize + 1) {
            let holds_it =
                |&holder| op.reads(holder) && self.origins(pc, holder).contains(&Origin::Instruction(source));
            if !holders.iter().any(holds_it) {
                continue;
            }
            match *op {
                Op::Move { to, .. } => holders.push(to),
                _ => users.push(pc),
            }
        }
        users
    }

    /// The users of `source`, their users, and so on. An object that is made from a value carries it on.
    pub(crate) fn dependents(&self, source: Pc) -> Vec<Pc> {
        let mut dependents = Vec::new();
        let mut pending = vec![source];
        while let Some(pc) = pending.pop() {
            let made = match self.op(pc) {
                Op::Invoke { call, arguments, .. } if call.method.name == "<init>" => {
                    arguments.first().and_then(|&object| self.sole_origin(pc, object))
                }
                Op::ArrayStore { array, .. } => self.sole_origin(pc, *array),
                _ => None,
            };
            for user in self.users(made.map_or(pc, |(origin, _)| origin)) {
                if user > pc && !dependents.contains(&user) {
                    dependents.push(user);
                    pending.push(user);
                }
            }
        }
        dependents
    }
}
