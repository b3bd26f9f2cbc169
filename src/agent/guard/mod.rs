//! What stands between a model's call and its effect. No guard relies on the model.

mod approval;
mod command;
mod harmless;
mod hooks;
mod own;
mod reach;

use anyhow::Result;

use super::Agent;
pub use approval::{Approver, Ask, Permit};
pub use hooks::Hooks;
pub use reach::Reach;

/// A guard's no, as opposed to a failure.
#[derive(Debug)]
pub struct Refused(pub String);

impl std::error::Error for Refused {}

impl std::fmt::Display for Refused {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}

impl Agent {
    /// Does `act` once it is approved, and undoes what it does to sayso's own files.
    pub(super) fn approved<T>(&self, ask: &Ask, act: impl FnOnce() -> Result<T>) -> Result<T> {
        self.approver.approve(ask, &self.screen)?;
        let snapshot = ask.may_change().then(|| own::Snapshot::take(&self.paths)).transpose()?;
        let outcome = act();
        snapshot.map_or(Ok(()), own::Snapshot::restore).inspect_err(|error| self.screen.warn(&format!("{error:#}")))?;
        outcome
    }
}
