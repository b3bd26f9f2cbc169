//! A later step that works on what the earlier one prints: "... and then sort them".

use crate::command::Line;
use crate::host::Host;
use crate::request::Token;
use crate::text::pattern;

/// The file that such a step is asked about.
pub const INPUT: &str = "/dev/stdin";

/// Programs that read standard input when they are given no file.
const FILTERS: &str = "sort uniq wc head tail grep cut awk sed tr tac rev nl shuf paste column jq base64 less fold \
    md5sum sha1sum sha256sum sha512sum";

/// Whether the step `later` may be about the output of `command`, which is what the step `earlier` got.
pub fn may_follow(earlier: &[Token], command: &str, later: &[Token], text: &str) -> bool {
    let only_prints = !pattern!(r" >|&&|;| -i\b.*/|-delete|-exec (rm|mv|cp|chmod)")
        .is_match(&pattern!("'[^']*'").replace_all(command, "''"))
        && earlier
            .first()
            .is_some_and(|verb| verb.is("extract") || !verb.concept.is_some_and(|it| it.asks_for_change()))
        && !pattern!(r"^(tar|unzip|gunzip|ffmpeg|7z) ").is_match(command);
    let said = later.first().zip(later.last()).and_then(|(first, last)| text.get(first.span.start..last.span.end));
    // The lines "in them" are those of the files listed, and "its" lines those of the file named.
    let lists_files = pattern!(r"^(find|ls) |^grep -\w*[lL]").is_match(command);
    let means_files = said.is_some_and(|said| {
        pattern!(r"(?i)\bits\b").is_match(said)
            || lists_files && pattern!(r"(?i)\b(in|their|lines?|words?|for|contain\w*)\b").is_match(said)
    });
    only_prints && !means_files
}

/// `command`, which names `INPUT`, as a stage of a pipeline.
pub fn stage(command: &str) -> Option<String> {
    let (before, after) = command.split_once(&format!(" {INPUT}"))?;
    let line = Line::parse(before.trim_end_matches(" <"), &Host::default()).ok()?;
    let is_filter = matches!(&line.calls[..], [call] if FILTERS.split_whitespace().any(|it| it == call.program));
    let is_last_operand = after.is_empty() || after.starts_with(" |") || after.starts_with(" >");
    let before = pattern!("^sed -i( '')? ").replace(before.trim_end_matches(" <"), "sed ");
    (is_filter && is_last_operand && !after.contains(INPUT)).then(|| format!("{before}{after}"))
}
