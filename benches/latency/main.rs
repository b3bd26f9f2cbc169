//! Time and memory of every interface, on the installation that the environment names. No answer is run.
//! `docs/performance.md` has the command and the figures.

mod commands;
mod large;
mod model;
mod peers;
mod prompt;
mod resident;
mod tenfold;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use sayso::config::Paths;
use sayso::host::Shell;
use sayso::model::installed::Installed;
use serde_json::Value;

use prompt::{KEY, Prompt, TAB};

const PROGRAM: &str = env!("CARGO_BIN_EXE_sayso");
const WARM_PRESSES: usize = 40;
const COLD_RUNS: usize = 9;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Part {
    Keys,
    Commands,
    Large,
    Resident,
    Model,
    Baseline,
}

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
    /// The GGUF file that it answers every request with [default: the model in use]
    #[arg(long)]
    baseline: Option<PathBuf>,
    /// The folder to ask in [default: an empty one]
    #[arg(long)]
    folder: Option<PathBuf>,
    /// Run these parts alone
    #[arg(long, value_delimiter = ',')]
    only: Vec<Part>,
    #[arg(long, hide = true)]
    bench: bool,
}

/// Runs programs in one folder, with this build of sayso first on `PATH`.
#[derive(Clone)]
struct Bench {
    folder: PathBuf,
    variables: Vec<(&'static str, String)>,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let (requests, empty) = (column(&arguments.requests, "request")?, tempfile::tempdir()?);
    let bench = Bench { folder: arguments.folder.unwrap_or_else(|| empty.path().into()), variables: Vec::new() };
    let without_model = bench.with("SAYSO_MODEL", "off");
    let runs = |part| arguments.only.is_empty() || arguments.only.contains(&part);
    println!("{:<56} {:>10} {:>10} {:>10} {:>5}", "", "median", "mean", "95th", "n");
    if runs(Part::Keys) {
        without_model.keys(&requests)?;
    }
    if runs(Part::Commands) {
        without_model.commands(&requests, &column(&arguments.requests, "reference")?)?;
    }
    if runs(Part::Large) {
        without_model.large_inputs(&requests)?;
    }
    if runs(Part::Resident) {
        without_model.many_requests()?;
    }
    if let Some(model) = Installed::current(&Paths::from_env()?.models()) {
        if runs(Part::Resident) {
            bench.model_memory(&requests, &model)?;
        }
        if runs(Part::Model) {
            let briefs = bench.briefs(&requests)?;
            bench.model_at_the_prompt(&briefs)?;
            bench.model_beside_other_work(&briefs)?;
            let generation = |server| bench.generation(&briefs, &model, server, arguments.llama_bench.as_deref());
            arguments.llama_server.as_deref().map(generation).transpose()?;
        }
        if let Some(server) = arguments.llama_server.as_ref().filter(|_| runs(Part::Baseline)) {
            bench.whole_set(&requests, arguments.baseline.as_ref().unwrap_or(&model.file), server)?;
        }
    }
    bench.stop()
}

/// The field `name` of each line of `batch`.
fn column(batch: &Path, name: &str) -> Result<Vec<String>> {
    let tasks: Vec<Value> =
        std::fs::read_to_string(batch)?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    Ok(tasks.iter().filter_map(|task| Some(task[name].as_str()?.to_owned())).collect())
}

/// Prints a row, and returns its median and mean in milliseconds.
fn report(name: &str, times: impl IntoIterator<Item = Result<Duration>>) -> Result<(f64, f64)> {
    let mut times: Vec<Duration> = times.into_iter().collect::<Result<_>>()?;
    times.sort();
    let at = |share: f64| times[((times.len() - 1) as f64 * share).round() as usize].as_secs_f64() * 1000.0;
    let mean = times.iter().sum::<Duration>().as_secs_f64() * 1000.0 / times.len() as f64;
    println!("{name:<56} {:>7.1} ms {mean:>7.1} ms {:>7.1} ms {:>5}", at(0.5), at(0.95), times.len());
    Ok((at(0.5), mean))
}

/// The first three quarters of `request`, as a line that waits for Tab.
fn half_typed(request: &str) -> String {
    format!("# {}", request.chars().take(request.len() * 3 / 4).collect::<String>())
}

impl Bench {
    fn with(&self, name: &'static str, value: impl ToString) -> Self {
        Self { variables: [&self.variables[..], &[(name, value.to_string())]].concat(), ..self.clone() }
    }

