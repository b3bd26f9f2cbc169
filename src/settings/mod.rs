//! Settings: the defaults, then the user's file, then a trusted project's, then the shell's `SAYSO_*` variables.
//!
//! All end up among the host's variables, so that each request has its own.

pub mod key;
pub mod project;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use toml::{Spanned, Value};

use crate::config::{Paths, read_text};
use crate::host::Host;
use crate::text::pattern;
use project::Project;

const MAX_FILE_BYTES: u64 = 1 << 20;
const OFF: &str = "off";

#[derive(Clone, Copy)]
enum Kind {
    Switch,
    Number,
    Programs,
    Key,
    Trigger,
    Text,
}

/// Each setting's name, kind and default, and whether a project may set it.
const SETTINGS: [(&str, Kind, &str, bool); 19] = [
    ("key", Kind::Key, "ctrl-g", false),
    ("trigger", Kind::Trigger, "#", false),
    ("tab", Kind::Switch, "on", false),
    ("hint", Kind::Switch, "on", false),
    ("notes", Kind::Number, "8", true),
    ("learn", Kind::Switch, "on", true),
    ("recipes", Kind::Switch, "on", true),
    ("model", Kind::Switch, "on", true),
    ("prefer", Kind::Programs, "", true),
    ("never", Kind::Programs, "", true),
    ("threads", Kind::Number, "0", false),
    ("model_idle", Kind::Number, "600", false),
    ("endpoint_url", Kind::Text, "", false),
    ("endpoint_model", Kind::Text, "", false),
    ("endpoint_key", Kind::Text, "", false),
    ("agent_context", Kind::Number, "0", false),
    ("agent_turns", Kind::Number, "40", false),
    ("agent_timeout", Kind::Number, "120", false),
    ("search_url", Kind::Text, "", false),
];

fn variable(name: &str) -> String {
    format!("SAYSO_{}", name.to_uppercase())
}

pub fn text<'a>(host: &'a Host, name: &str) -> &'a str {
    let default = || SETTINGS.iter().find(|setting| setting.0 == name).expect("the setting is listed").2;
    host.variable(&variable(name)).unwrap_or_else(default)
}

pub fn is_on(host: &Host, name: &str) -> bool {
    text(host, name) != OFF
}

pub fn number(host: &Host, name: &str) -> usize {
    text(host, name).parse().unwrap_or(0)
}

/// A number for which 0 leaves the choice to sayso.
pub fn positive(host: &Host, name: &str) -> Option<usize> {
    Some(number(host, name)).filter(|set| *set > 0)
}

pub fn words<'a>(host: &'a Host, name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    text(host, name).split([' ', ',']).filter(|word| !word.is_empty())
}

impl Kind {
    /// `text` in its standard form.
    fn read(self, text: &str) -> Result<String> {
        let lower = text.trim().to_lowercase();
        let is_off = matches!(&*lower, "off" | "false" | "no" | "none" | "0" | "");
        Ok(match self {
            Self::Text => text.trim().to_owned(),
            Self::Programs if !pattern!(r"^[\w.+, -]*$").is_match(text) => bail!("must be a list of programs"),
            // `Rscript` is a program's name, and `Sudo` is meant as one.
            Self::Programs if lower != text.trim() => format!("{text} {lower}"),
            Self::Programs => lower,
            _ if is_off => OFF.to_owned(),
            Self::Switch if matches!(&*lower, "on" | "true" | "yes" | "1") => "on".to_owned(),
            Self::Switch => bail!("must be true or false"),
            Self::Number if lower.parse::<u32>().is_ok() => lower,
            Self::Number => bail!("must be a whole number"),
            Self::Key => key::Keys::parse(&lower).map(|_| lower)?,
            Self::Trigger if pattern!(r"^[#?,:;%@+=][^\s'\\\p{Cc}]{0,7}$").is_match(text.trim()) => {
                text.trim().to_owned()
            }
            Self::Trigger => bail!("must be a short mark that opens with one of # ? , : ; % @ + =, or false"),
        })
    }
}

/// What `apply` found.
#[derive(Default)]
pub struct Applied {
    /// Each is skipped, and the rest still counts.
    pub faults: Vec<String>,
    /// The project around the working directory, if the user trusts it as it is now.
    pub project: Option<Project>,
}

