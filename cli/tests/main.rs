//! Uses the command, the examples, `make install` and the manual as a user would.

mod check;
mod command;
mod examples;
mod folder;
mod install;
mod manual;
mod passes;
mod plans;
mod profile;
mod ptx;
