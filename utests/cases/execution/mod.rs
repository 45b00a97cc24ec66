//! What the targets must get right in running a kernel: arguments, ranges, control flow and memory.

mod access_patterns;
mod addressing;
mod aggregates;
mod arguments;
mod barriers;
mod calls;
mod clocks;
mod contention;
mod control_flow;
mod legalisation;
mod plans;
mod ranges;
mod variants;
mod vectors;
