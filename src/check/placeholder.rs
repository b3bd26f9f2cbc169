//! Places in a line that still wait for a real value.

use std::ops::Range;

use crate::command::{Line, Quoting};
use crate::host::Host;
use crate::text::pattern;

/// `{{name}}` and `<name>`, which the parser would take for braces and redirections.
pub fn marked(text: &str) -> Vec<Range<usize>> {
    let is_placeholder = |found: &regex::Match| {
        let is_quoted = Quoting::after(&text[..found.start()]) != Quoting::None;
        match found.as_str() {
            // Keywords of Go's templates, as in `docker inspect --format`.
            "{{end}}" | "{{else}}" | "{{println}}" => false,
            braces if braces.starts_with('{') => true,
            // In `sort <in >out` the last bracket belongs to the next word.
            angles if angles.contains(' ') && text[found.end()..].starts_with(char::is_alphanumeric) => false,
            _ if text[..found.start()].ends_with(['<', '\\']) => false,
            angles => !is_quoted || pattern!(r"^<(?:your|[a-z]+_[a-z_]+>)").is_match(angles),
        }
    };
    let found = pattern!(r"\{\{[A-Za-z_][\w/.-]*\}\}|<[A-Za-z_][\w/.-]*(?: [\w-]+){0,3}>").find_iter(text);
    found.filter(is_placeholder).map(|found| found.range()).collect()
}

/// `text` with a variable of the same length in each of `places`, so that it parses and every span stays true.
pub fn masked(text: &str, places: &[Range<usize>]) -> String {
    places.iter().fold(text.to_owned(), |mut text, place| {
        text.replace_range(place.clone(), &format!("${}", "_".repeat(place.len() - 1)));
        text
    })
}

const STAND_IN: &str = concat!(
    r"(?i:(?:^|[/=:@])path[/_]to[/_]|(?:^|[/=:@])your[-_]\w|^\[(?:options?|files?|file_?name|path|name|user\w*|pid|url|\w+_\w+)\]$)",
    r"|^(?:(?:file|dir|directory|folder|process|branch|container|package|service|image|source|destination|target",
    r"|commit|remote|host|user|group|pod|archive|program|repo|repository|ip|port|input|output)",
    r"[-_](?:name|path|hash|url|dir|directory|file|address|number|id)|filename|filepath|dirname|username|url",
    r"|PID|URL|FILE|FILENAME|DIR|DIRECTORY|USERNAME|PORT|[A-Z]+_(?:NAME|ID|URL))$",
);

/// Words that are plainly stand-ins, such as `/path/to/dir` and `file_name`, and are not what the user said.
pub fn unmarked(line: &Line, request: Option<&str>, host: &Host) -> Vec<String> {
    let mut found: Vec<String> = Vec::new();
    for call in &line.calls {
        // Any name can be searched for or printed.
        let is_text = |position: usize| {
            call.is_any(&["echo", "printf", "printenv", "unset", "export", "read", "set", "ps", "lsblk", "man"])
                || position == 0 && super::facts::FACTS.search.has(&call.program)
                || call.is_form("git grep|config")
        };
        let operands =
            call.args.operands.iter().enumerate().filter(|(at, word)| !is_text(*at) || word.text.contains("path/to"));
        let values = call
            .args
            .options
            .iter()
            .filter_map(|option| option.value.as_ref())
            .filter(|word| word.text.contains(['_', '/']) && !FILTERS.contains(&&*call.program));
        found.extend(
            operands.map(|(_, word)| word).chain(values).filter(|word| !word.expands).map(|word| word.text.clone()),
        );
    }
    found.extend(line.redirects.iter().map(|redirect| redirect.target.text.clone()));
    let is_command = |text: &str| line.runs(text) || text == "source-file" && line.runs("tmux");
    found.retain(|text| {
        pattern!(STAND_IN).is_match(text)
            && line.text.contains(text)
            && !is_command(text)
            && !request.is_some_and(|it| it.contains(text))
            && !host.resolve(text).exists()
    });
    found
}

/// Programs whose options' values are patterns or fields.
const FILTERS: &[&str] = &["grep", "rg", "sed", "awk", "jq", "ps", "git", "find"];

/// `text` with each `<name>` as `{{name}}`, which can never act as a redirection.
pub fn in_braces(text: &str) -> String {
    marked(text).into_iter().rev().filter(|place| text[place.clone()].starts_with('<')).fold(
        text.to_owned(),
        |mut text, place| {
            let name = text[place.start + 1..place.end - 1].replace(' ', "_");
            text.replace_range(place, &format!("{{{{{name}}}}}"));
            text
        },
    )
}

/// A sentence about a masked line, with its masks as an ellipsis.
pub fn unmasked(sentence: &str) -> String {
    pattern!(r"\$_{2,}").replace_all(sentence, "...").into_owned()
}
