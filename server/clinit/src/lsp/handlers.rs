//! The methods of the protocol. Each queues its message for the session before it first waits, so order is kept.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;

use serde_json::Value;
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::*;
use tower_lsp_server::{ClientSocket, LanguageServer, LspService};

use super::context::Context;
use super::custom::{self, ClassParams, RuleParams};
use super::library::Library;
use super::session::{self, Event, Request};
use super::transport::internal_error;
use super::{capabilities, contained, requests, uri};

pub struct Handlers {
    events: Sender<Event>,
}

/// When the client cancels a request, the LSP crate drops its future. This passes that on to the worker.
#[derive(Default)]
struct CancelOnDrop(Arc<AtomicBool>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// A client may end without `shutdown`, and must leave no build running.
impl Drop for Handlers {
    fn drop(&mut self) {
        self.tell(Event::Shutdown);
    }
}

pub fn service(
    options: project::Options,
    library: Arc<Library>,
    runtime: Handle,
) -> (LspService<Handlers>, ClientSocket) {
    LspService::build(|client| Handlers { events: session::start(options, library, client, runtime) })
        .custom_method("clinit/order", Handlers::order)
        .custom_method("clinit/which", Handlers::which)
        .custom_method("clinit/why", Handlers::why)
        .custom_method("clinit/loaders", Handlers::loaders)
        .custom_method("clinit/rules", Handlers::rules)
        .custom_method("clinit/ruleDoc", Handlers::rule_doc)
        .finish()
}

impl Handlers {
    fn tell(&self, event: Event) {
        _ = self.events.send(event);
    }

    fn tell_changed<'a>(&self, uris: impl IntoIterator<Item = &'a Uri>) {
        self.tell(Event::ChangedOnDisk(uris.into_iter().filter_map(uri::to_path).collect()));
    }

    /// Answers on a worker, from the workspace of `document`. What is not in any workspace has the empty answer.
    async fn ask<T: Default + Send + 'static>(
        &self,
        document: Option<Uri>,
        answer: impl FnOnce(&Context) -> T + Send + 'static,
    ) -> Result<T> {
        let path = match document.as_ref().map(uri::to_path) {
            Some(None) => return Ok(T::default()),
            path => path.flatten(),
        };
        let (reply, replied) = oneshot::channel();
        let work = move |context: &Context| {
            if !context.cancel.load(Ordering::Relaxed) {
                _ = reply.send(contained(|| answer(context)));
            }
        };
        let cancel = CancelOnDrop::default();
        self.tell(Event::Request(Request { path, cancel: cancel.0.clone(), work: Box::new(work) }));
        replied.await.unwrap_or_else(|_| Ok(T::default())).map_err(internal_error)
    }

    async fn order(&self, params: ClassParams) -> Result<Option<Value>> {
        self.ask(params.document(), move |context| custom::order(context, &params)).await
    }

    async fn which(&self, params: ClassParams) -> Result<Option<Value>> {
        self.ask(params.document(), move |context| custom::which(context, &params)).await?.transpose()
    }

    async fn why(&self, params: super::why::Params) -> Result<Option<Value>> {
        self.ask(params.document(), move |context| Some(super::why::answer(context, &params))).await?.transpose()
    }

    async fn loaders(&self, params: Option<ClassParams>) -> Result<Value> {
        let loaders = self.ask(params.and_then(|params| params.document()), custom::loaders).await?;
        Ok(serde_json::json!({ "loaders": loaders }))
    }

    async fn rules(&self, _: Option<Value>) -> Result<Value> {
        Ok(custom::rules())
    }

    async fn rule_doc(&self, params: RuleParams) -> Result<Option<String>> {
        Ok(super::library::rule_page(&params.rule))
    }
}

