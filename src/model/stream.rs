//! The body of a chat completion: one JSON object, or server-sent events that each hold a piece of it.

use std::io::BufRead;

use anyhow::{Context, Result, bail};
use serde_json::Value;

use crate::text::fit;

/// Calls `on_piece` with each JSON object of `body`, while it returns true. Returns whether the body came to its end.
pub(super) fn read(mut body: impl BufRead, mut on_piece: impl FnMut(Value) -> bool) -> Result<bool> {
    let mut piece = |text: &str| -> Result<bool> {
        let piece: Value = serde_json::from_str(text).ok().context("its reply is not a chat completion")?;
        error_message(&piece).map_or(Ok(()), |message| bail!("{message}"))?;
        Ok(on_piece(piece))
    };
    let mut data = String::new();
    loop {
        let mut line = String::new();
        let is_end = body.read_line(&mut line)? == 0;
        match line.trim_end().split_once(':') {
            _ if line.trim_start().starts_with('{') => {
                body.read_to_string(&mut line)?;
                return piece(&line);
            }
            Some(("data", text)) if text.trim() == "[DONE]" => return Ok(true),
            Some(("data", text)) => data.push_str(text),
            // A blank line ends an event.
            None if !data.is_empty() && !piece(&std::mem::take(&mut data))? => return Ok(false),
            _ if is_end => return Ok(false),
            _ => {}
        }
    }
}

pub(super) fn error_message(reply: &Value) -> Option<String> {
    reply["error"]["message"].as_str().or(reply["error"].as_str()).map(|message| fit(message, 100))
}

#[cfg(test)]
mod tests {
    fn pieces(body: &str) -> anyhow::Result<(usize, bool)> {
        let mut count = 0;
        let is_whole = super::read(body.as_bytes(), |_| {
            count += 1;
            true
        })?;
        Ok((count, is_whole))
    }

    #[test]
    fn events_and_plain_objects_are_both_read() {
        assert_eq!(pieces("\n{\n\"a\": 1}").unwrap(), (1, true));
        assert_eq!(
            pieces(": ping\r\n\r\ndata: {\"a\":\r\ndata: 1}\r\n\r\ndata:{}\n\ndata: [DONE]\n").unwrap(),
            (2, true)
        );
        assert_eq!(pieces("data: {}\n\ndata: {}").unwrap(), (2, false));
        assert_eq!(pieces("data: {\"error\": {\"message\": \"full\"}}\n\n").unwrap_err().to_string(), "full");
    }
}
