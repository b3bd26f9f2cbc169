//! What a model is told.

use serde::{Deserialize, Serialize};

/// What a model replies to a request that no command answers.
pub const NO_COMMAND: &str = "?";

const INSTRUCTION: &str = "Translate the request into one bash command. Reply with the command only.";

/// Briefs, and the replies to them.
const LESSONS: [(&str, &str); 5] = [
    (
        "show the 3 most common words in notes.txt",
        "tr -s ' ' '\\n' < notes.txt | sort | uniq -c | sort -rn | head -n 3",
    ),
    ("find png images under assets bigger than 2MB", "find assets -type f -name '*.png' -size +2M"),
    ("ignore case\nRevise: grep -rn timeout src", "grep -rni timeout src"),
    (
        "count the lines of app.log that have ERROR but not retry\nDraft: grep -c ERROR app.log",
        "grep ERROR app.log | grep -vc retry",
    ),
    ("how much room is left on the drives, roughly\nDraft: df -h", "df -h"),
];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Message {
    pub role: String,
    pub content: String,
}

/// A request, and what may help a model with it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Brief {
    pub request: String,
    /// The command that the request asks to change.
    pub revises: Option<String>,
    /// The best recipe's answer.
    pub draft: Option<String>,
    /// Commands from the documentation, each with what it does.
    pub examples: Vec<(String, String)>,
    /// A reply that grows more surprising than this would not be used, and is broken off.
    pub most_surprise: Option<f32>,
}

impl Message {
    pub fn new(role: &str, content: impl Into<String>) -> Self {
        Self { role: role.to_owned(), content: content.into() }
    }
}

impl Brief {
    /// Whether a reply with this `surprise` could still be used.
    pub fn allows(&self, surprise: f32) -> bool {
        self.most_surprise.is_none_or(|most| surprise <= most)
    }

    /// `models/adapter/samples.py` writes the same form.
    pub fn text(&self) -> String {
        let examples = self.examples.iter().map(|(purpose, command)| format!("Example: {purpose}: {command}"));
        let labelled = [("Revise", &self.revises), ("Draft", &self.draft)];
        let labelled = labelled.into_iter().filter_map(|(label, text)| Some(format!("{label}: {}", text.as_ref()?)));
        examples.chain([self.request.clone()]).chain(labelled).collect::<Vec<_>>().join("\n")
    }

    /// A tuned model needs no lessons. For the others, all but the last message stay the same, and so stay cached.
    pub fn conversation(&self, is_tuned: bool) -> Vec<Message> {
        let lesson = |(brief, reply)| [Message::new("user", brief), Message::new("assistant", reply)];
        let lessons = [Message::new("system", INSTRUCTION)].into_iter().chain(LESSONS.into_iter().flat_map(lesson));
        lessons.filter(|_| !is_tuned).chain([Message::new("user", self.text())]).collect()
    }
}
