//! Whether a line that the user ran after an answer is a better answer, or something else.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::lessons::lesson;
use crate::check::{Checker, Review, Risk};
use crate::command::Line;
use crate::host::Host;
use crate::request::Request;
use crate::store::Store;

/// What people run to look around before they trust an answer.
const ERRANDS: &str = "ls cd cat less man echo file stat head tail wc du vi vim nano which";

#[derive(Debug, Serialize, Deserialize)]
pub struct Outcome {
    pub request: String,
    pub answer: String,
    /// It has succeeded.
    pub ran: String,
}

/// The line's first program, and its words, without sudo.
fn words(text: &str, host: &Host) -> (String, Vec<String>) {
    let line = Line::parse(text, host).unwrap_or_default();
    let first = line.calls.iter().map(|call| call.program.clone()).find(|program| program != "sudo");
    (first.unwrap_or_default(), line.words().map(|word| word.text.clone()).filter(|word| word != "sudo").collect())
}

impl Outcome {
    /// Stores the line that ran, if it is still an answer to the request.
    pub fn learn(&self, store: &Store, checker: &Checker) -> Result<()> {
        let request = Request::read(&self.request, checker.host)?;
        let [answer, ran] =
            [&self.answer, &self.ran].map(|text| Checker { request: Some(&request), ..*checker }.review(text));
        let only_looks = ran.risk == Risk::None && !matches!(answer.risk, Risk::None | Risk::Unknown);
        // A path of the user's own is not invented, and the command itself may have moved the files.
        let objections = |review: &Review| review.objections().filter(|it| it.code != "invented-path").count();
        let is_answer = !only_looks && objections(&ran) <= objections(&answer) && self.is_edit(checker.host);
        match lesson(&request, &self.ran, checker) {
            Ok(lesson) if is_answer => store.add(&[lesson]),
            _ => Ok(()),
        }
    }

    fn is_edit(&self, host: &Host) -> bool {
        let ((program, answer), (other, ran)) = (words(&self.answer, host), words(&self.ran, host));
        let is_option = |word: &&String| word.starts_with('-');
        let (kept, removed): (Vec<&String>, Vec<&String>) = answer.iter().partition(|word| ran.contains(word));
        let added: Vec<&String> = ran.iter().filter(|word| !answer.contains(word)).collect();
        if program != other {
            let operands = answer.iter().filter(|word| !is_option(word)).count();
            let keeps_value = kept.iter().any(|word| word.len() > 1 && self.request.contains(*word));
            return keeps_value && 2 * kept.len() >= operands && !ERRANDS.split(' ').any(|errand| errand == other);
        }
        // The first operand is the subcommand, or what the answer acts on.
        let keeps_first = answer
            .iter()
            .skip(1)
            .find(|word| !is_option(word))
            .is_none_or(|first| ran.contains(first) || first.parse::<f64>().is_ok());
        // Options may be swapped for others. Dropping them makes another command.
        let swaps = !removed.iter().any(is_option) || !added.is_empty() && added.iter().all(is_option);
        keeps_first && swaps && 2 * kept.len() >= answer.len() && (!added.is_empty() || removed.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_is_told_from_another_command() {
        for (answer, ran, is_edit) in [
            ("tar -xf a.tgz", "tar -xvf a.tgz", true),
            ("head -n 10 a.tgz", "sudo head -n 20 a.tgz | less", true),
            ("gzip a.tgz", "zstd a.tgz", true),
            ("gzip a.tgz", "du -h a.tgz", false),
            ("ls -S", "ls", false),
            ("git push", "git status", false),
            ("find . -type f -empty", "find . -name x -type f", false),
        ] {
            let outcome = Outcome { request: "zorp a.tgz".into(), answer: answer.into(), ran: ran.into() };
            assert_eq!(outcome.is_edit(&Host::default()), is_edit, "{ran}");
        }
    }
}
