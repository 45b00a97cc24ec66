//! Tallies: buffers that a kernel only adds to, atomically, and never reads.
//!
//! Threads that count into one histogram pass its cache lines back and forth. Nothing in the kernel can see the order
//! of the additions, so each thread counts in a private copy of the buffer's start, and adds that in when it is done.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Analysis;
use crate::gen_ir::analysis::origin::Origin;
use crate::gen_ir::{AtomicOp, Function, Op, Space};

/// The size of a private copy.
pub const TALLY_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// The offset of the buffer argument.
    pub arg: u32,
    pub counter_bytes: u32,
}

pub fn find_tallies<'a>(functions: impl Iterator<Item = (&'a Function, &'a Analysis)>) -> Vec<Tally> {
    let mut sizes: FxHashMap<u32, Option<u32>> = FxHashMap::default();
    for (function, analysis) in functions {
        let mut used = vec![false; function.value_count()];
        function.uses().for_each(|value| used[value.index()] = true);
        for inst in function.insts() {
            if inst.op.effects().publishes {
                return Vec::new();
            }
            // `%s` reads memory too.
            let may_read = |&arg| matches!(function.ty(arg).space(), Some(Space::Global | Space::Generic));
            if matches!(inst.op, Op::Printf { .. }) && inst.args.iter().any(may_read) {
                return Vec::new();
            }
            let Some(&pointer) = inst.args.first().filter(|_| inst.op.effects().accesses) else { continue };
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
