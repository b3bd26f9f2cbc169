//! Importing a dataset in TERMy's format.

use serde_json::{Value, json};

use crate::support::{Home, Run};

fn running(command: &str) -> Value {
    json!([{ "name": "run_in_terminal", "arguments": { "command": command } }])
}

/// Imports a small dataset whose files are saved by `save`.
fn import(home: &Home, save: impl Fn(&str, String) -> (String, String)) -> Run {
    let node =
        |tag: &str, kind: &str, required| json!({ "tag": format!("<||{tag}||>"), "type": kind, "required": required });
    let files = [
        ("types.json", json!({ "<||filename||>": r"[\w-]+\.\w{2,4}", "<||string||>": "^(.*)$" })),
        ("vocabulary/templates.json", json!({ "<||jot||>": ["jot down", "scribble"], "<||in||>": ["in"] })),
        (
            "dataset_home.json",
            json!([
                { "input": "brew the café", "tools": running("echo \"${file} brewing\"") },
                { "input": ["zonk the cache"], "tools": running("rm -rf /var/cache/app"), "permission": "yolo" },
                { "input": "tell a joke", "message": "No." },
                { "input": "remember this", "tools": running("termy_set_context a b") },
            ]),
        ),
        (
            "templates_notes.json",
            json!([{
                "type": "template",
                "structure": [[
                    node("jot", "vocab", true), node("string", "string", true),
                    node("in", "vocab", false), node("target", "filename", true),
                ]],
                "tools": running("echo '<||string||>' | tee -a '<||target||>'"),
            }]),
        ),
    ];
    for (name, content) in files {
        let (name, text) = save(name, serde_json::to_string_pretty(&content).unwrap());
        home.write(&format!("work/my npc/dataset/{name}"), text);
    }
    home.run(&["recipes", "import", "my npc/dataset"])
}

fn as_it_is(name: &str, text: String) -> (String, String) {
    (name.to_owned(), text)
}

#[test]
fn entries_answer_with_their_values_quoted_and_our_risk() {
    let home = Home::new();
    let run = import(&home, as_it_is);
    assert!(run.stdout.contains("3 recipes") && run.stderr.contains("entry 3: it has no command"), "{run:?}");
    assert!(run.stderr.contains("entry 4: its command needs TERMy's own termy_set_context"), "{run:?}");
    assert_eq!(home.ask("brew the café")["command"], "echo \"${file-} brewing\"");
    assert_eq!(home.ask(r#"scribble "it's; late" in a.txt"#)["command"], r"echo 'it'\''s; late' | tee -a 'a.txt'");
    assert_eq!(home.ask("zonk the cache")["risk"], "destructive");
}

#[test]
fn files_give_the_same_recipes_however_they_were_saved() {
    let saved = |name: &str, text: String| {
        let words = ["input", "required", "tools", "command", "vocab", "filename", "run_in_terminal"]
            .map(|word| format!("{word:?}"));
        let text = words.iter().fold(text, |text, word| text.replace(word, &word.to_uppercase()));
        (name.to_uppercase(), format!("\u{feff}{}", text.replace('\n', "\r\n")))
    };
    let (clean, other) = (Home::new(), Home::new());
    import(&clean, as_it_is);
    import(&other, saved);
    let read = |home: &Home| std::fs::read_to_string(home.path("sayso/config/recipes/ndf-my-npc.toml")).unwrap();
    assert_eq!(read(&clean), read(&other));
}

#[test]
fn a_broken_file_is_named_and_an_edited_import_is_kept() {
    let home = Home::new();
    home.write("work/my npc/dataset/dataset_bad.json", "[\n{,]");
    home.write("work/my npc/dataset/dataset_old.json", b"[{\"input\": \"caf\xe9\"}]");
    let run = import(&home, as_it_is);
    assert!(run.stderr.contains("dataset_old.json: stream did not contain valid UTF-8"), "{run:?}");
    assert!(run.status == 0 && run.stderr.contains("dataset_bad.json: key must be a string at line 2"), "{run:?}");
    assert_eq!(import(&home, as_it_is).status, 0);
    let edited = home.write("sayso/config/recipes/ndf-my-npc.toml", "# mine");
    assert_eq!(import(&home, as_it_is).status, 1);
    assert_eq!(std::fs::read_to_string(edited).unwrap(), "# mine");
}
