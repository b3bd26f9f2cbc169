//! Evaluating find's expression, for the common tests.

use std::fs::Metadata;
use std::iter::Peekable;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use glob::{MatchOptions, Pattern};

use super::expand;
use super::tally::Tally;
use crate::check::risk::place::with_tilde;
use crate::check::risk::touch::Setting;
use crate::command::find::{Expression, Primary};
use crate::command::{Call, MAX_NESTING, Word};
use crate::host::Userland;
use crate::text::pattern;

/// Deeper folders than this get no preview, which bounds the recursion.
const MAX_DEPTH: usize = 256;

enum Test {
    All(Vec<Test>),
    Any(Vec<Test>),
    Not(Box<Test>),
    Name {
        pattern: Pattern,
        whole_path: bool,
        case_sensitive: bool,
    },
    Type(char),
    Size(Comparison, u64),
    /// The age of the last change, in units of this many seconds.
    Age(Comparison, f64),
    Empty,
    Prune,
    /// The action that is being previewed.
    Act,
}

#[derive(Clone, Copy)]
struct Comparison {
    sign: std::cmp::Ordering,
    amount: u64,
}

#[derive(Default)]
struct Search {
    min_depth: usize,
    max_depth: usize,
    /// `-delete` goes through a folder's contents before the folder.
    deletes: bool,
    actions: usize,
    now: f64,
}

struct Entry<'a> {
    name: &'a str,
    metadata: &'a Metadata,
    is_empty: bool,
    acted: bool,
    pruned: bool,
}

/// Counts what `find` deletes, or hands to `command`.
pub fn run(find: &Call, command: Option<&Call>, setting: &Setting, tally: &mut Tally) -> Option<()> {
    let expression = Expression::read(find.arguments());
    let by_xargs =
        command.and_then(|command| setting.line.wrappers(command).find(|wrapper| wrapper.program == "xargs"));
    // Without NULs, xargs splits names at their spaces.
    let is_exact = |xargs: &Call| xargs.args.has_any(&["-0", "--null"]) && find.args.has_any(&["-print0"]);
    if !expression.leading.is_empty()
        || find.fed
        || !by_xargs.is_none_or(is_exact)
        || setting.host.userland != Userland::Gnu
    {
        return None;
    }
    let now = SystemTime::now().duration_since(UNIX_EPOCH).ok()?.as_secs_f64();
    let mut search = Search { max_depth: usize::MAX, deletes: command.is_none(), now, ..Search::default() };
    let action = match (command, by_xargs) {
        (None, _) => "-delete",
        (Some(_), Some(_)) => "-print0",
        (Some(_), None) => "-exec",
    };
    let mut primaries = expression.primaries.iter().peekable();
    let test = search.alternatives(&mut primaries, action, 0)?;
    if primaries.next().is_some() || search.actions != 1 {
        return None;
    }
    let here = Word::literal(".");
    for root in if expression.roots.is_empty() { vec![&here] } else { expression.roots } {
        for name in super::expand_quickly(&with_tilde(root), setting)? {
            let path = setting.locate(&Word::literal(&name))?;
            let shown = if name.starts_with('~') { path.to_str()? } else { &name };
            if let Ok(metadata) = path.symlink_metadata() {
                search.visit(&test, shown, &path, &metadata, 0, tally)?;
            }
        }
    }
    Some(())
}

type Primaries<'a, 'b> = Peekable<std::slice::Iter<'a, Primary<'b>>>;

impl Search {
    fn alternatives(&mut self, primaries: &mut Primaries, action: &str, nesting: usize) -> Option<Test> {
        let mut alternatives = Vec::new();
        loop {
            let mut all = Vec::new();
            while primaries.peek().is_some_and(|next| !matches!(next.name(), "-o" | "-or" | ")")) {
                all.push(self.test(primaries, action, nesting)?);
            }
            alternatives.push(Test::All(all));
            if primaries.next_if(|next| next.name() != ")").is_none() {
                return Some(Test::Any(alternatives));
            }
        }
    }

