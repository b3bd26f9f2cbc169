//! sayso as its users call it: the real binary, helper, shells and a real model.

mod cli;
mod completions;
mod downloads;
mod encoder;
mod helper;
mod layers;
mod model;
mod ndf;
mod properties;
mod recipes;
mod shells;
mod support;
