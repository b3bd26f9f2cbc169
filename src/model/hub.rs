//! GGUF files on Hugging Face, by reference: `owner/repository`, with `:QUANTISATION` or `/file.gguf`, or the file's URL.

use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use super::catalogue::Entry;
use super::download::{self, Pin, Refused, client_config};
use crate::text::pattern;

const DEFAULT_HUB: &str = "https://huggingface.co";
const DEFAULT_QUANTISATION: &str = "Q4_K_M";
const MAX_LISTING_BYTES: u64 = 8 << 20;

/// The hub, or the mirror that `HF_ENDPOINT` names.
pub fn address() -> String {
    let mirror = std::env::var("HF_ENDPOINT").ok().filter(|url| !url.is_empty());
    mirror.as_deref().unwrap_or(DEFAULT_HUB).trim_end_matches('/').to_owned()
}

#[derive(Debug, PartialEq, Eq)]
pub struct Reference<'a> {
    repository: &'a str,
    revision: &'a str,
    file: Option<&'a str>,
    quantisation: Option<&'a str>,
}

#[derive(Deserialize)]
struct Listed {
    path: String,
}

impl<'a> Reference<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let parts = pattern!(concat!(
            r"^(?:hf:(?://)?|(?:https://)?(?:huggingface|hf)\.co/)?(\w[\w.-]*/\w[\w.-]*)",
            r"(?:(?:/(?:resolve|blob)/([\w.-]+))?[/:]((?:\w[\w.-]*/)*\w[\w.+-]*\.gguf)(?:\?.*)?|:(\w+)|/)?$",
        ))
        .captures(text)?;
        let part = |number| parts.get(number).map(|part| part.as_str());
        let repository = part(1).filter(|name| !name.ends_with(".gguf"))?;
        Some(Self { repository, revision: part(2).unwrap_or("main"), file: part(3), quantisation: part(4) })
    }

    /// The file, pinned to the checksum that the hub states for it.
    pub fn resolve(&self, hub: &str) -> Result<Entry> {
        let Self { repository, revision, .. } = *self;
        let name = self.file.map_or_else(|| self.choose_file(hub), |file| Ok(file.to_owned()))?;
        ensure!(
            !pattern!(r"-\d{5}-of-\d{5}\.gguf$").is_match(&name),
            "{name} is one part of several: name a whole file"
        );
        // The hub states these in its redirect, and a mirror in its reply.
        let agent = client_config().max_redirects(0).build().new_agent();
        let response = agent.head(format!("{hub}/{repository}/resolve/{revision}/{name}")).call()?;
        ensure!(response.status().as_u16() < 400, Refused(response.status().as_u16()));
        let header = |names: &[&str]| names.iter().find_map(|name| response.headers().get(*name)?.to_str().ok());
        let sha256 = header(&["x-linked-etag", "etag"]).and_then(|tag| pattern!(r"\b[0-9a-f]{64}\b").find(tag));
        let sha256 = sha256.context("the hub states no checksum for it")?.as_str().to_owned();
        let bytes = header(&["x-linked-size", "content-length"]).and_then(|size| size.parse().ok());
        let pin = Pin { name, bytes: bytes.context("the hub states no size for it")?, sha256 };
        Ok(Entry {
            // With a part of the checksum, so that another repository's file of the same name is never taken for it.
            name: format!("{}-{}", pin.base_name().trim_end_matches(".gguf").to_lowercase(), &pin.sha256[..6]),
            repository: repository.to_owned(),
            revision: header(&["x-repo-commit"]).unwrap_or(revision).to_owned(),
            by_name_only: true,
            files: vec![pin],
        })
    }

    fn choose_file(&self, hub: &str) -> Result<String> {
        let url = format!("{hub}/api/models/{}/tree/{}", self.repository, self.revision);
        let listing =
            download::get(&url, 0).context("cannot list its files, so name one: owner/repository/file.gguf")?.0;
        let listed: Vec<Listed> = serde_json::from_reader(listing.take(MAX_LISTING_BYTES))?;
        let files: Vec<String> = listed.into_iter().map(|it| it.path).filter(|path| path.ends_with(".gguf")).collect();
        let quantisation = self.quantisation.unwrap_or(DEFAULT_QUANTISATION);
        let ending = format!("{}.gguf", quantisation.to_lowercase());
        let is_wanted = |file: &&String| {
            file.to_lowercase().strip_suffix(&ending).is_some_and(|stem| !stem.ends_with(char::is_alphanumeric))
        };
        match (files.iter().find(is_wanted), files.as_slice()) {
            (Some(file), _) => Ok(file.clone()),
            (None, [only]) if self.quantisation.is_none() => Ok(only.clone()),
            (None, []) => bail!("it has no GGUF file"),
            (None, _) => bail!("it has no {quantisation} file, only {}", files.join(", ")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_are_read_in_their_usual_forms() {
        let parts = |text| Reference::parse(text).map(|it| (it.repository, it.revision, it.file, it.quantisation));
        assert_eq!(parts("o/r-GGUF:Q8_0"), Some(("o/r-GGUF", "main", None, Some("Q8_0"))));
        assert_eq!(parts("hf:o/r/sub/m.gguf"), Some(("o/r", "main", Some("sub/m.gguf"), None)));
        assert_eq!(
            parts("https://huggingface.co/o/r/blob/v2/m.gguf?download=true"),
            Some(("o/r", "v2", Some("m.gguf"), None))
        );
        assert_eq!(["models/m.gguf", "./o/r", "o/r/../../m.gguf", "qwen"].map(parts), [None; 4]);
    }
}
