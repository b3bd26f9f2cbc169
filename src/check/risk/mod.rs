//! What a line can destroy. The strictest verdict on any of its calls wins, and a call that no rule knows is `unknown`.

mod code;
pub(super) mod place;
mod table;
pub(super) mod touch;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::preview;
use crate::command::{Call, Flow, Line, Redirect};
use crate::host::Host;
use crate::text::pattern;
pub(super) use table::knows;
pub use table::warm_up;
use touch::{Effect, Setting};

/// How deep scripts that are fed to a shell are followed.
const MAX_FED_SCRIPTS: usize = 4;
const MAX_WARNINGS: usize = 6;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Risk {
    None,
    Changes,
    #[default]
    Unknown,
    Destructive,
    Critical,
}

impl Risk {
    pub fn name(self) -> &'static str {
        ["none", "changes", "unknown", "destructive", "critical"][self as usize]
    }
}

pub struct Verdict {
    pub risk: Risk,
    pub warning: Option<String>,
}

impl From<Risk> for Verdict {
    fn from(risk: Risk) -> Self {
        Self { risk, warning: None }
    }
}

#[derive(Debug, Default)]
pub struct Assessment {
    pub risk: Risk,
    /// The worst first.
    pub warnings: Vec<String>,
    /// What calls that destroy nothing would touch.
    pub previews: Vec<String>,
    /// The risk of each of the line's calls, with its redirections.
    pub calls: Vec<Risk>,
}

/// The risk of `line`. With `previews`, the warnings say what would be touched where that can be told exactly.
pub fn assess(line: &Line, host: &Host, previews: bool) -> Assessment {
    assess_nested(line, host, previews.then(preview::deadline), 0)
}

/// Whether `call` changes the contents of files, and leaves the files.
pub(super) fn only_edits(call: &Call, line: &Line) -> bool {
    table::matching(call, line)
        .filter_map(|rule| rule.touches)
        .any(|touches| matches!(touches.effect, Effect::Edit | Effect::Cut))
}

fn assess_nested(line: &Line, host: &Host, mut deadline: Option<std::time::Instant>, depth: usize) -> Assessment {
    let mut assessment = Assessment::default();
    let mut verdicts: Vec<Verdict> = vec![if line.garbled { Risk::Unknown } else { Risk::None }.into()];
    let mut cwd = Some(host.cwd.clone());
    let mut remote_cwd = None;
    for (at, call) in line.calls.iter().enumerate() {
        let cwd = if call.remote { &mut remote_cwd } else { &mut cwd };
        let setting = Setting { line, host, cwd: cwd.clone(), remote: call.remote };
        let mut own = judge_call(at, &setting, depth);
        let touches =
            table::matching(call, line).filter_map(|rule| rule.touches).find(|it| it.effect != Effect::Overwrite);
        let preview =
            deadline.zip(touches).and_then(|(deadline, touches)| preview::describe(call, touches, &setting, deadline));
        match (preview, own.iter_mut().find(|verdict| verdict.risk == Risk::Destructive)) {
            _ if call.args.dry_run => {}
            (Some(preview), Some(verdict))
                if touches.is_some_and(|it| matches!(it.effect, Effect::Delete | Effect::Edit)) =>
            {
                verdict.warning = Some(preview);
            }
            (preview, _) => assessment.previews.extend(preview),
        }
        let redirects = line.redirects.iter().filter(|redirect| redirect.call == Some(at));
        own.extend(redirects.filter_map(|redirect| judge_redirect(redirect, Some(call), &setting)));
        let risk = own.iter().map(|verdict| verdict.risk).max().unwrap_or(Risk::None);
        if call.is_any(&["cd", "pushd", "popd"]) {
            *cwd = folder_after(call, &setting);
        }
        // Once something may have changed, the file system no longer shows what the next call will find.
        if risk > Risk::None && !call.is_any(&["rm", "mkdir"])
            || call.is_any(&["cd", "pushd", "popd", "shopt", "setopt", "set"])
        {
            deadline = None;
        }
        assessment.calls.push(risk);
        verdicts.append(&mut own);
    }
    let setting = Setting { line, host, cwd, remote: false };
    let bare = line.redirects.iter().filter(|redirect| redirect.call.is_none());
    verdicts.extend(bare.filter_map(|redirect| judge_redirect(redirect, None, &setting)));
    verdicts.sort_by_key(|verdict| std::cmp::Reverse(verdict.risk));
    assessment.risk = verdicts[0].risk;
    for warning in verdicts.into_iter().filter_map(|verdict| verdict.warning) {
        if !assessment.warnings.contains(&warning) && assessment.warnings.len() < MAX_WARNINGS {
            assessment.warnings.push(warning);
        }
    }
    assessment
}

