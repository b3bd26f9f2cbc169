//! The wire format, simple enough for zsh to speak: `name=value` fields that each end in NUL, then one more NUL.
//! `docs/architecture.md` lists the fields.

use std::ffi::OsStr;
use std::io::{self, BufRead, Read, Write};
use std::os::unix::ffi::OsStrExt;

use anyhow::{Context, Result, bail, ensure};

use crate::host::{Functions, Host, Shell};
use crate::prompt::{Event, Key};

/// Room for a long line and thousands of aliases and functions.
const MAX_BYTES: u64 = 4 << 20;
/// A field takes far more memory than its two bytes on the wire.
const MAX_FIELDS: usize = 50_000;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Message(Vec<(String, Vec<u8>)>);

impl Message {
    pub fn of(name: &str, value: impl AsRef<[u8]>) -> Self {
        Self::default().with(name, value)
    }

    /// A NUL in `value` is dropped, as it would end the field.
    pub fn with(mut self, name: &str, value: impl AsRef<[u8]>) -> Self {
        self.0.push((name.to_owned(), value.as_ref().iter().copied().filter(|byte| *byte != 0).collect()));
        self
    }

    fn bytes(&self, name: &str) -> Option<&[u8]> {
        self.0.iter().rfind(|(own, _)| own == name).map(|(_, value)| value.as_slice())
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        str::from_utf8(self.bytes(name)?).ok()
    }

    fn number(&self, name: &str) -> usize {
        self.text(name).and_then(|text| text.trim_end().parse().ok()).unwrap_or(0)
    }

    /// The fields whose names start with `prefix`, without it.
    fn under<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (String, String)> + 'a {
        self.0.iter().filter_map(move |(name, value)| {
            Some((name.strip_prefix(prefix)?.to_owned(), String::from_utf8_lossy(value).into_owned()))
        })
    }

    pub fn read(reader: &mut impl BufRead) -> Result<Self> {
        let mut reader = reader.take(MAX_BYTES);
        let mut message = Self::default();
        loop {
            let mut field = Vec::new();
            reader.read_until(0, &mut field)?;
            ensure!(field.pop() == Some(0), "the message is cut short, or over {} MB", MAX_BYTES >> 20);
            if field.is_empty() {
                return Ok(message);
            }
            ensure!(message.0.len() < MAX_FIELDS, "the message has over {MAX_FIELDS} fields");
            let equals = field.iter().position(|byte| *byte == b'=').context("a field has no name")?;
            message.0.push((String::from_utf8_lossy(&field[..equals]).into_owned(), field.split_off(equals + 1)));
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        let fields = self.0.iter().flat_map(|(name, value)| [name.as_bytes(), b"=", value, b"\0"]);
        fields.chain([&b"\0"[..]]).collect::<Vec<_>>().concat()
    }

    pub fn write(&self, mut writer: impl Write) -> io::Result<()> {
        writer.write_all(&self.encode())
    }

    pub fn with_host(self, host: &Host) -> Self {
        let message = self.with("shell", host.shell.name()).with("cwd", host.cwd.as_os_str().as_bytes());
        let message = message.with("width", host.width.to_string());
        host.variables.iter().fold(message, |message, (name, value)| message.with(&format!("env.{name}"), value))
    }

    pub fn host(&self) -> Host {
        Host {
            shell: self.text("shell").and_then(Shell::named).unwrap_or_default(),
            cwd: OsStr::from_bytes(self.bytes("cwd").unwrap_or(b"/")).into(),
            is_root: nix::unistd::geteuid().is_root(),
            width: self.number("width"),
            aliases: self.under("alias.").collect(),
            functions: Functions::new(self.text("functions").unwrap_or_default(), self.text("looked_up")),
            ..self.environment()
        }
    }

    /// A host with the variables alone.
    pub fn environment(&self) -> Host {
        Host { variables: self.under("env.").filter(|(name, _)| Host::travels(name)).collect(), ..Host::default() }
    }

    pub fn event(&self) -> Result<Event> {
        let key = match self.text("key") {
            Some("ask") => Key::Ask,
            Some("enter") => Key::Enter,
            Some("tab") => Key::Tab,
            Some("hint") => Key::Hint,
            _ => bail!("this shell has another version's widget: open a new shell"),
        };
        let line = String::from_utf8_lossy(self.bytes("line").unwrap_or_default()).into_owned();
        Ok(Event {
            key,
            line,
            cursor: self.number("cursor"),
            state: self.text("state").unwrap_or_default().to_owned(),
            trigger: self.text("trigger").unwrap_or_default().to_owned(),
            lacks_comments: self.text("comments") == Some("off"),
            failed: self.text("failed").unwrap_or_default().to_owned(),
            waiting: self.number("waiting"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_but_nul_survive() {
        let message = Message::of("line", b"a=b\n\xff'$(x)").with("empty", "");
        let mut wire = Vec::new();
        message.write(&mut wire).unwrap();
        assert_eq!(Message::read(&mut wire.as_slice()).unwrap(), message);
        assert!(Message::read(&mut &wire[..wire.len() - 1]).is_err());
    }
}
