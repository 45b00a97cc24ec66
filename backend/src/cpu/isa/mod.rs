//! What the CPU can do, and what that costs. Passes, the code generator and the cost model ask this, and never which
//! instruction set it is.

#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
#[cfg_attr(target_arch = "x86_64", path = "x86.rs")]
pub mod host;

use serde::Serialize;

use crate::Error;

/// LLVM's name for something that code may use beyond its level, and a test for it.
type Extra = (&'static str, fn() -> bool);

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
    /// Whether one instruction gives the dot product of four bytes and four others, in each 32-bit lane.
    pub has_byte_dot_product: bool,
    /// The bytes in the smallest lanes of which one instruction loads or stores a chosen few.
    smallest_masked_element: Option<u32>,
    /// Whether such a store costs no more than a plain one.
    pub has_quick_masked_store: bool,
    /// Whether a stream of masked loads waits for memory, where one of plain loads is fetched ahead.
    pub has_slow_masked_streams: bool,
}

/// How quick gathers and scatters are. That differs several times over between CPUs with the same feature flags.
#[derive(Clone, Copy, PartialEq)]
pub enum Gathers {
    /// Absent, or slowed by microcode, as that against the Downfall flaw.
    Slow,
    /// AMD's, and those that microcode has slowed less: a gather pays only at 512 bits, and a scatter never.
    Fair,
    /// Intel's.
    Quick,
}

impl Isa {
    /// Vectors of 128 bits, and nothing more.
    const PLAIN: Isa = Isa {
        name: "",
        llvm_cpu: "",
        extras: 0,
        vector_bytes: 16,
        vector_registers: 16,
        has_fma: false,
        has_permute: false,
        has_mask_registers: false,
        gather_cycles: None,
        scatter_cycles: None,
        has_quick_gather: false,
        has_rsqrt_estimate: false,
        has_byte_dot_product: false,
        smallest_masked_element: None,
        has_quick_masked_store: false,
        has_slow_masked_streams: false,
    };

    /// Vectors of 512 bits with mask registers. The file tests take this on every host.
    pub const WIDEST: Isa = Isa {
        vector_bytes: 64,
        vector_registers: 32,
        has_fma: true,
        has_permute: true,
        has_mask_registers: true,
        has_rsqrt_estimate: true,
        smallest_masked_element: Some(1),
        has_quick_masked_store: true,
        ..Isa::PLAIN
    };

    /// What this CPU has, up to the level that `cap` names. `gathers` overrides what is found of their speed.
    pub fn detect(cap: Option<&str>, gathers: Option<&str>) -> Result<Isa, Error> {
        let level = |name| choice("CRULLER_CPU", name, host::LEVELS.map(|level| level.name));
        let speed = |name| choice("CRULLER_GATHERS", name, ["slow", "fair", "quick"]);
        let gathers =
            gathers.map(speed).transpose()?.map(|index| [Gathers::Slow, Gathers::Fair, Gathers::Quick][index]);
        let levels = host::LEVELS.into_iter().zip(host::present_levels());
        let best = levels.take(cap.map_or(Ok(host::LEVELS.len() - 1), level)? + 1).rfind(|row| row.1);
        Ok(host::refine(best.map_or(host::LEVELS[0], |row| row.0), gathers))
    }

    pub const fn with_gathers(self, gathers: Gathers) -> Isa {
        let (gather_cycles, scatter_cycles) = match (gathers, self.has_mask_registers) {
            (Gathers::Slow, _) | (Gathers::Fair, false) => (None, None),
            (Gathers::Fair, true) => (Some(1.4), None),
            (Gathers::Quick, false) => (Some(0.8), None),
            (Gathers::Quick, true) => (Some(0.7), Some(1.0)),
        };
        Isa { gather_cycles, scatter_cycles, has_quick_gather: matches!(gathers, Gathers::Quick), ..self }
    }

    /// The same, with those of `host::EXTRAS` that this CPU has.
    fn with_extras(self) -> Isa {
        let present = host::EXTRAS.iter().enumerate().filter(|(_, (_, is_present))| is_present());
        Isa { extras: present.map(|(bit, _)| 1 << bit).sum(), ..self }
    }

    pub fn llvm_triple(&self) -> &'static str {
        host::TRIPLE
    }

    pub fn llvm_features(&self) -> String {
        let extras = host::EXTRAS.iter().enumerate().filter(|(bit, _)| self.extras >> bit & 1 == 1);
        Vec::from_iter(extras.map(|(_, (name, _))| *name).chain(host::llvm_features(self))).join(",")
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

    /// The cycles that one vector instruction occupies the CPU for, on this many 32-bit words. Some CPUs run a 512-bit
    /// instruction as two halves, and the others have fewer ports for it.
    pub fn vector_op_cycles(&self, words: u32) -> f32 {
        if self.vector_bytes.min(4 * words) > 32 { 0.7 } else { 0.4 }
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
