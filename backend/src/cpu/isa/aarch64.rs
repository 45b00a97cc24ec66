//! AArch64's levels, and what each can do. All have NEON, which has no masked accesses and no gathers.

use std::arch::{asm, is_aarch64_feature_detected as has};

use super::{Extra, Gathers, Isa};

/// In increasing order.
pub const LEVELS: [Isa; 2] = [NEON, DOT_PRODUCT];

const NEON: Isa = Isa {
    name: "neon",
    llvm_cpu: "generic",
    vector_registers: 32,
    has_fma: true,
    has_permute: true,
    has_rsqrt_estimate: true,
    ..Isa::PLAIN
};

/// Armv8.2 with the dot products, as in the Cortex-A55, the Neoverse N1 and all later cores.
const DOT_PRODUCT: Isa = Isa { name: "dotprod", has_byte_dot_product: true, ..NEON };

pub const TRIPLE: &str = "aarch64-unknown-linux-gnu";
pub const ELF_MACHINE: u16 = libc::EM_AARCH64;

/// Arithmetic in half precision, atomics with no retry loop, and SHA-3's three-way XOR and rotation.
pub(super) const EXTRAS: [Extra; 3] =
    [("+fullfp16", || has!("fp16")), ("+lse", || has!("lse")), ("+sha3", || has!("sha3"))];

/// A level, with what else this CPU has.
pub(super) fn refine(level: Isa, _: Option<Gathers>) -> Isa {
    if level.name == DOT_PRODUCT.name { level.with_extras() } else { level }
}

pub(super) fn llvm_features(isa: &Isa) -> impl Iterator<Item = &'static str> {
    isa.has_byte_dot_product.then_some("+dotprod").into_iter()
}

/// Call this before code that another thread may have loaded. LLVM has flushed the instruction caches of all cores, but
/// only a core itself can drop what it has fetched already.
pub fn see_new_code() {
    // SAFETY: a barrier changes no register or memory.
    unsafe { asm!("isb", options(nostack, preserves_flags)) };
}

/// Which of `LEVELS` this CPU has.
pub(super) fn present_levels() -> [bool; LEVELS.len()] {
    [true, has!("dotprod")]
}
