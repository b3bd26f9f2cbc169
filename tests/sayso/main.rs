//! sayso as its users call it: the real binary, helper, shells and a real model.

mod agent;
mod cli;
mod completions;
mod downloads;
mod encoder;
mod events;
mod helper;
mod keys;
mod layers;
mod learning;
mod model;
mod ndf;
mod neighbours;
mod properties;
mod recipes;
mod settings;
mod shells;
mod stress;
mod support;
mod variants;
