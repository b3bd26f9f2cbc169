//! The checker: it judges a line without running any of it. `docs/checker.md` describes what it looks for.

mod english;
mod facts;
mod failure;
mod finding;
mod manual;
mod matcher;
mod notes;
mod placeholder;
mod preview;
mod risk;
mod rules;

use serde::{Deserialize, Serialize};

use crate::command::{Call, Line, Refusal};
use crate::host::Host;
use crate::index::Docs;
use crate::request::Request;
use crate::request::programs::is_builtin;
use crate::text::{is_deceptive, visible};
pub use english::is_command;
pub use finding::{Finding, Weight};
use manual::Manual;
pub use notes::Note;
pub use risk::{Risk, warm_up};

/// The most repairs made to one line.
const MAX_REPAIRS: usize = 6;
const MAX_FINDINGS: usize = 8;

/// A line that has been through the checker, which alone can make one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checked {
    command: String,
    pub risk: Risk,
    pub warnings: Vec<String>,
    pub unverified: Vec<String>,
    pub notes: Vec<Note>,
    pub blanks: Vec<String>,
}

impl Checked {
    pub fn command(&self) -> &str {
        &self.command
    }

    /// Without what `Checker::with_previews` makes anew. A shell reads what it is to keep a byte at a time.
    pub fn to_keep(&self) -> Self {
        let repairs = self.notes.iter().filter(|note| note.part == "repaired").cloned();
        Self { warnings: Vec::new(), notes: repairs.collect(), ..self.clone() }
    }
}

/// The checker's view of one line, from which the caller picks the findings to show.
pub struct Review {
    text: String,
    /// `None` if it was refused.
    line: Option<Line>,
    pub findings: Vec<Finding>,
    pub risk: Risk,
    pub blanks: Vec<String>,
    repairs: Vec<String>,
    notes: Vec<Note>,
}

pub struct Checker<'a> {
    pub docs: &'a Docs,
    pub host: &'a Host,
    pub request: Option<&'a Request>,
}

