//! What the helper holds, and what each request does with it.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::message::Message;
use crate::answer::{Answer, Answerer, Options};
use crate::check::{Checked, Checker};
use crate::config::{Paths, Stamp};
use crate::host::Host;
use crate::index::Docs;
use crate::model::encoder::Encoder;
use crate::model::local::LocalModel;
use crate::model::{Speed, Wanted};
use crate::prompt::{Prompt, Services};
use crate::recipe::{Library, recipe_files};
use crate::request::Request;

/// What only the running helper knows of itself.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Status {
    pub model_pid: Option<u32>,
    pub last_generation: Option<Speed>,
}

/// The user's recipe files, and the encoder's folder.
type Sources = Vec<(PathBuf, Option<Stamp>)>;

pub struct Service {
    recipe_folder: PathBuf,
    encoder_folder: PathBuf,
    library: Mutex<Option<(Sources, Arc<Library>)>>,
    docs: Docs,
    model: LocalModel,
}

/// The service, for one caller.
struct Session<'a> {
    service: &'a Service,
    host: &'a Host,
    wanted: Wanted<'a>,
}

impl Service {
    pub fn new(paths: &Paths, program: PathBuf) -> Self {
        let (docs, model) = (Docs::new(paths.index()), LocalModel::new(paths.models(), program));
        Self { recipe_folder: paths.recipes(), encoder_folder: paths.encoder(), library: Mutex::default(), docs, model }
    }

    /// The recipes, loaded again whenever the user's files or the encoder have changed.
    fn library(&self) -> Arc<Library> {
        let files = recipe_files(&self.recipe_folder);
        let stamped: Sources =
            files.iter().chain([&self.encoder_folder]).map(|file| (file.clone(), Stamp::of(file))).collect();
        let mut loaded = self.library.lock().unwrap_or_else(PoisonError::into_inner);
        loaded.take_if(|(known, _)| *known != stamped);
        let load = || {
            let library = Library::load(&files, Encoder::open(&self.encoder_folder));
            // glibc would keep all that parsing the files has freed.
            #[cfg(all(target_os = "linux", target_env = "gnu"))]
            // SAFETY: it only hands free pages back.
            std::thread::spawn(|| unsafe { nix::libc::malloc_trim(0) });
            Arc::new(library)
        };
        Arc::clone(&loaded.get_or_insert_with(|| (stamped, load())).1)
    }

    pub fn reply(&self, request: &Message, wanted: Wanted) -> Result<Message> {
        let host = request.host();
        let session = Session { service: self, host: &host, wanted };
        let text = || request.text("line").context("the line is not UTF-8 text");
        let json = |value: serde_json::Value| Message::of("json", value.to_string());
        Ok(match request.text("op") {
            Some("key") => {
                let event = request.event()?;
                let prompt = Prompt::new(&event, &host);
                let refuse = |error: anyhow::Error| prompt.guard().unwrap_or_else(|| prompt.fail(&error.to_string()));
                Message::of("edit", text().map_or_else(refuse, |_| prompt.react(&session)).encode())
            }
            Some("ask") => {
                let options = serde_json::from_str(request.text("options").unwrap_or_default())?;
                let answer = session.ask(text()?, options)?;
                json(serde_json::to_value(answer)?).with("faults", self.library().faults.join("\n"))
            }
            Some("explain") => {
                let asked = request.text("request").map(|text| Request::read(text, &host)).transpose()?;
                let checked = session.checker(asked.as_ref()).explain(text()?);
                json(serde_json::to_value(Answer::Command { checked, source: None, alternatives: Vec::new() })?)
            }
            Some("status") => json(serde_json::to_value(Status {
                model_pid: self.model.pid(),
                last_generation: self.model.last_speed(),
            })?),
            _ => bail!("the helper is of another version: run `sayso stop`"),
        })
    }
}

impl Session<'_> {
    fn ask(&self, request: &str, options: Options) -> Result<Answer> {
        let Self { service, host, wanted } = *self;
        Answerer { library: &service.library(), docs: &service.docs, model: &service.model, host, wanted }
            .answer(request, options)
    }

    fn checker<'a>(&'a self, request: Option<&'a Request>) -> Checker<'a> {
        Checker { docs: &self.service.docs, host: self.host, request }
    }
}

impl Services for Session<'_> {
    fn answer(&self, request: &str) -> Result<Answer> {
        self.ask(request, Options { recipes: true, model: true, commands: 1 })
    }

    fn explain(&self, command: &str) -> Checked {
        self.checker(None).explain(command)
    }
}
