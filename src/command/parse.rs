//! From tree-sitter's trees, for bash or fish, to a `Line`.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::wrappers::{self, Inner};
use super::{Args, Call, Flow, Line, Redirect, Word};
use crate::host::{Host, Shell};

pub const MAX_BYTES: usize = 64 * 1024;
pub const MAX_NESTING: usize = 64;
/// Lists and expressions lean, so their trees are as deep as they are long.
const MAX_TREE_DEPTH: usize = 500;
const MAX_CALLS: usize = 2000;
const MAX_PARSE_TIME: Duration = Duration::from_secs(1);

const NESTING_NODES: &[&str] = &[
    "command_substitution", "process_substitution", "subshell", "compound_statement", "do_group", "if_statement",
    "case_statement", "expansion", "parenthesized_expression", "begin_statement", "switch_statement",
];
const PLAIN_NODES: &[&str] = &[
    "program", "command", "command_name", "word", "number", "integer", "float", "raw_string", "string", "glob",
    "string_content", "concatenation", "pipeline", "pipe", "list", "conditional_execution", "redirected_statement",
    "file_redirect", "file_descriptor", "direction", "stream_redirect", "single_quote_string", "escape_sequence",
    "home_dir_expansion", "simple_expansion", "variable_name", "double_quote_string", "variable_expansion",
];
/// Words that tree-sitter takes for a program where the shells see a syntax error, or syntax.
pub const RESERVED: &[&str] = &[
    "do", "done", "then", "else", "elif", "fi", "esac", "in", "}", "{", "]]", "end", "case", "if", "for", "while",
    "until", "function", "select", "coproc", "begin", "switch", "and", "or", "not", "repeat", "foreach",
];

/// Why a line was not analysed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    TooLong,
    TooDeep,
    TooComplex,
}

impl std::error::Error for Refusal {}

impl std::fmt::Display for Refusal {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::TooLong => write!(out, "not checked: the line is over {} KB", MAX_BYTES / 1024),
            Self::TooDeep => write!(out, "not checked: the line is nested over {MAX_NESTING} deep"),
            Self::TooComplex => write!(out, "not checked: the line has too many parts"),
        }
    }
}

impl Line {
    /// Parses `text` as `host`'s shell would, with its aliases.
    pub fn parse(text: &str, host: &Host) -> Result<Self, Refusal> {
        let line = Self { text: text.to_owned(), plain: true, ..Self::default() };
        let mut builder = Builder { line, host, expanding: Vec::new(), deadline: Instant::now() + MAX_PARSE_TIME };
        builder.script(Place { source: text, shell: host.shell, outermost: true, ..Place::default() })?;
        Ok(builder.line)
    }

    /// The POSIX shell line `text`, cut at the spaces between its words and operators. Each part stays as written.
    pub fn split(text: &str) -> Vec<&str> {
        let Ok(tree) = tree(text, Shell::Bash, Instant::now() + MAX_PARSE_TIME) else { return vec![text] };
        let is_within_word = |at: usize| {
            let node = tree.root_node().descendant_for_byte_range(at, at + 1);
            node.is_some_and(|node| node.child_count() == 0 || node.kind() == "string")
        };
        let ends = text.match_indices(' ').map(|(at, _)| at).filter(|at| !is_within_word(*at)).chain([text.len()]);
        let parts = ends.scan(0, |start, end| Some(&text[std::mem::replace(start, end + 1)..end]));
        parts.filter(|part| !part.is_empty()).collect()
    }
}

/// What a node inherits from the nodes around it.
#[derive(Clone, Copy, Default)]
struct Place<'a> {
    source: &'a str,
    shell: Shell,
    /// `source` is the line itself, so that spans are true.
    outermost: bool,
    nesting: usize,
    depth: usize,
    wrapper: Option<usize>,
    piped_from: Option<usize>,
    substituted_in: Option<usize>,
    remote: bool,
    fed: bool,
}

impl Place<'_> {
    fn text(&self, node: Node) -> &str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    fn word(&self, node: Node) -> Word {
        Word::read(self.text(node), self.outermost.then(|| node.byte_range()), self.shell)
    }

    fn nested(self) -> Result<Self, Refusal> {
        if self.nesting < MAX_NESTING { Ok(Self { nesting: self.nesting + 1, ..self }) } else { Err(Refusal::TooDeep) }
    }
}

struct Builder<'a> {
    line: Line,
    host: &'a Host,
    /// The aliases being expanded, which do not expand again.
    expanding: Vec<String>,
    deadline: Instant,
}

