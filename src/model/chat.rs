//! What a model is told.

use serde::{Deserialize, Serialize};

const INSTRUCTION: &str = "Translate the request into one bash command. Reply with the command only.";

const EXAMPLES: [(&str, &str); 3] = [
    (
        "show the 3 most common words in notes.txt",
        "tr -s ' ' '\\n' < notes.txt | sort | uniq -c | sort -rn | head -n 3",
    ),
    ("find png images under assets bigger than 2MB", "find assets -type f -name '*.png' -size +2M"),
    ("which commits touched setup.py", "git log --oneline -- setup.py"),
];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Message {
    pub role: String,
    pub content: String,
}

/// The conversation that asks for `request`. All but its last message stay the same, so that they stay cached.
pub fn conversation(request: &str) -> Vec<Message> {
    let examples = EXAMPLES.into_iter().flat_map(|(request, command)| [("user", request), ("assistant", command)]);
    let turns = [("system", INSTRUCTION)].into_iter().chain(examples).chain([("user", request)]);
    turns.map(|(role, content)| Message { role: role.to_owned(), content: content.to_owned() }).collect()
}
