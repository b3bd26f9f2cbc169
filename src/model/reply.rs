//! Taking the command out of a model's reply.

use anyhow::{Result, bail, ensure};

use super::Completion;
use crate::command::Quoting;
use crate::text::pattern;

/// The command in `completion`, without fences, prose, prompts or reasoning.
pub fn command(completion: &Completion) -> Result<String> {
    let text = after_reasoning(&completion.text);
    let command = match fenced(text) {
        Some((body, closed)) => {
            ensure!(closed || !completion.cut_off, "its reply was cut off");
            lines_of_code(body.lines()).join("\n")
        }
        None if completion.cut_off => bail!("its reply was cut off"),
        None => unfenced(text),
    };
    ensure!(!command.is_empty(), "its reply held no command");
    Ok(command)
}

/// Whether more text could not change the command in `reply`.
pub fn is_complete(reply: &str) -> bool {
    let text = after_reasoning(reply);
    let ends_bare_command = || {
        text.ends_with("\n\n")
            && Quoting::after(text) == Quoting::None
            && text.trim().lines().all(|line| !is_prose(line))
    };
    fenced(text).map_or_else(|| !text.trim().is_empty() && ends_bare_command(), |(_, closed)| closed)
}

fn after_reasoning(text: &str) -> &str {
    match text.split_once("</think>") {
        Some((_, answer)) => answer,
        None if text.trim_start().starts_with("<think>") => "",
        None => text,
    }
}

/// The first fenced block, and whether it is closed. A fence starts a line or follows a colon.
fn fenced(text: &str) -> Option<(&str, bool)> {
    let opening = pattern!(r"(?m)(?:^\s*|: *)```(?:[\w-]*[ \r]*\n|(?:bash|sh) )?").find(text)?;
    let rest = &text[opening.end()..];
    Some(pattern!(r"(?m)^\s*```|```[ \r]*$").find(rest).map_or((rest, false), |end| (&rest[..end.start()], true)))
}

fn unfenced(text: &str) -> String {
    let lines = || text.trim().lines().map(str::trim_end);
    let quoted = |line: &str| pattern!(r"`([^`]+)`").captures(line).map(|found| found[1].to_owned());
    if let Some(whole) = lines().find(|line| pattern!(r"^\s*`[^`]+`\.?$").is_match(line)) {
        return quoted(whole).unwrap_or_default();
    }
    let is_text = |line: &&str| line.is_empty() || is_prose(line);
    let code = lines_of_code(lines().skip_while(is_text).take_while(|line| !is_text(line)));
    if !code.is_empty() {
        return code.join("\n");
    }
    lines().flat_map(|line| line.split('`').skip(1).step_by(2)).max_by_key(|span| span.len()).unwrap_or_default().into()
}

fn is_prose(line: &str) -> bool {
    let sentence = pattern!(r"^(?:\*\*|\d\. )?(?:[A-Z][a-z']*[,:!.]?|I'\w+)(?:\*\*)?(?: |$)").is_match(line);
    sentence && !label().is_match(line)
}

fn label() -> &'static regex::Regex {
    pattern!(r"^\s*(?:[$%] +|(?:Command|Answer|Bash): +)([^\s`].*)$")
}

/// Drops comments and prompts. Where some lines have a prompt, the others are output.
fn lines_of_code<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let lines: Vec<&str> =
        lines.filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#')).collect();
    let prompted = lines.iter().any(|line| label().is_match(line));
    let mut code: Vec<&str> = Vec::new();
    for line in lines.into_iter().map(str::trim_end) {
        match label().captures(line).and_then(|found| found.get(1)) {
            Some(command) => code.push(command.as_str()),
            None if prompted && !code.last().is_some_and(|last| last.ends_with(['\\', '|'])) => {}
            None => code.push(if code.is_empty() { line.trim_start() } else { line }),
        }
    }
    code
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cleaned(text: &str, cut_off: bool) -> Option<String> {
        command(&Completion { text: text.into(), cut_off, ..Completion::default() }).ok()
    }

    #[test]
    fn wrapping_is_removed() {
        for reply in [
            "ls -l",
            "\n\nls -l\r\n",
            "$ ls -l",
            "`ls -l`",
            "```ls -l```",
            "```bash\n# list\nls -l\n```",
            "Here it is:\n\n```sh\n$ ls -l\ntotal 0\n```\nThis lists files.",
            "<think>\nuse `du`?\n</think>\n\nls -l",
            "You can use `ls`, as in `ls -l`.",
            "Sure! Run this:\nls -l\n\nIt lists files.",
            "Command: ls -l",
        ] {
            assert_eq!(cleaned(reply, false).as_deref(), Some("ls -l"), "{reply:?}");
        }
    }

    #[test]
    fn real_quotes_and_backticks_stay() {
        for reply in ["echo \"hello\"", "grep '```' README.md", "echo `date`", "ls \\\n  -l", "LANG=C sort f"] {
            assert_eq!(cleaned(reply, false).as_deref(), Some(reply));
        }
    }

    #[test]
    fn a_cut_off_or_empty_reply_is_refused() {
        assert_eq!(cleaned("rm -rf /tmp/bu", true), None);
        assert_eq!(cleaned("```\nrm -rf /tmp/bu", true), None);
        assert_eq!(cleaned("I cannot help with that.", false), None);
        assert_eq!(cleaned("```\nls\n```\nThis li", true).as_deref(), Some("ls"));
    }

    #[test]
    fn generation_can_stop_after_the_command() {
        assert!(is_complete("```bash\nls\n```") && is_complete("ls -l\n\n"));
        assert!(!is_complete("Use this:\n\n") && !is_complete("```bash\nls") && !is_complete("ls \\\n"));
        assert!(!is_complete("printf \"\n\n"));
    }
}
