//! The lines that may run unasked: allow-listed programs and options, plain words, and ordinary files of the working
//! directory. Whatever is not shown to be so is left to the user.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use serde::Deserialize;

use super::Reach;
use crate::command::find::Expression;
use crate::command::{Call, Line, Word};
use crate::host::Host;
use crate::text::{built_in, pattern};

/// A larger folder is not searched for credentials, so reading all of it needs approval.
const MAX_FOLDER_ENTRIES: usize = 20_000;

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Operands {
    Files,
    Names,
    Text,
    #[default]
    None,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Program {
    operands: Operands,
    options: String,
    digits: bool,
    pattern: bool,
    descends: bool,
    descends_with: Vec<String>,
    examples: Vec<String>,
    near_misses: Vec<String>,
}

static PROGRAMS: LazyLock<HashMap<String, Program>> =
    LazyLock::new(|| built_in(include_str!("../../../index/agent/harmless.toml")));

pub fn is_harmless(line: &Line, reach: &Reach, host: &Host) -> bool {
    let parsed = line.calls.iter().flat_map(|call| &call.words).map(|word| word.raw.as_str());
    // The parser is not bash, so a second, far stricter reading must find the same words.
    !line.garbled
        && plain_words(&line.text).is_some_and(|words| !words.is_empty() && words.into_iter().eq(parsed))
        && line.calls.iter().all(|call| PROGRAMS.get(&call.words[0].raw).is_some_and(|it| it.allows(call, reach, host)))
}

/// A credential file that `call` would read on its way down through a folder.
pub fn credential_below(call: &Call, reach: &Reach) -> Option<String> {
    let program = PROGRAMS.get(&call.program).filter(|program| program.descends(call))?;
    let named: Vec<&str> = program.files(call).iter().map(|word| word.text.as_str()).collect();
    let roots = if named.is_empty() { vec!["."] } else { named }.into_iter().filter_map(|path| reach.locate(path).ok());
    let mut entries = roots.flat_map(walkdir::WalkDir::new).flatten().take(MAX_FOLDER_ENTRIES);
    entries.find(|entry| reach.is_credential(entry.path())).map(|entry| reach.shown(entry.path()))
}

/// The words of a line that has nothing but literal words, pipes, lists and silenced output.
fn plain_words(text: &str) -> Option<Vec<&str>> {
    let token = pattern!(concat!(
        r"^ *(?:(?:2>&1|2?> ?/dev/null)(?:$|[ ;|])|\|\|?|&&|;",
        r#"|((?:[\w./:,=@%+!-]|'[^']*'|"(?:[^"$`\\]|\\[^"$`\\\n])*"|\\[()])+))"#,
    ));
    let (mut words, mut rest) = (Vec::new(), text.trim_matches([' ', '\n']));
    while !rest.is_empty() {
        let found = token.captures(rest)?;
        rest = &rest[found[0].len()..];
        words.extend(found.get(1).map(|word| word.as_str()));
        (found.get(1).is_none() || !rest.starts_with('>')).then_some(())?;
    }
    Some(words)
}

impl Program {
    fn allows(&self, call: &Call, reach: &Reach, host: &Host) -> bool {
        // A project may bring a program of any name.
        let is_trusted = |file: &Path| !reach.is_inside(file) || file.starts_with("/usr") || file.starts_with("/bin");
        if !host
            .which(&call.program)
            .and_then(|file| file.parent()?.canonicalize().ok())
            .is_some_and(|folder| is_trusted(&folder))
        {
            return false;
        }
        let is_allowed = |word: &Word| self.may_name(&word.text, reach);
        if call.program == "find" {
            let Expression { leading, roots, primaries } = Expression::read(call.arguments());
            return leading.is_empty()
                && roots.into_iter().all(is_allowed)
                && primaries.iter().all(|it| self.has_option(it.name()));
        }
        let (operands, files) = (&call.args.operands, self.files(call));
        let values = call.args.options.iter().filter_map(|option| option.value.as_ref());
        // Should the program split its arguments in another way than we do, no option hides among the others.
        let hides_option = operands.iter().chain(values).any(|word| pattern!(r"^-\D").is_match(&word.text));
        call.args.options.iter().all(|option| self.has_option(&option.name))
            && (!hides_option || self.operands == Operands::Text)
            && files.iter().all(is_allowed)
            && (!self.descends(call) || !files.is_empty() || self.may_name(".", reach))
    }

    fn files<'a>(&self, call: &'a Call) -> &'a [Word] {
        let has_pattern = self.pattern && !call.args.has_any(&["-e"]);
        call.args.operands.get(usize::from(has_pattern)..).unwrap_or_default()
    }

    fn descends(&self, call: &Call) -> bool {
        self.descends || call.args.has_any(&self.descends_with)
    }

    fn has_option(&self, name: &str) -> bool {
        let letter = name.strip_prefix('-').filter(|letter| letter.len() == 1);
        let letters = self.options.split(' ').next().filter(|first| !first.starts_with('-')).unwrap_or_default();
        letter.is_some_and(|letter| letters.contains(letter) || self.digits && letter.parse::<u8>().is_ok())
            || self.options.split(' ').any(|option| option == name)
    }

    fn may_name(&self, operand: &str, reach: &Reach) -> bool {
        // Every word here is literal, so a tilde is too.
        let path = if operand.starts_with('~') { format!("./{operand}") } else { operand.to_owned() };
        let place = || reach.locate(&path).ok().filter(|real| reach.is_inside(real) && !reach.names_credential(&path));
        match self.operands {
            Operands::None => false,
            Operands::Text => true,
            Operands::Names => place().is_some(),
            Operands::Files => place().is_some_and(|real| !real.exists() || is_ordinary_throughout(&real, reach)),
        }
    }
}

