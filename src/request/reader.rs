//! From a request's pieces to its tokens.

use super::programs::is_packaged;
use super::split::Piece;
use super::value::{self, Shape, Value};
use super::vocabulary::{Class, Concept, MAX_PHRASE_WORDS, Phrase, VOCABULARY, is_article};
use super::{MAX_TOKENS, Token, idiom};
use crate::host::Host;
use crate::text::pattern;

/// The most words in a file name that was typed without quotes.
const MAX_NAME_WORDS: usize = 5;
const FILE_DOMAINS: [&str; 6] = ["dev", "app", "local", "test", "example", "info"];
pub(super) const HOME_FOLDERS: [&str; 4] = ["Downloads", "Documents", "Desktop", "Pictures"];

pub(super) fn tokens(text: &str, pieces: &[Piece], host: &Host) -> Vec<Token> {
    Reader { text, host, pieces, tokens: Vec::new() }.read()
}

struct Reader<'a> {
    text: &'a str,
    host: &'a Host,
    pieces: &'a [Piece],
    tokens: Vec<Token>,
}

impl Reader<'_> {
    fn read(mut self) -> Vec<Token> {
        let mut at = 0;
        while at < self.pieces.len() && self.tokens.len() <= MAX_TOKENS {
            let (token, length) = self
                .spaced_name(at)
                .or_else(|| self.full_name(at))
                .or_else(|| self.idiom(at))
                .or_else(|| self.measure(at))
                .or_else(|| self.value(at))
                .unwrap_or_else(|| self.words(at));
            if let Some(mut token) = token {
                token.span = self.pieces[at].span.start..self.pieces[at + length - 1].span.end;
                if token.text.is_empty() && !self.pieces[at].quoted {
                    token.text = self.text[token.span.clone()].to_owned();
                }
                self.push(token, at);
            }
            at += length;
        }
        while self.tokens.last().is_some_and(|last| last.is_any(&["and", "then", "but"])) {
            self.tokens.pop();
        }
        let separators = self.tokens.iter().take_while(|token| token.is_any(&["and", "then", "but"])).count();
        self.tokens.split_off(separators)
    }

    fn word(&self, at: usize) -> &str {
        self.pieces.get(at).map_or("", |piece| &piece.lower)
    }

    /// Adds `token`, and settles the words before it that depend on what follows them.
    fn push(&mut self, token: Token, at: usize) {
        let is_amount = token.firm && [Shape::Size, Shape::Span, Shape::Number].iter().any(|shape| token.has(*shape));
        if token.has(Shape::Span) && at > 0 && self.word(at - 1) == "this" {
            let span = self.pieces[at - 1].span.clone();
            self.tokens.push(Token {
                text: "this".into(),
                span,
                concept: Some(Concept::of("last")),
                ..Token::default()
            });
        }
        // "Not touched for over a year" says no more than "for a year".
        if let [.., link, comparison] = self.tokens.as_slice()
            && token.has(Shape::Span)
            && link.is_any(&["for", "in"])
            && comparison.is_any(&["over", "atleast"])
            && self.tokens.iter().any(|earlier| earlier.class() == Some(Class::Negation))
        {
            self.tokens.pop();
        }
        // "ann's files" are files owned by ann.
        let lower = &self.pieces[at].lower;
        if lower.strip_suffix("'s").is_some_and(|owner| VOCABULARY.may_be_user(owner) && !token.firm && !token.exists) {
            self.tokens
                .extend(["owned", "by"].map(|word| Token { concept: Some(Concept::of(word)), ..Token::default() }));
        }
        if let Some(last) = self.tokens.last_mut() {
            match last.text.to_lowercase().as_str() {
                ">" if is_amount => last.concept = Some(Concept::of("over")),
                "under" if is_amount => last.concept = Some(Concept::of("below")),
                "within" if token.has(Shape::Span) => last.concept = Some(Concept::of("last")),
                "over" if !is_amount => last.parts = vec![Concept::of("in")],
                "," | "and" if token.is_any(&["and", "then", "or", "but"]) => drop(self.tokens.pop()),
                _ => {}
            }
        }
        self.tokens.push(token);
    }

    fn on_disk(&self, name: &str) -> Option<Value> {
        let metadata = self.host.resolve(name).metadata().ok().filter(|_| !name.is_empty())?;
        Some(Value::Text(if metadata.is_dir() { Shape::Folder } else { Shape::File }))
    }

    /// "Downloads", where there is no such folder here.
    fn home_folder(&self, at: usize) -> Option<Value> {
        let name = HOME_FOLDERS.into_iter().find(|name| name.eq_ignore_ascii_case(self.word(at)))?;
        let path = format!("~/{name}");
        (self.pieces[at].text == name || self.on_disk(&path).is_some()).then_some(Value::Spelled(Shape::Folder, path))
    }

    /// Several words that together name a file.
    fn spaced_name(&self, at: usize) -> Option<(Option<Token>, usize)> {
        let unquoted = self.pieces[at..].iter().take(MAX_NAME_WORDS).take_while(|piece| !piece.quoted).count();
        (2..=unquoted).rev().find_map(|length| {
            let name = self.text.get(self.pieces[at].span.start..self.pieces[at + length - 1].span.end)?;
            let values = vec![self.on_disk(name).filter(|_| name.contains(' '))?];
            Some((Some(Token { values, firm: true, exists: true, ..Token::default() }), length))
        })
    }

    /// Two capitalised words that are not English: "Ann Lee".
    fn full_name(&self, at: usize) -> Option<(Option<Token>, usize)> {
        let is_name = |piece: &Piece| {
            pattern!(r"^\p{Lu}\p{Ll}+$").is_match(&piece.text)
                && !VOCABULARY.is_english(&piece.lower)
                && !is_packaged(&piece.lower)
        };
        let values = vec![Value::Text(Shape::Name)];
        (at > 0 && self.pieces.get(at..at + 2)?.iter().all(is_name))
            .then(|| (Some(Token { values, firm: true, ..Token::default() }), 2))
    }

    /// The last word that an idiom means. Any before it are added here.
    fn idiom(&mut self, at: usize) -> Option<(Option<Token>, usize)> {
        let (means, length) = idiom::read(self.text, self.pieces, at)?;
        let start = self.pieces[at].span.start;
        let token = |word: &str| Token {
            text: word.into(),
            span: start..start,
            concept: Some(Concept::of(word)),
            ..Token::default()
        };
        let Some((earlier, last)) = means.rsplit_once(' ') else {
            return Some((Some(Token { text: String::new(), ..token(means) }), length));
        };
        earlier.split(' ').for_each(|word| self.push(token(word), at));
        Some((Some(token(last)), length))
    }

    fn measure(&self, at: usize) -> Option<(Option<Token>, usize)> {
        let previous = at.checked_sub(1).map_or("", |before| self.word(before));
        let (value, length) = value::measure(&self.pieces[at..], previous)?;
        Some((Some(Token { values: vec![value], firm: true, ..Token::default() }), length))
    }

    /// One piece that is not an ordinary word.
    fn value(&self, at: usize) -> Option<(Option<Token>, usize)> {
        let piece = &self.pieces[at];
        let on_disk = self.on_disk(&piece.text);
        let mut token = Token { text: piece.text.clone(), firm: true, exists: on_disk.is_some(), ..Token::default() };
        let digits = piece.text.starts_with(|c: char| c.is_ascii_digit());
        if let Some(number) = value::number(&piece.text).filter(|_| digits) {
            let plain = piece.text.chars().all(|c| c.is_ascii_digit());
            token.concept = (plain && !piece.quoted).then(|| Concept::of(&piece.text));
            token
                .values
                .push(Value::Spelled(Shape::Number, if plain { piece.text.clone() } else { number.to_string() }));
        } else if VOCABULARY.is_double_ending(&piece.lower) && self.word(at + 1) == "files" {
            (token.text, token.exists) = (format!("*.{}", piece.text), false);
            token.values.push(Value::Text(Shape::Glob));
        } else if let Some(kind) = self.dotted_kind(at).filter(|_| !token.exists) {
            token.concept = Some(Concept::of(&piece.text[1..].to_lowercase()));
            token.values.push(kind);
        } else if let Some(spelled) = self.by_spelling(at).filter(|it| !piece.quoted || it.shape() != Shape::Name) {
            let is_english = !piece.quoted && !token.exists && is_slashed_english(&piece.lower);
            if is_english {
                return None;
            }
            // "mp3" and "sha256" are words too.
            if spelled == Value::Text(Shape::Name) && !piece.quoted && piece.text.starts_with(char::is_alphanumeric) {
                token.concept = Some(Concept::of(&piece.lower));
                token.values.extend(value::kind(&piece.lower));
                if piece.lower.contains('-') {
                    token.parts = VOCABULARY.concepts(&piece.lower);
                }
                token.firm = token.has(Shape::Kind) && (self.word(at + 1) == "files" || piece.lower.ends_with('s'))
                    || !piece.text.chars().all(|c| c.is_alphanumeric() || "+#-".contains(c));
            }
            token.firm &= piece.quoted || piece.text.contains(|c: char| c.is_alphanumeric() || "/.~*".contains(c));
            token.values.extend(
                on_disk
                    .clone()
                    .into_iter()
                    .chain(Some(spelled).filter(|it| on_disk.is_none() || it.shape() == Shape::Name)),
            );
        } else if piece.quoted {
            token.values.extend(on_disk);
        } else {
            return None;
        }
        token.values.extend(piece.quoted.then_some(Value::Text(Shape::Quoted)));
        let is_dash = matches!(&*piece.lower, "-" | "--" | "—" | "–");
        Some(((!is_dash).then_some(token), 1))
    }

    /// Some endings of domains end files too: Dockerfile.dev, and app.local beside app.conf.
    fn by_spelling(&self, at: usize) -> Option<Value> {
        let text = &self.pieces[at].text;
        let spelled = value::by_spelling(text)?;
        let is_file = |stem: &str| {
            let has_stem = |other: &str| other.rsplit('/').next().and_then(|name| name.split('.').next()) == Some(stem);
            stem.ends_with("file")
                || self
                    .pieces
                    .iter()
                    .any(|it| it.text != *text && has_stem(&it.text) && self.on_disk(&it.text).is_some())
        };
        let stem = text.split_once('.').filter(|(_, ending)| FILE_DOMAINS.contains(ending)).map(|(stem, _)| stem);
        Some(if spelled.shape() == Shape::Host && stem.is_some_and(is_file) {
            Value::Text(Shape::File)
        } else {
            spelled
        })
    }

    /// `.log`, and any `.ext` before "files" or "extension".
    fn dotted_kind(&self, at: usize) -> Option<Value> {
        let text = &self.pieces[at].text;
        let extension = text
            .strip_prefix('.')
            .filter(|rest| rest.starts_with(char::is_alphanumeric) && !rest.contains(['/', '_']))?;
        let announced =
            matches!(self.word(at + 1), "files" | "extension" | "suffix") || at > 0 && self.word(at - 1) == "extension";
        value::kind(text)
            .or_else(|| (announced && extension.len() <= 5).then(|| Value::Kind(vec![extension.to_owned()])))
    }

    /// An ordinary word, or a phrase of several.
    fn words(&self, at: usize) -> (Option<Token>, usize) {
        let piece = &self.pieces[at];
        let is_named = at > 0 && matches!(self.word(at - 1), "called" | "named" | "word" | "string")
            || piece.lower == "a" && matches!(self.word(at + 1), "," | "and" | "b");
        if is_article(&piece.lower) && !is_named {
            return (None, 1);
        }
        let following = self.pieces[at..].iter().zip(1..).take_while(|(piece, _)| !piece.quoted);
        // A word in capitals is a name, and joins no phrase: "between BEGIN and END in a.txt".
        let is_named = is_named
            || piece.text.len() > 2
                && piece.text == piece.text.to_uppercase()
                && !VOCABULARY.is_filler(&piece.lower)
                && !matches!(&*piece.lower, "pid" | "cpu")
                && self.text.contains(char::is_lowercase);
        let kept = following.filter(|(piece, length)| *length == 1 || !is_article(&piece.lower)).take(MAX_PHRASE_WORDS);
        let (mut words, lengths): (Vec<&str>, Vec<usize>) =
            kept.map(|(piece, length)| (piece.lower.as_str(), length)).unzip();
        words[0] = match words[0] {
            "," => "and",
            ";" => "then",
            word if VOCABULARY.is_filler(word) => word,
            word => word.strip_suffix("'s").unwrap_or(word),
        };
        // "Empty or more than a day old" has no "or more".
        let stands_alone = is_named || piece.lower == "or" && self.word(at + 2) == "than";
        let (phrase, count) = VOCABULARY.phrase(if stands_alone { &words[..1] } else { &words });
        let parts =
            || words[..count].iter().filter(|word| !VOCABULARY.is_filler(word)).map(|word| Concept::of(word)).collect();
        let token = match phrase {
            Phrase::Filler if is_named => Some(self.single_word(at, Concept::of(words[0]))),
            Phrase::Filler => None,
            Phrase::Place(path) => Some(Token {
                parts: parts(),
                values: vec![Value::Spelled(Shape::Folder, path)],
                exists: true,
                ..Token::default()
            }),
            Phrase::Means(concept) if count == 1 => Some(self.single_word(at, concept)),
            Phrase::Means(concept) => Some(Token { concept: Some(concept), parts: parts(), ..Token::default() }),
        };
        let token = token.map(|mut token| {
            token.values.extend(token.is("here").then(|| Value::Spelled(Shape::Here, ".".into())));
            token
        });
        (token, lengths[count - 1])
    }

    fn single_word(&self, at: usize, concept: Concept) -> Token {
        let piece = &self.pieces[at];
        let text = piece.text.strip_suffix("'s").or_else(|| piece.text.strip_suffix("’s")).unwrap_or(&piece.text);
        let mut token = Token { text: text.to_owned(), concept: Some(concept), ..Token::default() };
        if piece.lower.contains(['-', '/']) {
            token.parts = VOCABULARY.concepts(&piece.lower.replace('/', " "));
            if let [only] = token.parts[..] {
                token.concept = Some(only);
            }
        }
        if text.contains(char::is_alphabetic) {
            token.values.extend(self.on_disk(text));
            token.exists = !token.values.is_empty();
            let is_place = at > 0 && matches!(self.word(at - 1), "in" | "under" | "inside" | "from" | "into" | "to")
                || matches!(self.word(at + 1), "folder" | "directory" | "dir");
            let is_kind = match self.word(at + 1) {
                "files" => true,
                "file" | "script" | "scripts" | "sources" | "source" | "code" | "documents" | "and" | "or" | "," => {
                    !(token.exists && is_place)
                }
                _ => !(token.exists && is_place || VOCABULARY.is_ordinary_kind(&piece.lower)),
            };
            token.values.extend(value::kind(&piece.lower).filter(|_| is_kind));
            token.values.extend(
                self.home_folder(at).filter(|_| !token.exists && (is_place || at > 0 && self.word(at - 1) == "my")),
            );
            token
                .values
                .extend(value::number(&piece.lower).map(|number| Value::Spelled(Shape::Number, number.to_string())));
            token.values.push(Value::Text(Shape::Word));
        }
        let is_plural_extension = piece.lower.strip_suffix('s').is_some_and(|it| {
            it != "log"
                && it != "doc"
                && it != "key"
                && it != "lock"
                && VOCABULARY.kind(it).is_some_and(|kind| kind[0] == it)
        });
        token.firm = token.has(Shape::Kind)
            && (matches!(self.word(at + 1), "files" | "scripts" | "sources") || is_plural_extension)
            || token.has(Shape::Number) && !matches!(&*piece.lower, "one" | "first" | "second" | "zero");
        token
    }
}

/// "and/or", "read/write" and "w/o" are not paths.
fn is_slashed_english(word: &str) -> bool {
    let of_files = pattern!(r"^(?:(?:files?|folders?|dirs?|director(?:y|ies)|regular|normal)/?){2,3}$");
    matches!(word, "and/or" | "read/write" | "w/o" | "i/o" | "tcp/udp" | "ssl/tls")
        || of_files.is_match(word) && !word.ends_with('/')
}
