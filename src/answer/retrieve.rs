//! The tldr examples nearest to a request: for a model to read, or as answers where the request fills their placeholders.

use crate::command::Quoting;
use crate::host::Host;
use crate::index::Docs;
use crate::index::search::{self, Hit};
use crate::index::tldr::Example;
use crate::request::programs::{is_builtin, is_packaged};
use crate::request::{Class, Concept, Request, Shape, Token, VOCABULARY};
use crate::text::pattern;

const MAX_HITS: usize = 4;
const NAMED_FAVOUR: f32 = 2.0;
const COMMON_FAVOUR: f32 = 1.2;

/// Whether `token` names the program `name`, and is not just an English word or a mark such as TODO.
fn names(token: &Token, name: &str) -> bool {
    token.text.eq_ignore_ascii_case(name)
        && (token.text.contains(char::is_lowercase) || is_packaged(name))
        && !token.exists
        && !VOCABULARY.is_listed(name)
        && !VOCABULARY.is_ordinary_program(name)
}

/// The program of the page `page`, which is `git` for `git-commit`, where the request names it.
pub fn named_program<'a>(page: &'a str, request: &Request) -> Option<&'a str> {
    programs(page).find(|program| request.tokens.iter().any(|token| names(token, program)))
}

fn programs(page: &str) -> impl Iterator<Item = &str> {
    [page].into_iter().chain(page.split_once('-').map(|(program, _)| program))
}

pub fn nearest(request: &Request, docs: &Docs, host: &Host) -> Vec<Hit> {
    let words_of = |token: &Token| match token.text.rsplit_once('.') {
        Some((_, ending)) if token.has(Shape::File) => search::words(ending),
        _ if token.firm && !token.has(Shape::Name) && !token.has(Shape::Kind) => Vec::new(),
        _ => search::words(&token.text),
    };
    let mut words: Vec<Concept> = request.tokens.iter().flat_map(words_of).collect();
    words.sort_unstable();
    words.dedup();
    let favour = |page: &str| {
        let any = |test: &dyn Fn(&str) -> bool| programs(page).any(test);
        let factors = [
            (any(&|program| request.ruled_out.iter().any(|it| it == program)), 0.0),
            (named_program(page, request).is_some(), NAMED_FAVOUR),
            (any(&is_packaged), COMMON_FAVOUR),
        ];
        factors.into_iter().filter(|(holds, _)| *holds).map(|(_, factor)| factor).product()
    };
    let is_installed =
        |page: &str| programs(page).any(|program| is_builtin(program) || host.installed(program).is_some());
    docs.examples(&words, favour, is_installed, MAX_HITS)
}

/// The shapes of value that suit a placeholder with this text.
fn shapes(placeholder: &str) -> &'static [Shape] {
    match placeholder {
        it if pattern!(r"(?i)://|\burl\b|_url").is_match(it) => &[Shape::Url, Shape::Host],
        it if pattern!(r"(?i)path/|file|dir|folder|^\w+\.\w{1,4}$").is_match(it) && !it.ends_with(".com") => {
            &[Shape::File, Shape::Folder, Shape::Path, Shape::Glob]
        }
        it if pattern!(r"(?i)host|domain|\.com$|address|\bip\b|^\d+\.\d+\.").is_match(it) => {
            &[Shape::Host, Shape::Name]
        }
        it if pattern!(r"(?i)^[\d.|]+$|^n$|port|count|number|pid|seconds|size|depth|level").is_match(it) => {
            &[Shape::Number]
        }
        _ => &[Shape::Quoted, Shape::Name, Shape::Word],
    }
}

/// The example's command with the request's values in its placeholders, in order, and blanks for the rest.
/// `None` if a certain value finds no place.
pub fn filled(hit: &Hit, request: &Request) -> Option<String> {
    let own = [search::words(&hit.example.description), search::words(&hit.example.command), search::words(&hit.page)]
        .concat();
    let is_wording =
        |token: &Token| !token.has(Shape::Quoted) && search::words(&token.text).iter().all(|word| own.contains(word));
    let is_name = |token: &Token| {
        token.exists || token.class() == Some(Class::Plain) && !VOCABULARY.is_english(&token.text.to_lowercase())
    };
    let is_value = |token: &&Token| {
        token.firm && !token.has(Shape::Name) && !token.has(Shape::Kind)
            || (token.firm || is_name(token)) && !is_wording(token)
    };
    let mut values: Vec<&Token> =
        request.tokens.iter().filter(is_value).filter(|token| !token.has(Shape::Here)).collect();
    let mut command = String::new();
    for (text, placeholder) in hit.example.parts() {
        command.push_str(&text);
        let Some(placeholder) = placeholder else { continue };
        let fits = |(at, token): (usize, &&Token)| {
            let value = shapes(placeholder).iter().find_map(|shape| token.value(*shape))?;
            Some((at, token.spelling(value).to_owned()))
        };
        let quoting = Quoting::after(&command);
        command.push_str(&match values.iter().enumerate().find_map(fits) {
            Some((at, value)) => {
                let is_glob = values.remove(at).has(Shape::Glob) && pattern!(r"^[\w*?./][\w*?./-]*$").is_match(&value);
                if is_glob && quoting == Quoting::None { value } else { quoting.escape_path(&value) }
            }
            None => Example::blank(placeholder),
        });
    }
    values.iter().all(|token| !token.firm || command.contains(&token.text)).then_some(command)
}
