//! Turning a dataset in TERMy's NDF 0.0 into a recipe file. Its `permission` is not read: only the checker rates risk.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use regex::Captures;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::format::Several;
use super::slot::Scope;
use crate::config::{files_ending, read_text};
use crate::request::{Class, VOCABULARY};
use crate::text::pattern;

const SHAPES: [&str; 9] = ["quoted", "file", "path", "folder", "url", "host", "number", "name", "word"];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    category: Option<String>,
    intent: Option<String>,
    input: Several<String>,
    structure: Vec<Vec<Node>>,
    tools: Vec<Value>,
    context: Vec<Value>,
}

#[derive(Deserialize)]
struct Node {
    tag: Several<String>,
    #[serde(rename = "type")]
    kind: String,
    required: Option<bool>,
}

#[derive(Serialize)]
struct SlotType {
    takes: [&'static str; SHAPES.len()],
    pattern: Option<String>,
    loose: bool,
    phrase: bool,
    path: bool,
    new: bool,
}

#[derive(Serialize)]
struct Recipe {
    id: String,
    command: String,
    say: Vec<String>,
}

/// A recipe file, which serialises as TOML.
#[derive(Default, Serialize)]
pub struct Import {
    slot: BTreeMap<String, SlotType>,
    recipe: Vec<Recipe>,
    /// The files and entries that were left out, and why.
    #[serde(skip)]
    pub skipped: Vec<String>,
    #[serde(skip)]
    synonyms: BTreeMap<String, Several<String>>,
    #[serde(skip)]
    types: BTreeMap<String, String>,
}

impl Import {
    /// Reads the dataset in or below `folder`. The recipes' ids start with `prefix`.
    pub fn read(folder: &Path, prefix: &str) -> Result<Self> {
        let files = files_ending(folder, "json");
        let name = |file: &PathBuf| file.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
        let named = |wanted: &str| files.iter().find(|file| name(file) == wanted);
        let mut import = Self {
            synonyms: named("templates").map(|file| parse(file)).transpose()?.unwrap_or_default(),
            types: named("types").map(|file| parse(file)).transpose()?.unwrap_or_default(),
            ..Self::default()
        };
        let lists: Vec<_> =
            files.iter().filter(|file| pattern!("^(dataset|templates)_").is_match(&name(file))).collect();
        ensure!(!lists.is_empty(), "there is no dataset_*.json or templates_*.json in {}", folder.display());
        for file in lists {
            let entries: Vec<Value> = parse(file).unwrap_or_else(|error| {
                import.skipped.push(format!("{error:#}"));
                Vec::new()
            });
            for (entry, number) in entries.into_iter().zip(1..) {
                let place = format!("{}: entry {number}", file.display());
                let added =
                    serde_json::from_value(with_lower_keys(entry)).map_err(Into::into).and_then(|entry: Entry| {
                        let has_follow_ups = !entry.context.is_empty();
                        import
                            .skipped
                            .extend(has_follow_ups.then(|| format!("{place}'s follow-ups: sayso keeps no dialogue")));
                        import.add(&entry, prefix)
                    });
                import.skipped.extend(added.err().map(|error| format!("{place}: {error:#}")));
            }
        }
        Ok(import)
    }

    pub fn recipes(&self) -> usize {
        self.recipe.len()
    }

    fn add(&mut self, entry: &Entry, prefix: &str) -> Result<()> {
        let mut slots = BTreeMap::new();
        let mut say: Vec<String> = entry.input.iter().map(|phrase| words(phrase)).collect();
        for nodes in &entry.structure {
            let parts = nodes.iter().map(|node| self.part(node, &mut slots));
            say.push(parts.collect::<Result<Vec<_>>>()?.join(" "));
        }
        let command = command(entry, &slots)?;
        // A value that the command does not use has no slot.
        for unused in slots.values().filter(|slot| !command.contains(*slot)) {
            say.iter_mut().for_each(|phrasing| *phrasing = phrasing.replace(unused, ""));
        }
        // A phrase such as "show me" would fit every request.
        let tells =
            |phrasing: &String| VOCABULARY.concepts(&words(phrasing)).iter().any(|it| it.class() >= Class::Plain);
        say.retain(tells);
        ensure!(!say.is_empty(), "none of its phrases has a telling word");
        let purpose = entry.intent.as_deref().or(entry.category.as_deref()).unwrap_or("entry");
        let id = format!("{prefix}.{}-{}", words(purpose).replace(' ', "-"), self.recipe.len() + 1);
        self.recipe.push(Recipe { id, command, say });
        Ok(())
    }