/// The call whose output a statement gives, if any.
type Output = Result<Option<usize>, Refusal>;

impl Builder<'_> {
    fn script(&mut self, place: Place) -> Output {
        let tree = tree(place.source, place.shell, self.deadline)?;
        if tree.root_node().has_error() {
            (self.line.garbled, self.line.plain) = (true, false);
            if bracket_depth(place.source) > MAX_NESTING {
                return Err(Refusal::TooDeep);
            }
        }
        self.visit(tree.root_node(), place)
    }

    fn visit(&mut self, node: Node, mut place: Place) -> Output {
        place.depth += 1;
        if place.depth > MAX_TREE_DEPTH || self.line.calls.len() > MAX_CALLS {
            return Err(Refusal::TooComplex);
        }
        let kind = node.kind();
        self.line.plain &= !place.outermost || PLAIN_NODES.contains(&kind) || is_finds_braces(node, place);
        if NESTING_NODES.contains(&kind) {
            place = place.nested()?;
        }
        match kind {
            "command" | "declaration_command" | "unset_command" => self.command(node, &[], place),
            "redirected_statement" | "redirect_statement" => self.redirected(node, place),
            "file_redirect" | "heredoc_redirect" | "herestring_redirect" => self.redirect(node, None, place),
            "pipeline" | "pipe" => self.pipeline(node, &[], place),
            _ => {
                self.note_definition(node, place);
                children(node).into_iter().try_fold(None, |last, child| Ok(self.visit(child, place)?.or(last)))
            }
        }
    }

    fn note_definition(&mut self, node: Node, place: Place) {
        let name = |field| node.child_by_field_name(field).map(|name| place.text(name).to_owned());
        match node.kind() {
            "function_definition" => self.line.functions.extend(name("name")),
            "for_statement" | "variable_assignment" => {
                let values = field(node, "value").into_iter().map(|value| place.word(value)).collect();
                self.line.bindings.extend(name("variable").or_else(|| name("name")).map(|name| (name, values)));
            }
            _ => {}
        }
    }

    fn pipeline(&mut self, node: Node, trailing: &[Node], place: Place) -> Output {
        let stages = children(node);
        stages.iter().try_fold(place.piped_from, |piped_from, stage| {
            let trailing = if Some(stage) == stages.last() { trailing } else { &[] };
            self.with_words(*stage, trailing, Place { piped_from, ..place })
        })
    }

    /// Visits a statement whose last command also gets the words `trailing`.
    fn with_words(&mut self, node: Node, trailing: &[Node], place: Place) -> Output {
        match (node.kind(), children(node).split_last()) {
            _ if trailing.is_empty() => self.visit(node, place),
            ("command", _) => self.command(node, trailing, place),
            ("pipeline", _) => self.pipeline(node, trailing, place),
            ("list" | "negated_command", Some((last, earlier))) => {
                earlier.iter().try_for_each(|statement| self.visit(*statement, place).map(drop))?;
                self.with_words(*last, trailing, place)
            }
            _ => self.visit(node, place),
        }
    }

    fn redirected(&mut self, node: Node, place: Place) -> Output {
        let (redirects, bodies): (Vec<Node>, Vec<Node>) = children(node).into_iter().partition(is_redirect);
        // The grammar hangs the `b` of `rm a 2>/dev/null b` on the redirection.
        let trailing: Vec<Node> =
            redirects.iter().flat_map(|redirect| field(*redirect, "destination").into_iter().skip(1)).collect();
        let call = bodies.into_iter().try_fold(None, |_, body| self.with_words(body, &trailing, place))?;
        redirects.into_iter().try_fold(call, |last, redirect| Ok(self.redirect(redirect, call, place)?.or(last)))
    }

    fn redirect(&mut self, node: Node, call: Option<usize>, place: Place) -> Output {
        self.line.plain &= PLAIN_NODES.contains(&node.kind());
        let parts = children(node);
        if let Some(target) = node.child_by_field_name("destination") {
            let operator = place.source.get(node.start_byte()..target.start_byte()).unwrap_or_default().trim();
            let target = place.word(target);
            let duplicates = operator.ends_with('&') && target.text.chars().all(|c| c.is_ascii_digit() || c == '-');
            let flow = match operator {
                _ if operator.contains(">>") || operator.ends_with('?') => Flow::Append,
                _ if operator.contains('>') => Flow::Overwrite,
                _ => Flow::Read,
            };
            if !duplicates && !target.raw.starts_with(['>', '<']) {
                self.line.redirects.push(Redirect { flow, target, call, remote: place.remote });
            }
        } else if let Some(call) = call {
            let body = parts.iter().find(|part| part.kind() == "heredoc_body").map(|body| place.text(*body).to_owned());
            let string = parts.last().filter(|_| node.kind() == "herestring_redirect");
            self.line.calls[call].input = body.or_else(|| string.map(|string| place.word(*string).text));
        }
        // A here-document holds the rest of its line: `cat <<EOF | sh`.
        parts.into_iter().try_fold(None, |last, part| match part.kind() {
            "pipeline" => self.visit(part, Place { piped_from: call, ..place }),
            _ if is_redirect(&part) => self.redirect(part, call, place),
            _ => self.visit(part, Place { substituted_in: call, piped_from: None, ..place }).map(|_| last),
        })
    }

    fn command(&mut self, node: Node, trailing: &[Node], place: Place) -> Output {
        let (redirects, parts): (Vec<Node>, Vec<Node>) = children(node).into_iter().partition(is_redirect);
        let mut words: Vec<Word> = match node.kind() {
            "command" => field(node, "name").into_iter().chain(field(node, "argument")).collect::<Vec<_>>(),
            _ => node.child(0).into_iter().chain(parts.iter().copied()).collect(),
        }
        .iter()
        .chain(trailing)
        .map(|word| place.word(*word))
        .collect();
        if place.shell == Shell::Fish {
            words.drain(..words.iter().take_while(|word| wrappers::is_assignment(&word.raw)).count());
        }
        if words.first().is_none_or(|name| RESERVED.contains(&&*name.raw)) {
            self.line.plain = false;
        }
        let call = if words.is_empty() { None } else { self.aliased(words, place)? };
        for part in parts {
            self.visit(part, Place { substituted_in: call, piped_from: None, ..place })?;
        }
        redirects.into_iter().try_for_each(|redirect| self.redirect(redirect, call, place).map(drop))?;
        Ok(call)
    }

    fn aliased(&mut self, mut words: Vec<Word>, place: Place) -> Output {
        let name = words[0].raw.clone();
        let applies = place.wrapper.is_none() && !self.expanding.contains(&name);
        let Some(body) = self.host.aliases.get(&name).filter(|_| applies) else { return self.call(words, place) };
        self.expanding.push(name);
        let simple = shell_words::split(body).ok().filter(|_| !body.contains(['|', ';', '&', '<', '>', '$', '`', '*']));
        let output = match simple.filter(|split| split.first().is_some_and(|first| !wrappers::is_assignment(first))) {
            Some(split) => {
                let span = words[0].span.clone().filter(|_| split[0] == words[0].text);
                words.splice(..1, split.iter().map(|text| Word::literal(text)));
                words[0].span = span;
                self.aliased(words, place.nested()?)
            }
            None => {
                let script = words[1..].iter().fold(body.clone(), |script, word| script + " " + &word.raw);
                self.script(Place { source: &script, outermost: false, ..place.nested()? })
            }
        };
        self.expanding.pop();
        output
    }

    fn call(&mut self, words: Vec<Word>, place: Place) -> Output {
        let index = self.line.calls.len();
        let program = words[0].text.rsplit('/').next().unwrap_or_default().to_owned();
        let mut unwrapped = wrappers::unwrap(&program, &words);
        let words = unwrapped.as_mut().map_or(words, |unwrapped| std::mem::take(&mut unwrapped.own));
        let Place { wrapper, piped_from, substituted_in, remote, fed, .. } = place;
        let (args, wraps) = (Args::split(&program, &words[1..]), unwrapped.is_some());
        let shell = if program == "fish" || program == "eval" && place.shell == Shell::Fish {
            Shell::Fish
        } else {
            Shell::Bash
        };
        let call = Call { program, words, args, wrapper, wraps, piped_from, substituted_in, remote, fed, input: None };
        self.line.calls.push(call);
        let Some(unwrapped) = unwrapped else { return Ok(Some(index)) };
        let (remote, fed) = (remote || unwrapped.remote, fed || unwrapped.feeds);
        let place = Place { wrapper: Some(index), remote, fed, ..place.nested()? };
        unwrapped.inner.into_iter().try_fold(Some(index), |last, inner| {
            let output = match inner {
                Inner::Words(words) => self.call(words, place),
                Inner::Script(script) => self.script(Place { source: &script, shell, outermost: false, ..place }),
            };
            Ok(output?.or(last))
        })
    }
}