impl Checker<'_> {
    /// Judges `text` exactly as it is.
    pub fn review(&self, text: &str) -> Review {
        let mut review = Review {
            text: text.to_owned(),
            line: None,
            findings: Vec::new(),
            risk: Risk::Unknown,
            blanks: Vec::new(),
            repairs: Vec::new(),
            notes: Vec::new(),
        };
        let line = match self.parse(text) {
            Ok(line) => line,
            Err(refusal) => return Review { findings: vec![Finding::wrong("refused", refusal.to_string())], ..review },
        };
        let asked = self.request.map(|request| request.text.as_str());
        let marked = placeholder::marked(text)
            .into_iter()
            .map(|place| text[place].to_owned())
            .filter(|it| !asked.is_some_and(|asked| asked.contains(it)));
        for blank in marked.chain(placeholder::unmarked(&line, asked, self.host)) {
            review.blanks.extend(Some(blank).filter(|blank| !review.blanks.contains(blank)));
        }
        let manuals: Vec<Manual> = line.calls.iter().map(|call| Manual::read(call, self.docs, self.host)).collect();
        let assessment = risk::assess(&line, self.host, false);
        let case = rules::Case {
            line: &line,
            text,
            manuals: &manuals,
            assessment: &assessment,
            request: self.request,
            host: self.host,
        };
        review.findings = rules::findings(&case);
        review.findings.retain(|finding| !review.blanks.iter().any(|blank| finding.message.starts_with(blank)));
        if text.contains(is_hidden) {
            review.findings.insert(
                0,
                Finding::wrong("hidden-characters", "it holds control or direction characters that hide what it does"),
            );
        }
        Review { risk: assessment.risk, notes: notes::notes(&manuals), line: Some(line), ..review }
    }

    /// Judges `text` after making each repair that has exactly one right form and raises no risk.
    pub fn repair(&self, text: &str) -> Review {
        let mut review = self.review(&placeholder::in_braces(text));
        for _ in 0..MAX_REPAIRS {
            let mended = review.findings.iter().filter_map(|finding| finding.fix.as_ref()).find_map(|fix| {
                let mut mended = self.review(&fix.apply(&review.text));
                mended.repairs = review.repairs.iter().chain([&fix.summary]).cloned().collect();
                Some(mended).filter(|mended| mended.risk <= review.risk)
            });
            let Some(mended) = mended else { break };
            review = mended;
        }
        review
    }

    /// `checked` with its previews, as they are now.
    pub fn with_previews(&self, checked: &Checked) -> Checked {
        let fresh = self.conclude(self.review(&checked.command), &[], true);
        let Checked { unverified, blanks, notes: repairs, .. } = checked.to_keep();
        Checked { unverified, blanks, notes: [repairs, fresh.notes].concat(), ..fresh }
    }

    /// The finished verdict. `doubts` go first under `unverified`.
    pub fn conclude(&self, review: Review, doubts: &[String], previews: bool) -> Checked {
        let previews = previews && review.blanks.is_empty();
        let assessment = review.line.map(|line| risk::assess(&line, self.host, previews)).unwrap_or_default();
        let mut unverified: Vec<String> = Vec::new();
        for sentence in
            doubts.iter().chain(review.findings.iter().map(|finding| &finding.message)).map(|it| visible(it))
        {
            unverified.extend(
                Some(sentence).filter(|sentence| !unverified.contains(sentence) && unverified.len() < MAX_FINDINGS),
            );
        }
        let repairs = review.repairs.iter().map(|summary| Note::new("repaired", summary));
        let previews = assessment.previews.iter().map(|preview| Note::new("preview", preview));
        Checked {
            risk: assessment.risk,
            warnings: assessment.warnings.iter().map(|warning| visible(&placeholder::unmasked(warning))).collect(),
            unverified,
            notes: repairs.chain(previews).chain(review.notes).collect(),
            blanks: review.blanks,
            command: review.text,
        }
    }

    /// `text` judged as it is, with its placeholders among the findings.
    pub fn explain(&self, text: &str) -> Checked {
        let review = self.review(text);
        let blanks: Vec<String> = review.blanks.iter().map(|blank| format!("{blank} is a placeholder")).collect();
        self.conclude(review, &blanks, true)
    }

    fn parse(&self, text: &str) -> Result<Line, Refusal> {
        if text.len() > crate::command::MAX_BYTES {
            return Err(Refusal::TooLong);
        }
        Line::parse(&placeholder::masked(text, &placeholder::marked(text)), self.host)
    }
}

impl Review {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn objections(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.objects())
    }

    /// The lines that the findings offer, such as the same with sudo.
    pub fn offers(&self) -> impl Iterator<Item = String> {
        self.findings.iter().filter_map(|finding| Some(finding.offer.as_ref()?.apply(&self.text)))
    }

    /// Drops what does not apply to a line of the user's own, which may say more than its request.
    pub fn trust_teacher(&mut self) {
        self.findings.retain(|finding| {
            !matches!(finding.weight, Weight::Unconfirmed | Weight::Incomplete) && finding.code != "invented-path"
        });
    }

    /// Drops what does not apply to a recipe, whose text is vetted and which says itself what it leaves out.
    pub fn trust_wording(&mut self) {
        self.findings.retain(|finding| {
            finding.weight != Weight::Unconfirmed && !matches!(finding.code, "invented-path" | "missing-value")
        });
    }
}

pub fn has_subcommands(program: &str) -> bool {
    facts::FACTS.program.get(program).is_some_and(|facts| facts.subcommands.is_some())
}

/// Whether the shell would find nothing to run for `call`, which is one of `line`'s.
fn is_missing(call: &Call, line: &Line, host: &Host) -> bool {
    let (word, name) = (&call.words[0], &call.words[0].text);
    let is_known_later = call.remote || word.expands || name.contains("{}");
    let is_defined = is_builtin(name) || line.functions.contains(name);
    !is_known_later && !is_defined && host.lacks(name) && !host.functions.has(name)
}

/// Line breaks and tabs are part of the shell's syntax, and the shells draw them safely.
fn is_hidden(c: char) -> bool {
    is_deceptive(c) && c != '\n' && c != '\t'
}

#[cfg(test)]
mod tests;
