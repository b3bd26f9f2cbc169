//! A conversation, and its record: a private JSONL file that is only ever appended to.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::config::{Paths, Stamp, files_ending};

const FORMAT: u32 = 1;

/// A message of the OpenAI chat protocol.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "lowercase")]
pub enum Message {
    System {
        content: String,
    },
    User {
        content: String,
    },
    Assistant {
        content: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<ToolCall>,
    },
    Tool {
        tool_call_id: String,
        content: String,
    },
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(tag = "type", rename = "function")]
pub struct ToolCall {
    pub id: String,
    pub function: Function,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    /// JSON, if the model wrote it well.
    pub arguments: String,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "record", rename_all = "lowercase")]
pub(super) enum Record {
    Start {
        format: u32,
        folder: String,
        parent: Option<String>,
    },
    Message {
        message: Message,
    },
    /// These stand for all messages before them.
    Compaction {
        messages: Vec<Message>,
    },
    Todo {
        items: Vec<String>,
    },
}

pub(super) struct Conversation {
    pub id: String,
    pub messages: Vec<Message>,
    pub todo: Vec<String>,
    /// How many agents stand between this one and the user.
    pub depth: usize,
    /// The context in use as the server last counted it, and the bytes of the messages then.
    pub measured: Option<(usize, usize)>,
    paths: Paths,
    file: Option<File>,
    /// Lines that the file does not have yet. There is no file before the first message.
    unwritten: Vec<u8>,
}

/// A stored conversation of the user's, and not of a sub-agent.
pub struct Listed {
    pub id: String,
    pub folder: String,
    pub opening: String,
}

fn path(paths: &Paths, id: &str) -> PathBuf {
    paths.agent("conversations").join(format!("{id}.jsonl"))
}

fn line(record: &Record) -> Vec<u8> {
    format!("{}\n", serde_json::json!(record)).into_bytes()
}

/// A line that a crash or a full disk cut short is passed over.
fn records(file: &Path) -> Result<impl Iterator<Item = Record> + use<>> {
    let lines = BufReader::new(File::open(file)?).split(b'\n').map_while(Result::ok);
    Ok(lines.filter_map(|line| serde_json::from_slice(&line).ok()))
}

/// The latest first.
pub fn list(paths: &Paths) -> impl Iterator<Item = Listed> + use<> {
    let mut files = files_ending(&paths.agent("conversations"), "jsonl");
    files.sort_by_cached_key(|file| std::cmp::Reverse(Stamp::of(file)));
    files.into_iter().filter_map(|file| {
        let mut records = records(&file).ok()?;
        let Record::Start { folder, parent: None, .. } = records.next()? else { return None };
        let Record::Message { message: Message::User { content } } = records.next()? else { return None };
        Some(Listed { id: file.file_stem()?.to_str()?.to_owned(), folder, opening: content })
    })
}

impl Conversation {
    pub fn new(paths: &Paths, folder: &Path, parent: Option<&Self>) -> Self {
        let start = Record::Start {
            format: FORMAT,
            folder: folder.display().to_string(),
            parent: parent.map(|it| it.id.clone()),
        };
        Self {
            id: super::timed_id(),
            messages: Vec::new(),
            todo: Vec::new(),
            depth: parent.map_or(0, |parent| parent.depth + 1),
            measured: None,
            paths: paths.clone(),
            file: None,
            unwritten: line(&start),
        }
    }

    /// The conversation `id`, or with an empty one the latest in `folder`.
    pub fn resume(paths: &Paths, folder: &Path, id: &str) -> Result<Self> {
        let found = list(paths).find(|it| if id.is_empty() { Path::new(&it.folder) == folder } else { it.id == id });
        let id = found.context("there is no such conversation: `sayso agent conversations` lists them")?.id;
        let file = path(paths, &id);
        let unwritten = if fs::read(&file)?.ends_with(b"\n") { Vec::new() } else { b"\n".to_vec() };
        let mut conversation = Self { id, unwritten, ..Self::new(paths, folder, None) };
        conversation.open()?;
        for record in records(&file)? {
            ensure!(
                !matches!(record, Record::Start { format, .. } if format > FORMAT),
                "a newer sayso wrote that conversation"
            );
            conversation.apply(record);
        }
        Ok(conversation)
    }

    fn open(&mut self) -> Result<&File> {
        let file = self.file.take().map_or_else(|| self.paths.append_private(&path(&self.paths, &self.id)), Ok)?;
        if matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock)) {
            bail!("another agent has that conversation open");
        }
        Ok(self.file.insert(file))
    }

    fn apply(&mut self, record: Record) {
        match record {
            Record::Start { .. } => {}
            Record::Message { message } => self.messages.push(message),
            Record::Compaction { messages } => (self.messages, self.measured) = (messages, None),
            Record::Todo { items } => self.todo = items,
        }
    }

    /// Takes `record` in, even if it cannot be stored now. The next one then tries again for both.
    pub fn add(&mut self, record: Record) -> Result<()> {
        self.unwritten.extend(line(&record));
        self.apply(record);
        let mut file = self.open()?.try_clone()?;
        while !self.unwritten.is_empty() {
            let count = file.write(&self.unwritten)?;
            self.unwritten.drain(..count);
        }
        Ok(())
    }

    /// The ids of the last reply's calls that have no result, as after Ctrl-C or a crash.
    pub fn unanswered(&self) -> Vec<String> {
        let results = self.messages.iter().rev().take_while(|message| matches!(message, Message::Tool { .. })).count();
        match self.messages.iter().rev().nth(results) {
            Some(Message::Assistant { tool_calls, .. }) => {
                tool_calls.iter().skip(results).map(|call| call.id.clone()).collect()
            }
            _ => Vec::new(),
        }
    }
}
