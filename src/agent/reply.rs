//! One reply of the model: asking for it, and putting it together from the pieces of a stream.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow};
use serde_json::{Value, json};

use super::conversation::{Message, ToolCall};
use super::{Agent, interrupt};

/// A reply that breaks off has done nothing yet, so it is safe to ask for again.
const ATTEMPTS: usize = 3;
const TEMPERATURE: f64 = 0.2;
/// A cautious mean for code and prose.
pub const BYTES_PER_TOKEN: usize = 3;

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub read: usize,
    pub written: usize,
    /// The server gave no count for some reply.
    pub is_estimate: bool,
}

#[derive(Default)]
pub struct Reply {
    /// With any `<think>` block.
    content: String,
    reasoning: String,
    calls: BTreeMap<usize, ToolCall>,
    finish: Option<String>,
    has_choice: bool,
    pub usage: Option<Usage>,
}

impl Reply {
    fn take_in(&mut self, piece: &Value) {
        let count = |name: &str| usize::try_from(piece["usage"][name].as_u64()?).ok();
        let usage = count("prompt_tokens").zip(count("completion_tokens"));
        self.usage = usage.map(|(read, written)| Usage { read, written, is_estimate: false }).or(self.usage);
        let choice = &piece["choices"][0];
        self.has_choice |= choice.is_object();
        self.finish =
            choice["finish_reason"].as_str().filter(|it| !it.is_empty()).map(str::to_owned).or(self.finish.take());
        let part = if choice["delta"].is_object() { &choice["delta"] } else { &choice["message"] };
        self.content += part["content"].as_str().unwrap_or_default();
        self.reasoning += part["reasoning_content"].as_str().or(part["reasoning"].as_str()).unwrap_or_default();
        part["tool_calls"].as_array().into_iter().flatten().for_each(|call| self.take_in_call(call));
    }

    fn take_in_call(&mut self, piece: &Value) {
        let text = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        let (id, name) = (text(&piece["id"]), text(&piece["function"]["name"]));
        let last = self.calls.keys().last().copied().unwrap_or(0);
        let index = piece["index"].as_u64().map(|index| index as usize);
        let mut at = index.unwrap_or(last);
        // Some servers give no index, or 0 to every call.
        let is_another = |known: &ToolCall| {
            id.as_ref().map_or(index.is_none() && name.is_some(), |id| !known.id.is_empty() && *id != known.id)
        };
        if self.calls.get(&at).is_some_and(is_another) {
            at = last.saturating_add(1);
        }
        let call = self.calls.entry(at).or_default();
        call.id = id.unwrap_or(std::mem::take(&mut call.id));
        call.function.name.extend(name.filter(|name| *name != call.function.name));
        match &piece["function"]["arguments"] {
            Value::Null => {}
            Value::String(part) => call.function.arguments += part,
            whole => call.function.arguments = whole.to_string(),
        }
    }

    /// The reasoning so far, and the text.
    fn parts(&self) -> (&str, &str) {
        let content = self.content.trim_start();
        match content.strip_prefix("<think>") {
            Some(rest) => {
                rest.split_once("</think>").map_or((rest, ""), |(thought, text)| (thought, text.trim_start()))
            }
            None if "<think>".starts_with(content) && self.finish.is_none() => (&self.reasoning, ""),
            None => (&self.reasoning, content),
        }
    }

    pub fn text(&self) -> &str {
        self.parts().1.trim_end()
    }

    pub fn calls(&self) -> impl Iterator<Item = &ToolCall> {
        self.calls.values()
    }

    /// It ran into the token limit.
    pub fn is_cut_off(&self) -> bool {
        self.finish.as_deref() == Some("length")
    }
}

