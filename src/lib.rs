//! English at a shell prompt becomes a checked command. `docs/architecture.md` maps the modules.

pub mod agent;
pub mod answer;
pub mod check;
pub mod cli;
pub mod command;
pub mod config;
pub mod helper;
pub mod host;
pub mod index;
pub mod model;
pub mod prompt;
pub mod recipe;
pub mod redact;
pub mod request;
pub mod settings;
pub mod store;
pub mod text;
