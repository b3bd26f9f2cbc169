//! An OpenAI-compatible server in the local model's place. It is used only where the asking shell names one.

use std::io::BufReader;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail, ensure};
use serde_json::{Value, json};

use super::chat::Message;
use super::download::client_config;
use super::{Completion, POLL_INTERVAL, TIME_LIMIT, Wanted, await_reply, reply, stream};
use crate::host::Host;

/// Room for a model that reasons before it answers.
const MAX_REPLY_TOKENS: usize = 2048;
const MAX_REPLY_BYTES: u64 = 16 << 20;
/// The pause before each further try after 429 or a server error, unless the server names a longer one.
const RETRY_PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_millis(1000)];
const MAX_RETRY_PAUSE: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Endpoint {
    url: String,
    model: Option<String>,
    key: Option<String>,
    /// The longest wait for the next piece of a reply.
    pub patience: Duration,
}

/// What the thread that holds the connection reports.
enum Event {
    Piece(Value),
    /// Whether the body came to its proper end.
    End(bool),
    /// 429 or a server error, with the pause that the server asks for.
    Busy(anyhow::Error, Duration),
}

impl Endpoint {
    /// The server at `url`, which is given up to `/v1`.
    pub fn new(url: &str, model: Option<String>, key: Option<String>) -> Self {
        Self { url: url.trim_end_matches('/').to_owned(), model, key, patience: TIME_LIMIT }
    }

    pub fn of(host: &Host) -> Option<Self> {
        let owned = |name| host.variable(name).map(str::to_owned);
        Some(Self::new(
            host.variable("SAYSO_ENDPOINT_URL")?,
            owned("SAYSO_ENDPOINT_MODEL"),
            owned("SAYSO_ENDPOINT_KEY"),
        ))
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn model(&self) -> &str {
        self.model.as_deref().unwrap_or("default")
    }

    /// Whether a llama-server here has its model loaded.
    pub fn is_ready(&self) -> bool {
        self.client().get(format!("{}/health", self.url)).call().is_ok_and(|response| response.status() == 200)
    }

    /// No proxy and no redirect: a request goes to the address that the user named, and nowhere else.
    fn client(&self) -> ureq::Agent {
        client_config().proxy(None).max_redirects(0).timeout_per_read(Some(self.patience)).build().new_agent()
    }

    /// The reply to `conversation`, read only as far as its command.
    pub fn complete(&self, conversation: &[Message], wanted: Wanted) -> Result<Completion> {
        let body = json!({"messages": conversation, "temperature": 0, "max_tokens": MAX_REPLY_TOKENS, "stream": true});
        let (mut text, mut finish) = (None::<String>, None::<String>);
        let is_whole = self.chat(body, wanted, &mut |piece| {
            let choice = &piece["choices"][0];
            let content = choice["delta"]["content"].as_str().or(choice["message"]["content"].as_str());
            content.inspect(|content| text.get_or_insert_default().push_str(content));
            finish = choice["finish_reason"].as_str().map(str::to_owned).or(finish.take());
            !text.as_deref().is_some_and(reply::is_complete)
        })?;
        let Some(text) = text else { bail!("its reply holds no text") };
        let has_ended = finish.map_or(is_whole, |reason| reason != "length");
        Ok(Completion { cut_off: !has_ended && !reply::is_complete(&text), text, ..Completion::default() })
    }

    /// Posts `body`, and calls `on_piece` with each object of the reply while it returns true. Returns whether the
    /// reply came to its proper end.
    pub fn chat(&self, mut body: Value, wanted: Wanted, on_piece: &mut dyn FnMut(&Value) -> bool) -> Result<bool> {
        body["model"] = json!(self.model());
        let mut pauses = RETRY_PAUSES.iter();
        loop {
            let (sender, events) = mpsc::channel();
            let (endpoint, body) = (self.clone(), body.to_string());
            std::thread::spawn(move || {
                sender.send(endpoint.post(&body, |piece| sender.send(Ok(Event::Piece(piece))).is_ok()))
            });
            let (error, asked) = loop {
                match await_reply(&events, wanted, self.patience)?.transpose()? {
                    Some(Event::Piece(piece)) if on_piece(&piece) => {}
                    Some(Event::End(is_whole)) => return Ok(is_whole),
                    Some(Event::Busy(error, pause)) => break (error, pause),
                    _ => return Ok(false),
                }
            };
            let Some(pause) = pauses.next().filter(|_| asked <= MAX_RETRY_PAUSE) else { return Err(error) };
            let until = Instant::now() + asked.max(*pause);
            while Instant::now() < until {
                ensure!(wanted(), "cancelled");
                std::thread::sleep(POLL_INTERVAL);
            }
        }
    }

    fn post(&self, body: &str, on_piece: impl FnMut(Value) -> bool) -> Result<Event> {
        let mut request = self.client().post(format!("{}/chat/completions", self.url)).content_type("application/json");
        if let Some(key) = &self.key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let response = request.send(body)?;
        let status = response.status().as_u16();
        let pause = response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
        let body = BufReader::new(response.into_body().into_with_config().limit(MAX_REPLY_BYTES).reader());
        if status == 200 {
            return stream::read(body, on_piece).map(Event::End);
        }
        let message = stream::error_message(&serde_json::from_reader(body).unwrap_or_default());
        let error = message.map_or_else(|| anyhow!("HTTP {status}"), |message| anyhow!("HTTP {status}: {message}"));
        match status {
            429 | 500.. => Ok(Event::Busy(error, Duration::from_secs(pause.unwrap_or(0)))),
            _ => Err(error),
        }
    }
}