thread_local!(static PARSER: RefCell<Parser> = RefCell::new(Parser::new()));

fn tree(source: &str, shell: Shell, deadline: Instant) -> Result<Tree, Refusal> {
    if source.len() > MAX_BYTES {
        return Err(Refusal::TooLong);
    }
    let language = if shell == Shell::Fish { tree_sitter_fish::language() } else { tree_sitter_bash::LANGUAGE.into() };
    let source = format!("{source}\n");
    let mut in_time = |_: &ParseState| {
        if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut in_time);
    let mut read = |offset: usize, _| source.as_bytes().get(offset..).unwrap_or_default();
    PARSER.with_borrow_mut(|parser| {
        // This also drops what is left of a parse that ran out of time.
        parser.set_language(&language).expect("the grammars suit this tree-sitter");
        parser.parse_with_options(&mut read, None, Some(options)).ok_or(Refusal::TooComplex)
    })
}

/// fish's grammar takes the `{}` of `find -exec` for an expansion.
fn is_finds_braces(node: Node, place: Place) -> bool {
    node.kind() == "brace_expansion" && place.text(node) == "{}" && node.prev_named_sibling().is_some()
}

fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

fn field<'tree>(node: Node<'tree>, name: &str) -> Vec<Node<'tree>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

fn is_redirect(node: &Node) -> bool {
    node.kind().ends_with("_redirect")
}

