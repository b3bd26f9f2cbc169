//! Code that a line feeds to an interpreter.

use crate::check::matcher::fed_text;
use crate::command::{Call, Line, is_choice};

const DOWNLOADERS: &[&str] = &["curl", "wget", "fetch", "http", "https", "xh", "aria2c", "nc", "ncat", "socat"];
const SHELLS: &str = "sh|bash|zsh|dash|ksh|ash|fish";
const INTERPRETERS: &str = "python*|perl|ruby|node|php|lua|deno|bun|pwsh|source|.|eval|su";

fn is_interpreter(call: &Call) -> bool {
    is_choice(SHELLS, &call.program) || is_choice(INTERPRETERS, &call.program)
}

/// Whether `call` takes its program from standard input.
fn reads_code(call: &Call) -> bool {
    let has_program = call.args.has_any(&["-c", "-m", "-n", "-r", "--eval"])
        || call.args.has_any(&["-e", "-E", "-p"]) && !is_choice(SHELLS, &call.program);
    let from_input =
        call.operand(0).is_none_or(|script| matches!(script, "-" | "/dev/stdin")) || call.args.has_any(&["-s"]);
    is_interpreter(call) && !call.wraps && !has_program && from_input
}

/// Whether the call at `at` runs what another call of the line downloads.
pub fn runs_download(at: usize, line: &Line) -> bool {
    let call = &line.calls[at];
    let script = if is_interpreter(call) {
        call.args.values(&["-c", "-e"]).next().or(call.args.operands.first())
    } else {
        call.words.first()
    };
    let is_substituted =
        script.is_some_and(|word| ["$(", "`", "<(", "("].iter().any(|open| word.text.starts_with(open)));
    let file = script
        .filter(|word| is_interpreter(call) || word.text.contains('/'))
        .and_then(|word| word.text.rsplit('/').next());
    let downloads = line.calls.iter().enumerate().filter(|(_, source)| source.is_any(DOWNLOADERS));
    reads_code(call) && line.upstream(call).any(|source| source.is_any(DOWNLOADERS))
        || downloads.into_iter().any(|(position, source)| {
            let targets = line
                .redirects
                .iter()
                .filter(|redirect| redirect.call == Some(position))
                .map(|redirect| &redirect.target);
            let saves_it = source
                .arguments()
                .iter()
                .chain(targets)
                .any(|word| file.is_some() && word.text.rsplit('/').next() == file);
            source.substituted_in == Some(at) && (is_substituted || reads_code(call)) || position < at && saves_it
        })
}

/// The script that is echoed or written into the shell `call`.
pub fn fed_script(call: &Call, line: &Line) -> Option<String> {
    fed_text(call, line)
        .filter(|_| reads_code(call) && is_choice(SHELLS, &call.program) || call.program == "ssh" && !call.wraps)
}

/// Whether `call` is a function of the line that is piped into itself.
pub fn is_fork_bomb(call: &Call, line: &Line) -> bool {
    line.functions.contains(&call.program) && line.upstream(call).any(|source| source.program == call.program)
}
