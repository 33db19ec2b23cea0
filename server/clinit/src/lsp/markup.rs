//! Prose as Markdown or plain text. Whatever is not markup of ours is escaped.

use analysis::Place;
use model::Name;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;
use tower_lsp_server::ls_types::{Location, MarkupContent, MarkupKind, Uri};

use super::capabilities::OrderView;
use super::context::Context;
use crate::ide::prose::{Block, Inline};
use crate::render::printable;

/// `document` is the file that the prose is about.
pub fn markdown(context: &Context, document: &Uri, blocks: &[Block]) -> MarkupContent {
    let abilities = context.shared.abilities;
    let link = |label: String, place: &Place| match abilities.hover_links.then(|| context.location(*place)).flatten() {
        Some(Location { uri, range }) => {
            let target = uri.as_str().replace('(', "%28").replace(')', "%29");
            format!("[{label}]({target}#L{},{})", range.start.line + 1, range.start.character + 1)
        }
        None => label,
    };
    let value = join(blocks, |inline| match inline {
        Inline::Text(text) => escaped(text),
        Inline::Strong(text) => format!("**{}**", escaped(text)),
        Inline::Code(text) => code(text),
        Inline::CodeLink(text, place) => link(code(text), place),
        Inline::Link(text, place) => link(escaped(text), place),
        Inline::WholeOrder(class) => match abilities.order_view {
            OrderView::Link => {
                let arguments = json!([document, class.binary()]).to_string();
                // VS Code unescapes a command's arguments twice.
                let once = utf8_percent_encode(&arguments, NON_ALPHANUMERIC).to_string();
                format!("[Show the whole order](command:clinit.showOrder?{})", once.replace("%25", "%2525"))
            }
            OrderView::NeovimCommand => format!("{} shows it all.", code(&format!(":ClinitOrder {}", class.binary()))),
            OrderView::Terminal => format!("{} shows it all.", code(&order_command(*class))),
        },
    });
    MarkupContent { kind: MarkupKind::Markdown, value }
}

pub fn plain(blocks: &[Block]) -> MarkupContent {
    let value = join(blocks, |inline| match inline {
        Inline::Text(text)
        | Inline::Strong(text)
        | Inline::Code(text)
        | Inline::CodeLink(text, _)
        | Inline::Link(text, _) => printable(text).into_owned(),
        Inline::WholeOrder(class) => format!("{} shows it all.", printable(&order_command(*class))),
    });
    MarkupContent { kind: MarkupKind::PlainText, value }
}

fn order_command(class: Name) -> String {
    // A shell would expand `$Inner`.
    format!("clinit order --all {}", class.binary().replace('$', "."))
}

fn join(blocks: &[Block], render: impl Fn(&Inline) -> String) -> String {
    let mut text = String::new();
    for (index, block) in blocks.iter().enumerate() {
        let (marker, line) = match block {
            Block::Paragraph(line) => ("", line),
            Block::Bullet(line) => ("- ", line),
        };
        text += match (blocks[..index].last(), block) {
            (None, _) => "",
            (Some(Block::Bullet(_)), Block::Bullet(_)) => "\n",
            _ => "\n\n",
        };
        text += marker;
        text.extend(line.0.iter().map(&render));
    }
    text
}

fn escaped(text: &str) -> String {
    let escape = |letter| "\\`*_[]<>&~|!#$".contains(letter).then_some('\\').into_iter().chain([letter]);
    printable(text).chars().flat_map(escape).collect()
}

/// Between more backticks than it holds in a row.
fn code(text: &str) -> String {
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let (fence, padding) = ("`".repeat(longest + 1), if longest > 0 || text.is_empty() { " " } else { "" });
    format!("{fence}{padding}{}{padding}{fence}", printable(text))
}