/// How deep brackets go in text that has no tree to tell.
fn bracket_depth(text: &str) -> usize {
    let depths = text.chars().scan(0_usize, |depth, c| {
        *depth = (*depth + usize::from("({".contains(c))).saturating_sub(usize::from(")}".contains(c)));
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::command::parsed;

    fn programs(line: &Line) -> String {
        line.calls.iter().map(|call| call.program.as_str()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn every_call_is_found() {
        for (text, expected) in [
            ("sudo /bin/rm -r d", "sudo rm"),
            (r"find . -exec sh -c 'gzip $1' _ {} \; -exec ls {} +", "find sh gzip ls"),
            ("for f in $(ls); do cat `pwd` <(date); done", "ls cat pwd date"),
            ("ssh db 'sudo reboot' && echo 'rm x'", "ssh sudo reboot echo"),
            ("cat <<EOF | sh\n$(id)\nEOF", "cat sh id"),
            ("X=$(whoami) make", "make whoami"),
        ] {
            assert_eq!(programs(&parsed(text)), expected, "{text}");
        }
    }

    #[test]
    fn words_after_a_redirection_belong_to_the_command() {
        let line = parsed("true && rm a 2>/dev/null b");
        assert_eq!(line.calls[1].argument_text(), "a b");
    }

    #[test]
    fn a_line_splits_between_its_words() {
        let parts = Line::split(r#"ssh db 'a  b'  "$x $y" c\ d | wc >out"#);
        assert_eq!(parts, ["ssh", "db", "'a  b'", r#""$x $y""#, r"c\ d", "|", "wc", ">out"]);
    }

    #[test]
    fn fish_has_its_own_grammar() {
        let host = Host { shell: Shell::Fish, ..Host::default() };
        let line = Line::parse("for f in (ls); A=1 rm $f; and echo 'it\\'s' >out; end", &host).unwrap();
        assert_eq!((programs(&line).as_str(), line.garbled), ("ls rm echo", false));
        assert_eq!(line.redirects[0].target.text, "out");
    }

    #[test]
    fn aliases_are_expanded_once() {
        let aliases = [("ls", "ls -F"), ("nuke", "ls | xargs rm")].map(|(name, body)| (name.into(), body.into()));
        let line = Line::parse("nuke -f; \\nuke", &Host { aliases: aliases.into(), ..Host::default() }).unwrap();
        assert_eq!(programs(&line), "ls xargs rm nuke");
        assert_eq!([0, 2].map(|call| line.calls[call].argument_text()), ["-F", "-f"]);
    }

    #[test]
    fn excess_is_refused() {
        let refusal = |text: String| Line::parse(&text, &Host::default()).err();
        let nested = |depth| format!("{}ls{}", "echo $(".repeat(depth), ")".repeat(depth));
        assert_eq!(refusal(nested(MAX_NESTING)), None);
        assert_eq!(refusal(nested(MAX_NESTING + 1)), Some(Refusal::TooDeep));
        assert_eq!(refusal("( ".repeat(9000)), Some(Refusal::TooDeep));
        assert_eq!(refusal("sudo ".repeat(9000)), Some(Refusal::TooDeep));
        assert_eq!(refusal("a && ".repeat(9000) + "a"), Some(Refusal::TooComplex));
        assert_eq!(refusal("x".repeat(MAX_BYTES + 1)), Some(Refusal::TooLong));
    }
}
