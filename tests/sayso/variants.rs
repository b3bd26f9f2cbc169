//! Recipe and settings files, as people and their editors save them.

use crate::support::{Home, Run};

const RECIPE: &str = r#"[[recipe]]
id = "zorp"
command = { run = "echo {+flags} {file} -n {n=3} 'café' \"${FILE}\"", on = "gnu" }
say = ["zorp the café {file}"]
also = """
marbles
gems"""
needs = ["file"]
modifiers = [{ say = "gently", add.flags = "--gentle" }]
"#;
const SETTINGS: &str = "# café\nnever = ['du']\n";

fn home() -> Home {
    let mut home = Home::new();
    home.set("SAYSO_HOME", home.path("my hôme"));
    home
}

/// Asks `request` while the file `name` of the settings folder holds `content`.
fn ask_with(home: &Home, name: &str, content: impl AsRef<[u8]>, request: &str) -> Run {
    let file = home.write(&format!("my hôme/config/{name}"), content);
    home.write("work/a.txt", "");
    let run = home.run(&["ask", "--command-only", request]);
    std::fs::remove_file(file).unwrap();
    run
}

fn as_on_windows(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}

#[test]
fn a_recipe_gives_the_same_answer() {
    let home = home();
    let changes = [("gnu", "GNU"), ("[\"file", "[\"File"), ("add.flags", "add.Flags"), ("the café", "The CAFÉ")];
    let texts =
        changes.map(|(from, to)| RECIPE.replace(from, to)).into_iter().chain([RECIPE.into(), as_on_windows(RECIPE)]);
    for (number, text) in texts.enumerate() {
        let run =
            ask_with(&home, &format!("recipes/my gems/É{number}.TOML"), &text, "zorp the café marbles a.txt gently");
        assert_eq!((&*run.stdout, &*run.stderr), ("echo --gentle a.txt -n 3 'café' \"${FILE}\"\n", ""), "{text}");
    }
}

#[test]
fn a_setting_has_the_same_effect() {
    let home = home();
    let runs_du = |text: &str| ask_with(&home, "config.toml", text, "size of this folder").stdout.starts_with("du ");
    assert!(runs_du(""));
    for text in [SETTINGS.into(), as_on_windows(SETTINGS), SETTINGS.to_uppercase()] {
        assert!(!runs_du(&text), "{text}");
    }
}

#[test]
fn what_is_not_read_names_its_cause() {
    let home = home();
    let utf16 = |text: &str| as_on_windows(text).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = |text: &str| text.chars().map(|c| c as u8).collect();
    let cases: [(&str, Vec<u8>, &str); 9] = [
        ("recipes/a.toml", utf16(RECIPE), "valid UTF-8"),
        ("recipes/b.toml", latin1(RECIPE), "valid UTF-8"),
        ("recipes/c.toml", RECIPE.replace("say = [", "Say = [").into(), "unknown field `Say`"),
        ("recipes/d.toml", RECIPE.replace("{n=", "{N=").into(), "{N=3} needs lower case"),
        ("recipes/e.toml", RECIPE.replace("+flags", "+Flags").into(), "{+Flags} needs lower case"),
        ("config.toml", utf16(SETTINGS), "valid UTF-8"),
        ("config.toml", latin1(SETTINGS), "valid UTF-8"),
        ("config.toml", r#""a\u0000\u0000" = 1"#.into(), "is no setting"),
        ("Config.TOML", SETTINGS.into(), "in lower case"),
    ];
    for (name, content, cause) in cases {
        let run = ask_with(&home, name, content, "size of this folder");
        assert!(run.status == 0 && run.stderr.contains(name) && run.stderr.contains(cause), "{run:?}");
    }
}