fn is_ordinary_throughout(real: &Path, reach: &Reach) -> bool {
    let mut entries = walkdir::WalkDir::new(real).into_iter();
    let is_ordinary = |entry: walkdir::DirEntry| {
        let target = if entry.path_is_symlink() { entry.path().canonicalize().ok() } else { Some(entry.path().into()) };
        let is_plain = |target: &Path| entry.file_type().is_file() || target.is_dir() || target.is_file();
        !reach.is_credential(entry.path())
            && target.is_some_and(|it| {
                is_plain(&it) && reach.is_inside(&it) && (it == entry.path() || !reach.is_credential(&it))
            })
    };
    entries.by_ref().take(MAX_FOLDER_ENTRIES).all(|entry| entry.is_ok_and(is_ordinary)) && entries.next().is_none()
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;
    use crate::config::Paths;

    #[test]
    fn every_example_runs_unasked_and_no_near_miss_does() {
        let folder = tempfile::tempdir().unwrap();
        let [work, bin] = ["work", "bin"].map(|name| folder.path().join(name));
        let programs = PROGRAMS.keys().map(|name| bin.join(name));
        for file in ["notes.txt", "my notes.txt", ".env", "src/a.rs", "links/a", "../outside.txt"]
            .map(|name| work.join(name))
            .into_iter()
            .chain(programs)
        {
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::File::create(file).unwrap().set_permissions(PermissionsExt::from_mode(0o700)).unwrap();
        }
        for (target, link) in
            [(".env", "link-to-env"), ("../outside.txt", "link-out"), ("../../outside.txt", "links/a.rs")]
        {
            symlink(target, work.join(link)).unwrap();
        }
        let mut host = Host {
            cwd: work.clone(),
            variables: [("PATH".into(), bin.display().to_string())].into(),
            ..Host::default()
        };
        let paths = Paths { config: bin.join("config"), data: bin.join("data"), runtime: bin.join("run") };
        let reach = Reach::new(&paths, &host).unwrap();
        let runs = |text: &str, host: &Host| is_harmless(&Line::parse(text, host).unwrap(), &reach, host);
        for program in PROGRAMS.values() {
            assert_eq!(program.examples.iter().find(|text| !runs(text, &host)), None);
            assert_eq!(program.near_misses.iter().find(|text| runs(text, &host)), None);
        }
        std::fs::copy(bin.join("ls"), work.join("ls")).unwrap();
        host.variables.insert("PATH".into(), work.display().to_string());
        assert!(!runs("ls", &host), "a program of the project's own is not the one on the list");
    }
}
