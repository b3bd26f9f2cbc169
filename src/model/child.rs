//! The process that holds the model. It reads orders from the helper and writes replies, as JSON lines.

use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::{Result, anyhow};
use serde::{Deserialize, Serialize};

use super::Completion;
use super::chat::Message;
use super::engine::{Engine, Weights};

/// An order replaces the one before it. One with no conversation only cancels.
#[derive(Serialize, Deserialize)]
pub(super) struct Order {
    pub id: u64,
    pub conversation: Vec<Message>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Reply {
    pub id: u64,
    pub outcome: Result<Completion, String>,
}

/// Serves orders until the helper goes away or none comes for `idle`.
pub fn serve(file: &Path, threads: usize, idle: Duration) -> Result<()> {
    let newest = Arc::new(AtomicU64::new(0));
    let (sender, orders) = mpsc::channel();
    let announced = Arc::clone(&newest);
    std::thread::spawn(move || {
        for order in serde_json::Deserializer::from_reader(io::stdin()).into_iter::<Order>().map_while(Result::ok) {
            announced.store(order.id, Ordering::Relaxed);
            if !order.conversation.is_empty() && sender.send(order).is_err() {
                break;
            }
        }
        // SAFETY: ends the process at once, without the exit handlers that would race with a running decode.
        unsafe { nix::libc::_exit(0) }
    });
    let weights = Weights::load(file);
    let mut engine = weights.as_ref().map_err(|error| anyhow!("{error}")).and_then(|it| Engine::new(it, threads));
    while let Ok(order) = orders.recv_timeout(idle) {
        let outcome = match &mut engine {
            Ok(engine) => engine.complete(&order.conversation, &|| newest.load(Ordering::Relaxed) == order.id),
            Err(error) => Err(anyhow!("{error}")),
        };
        let reply = Reply { id: order.id, outcome: outcome.map_err(|error| format!("{error:#}")) };
        writeln!(io::stdout(), "{}", serde_json::to_string(&reply)?)?;
        if engine.is_err() {
            break;
        }
    }
    Ok(())
}
