//! Each subcommand, as a whole process.

use std::io::Write;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use sayso::config::Paths;
use serde_json::json;

use crate::large::Scratch;
use crate::{Bench, COLD_RUNS, PROGRAM, WARM_PRESSES, report};

const TOOL_CALLS: usize = 20;

impl Bench {
    pub fn commands(&self, requests: &[String], commands: &[String]) -> Result<()> {
        for (name, inputs) in [("ask", requests), ("explain", commands)] {
            let run = |input: &String| self.time(&[name, "--shell", "bash", "--", input]);
            report(
                &format!("sayso {name}, cold"),
                inputs.iter().step_by(7).take(COLD_RUNS).map(|it| self.stop().and_then(|()| run(it))),
            )?;
            self.restart()?;
            report(&format!("sayso {name}, warm"), inputs.iter().map(run))?;
        }
        self.repeated("init zsh", WARM_PRESSES)?;
        self.repeated("recipes list", COLD_RUNS)?;
        report(
            "sayso recipes search",
            requests.iter().take(COLD_RUNS).map(|it| self.time(&["recipes", "search", "--", it])),
        )?;
        self.set_up()?;
        self.agent()
    }

    pub fn repeated(&self, words: &str, count: usize) -> Result<()> {
        let arguments: Vec<&str> = words.split(' ').collect();
        report(&format!("sayso {words}"), (0..count).map(|_| self.time(&arguments))).map(drop)
    }

    /// With the downloads in place, as the network is not ours to time.
    fn set_up(&self) -> Result<()> {
        let (own, home) = (Paths::from_env()?, tempfile::tempdir()?);
        let encoder = home.path().join("data/encoder");
        std::fs::create_dir_all(&encoder)?;
        for name in ["vocab.txt", "model.safetensors"] {
            std::os::unix::fs::symlink(own.encoder().join(name), encoder.join(name))?;
        }
        let (bench, tldr) = (self.with("SAYSO_HOME", home.path().display()), own.tldr_archive().display().to_string());
        for name in ["first", "again"] {
            report(
                &format!("sayso setup --no-model, {name}"),
                [bench.time(&["setup", "--no-model", "--tldr", &tldr])],
            )?;
        }
        Ok(())
    }

    /// The agent's own time, with a model that answers at once.
    fn agent(&self) -> Result<()> {
        let server = tiny_http::Server::http("127.0.0.1:0").map_err(anyhow::Error::from_boxed)?;
        let scratch = Scratch::new(self)?;
        let bench = scratch.bench.with("SAYSO_ENDPOINT_URL", format!("http://{}/v1", server.server_addr()));
        // The time until each request, of which all but the last are answered with a command to run.
        let turn = |calls: usize| -> Result<Vec<Duration>> {
            let (mut command, mut times) = (bench.command(PROGRAM), Vec::new());
            command.args(["agent", "--oneshot"]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
            let mut since = Instant::now();
            let mut agent = command.spawn()?;
            agent.stdin.take().context("the pipe is missing")?.write_all(b"look around")?;
            for left in (0..=calls).rev() {
                let request = server.recv_timeout(Duration::from_secs(10))?.context("the agent asks nothing")?;
                times.push(since.elapsed());
                let call =
                    json!({"function": {"name": "bash", "arguments": {"command": format!("ls -l | head -n {left}")}}});
                let message = if left > 0 { json!({"tool_calls": [call]}) } else { json!({"content": "done"}) };
                request.respond(tiny_http::Response::from_string(
                    json!({"choices": [{"message": message}]}).to_string(),
                ))?;
                since = Instant::now();
            }
            ensure!(agent.wait()?.success(), "the agent fails");
            Ok(times)
        };
        report("sayso agent, start to first request", (0..WARM_PRESSES).map(|_| Ok(turn(0)?[0])))?;
        report("sayso agent, a checked command", turn(TOOL_CALLS)?.into_iter().skip(1).map(Ok)).map(drop)
    }
}
