//! An initialization order or a loader tree as a graph, in Graphviz's and Mermaid's languages.

use analysis::views::{LoaderView, Order, Row};

use super::printable;

pub struct Graph {
    nodes: Vec<Node>,
    edges: Vec<Edge>,
}

struct Node {
    lines: Vec<String>,
    stroke: Stroke,
}

struct Edge {
    from: usize,
    to: usize,
    label: String,
    stroke: Stroke,
}

#[derive(Clone, Copy, PartialEq)]
enum Stroke {
    Plain,
    /// It only may happen.
    Dashed,
    /// It closes a cycle, or throws.
    Alarming,
}

impl Graph {
    /// Arrows lead from a class to those that its initialization starts, and from `main` to those that it starts.
    pub fn of_order(order: &Order, rows: &[Row]) -> Graph {
        let (mut nodes, mut edges) = (Vec::new(), Vec::new());
        let main = rows.len();
        let mut node_of = vec![0; order.steps.len()];
        for (index, row) in rows.iter().enumerate() {
            for &step in &row.steps {
                node_of[step] = index;
            }
            let step = &order.steps[row.steps[0]];
            let title = row.summary.clone().unwrap_or_else(|| step.class.binary());
            let stroke = if step.certain { Stroke::Plain } else { Stroke::Dashed };
            let mut lines = vec![format!("{}. {title}", row.steps[0] + 1), step.loader.clone()];
            lines.extend(step.throws.map(|exception| format!("throws {}", exception.binary())));
            let kinds: Vec<_> = step.first_effects().map(|effect| effect.kind.name()).collect();
            lines.extend((!kinds.is_empty()).then(|| format!("effects: {}", kinds.join(", "))));
            nodes.push(Node { lines, stroke: if step.throws.is_some() { Stroke::Alarming } else { stroke } });
            let from = row.parent.or((step.class != order.entry).then_some(main));
            edges.extend(from.map(|from| Edge { from, to: index, label: step.trigger.clone(), stroke }));
        }
        if edges.iter().any(|edge| edge.from == main) {
            nodes.push(Node { lines: vec![format!("{}.main()", order.entry.binary())], stroke: Stroke::Plain });
        }
        let shown = order.cycles.iter().filter(|cycle| rows[node_of[cycle.from]].summary.is_none());
        edges.extend(shown.map(|cycle| Edge {
            from: node_of[cycle.from],
            to: node_of[cycle.to],
            label: cycle.trigger.clone(),
            stroke: Stroke::Alarming,
        }));
        Graph { nodes, edges }
    }

    /// Arrows lead from a loader to its parent. `display_path` shortens the entries of a loader's path.
    pub fn of_loaders(loaders: &[LoaderView], display_path: impl Fn(&str) -> String) -> Graph {
        let node = |loader: &LoaderView| {
            let path = loader.path.iter().filter_map(|root| root.path()).map(|path| display_path(&path));
            Node { lines: std::iter::once(loader.name.clone()).chain(path).collect(), stroke: Stroke::Plain }
        };
        let edge =
            |from| Some(Edge { from, to: parent_of(loaders, from)?, label: "parent".into(), stroke: Stroke::Plain });
        Graph { nodes: loaders.iter().map(node).collect(), edges: (0..loaders.len()).filter_map(edge).collect() }
    }

    pub fn dot(&self) -> String {
        let escape = |text: &str| printable(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
        let style = |stroke| match stroke {
            Stroke::Plain => "",
            Stroke::Dashed => ", style=dashed",
            Stroke::Alarming => ", color=red",
        };
        let mut out = String::from("digraph clinit {\n  rankdir=LR;\n  node [shape=box];\n");
        for (index, node) in self.nodes.iter().enumerate() {
            out += &format!("  n{index} [label=\"{}\"{}];\n", node.label(escape, "\\n"), style(node.stroke));
        }
        for Edge { from, to, label, stroke } in &self.edges {
            out += &format!("  n{from} -> n{to} [label=\"{}\"{}];\n", escape(&plain(label)), style(*stroke));
        }
        out + "}\n"
    }

    pub fn mermaid(&self) -> String {
        let mut out = String::from("flowchart LR\n");
        for (index, node) in self.nodes.iter().enumerate() {
            out += &format!("  n{index}[\"{}\"]\n", node.label(mermaid_text, "<br>"));
            match node.stroke {
                Stroke::Plain => {}
                Stroke::Dashed => out += &format!("  style n{index} stroke-dasharray:4\n"),
                Stroke::Alarming => out += &format!("  style n{index} stroke:red\n"),
            }
        }
        for (index, Edge { from, to, label, stroke }) in self.edges.iter().enumerate() {
            let arrow = if *stroke == Stroke::Dashed { "-.->" } else { "-->" };
            out += &format!("  n{from} {arrow}|\"{}\"| n{to}\n", mermaid_text(&plain(label)));
            if *stroke == Stroke::Alarming {
                out += &format!("  linkStyle {index} stroke:red\n");
            }
        }
        out
    }
}

impl Node {
    fn label(&self, escape: impl Fn(&str) -> String, line_break: &str) -> String {
        self.lines.iter().map(|line| escape(line)).collect::<Vec<_>>().join(line_break)
    }
}

/// The index of a loader's parent.
pub fn parent_of(loaders: &[LoaderView], child: usize) -> Option<usize> {
    let parent = loaders[child].parent.as_ref()?;
    loaders.iter().position(|loader| loader.name == *parent).filter(|&parent| parent != child)
}

fn plain(message: &str) -> String {
    message.replace('`', "")
}

/// Mermaid reads labels as Markdown and HTML, so nearly all punctuation is written as an entity.
fn mermaid_text(text: &str) -> String {
    let escape = |letter: char| {
        if letter.is_ascii_punctuation() && !",/()'".contains(letter) && letter != '.' {
            format!("#{};", letter as u32)
        } else {
            letter.into()
        }
    };
    // "1. Main" would be a Markdown list.
    printable(text).chars().map(escape).collect::<String>().replace(". ", "#46; ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn loaders() -> Graph {
        let loader = |name: &str, parent: Option<&str>| LoaderView {
            name: name.into(),
            parent: parent.map(Into::into),
            path: Vec::new(),
            kept_by: None,
            declared_at: None,
        };
        Graph::of_loaders(&[loader("app", None), loader("a\"];<b>\\\n", Some("app"))], str::to_owned)
    }

    #[test]
    fn names_stay_text_in_dot() {
        let dot = loaders().dot();
        assert!(dot.contains(r#"n1 [label="a\"];<b>\\\\u000a"];"#), "{dot}");
        assert!(dot.contains("n1 -> n0"), "{dot}");
    }

    #[test]
    fn names_stay_text_in_mermaid() {
        let mermaid = loaders().mermaid();
        assert!(mermaid.contains(r#"n1["a#34;#93;#59;#60;b#62;#92;#92;u000a"]"#), "{mermaid}");
    }
}
