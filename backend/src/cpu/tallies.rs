//! Tallies: buffers that a kernel only adds to, atomically, and never reads.
//!
//! Threads that count into one histogram pass its cache lines back and forth. Nothing in the kernel can see the order
//! of the additions, so each thread counts in a private copy of the buffer's start, and adds that in when it is done.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::addresses::is_access;
use super::compile::Prepared;
use crate::gen_ir::origin::Origin;
use crate::gen_ir::{AtomicOp, Op, Ordering, Scope, Space};

/// The size of a private copy.
pub const TALLY_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Tally {
    /// The offset of the buffer argument.
    pub arg: u32,
    pub counter_bytes: u32,
}

/// `functions` has the kernel last.
pub fn find_tallies(functions: &[Prepared]) -> Vec<Tally> {
    let mut sizes: FxHashMap<u32, Option<u32>> = FxHashMap::default();
    for Prepared { function, analysis, .. } in functions {
        let mut used = vec![false; function.value_count()];
        function.uses().for_each(|value| used[value.index()] = true);
        for inst in function.insts() {
            // Either of these could announce the counts to another work-item.
            if matches!(inst.op, Op::Fence(Scope::System) | Op::Atomic(_, Ordering::Sequential)) {
                return Vec::new();
            }
            // `%s` reads memory too.
            let may_read = |&arg| matches!(function.ty(arg).space(), Some(Space::Global | Space::Generic));
            if matches!(inst.op, Op::Printf { .. }) && inst.args.iter().any(may_read) {
                return Vec::new();
            }
            let Some(&pointer) = inst.args.first().filter(|_| is_access(inst.op)) else { continue };
            match analysis.origins[pointer.index()] {
                Origin::Buffer(arg) => {
                    let counts = matches!(inst.op, Op::Atomic(AtomicOp::Add | AtomicOp::Sub, _))
                        && !used[inst.results[0].index()];
                    let size = counts.then(|| function.ty(inst.args[1]).bytes());
                    sizes.entry(arg).and_modify(|known| *known = known.filter(|_| *known == size)).or_insert(size);
                }
                Origin::Unknown if function.ty(pointer).space() != Some(Space::Private) => return Vec::new(),
                _ => {}
            }
        }
    }
    let mut tallies: Vec<Tally> =
        sizes.into_iter().filter_map(|(arg, size)| Some(Tally { arg, counter_bytes: size? })).collect();
    tallies.sort_by_key(|tally| tally.arg);
    tallies
}

impl Tally {
    /// Adds a private copy to its buffer.
    ///
    /// # Safety
    /// `args` are the pushed constants of the launch that counted in `copy`, and their buffers are alive.
    pub unsafe fn add_in(self, copy: &[u8], args: *const u8) {
        // SAFETY: the argument is a pointer.
        let buffer = unsafe { args.add(self.arg as usize).cast::<*mut u8>().read_unaligned() };
        let words = copy.as_chunks().0.iter().map(|&bytes| u64::from_ne_bytes(bytes));
        for (offset, word) in (0..).step_by(8).zip(words).filter(|&(_, word)| word != 0) {
            if self.counter_bytes == 8 {
                // SAFETY: the count is not zero, so the kernel has added to this very counter.
                unsafe { AtomicU64::from_ptr(buffer.add(offset).cast()) }.fetch_add(word, Relaxed);
                continue;
            }
            for (offset, count) in
                [(offset, word as u32), (offset + 4, (word >> 32) as u32)].into_iter().filter(|&(_, count)| count != 0)
            {
                // SAFETY: as above.
                unsafe { AtomicU32::from_ptr(buffer.add(offset).cast()) }.fetch_add(count, Relaxed);
            }
        }
    }
}
