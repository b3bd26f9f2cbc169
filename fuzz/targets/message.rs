//! A run of messages from one prompt. Each takes the line and state of the last edit, unless it has its own.
#![no_main]

use sayso::helper::message::Message;
use sayso::host::Host;
use sayso::index::Docs;
use sayso::prompt::{Action, Prompt};
use sayso_fuzz::{LIBRARY, host, with_answerer};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (mut rest, mut line, mut state) = (bytes, String::new(), String::new());
    for message in std::iter::from_fn(|| Message::read(&mut rest).ok()).take(6) {
        let Ok(mut event) = message.event() else { continue };
        if message.text("line").is_none() {
            event.line = line + message.text("typed").unwrap_or_default();
        }
        if event.state.is_empty() {
            event.state = state;
        }
        // Not its variables, which could name an endpoint or a program to run.
        let Host { shell, width, aliases, functions, .. } = message.host();
        let host = Host { shell, width, aliases, functions, ..host() };
        let prompt = Prompt::new(&event, &host, &[]);
        let react = || with_answerer(&LIBRARY, &Docs::default(), &host, |answerer| prompt.react(answerer));
        let edit = prompt.guard().unwrap_or_else(react);

        let (reply, mut wire) = (Message::of("edit", edit.encode()), Vec::new());
        reply.write(&mut wire).unwrap();
        assert_eq!(Message::read(&mut wire.as_slice()).unwrap(), reply);
        assert_eq!(edit.encode().matches('\x1f').count(), 6);
        line = if let Action::Replace(new) | Action::Swap(new) = edit.action { new } else { event.line };
        state = edit.state;
    }
});