/// Adds the files' settings to `host`, where its shell has not set them.
pub fn apply(paths: &Paths, host: &mut Host) -> Applied {
    apply_in(Project::around(host), paths, host)
}

/// The same, with the settings of `project` alone, if it is trusted.
pub fn apply_in(project: Option<Project>, paths: &Paths, host: &mut Host) -> Applied {
    let mut applied = Applied::default();
    let mut values = read_file(&paths.settings(), false, &mut applied.faults);
    match project.map(|project| project.check_trust(paths).map(|()| project)) {
        Some(Ok(project)) => {
            values.extend(read_file(&project.settings(), true, &mut applied.faults));
            applied.project = Some(project);
        }
        Some(Err(error)) => applied.faults.push(format!("{error:#}")),
        None => {}
    }
    // A key is for the address beside it, and never for another that a shell names.
    if host.variable("SAYSO_ENDPOINT_URL").is_some_and(|url| values.get("endpoint_url").is_some_and(|own| own != url)) {
        values.remove("endpoint_key");
    }
    for (name, kind, ..) in SETTINGS {
        let set = host.variables.remove(&variable(name)).filter(|text| !text.is_empty());
        let read = |text: String| {
            kind.read(&text).map_err(|error| applied.faults.push(format!("{}: it {error}", variable(name)))).ok()
        };
        host.variables.extend(set.and_then(read).or(values.remove(name)).map(|value| (variable(name), value)));
    }
    applied
}

fn read_file(file: &Path, is_project: bool, faults: &mut Vec<String>) -> BTreeMap<&'static str, String> {
    let mut values = BTreeMap::new();
    let text = match file.metadata() {
        Err(_) => {
            let entries = file.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
            let is_like = |other: &PathBuf| other != file && other.as_os_str().eq_ignore_ascii_case(file);
            let Some(like) = entries.map(|entry| entry.path()).find(is_like) else { return values };
            Err(format!("rename {} to this, in lower case", like.display()))
        }
        Ok(found) if !found.is_file() || found.len() > MAX_FILE_BYTES => {
            Err("it is not a file of under 1 MB".to_owned())
        }
        Ok(_) => read_text(file).map_err(|error| error.root_cause().to_string()),
    };
    let Ok(text) = text.map_err(|error| faults.push(format!("{}: {error}", file.display()))) else { return values };
    let mut fault = |at: usize, message: &str| {
        faults.push(format!("{}:{}: {message}", file.display(), text[..at].matches('\n').count() + 1))
    };
    let table = toml::from_str::<BTreeMap<Spanned<String>, Value>>(&text);
    for (name, value) in
        table.map_err(|error| fault(error.span().map_or(0, |span| span.start), error.message())).unwrap_or_default()
    {
        match read_setting(name.get_ref(), &value, is_project) {
            Ok((name, value)) => drop(values.insert(name, value)),
            Err(error) => fault(name.span().start, &format!("{} {error}", name.get_ref())),
        }
    }
    values
}

fn read_setting(name: &str, value: &Value, is_project: bool) -> Result<(&'static str, String)> {
    let name = name.to_lowercase().replace('-', "_");
    let Some((name, kind, _, for_projects)) = SETTINGS.into_iter().find(|setting| setting.0 == name) else {
        let near = SETTINGS.iter().find(|setting| {
            strsim::osa_distance(setting.0, &name) <= 1 + name.len() / 6 || setting.0.starts_with(&name)
        });
        bail!("is no setting{}", near.map(|near| format!("; did you mean {}?", near.0)).unwrap_or_default());
    };
    ensure!(for_projects || !is_project, "cannot be set by a project");
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let text =
        value.as_array().map_or_else(|| plain(value), |list| list.iter().map(plain).collect::<Vec<_>>().join(" "));
    Ok((name, kind.read(&text)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fishs_widget_names_every_setting_but_the_agents() {
        let script = include_str!("../../shell/sayso.fish").replace('"', "");
        for (name, ..) in SETTINGS.iter().filter(|(name, ..)| !name.starts_with("agent_") && *name != "search_url") {
            assert!(script.contains(&format!("env.{0}=${0}", variable(name))), "{name}");
        }
    }
}
