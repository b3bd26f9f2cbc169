//! Asking a model: what it is told, and trying again where the checker objects.

use anyhow::{Context, Result};

use super::candidate::Candidate;
use super::{Answerer, Source, retrieve};
use crate::check::Checker;
use crate::command::Quoting;
use crate::index::search::Hit;
use crate::model::chat::{Brief, Message, NO_COMMAND};
use crate::model::cpu;
use crate::model::endpoint::Endpoint;
use crate::model::installed::Installed;
use crate::model::{Completion, Opening, reply};
use crate::recipe::Draft;
use crate::redact::Masked;
use crate::request::{Request, Shape, VOCABULARY};

const MAX_EXAMPLES: usize = 2;
const MAX_RETRIES: usize = 2;
/// A fork that the model found e to the this times less likely than its reply is not worth a try.
const MAX_FORK_SURPRISE: f32 = 3.0;

/// What the local model is told of `request`. `hits` count only for a less usual program that it names.
pub fn brief(request: &Request, draft: Option<&Draft>, hits: &[Hit]) -> Brief {
    let mut text = request.text.clone();
    for token in request.tokens.iter().rev().filter(|token| token.span.end <= request.text.len()) {
        if let Some(column) = token.value(Shape::Column) {
            text.insert_str(token.span.end, &format!(" (column {})", token.spelling(column)));
        }
    }
    let adds_program =
        |hit: &&Hit| retrieve::named_program(&hit.page, request).is_some_and(|it| !VOCABULARY.is_well_known(it));
    Brief {
        request: text,
        draft: draft.map(|draft| draft.command.clone()),
        examples: hits.iter().filter(adds_program).take(MAX_EXAMPLES).map(|hit| hit.example.plain()).collect(),
        ..Brief::default()
    }
}

/// The request's text, and the standing preferences that it does not state itself.
fn with_preferences(request: &Request) -> String {
    let never = request.ruled_out.iter().map(|program| ("never use", program));
    let stances = never.chain(request.preferred.iter().map(|program| ("where it suits, prefer", program)));
    let added = stances
        .filter(|(_, program)| !program.split(' ').any(|word| request.text.contains(word)))
        .map(|(stance, program)| format!(" ({stance} {program})"));
    request.text.clone() + &added.collect::<String>()
}

impl Answerer<'_> {
    /// The model's answer, and up to two more where the checker objects to each. `None` if it takes the request for no command.
    pub(super) fn consult(&self, brief: &Brief, checker: &Checker) -> Result<Option<Vec<Candidate>>> {
        // The reply may name any of them, and asking again afterwards would take a second reply.
        let await_functions = || self.host.functions.all().context("the shell has not listed its functions");
        if let Some(endpoint) = Endpoint::of(self.host) {
            await_functions()?;
            return self.ask_endpoint(&endpoint, brief, checker).map(Some).context("the endpoint failed");
        }
        cpu::check()?;
        let installed = self.model.installed().context("no model is installed: `sayso setup` gets one")?;
        await_functions()?;
        self.ask_model(&installed, brief, checker).context("the model failed")
    }

    /// A further try goes on from where the model nearly wrote something else, with all before that cached.
    fn ask_model(&self, installed: &Installed, brief: &Brief, checker: &Checker) -> Result<Option<Vec<Candidate>>> {
        let complete = |opening: &Opening| self.model.complete(installed, brief, opening, self.host, self.wanted);
        let candidate = |completion: &Completion| {
            let command = brief.allows(completion.surprise).then(|| reply::command(completion)).transpose()?;
            anyhow::Ok(command.map(|it| Candidate::from_model(&it, Source::Model, completion.surprise, checker)))
        };
        let first = complete(&Opening::default())?;
        if first.text.trim() == NO_COMMAND {
            return Ok(None);
        }
        let mut candidates = Vec::from_iter(candidate(&first)?);
        let is_near =
            |fork: &&Opening| fork.surprise < first.surprise + MAX_FORK_SURPRISE && brief.allows(fork.surprise);
        for fork in first.forks.iter().filter(is_near).take(MAX_RETRIES) {
            if candidates.last().is_some_and(|candidate| candidate.objections().next().is_some()) {
                candidates.extend(candidate(&complete(fork)?).ok().flatten());
            }
        }
        Ok(Some(candidates))
    }

    /// It gets the user's own text with its secrets masked, and nothing that was read from this machine.
    fn ask_endpoint(&self, endpoint: &Endpoint, brief: &Brief, checker: &Checker) -> Result<Vec<Candidate>> {
        let request =
            checker.request.filter(|_| brief.revises.is_none()).map_or_else(|| brief.request.clone(), with_preferences);
        let masked = Masked::new(&Brief { request, revises: brief.revises.clone(), ..Brief::default() }.text());
        let mut conversation = Brief { request: masked.text.clone(), ..Brief::default() }.conversation(false);
        let mut candidates: Vec<Candidate> = Vec::new();
        while candidates.len() <= MAX_RETRIES {
            let reply = match endpoint
                .complete(&conversation, self.wanted)
                .and_then(|completion| reply::command(&completion))
            {
                Ok(reply) if conversation.iter().all(|turn| candidates.is_empty() || turn.content != reply) => reply,
                Err(error) if candidates.is_empty() => return Err(error),
                _ => break,
            };
            let restored = masked.restore(&reply, |before, secret| Quoting::after(before).escape(secret));
            let candidate = Candidate::from_model(&restored, Source::Endpoint, 0.0, checker);
            let objections = masked.hide(&candidate.objections().collect::<Vec<_>>().join("; "));
            candidates.push(candidate);
            if objections.is_empty() {
                break;
            }
            conversation.extend([
                Message::new("assistant", reply),
                Message::new("user", format!("{}\nThat command is wrong: {objections}", masked.text)),
            ]);
        }
        Ok(candidates)
    }
}
