//! The helper's side of the model: a child process, started on first need, that takes one request at a time.

use std::io::{BufReader, Write};
use std::path::PathBuf;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, TryLockError, mpsc};

use anyhow::{Context, Result, anyhow, ensure};

use super::chat::Brief;
use super::child::{Order, Reply};
use super::installed::Installed;
use super::{Completion, Opening, POLL_INTERVAL, Speed, TIME_LIMIT, Wanted, await_reply};
use crate::config::Stamp;
use crate::host::Host;
use crate::settings;

pub struct LocalModel {
    models: PathBuf,
    program: PathBuf,
    child: Mutex<Option<Child>>,
    /// The child's process id while it lives, or 0.
    pid: Arc<AtomicU32>,
    last_speed: Mutex<Option<Speed>>,
}

struct Child {
    /// Closing this ends the process.
    orders: ChildStdin,
    replies: mpsc::Receiver<Reply>,
    last_id: u64,
    model: (Installed, [Option<Stamp>; 2]),
}

impl LocalModel {
    /// `program` is the sayso binary, which is run again as the child.
    pub fn new(models: PathBuf, program: PathBuf) -> Self {
        Self { models, program, child: Mutex::default(), pid: Arc::default(), last_speed: Mutex::default() }
    }

    pub fn installed(&self) -> Option<Installed> {
        Installed::current(&self.models)
    }

    pub fn pid(&self) -> Option<u32> {
        Some(self.pid.load(Ordering::Relaxed)).filter(|pid| *pid != 0)
    }

    pub fn last_speed(&self) -> Option<Speed> {
        *self.last_speed.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn complete(
        &self,
        installed: &Installed,
        brief: &Brief,
        opening: &Opening,
        host: &Host,
        wanted: Wanted,
    ) -> Result<Completion> {
        let stamps = [Stamp::of(&installed.file), installed.lora.as_deref().and_then(Stamp::of)];
        let (model, task) = ((installed.clone(), stamps), (brief.clone(), opening.clone()));
        let mut slot = self.take_turn(wanted)?;
        // A child that was already there may have just ended for idleness, which is no failure.
        let reused = slot.as_mut().filter(|child| child.model == model).map(|child| child.ask(&task, wanted));
        let reply = match reused.transpose()?.flatten() {
            Some(reply) => Some(reply),
            None => {
                *slot = None;
                slot.insert(self.start(model, host)?).ask(&task, wanted)?
            }
        };
        let outcome = reply.context("its process ended early: run `sayso doctor`")?.outcome;
        let completion = outcome.map_err(|reason| anyhow!(reason))?;
        *self.last_speed.lock().unwrap_or_else(PoisonError::into_inner) = Some(completion.speed);
        Ok(completion)
    }

    fn take_turn(&self, wanted: Wanted) -> Result<MutexGuard<'_, Option<Child>>> {
        loop {
            match self.child.try_lock() {
                Ok(slot) => return Ok(slot),
                Err(TryLockError::Poisoned(poisoned)) => return Ok(poisoned.into_inner()),
                Err(TryLockError::WouldBlock) => ensure!(wanted(), "cancelled"),
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    fn start(&self, model: (Installed, [Option<Stamp>; 2]), host: &Host) -> Result<Child> {
        let threads = settings::positive(host, "threads");
        let idle = settings::number(host, "model_idle").max(1);
        let mut command = Command::new(&self.program);
        command
            .arg("model-process")
            .arg(&self.models)
            .arg(&model.0.name)
            .args([idle].into_iter().chain(threads).map(|number| number.to_string()));
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let (orders, output) = process.stdin.take().zip(process.stdout.take()).context("the pipes are missing")?;
        let (sender, replies) = mpsc::channel();
        let pid = Arc::clone(&self.pid);
        pid.store(process.id(), Ordering::Relaxed);
        std::thread::spawn(move || {
            let stream = serde_json::Deserializer::from_reader(BufReader::new(output)).into_iter();
            let _ = stream.map_while(Result::ok).try_for_each(|reply| sender.send(reply));
            let _ = process.wait();
            let _ = pid.compare_exchange(process.id(), 0, Ordering::Relaxed, Ordering::Relaxed);
        });
        Ok(Child { orders, replies, last_id: 0, model })
    }
}

impl Child {
    /// The reply to `task`, or `None` if the process has ended.
    fn ask(&mut self, task: &(Brief, Opening), wanted: Wanted) -> Result<Option<Reply>> {
        self.order(Some(task.clone()));
        loop {
            match await_reply(&self.replies, wanted, TIME_LIMIT).inspect_err(|_| self.order(None))? {
                Some(reply) if reply.id != self.last_id => {}
                reply => return Ok(reply),
            }
        }
    }

    fn order(&mut self, task: Option<(Brief, Opening)>) {
        self.last_id += 1;
        let order = serde_json::json!(Order { id: self.last_id, task });
        // If the process has ended, the wait for its reply finds out.
        let _ = self.orders.write_all(format!("{order}\n").as_bytes());
    }
}
