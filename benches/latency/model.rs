//! Answers that need the language model, beside llama.cpp's own programs. The two take turns, so that a busy moment
//! favours neither.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use sayso::answer::{brief, nearest};
use sayso::config::Paths;
use sayso::host::{Host, Shell};
use sayso::index::Docs;
use sayso::model::chat::Brief;
use sayso::model::encoder::Encoder;
use sayso::model::engine::Engine;
use sayso::model::installed::Installed;
use sayso::model::threads::default_threads;
use sayso::model::weights::Weights;
use sayso::model::{Opening, adapter};
use sayso::recipe::Library;
use sayso::request::Request;

use crate::peers::{Server, decoding_speed};
use crate::prompt::KEY;
use crate::{Bench, report};

const GENERATIONS: usize = 25;
const KEY_PRESSES: usize = 7;
const BASELINE_EXAMPLES: usize = 3;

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
            let mut prompt = self.prompt(shell)?;
            self.stop()?;
            let mut times = briefs.iter().take(1 + KEY_PRESSES).map(|brief| prompt.time(&brief.request, KEY));
            report(&format!("{}: key, model, cold", shell.name()), times.by_ref().take(1))?;
            report(&format!("{}: key, model, warm", shell.name()), times)?;
        }
        Ok(())
    }

    /// The same requests on a calm machine, and while another program keeps one core busy.
    pub fn model_beside_other_work(&self, briefs: &[Brief]) -> Result<()> {
        let times = || briefs.iter().take(KEY_PRESSES).map(|brief| self.time(&["ask", "--", &brief.request]));
        self.time(&["ask", "--no-recipes", "list files"])?;
        report("ask, model, calm", times())?;
        let mut other = Command::new("sh").args(["-c", "while :; do :; done"]).spawn()?;
        let reported = report("ask, model, one core busy", times());
        other.kill()?;
        other.wait()?;
        reported.map(drop)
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
        let own_mean = report("generation, sayso", ours.into_iter().map(Ok))?.1;
        let ratio = report("generation, llama-server", theirs.into_iter().map(Ok))?.1 / own_mean;
        println!("generation is {ratio:.2} times as fast; {same} of {} replies are the same", briefs.len());
        println!("decoding: {:.1} tokens a second, over {tokens} tokens", tokens as f64 / seconds);
        drop(server);
        llama_bench
            .map(|program| decoding_speed(program, &model.file))
            .transpose()?
            .inspect(|speed| println!("llama-bench: {speed:.1} tokens a second"));
        Ok(())
    }

    /// Every request with default settings, beside a llama-server that answers each from three cached examples.
    pub fn whole_set(&self, requests: &[String], baseline: &Path, llama_server: &Path) -> Result<()> {
        let server = Server::start(llama_server, baseline, None)?;
        let through_endpoint =
            self.with("SAYSO_ENDPOINT_URL", server.url()).sayso(&["ask", "--json", "--no-recipes", "show the date"])?.0;
        ensure!(through_endpoint["source"] == "endpoint", "llama-server fails as an endpoint");
        let ask_server = |request: &String| {
            let mut conversation = Brief { request: request.clone(), ..Brief::default() }.conversation(false);
            conversation.drain(1 + 2 * BASELINE_EXAMPLES..conversation.len() - 1);
            Ok(server.ask(&conversation)?.1)
        };
        ask_server(&"list files".to_owned())?;
        let interfaces = Shell::ALL.map(Some).into_iter().chain([None]);
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for (shell, share) in interfaces.zip(requests.chunks(requests.len().div_ceil(4))) {
            self.restart()?;
            self.time(&["ask", "--no-recipes", "list files"])?;
            let mut prompt = shell.map(|shell| self.prompt(shell)).transpose()?;
            let ask = |request: &String| {
                prompt.as_mut().map_or_else(|| self.time(&["ask", "--", request]), |it| it.time(request, KEY))
            };
            let name = shell.map_or("sayso ask", Shell::name);
            ours.push((name, report(&format!("every request: {name}"), requests.iter().map(ask))?));
            theirs.extend(share.iter().map(ask_server));
        }
        let (median, mean) = report("every request: llama-server", theirs)?;
        for (name, own) in ours {
            println!(
                "{name} is {:.0} times as fast in the median, and {:.1} times in the mean",
                median / own.0,
                mean / own.1
            );
        }
        Ok(())
    }
}
