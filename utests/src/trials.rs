//! Watches the CPU's tuner, through what `CRULLER_DUMP=variants` says.

use crate::{Child, cpu_only};

const TRIAL: &str = "; trial of ";

/// Runs `launches` in a child. They go on until [`has_seen_a_trial`], so with no tuner the child runs out of time.
pub fn assert_a_trial_ends(launches: fn()) {
    cpu_only("only the CPU has a tuner");
    let untuned = ["CRULLER_TUNE", "CRULLER_SIMD_WIDTH", "CRULLER_FORCE", crate::objects::session::OPTIONS_VARIABLE];
    let child = untuned.iter().fold(Child::new(launches), |child, name| child.with(|command| command.env_remove(name)));
    let said = child.env("CRULLER_DUMP", "variants").run().stderr;
    assert!(said.matches("; compiled ").count() >= 2 && said.contains(TRIAL), "{said}");
}

/// For the child, whose standard error is a file.
pub fn has_seen_a_trial() -> bool {
    std::fs::read_to_string("/proc/self/fd/2").unwrap().contains(TRIAL)
}
