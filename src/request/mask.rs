//! A request as the encoder sees it: its words, with a stand-in for each value, so that no name can sway the meaning.

use super::vocabulary::is_article;
use super::{Shape, Token, VOCABULARY, Value};

/// The words of `tokens`, each with its token's position, and the filler around them in `text`, which has none.
pub fn masked<'a>(text: &str, tokens: impl IntoIterator<Item = &'a Token>) -> Vec<(String, Option<usize>)> {
    let is_filler = |word: &String| VOCABULARY.is_filler(word);
    let words_in = |part: Option<&str>| -> Vec<String> {
        part.unwrap_or_default().split_whitespace().map(str::to_lowercase).filter(|word| !is_article(word)).collect()
    };
    let (mut words, mut end) = (Vec::new(), 0);
    for (position, token) in tokens.into_iter().enumerate().filter(|(_, token)| token.firm || !token.text.is_empty()) {
        let gap = words_in(text.get(end..token.span.start));
        let filler = gap.rsplit(|word| !is_filler(word)).next().unwrap_or_default();
        words.extend(filler.iter().map(|word| (word.clone(), None)));
        words.push((stand_in(token), Some(position)));
        end = end.max(token.span.end);
    }
    words.extend(words_in(text.get(end..)).into_iter().take_while(is_filler).map(|word| (word, None)));
    words
}

fn stand_in(token: &Token) -> String {
    let lower = token.text.to_lowercase();
    let Some(value) = token.values.first().filter(|_| token.firm) else { return lower };
    let ending = lower.rsplit('/').next().and_then(|name| name.rsplit_once('.')).map(|(_, ending)| ending);
    match (value.shape(), value) {
        (Shape::Kind | Shape::Number, _) if lower.chars().all(char::is_alphabetic) => return lower,
        (_, Value::Kind(endings)) => return format!("*.{}", endings[0]),
        (Shape::File, _) => return format!("x.{}", ending.unwrap_or("txt")),
        (Shape::Number, _) if lower.ends_with(char::is_alphabetic) => "5th",
        (Shape::Number, _) => ["5", "5", "5", "500"].get(lower.len()).unwrap_or(&"5000"),
        (Shape::Folder | Shape::Here, _) => "/",
        (Shape::Path, _) => "~",
        (Shape::Glob | Shape::Kind, _) => "*",
        (Shape::Size, _) => "5 mb",
        (Shape::Span, _) => "5 days",
        (Shape::Date, _) => "2020",
        (Shape::Clock, _) => "5 pm",
        (Shape::Url, _) => "http",
        (Shape::Remote, _) => "@:",
        (Shape::Host, _) => "@",
        (Shape::Quoted, _) => "\"",
        (Shape::Name | Shape::Word | Shape::Column | Shape::Key, _) => "#",
    }
    .to_owned()
}

#[cfg(test)]
mod tests {
    use crate::host::Host;
    use crate::request::Request;

    #[test]
    fn values_are_masked_and_filler_stays() {
        let request = Request::read(r#"Is "a b" in the /no/such.CSV over 3 GB for me"#, &Host::default()).unwrap();
        let words: Vec<String> = super::masked(&request.text, &request.tokens).into_iter().map(|it| it.0).collect();
        assert_eq!(words, ["is", "\"", "in", "x.csv", "over", "5 mb"]);
    }
}