impl LanguageServer for Handlers {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        #[expect(deprecated, reason = "some clients send nothing newer")]
        let root = params.root_uri.as_ref().and_then(uri::to_path);
        let folders = params.workspace_folders.as_deref().filter(|folders| !folders.is_empty());
        self.tell(Event::Initialize {
            abilities: capabilities::Abilities::of(&params.capabilities, params.client_info.as_ref()),
            options: params.initialization_options.unwrap_or_default(),
            folders: folders.map_or_else(|| root.into_iter().collect(), paths),
        });
        Ok(capabilities::offered())
    }

    async fn initialized(&self, _: InitializedParams) {
        self.tell(Event::Initialized);
    }

    async fn shutdown(&self) -> Result<()> {
        self.tell(Event::Shutdown);
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        self.tell(Event::Opened(params.text_document));
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        self.tell(Event::Edited(params));
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        self.tell_changed([&params.text_document.uri]);
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.tell(Event::Closed(params.text_document.uri));
    }

    async fn did_change_watched_files(&self, params: DidChangeWatchedFilesParams) {
        self.tell_changed(params.changes.iter().map(|change| &change.uri));
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        self.tell(Event::Configured(params.settings));
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        self.tell(Event::Folders { added: paths(&params.event.added), removed: paths(&params.event.removed) });
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        let TextDocumentPositionParams { text_document, position } = params.text_document_position_params;
        self.ask(Some(text_document.uri), move |context| requests::hover(context, position)).await
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        self.ask(Some(params.text_document.uri), move |context| requests::inlay_hints(context, params.range)).await
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        self.ask(Some(params.text_document.uri), requests::code_lenses).await
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        let CodeActionParams { text_document, range, context: CodeActionContext { only, .. }, .. } = params;
        if only.is_some_and(|kinds| !kinds.contains(&CodeActionKind::QUICKFIX)) {
            return Ok(None);
        }
        self.ask(Some(text_document.uri), move |context| {
            let actions = requests::code_actions(context, range)?;
            Some(if context.shared.abilities.action_literals { actions } else { only_commands(actions) })
        })
        .await
    }

    async fn prepare_call_hierarchy(
        &self,
        params: CallHierarchyPrepareParams,
    ) -> Result<Option<Vec<CallHierarchyItem>>> {
        let TextDocumentPositionParams { text_document, position } = params.text_document_position_params;
        self.ask(Some(text_document.uri), move |context| requests::prepare_hierarchy(context, position)).await
    }

    async fn incoming_calls(
        &self,
        params: CallHierarchyIncomingCallsParams,
    ) -> Result<Option<Vec<CallHierarchyIncomingCall>>> {
        let Some(node) = requests::Node::of(params.item) else { return Ok(None) };
        self.ask(Some(node.asked_from.clone()), move |context| requests::incoming_calls(context, &node)).await
    }

    async fn outgoing_calls(
        &self,
        params: CallHierarchyOutgoingCallsParams,
    ) -> Result<Option<Vec<CallHierarchyOutgoingCall>>> {
        let Some(node) = requests::Node::of(params.item) else { return Ok(None) };
        self.ask(Some(node.asked_from.clone()), move |context| requests::outgoing_calls(context, &node)).await
    }
}

/// A client that knows no code action literals takes commands only, and so no edits.
fn only_commands(actions: CodeActionResponse) -> CodeActionResponse {
    let command = |action| match action {
        CodeActionOrCommand::CodeAction(action) => action.command,
        CodeActionOrCommand::Command(command) => Some(command),
    };
    actions.into_iter().filter_map(command).map(CodeActionOrCommand::Command).collect()
}

fn paths(folders: &[WorkspaceFolder]) -> Vec<PathBuf> {
    folders.iter().filter_map(|folder| uri::to_path(&folder.uri)).collect()
}

#[cfg(test)]
mod tests {
    use futures::StreamExt;

    use super::*;

    #[tokio::test]
    async fn a_panic_costs_one_request() {
        let folder = tempfile::tempdir().unwrap();
        let (service, socket) = service(project::Options::default(), Arc::default(), Handle::current());
        tokio::spawn(socket.for_each(|_| async {}));
        let handlers = service.inner();
        handlers.tell(Event::Folders { added: vec![folder.path().to_owned()], removed: Vec::new() });

        let failed = handlers.ask(None, |_| -> bool { panic!("a broken rule") }).await;
        assert_eq!(failed.unwrap_err().message, "internal error: a broken rule");
        assert_eq!(handlers.ask(None, |_| true).await, Ok(true));
    }

    #[tokio::test]
    async fn a_cancelled_request_ends_its_run_and_leaves_no_partial_answer_behind() {
        let folder = tempfile::tempdir().unwrap();
        let source = "class A { static int a = B.get(); } class B { static int b = 1; static int get() { return b; } }";
        std::fs::write(folder.path().join("A.java"), source).unwrap();
        let (service, socket) = service(project::Options::default(), Arc::default(), Handle::current());
        tokio::spawn(socket.for_each(|_| async {}));
        let handlers = service.inner();
        handlers.tell(Event::Folders { added: vec![folder.path().to_owned()], removed: Vec::new() });
        let gives_up = |context: &Context| context.view().order(model::Name::new("A"), false).unwrap().gave_up;

        let (started, has_started) = oneshot::channel();
        let (resume, resumed) = std::sync::mpsc::channel();
        let (outcome, has_outcome) = oneshot::channel();
        let request = handlers.ask(None, move |context| {
            started.send(()).unwrap();
            resumed.recv().unwrap();
            outcome.send(gives_up(context)).unwrap();
        });
        tokio::select! {
            _ = request => panic!("the request ended before it was cancelled"),
            _ = has_started => resume.send(()).unwrap(),
        }
        assert_eq!(has_outcome.await, Ok(true));
        assert_eq!(handlers.ask(None, gives_up).await, Ok(false));
    }
}
