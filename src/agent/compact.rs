//! Keeping a conversation inside the model's context: its earlier part gives way to the model's own summary.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::Agent;
use super::conversation::{Conversation, Message, Record};
use super::reply::BYTES_PER_TOKEN;
use crate::text::abridged;

const INSTRUCTION: &str = "Summarise this conversation for the assistant who takes it over. Keep what the user wants, \
    what was found, what was changed, exact paths and figures, and what is left to do. Reply with the summary only.";

impl Message {
    fn transcript(&self) -> String {
        match self {
            Self::System { content } | Self::User { content } => format!("User: {content}"),
            Self::Tool { content, .. } => format!("Result: {content}"),
            Self::Assistant { content, tool_calls } => {
                let calls =
                    tool_calls.iter().map(|call| format!(" [{} {}]", call.function.name, call.function.arguments));
                format!("Assistant: {content}{}", calls.collect::<String>())
            }
        }
    }
}

fn bytes(messages: &[Message]) -> usize {
    json!(messages).to_string().len()
}

impl Conversation {
    pub fn bytes(&self) -> usize {
        bytes(&self.messages)
    }
}

impl Agent {
    /// The tokens that the next request will take: the server's last count, and an estimate of what came since.
    pub(super) fn context_used(&self, conversation: &Conversation, tools: &[Value]) -> usize {
        let preamble = || (self.instructions(conversation).len() + json!(tools).to_string().len()) / BYTES_PER_TOKEN;
        let (tokens, counted_bytes) = conversation.measured.unwrap_or_else(|| (preamble(), 0));
        tokens.saturating_add(conversation.bytes().saturating_sub(counted_bytes) / BYTES_PER_TOKEN)
    }

    /// Whether a reply, which may take a quarter of the context, might not fit.
    pub(super) fn is_nearly_full(&self, conversation: &Conversation, tools: &[Value]) -> bool {
        conversation.messages.len() > 2 && self.context_used(conversation, tools) > self.context_tokens * 3 / 4
    }

    /// Keeps the last exchange, and the `request` in hand, word for word. Any failure leaves the conversation as it is.
    pub(super) fn compact(&self, conversation: &mut Conversation, request: Option<&str>) -> Result<()> {
        let messages = &conversation.messages;
        let last = messages.iter().rposition(|message| !matches!(message, Message::Tool { .. })).unwrap_or(0);
        let room = self.context_tokens * BYTES_PER_TOKEN / 2;
        let is_too_long = last + 1 < messages.len() && bytes(&messages[last..]) > room;
        let (earlier, kept) = messages.split_at(if is_too_long { messages.len() } else { last });
        ensure!(earlier.len() > 1, "there is nothing to summarise yet");
        let share = (room / earlier.len()).max(room / 16);
        let transcript: Vec<String> = earlier.iter().map(|message| abridged(&message.transcript(), share)).collect();
        let asked = [
            Message::System { content: INSTRUCTION.to_owned() },
            Message::User { content: abridged(&transcript.join("\n\n"), room) },
        ];
        let reply = self.ask_model(&asked, &[], false)?;
        ensure!(!reply.text().is_empty() && !reply.is_cut_off(), "the summary is empty or cut off");

        let mut content = format!("Summary of our conversation so far:\n{}", self.screen.mask(reply.text()));
        content.extend(
            Some(conversation.todo.join("\n"))
                .filter(|it| !it.is_empty())
                .map(|it| format!("\n\nYour todo list:\n{it}")),
        );
        // Many chat templates want the user and the assistant to take turns.
        let follows_user = matches!(kept.first(), Some(Message::User { .. }));
        let assent =
            follows_user.then(|| Message::Assistant { content: "Understood.".to_owned(), tool_calls: Vec::new() });
        content.extend(request.filter(|_| !follows_user).map(|request| format!("\n\nThe request in hand:\n{request}")));
        let compacted: Vec<Message> =
            [Message::User { content }].into_iter().chain(assent).chain(kept.iter().cloned()).collect();
        ensure!(bytes(&compacted) < bytes(messages), "the summary is no shorter than what it sums up");
        self.screen.note(&format!("compacted {} messages into a summary", earlier.len()));
        self.note_unstored(conversation.add(Record::Compaction { messages: compacted }));
        Ok(())
    }
}
