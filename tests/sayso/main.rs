//! sayso as its users call it: the real binary, helper, shells and a real model.

mod agent;
mod cli;
mod completions;
mod downloads;
mod encoder;
mod events;
mod helper;
mod install;
mod keys;
mod layers;
mod learning;
mod manual;
mod model;
mod ndf;
mod neighbours;
mod plugins;
mod properties;
mod recipes;
mod relay;
mod settings;
mod shells;
mod stress;
mod support;
mod variants;
