//! What the server offers, and what the client can do.

use serde_json::{Value, json};
use tower_lsp_server::ls_types::*;

#[derive(Clone, Copy, Debug, Default)]
pub struct Abilities {
    pub markdown: bool,
    /// Neovim cannot follow a link in a hover, and wraps lines as if the hidden address were shown.
    pub hover_links: bool,
    pub rule_links: bool,
    pub order_view: OrderView,
    pub action_literals: bool,
    pub versioned_edits: bool,
    pub progress: bool,
    pub refreshes_hints: bool,
    pub refreshes_lenses: bool,
    pub watches_files: bool,
    pub gives_settings: bool,
}

/// How the user gets from a hover to the whole order.
#[derive(Clone, Copy, Debug, Default)]
pub enum OrderView {
    /// The client follows a link to the command `clinit.showOrder`.
    Link,
    NeovimCommand,
    #[default]
    Terminal,
}

/// Makes the parameters of `initialize` fit the LSP crate's types, which refuse any value that is newer than they are.
/// The capabilities move, as plain JSON, to the one member that takes anything, where [`Abilities::of`] reads them.
pub fn loosen(params: &mut Value) {
    if let Some(params) = params.as_object_mut() {
        params.remove("trace");
        let capabilities = params.remove("capabilities");
        params.insert("capabilities".to_owned(), json!({ "experimental": capabilities }));
    }
}

impl Abilities {
    pub fn of(client: &ClientCapabilities, info: Option<&ClientInfo>) -> Abilities {
        let client = client.experimental.as_ref().unwrap_or(&Value::Null);
        let has = |path| client.pointer(path) == Some(&Value::Bool(true));
        let formats = client.pointer("/textDocument/hover/contentFormat").and_then(Value::as_array);
        let is_neovim = info.is_some_and(|info| info.name == "Neovim");
        let order_view = if has("/experimental/orderLinks") {
            OrderView::Link
        } else if is_neovim {
            OrderView::NeovimCommand
        } else {
            OrderView::Terminal
        };
        Abilities {
            order_view,
            markdown: formats.is_some_and(|formats| formats.iter().any(|format| format == "markdown")),
            hover_links: !is_neovim,
            rule_links: has("/textDocument/publishDiagnostics/codeDescriptionSupport"),
            action_literals: client
                .pointer("/textDocument/codeAction/codeActionLiteralSupport")
                .is_some_and(Value::is_object),
            versioned_edits: has("/workspace/workspaceEdit/documentChanges"),
            progress: has("/window/workDoneProgress"),
            refreshes_hints: has("/workspace/inlayHint/refreshSupport"),
            refreshes_lenses: has("/workspace/codeLens/refreshSupport"),
            watches_files: has("/workspace/didChangeWatchedFiles/dynamicRegistration"),
            gives_settings: has("/workspace/configuration"),
        }
    }
}

/// There is no `diagnosticProvider`: a client that can both pull and be pushed to shows each finding twice.
pub fn offered() -> InitializeResult {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::INCREMENTAL),
        save: Some(true.into()),
        ..Default::default()
    };
    let actions = CodeActionOptions { code_action_kinds: Some(vec![CodeActionKind::QUICKFIX]), ..Default::default() };
    let folders =
        WorkspaceFoldersServerCapabilities { supported: Some(true), change_notifications: Some(OneOf::Left(true)) };
    InitializeResult {
        capabilities: ServerCapabilities {
            position_encoding: Some(PositionEncodingKind::UTF16),
            text_document_sync: Some(sync.into()),
            hover_provider: Some(true.into()),
            inlay_hint_provider: Some(OneOf::Left(true)),
            code_lens_provider: Some(CodeLensOptions { resolve_provider: Some(false) }),
            code_action_provider: Some(actions.into()),
            call_hierarchy_provider: Some(true.into()),
            workspace: Some(WorkspaceServerCapabilities { workspace_folders: Some(folders), file_operations: None }),
            ..Default::default()
        },
        server_info: Some(ServerInfo { name: "clinit".into(), version: Some(env!("CARGO_PKG_VERSION").into()) }),
        ..Default::default()
    }
}
