//! The process that holds the model. It reads orders from the helper and writes replies, as JSON lines.

use std::io::{self, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::{Result, anyhow};
use serde::{Deserialize, Serialize};

use super::chat::Brief;
use super::engine::Engine;
use super::installed::Installed;
use super::threads::for_free_cores;
use super::weights::Weights;
use super::{Completion, Opening};

/// An order replaces the one before it. One with no task only cancels.
#[derive(Serialize, Deserialize)]
pub(super) struct Order {
    pub id: u64,
    pub task: Option<(Brief, Opening)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Reply {
    pub id: u64,
    pub outcome: Result<Completion, String>,
}

/// Serves orders until the helper goes away or none comes for `idle`. Unless `threads` are set, they follow the free cores.
pub fn serve(installed: &Installed, threads: Option<usize>, idle: Duration) -> Result<()> {
    let newest = Arc::new(AtomicU64::new(0));
    let (sender, orders) = mpsc::channel();
    let announced = Arc::clone(&newest);
    std::thread::spawn(move || {
        for order in serde_json::Deserializer::from_reader(io::stdin()).into_iter::<Order>().map_while(Result::ok) {
            announced.store(order.id, Ordering::Relaxed);
            if order.task.is_some_and(|task| sender.send((order.id, task)).is_err()) {
                break;
            }
        }
        // SAFETY: ends the process at once, without the exit handlers that would race with a running decode.
        unsafe { nix::libc::_exit(0) }
    });
    let mut weights = Weights::load(installed);
    let next = || orders.recv_timeout(idle).ok().map(|order| (order, threads.unwrap_or_else(for_free_cores)));
    let mut waiting = next();
    // An engine's threads are fixed, so another number takes another engine.
    while let Some((_, threads)) = waiting {
        let mut engine = weights.as_mut().map_err(|error| anyhow!("{error}")).and_then(|it| Engine::new(it, threads));
        while let Some(((id, (brief, opening)), _)) = waiting.take_if(|(_, wanted)| *wanted == threads) {
            let outcome = match &mut engine {
                Ok(engine) => engine.complete(&brief, &opening, &|| newest.load(Ordering::Relaxed) == id),
                Err(error) => Err(anyhow!("{error}")),
            };
            let reply = Reply { id, outcome: outcome.map_err(|error| format!("{error:#}")) };
            writeln!(io::stdout(), "{}", serde_json::to_string(&reply)?)?;
            waiting = engine.is_ok().then(next).flatten();
        }
    }
    Ok(())
}
