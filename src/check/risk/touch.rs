//! The risk of touching paths: it rises with what they are, and with whether something is there to lose.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::place::{Place, place, with_tilde};
use super::{Risk, Verdict};
use crate::command::find::Expression;
use crate::command::{Call, Line, Word};
use crate::host::Host;
use crate::text::{byte_size, pattern};

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Touches {
    pub paths: Selection,
    pub effect: Effect,
    #[serde(default)]
    pub recursive: bool,
}

/// Which of a call's words name the paths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Selection {
    All,
    Last,
    AfterFirst,
    /// After the script, unless an option gives that.
    AfterScript,
    /// All but the destination.
    Sources,
    /// Where the sources will be.
    Copies,
    /// dd's `of=`.
    Of,
    /// What find finds.
    Found,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    Delete,
    /// Beyond recovery, and perhaps with the file itself.
    Erase,
    Cut,
    Move,
    Overwrite,
    Append,
    Edit,
    Permissions,
}

const TARGET_FOLDER: [&str; 2] = ["-t", "--target-directory"];

/// Where a line's paths start from.
pub struct Setting<'a> {
    pub line: &'a Line,
    pub host: &'a Host,
    /// `None` on another machine, or after a `cd` that cannot be followed.
    pub cwd: Option<PathBuf>,
    pub remote: bool,
}

impl Selection {
    pub fn words(self, call: &Call, setting: &Setting) -> Vec<Word> {
        let operands = call.args.operands.as_slice();
        let skipping = |count: usize| operands.get(count..).unwrap_or_default().to_vec();
        let folder = call.args.values(&TARGET_FOLDER).next().filter(|_| call.program != "rsync");
        let (sources, destination) = match (folder, operands.split_last()) {
            (Some(folder), _) => (operands, Some(folder)),
            (None, Some((last, sources))) => (sources, Some(last)),
            (None, None) => (operands, None),
        };
        match self {
            Self::All => skipping(0),
            Self::Last => skipping(operands.len().saturating_sub(1)),
            // In `chmod -x file`, the mode looks like an option.
            Self::AfterFirst => skipping(usize::from(!call.args.has_any(&["--reference", "-x", "-w", "-r"]))),
            Self::AfterScript => skipping(usize::from(!call.args.has_any(&["-e", "-f", "--expression", "--file"]))),
            Self::Sources => sources.to_vec(),
            Self::Copies => {
                destination.map_or_else(Vec::new, |destination| copies(sources, destination, call, setting))
            }
            Self::Of => operands.iter().filter(|word| word.text.starts_with("of=")).map(|word| word.tail(3)).collect(),
            Self::Found => unfiltered_roots(call),
        }
    }
}

fn copies(sources: &[Word], destination: &Word, call: &Call, setting: &Setting) -> Vec<Word> {
    let destination = with_tilde(destination);
    if pattern!(r"^[^/]+:").is_match(&destination.text) {
        return Vec::new();
    }
    let is_folder = setting.locate(&destination).is_some_and(|path| path.is_dir()) || destination.text.ends_with('/');
    if !is_folder || call.args.has_any(&["-T", "--no-target-directory"]) {
        return vec![destination];
    }
    let names = sources.iter().map(with_tilde).flat_map(|source| {
        let matches = source.glob.as_ref().and_then(|_| crate::check::preview::expand_quickly(&source, setting));
        matches.unwrap_or_else(|| vec![source.text])
    });
    let inside = |name: String| Some(Path::new(&destination.text).join(Path::new(&name).file_name()?));
    names.filter_map(inside).map(|path| Word::literal(&path.to_string_lossy())).collect()
}

/// find's starting points, where no test narrows what it takes from them.
fn unfiltered_roots(call: &Call) -> Vec<Word> {
    let expression = Expression::read(call.arguments());
    let is_broad = |name: &str| matches!(name, "-type" | "-mindepth" | "-depth" | "-xdev" | "-print" | "-print0");
    let mut tests = expression.primaries.iter().take_while(|it| it.name() != "-delete" && !it.runs_command());
    match expression.roots.as_slice() {
        _ if !tests.all(|primary| is_broad(primary.name())) => Vec::new(),
        [] => vec![Word::literal(".")],
        roots => roots.iter().copied().cloned().collect(),
    }
}

