//! From an alignment to a command: the variant that suits the machine, with its slots and holes filled.

use super::align::Alignment;
use super::compiled::{Compiled, Variant};
use super::fill::Item;
use super::modifier::Use;
use super::template::{Output, Supply, Template};
use crate::command::Line;
use crate::host::Host;
use crate::request::programs::is_builtin;
use crate::request::{Request, VOCABULARY};

pub struct Rendered {
    pub command: String,
    pub blanks: Vec<String>,
    /// It runs a program that the request rules out, or not the one that it asks for.
    pub unwanted: bool,
    /// It runs a program that is not installed.
    pub missing: bool,
}

struct Supplier<'a> {
    alignment: &'a Alignment<'a>,
    request: &'a Request,
    /// The modifier whose text is being written, which has values of its own.
    within: Option<&'a Use<'a>>,
}

impl Supply for Supplier<'_> {
    fn items(&self, slot: &str) -> Option<&[Item]> {
        let own = self.within.iter().flat_map(|found| &found.fills).map(|(slot, fill)| (&slot.name, fill));
        let shared = self.alignment.fills.iter().map(|(name, fill)| (name, fill));
        own.chain(shared).find(|(name, _)| ***name == *slot).map(|(_, fill)| fill.items.as_slice())
    }

    fn write_hole(&self, hole: &str, output: &mut Output) -> bool {
        let mut uses: Vec<&Use> =
            self.alignment.uses.iter().filter(|found| found.additions().contains_key(hole)).collect();
        uses.sort_by_key(|found| (found.order, found.taken));
        let mut written: Vec<String> = Vec::new();
        for found in uses.iter().filter(|_| self.within.is_none()) {
            let choices = &found.additions()[hole];
            let is_allowed =
                |text: &&Template| !text.words().any(|word| self.request.ruled_out.iter().any(|it| it == word));
            let Some(addition) = choices.iter().find(is_allowed).or(choices.first()) else { continue };
            let start = output.text.len();
            let is_set_off = written.iter().any(|text| !text.is_empty());
            output.text.push_str(if is_set_off { " " } else { "" });
            addition.write(&Supplier { within: Some(found), ..*self }, output);
            let text = output.text[start..].trim().to_owned();
            if text.is_empty() || written.contains(&text) {
                output.text.truncate(start);
            }
            written.push(text);
        }
        !written.is_empty()
    }
}

/// The command of each variant that can say all of `alignment`, the most suitable first.
pub fn render(
    recipe: &Compiled,
    alignment: &Alignment,
    request: &Request,
    host: &Host,
    singular: bool,
) -> Vec<Rendered> {
    let is_able = |variant: &&Variant| {
        let has_hole = |found: &Use| found.additions().keys().any(|hole| variant.template.hole(hole).is_some());
        variant.userland.is_none_or(|userland| userland == host.userland)
            && alignment.uses.iter().all(|found| found.additions().is_empty() || has_hole(found))
            && alignment.fills.iter().all(|(name, _)| variant.template.slots().any(|part| part.slot.name == *name))
    };
    let is_named =
        |program: &str| !VOCABULARY.is_english(program) && request.tokens.iter().any(|token| token.text == program);
    let write = |variant: &Variant| {
        let mut output = Output { text: String::new(), blanks: Vec::new(), host, singular };
        variant.template.write(&Supplier { alignment, request, within: None }, &mut output);
        let command = settle_sudo(output.text.trim(), request, host);
        let line = Line::parse(&command, &Host::default()).unwrap_or_default();
        let programs = || {
            line.calls
                .iter()
                .filter(|call| !call.remote && !call.words[0].text.contains(['/', '{']))
                .map(|call| call.program.as_str())
        };
        let is_forbidden = request.ruled_out.iter().any(|program| line.runs(program));
        let is_other = !request.asked_for.iter().all(|program| line.makes_use_of(program));
        let missing = programs().any(|program| !is_builtin(program) && host.lacks(program));
        let rank = (
            is_forbidden,
            is_other,
            !programs().find(|it| *it != "sudo").is_some_and(is_named),
            missing,
            output.blanks.len(),
            !request.preferred.iter().any(|program| line.runs(program)),
        );
        (rank, Rendered { command, blanks: output.blanks, unwanted: is_forbidden || is_other, missing })
    };
    let mut ranked: Vec<_> = recipe.variants.iter().filter(is_able).map(write).collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, rendered)| rendered).collect()
}

/// The one path that the recipe says its command `makes`.
pub fn made(recipe: &Compiled, alignment: &Alignment, request: &Request, host: &Host) -> Option<String> {
    let mut output = Output { text: String::new(), blanks: Vec::new(), host, singular: false };
    recipe.makes.as_ref()?.write(&Supplier { alignment, request, within: None }, &mut output);
    let [path] = <[String; 1]>::try_from(shell_words::split(&output.text).ok()?).ok()?;
    output.blanks.is_empty().then_some(path)
}

/// Drops a recipe's own sudo for root, and where the request rules it out.
fn settle_sudo(command: &str, request: &Request, host: &Host) -> String {
    let command = command.strip_prefix("sudo ").filter(|rest| rest.starts_with("sudo ")).unwrap_or(command);
    let is_asked = request.tokens.iter().any(|token| token.is("sudo"));
    let is_unwanted = host.is_root && !is_asked || request.ruled_out.iter().any(|program| program == "sudo");
    if !is_unwanted || !command.contains("sudo") {
        return command.to_owned();
    }
    let line = Line::parse(command, &Host::default()).unwrap_or_default();
    let plain =
        line.calls.iter().filter(|call| call.program == "sudo" && call.wraps && call.words.len() == 1 && !call.remote);
    let mut spans: Vec<_> = plain.filter_map(|call| call.span()).collect();
    spans.sort_by_key(|span| std::cmp::Reverse(span.start));
    spans
        .into_iter()
        .fold(command.to_owned(), |text, span| format!("{}{}", &text[..span.start], text[span.end..].trim_start()))
}
