use std::process::{Command, ExitCode};

use anyhow::Result;

use super::output::print_rows;
use crate::config::Paths;
use crate::helper::{self, client, message::Message};
use crate::host::{Host, Shell};
use crate::index::Docs;
use crate::model::installed::Installed;
use crate::model::{catalogue, cpu, encoder, gguf, threads};
use crate::prompt::display::{Row, Tone};
use crate::recipe::{Library, users_recipe_files};
use crate::redact::Masked;
use crate::settings;
use crate::store::Store;
use crate::text::{byte_size, pattern};

/// Exits with 1 where something is broken. What is merely not set up is no fault.
pub fn run() -> Result<ExitCode> {
    let (paths, mut host) = (Paths::from_env()?, Host::current(Shell::default()));
    let applied = settings::apply(&paths, &mut host);
    let library = Library::load(&users_recipe_files(&paths, applied.project.as_ref()), None);
    let mut rows = vec![
        Row::new("version", env!("CARGO_PKG_VERSION"), Tone::Plain),
        Row::new("files", &format!("{} and {}", paths.config.display(), paths.data.display()), Tone::Plain),
        helper_row(&paths),
        Row::new("recipes", &library.recipes().len().to_string(), Tone::Plain),
    ];
    rows.extend(library.faults.iter().map(|fault| Row::new("recipes", &format!("skipped {fault}"), Tone::Danger)));
    rows.extend(applied.faults.iter().map(|fault| Row::new("settings", &format!("skipped {fault}"), Tone::Danger)));
    rows.extend([key_row(&host)].into_iter().chain(store_rows(&Store::new(&paths))));
    rows.push(match Docs::counts(&paths.index()) {
        Ok(counts) => Row::new("index", &counts.to_string(), Tone::Plain),
        Err(error) => {
            Row::new("index", &error.to_string(), if paths.index().exists() { Tone::Danger } else { Tone::Doubt })
        }
    });
    rows.push(encoder_row(&paths));
    match cpu::instruction_sets() {
        Ok(sets) => rows.extend([model_row(&paths), cpu_row(&sets)]),
        Err(error) => rows.push(Row::new("cpu", &format!("no language model runs, as {error}"), Tone::Doubt)),
    }
    let endpoint =
        host.variable("SAYSO_ENDPOINT_URL").map(|url| format!("{} takes the model's place", Masked::new(url).text));
    rows.extend(endpoint.map(|text| Row::new("endpoint", &text, Tone::Plain)));
    rows.extend(
        host.which("sayso")
            .is_none()
            .then(|| Row::new("PATH", "sayso is not on it, and the widgets need it", Tone::Doubt)),
    );
    rows.extend(Shell::ALL.into_iter().filter_map(|shell| shell_row(shell, &host)));
    print_rows(&rows)?;
    Ok(if rows.iter().any(|row| row.tone == Tone::Danger) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn helper_row(paths: &Paths) -> Row {
    match client::call(paths, Message::of("op", "status"), &mut ()) {
        Ok(_) => Row::new(
            "helper",
            &format!("pid {} on {}", helper::pid(paths).unwrap_or(0), paths.socket().display()),
            Tone::Plain,
        ),
        Err(error) => Row::new("helper", &format!("{error:#}"), Tone::Danger),
    }
}

/// The widget exports what it found on our key, as only the shell knows its bindings.
fn key_row(host: &Host) -> Row {
    let key = settings::text(host, "key");
    match host.variable("SAYSO_KEY_CLASH") {
        Some(owner) => {
            Row::new("key", &format!("{key} is left to your own binding, {owner}: set another `key`"), Tone::Doubt)
        }
        None => Row::new("key", key, Tone::Plain),
    }
}

fn store_rows(store: &Store) -> Vec<Row> {
    let learned = match store.lessons() {
        Ok(lessons) => Row::new("learned", &lessons.len().to_string(), Tone::Plain),
        Err(error) => Row::new("learned", &format!("{error:#}"), Tone::Danger),
    };
    let damaged =
        store.set_aside_files().into_iter().map(|file| format!("{} was damaged, and is set aside", file.display()));
    [learned].into_iter().chain(damaged.map(|text| Row::new("learned", &text, Tone::Doubt))).collect()
}

fn encoder_row(paths: &Paths) -> Row {
    match encoder::is_downloaded(&paths.encoder()).then(|| encoder::prepare(&paths.encoder())) {
        Some(Ok(_)) => Row::new("encoder", &catalogue::encoder_base().name, Tone::Plain),
        Some(Err(error)) => Row::new("encoder", &format!("{error:#}: run `sayso setup`"), Tone::Danger),
        None => Row::new("encoder", "none, so recipes know fewer wordings: `sayso setup` gets it", Tone::Doubt),
    }
}

fn model_row(paths: &Paths) -> Row {
    match Installed::current(&paths.models()) {
        Some(Installed { name, file, .. }) if gguf::is_whole(&file) => {
            Row::new("model", &format!("{name} ({})", byte_size(file.metadata().map_or(0, |it| it.len()))), Tone::Plain)
        }
        Some(Installed { name, .. }) => {
            Row::new("model", &format!("{name} is damaged: run `sayso setup`"), Tone::Danger)
        }
        None => Row::new("model", "none, so only recipes answer: `sayso setup` gets one", Tone::Doubt),
    }
}

fn cpu_row(sets: &[String]) -> Row {
    let text = format!("{} threads; instruction set {}", threads::default_threads(), sets.join(" "));
    match cpu::wasted_sets().join(" ").as_str() {
        "" => Row::new("cpu", &text, Tone::Plain),
        wasted => Row::new("cpu", &format!("{text}; built without {wasted}, so models are slow"), Tone::Doubt),
    }
}

fn shell_row(shell: Shell, host: &Host) -> Option<Row> {
    let output = Command::new(host.which(shell.name())?).arg("--version").output().ok()?;
    let version = pattern!(r"(\d+)\.\d+[.\d]*").captures(str::from_utf8(&output.stdout).ok()?)?;
    let (file, line) = match shell {
        Shell::Zsh => ("~/.zshrc", r#"eval "$(sayso init zsh)""#),
        Shell::Bash => ("~/.bashrc", r#"eval "$(sayso init bash)""#),
        Shell::Fish => ("~/.config/fish/config.fish", "sayso init fish | source"),
    };
    let loads =
        |file: &&str| std::fs::read(host.resolve(file)).is_ok_and(|rc| String::from_utf8_lossy(&rc).contains("sayso"));
    let plugin = (shell == Shell::Fish).then_some("~/.config/fish/conf.d/sayso.fish");
    let (state, tone) = match [file].into_iter().chain(plugin).find(loads) {
        _ if shell == Shell::Bash && version[1].parse() == Ok(3) => {
            ("too old for the widget; `sayso ask` works".to_owned(), Tone::Doubt)
        }
        Some(file) => (format!("loaded by {file}"), Tone::Plain),
        None => (format!("to load the widget, add to {file}: {line}"), Tone::Doubt),
    };
    Some(Row::new(shell.name(), &format!("{}; {state}", &version[0]), tone))
}
