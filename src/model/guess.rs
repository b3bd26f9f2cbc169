//! Guessing how a reply goes on, so that the model can confirm several tokens in one pass.

use std::sync::LazyLock;

use include_dir::{Dir, include_dir};
use memchr::memmem;

use super::chat::Brief;

static PAIRS: Dir = include_dir!("$CARGO_MANIFEST_DIR/models/adapter/pairs");
/// Many ordinary commands, each between line breaks.
static IDIOMS: LazyLock<String> = LazyLock::new(|| {
    let lines = PAIRS.files().filter_map(|file| file.contents_utf8()).flat_map(str::lines);
    lines.filter_map(|line| line.split_once('\t')).flat_map(|(_, command)| ["\n", command]).chain(["\n"]).collect()
});

/// How much of the reply's end is looked up.
const CONTEXT_BYTES: usize = 24;
const MAX_GUESS_BYTES: usize = 32;
/// A match in the draft that is this long shows that the model is copying it.
const COPYING_BYTES: usize = 8;
const MAX_VOTERS: usize = 200;
/// A wrong guess nearly doubles the time of a pass. An idiom pays if a quarter of the voters share so many bytes of it.
const OPENING_BYTES: usize = 3;

pub(super) struct Guess {
    pub text: Vec<u8>,
    /// It is likely enough to be worth a long batch.
    pub is_copy: bool,
}

/// The length of the longest end of `reply` that `source` holds.
fn longest_match(source: &[u8], reply: &[u8]) -> usize {
    let lengths: Vec<usize> = (1..=reply.len().min(CONTEXT_BYTES)).collect();
    lengths.partition_point(|length| memmem::find(source, &reply[reply.len() - length..]).is_some())
}

/// What follows each place where `source` holds the last `length` bytes of `reply`, up to the end of its line.
fn continuations<'a>(source: &'a [u8], reply: &[u8], length: usize) -> Vec<&'a [u8]> {
    let rest = |at: usize| source[at + length..].split(|byte| *byte == b'\n').next().unwrap_or_default();
    memmem::find_iter(source, &reply[reply.len() - length..]).take(MAX_VOTERS).map(rest).collect()
}

/// The text that most of `voters` start with, byte by byte, or none if they are too divided from the start.
fn majority(mut voters: Vec<&[u8]>) -> Vec<u8> {
    let (mut text, quorum) = (Vec::new(), voters.len().div_ceil(4));
    while text.len() < MAX_GUESS_BYTES {
        let mut votes = [0; 256];
        voters.iter().filter_map(|voter| voter.get(text.len())).for_each(|byte| votes[usize::from(*byte)] += 1);
        let Some(byte) = (0..=u8::MAX).max_by_key(|byte| votes[usize::from(*byte)]) else { break };
        voters.retain(|voter| voter.get(text.len()) == Some(&byte));
        if voters.is_empty() {
            break;
        }
        if text.len() < OPENING_BYTES && voters.len() < quorum {
            return Vec::new();
        }
        text.push(byte);
    }
    text
}

/// The likeliest text after `reply`: the rest of a value in the request, of the draft, or of a common idiom.
pub(super) fn after(reply: &[u8], brief: &Brief) -> Guess {
    let commands = brief.revises.iter().chain(&brief.draft).chain(brief.examples.iter().map(|(_, command)| command));
    let commands: String = commands.flat_map(|command| ["\n", command]).collect();
    let reply = [b"\n", reply].concat();
    let word = reply.rsplit(|byte| b" \n'\"=".contains(byte)).next().unwrap_or_default();
    let values = brief.request.split([' ', '\'', '"']).map(|value| value.trim_end_matches([',', '.', '?']).as_bytes());
    let value = values.filter_map(|value| value.strip_prefix(word)).find(|rest| !word.is_empty() && !rest.is_empty());

    let (own, idioms) = (longest_match(commands.as_bytes(), &reply), longest_match(IDIOMS.as_bytes(), &reply));
    let is_copy = own >= COPYING_BYTES.min(reply.len());
    let copied = continuations(commands.as_bytes(), &reply, own).into_iter().next().filter(|rest| !rest.is_empty());
    let text = match (copied, value) {
        (Some(rest), _) if is_copy => rest.to_vec(),
        (_, Some(rest)) => rest.to_vec(),
        (Some(rest), _) if 2 * own >= idioms.min(COPYING_BYTES) => rest.to_vec(),
        _ => majority(continuations(IDIOMS.as_bytes(), &reply, idioms)),
    };
    Guess { text, is_copy }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_goes_on_as_the_draft_a_value_or_an_idiom_does() {
        let (request, draft) = ("count rows in q3-report.csv, not blank ones", "wc -l < other.txt");
        let brief = Brief { request: request.into(), draft: Some(draft.into()), ..Brief::default() };
        for (reply, rest) in
            [("", draft), ("wc -l", " < other.txt"), ("grep -c . q3", "-report.csv"), ("a | uniq -c | so", "rt")]
        {
            let guess = String::from_utf8(after(reply.as_bytes(), &brief).text).unwrap();
            assert!(guess.starts_with(rest), "{reply:?} goes on with {guess:?}");
        }
    }
}
