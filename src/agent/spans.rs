//! One line for each tool call, and the report on them. A span holds a hash of the arguments, never their text.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::conversation::Function;
use crate::config::Paths;

const FILE: &str = "spans.jsonl";

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Outcome {
    Ok,
    Error,
    Refused,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Span {
    time: String,
    conversation: String,
    tool: String,
    arguments_hash: String,
    outcome: Outcome,
    /// Without the wait for approval.
    milliseconds: f64,
}

impl Span {
    /// `call` is masked, so that its hash is no way to guess a secret.
    pub fn new(conversation: &str, call: &Function, outcome: Outcome, time: Duration) -> Self {
        Self {
            time: format!("{:.0}", jiff::Timestamp::now()),
            conversation: conversation.to_owned(),
            tool: call.name.clone(),
            arguments_hash: hex::encode(&Sha256::digest(&call.arguments)[..8]),
            outcome,
            milliseconds: time.as_micros() as f64 / 1000.0,
        }
    }

    pub fn store(&self, paths: &Paths) -> Result<()> {
        Ok(paths.append_private(&paths.agent(FILE))?.write_all(format!("{}\n", serde_json::json!(self)).as_bytes())?)
    }
}

#[derive(Serialize)]
pub struct ToolReport {
    pub tool: String,
    pub calls: usize,
    pub errors: usize,
    pub refused: usize,
    /// Calls that their conversation had made before.
    pub repeats: usize,
    pub median_ms: f64,
    pub slowest_ms: f64,
}

/// The most used tool first. With an id, for that `conversation` alone.
pub fn report(paths: &Paths, conversation: Option<&str>) -> Vec<ToolReport> {
    let lines = std::fs::read(paths.agent(FILE)).unwrap_or_default();
    let spans = lines.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice::<Span>(line).ok());
    let mut by_tool: BTreeMap<String, Vec<Span>> = BTreeMap::new();
    for span in spans.filter(|span| conversation.is_none_or(|id| span.conversation == id)) {
        by_tool.entry(span.tool.clone()).or_default().push(span);
    }
    let summarise = |(tool, mut spans): (String, Vec<Span>)| {
        spans.sort_by(|a, b| a.milliseconds.total_cmp(&b.milliseconds));
        let count = |outcome| spans.iter().filter(|span| span.outcome == outcome).count();
        let distinct: BTreeSet<_> = spans.iter().map(|span| (&span.conversation, &span.arguments_hash)).collect();
        ToolReport {
            tool,
            calls: spans.len(),
            errors: count(Outcome::Error),
            refused: count(Outcome::Refused),
            repeats: spans.len() - distinct.len(),
            median_ms: spans[spans.len() / 2].milliseconds,
            slowest_ms: spans[spans.len() - 1].milliseconds,
        }
    };
    let mut reports: Vec<ToolReport> = by_tool.into_iter().map(summarise).collect();
    reports.sort_by_key(|report| std::cmp::Reverse(report.calls));
    reports
}
