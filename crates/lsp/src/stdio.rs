//! The transport on standard input and output.
//!
//! [`Connection::stdio`] closes at the first message that is not valid JSON. This one skips it.

use std::io::{self, ErrorKind};
use std::thread;

use anyhow::Result;
use gresmap::Release;
use lsp_server::{Connection, Message};

use crate::server::serve;

/// Runs [`serve`] on standard input and output.
pub fn serve_stdio(default_release: Option<Release>) -> Result<()> {
    let (connection, Connection { sender, receiver }) = Connection::memory();
    // It is not joined, since an editor may keep standard input open until the server exits.
    thread::spawn(move || {
        loop {
            match Message::read(&mut io::stdin().lock()) {
                Ok(Some(message)) => _ = sender.send(message),
                Err(error) if error.kind() == ErrorKind::InvalidData => {}
                Ok(None) | Err(_) => return,
            }
        }
    });
    thread::scope(|scope| {
        scope.spawn(move || {
            let mut messages = receiver.into_iter();
            messages.try_for_each(|message| message.write(&mut io::stdout().lock()))
        });
        serve(connection, default_release)
    })
}
