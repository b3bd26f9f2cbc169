//! One spelling for a key, such as `ctrl-g`, `alt-e` or `ctrl-x ctrl-g`, and each shell's.

use anyhow::{Result, bail, ensure};

use crate::host::Shell;

#[derive(Debug, PartialEq, Eq)]
enum Stroke {
    Control(char),
    ControlSpace,
    Alt(char),
}

#[derive(Debug)]
pub struct Keys(Vec<Stroke>);

impl Keys {
    pub fn parse(text: &str) -> Result<Self> {
        let stroke = |text: &str| {
            // Every shell's start waits for this, so it compiles no pattern.
            let (modifier, key) = text.split_once(['-', '+']).unwrap_or_default();
            let is_control = matches!(modifier, "ctrl" | "control" | "c");
            let is_key = key == "space" || key.len() == 1 && key.starts_with(|c: char| c.is_ascii_lowercase());
            ensure!(
                is_key && (is_control || matches!(modifier, "alt" | "meta" | "m")),
                r#"must be like "ctrl-g", "ctrl-space", "alt-e" or "ctrl-x ctrl-g", or false"#
            );
            Ok(match (is_control, key) {
                (true, "space") => Stroke::ControlSpace,
                (true, "i") => bail!("cannot be {text}, which a terminal sends as Tab"),
                (true, "m" | "j") => bail!("cannot be {text}, which a terminal sends as Enter"),
                (true, "c" | "d" | "z" | "s" | "q" | "h") | (false, "space") => {
                    bail!("cannot be {text}, which the terminal needs")
                }
                (true, letter) => Stroke::Control(letter.parse()?),
                (false, letter) => Stroke::Alt(letter.parse()?),
            })
        };
        let strokes: Vec<Stroke> =
            text.split([' ', ',']).filter(|part| !part.is_empty()).map(stroke).collect::<Result<_>>()?;
        let is_alone = strokes.len() == 1 || strokes.len() == 2 && !strokes.contains(&Stroke::ControlSpace);
        ensure!(is_alone, "must be one key, or two without ctrl-space");
        Ok(Self(strokes))
    }

    /// As the shell prints its bindings. fish's widget picks the form of Ctrl-Space, which differs between versions.
    pub fn spelling(&self, shell: Shell) -> String {
        let spell = |stroke: &Stroke| match (stroke, shell) {
            (Stroke::Control(letter), Shell::Zsh) => format!("^{}", letter.to_ascii_uppercase()),
            (Stroke::Control(letter), Shell::Bash) => format!(r"\C-{letter}"),
            (Stroke::Control(letter), Shell::Fish) => format!(r"\c{letter}"),
            (Stroke::ControlSpace, Shell::Zsh) => "^@".to_owned(),
            (Stroke::ControlSpace, Shell::Bash) => r"\C-@".to_owned(),
            (Stroke::ControlSpace, Shell::Fish) => "ctrl-space".to_owned(),
            (Stroke::Alt(letter), Shell::Zsh) => format!("^[{letter}"),
            (Stroke::Alt(letter), _) => format!(r"\e{letter}"),
        };
        self.0.iter().map(spell).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shell_gets_its_spelling() {
        let keys = Keys::parse("ctrl+x alt-e").unwrap();
        assert_eq!(Shell::ALL.map(|shell| keys.spelling(shell)), ["^X^[e", r"\C-x\ee", r"\cx\ee"]);
        assert!(Keys::parse("ctrl-i").unwrap_err().to_string().contains("Tab") && Keys::parse("?").is_err());
    }
}
