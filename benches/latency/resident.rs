//! What the helper costs while it stays: memory and descriptors over many requests, and CPU while idle. Linux only.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use sayso::config::files_ending;
use sayso::model::installed::Installed;
use sayso::text::byte_size;
use serde_json::Value;

use crate::{Bench, column};

const REQUESTS: usize = 10_000;
const IDLE: Duration = Duration::from_secs(10);
const MODEL_IDLE_SECONDS: u64 = 5;

/// The figure `name` of a process's status, in megabytes.
fn megabytes(pid: &Value, name: &str) -> Result<f64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status"))?;
    let kilobytes =
        status.lines().find_map(|line| line.strip_prefix(name)?.trim().strip_suffix(" kB")?.parse::<f64>().ok());
    Ok(kilobytes.context("the status lacks it")? * 1024.0 / 1e6)
}

/// The time that all of a process's threads have run.
fn cpu_time(pid: &Value) -> Result<Duration> {
    let threads = std::fs::read_dir(format!("/proc/{pid}/task"))?.flatten();
    let statistics = threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("schedstat")).ok());
    Ok(Duration::from_nanos(statistics.filter_map(|text| text.split(' ').next()?.parse::<u64>().ok()).sum()))
}

fn idle_cost(pids: &[&Value], time: Duration) -> Result<()> {
    std::thread::sleep(Duration::from_secs(1));
    let total = || pids.iter().map(|pid| cpu_time(pid)).sum::<Result<Duration>>();
    let before = total()?;
    std::thread::sleep(time);
    println!("CPU in {time:?} of idleness: {:?}", total()?.saturating_sub(before));
    Ok(())
}

impl Bench {
    fn status(&self) -> Result<Value> {
        Ok(self.sayso(&["status", "--json"])?.0)
    }

    /// The requests of every batch, again and again, each followed now and then by its reference for `explain`.
    pub fn many_requests(&self) -> Result<()> {
        let batches = files_ending(&Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/accuracy"), "jsonl");
        let all = |name| {
            Ok::<_, anyhow::Error>(
                batches.iter().map(|batch| column(batch, name)).collect::<Result<Vec<_>>>()?.concat(),
            )
        };
        let (requests, commands) = (all("request")?, all("reference")?);
        self.restart()?;
        let pid = &self.status()?["pid"];
        println!("{} different requests", requests.len());
        // A stride that is prime mixes the batches.
        for count in 1..=REQUESTS {
            self.time(&["ask", "--", &requests[count * 7919 % requests.len()]])?;
            (count % 5 == 0)
                .then(|| self.time(&["explain", "--", &commands[count * 7919 % commands.len()]]))
                .transpose()?;
            if [200, 1000, 2500, 5000, REQUESTS].contains(&count) {
                let descriptors = std::fs::read_dir(format!("/proc/{pid}/fd"))?.count();
                let (now, peak) = (megabytes(pid, "VmRSS:")?, megabytes(pid, "VmHWM:")?);
                println!("helper after {count} requests: {now:.1} MB, at most {peak:.1} MB, {descriptors} descriptors");
            }
        }
        idle_cost(&[pid], IDLE)
    }

    pub fn model_memory(&self, requests: &[String], model: &Installed) -> Result<()> {
        let bench = self.with("SAYSO_MODEL_IDLE", MODEL_IDLE_SECONDS);
        bench.restart()?;
        for (request, count) in requests.iter().zip(1..) {
            bench.time(&["ask", "--", request])?;
            if count % 50 == 0 {
                bench.time(&["ask", "--no-recipes", "--", request])?;
                let status = bench.status()?;
                let total = megabytes(&status["pid"], "VmHWM:")? + megabytes(&status["model_pid"], "VmHWM:")?;
                println!(
                    "helper and model after {count} requests: at most {total:.0} MB, for a file of {}",
                    byte_size(model.file.metadata()?.len())
                );
            }
        }
        let (status, since) = (bench.status()?, Instant::now());
        idle_cost(&[&status["pid"], &status["model_pid"]], Duration::from_secs(MODEL_IDLE_SECONDS - 2))?;
        while !bench.status()?["model_pid"].is_null() {
            ensure!(since.elapsed() < 3 * IDLE, "the model stays loaded");
            std::thread::sleep(Duration::from_millis(100));
        }
        println!("with model_idle = {MODEL_IDLE_SECONDS}, the model is unloaded after {:.1?}", since.elapsed());
        Ok(())
    }
}
