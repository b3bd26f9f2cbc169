//! Time from key to line, time of `ask` and `explain`, memory, and decoding speed, on the installation that the
//! environment names. No answer is run.
//!
//!     cargo bench --bench latency -- REQUESTS.jsonl [--llama-bench PATH] [--llama-server PATH]

mod large;
mod model;
mod peers;
mod prompt;
mod tenfold;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::Parser;
use sayso::config::Paths;
use sayso::host::Shell;
use sayso::model::installed::Installed;
use serde_json::Value;

use prompt::{KEY, Prompt, TAB};

const PROGRAM: &str = env!("CARGO_BIN_EXE_sayso");
const WARM_RECIPES: usize = 40;
const COLD_RECIPES: usize = 7;

#[derive(Parser)]
struct Arguments {
    /// One JSON object on each line, with a `request` and a `reference` command
    requests: PathBuf,
    /// A native build of llama-bench, to compare decoding with
    #[arg(long)]
    llama_bench: Option<PathBuf>,
    /// A native build of llama-server, to compare whole answers with
    #[arg(long)]
    llama_server: Option<PathBuf>,
    /// The folder to ask in [default: an empty one]
    #[arg(long)]
    folder: Option<PathBuf>,
    /// Leave out all that needs no language model
    #[arg(long)]
    only_model: bool,
    /// Leave the language model out
    #[arg(long)]
    no_model: bool,
    #[arg(long, hide = true)]
    bench: bool,
}

/// Runs programs in one folder, with this build of sayso first on `PATH`.
struct Bench {
    folder: PathBuf,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let tasks: Vec<Value> =
        std::fs::read_to_string(&arguments.requests)?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    let column =
        |name: &str| -> Vec<String> { tasks.iter().filter_map(|task| Some(task[name].as_str()?.to_owned())).collect() };
    let (requests, empty) = (column("request"), tempfile::tempdir()?);
    let bench = Bench { folder: arguments.folder.unwrap_or_else(|| empty.path().into()) };
    println!("{:<48} {:>10} {:>10} {:>10} {:>5}", "", "median", "mean", "95th", "n");
    if !arguments.only_model {
        bench.recipes(&requests, &column("reference"))?;
        bench.start_up()?;
        bench.large_inputs(&requests)?;
    }
    if let Some(model) = Installed::current(&Paths::from_env()?.models()).filter(|_| !arguments.no_model) {
        let briefs = bench.briefs(&requests)?;
        bench.model_at_the_prompt(&briefs)?;
        if let Some(server) = &arguments.llama_server {
            bench.generation(&briefs, &model, server, arguments.llama_bench.as_deref())?;
            bench.whole_set(&requests, &model, server)?;
        }
    }
    bench.stop()
}

fn report(name: &str, mut times: Vec<Duration>) {
    times.sort();
    let at = |share: f64| times[((times.len() - 1) as f64 * share).round() as usize].as_secs_f64() * 1000.0;
    let mean = times.iter().sum::<Duration>().as_secs_f64() * 1000.0 / times.len() as f64;
    println!("{name:<48} {:>7.1} ms {mean:>7.1} ms {:>7.1} ms {:>5}", at(0.5), at(0.95), times.len());
}

fn peak_memory(pid: &Value) -> String {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let kilobytes =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse::<u64>().ok());
    kilobytes.map_or_else(|| "unknown".to_owned(), |kilobytes| format!("{} MB", kilobytes * 1024 / 1_000_000))
}

impl Bench {
    fn command(&self, program: &str) -> Command {
        let own = Path::new(PROGRAM).parent().unwrap_or(Path::new("."));
        let mut command = Command::new(program);
        command.env("PATH", format!("{}:{}", own.display(), std::env::var("PATH").unwrap_or_default()));
        // cargo's library folders would be searched at every start.
        command.env_remove("LD_LIBRARY_PATH").current_dir(&self.folder);
        command
    }

    fn sayso(&self, arguments: &[&str]) -> Result<(Value, Duration)> {
        let started = Instant::now();
        let output = self.command(PROGRAM).args(arguments).output()?;
        Ok((serde_json::from_slice(&output.stdout).unwrap_or_default(), started.elapsed()))
    }

    fn stop(&self) -> Result<()> {
        self.sayso(&["stop"]).map(drop)
    }

    /// A new helper that has answered one request, so that each timed request is new to it.
    fn restart(&self) -> Result<()> {
        self.stop()?;
        self.sayso(&["ask", "--no-model", "files over 5 MB"])?;
        std::thread::sleep(Duration::from_secs(1));
        Ok(())
    }

    fn recipes(&self, requests: &[String], commands: &[String]) -> Result<()> {
        self.restart()?;
        let asked: Vec<(Value, Duration)> = requests
            .iter()
            .map(|request| self.sayso(&["ask", "--json", "--no-model", "--", request]))
            .collect::<Result<_>>()?;
        report("sayso ask --no-model, warm", asked.iter().map(|(_, time)| *time).collect());
        let explained =
            commands.iter().map(|command| Ok(self.sayso(&["explain", "--shell", "bash", "--", command])?.1));
        report("sayso explain, warm", explained.collect::<Result<_>>()?);
        let memory = peak_memory(&self.sayso(&["status", "--json"])?.0["pid"]);

        let is_sure = |answer: &Value| answer["command"].is_string() && answer["unverified"][0].is_null();
        let sure = requests.iter().zip(&asked).filter(|(_, (answer, _))| is_sure(answer));
        let sure: Vec<&String> = sure.map(|(request, _)| request).step_by(2).take(WARM_RECIPES).collect();
        for shell in Shell::ALL {
            let mut prompt = Prompt::open(shell, self.command(shell.name()))?;
            let cold =
                sure.iter().take(COLD_RECIPES).map(|request| self.stop().and_then(|()| prompt.time(request, KEY)));
            report(&format!("{}: key to line, recipe, cold", shell.name()), cold.collect::<Result<_>>()?);
            self.restart()?;
            let warm = sure.iter().map(|request| prompt.time(request, KEY));
            report(&format!("{}: key to line, recipe, warm", shell.name()), warm.collect::<Result<_>>()?);
            let half = |request: &str| request.chars().take(request.len() * 3 / 4).collect::<String>();
            let tab = sure.iter().map(|request| prompt.time(&format!("# {}", half(request)), TAB));
            report(&format!("{}: Tab to suggestions", shell.name()), tab.collect::<Result<_>>()?);
        }
        println!("peak memory of the helper: {memory}");
        Ok(())
    }

    /// What loading the widget adds to a shell's start, as the difference of two runs.
    fn start_up(&self) -> Result<()> {
        for shell in Shell::ALL {
            let (flags, init) = prompt::invocation(shell);
            let run = |script: &str| {
                let started = Instant::now();
                self.command(shell.name()).env("TERM", "xterm").args(flags).args(["-c", script]).output()?;
                anyhow::Ok(started.elapsed())
            };
            let added = (0..WARM_RECIPES).map(|_| Ok(run(init)?.saturating_sub(run("true")?)));
            report(&format!("{}: loading the widget", shell.name()), added.collect::<Result<_>>()?);
        }
        Ok(())
    }
}
