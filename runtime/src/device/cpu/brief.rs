//! Briefs: launches that are too short to share, planned once so that a replay runs many of them in one go.

use cruller_backend::cpu::Plan;

use super::workspace::{self, Needs};
use crate::plain::error::Result;
use crate::process::DefaultFloatMode;

pub struct Brief {
    /// For the whole launch. It does not print.
    pub(super) plan: Plan,
    pub(super) flushes_denormals: bool,
    /// Whether it is short for all data. Otherwise only its number of items is small, and its time must be measured.
    pub is_certain: bool,
}

impl Brief {
    pub fn needs(&self) -> Needs {
        Needs { stack_bytes: self.plan.stack_bytes(), scratch_bytes: self.plan.scratch_bytes() }
    }
}

/// Runs briefs on this thread, each with its pushed constants, in one workspace.
///
/// # Safety
/// As for `Module::run`, for the invocation that each brief was made from. `needs` must cover those of each.
pub unsafe fn run_briefs<'a>(needs: Needs, mut briefs: impl Iterator<Item = (&'a Brief, &'a [u8])>) -> Result {
    workspace::enter(needs, |scratch| {
        for (Brief { plan, flushes_denormals, .. }, args) in &mut briefs {
            let _mode = flushes_denormals.then(DefaultFloatMode::flushing);
            // SAFETY: the caller vouches for the arguments, and the scratch memory is this thread's.
            unsafe { plan.run(0..plan.tasks(), args.as_ptr(), scratch, None) };
        }
        Ok(())
    })
}
