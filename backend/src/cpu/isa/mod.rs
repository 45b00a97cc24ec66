//! What the CPU can do, and what that costs. Passes, the code generator and the cost model ask this, and never which
//! instruction set it is.

pub mod x86;

use serde::Serialize;

use crate::Error;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Isa {
    /// As `CRULLER_CPU` names it.
    pub name: &'static str,
    pub llvm_cpu: &'static str,
    /// A bit for each further feature that only LLVM needs to know of.
    extras: u32,

    pub vector_bytes: u32,
    pub vector_registers: u32,
    pub has_fma: bool,
    /// Whether one instruction picks 32-bit lanes by a vector of indices.
    pub has_permute: bool,
    /// Whether comparisons give one bit for each lane, in registers of their own.
    pub has_mask_registers: bool,
    /// The cycles for one lane of a gather instruction, and of a scatter, where that beats going lane by lane.
    pub gather_cycles: Option<f32>,
    pub scatter_cycles: Option<f32>,
    /// Whether a gather pays with few lanes too. If not, it needs a full register of 32-bit ones.
    pub has_quick_gather: bool,
    /// Whether it estimates `1 / sqrt(x)` to 14 bits.
    pub has_rsqrt_estimate: bool,
    /// Whether one instruction gives the dot product of four unsigned bytes and four signed ones, in each 32-bit lane.
    pub has_byte_dot_product: bool,
    /// The bytes in the smallest lanes of which one instruction loads or stores a chosen few.
    smallest_masked_element: Option<u32>,
    /// Whether such a store costs no more than a plain one.
    pub has_quick_masked_store: bool,
}

impl Isa {
    /// What this CPU has, up to the level that `cap` names. `gathers` overrides what is found of their speed.
    pub fn detect(cap: Option<&str>, gathers: Option<&str>) -> Result<Isa, Error> {
        let level = |name| choice("CRULLER_CPU", name, x86::LEVELS.map(|level| level.name));
        let speed = |name| choice("CRULLER_GATHERS", name, ["slow", "fair", "quick"]);
        let gathers = gathers.map(speed).transpose()?.map(|index| x86::GATHERS[index]);
        Ok(x86::detect(cap.map_or(Ok(usize::MAX), level)?, gathers))
    }

    pub fn llvm_triple(&self) -> &'static str {
        x86::TRIPLE
    }

    pub fn llvm_features(&self) -> String {
        x86::llvm_features(self)
    }

    /// The features for code that LLVM vectorises itself, if they differ. It takes every gather for a quick one.
    pub fn llvm_features_for_one_lane(&self) -> Option<String> {
        let is_misled = self.gather_cycles.is_some() && !self.has_quick_gather;
        is_misled.then(|| Isa { gather_cycles: None, ..*self }.llvm_features())
    }

    /// The largest table in which permutations find a lane's element sooner than a gather does.
    pub fn table_bytes(&self) -> u32 {
        self.vector_bytes * if self.has_mask_registers && !self.has_quick_gather { 16 } else { 4 }
    }

    /// The number of 32-bit lanes in a register.
    pub fn native_width(&self) -> u32 {
        self.vector_bytes / 4
    }

    pub fn has_masked_access(&self, element_bytes: u32) -> bool {
        self.smallest_masked_element.is_some_and(|smallest| element_bytes >= smallest)
    }

    /// The cycles that one vector instruction occupies the CPU for, at a SIMD width. Some CPUs run a 512-bit
    /// instruction as two halves, and the others have fewer ports for it.
    pub fn vector_op_cycles(&self, width: u32) -> f32 {
        if self.vector_bytes.min(4 * width) > 32 { 0.7 } else { 0.4 }
    }
}

/// The index of a variable's value among those that it may have.
fn choice<const N: usize>(variable: &str, value: &str, known: [&str; N]) -> Result<usize, Error> {
    known.iter().position(|&name| name == value).ok_or_else(|| {
        Error::Invalid(format!(
            "{variable} is '{value}', but it must be {} or {}",
            known[..N - 1].join(", "),
            known[N - 1]
        ))
    })
}