    fn command(&self, program: &str) -> Command {
        let own = Path::new(PROGRAM).parent().unwrap_or(Path::new("."));
        let mut command = Command::new(program);
        command.env("PATH", format!("{}:{}", own.display(), std::env::var("PATH").unwrap_or_default()));
        // cargo's library folders would be searched at every start.
        command.env_remove("LD_LIBRARY_PATH").envs(self.variables.clone()).current_dir(&self.folder);
        command
    }

    fn prompt(&self, shell: Shell) -> Result<Prompt> {
        Prompt::open(shell, self.command(shell.name()))
    }

    /// What it prints as JSON, and how long the whole process takes. An error is not a time.
    fn sayso(&self, arguments: &[&str]) -> Result<(Value, Duration)> {
        let mut command = self.command(PROGRAM);
        let started = Instant::now();
        let (output, time) = (command.args(arguments).output()?, started.elapsed());
        ensure!(
            matches!(output.status.code(), Some(0 | 3)),
            "{arguments:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok((serde_json::from_slice(&output.stdout).unwrap_or_default(), time))
    }

    fn time(&self, arguments: &[&str]) -> Result<Duration> {
        Ok(self.sayso(arguments)?.1)
    }

    fn stop(&self) -> Result<()> {
        self.time(&["stop"]).map(drop)
    }

    /// A new helper that has answered one request, so that each timed request is new to it.
    fn restart(&self) -> Result<()> {
        self.stop()?;
        self.time(&["ask", "--no-model", "files over 5 MB"])?;
        std::thread::sleep(Duration::from_secs(1));
        Ok(())
    }

    /// Some of the `requests` that a recipe is sure of.
    fn sure<'a>(&self, requests: &'a [String]) -> Result<Vec<&'a String>> {
        let mut sure = Vec::new();
        for request in requests {
            let answer = self.sayso(&["ask", "--json", "--", request])?.0;
            let is_sure =
                answer["command"].is_string() && answer["unverified"][0].is_null() && answer["blanks"][0].is_null();
            sure.extend((is_sure && answer["risk"] != "critical").then_some(request));
        }
        Ok(sure.into_iter().step_by(3).take(WARM_PRESSES).collect())
    }

    fn keys(&self, requests: &[String]) -> Result<()> {
        let sure = self.sure(requests)?;
        for shell in Shell::ALL {
            let mut prompt = self.prompt(shell)?;
            for name in ["key", "# and Enter", "Tab"] {
                let mut press = |request: &str| match name {
                    "key" => prompt.time(request, KEY),
                    "Tab" => prompt.time(&half_typed(request), TAB),
                    _ => prompt.time_enter(&format!("# {request}")),
                };
                // zsh's hint would start the helper while the request is typed.
                if name == "key" || shell != Shell::Zsh {
                    let cold = sure.iter().take(COLD_RUNS).map(|request| self.stop().and_then(|()| press(request)));
                    report(&format!("{}: {name}, cold", shell.name()), cold)?;
                }
                self.restart()?;
                report(&format!("{}: {name}, warm", shell.name()), sure.iter().map(|request| press(request)))?;
            }
            self.restart()?;
            let first = sure.iter().take(COLD_RUNS).map(|request| self.prompt(shell)?.time(request, KEY));
            report(&format!("{}: the first key in a shell", shell.name()), first)?;
            self.loading(shell)?;
        }
        Ok(())
    }

    /// What loading the widget adds to a shell's start, as the difference of two runs.
    fn loading(&self, shell: Shell) -> Result<()> {
        let (flags, init) = prompt::invocation(shell);
        let run = |script: &str| {
            let started = Instant::now();
            self.command(shell.name()).env("TERM", "xterm").args(flags).args(["-c", script]).output()?;
            anyhow::Ok(started.elapsed())
        };
        let added = (0..WARM_PRESSES).map(|_| Ok(run(init)?.saturating_sub(run("true")?)));
        report(&format!("{}: loading the widget", shell.name()), added).map(drop)
    }
}
