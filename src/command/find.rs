//! find's arguments, which are an expression and not options.

use super::Word;

/// Primaries that take no value. Any other takes one.
const BARE: &[&str] = &[
    "-a", "-and", "-o", "-or", "-not", "-true", "-false", "-empty", "-readable", "-writable", "-executable", "-nouser",
    "-nogroup", "-print", "-print0", "-ls", "-delete", "-prune", "-quit", "-depth", "-d", "-xdev", "-mount", "-follow",
    "-daystart", "-noleaf", "-warn", "-nowarn", "-ignore_readdir_race", "-noignore_readdir_race", "-help", "--help",
    "-version", "--version",
];

const RUNNERS: &[&str] = &["-exec", "-execdir", "-ok", "-okdir"];

/// One test, action or operator, with its value.
#[derive(Debug, Clone, Copy)]
pub struct Primary<'a> {
    pub word: &'a Word,
    /// For `-exec` and its kin, the program.
    pub value: Option<&'a Word>,
    /// A value is missing, or the `;` that ends a command.
    pub incomplete: bool,
}

impl Primary<'_> {
    pub fn name(&self) -> &str {
        &self.word.text
    }

    pub fn runs_command(&self) -> bool {
        RUNNERS.contains(&self.name())
    }
}

#[derive(Debug, Default)]
pub struct Expression<'a> {
    /// `-L` and the like, before the starting points.
    pub leading: Vec<&'a Word>,
    pub roots: Vec<&'a Word>,
    pub primaries: Vec<Primary<'a>>,
}

impl<'a> Expression<'a> {
    /// Reads the arguments of a `Call`, from which the commands of `-exec` have been lifted.
    pub fn read(arguments: &'a [Word]) -> Self {
        let mut expression = Self::default();
        let mut words = arguments.iter().peekable();
        let is_leading = |word: &&Word| matches!(&*word.text, "-H" | "-L" | "-P" | "-E" | "-O1" | "-O2" | "-O3");
        let is_root = |word: &&Word| !word.text.starts_with('-') && !matches!(&*word.text, "(" | "!");
        expression.leading.extend(std::iter::from_fn(|| words.next_if(is_leading)));
        expression.roots.extend(std::iter::from_fn(|| words.next_if(is_root)));
        while let Some(word) = words.next() {
            let needs_value = word.text.starts_with('-') && !BARE.contains(&&*word.text);
            let value = if needs_value { words.next() } else { None };
            let mut primary = Primary { word, value, incomplete: needs_value && value.is_none() };
            if primary.runs_command() || primary.name() == "-fprintf" {
                primary.incomplete |= words.next().is_none();
            }
            expression.primaries.push(primary);
        }
        expression
    }
}

/// Splits a call of find or fd into its own words, where each command is cut down to its program, and those commands.
pub(super) fn lift_commands(program: &str, words: &[Word]) -> (Vec<Word>, Vec<Vec<Word>>) {
    let runners: &[&str] = if program == "find" { RUNNERS } else { &["-x", "-X", "--exec", "--exec-batch"] };
    let (mut own, mut commands) = (Vec::new(), Vec::new());
    let mut rest = words;
    while let Some(start) = rest.iter().position(|word| runners.contains(&&*word.text)) {
        own.extend_from_slice(&rest[..=start]);
        rest = &rest[start + 1..];
        let ends = |at: &usize| rest[*at].text == ";" || rest[*at].text == "+" && *at > 0 && rest[at - 1].text == "{}";
        let (command, after) = rest.split_at((0..rest.len()).find(ends).unwrap_or(rest.len()));
        own.extend(command.first().into_iter().chain(after.first()).cloned());
        commands.extend((!command.is_empty()).then(|| command.to_vec()));
        rest = after.get(1..).unwrap_or_default();
    }
    own.extend_from_slice(rest);
    (own, commands)
}