    /// A node as part of a phrasing. `slots` gathers the slot for each tag that captures a value.
    fn part(&mut self, node: &Node, slots: &mut BTreeMap<String, String>) -> Result<String> {
        let mut choices = Vec::new();
        for tag in node.tag.iter() {
            if node.kind.to_lowercase().starts_with("vocab") {
                let synonyms = self.synonyms.get(tag).with_context(|| format!("{tag} is not in templates.json"))?;
                choices.extend(synonyms.iter().map(|synonym| words(synonym)));
            } else {
                let unused = format!("{{{}{}}}", self.slot_type(&node.kind)?, slots.len() + 1);
                choices.push(slots.entry(tag.clone()).or_insert(unused).clone());
            }
        }
        Ok(match (node.required, &choices[..]) {
            (Some(false), _) => format!("[{}]", choices.join("|")),
            (_, [only]) => only.clone(),
            _ => format!("({})", choices.join("|")),
        })
    }

    /// Defines the slot type for a `kind` of types.json, and returns its name.
    fn slot_type(&mut self, kind: &str) -> Result<String> {
        let is_named = |name: &&String| name.trim_matches(['<', '|', '>']).eq_ignore_ascii_case(kind);
        let source = self.types.keys().find(is_named).map(|name| &self.types[name]);
        let whole = format!("^(?:{})$", source.with_context(|| format!("the type {kind} is not in types.json"))?);
        let pattern =
            regex::Regex::new(&whole).ok().with_context(|| format!("the pattern of {kind} is not supported"))?;
        let phrase = pattern.is_match("any words");
        let path = pattern!("(?i)file|path|dir|folder").is_match(kind);
        let name = format!("{}_value", pattern!("[^a-z]").replace_all(&kind.to_lowercase(), "_"));
        let pattern = (!phrase).then_some(whole);
        self.slot.insert(name.clone(), SlotType { takes: SHAPES, pattern, loose: true, phrase, path, new: path });
        Ok(name)
    }
}

fn parse<T: DeserializeOwned>(file: &Path) -> Result<T> {
    serde_json::from_str(&read_text(file)?).with_context(|| file.display().to_string())
}

fn with_lower_keys(value: Value) -> Value {
    match value {
        Value::Object(fields) => {
            fields.into_iter().map(|(key, value)| (key.to_lowercase(), with_lower_keys(value))).collect()
        }
        Value::Array(items) => items.into_iter().map(with_lower_keys).collect(),
        other => other,
    }
}

/// `text`, without slots and without what else has a meaning in a phrasing.
fn words(text: &str) -> String {
    pattern!(r"\{\w+\}|[\[\](){}|?!,]")
        .replace_all(text, " ")
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .to_lowercase()
}

fn command(entry: &Entry, slots: &BTreeMap<String, String>) -> Result<String> {
    let calls = entry
        .tools
        .iter()
        .filter(|tool| tool["name"].as_str().is_some_and(|it| it.eq_ignore_ascii_case("run_in_terminal")));
    let commands: Vec<&str> = calls.filter_map(|tool| Some(tool["arguments"]["command"].as_str()?.trim())).collect();
    let text = commands.join(" && ");
    ensure!(!text.is_empty(), "it has no command in a run_in_terminal tool");
    ensure!(!text.contains('\n'), "its command has several lines");
    if let Some(helper) = pattern!(r"\btermy_\w+").find(&text) {
        bail!("its command needs TERMy's own {}", helper.as_str());
    }
    let tag = pattern!(r"<\|\|\w+\|\|>");
    if let Some(unknown) = tag.find_iter(&text).find(|found| !slots.contains_key(found.as_str())) {
        bail!("the request gives no value for {}", unknown.as_str());
    }
    // The shell's `${file}` would be read as a slot.
    let is_slot = |name: &str| Scope::default().kind(name).is_some();
    let text = pattern!(r"\$\{(\w+)\}").replace_all(&text, |found: &Captures| {
        format!("${{{}{}}}", &found[1], if is_slot(&found[1]) { "-" } else { "" })
    });
    if let Some(found) = pattern!(r"\{(\w+)[}=|]").captures_iter(&text).find(|found| is_slot(&found[1])) {
        bail!("{} in its command would be read as a slot", &found[0]);
    }
    Ok(tag.replace_all(&text, |found: &Captures| slots[&found[0]].clone()).into_owned())
}