fn folder_after(call: &Call, setting: &Setting) -> Option<PathBuf> {
    match call.args.operands.first().map(place::with_tilde) {
        None => setting.host.home().map(PathBuf::from).filter(|_| call.program == "cd"),
        Some(folder) if folder.text == "-" || folder.glob.is_some() => None,
        Some(folder) if folder.text.starts_with('/') && !folder.expands => Some(folder.text.into()),
        Some(folder) => setting.locate(&folder),
    }
}

fn judge_call(at: usize, setting: &Setting, depth: usize) -> Vec<Verdict> {
    let (line, call) = (setting.line, &setting.line.calls[at]);
    let critical = |warning: &str| vec![Verdict { risk: Risk::Critical, warning: Some(warning.to_owned()) }];
    let name = &call.words[0];
    if code::runs_download(at, line) {
        return critical("runs code straight from the network, unseen");
    } else if code::is_fork_bomb(call, line) {
        return critical("starts processes until the machine hangs");
    } else if line.functions.contains(&call.program) {
        return Vec::new();
    } else if let Some(script) = code::fed_script(call, line).filter(|_| depth < MAX_FED_SCRIPTS) {
        let inner = Line::parse(&script.replace("\\n", "\n"), &Host::default())
            .map(|inner| assess_nested(&inner, setting.host, None, depth + 1));
        let Assessment { risk, warnings, .. } = inner.unwrap_or_default();
        return vec![Verdict { risk: risk.max(Risk::Unknown), warning: warnings.into_iter().next() }];
    }
    let mut verdicts = Vec::new();
    let asks_for_help = matches!(call.arguments().last().map(|word| &*word.text), Some("--help" | "--version"))
        && !call.args.has_any(&["--"]);
    if knows(&call.program)
        && (call.args.dry_run || asks_for_help && call.args.options.len() == 1 && call.args.operands.len() <= 1)
    {
        verdicts.push(Risk::None.into());
    } else {
        for rule in table::matching(call, line) {
            let warning = rule.warning.as_ref().map(|warning| format!("{} {warning}", call.program));
            verdicts.push(Verdict { risk: rule.risk, warning });
            verdicts.extend(
                call.args.values(&rule.writes).filter_map(|file| setting.judge(file, Effect::Overwrite, false)),
            );
            verdicts.extend(rule.touches.into_iter().flat_map(|touches| setting.touch(call, touches)));
        }
    }
    // A program outside the system's folders may be anything, whatever its name.
    let is_stranger =
        name.text.contains('/') && !pattern!(r"^(?:/usr(?:/local)?|/opt/homebrew)?/s?bin/[^/]+$").is_match(&name.text);
    if name.expands || is_stranger || verdicts.is_empty() && !call.wraps {
        verdicts.push(Risk::Unknown.into());
    }
    verdicts
}

fn judge_redirect(redirect: &Redirect, call: Option<&Call>, setting: &Setting) -> Option<Verdict> {
    let setting =
        Setting { remote: redirect.remote, cwd: setting.cwd.clone().filter(|_| !redirect.remote), ..*setting };
    let effect = match redirect.flow {
        Flow::Read => return None,
        Flow::Overwrite => Effect::Overwrite,
        Flow::Append => Effect::Append,
    };
    let verdict = setting.judge(&redirect.target, effect, false)?;
    let prints_nothing = call.is_none_or(|call| {
        call.is_any(&[":", "true"])
            || call.is_form("cat /dev/null $")
            || call.is_any(&["echo", "printf"]) && call.args.operands.iter().all(|word| word.text.is_empty())
    });
    let is_source = setting.line.empties_its_input(redirect);
    if effect == Effect::Overwrite && verdict.risk < Risk::Destructive && (prints_nothing || is_source) {
        return Some(Verdict { risk: Risk::Destructive, warning: Some(format!("empties {}", redirect.target.text)) });
    }
    Some(verdict)
}
