//! What sayso knows: the agent's memory, the recipes and the documentation.

use anyhow::{Result, ensure};

use super::Arguments;
use crate::agent::Agent;
use crate::agent::guard::{Ask, Permit};
use crate::agent::memory::{self, Kind, Memory};
use crate::answer::{Answer, Answerer, Options};
use crate::model::encoder::Encoder;
use crate::model::local::LocalModel;
use crate::prompt::display::{self, Style};
use crate::recipe::Library;
use crate::store::Store;
use crate::text::pattern;

pub fn remember(agent: &Agent, arguments: &Arguments) -> Result<String> {
    let kind = arguments.optional("kind").map(Kind::named).transpose()?.unwrap_or_default();
    let text = agent.screen.vault().mask_typed(arguments.text("text").trim());
    let mut ask = Ask::new("keep as a standing preference", &text);
    // It would steer every later conversation, and a page that the model read may have dictated it.
    ask.needs.extend((kind == Kind::Preference).then_some(Permit::Writes));
    agent.approved(&ask, || memory::add(&agent.paths, kind, &text))?;
    Ok("remembered".to_owned())
}

pub fn recall(agent: &Agent, arguments: &Arguments) -> Result<String> {
    let all = memory::all(&agent.paths, |fault| agent.screen.warn_once(fault));
    let memories = if let Some(query) = arguments.optional("query") { memory::search(all, query) } else { all };
    Ok(memories.iter().map(Memory::to_string).collect::<Vec<_>>().join("\n"))
}

pub fn recipes(agent: &Agent, arguments: &Arguments) -> Result<String> {
    let Agent { paths, docs, host, .. } = agent;
    let library = agent.library.get_or_init(|| Library::load(&agent.recipe_files, Encoder::open(&paths.encoder())));
    let (model, store) = (&LocalModel::new(paths.models(), std::env::current_exe()?), &Store::new(paths));
    let answerer = Answerer { library, docs, model, store, host, wanted: &|| true };
    let answer = answerer.answer(arguments.text("request"), Options { recipes: true, model: false, commands: 3 })?;
    let notes = display::draw(&display::answer_rows(&answer, 0), Style { width: 0, colour: false });
    Ok(if let Answer::Command { checked, .. } = &answer { format!("{}\n{notes}", checked.command()) } else { notes })
}

pub fn docs(agent: &Agent, arguments: &Arguments) -> Result<String> {
    let words: Vec<&str> = arguments.text("program").split_whitespace().collect();
    let name = words.join("-");
    ensure!(pattern!(r"^\w[\w.+-]*$").is_match(&name), "give a program's name, such as tar or git commit");
    let (manual, tldr) =
        (agent.docs.man(&name, agent.host.installed(words[0]).as_deref(), &agent.host), agent.docs.tldr(&name));
    ensure!(manual.is_some() || tldr.is_some(), "there is no documentation of {name}");
    let summary = manual.as_ref().map(|page| &page.summary).or(tldr.as_ref().map(|page| &page.summary));
    let examples = tldr.iter().flat_map(|page| &page.examples).map(|it| format!("{}: {}", it.description, it.command));
    let options =
        manual.iter().flat_map(|page| page.options()).map(|option| format!("{}: {}", option.name, option.text));
    let query = arguments.text("query").to_lowercase();
    let is_wanted =
        |line: &String| query.is_empty() || query.split_whitespace().any(|word| line.to_lowercase().contains(word));
    Ok(summary.cloned().into_iter().chain(examples.chain(options).filter(is_wanted)).collect::<Vec<_>>().join("\n"))
}