    fn test(&mut self, primaries: &mut Primaries, action: &str, nesting: usize) -> Option<Test> {
        let primary = primaries.next().filter(|primary| !primary.incomplete && nesting < MAX_NESTING)?;
        let value = || primary.value.filter(|word| !word.expands && word.glob.is_none()).map(|word| word.text.as_str());
        let always = Test::All(Vec::new());
        Some(match primary.name() {
            "(" => {
                let inner = self.alternatives(primaries, action, nesting + 1)?;
                primaries.next().and(Some(inner))?
            }
            "!" | "-not" => Test::Not(Box::new(self.test(primaries, action, nesting + 1)?)),
            name if name == action => {
                self.actions += 1;
                Test::Act
            }
            "-a" | "-and" | "-true" => always,
            "-print" | "-depth" if self.deletes => always,
            name @ ("-maxdepth" | "-mindepth") => {
                *(if name == "-maxdepth" { &mut self.max_depth } else { &mut self.min_depth }) =
                    value()?.parse().ok()?;
                always
            }
            "-prune" if !self.deletes => Test::Prune,
            "-empty" => Test::Empty,
            name @ ("-name" | "-iname" | "-path" | "-ipath") => Test::Name {
                pattern: expand::pattern(value()?)?,
                whole_path: name.ends_with("path"),
                case_sensitive: !name.starts_with("-i"),
            },
            "-type" => Test::Type(value()?.parse().ok().filter(|letter| "fdl".contains(*letter))?),
            "-mtime" => Test::Age(comparison(value()?).filter(|(_, unit)| unit.is_empty())?.0, 86400.0),
            "-mmin" => Test::Age(comparison(value()?).filter(|(_, unit)| unit.is_empty())?.0, 60.0),
            "-size" => {
                let (comparison, unit) = comparison(value()?)?;
                let units = [("c", 1), ("", 512), ("b", 512), ("k", 1 << 10), ("M", 1 << 20), ("G", 1 << 30)];
                Test::Size(comparison, units.into_iter().find(|(name, _)| *name == unit)?.1)
            }
            _ => return None,
        })
    }

    /// Goes through the entry at `path`, and says whether it would be gone afterwards.
    fn visit(
        &self,
        test: &Test,
        name: &str,
        path: &Path,
        metadata: &Metadata,
        depth: usize,
        tally: &mut Tally,
    ) -> Option<bool> {
        let mut entry =
            Entry { name, metadata, is_empty: metadata.is_file() && metadata.len() == 0, acted: false, pruned: false };
        let is_tested = depth >= self.min_depth;
        if metadata.is_dir() {
            entry.is_empty = path.read_dir().ok()?.next().is_none();
        }
        if !self.deletes && is_tested {
            self.holds(test, &mut entry);
        }
        if entry.acted {
            tally.add_named(name, path)?;
            entry.pruned |= tally.is_recursive();
        }
        if metadata.is_dir() && !entry.pruned && depth < self.max_depth {
            entry.is_empty = true;
            for child in path.read_dir().ok().filter(|_| depth < MAX_DEPTH)? {
                if !tally.has_time() {
                    return Some(false);
                }
                let child = child.ok()?;
                let child_name = format!("{}/{}", name.strip_suffix('/').unwrap_or(name), child.file_name().to_str()?);
                entry.is_empty &=
                    self.visit(test, &child_name, &child.path(), &child.metadata().ok()?, depth + 1, tally)?;
            }
        }
        if self.deletes && is_tested {
            self.holds(test, &mut entry);
        }
        let is_gone =
            self.deletes && entry.acted && (!metadata.is_dir() || entry.is_empty && name != "." && name != "./");
        if is_gone {
            tally.add(name, metadata);
        }
        Some(is_gone)
    }

    fn holds(&self, test: &Test, entry: &mut Entry) -> bool {
        match test {
            Test::All(tests) => tests.iter().all(|test| self.holds(test, entry)),
            Test::Any(tests) => tests.iter().any(|test| self.holds(test, entry)),
            Test::Not(test) => !self.holds(test, entry),
            Test::Name { pattern, whole_path, case_sensitive } => {
                let base = entry.name.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
                let options = MatchOptions { case_sensitive: *case_sensitive, ..MatchOptions::new() };
                pattern.matches_with(if *whole_path { entry.name } else { base }, options)
            }
            Test::Type('d') => entry.metadata.is_dir(),
            Test::Type('l') => entry.metadata.is_symlink(),
            Test::Type(_) => entry.metadata.is_file(),
            Test::Size(wanted, unit) => entry.metadata.len().div_ceil(*unit).cmp(&wanted.amount) == wanted.sign,
            Test::Age(wanted, unit) => {
                let age = (self.now - entry.metadata.mtime() as f64 - entry.metadata.mtime_nsec() as f64 / 1e9) / unit;
                // GNU find rounds days down. It rounds minutes up, but not for `-N`.
                let rounds_up = *unit == 60.0 && wanted.sign.is_ge();
                (if rounds_up { age.ceil() } else { age.floor() }).total_cmp(&(wanted.amount as f64)) == wanted.sign
            }
            Test::Empty => entry.is_empty,
            Test::Prune | Test::Act => {
                *(if matches!(test, Test::Prune) { &mut entry.pruned } else { &mut entry.acted }) = true;
                true
            }
        }
    }
}

/// `+5M` as "more than 5", and the unit.
fn comparison(text: &str) -> Option<(Comparison, &str)> {
    let (_, [sign, amount, unit]) = pattern!(r"^([+-]?)(\d+)(\w?)$").captures(text)?.extract();
    Some((Comparison { sign: (sign == "+").cmp(&(sign == "-")), amount: amount.parse().ok()? }, unit))
}
