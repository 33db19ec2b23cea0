//! Draws a forest with box characters.

/// The lines of a forest whose nodes are numbered from 0, with siblings in that order. `lines` gives a node's
/// heading and then its details.
pub fn draw(parents: &[Option<usize>], lines: impl Fn(usize) -> Vec<String>) -> Vec<String> {
    let mut children = vec![Vec::new(); parents.len()];
    let mut pending = Vec::new();
    for (node, parent) in parents.iter().enumerate().rev() {
        match parent {
            Some(parent) => children[*parent].push(node),
            None => pending.push((node, String::new(), String::new())),
        }
    }
    let mut drawn = Vec::new();
    while let Some((node, heading_margin, margin)) = pending.pop() {
        let detail_margin = format!("{margin}{}", if children[node].is_empty() { "   " } else { "│  " });
        for (index, line) in lines(node).into_iter().enumerate() {
            drawn.push(format!("{}{line}", if index == 0 { &heading_margin } else { &detail_margin }));
        }
        for (from_last, &child) in children[node].iter().enumerate() {
            let (branch, below) = if from_last == 0 { ("└─ ", "   ") } else { ("├─ ", "│  ") };
            pending.push((child, format!("{margin}{branch}"), format!("{margin}{below}")));
        }
    }
    drawn
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_child_may_come_before_its_parent() {
        let lines = |node| if node == 0 { vec!["0".into(), "detail".into()] } else { vec![format!("{node}")] };
        let drawn = super::draw(&[Some(1), None, Some(1), Some(0), None], lines);
        assert_eq!(drawn, ["1", "├─ 0", "│  │  detail", "│  └─ 3", "└─ 2", "4"]);
    }
}
