//! Runs a function with `CRULLER_CHECK` set, and reads what the checks report.

use crate::Child;

impl Child {
    /// The first line of each finding of these checks, without `cruller: `. The child must succeed.
    #[track_caller]
    pub fn findings(self, checks: &str) -> Vec<String> {
        let exit = self.env("CRULLER_CHECK", checks).run();
        exit.stderr.lines().filter_map(|line| line.strip_prefix("cruller: ")).map(str::to_owned).collect()
    }
}

/// With all checks on, the function must have just these findings, each given as a part of its first line.
#[track_caller]
pub fn assert_finds(function: fn(), parts: &[&str]) {
    let found = Child::new(function).findings("1");
    let agree = found.len() == parts.len() && found.iter().zip(parts).all(|(line, part)| line.contains(part));
    assert!(agree, "found {found:#?}, and expected {parts:#?}");
}
