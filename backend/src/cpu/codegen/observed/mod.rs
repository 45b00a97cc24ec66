//! What lets a kernel be observed: line tables for debuggers and `perf`, and the probes of the line profile.

mod lines;
mod probes;
