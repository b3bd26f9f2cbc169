//! Programs that outlive the agent. Each has a supervisor, which limits it, masks its output and notes how it ends.
//!
//! A task's folder holds `task.json`, `output` and, afterwards, `end`. The supervisor locks `task.json` while it lives,
//! so a stale process id is never signalled.

use std::fs::{self, File};
use std::io::{self, BufRead, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, gethostname};
use serde::{Deserialize, Serialize};

use super::interrupt;
use super::process::{self, MAX_OUTPUT_BYTES, Process};
use crate::config::Paths;
use crate::redact::Vault;

const STOP_LIMIT: Duration = Duration::from_secs(5);
/// A longer line is written, and so masked, in parts.
const MAX_LINE_BYTES: usize = 1 << 16;

/// What a supervisor is to run. It comes on standard input, as it may hold secrets.
#[derive(Serialize, Deserialize)]
pub(super) struct Order {
    pub title: String,
    pub words: Vec<String>,
    pub variables: Vec<(String, String)>,
    pub limit: Duration,
    pub vault: Vault,
}

#[derive(Serialize, Deserialize)]
struct Facts {
    title: String,
    pid: i32,
    host: String,
}

pub struct Task {
    pub(super) folder: PathBuf,
}

/// The agent's background commands, oldest first.
pub fn all(paths: &Paths) -> Vec<Task> {
    let entries = walkdir::WalkDir::new(paths.agent("tasks")).min_depth(1).max_depth(1).sort_by_file_name();
    entries.into_iter().flatten().map(|entry| Task { folder: entry.into_path() }).collect()
}

pub fn named(paths: &Paths, id: &str) -> Result<Task> {
    all(paths).into_iter().find(|task| task.id() == id).with_context(|| format!("there is no task {id}"))
}

fn host_name() -> String {
    gethostname().unwrap_or_default().to_string_lossy().into_owned()
}

impl Task {
    pub(super) fn start(&self, paths: &Paths, order: &Order) -> Result<()> {
        paths.create_private(&self.folder)?;
        let mut command = Command::new(std::env::current_exe()?);
        process::detach(command.arg("supervise").arg(&self.folder));
        let mut supervisor = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        serde_json::to_writer(io::BufWriter::new(supervisor.stdin.take().context("the pipe is missing")?), order)?;
        let greeting = supervisor.stdout.take().and_then(|stdout| io::BufReader::new(stdout).lines().next());
        std::thread::spawn(move || supervisor.wait());
        ensure!(
            greeting.is_some(),
            "the task did not start: it is running already, or {} is not writable",
            self.folder.display()
        );
        Ok(())
    }

    pub fn id(&self) -> String {
        self.folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    fn facts(&self) -> Option<Facts> {
        serde_json::from_slice(&fs::read(self.folder.join("task.json")).ok()?).ok()
    }

    pub(super) fn is_running(&self) -> bool {
        File::open(self.folder.join("task.json")).is_ok_and(|file| file.try_lock_shared().is_err())
    }

    /// Its id, state and command, on one line.
    pub fn summary(&self) -> String {
        let ended = || fs::read_to_string(self.folder.join("end")).unwrap_or_else(|_| "lost".to_owned());
        let state = if self.is_running() { "running".to_owned() } else { ended() };
        format!("{}  {state}  {}", self.id(), self.facts().map(|facts| facts.title).unwrap_or_default())
    }

    pub fn output(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.folder.join("output")).unwrap_or_default()).into_owned()
    }

    /// Waits up to `limit` for it to end, and says whether it has.
    pub(super) fn wait(&self, limit: Duration) -> bool {
        let started = Instant::now();
        while self.is_running() && started.elapsed() < limit && !interrupt::is_raised() {
            std::thread::sleep(Duration::from_millis(10));
        }
        !self.is_running()
    }

    pub fn stop(&self) -> Result<()> {
        let Some(facts) = self.facts().filter(|_| self.is_running()) else { return Ok(()) };
        ensure!(facts.host == host_name(), "it runs on {}", facts.host);
        kill(Pid::from_raw(facts.pid), Signal::SIGTERM)?;
        ensure!(self.wait(STOP_LIMIT), "it does not end");
        Ok(())
    }
}

/// The supervisor's process.
pub fn supervise(folder: &Path) -> Result<()> {
    let Order { title, words, variables, limit, vault } = serde_json::from_reader(io::stdin().lock())?;
    let facts = File::options().create(true).write(true).truncate(false).open(folder.join("task.json"))?;
    facts.try_lock()?;
    facts.set_len(0)?;
    let mut log = Log {
        file: File::options().create(true).append(true).open(folder.join("output"))?,
        pending: Vec::new(),
        vault,
    };
    let mut command = Command::new(words.first().context("there is no program")?);
    command.args(&words[1..]).envs(variables);
    interrupt::listen()?;
    interrupt::during(|| {
        serde_json::to_writer(&facts, &Facts { title, pid: std::process::id().cast_signed(), host: host_name() })?;
        writeln!(io::stdout(), "started")?;
        let end = Process::new(command, limit).run(|bytes| {
            log.add(bytes);
            true
        });
        log.write(log.pending.len());
        Ok(fs::write(folder.join("end"), end.map_or_else(|error| format!("{error:#}"), |end| end.to_string()))?)
    })
}

/// A task's output, written in whole lines so that no secret is cut in two.
struct Log {
    file: File,
    pending: Vec<u8>,
    vault: Vault,
}

impl Log {
    fn add(&mut self, bytes: &[u8]) {
        self.pending.extend(bytes);
        let lines = self.pending.iter().rposition(|byte| b"\n\r".contains(byte)).map_or(0, |at| at + 1);
        self.write(if self.pending.len() - lines > MAX_LINE_BYTES { self.pending.len() } else { lines });
    }

    /// A full disk loses output, but does not end the task.
    fn write(&mut self, bytes: usize) {
        let text = self.vault.mask(&process::plain_text(self.pending.drain(..bytes).as_slice()));
        if self.file.metadata().is_ok_and(|file| file.len() > MAX_OUTPUT_BYTES as u64) {
            let _ = self.file.set_len(0).and_then(|()| writeln!(self.file, "[earlier output was dropped]"));
        }
        let _ = self.file.write_all(text.as_bytes());
    }
}
