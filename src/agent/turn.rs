//! A turn: the model and its tools take over from each other until it has an answer.

use std::collections::HashMap;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use serde_json::Value;

use super::conversation::{Conversation, Function, Message, Record, ToolCall};
use super::guard::Refused;
use super::reply::{BYTES_PER_TOKEN, Reply};
use super::spans::{Outcome, Span};
use super::{Agent, interrupt, tools};
use crate::settings;
use crate::text::{byte_size, pattern};

const MAX_CALLS_PER_REPLY: usize = 16;
/// How often the same call runs with no new call in between. The next is refused, and one more ends the turn.
const MAX_REPEATS: usize = 2;

/// How often each call has been made since the last one that was new.
#[derive(Default)]
struct Repeats(HashMap<(String, String), usize>);

impl Repeats {
    fn count(&mut self, call: &Function) -> usize {
        let key = (call.name.clone(), call.arguments.clone());
        if !self.0.contains_key(&key) {
            self.0.values_mut().for_each(|count| *count = 0);
        }
        *self.0.entry(key).and_modify(|count| *count += 1).or_insert(1)
    }
}

impl Agent {
    /// Takes the user's `prompt` to its answer, and shows what that took.
    pub(super) fn answer(&self, conversation: &mut Conversation, prompt: &str) -> Result<String> {
        let room = self.context_tokens * BYTES_PER_TOKEN;
        ensure!(
            prompt.len() <= room,
            "the prompt is over {}, all that the model can hold: name a file for it to read",
            byte_size(room as u64)
        );
        let (started, before) = (Instant::now(), self.spent.get());
        self.turns_left.set(settings::number(&self.host, "agent_turns").max(1));
        let request = self.screen.vault().mask_typed(prompt);
        let answer = interrupt::during(|| self.work(conversation, &request));
        let after = self.spent.get();
        let about = if after.is_estimate { "about " } else { "" };
        let (seconds, read, written) =
            (started.elapsed().as_secs_f32(), after.read - before.read, after.written - before.written);
        self.screen.note(&format!("{seconds:.1} s, {about}{read} tokens in, {written} out"));
        answer
    }

    pub(super) fn work(&self, conversation: &mut Conversation, request: &str) -> Result<String> {
        for tool_call_id in conversation.unanswered() {
            let content = "error: the call was interrupted, and may or may not have run".to_owned();
            self.say(conversation, Message::Tool { tool_call_id, content });
        }
        self.say(conversation, Message::User { content: request.to_owned() });
        let (mut repeats, mut may_compact) = (Repeats::default(), true);
        loop {
            ensure!(
                self.turns_left.get() > 0,
                "stopped at the limit of model calls, which the setting agent_turns raises"
            );
            self.turns_left.update(|left| left - 1);
            let reply = self.next_reply(conversation, request, &mut may_compact)?;
            let (content, tool_calls) = (self.screen.mask(reply.text()), self.storable_calls(&reply, conversation));
            ensure!(!content.is_empty() || !tool_calls.is_empty() || reply.is_cut_off(), "the model's reply is empty");
            self.say(conversation, Message::Assistant { content: content.clone(), tool_calls: tool_calls.clone() });
            conversation.measured =
                reply.usage.map(|usage| (usage.read.saturating_add(usage.written), conversation.bytes()));
            if tool_calls.is_empty() {
                ensure!(!reply.is_cut_off(), "the answer was cut off at the token limit");
                return Ok(content);
            }
            if !self.streams_text(conversation) && !content.is_empty() {
                self.screen.note(&content);
            }
            for (position, (call, stored)) in reply.calls().zip(tool_calls).enumerate() {
                interrupt::check()?;
                let count = repeats.count(&stored.function);
                let refusal = match () {
                    () if reply.is_cut_off() => Some("the reply was cut off at the token limit; make a shorter call"),
                    () if position >= MAX_CALLS_PER_REPLY => Some("too many calls in one reply"),
                    () if count > MAX_REPEATS => {
                        Some("you have made this very call twice; use its result or do something else")
                    }
                    () => None,
                };
                let content = self.observe(conversation, &stored.function, |conversation| match refusal {
                    Some(reason) => bail!(Refused(reason.to_owned())),
                    None => tools::call(self, conversation, &call.function, &stored.function),
                });
                self.say(conversation, Message::Tool { tool_call_id: stored.id, content });
                ensure!(
                    count <= MAX_REPEATS + 1,
                    "stopped: the model keeps repeating its call of {}",
                    stored.function.name
                );
            }
        }
    }

