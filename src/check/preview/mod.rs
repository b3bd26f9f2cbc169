//! What a call would touch, worked out by reading the file system. Where that cannot be exact, there is no preview.

mod expand;
mod find;
mod tally;

use std::time::{Duration, Instant};

use super::risk::place::with_tilde;
use super::risk::touch::{Effect, Selection, Setting, Touches};
use crate::command::{Call, Word};
use tally::Tally;

/// All the previews of one line share this, which leaves room within 50 ms for the rest of the check.
const TIME_LIMIT: Duration = Duration::from_millis(40);
const QUICK_TIME_LIMIT: Duration = Duration::from_millis(5);

pub fn deadline() -> Instant {
    Instant::now() + TIME_LIMIT
}

/// The names that the pattern `word` matches, if they can be listed at once.
pub fn expand_quickly(word: &Word, setting: &Setting) -> Option<Vec<String>> {
    expand::names(word, setting, Instant::now() + QUICK_TIME_LIMIT).map(|(names, _)| names)
}

pub fn describe(call: &Call, touches: Touches, setting: &Setting, deadline: Instant) -> Option<String> {
    let verb = match touches.effect {
        Effect::Delete => "deletes",
        Effect::Move => "moves",
        Effect::Edit => "rewrites",
        Effect::Permissions if touches.recursive && call.program == "chmod" => "sets the mode of",
        Effect::Permissions if touches.recursive => "sets the owner of",
        _ => return None,
    };
    // These change the folder, the user or which links are followed.
    let is_plain = |wrapper: &Call| {
        wrapper.is_any(&["find", "xargs"])
            || wrapper.is_any(&["sudo", "command", "nice", "time"]) && wrapper.words.len() == 1
    };
    if call.remote
        || !setting.line.wrappers(call).all(is_plain)
        || call.args.has_any(&["-L", "-H", "-d", "--dir", "--one-file-system", "--from"])
    {
        return None;
    }
    let mut tally = Tally::new(touches, call, deadline);
    if touches.paths == Selection::Found {
        find::run(call, None, setting, &mut tally)?;
    } else if call.fed {
        let only_found = touches.paths.words(call, setting).iter().all(|word| word.text == "{}");
        find::run(
            setting.feeder(call).filter(|_| only_found && touches.effect != Effect::Move)?,
            Some(call),
            setting,
            &mut tally,
        )?;
    } else {
        for word in touches.paths.words(call, setting).iter().map(with_tilde) {
            // Listing a name is far quicker than counting it, and must leave time for that.
            let listed_by = Instant::now() + deadline.saturating_duration_since(Instant::now()) / 4;
            let (names, complete) = expand::names(&word, setting, listed_by)?;
            for name in names.iter().take_while(|_| Instant::now() < deadline || word.glob.is_none()) {
                tally.add_named(name, &setting.locate(&Word::literal(name))?)?;
            }
            tally.cut_short |= !complete || word.glob.is_some() && Instant::now() >= deadline;
        }
    }
    tally.describe(verb)
}
