//! What the helper holds, and what each request does with it.

use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::memory;
use super::message::Message;
use crate::answer::{Answer, Answerer};
use crate::check::{self, Checker};
use crate::config::{Paths, Stamp};
use crate::host::{Host, Listings};
use crate::index::Docs;
use crate::model::encoder::Encoder;
use crate::model::local::LocalModel;
use crate::model::{Speed, Wanted};
use crate::prompt::Prompt;
use crate::recipe::{Library, users_recipe_files};
use crate::request::Request;
use crate::settings::project::Project;
use crate::settings::{self, Applied};
use crate::store::Store;

const FIRST_ANSWER: Duration = Duration::from_millis(100);

/// What only the running helper knows of itself.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Status {
    pub model_pid: Option<u32>,
    pub last_generation: Option<Speed>,
}

/// The user's recipe files, and the encoder's folder.
type Sources = Vec<(PathBuf, Option<Stamp>)>;

pub struct Service {
    paths: Paths,
    program: PathBuf,
    library: Mutex<Option<(Sources, Arc<Library>)>>,
    docs: Arc<Docs>,
    model: LocalModel,
    store: Store,
    listings: Listings,
    /// The last index that we tried to replace.
    rebuilt: Mutex<Option<Stamp>>,
}

/// What follows loading, on a thread of its own.
fn settle(library: &Weak<Library>, docs: &Docs, has_read_files: bool) {
    // The first answer needs the checker only after its recipes, and then finds its tables and the index ready.
    let host = &Host::default();
    Checker { docs, host, request: Request::read("sort the files", host).ok().as_ref() }.explain("ls -l | sort");
    std::thread::sleep(FIRST_ANSWER);
    library.upgrade().inspect(|library| library.warm_up());
    check::warm_up();
    // glibc would keep all that parsing TOML has freed.
    if has_read_files {
        memory::release();
    }
}

impl Service {
    pub fn new(paths: &Paths, program: PathBuf) -> Self {
        let (docs, model, store) =
            (Docs::new(paths.index()).into(), LocalModel::new(paths.models(), program.clone()), Store::new(paths));
        let (library, listings, rebuilt) = Default::default();
        Self { paths: paths.clone(), program, library, docs, model, store, listings, rebuilt }
    }

    /// The recipes, loaded again whenever the user's files, the project's or the encoder have changed.
    fn library(&self, project: Option<&Project>) -> Arc<Library> {
        let (files, encoder) = (users_recipe_files(&self.paths, project), self.paths.encoder());
        let stamped: Sources = files.iter().chain([&encoder]).map(|file| (file.clone(), Stamp::of(file))).collect();
        let mut loaded = self.library.lock().unwrap_or_else(PoisonError::into_inner);
        loaded.take_if(|(known, _)| *known != stamped);
        let load = || {
            let library = Arc::new(Library::load(&files, Encoder::open(&encoder)));
            let (loaded, docs, has_read_files) = (Arc::downgrade(&library), Arc::clone(&self.docs), !files.is_empty());
            std::thread::spawn(move || settle(&loaded, &docs, has_read_files));
            library
        };
        Arc::clone(&loaded.get_or_insert_with(|| (stamped, load())).1)
    }

    /// Has an index built in place of a damaged one or another host's, once. Meanwhile man pages are read from their sources.
    fn mend_index(&self, host: &Host) {
        let unfit = self.docs.to_replace(&self.paths.tldr_archive());
        let Some(unfit) = unfit.filter(|_| self.paths.check_owner().is_ok()) else { return };
        if self.rebuilt.lock().unwrap_or_else(PoisonError::into_inner).replace(unfit) != Some(unfit) {
            let mut command = Command::new(&self.program);
            command.arg("reindex").args([self.paths.index(), self.paths.tldr_archive()]);
            command.envs(host.variables.iter().filter(|(name, _)| name.ends_with("PATH")));
            std::thread::spawn(move || command.status());
        }
    }

    pub fn reply(&self, request: &Message, wanted: Wanted) -> Result<Message> {
        let mut host = request.host();
        let Applied { faults, project } = settings::apply(&self.paths, &mut host);
        let text = || request.text("line").context("the line is not UTF-8 text");
        let json = |value: serde_json::Value| Message::of("json", value.to_string());
        let event = (request.text("op") == Some("key")).then(|| request.event()).transpose()?;
        // A paste must not wait for the recipes to load.
        if let Some(edit) = event.as_ref().and_then(|event| Prompt::new(event, &host, &faults).guard()) {
            return Ok(Message::of("edit", edit.encode()));
        }
        host.list_programs(&self.listings);
        let (host, Self { docs, model, store, .. }) = (&host, self);
        let reply = match request.text("op") {
            Some("key" | "ask") => {
                let library = &self.library(project.as_ref());
                let answerer = Answerer { library, docs, model, store, host, wanted };
                let faults = [&faults[..], &library.faults].concat();
                if let Some(event) = &event {
                    let prompt = Prompt::new(event, host, &faults);
                    let refuse = |error: anyhow::Error| prompt.fail(&error.to_string());
                    let edit = text().map_or_else(refuse, |_| prompt.react(&answerer)).encode();
                    let needed = host.functions.needed();
                    needed.into_iter().fold(Message::of("edit", edit), |reply, names| reply.with("needed", names))
                } else {
                    let options = serde_json::from_str(request.text("options").unwrap_or_default())?;
                    json(serde_json::to_value(answerer.answer(text()?, options)?)?).with("faults", faults.join("\n"))
                }
            }
            Some("explain") => {
                let asked = request.text("request").map(|text| Request::read(text, host)).transpose()?;
                let checked = Checker { docs, host, request: asked.as_ref() }.explain(text()?);
                json(serde_json::to_value(Answer::Command { checked, source: None, alternatives: Vec::new() })?)
            }
            Some("status") => {
                return Ok(json(serde_json::to_value(Status {
                    model_pid: model.pid(),
                    last_generation: model.last_speed(),
                })?));
            }
            _ => bail!("the helper is of another version: run `sayso stop`"),
        };
        self.mend_index(host);
        Ok(reply)
    }

    /// What can wait until a reply is sent.
    pub fn tidy(&self) {
        self.docs.tidy();
    }
}
