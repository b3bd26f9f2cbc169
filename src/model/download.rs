//! Downloads that show progress, resume, and are verified.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Deserialize;
use sha2::{Digest, Sha256};
use ureq::tls::{RootCerts, TlsConfig};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// A mirror may have to fetch a file before it can answer.
const STALL_TIMEOUT: Duration = Duration::from_secs(120);

/// A file as the catalogue knows it.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pin {
    pub name: String,
    pub bytes: u64,
    pub sha256: String,
}

impl Pin {
    /// Its name without the folders that it has on the hub.
    pub(super) fn base_name(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or_default()
    }
}

/// The server said that it will not give this file. Unlike a time-out, that is final.
#[derive(Debug)]
pub struct Refused(pub u16);

impl std::error::Error for Refused {}

impl std::fmt::Display for Refused {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "refused with HTTP {}", self.0)
    }
}

/// A client that trusts the system's certificates and reports every status as a response.
pub fn client_config() -> ureq::config::ConfigBuilder<ureq::typestate::AgentScope> {
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    ureq::Agent::config_builder()
        .tls_config(tls.build())
        .user_agent(concat!("sayso/", env!("CARGO_PKG_VERSION")))
        .http_status_as_error(false)
        .timeout_resolve(Some(CONNECT_TIMEOUT))
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .timeout_per_read(Some(STALL_TIMEOUT))
}

/// The body of `url` from byte `offset` on, and the offset at which the server really starts.
pub(super) fn get(url: &str, offset: u64) -> Result<(impl Read + use<>, u64)> {
    let request = client_config().build().new_agent().get(url);
    let response = if offset > 0 { request.header("Range", format!("bytes={offset}-")) } else { request }.call()?;
    let start = match response.status().as_u16() {
        200 => 0,
        206 => offset,
        status @ (401 | 403 | 404 | 410 | 451) => bail!(Refused(status)),
        status => bail!("the server answered HTTP {status}"),
    };
    Ok((response.into_body().into_reader(), start))
}

/// Copies `url`, of at most `max_bytes`, into `file`.
pub fn small(url: &str, max_bytes: u64, file: &mut File) -> Result<()> {
    let copied = io::copy(&mut get(url, 0)?.0.take(max_bytes + 1), file)?;
    ensure!(copied <= max_bytes, "it is over {}", crate::text::byte_size(max_bytes));
    Ok(())
}

/// Makes `path` the file that `pin` describes, going on from whatever an earlier try left there.
pub(super) fn pinned(url: &str, pin: &Pin, path: &Path) -> Result<()> {
    let length = || path.metadata().map_or(0, |metadata| metadata.len());
    let progress = progress_bar(pin.bytes, "{bytes}/{total_bytes} {bytes_per_sec}").with_message(pin.name.clone());
    while length() < pin.bytes {
        let before = length();
        let outcome = append(url, pin, path, before, &progress);
        // A connection that broke after some progress is worth another try.
        if length() <= before {
            progress.finish_and_clear();
            outcome.with_context(|| format!("cannot download {}", pin.name))?;
            bail!("cannot download {}: the server sent less than its pinned size", pin.name);
        }
    }
    progress.finish_and_clear();
    if sha256(path)? != pin.sha256 {
        fs::remove_file(path)?;
        bail!("{} does not match its pinned checksum, so it was discarded", pin.name);
    }
    Ok(())
}

fn append(url: &str, pin: &Pin, path: &Path, offset: u64, progress: &ProgressBar) -> Result<()> {
    let (body, start) = get(url, offset)?;
    let mut file = File::options().create(true).write(true).truncate(false).open(path)?;
    file.try_lock().context("another `sayso setup` is downloading it")?;
    file.seek(SeekFrom::Start(start))?;
    progress.set_position(start);
    progress.reset_eta();
    let mut buffered = io::BufWriter::with_capacity(1 << 20, file);
    io::copy(&mut progress.wrap_read(body.take(pin.bytes - start)), &mut buffered)?;
    Ok(io::Write::flush(&mut buffered)?)
}

fn sha256(path: &Path) -> Result<String> {
    let (mut file, mut hasher, mut buffer) = (File::open(path)?, Sha256::new(), vec![0; 1 << 20]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hex::encode(hasher.finalize())),
            count => hasher.update(&buffer[..count]),
        }
    }
}

/// A bar on standard error, followed by the indicatif fields `figures`. It is hidden where that is no terminal.
pub fn progress_bar(length: u64, figures: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(&format!("  {{msg}} [{{wide_bar}}] {figures} {{eta}}"));
    ProgressBar::new(length).with_style(style.expect("a valid template").progress_chars("=> "))
}
