//! Fetching a page, and searching through SearXNG. Nothing is sent, not even a name to look up, before approval.

use std::io::Read;
use std::net::{IpAddr, SocketAddr};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use url::Url;

use super::Arguments;
use crate::agent::guard::{Ask, Permit, Refused};
use crate::agent::screen::Spinner;
use crate::agent::{Agent, interrupt};
use crate::model::await_reply;
use crate::model::download::client_config;

const TIME_LIMIT: Duration = Duration::from_secs(30);
const MAX_BYTES: u64 = 4 << 20;
const MAX_REDIRECTS: usize = 5;
const MAX_HITS: usize = 8;
const TEXT_WIDTH: usize = 400;
/// Room for a page that is nested as deep as its size allows.
const STACK_BYTES: usize = 512 << 20;

struct Page {
    status: u16,
    kind: String,
    body: String,
}

/// Cloud machines hand out their credentials at such an address.
fn is_link_local(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

/// Whether the approval of `from` covers `to`: the same server, or the same one over https.
fn is_same_site(from: &Url, to: &Url) -> bool {
    from.origin() == to.origin() || from.host() == to.host() && to.scheme() == "https" && to.port().is_none()
}

fn get(mut url: Url) -> Result<Page> {
    ensure!(matches!(url.scheme(), "http" | "https"), "only http and https addresses can be fetched");
    let addresses = url.socket_addrs(|| None).unwrap_or_default();
    ensure!(!addresses.iter().map(SocketAddr::ip).any(is_link_local), Refused("it is a link-local address".to_owned()));
    let client = client_config().max_redirects(0).timeout_global(Some(TIME_LIMIT)).build().new_agent();
    for _ in 0..=MAX_REDIRECTS {
        let response = client.get(url.as_str()).call()?;
        let location = response.headers().get("location").filter(|_| response.status().is_redirection());
        if let Some(location) = location {
            let next = url.join(location.to_str()?)?;
            ensure!(is_same_site(&url, &next), "it redirects to another site, which needs a call of its own: {next}");
            url = next;
            continue;
        }
        let (status, kind) =
            (response.status().as_u16(), response.body().mime_type().unwrap_or_default().to_lowercase());
        let mut bytes = Vec::new();
        response.into_body().into_reader().take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= MAX_BYTES, "it is over {} MB", MAX_BYTES >> 20);
        ensure!(!bytes.contains(&0), "it is not text, but {kind}");
        return Ok(Page { status, kind, body: String::from_utf8_lossy(&bytes).into_owned() });
    }
    bail!("it redirects more than {MAX_REDIRECTS} times")
}

/// Does `work` once it is approved, on a thread that Ctrl-C or the time limit can leave behind.
fn online(agent: &Agent, ask: Ask, work: impl FnOnce() -> Result<String> + Send + 'static) -> Result<String> {
    agent.approved(&ask.needing(Permit::Network), || {
        let (_spinner, (sender, outcome)) = (Spinner::new("fetching"), mpsc::channel());
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || sender.send(work()))?;
        await_reply(&outcome, &|| !interrupt::is_raised(), TIME_LIMIT.min(agent.time_limit()))?
            .context("the page cannot be read")?
    })
}

pub fn fetch(agent: &Agent, arguments: &Arguments) -> Result<String> {
    let url = Url::parse(arguments.text("url").trim()).context("the address is not valid")?;
    let keeps_source = arguments.is_set("keep_source");
    online(agent, Ask::new("fetch", url.as_str()), move || {
        let Page { status, kind, body } = get(url)?;
        let as_text = || {
            html2text::config::plain()
                .no_table_borders()
                .no_link_wrapping()
                .allow_width_overflow()
                .string_from_read(body.as_bytes(), TEXT_WIDTH)
        };
        let text = if kind.contains("html") && !keeps_source { as_text()? } else { body };
        ensure!(status < 300, "HTTP {status}\n{text}");
        Ok(text)
    })
}

#[derive(Deserialize)]
struct Results {
    results: Vec<Hit>,
}

#[derive(Deserialize)]
struct Hit {
    title: Option<String>,
    url: Option<String>,
    content: Option<String>,
}

pub fn search(agent: &Agent, arguments: &Arguments) -> Result<String> {
    let service = agent
        .host
        .variable("SAYSO_SEARCH_URL")
        .context("no search service is set: the setting search_url names a SearXNG server")?;
    let address = format!("{}/search", service.trim_end_matches('/').trim_end_matches("/search"));
    let query = agent.screen.mask(arguments.text("query"));
    let url = Url::parse_with_params(&address, [("q", query.as_str()), ("format", "json")])
        .context("search_url is not a valid address")?;
    online(agent, Ask { preview: format!("  {query}"), ..Ask::new("search at", service) }, move || {
        let Page { status, body, .. } = get(url)?;
        ensure!(status != 403, "HTTP 403: the SearXNG server must list json under search.formats in its settings.yml");
        ensure!(status == 200, "HTTP {status}");
        let Results { results } = serde_json::from_str(&body).context("the reply is not SearXNG's JSON")?;
        let describe =
            |hit: Hit| [hit.title, hit.url, hit.content].into_iter().flatten().collect::<Vec<_>>().join("\n");
        Ok(results.into_iter().take(MAX_HITS).map(describe).collect::<Vec<_>>().join("\n\n"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn link_local_addresses_are_known_in_each_spelling() {
        let is = |text: &str| is_link_local(text.parse().unwrap());
        assert_eq!(["169.254.0.1", "::ffff:169.254.0.1", "fe80::1", "127.0.0.1"].map(is), [true, true, true, false]);
    }

    #[test]
    fn a_redirect_may_not_leave_its_site() {
        let from = Url::parse("http://example.test/a").unwrap();
        let follows = |to: &str| is_same_site(&from, &from.join(to).unwrap());
        assert_eq!(
            ["/b", "https://example.test/", "//other.test/", "http://example.test:81/"].map(follows),
            [true, true, false, false]
        );
    }
}
