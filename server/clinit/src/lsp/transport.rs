//! Drives the LSP service over standard input and output.
//!
//! Handlers start in the order of their messages, and a panic in one costs only its request.

use std::panic::AssertUnwindSafe;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use futures::{FutureExt, SinkExt, StreamExt};
use serde_json::Value;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tower_lsp_server::jsonrpc::{Error, Id, Request, Response};
use tower_lsp_server::{ClientSocket, LanguageServer, LspService};
use tower_service::Service;

use super::framing::{self, Frame};
use super::{capabilities, describe_panic, uri};

/// How often the client's process is looked for. The end of the input usually tells sooner.
const CLIENT_POLL: Duration = Duration::from_secs(3);

enum Input {
    Request(Request),
    Response(Response),
    Invalid(Id, Error),
    /// The response to a request that was started earlier.
    Finished(Option<Response>),
    ClientGone,
}

/// Runs until `exit` or the client's end. Returns whether `shutdown` came first.
pub async fn run<S: LanguageServer>(mut service: LspService<S>, socket: ClientSocket) -> bool {
    let (sender, mut inputs) = unbounded_channel();
    std::thread::spawn({
        let sender = sender.clone();
        move || read_all(&sender)
    });
    let (mut outgoing, mut responses) = socket.split();
    let mut was_shut_down = false;
    loop {
        // What the server has to say goes first, so that no response overtakes what came before its request.
        let input = tokio::select! {
            biased;
            Some(message) = outgoing.next() => if send(&message) { continue } else { break },
            Some(input) = inputs.recv() => input,
        };
        let response = match input {
            Input::Request(request) if request.method() == "exit" => break,
            Input::Request(request) if request.method() == "initialize" => {
                let process = request.params().and_then(|params| params["processId"].as_i64());
                tokio::spawn(watch_client(process, sender.clone()));
                call(&mut service, request).await
            }
            Input::Request(request) if request.method() == "shutdown" => {
                let response = call(&mut service, request).await;
                was_shut_down |= response.as_ref().is_some_and(Response::is_ok);
                response
            }
            Input::Request(request) => start(call(&mut service, request), &sender),
            Input::Response(response) => {
                _ = responses.send(response).await;
                None
            }
            Input::Invalid(id, error) => Some(Response::from_error(id, error)),
            Input::Finished(response) => response,
            Input::ClientGone => break,
        };
        if response.is_some_and(|response| !send(&response)) {
            break;
        }
    }
    was_shut_down
}

fn call<S: LanguageServer>(
    service: &mut LspService<S>,
    request: Request,
) -> impl Future<Output = Option<Response>> + Send + use<S> {
    let id = request.id().cloned();
    AssertUnwindSafe(service.call(request)).catch_unwind().map(|outcome| {
        let error = match outcome {
            Ok(Ok(Some(response))) => return Some(response),
            // The LSP crate leaves a request unanswered if its method starts with `$/`.
            Ok(_) => Error::method_not_found(),
            Err(panic) => internal_error(describe_panic(&*panic)),
        };
        id.map(|id| Response::from_error(id, error))
    })
}

/// Runs a handler up to its first wait now, and the rest as a task.
fn start(
    handler: impl Future<Output = Option<Response>> + Send + 'static,
    sender: &UnboundedSender<Input>,
) -> Option<Response> {
    let mut handler = Box::pin(handler);
    if let Poll::Ready(response) = handler.poll_unpin(&mut Context::from_waker(Waker::noop())) {
        return response;
    }
    let sender = sender.clone();
    tokio::spawn(async move { _ = sender.send(Input::Finished(handler.await)) });
    None
}

pub fn internal_error(message: String) -> Error {
    Error { message: message.into(), ..Error::internal_error() }
}

fn send(message: &impl serde::Serialize) -> bool {
    framing::write(&mut std::io::stdout().lock(), message).is_ok()
}

fn read_all(sender: &UnboundedSender<Input>) {
    let mut input = std::io::stdin().lock();
    while let Some(frame) = framing::read(&mut input) {
        _ = sender.send(match frame {
            Frame::Json(message) => classify(message),
            Frame::Malformed => Input::Invalid(Id::Null, Error::parse_error()),
        });
    }
    _ = sender.send(Input::ClientGone);
}

fn classify(mut message: Value) -> Input {
    uri::repair(&mut message);
    let Some(method) = message.get("method") else {
        let response = serde_json::from_value(message);
        return response.map_or(Input::Invalid(Id::Null, Error::invalid_request()), Input::Response);
    };
    match method.as_str() {
        Some("initialize") => capabilities::loosen(&mut message["params"]),
        // It has no parameters, which some clients spell as `{}`.
        Some("shutdown") => message["params"] = Value::Null,
        _ => {}
    }
    let id = serde_json::from_value(message["id"].clone()).unwrap_or(Id::Null);
    serde_json::from_value(message).map_or(Input::Invalid(id, Error::invalid_request()), Input::Request)
}

/// A client that is not there at the start runs in another container, and cannot be watched.
async fn watch_client(process: Option<i64>, sender: UnboundedSender<Input>) {
    let Some(process) = process.and_then(|id| i32::try_from(id).ok()).filter(|&id| id > 0 && is_running(id)) else {
        return;
    };
    while is_running(process) {
        tokio::time::sleep(CLIENT_POLL).await;
    }
    _ = sender.send(Input::ClientGone);
}

#[cfg(unix)]
fn is_running(process: i32) -> bool {
    // SAFETY: signal 0 is never delivered; the call only looks the process up.
    unsafe { libc::kill(process, 0) == 0 }
}

#[cfg(not(unix))]
fn is_running(_: i32) -> bool {
    false
}
