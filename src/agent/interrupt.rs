//! Ctrl-C and the other signals. During work they only raise a flag, so that whatever is running can be ended first.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use anyhow::{Result, ensure};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::flag;

static RAISED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static ENDING: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static IDLE: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(true.into()));

pub fn listen() -> Result<()> {
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        flag::register_conditional_default(signal, Arc::clone(&IDLE))?;
        flag::register(signal, Arc::clone(&RAISED))?;
        if signal != SIGINT {
            flag::register(signal, Arc::clone(&ENDING))?;
        }
    }
    Ok(())
}

/// Does `work`, during which a signal does not end the process.
pub fn during<T>(work: impl FnOnce() -> T) -> T {
    RAISED.store(false, Ordering::SeqCst);
    IDLE.store(false, Ordering::SeqCst);
    let outcome = work();
    IDLE.store(true, Ordering::SeqCst);
    outcome
}

pub fn is_raised() -> bool {
    RAISED.load(Ordering::SeqCst)
}

/// Whether the process was told to end, and not just to stop this work.
pub fn is_ending() -> bool {
    ENDING.load(Ordering::SeqCst)
}

pub fn check() -> Result<()> {
    ensure!(!is_raised(), "cancelled");
    Ok(())
}