impl Setting<'_> {
    /// Where `word` is on this machine, if that can be told.
    pub fn locate(&self, word: &Word) -> Option<PathBuf> {
        match &self.cwd {
            _ if self.remote || word.expands => None,
            _ if word.text.starts_with(['/', '~']) => Some(self.host.resolve(&word.text)),
            cwd => Some(cwd.as_ref()?.join(&word.text)),
        }
    }

    /// The find whose results `call` is run on.
    pub fn feeder<'a>(&'a self, call: &'a Call) -> Option<&'a Call> {
        let piped = self.line.upstream(call).next();
        self.line.wrappers(call).chain(piped).find(|source| call.fed && source.program == "find")
    }

    pub fn touch(&self, call: &Call, touches: Touches) -> Vec<Verdict> {
        let mut words = touches.paths.words(call, self);
        let mut recursive = touches.recursive;
        if let Some(find) = self.feeder(call).filter(|_| touches.paths != Selection::Copies) {
            words.extend(unfiltered_roots(find));
            recursive = true;
        }
        let values = words.iter().flat_map(|word| self.possible_values(word));
        values.filter_map(|word| self.judge(&word, touches.effect, recursive)).collect()
    }

    /// What `word` may stand for, where the line itself sets its variable or lists it in braces.
    fn possible_values(&self, word: &Word) -> Vec<Word> {
        let variable = pattern!(r"^\$\{?(\w+)\}?(/.*)?$").captures(&word.text).filter(|_| word.expands);
        let bound = variable.and_then(|found| {
            let (_, values) = self.line.bindings.iter().rfind(|(name, _)| *name == found[1])?;
            let rest = found.get(2).map_or("", |rest| rest.as_str());
            Some(values.iter().map(|value| Word { text: format!("{}{rest}", value.text), ..value.clone() }).collect())
        });
        let listed = || {
            let found = pattern!(r"^([^{}$`]*)\{([^{}$`]*,[^{}$`]*)\}([^{}$`]*)$")
                .captures(&word.text)
                .filter(|_| word.expands)?;
            Some(found[2].split(',').map(|item| Word::literal(&format!("{}{item}{}", &found[1], &found[3]))).collect())
        };
        bound.or_else(listed).unwrap_or_else(|| vec![word.clone()])
    }

    /// What touching `word` adds to the risk of the program itself.
    pub fn judge(&self, word: &Word, effect: Effect, recursive: bool) -> Option<Verdict> {
        let word = with_tilde(word);
        let name = &word.text;
        let verdict = |risk, warning: String| Some(Verdict { risk, warning: Some(warning) });
        let quiet = |risk| Some(Verdict { risk, warning: None });
        let verb = match effect {
            Effect::Delete => "deletes",
            Effect::Move => "moves",
            Effect::Edit => "rewrites",
            Effect::Permissions => "changes who may use",
            Effect::Erase | Effect::Cut | Effect::Overwrite | Effect::Append => "overwrites",
        };
        let writes = matches!(effect, Effect::Overwrite | Effect::Append | Effect::Erase | Effect::Cut);
        let is_whole = recursive || name.ends_with('*') && name.starts_with('/');
        match place(name, self.cwd.as_deref(), self.host) {
            Place::Sink if writes => None,
            _ if writes && name == "-" => None,
            Place::Disk if writes => {
                verdict(Risk::Critical, format!("overwrites the disk {name}, and all that is on it"))
            }
            Place::VitalTree if is_whole => {
                let what = if name.starts_with('/') { "the system" } else { "your home folder or the system" };
                verdict(Risk::Critical, format!("{verb} everything in {name}, which wrecks {what}"))
            }
            Place::VitalFile
                if !matches!(effect, Effect::Append | Effect::Permissions)
                    && (!writes || self.is_present(&word) || name.starts_with("/etc")) =>
            {
                verdict(Risk::Critical, format!("{verb} {name}, which the system needs"))
            }
            Place::VitalFile if effect == Effect::Permissions => {
                verdict(Risk::Destructive, format!("{verb} {name}, which the system guards"))
            }
            _ if effect == Effect::Append => quiet(Risk::Changes),
            _ if effect != Effect::Overwrite => None,
            place => match self.locate(&word).map(|path| path.metadata()) {
                Some(Ok(file)) if file.is_file() && file.len() > 0 => {
                    verdict(Risk::Destructive, format!("overwrites {name} ({})", byte_size(file.len())))
                }
                None if place == Place::Settings => verdict(Risk::Destructive, format!("overwrites {name}")),
                None if pattern!(r"^(\$?\(|`)mktemp\b[^/]*[)`]$|\$?\(date\b[^)]*%[sSM]").is_match(name) => {
                    quiet(Risk::Changes)
                }
                None => quiet(Risk::Unknown),
                Some(_) => quiet(Risk::Changes),
            },
        }
    }

    fn is_present(&self, word: &Word) -> bool {
        self.locate(word).is_none_or(|path| path.exists())
    }
}
