//! Which variant serves a launch: the cost model's choice at first, and then whichever candidate wins a trial.

mod candidates;
pub mod choose;
pub mod class;
mod cost;
pub mod report;
pub mod trials;
pub mod tuner;
