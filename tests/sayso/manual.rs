use clap_mangen::Man;

/// What the command line's definition does not say.
const APPENDIX: &str = r#".SH "EXIT STATUS"
0 for an answer, 1 for an error, 2 for wrong usage, and 3 for a question asked back or no answer.
.SH ENVIRONMENT
.TP
.B SAYSO_HOME
A separate installation, with its own settings, data and helper.
.TP
.BR SAYSO_ENDPOINT_URL ", " SAYSO_ENDPOINT_MODEL ", " SAYSO_ENDPOINT_KEY
An OpenAI\-compatible server that takes the language model's place.
Every other setting has such a variable too.
.TP
.B HF_ENDPOINT
A mirror of the model hub.
.SH FILES
.TP
.I ~/.config/sayso/
Your settings, in config.toml, and your recipes.
XDG_CONFIG_HOME moves it.
.TP
.I ~/.local/share/sayso/
The index, the models and what sayso has learned.
XDG_DATA_HOME moves it.
"#;
const INTRODUCTION: &str = "Type what you want at the prompt and press Ctrl-G, or start the line with # and press Enter. \
    The line becomes a checked command with notes, for you to edit or run.\n\n\
    To load the widget, put eval \"$(sayso init zsh)\" in ~/.zshrc, eval \"$(sayso init bash)\" in ~/.bashrc, \
    or sayso init fish | source in config.fish.";

type Section = fn(&Man, &mut dyn std::io::Write) -> std::io::Result<()>;

/// Without the definitions that clap_mangen puts before each section.
fn lines(command: &clap::Command, section: Section) -> Vec<String> {
    let mut text = Vec::new();
    section(&Man::new(command.clone()), &mut text).unwrap();
    String::from_utf8(text).unwrap().lines().skip(2).map(|line| format!("{}\n", line.trim_end())).collect()
}

/// A subsection for each command under `parent`, where clap_mangen would make a page of each.
fn subsections(parent: &clap::Command) -> String {
    let subsection = |command: &clap::Command| {
        let body = |section: Section| lines(command, section).into_iter().skip(1).collect::<String>();
        let (name, about) = (command.get_bin_name().unwrap(), body(Man::render_description_section));
        let (synopsis, options) = (body(Man::render_synopsis_section), body(Man::render_options_section));
        format!(".SS \"{name}\"\n{about}.PP\n{synopsis}{options}{}", subsections(command))
    };
    parent.get_subcommands().map(subsection).collect()
}

fn without_help(command: clap::Command) -> clap::Command {
    command.disable_help_flag(true).mut_subcommands(without_help)
}

#[test]
fn the_man_page_matches_the_command_line() {
    let command = sayso::cli::definition().about(env!("CARGO_PKG_DESCRIPTION")).long_about(INTRODUCTION);
    let mut command = command.subcommand_required(true).mut_subcommands(without_help);
    command.build();
    let mut title = Vec::new();
    Man::new(command.clone()).title("SAYSO").date(" ").manual("User Commands").render_title(&mut title).unwrap();
    let sections: [Section; 4] = [
        Man::render_name_section,
        Man::render_synopsis_section,
        Man::render_description_section,
        Man::render_options_section,
    ];
    let head = String::from_utf8(title).unwrap() + &sections.map(|section| lines(&command, section).concat()).concat();
    let generated = format!("{head}.SH COMMANDS\n{}{APPENDIX}", subsections(&command));
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/man/sayso.1");
    if std::env::var_os("UPDATE_MANUAL").is_some() {
        std::fs::write(file, &generated).unwrap();
    }
    assert!(
        std::fs::read_to_string(file).unwrap() == generated,
        "sayso.1 is out of date: run the tests with UPDATE_MANUAL=1"
    );
}
