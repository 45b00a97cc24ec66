//! The x86-64 micro-architecture levels, and what each can do.

use std::arch::is_x86_feature_detected as has;

use super::Isa;

/// In increasing order.
pub const LEVELS: [Isa; 4] = [SSE2, SSE4, AVX2, AVX512];

const SSE2: Isa = Isa {
    name: "sse2",
    llvm_cpu: "x86-64",
    extras: 0,
    vector_bytes: 16,
    vector_registers: 16,
    has_fma: false,
    has_permute: false,
    has_mask_registers: false,
    has_gather: false,
    has_rsqrt_estimate: false,
    smallest_masked_element: None,
    has_quick_masked_store: false,
};

const SSE4: Isa = Isa { name: "sse4", llvm_cpu: "x86-64-v2", ..SSE2 };

/// On most CPUs its gathers are no faster than loading lane by lane, and on some its masked stores are microcoded.
const AVX2: Isa = Isa {
    name: "avx2",
    llvm_cpu: "x86-64-v3",
    vector_bytes: 32,
    has_fma: true,
    has_permute: true,
    smallest_masked_element: Some(4),
    ..SSE4
};

pub const AVX512: Isa = Isa {
    name: "avx512",
    llvm_cpu: "x86-64-v4",
    vector_bytes: 64,
    vector_registers: 32,
    has_mask_registers: true,
    has_gather: true,
    has_rsqrt_estimate: true,
    smallest_masked_element: Some(1),
    has_quick_masked_store: true,
    ..AVX2
};

pub const TRIPLE: &str = "x86_64-unknown-linux-gnu";

/// LLVM's name for something that AVX-512 code may use beyond its level, and a test for it.
type Extra = (&'static str, fn() -> bool);

const EXTRAS: [Extra; 7] = [
    ("+avx512vbmi", || has!("avx512vbmi")),
    ("+avx512vbmi2", || has!("avx512vbmi2")),
    ("+avx512bitalg", || has!("avx512bitalg")),
    ("+avx512vpopcntdq", || has!("avx512vpopcntdq")),
    ("+avx512vnni", || has!("avx512vnni")),
    ("+gfni", || has!("gfni")),
    ("-prefer-256-bit", || true),
];

/// The best that this CPU has, up to `LEVELS[highest]`.
pub fn detect(highest: usize) -> Isa {
    let level = LEVELS[host_level().min(highest)];
    let extras = EXTRAS.iter().enumerate().filter(|(_, (_, present))| level.name == AVX512.name && present());
    Isa { extras: extras.map(|(bit, _)| 1 << bit).sum(), ..level }
}

pub fn llvm_features(extras: u32) -> String {
    let present = EXTRAS.iter().enumerate().filter(|(bit, _)| extras >> bit & 1 == 1);
    present.map(|(_, (name, _))| *name).collect::<Vec<_>>().join(",")
}

fn host_level() -> usize {
    let sse4 = has!("sse4.2") && has!("sse4.1") && has!("ssse3") && has!("popcnt") && has!("cmpxchg16b");
    let bit_instructions = has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("movbe");
    let avx2 = sse4 && has!("avx2") && has!("fma") && has!("f16c") && bit_instructions;
    let avx512 =
        avx2 && has!("avx512f") && has!("avx512bw") && has!("avx512cd") && has!("avx512dq") && has!("avx512vl");
    usize::from(sse4) + usize::from(avx2) + usize::from(avx512)
}
