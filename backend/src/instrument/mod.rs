//! The slot for passes that instrument a whole Unit, such as checks and timestamps.
//!
//! They run when a program is loaded on a device, ahead of that target's own passes. So every target gets the same
//! instrumented code, and a program's binary never holds any.

mod check;
mod profile;

use std::sync::Arc;

pub use self::check::ADD_CHECKS;
pub use self::profile::PROFILE_LINES;
use crate::cache::Key;
use crate::unit::Unit;
use crate::{Dump, Pass, runner};

/// Gives the instrumented Unit, and a key for the disk cache that is derived from the plain Unit's `key`.
pub(crate) fn apply(passes: &[Pass<Unit>], unit: &Arc<Unit>, key: Key, dump: &Dump) -> (Arc<Unit>, Key) {
    if passes.is_empty() {
        return (Arc::clone(unit), key);
    }
    let mut unit = Unit::clone(unit);
    runner::run(passes, &mut unit, dump, Some(&"the program"));
    let names = Vec::from_iter(passes.iter().map(|pass| pass.name));
    (Arc::new(unit), Key::builder("instrumented").value(&(key, names)).finish())
}
