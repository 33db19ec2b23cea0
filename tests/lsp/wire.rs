//! Messages and URIs as a language server writes them.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::ChildStdout;
use std::sync::mpsc::Sender;

use serde_json::Value;
use tower_lsp_server::ls_types::Uri;

pub fn read_messages(output: ChildStdout, inbox: &Sender<Value>) -> Option<()> {
    let mut output = BufReader::new(output);
    loop {
        let mut headers = String::new();
        while !headers.ends_with("\r\n\r\n") {
            output.read_line(&mut headers).ok().filter(|&read| read > 0)?;
        }
        let mut body = vec![0; headers.split_once("Content-Length: ")?.1.lines().next()?.parse().unwrap()];
        output.read_exact(&mut body).ok()?;
        inbox.send(serde_json::from_slice(&body).unwrap()).ok()?;
    }
}

pub fn uri_of(path: &Path) -> String {
    Uri::from_file_path(path).unwrap().as_str().to_owned()
}
