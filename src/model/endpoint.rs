//! An OpenAI-compatible server in the local model's place. It is used only where the asking shell names one.

use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::chat::Message;
use super::download::client_config;
use super::{Completion, TIME_LIMIT, Wanted, await_reply};
use crate::host::Host;
use crate::text::fit;

/// Room for a model that reasons before it answers.
const MAX_REPLY_TOKENS: usize = 1024;
const MAX_REPLY_BYTES: u64 = 1 << 20;
/// The pause before each further try after 429 or a server error.
const RETRY_PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_millis(1000)];

#[derive(Clone)]
pub struct Endpoint {
    url: String,
    model: Option<String>,
    key: Option<String>,
}

impl Endpoint {
    pub fn of(host: &Host) -> Option<Self> {
        let url = format!("{}/chat/completions", host.variable("SAYSO_ENDPOINT_URL")?.trim_end_matches('/'));
        let owned = |name| host.variable(name).map(str::to_owned);
        Some(Self { url, model: owned("SAYSO_ENDPOINT_MODEL"), key: owned("SAYSO_ENDPOINT_KEY") })
    }

    pub fn complete(&self, conversation: &[Message], wanted: Wanted) -> Result<Completion> {
        let model = self.model.as_deref().unwrap_or("default");
        let body = json!({"model": model, "messages": conversation, "temperature": 0, "max_tokens": MAX_REPLY_TOKENS});
        let mut pauses = RETRY_PAUSES.iter();
        loop {
            let (sender, replies) = mpsc::channel();
            let (endpoint, body) = (self.clone(), body.to_string());
            std::thread::spawn(move || sender.send(endpoint.post(&body)));
            let (status, reply) = await_reply(&replies, wanted)?.context("the request was lost")??;
            match (status, pauses.next()) {
                (200, _) => return completion(&reply),
                (429 | 500.., Some(pause)) => std::thread::sleep(*pause),
                _ => match reply["error"]["message"].as_str() {
                    Some(message) => bail!("HTTP {status}: {}", fit(message, 100)),
                    None => bail!("HTTP {status}"),
                },
            }
        }
    }

    fn post(&self, body: &str) -> Result<(u16, Value)> {
        // No proxy and no redirect: the request goes to the address that the user named, and nowhere else.
        let config = client_config().proxy(None).max_redirects(0).timeout_global(Some(TIME_LIMIT));
        let mut request = config.build().new_agent().post(&self.url).content_type("application/json");
        if let Some(key) = &self.key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let mut response = request.send(body)?;
        let reply = response.body_mut().with_config().limit(MAX_REPLY_BYTES).read_to_vec()?;
        Ok((response.status().as_u16(), serde_json::from_slice(&reply).unwrap_or_default()))
    }
}

fn completion(reply: &Value) -> Result<Completion> {
    let choice = &reply["choices"][0];
    let text = choice["message"]["content"].as_str().context("its reply is not a chat completion")?.to_owned();
    Ok(Completion { text, cut_off: choice["finish_reason"] == "length", ..Completion::default() })
}
