//! Well-known files that a request means without spelling their paths.

use super::{Shape, Token, VOCABULARY, Value};
use crate::host::Host;
use crate::text::pattern;

/// The usual files that no recipe has in a phrasing.
const DOCUMENTS: [&str; 2] = ["readme", "changelog"];

/// "The readme" is the README.md here, and "my bashrc" is in the home folder, unless the request looks for them.
pub(super) fn mark(tokens: &mut [Token], text: &str, host: &Host) {
    let searches = tokens.first().is_some_and(|first| first.is_any(&["find", "where", "locate"]));
    let is_shown = matches!(tokens, [order, _, rest @ ..] if order.is_any(&["show", "open", "edit"])
        && rest.first().is_none_or(|next| next.is("with")));
    let has_folder = tokens.iter().any(|token| token.has(Shape::Folder) || token.has(Shape::Path));
    for (at, token) in tokens.iter_mut().enumerate().filter(|_| !searches && !has_folder) {
        let (name, span) = (token.text.to_lowercase(), token.span.clone());
        let is_one = || {
            pattern!(r"(?i)\b(the|my|our) $").is_match(&text[..span.start]) && !text[span.end..].starts_with(" files")
        };
        // "Build the dockerfile" needs no path.
        let is_needed = is_shown && at == 1 || DOCUMENTS.contains(&&*name);
        let is_meant = |path: &&str| is_one() && (is_needed || !token.exists) && host.resolve(path).is_file();
        if let Some(path) = VOCABULARY.usual_paths(&name).find(is_meant) {
            (token.text, token.values, token.exists) = (path.to_owned(), vec![Value::Text(Shape::File)], true);
            (token.firm, token.concept) = (is_needed, token.concept.filter(|_| !is_needed));
        }
    }
}