impl Agent {
    /// The model's reply to `messages`. With `is_shown`, its text streams to the screen.
    pub(super) fn ask_model(&self, messages: &[Message], tools: &[Value], is_shown: bool) -> Result<Reply> {
        let streams = !self.options.no_stream;
        let mut body = json!({"messages": messages, "temperature": TEMPERATURE, "max_tokens": self.context_tokens / 4, "stream": streams});
        if streams {
            body["stream_options"] = json!({"include_usage": true});
        }
        if !tools.is_empty() {
            body["tools"] = json!(tools);
        }
        let mut attempts = 1..ATTEMPTS;
        loop {
            let mut reply = Reply::default();
            let fault = match self.stream(&body, &mut reply, is_shown) {
                _ if reply.finish.is_some() && !interrupt::is_raised() => None,
                Ok(true) if reply.has_choice => None,
                Ok(true) => return Err(anyhow!("{}: its reply is not a chat completion", self.endpoint.url())),
                Ok(false) => Some(anyhow!("the reply broke off")),
                Err(error) => Some(error),
            };
            interrupt::check()?;
            let Some(fault) = fault else {
                self.count_tokens(&body, &reply);
                return Ok(reply);
            };
            // A status of the server's is its last word, and the client has repeated what was worth repeating.
            if fault.to_string().starts_with("HTTP ") || attempts.next().is_none() {
                return Err(fault.context(format!("no answer from {}", self.endpoint.url())));
            }
            self.screen.warn(&format!("{fault:#}; asking again"));
        }
    }

    /// Returns whether the body came to its proper end.
    fn stream(&self, body: &Value, reply: &mut Reply, is_shown: bool) -> Result<bool> {
        let trace = |mark: &str, value: &Value| self.screen.trace(mark, value);
        self.options.trace.then(|| trace(">", body));
        let mut view = self.screen.stream(self.options.reasoning, is_shown);
        let outcome = self.endpoint.chat(body.clone(), &|| !interrupt::is_raised(), &mut |piece| {
            reply.take_in(piece);
            view.show(reply.parts(), false);
            true
        });
        view.show(reply.parts(), true);
        // Put together, as a secret may be split over pieces.
        self.options.trace.then(|| {
            let calls: Vec<_> = reply.calls().collect();
            trace("<", &json!({"content": reply.content, "reasoning": reply.reasoning, "tool_calls": calls, "finish_reason": reply.finish}))
        });
        outcome
    }

    fn count_tokens(&self, body: &Value, reply: &Reply) {
        let written = reply.content.len() + reply.calls().map(|call| call.function.arguments.len()).sum::<usize>();
        let [read, written] = [body.to_string().len(), written].map(|bytes| bytes.div_ceil(BYTES_PER_TOKEN));
        let (usage, spent) = (reply.usage.unwrap_or(Usage { read, written, is_estimate: true }), self.spent.get());
        self.spent.set(Usage {
            read: spent.read.saturating_add(usage.read),
            written: spent.written.saturating_add(usage.written),
            is_estimate: spent.is_estimate || usage.is_estimate,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assembled(deltas: &[Value]) -> Reply {
        let mut reply = Reply::default();
        deltas.iter().for_each(|delta| reply.take_in(&json!({"choices": [{"delta": delta}]})));
        reply
    }

    fn calls(pieces: &[Value]) -> Vec<String> {
        let reply = assembled(&pieces.iter().map(|piece| json!({"tool_calls": [piece]})).collect::<Vec<_>>());
        reply.calls().map(|call| format!("{} {}", call.function.name, call.function.arguments)).collect()
    }

    #[test]
    fn calls_are_told_apart_by_index_id_or_name() {
        let piece = |index: Value, id: &str, name: &str, part: &str| json!({"index": index, "id": id, "function": {"name": name, "arguments": part}});
        let (zero, one, none) = (|| json!(0), || json!(1), || Value::Null);
        for pieces in [
            [piece(zero(), "x", "a", "{"), piece(one(), "y", "b", "[]"), piece(zero(), "", "", "}")],
            [piece(zero(), "x", "a", "{"), piece(zero(), "x", "a", "}"), piece(zero(), "y", "b", "[]")],
            [piece(none(), "", "a", "{"), piece(none(), "", "", "}"), piece(none(), "", "b", "[]")],
        ] {
            assert_eq!(calls(&pieces), ["a {}", "b []"]);
        }
    }

    #[test]
    fn a_think_block_is_reasoning() {
        let reply =
            |pieces: &[&str]| assembled(&pieces.iter().map(|piece| json!({"content": piece})).collect::<Vec<_>>());
        assert_eq!(reply(&["<th"]).parts(), ("", ""));
        assert_eq!(reply(&["<th", "ink>hm</thi", "nk>\nyes"]).parts(), ("hm", "yes"));
    }
}
