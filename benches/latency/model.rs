//! Answers that need the language model, beside llama.cpp's own programs. The two take turns, so that a busy moment
//! favours neither.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use sayso::answer::{brief, nearest};
use sayso::config::Paths;
use sayso::host::{Host, Shell};
use sayso::index::Docs;
use sayso::model::chat::Brief;
use sayso::model::encoder::Encoder;
use sayso::model::engine::{Engine, Weights, default_threads};
use sayso::model::installed::Installed;
use sayso::model::{Opening, adapter};
use sayso::recipe::Library;
use sayso::request::Request;
use sayso::text::byte_size;

use crate::peers::{Server, decoding_speed};
use crate::prompt::{KEY, Prompt};
use crate::{Bench, PROGRAM, peak_memory, report};

const GENERATIONS: usize = 25;
const KEY_PRESSES: usize = 7;

fn total(times: &[Duration]) -> f64 {
    times.iter().sum::<Duration>().as_secs_f64()
}

impl Bench {
    /// What the model is told of each request that no recipe is sure of.
    pub fn briefs(&self, requests: &[String]) -> Result<Vec<Brief>> {
        let (paths, host) = (Paths::from_env()?, Host { cwd: self.folder.clone(), ..Host::current(Shell::Bash) });
        let (library, docs) = (Library::load(&[], Encoder::open(&paths.encoder())), Docs::new(paths.index()));
        let unsure = |text: &String| {
            let request = Request::read(text, &host).ok()?;
            let best = library.drafts(&request, &host).into_iter().next().filter(|best| !best.doubts.is_empty())?;
            Some(brief(&request, Some(&best), &nearest(&request, &docs, &host)))
        };
        Ok(requests.iter().filter_map(unsure).take(GENERATIONS).collect())
    }

    pub fn model_at_the_prompt(&self, briefs: &[Brief]) -> Result<()> {
        for shell in Shell::ALL {
            let mut prompt = Prompt::open(shell, self.command(shell.name()))?;
            self.stop()?;
            let mut times = briefs.iter().take(1 + KEY_PRESSES).map(|brief| prompt.time(&brief.request, KEY));
            report(
                &format!("{}: key to line, model, cold", shell.name()),
                times.by_ref().take(1).collect::<Result<_>>()?,
            );
            report(&format!("{}: key to line, model, warm", shell.name()), times.collect::<Result<_>>()?);
        }
        Ok(())
    }

    /// The same file, adapter and prompts on both sides.
    pub fn generation(
        &self,
        briefs: &[Brief],
        model: &Installed,
        llama_server: &Path,
        llama_bench: Option<&Path>,
    ) -> Result<()> {
        self.stop()?;
        let start = |lora: Option<&Path>| Server::start(llama_server, &model.file, lora);
        let server =
            if model.is_tuned() { adapter::with_file(|lora| start(Some(lora))) } else { start(model.lora.as_deref()) }?;
        let mut weights = Weights::load(model)?;
        let mut engine = Engine::new(&mut weights, default_threads())?;
        engine.complete(&Brief { request: "list files".into(), ..Brief::default() }, &Opening::default(), &|| true)?;
        let (mut ours, mut theirs, mut same, mut tokens, mut seconds) = (Vec::new(), Vec::new(), 0, 0, 0.0);
        for brief in briefs {
            let started = Instant::now();
            let completion = engine.complete(brief, &Opening::default(), &|| true)?;
            ours.push(started.elapsed());
            (tokens, seconds) = (tokens + completion.speed.decoded_tokens, seconds + completion.speed.decode_seconds);
            let (text, time) = server.ask(&brief.conversation(model.is_tuned()))?;
            same += usize::from(text == completion.text);
            theirs.push(time);
        }
        let ratio = total(&theirs) / total(&ours);
        report("generation, sayso", ours);
        report("generation, llama-server", theirs);
        println!("generation is {ratio:.2} times as fast; {same} of {} replies are the same", briefs.len());
        println!("decoding: {:.1} tokens a second, over {tokens} tokens", tokens as f64 / seconds);
        drop(server);
        llama_bench
            .map(|program| decoding_speed(program, &model.file))
            .transpose()?
            .inspect(|speed| println!("llama-bench: {speed:.1} tokens a second"));
        Ok(())
    }

    /// Every request with default settings, beside a llama-server that answers each from cached examples.
    pub fn whole_set(&self, requests: &[String], model: &Installed, llama_server: &Path) -> Result<()> {
        let server = Server::start(llama_server, &model.file, None)?;
        let mut through_endpoint = self.command(PROGRAM);
        through_endpoint
            .env("SAYSO_ENDPOINT_URL", server.url())
            .args(["ask", "--json", "--no-recipes", "show the date"]);
        ensure!(
            String::from_utf8_lossy(&through_endpoint.output()?.stdout).contains(r#""source":"endpoint""#),
            "llama-server fails as an endpoint"
        );
        self.sayso(&["ask", "--no-recipes", "list files"])?;
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for request in requests {
            ours.push(self.sayso(&["ask", "--json", "-n", "1", "--", request])?.1);
            theirs.push(server.ask(&Brief { request: request.clone(), ..Brief::default() }.conversation(false))?.1);
        }
        let ratio = total(&theirs) / total(&ours);
        report("sayso ask, every request", ours);
        report("llama-server, every request", theirs);
        let status = self.sayso(&["status", "--json"])?.0;
        let (helper, child, file) =
            (peak_memory(&status["pid"]), peak_memory(&status["model_pid"]), byte_size(model.file.metadata()?.len()));
        println!("the mean answer is {ratio:.1} times as fast");
        println!("peak memory: helper {helper}, model's process {child}; the model's file is {file}");
        Ok(())
    }
}
