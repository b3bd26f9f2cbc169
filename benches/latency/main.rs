//! Time from key to line, time of `ask` and `explain`, memory, and decoding speed, on the installation that the
//! environment names. No answer is run.
//!
//!     cargo bench --bench latency -- REQUESTS.jsonl [--llama-bench PATH] [--llama-server PATH]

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
use sayso::text::byte_size;
use serde_json::Value;

use prompt::Prompt;

const PROGRAM: &str = env!("CARGO_BIN_EXE_sayso");
const WARM_RECIPES: usize = 40;
const COLD_RECIPES: usize = 7;
const WARM_GENERATIONS: usize = 9;
const DECODING_ROUNDS: usize = 3;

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
    /// The model for llama-server [default: sayso's]
    #[arg(long)]
    server_model: Option<PathBuf>,
    /// Leave the language model out
    #[arg(long)]
    no_model: bool,
    #[arg(long, hide = true)]
    bench: bool,
}

/// Runs programs in an empty folder, with this build of sayso first on `PATH`.
struct Bench {
    folder: tempfile::TempDir,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let tasks: Vec<Value> =
        std::fs::read_to_string(&arguments.requests)?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    let column =
        |name: &str| -> Vec<String> { tasks.iter().filter_map(|task| Some(task[name].as_str()?.to_owned())).collect() };
    let bench = Bench { folder: tempfile::tempdir()? };
    println!("{:<44} {:>10} {:>10} {:>5}", "", "median", "95th", "n");
    bench.recipes(&column("request"), &column("reference"))?;
    bench.tenfold(&column("request"))?;
    if let Some(model) = bench.sayso(&["status", "--json"])?.0["model_file"].as_str().filter(|_| !arguments.no_model) {
        let requests: Vec<String> = column("request").into_iter().step_by(7).collect();
        bench.model(&requests[..WARM_GENERATIONS.min(requests.len())])?;
        if let Some(server) = &arguments.llama_server {
            let model = arguments.server_model.as_deref().unwrap_or(Path::new(model));
            report(
                "llama-server, warm",
                peers::server_times(server, model, &requests[..WARM_GENERATIONS.min(requests.len())])?,
            );
        }
        bench.decoding(&requests, Path::new(model), arguments.llama_bench.as_deref())?;
    }
    bench.stop()
}

fn report(name: &str, mut times: Vec<Duration>) {
    times.sort();
    let at = |share: f64| times[((times.len() - 1) as f64 * share).round() as usize].as_secs_f64() * 1000.0;
    println!("{name:<44} {:>7.1} ms {:>7.1} ms {:>5}", at(0.5), at(0.95), times.len());
}

fn peak_memory(pid: &Value) -> String {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let kilobytes =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse::<u64>().ok());
    kilobytes.map_or_else(|| "unknown".to_owned(), |kilobytes| byte_size(kilobytes * 1024))
}

impl Bench {
    fn command(&self, program: &str) -> Command {
        let own = Path::new(PROGRAM).parent().unwrap_or(Path::new("."));
        let mut command = Command::new(program);
        command.env("PATH", format!("{}:{}", own.display(), std::env::var("PATH").unwrap_or_default()));
        // cargo's library folders would be searched at every start.
        command.env_remove("LD_LIBRARY_PATH").current_dir(self.folder.path());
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
            let cold = sure.iter().take(COLD_RECIPES).map(|request| self.stop().and_then(|()| prompt.time(request)));
            report(&format!("{}: key to line, recipe, cold", shell.name()), cold.collect::<Result<_>>()?);
            self.restart()?;
            let warm = sure.iter().map(|request| prompt.time(request));
            report(&format!("{}: key to line, recipe, warm", shell.name()), warm.collect::<Result<_>>()?);
        }
        println!("peak memory of the helper: {memory}");
        Ok(())
    }

    /// In a separate installation with this one's data, so that the user's recipes are left alone.
    fn tenfold(&self, requests: &[String]) -> Result<()> {
        let home = tempfile::tempdir()?;
        std::os::unix::fs::symlink(Paths::from_env()?.data, home.path().join("data"))?;
        let time = |arguments: &[&str]| {
            let started = Instant::now();
            self.command(PROGRAM).env("SAYSO_HOME", home.path()).args(arguments).output()?;
            anyhow::Ok(started.elapsed())
        };
        tenfold::write(&home.path().join("config/recipes"))?;
        time(&["ask", "--no-model", "files over 5 MB"])?;
        let times = requests.iter().map(|request| time(&["ask", "--json", "--no-model", "--", request]));
        report("sayso ask, ten times the recipes", times.collect::<Result<_>>()?);
        time(&["stop"]).map(drop)
    }

    fn model(&self, requests: &[String]) -> Result<()> {
        for shell in Shell::ALL {
            let mut command = self.command(shell.name());
            command.env("SAYSO_RECIPES", "off");
            let mut prompt = Prompt::open(shell, command)?;
            self.stop()?;
            report(&format!("{}: key to line, model, cold", shell.name()), vec![prompt.time("show who is logged in")?]);
            let warm = requests.iter().map(|request| prompt.time(request));
            report(&format!("{}: key to line, model, warm", shell.name()), warm.collect::<Result<_>>()?);
        }
        let status = self.sayso(&["status", "--json"])?.0;
        let file = Path::new(status["model_file"].as_str().unwrap_or_default()).metadata()?.len();
        println!(
            "peak memory of the model's process: {} (its file is {})",
            peak_memory(&status["model_pid"]),
            byte_size(file)
        );
        Ok(())
    }

    /// The two take turns, so that a busy moment does not favour either.
    fn decoding(&self, requests: &[String], model: &Path, llama_bench: Option<&Path>) -> Result<()> {
        let (mut tokens, mut seconds, mut theirs) = (0.0, 0.0, 0.0);
        for round in requests.chunks(5).take(DECODING_ROUNDS) {
            for request in round {
                self.sayso(&["ask", "--no-recipes", "--", request])?;
                let speed = &self.sayso(&["status", "--json"])?.0["last_generation"];
                tokens += speed["decoded_tokens"].as_f64().unwrap_or(0.0);
                seconds += speed["decode_seconds"].as_f64().unwrap_or(0.0);
            }
            theirs +=
                llama_bench.map_or(Ok(0.0), |program| peers::decoding_speed(program, model))? / DECODING_ROUNDS as f64;
        }
        println!("decoding: {:.1} tokens a second, over {tokens} tokens", tokens / seconds);
        if llama_bench.is_some() {
            println!(
                "llama-bench: {theirs:.1} tokens a second; sayso is at {:.0}% of that",
                100.0 * tokens / seconds / theirs
            );
        }
        Ok(())
    }
}
