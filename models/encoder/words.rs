//! For train.py: masks each line of standard input as sayso does, and prints its words as `[text, offset, meaning]`.

use sayso::host::{Host, Shell};
use sayso::request::{Request, masked};

fn main() -> anyhow::Result<()> {
    let empty = tempfile::tempdir()?;
    let host = Host { cwd: empty.path().into(), has_everything: true, ..Host::current(Shell::Bash) };
    for line in std::io::stdin().lines() {
        let request = Request::read(&line?, &host)?;
        let described = masked(&request.text, &request.tokens).into_iter().map(|(text, position)| {
            let token = position.map(|position| &request.tokens[position]).filter(|token| !token.firm);
            (text, token.map_or(0, |token| token.span.start), token.and_then(|token| token.concept))
        });
        println!("{}", serde_json::to_string(&described.collect::<Vec<_>>())?);
    }
    Ok(())
}