    fn streams_text(&self, conversation: &Conversation) -> bool {
        !self.options.oneshot && conversation.depth == 0
    }

    /// Compacts first where the context is nearly full, or where the server says so. A failure is not tried again.
    fn next_reply(&self, conversation: &mut Conversation, request: &str, may_compact: &mut bool) -> Result<Reply> {
        let tools = tools::definitions(self, conversation);
        let mut compact = |conversation: &mut Conversation| {
            let complain = |error: anyhow::Error| self.screen.warn(&format!("the context stays as it is: {error:#}"));
            *may_compact = *may_compact && self.compact(conversation, Some(request)).map_err(complain).is_ok();
            *may_compact
        };
        if self.is_nearly_full(conversation, &tools) {
            compact(conversation);
        }
        let ask = |conversation: &Conversation| {
            let system = Message::System { content: self.instructions(conversation) };
            self.ask_model(&[&[system], &conversation.messages[..]].concat(), &tools, self.streams_text(conversation))
        };
        let overflows = |error: &anyhow::Error| {
            pattern!(r"(?i)context (?:size|length|window)|too long").is_match(&format!("{error:#}"))
        };
        match ask(conversation) {
            Err(error) if overflows(&error) && compact(conversation) => ask(conversation),
            reply => reply,
        }
    }

    /// The reply's calls, masked, each with an id and with arguments that a server will take back.
    fn storable_calls(&self, reply: &Reply, conversation: &Conversation) -> Vec<ToolCall> {
        let storable = |(position, call): (usize, &ToolCall)| {
            let arguments = tools::arguments(&call.function).unwrap_or_default();
            let own_id = || format!("call_{}_{position}", conversation.messages.len());
            let arguments = self.screen.mask_json(&Value::Object(arguments)).to_string();
            let id = Some(call.id.clone()).filter(|id| !id.is_empty()).unwrap_or_else(own_id);
            ToolCall { id, function: Function { name: self.screen.mask(&call.function.name), arguments } }
        };
        reply.calls().enumerate().map(storable).collect()
    }

    /// Does `run`, shows it, and leaves its span. Returns what the model is told.
    fn observe(
        &self,
        conversation: &mut Conversation,
        call: &Function,
        run: impl FnOnce(&mut Conversation) -> Result<String>,
    ) -> String {
        self.screen.call(call, conversation.depth);
        let (started, waited) = (Instant::now(), self.approver.waited());
        let (outcome, text) = match run(conversation) {
            Ok(text) => (Outcome::Ok, if text.trim().is_empty() { "(nothing)".to_owned() } else { text }),
            Err(error) if error.is::<Refused>() => (Outcome::Refused, format!("refused: {error}")),
            Err(error) => (Outcome::Error, format!("error: {error:#}")),
        };
        let time = started.elapsed().saturating_sub(self.approver.waited() - waited);
        let text = self.within_limit(self.screen.mask(&text));
        self.screen.result(outcome, &text, conversation.depth);
        self.note_unstored(Span::new(&conversation.id, call, outcome, time).store(&self.paths));
        self.hooks.after(call, outcome, &text).iter().for_each(|fault| self.screen.warn(fault));
        text
    }

    fn say(&self, conversation: &mut Conversation, message: Message) {
        self.note_unstored(conversation.add(Record::Message { message }));
    }

    /// The work goes on where nothing can be stored.
    pub(super) fn note_unstored(&self, stored: Result<()>) {
        let _ = stored
            .map_err(|error| self.screen.warn_once(&format!("this conversation is not being recorded: {error:#}")));
    }
}
