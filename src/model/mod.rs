//! Language models: getting one, running it in a child process, and asking an endpoint in its place.

pub mod adapter;
pub mod catalogue;
pub mod chat;
pub mod child;
mod context;
mod convert;
pub mod cpu;
pub mod download;
pub mod encoder;
pub mod endpoint;
pub mod engine;
pub mod gguf;
mod guess;
pub mod hub;
pub mod installed;
pub mod local;
mod network;
pub mod reply;
mod stream;
pub mod threads;
mod vectors;
pub mod weights;

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

/// What a model wrote.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Completion {
    pub text: String,
    /// It ran into the token limit.
    pub cut_off: bool,
    /// The negative logarithm of the chance that the model gave this text. An endpoint does not tell.
    pub surprise: f32,
    /// Where the model nearly wrote something else, likeliest first.
    pub forks: Vec<Opening>,
    pub speed: Speed,
}

/// The start of a reply, from which a model is to go on.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Opening {
    pub tokens: Vec<i32>,
    pub surprise: f32,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Speed {
    /// Prompt tokens that were not in the cache.
    pub prompt_tokens: usize,
    pub prompt_seconds: f64,
    /// The tokens, and the passes through the model, after the pass that ended the prompt.
    pub decoded_tokens: usize,
    pub decode_passes: usize,
    pub decode_seconds: f64,
}

/// Polled during a slow answer. It says whether the caller still wants it.
pub type Wanted<'a> = &'a dyn Fn() -> bool;

const POLL_INTERVAL: Duration = Duration::from_millis(25);
/// The longest that any model may keep a prompt waiting for its next word.
const TIME_LIMIT: Duration = Duration::from_secs(60);

/// Waits for a message from `replies` while it is `wanted`, up to `limit`. `None` if the sender is gone.
pub fn await_reply<T>(replies: &Receiver<T>, wanted: Wanted, limit: Duration) -> anyhow::Result<Option<T>> {
    let deadline = Instant::now() + limit;
    loop {
        anyhow::ensure!(wanted(), "cancelled");
        match replies.recv_timeout(POLL_INTERVAL) {
            Ok(reply) => return Ok(Some(reply)),
            Err(RecvTimeoutError::Disconnected) => return Ok(None),
            Err(RecvTimeoutError::Timeout) => {}
        }
        anyhow::ensure!(Instant::now() < deadline, "no reply in {} s", limit.as_secs());
    }
}
