//! The x86-64 micro-architecture levels, and what each can do.

use std::arch::x86_64::{__cpuid, _rdtsc};
use std::arch::{asm, is_x86_feature_detected as has};

use super::Isa;

/// In increasing order.
pub const LEVELS: [Isa; 5] = [SSE2, SSE4, AVX2, AVX_VNNI, AVX512];

const SSE2: Isa = Isa {
    name: "sse2",
    llvm_cpu: "x86-64",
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
};

const SSE4: Isa = Isa { name: "sse4", llvm_cpu: "x86-64-v2", ..SSE2 };

/// On some CPUs its masked stores are microcoded.
const AVX2: Isa = Isa {
    name: "avx2",
    llvm_cpu: "x86-64-v3",
    vector_bytes: 32,
    has_fma: true,
    has_permute: true,
    smallest_masked_element: Some(4),
    ..SSE4
};

/// Not a step on the way to AVX-512: some CPUs have that without this.
const AVX_VNNI: Isa = Isa { name: "avxvnni", has_byte_dot_product: true, ..AVX2 };

pub const AVX512: Isa = Isa {
    name: "avx512",
    llvm_cpu: "x86-64-v4",
    vector_bytes: 64,
    vector_registers: 32,
    has_mask_registers: true,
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

/// How quick gathers and scatters are. That differs several times over between CPUs with the same feature flags.
#[derive(Clone, Copy, PartialEq)]
pub enum Gathers {
    /// Slowed by microcode, as that against the Downfall flaw.
    Slow,
    /// AMD's, and those that microcode has slowed less: a gather pays only at 512 bits, and a scatter never.
    Fair,
    /// Intel's.
    Quick,
}

pub const GATHERS: [Gathers; 3] = [Gathers::Slow, Gathers::Fair, Gathers::Quick];

/// The best that this CPU has, up to `LEVELS[highest]`.
pub fn detect(highest: usize, gathers: Option<Gathers>) -> Isa {
    let mut level = LEVELS
        .into_iter()
        .zip(host_levels())
        .take(highest.saturating_add(1))
        .rfind(|row| row.1)
        .map_or(SSE2, |row| row.0);
    level.has_byte_dot_product |= level.name == AVX512.name && has!("avx512vnni");
    let extras = EXTRAS.iter().enumerate().filter(|(_, (_, present))| level.name == AVX512.name && present());
    let gathers = if level.has_permute { gathers.unwrap_or_else(host_gathers) } else { Gathers::Slow };
    with_gathers(Isa { extras: extras.map(|(bit, _)| 1 << bit).sum(), ..level }, gathers)
}

pub const fn with_gathers(isa: Isa, gathers: Gathers) -> Isa {
    let (gather_cycles, scatter_cycles) = match (gathers, isa.has_mask_registers) {
        (Gathers::Slow, _) | (Gathers::Fair, false) => (None, None),
        (Gathers::Fair, true) => (Some(1.4), None),
        (Gathers::Quick, false) => (Some(0.8), None),
        (Gathers::Quick, true) => (Some(0.7), Some(1.0)),
    };
    Isa { gather_cycles, scatter_cycles, has_quick_gather: matches!(gathers, Gathers::Quick), ..isa }
}

pub fn llvm_features(isa: &Isa) -> String {
    let present = EXTRAS.iter().enumerate().filter(|(bit, _)| isa.extras >> bit & 1 == 1).map(|(_, (name, _))| *name);
    let gather = if isa.gather_cycles.is_some() { "+fast-gather" } else { "+prefer-no-gather" };
    let scatter = isa.scatter_cycles.is_none().then_some("+prefer-no-scatter");
    let dot_product = (isa.name == AVX_VNNI.name).then_some("+avxvnni");
    Vec::from_iter(present.chain([gather]).chain(scatter).chain(dot_product)).join(",")
}

/// No flag tells whether microcode has slowed gathers, least of all in a virtual machine, so they are timed. Eight lanes
/// take 4 to 20 cycles on a sound CPU, about 25 on a slowed Ice Lake, and about 50 on older ones. The CPU must have AVX2.
fn host_gathers() -> Gathers {
    const FAIR_CYCLES: u64 = 16;
    const SLOW_CYCLES: u64 = 34;
    const ROUNDS: u64 = 64;
    let table = [0_u32; 8];
    // Each round of the second loop takes 3 cycles, which gives the time-stamp counter's scale.
    let time = |gathers: bool| {
        // SAFETY: the CPU has AVX2, every lane reads the table's first word, and the registers are declared.
        unsafe {
            let start = _rdtsc();
            match gathers {
                true => asm!(
                    "vpxor xmm0, xmm0, xmm0",
                    "2: vpcmpeqd ymm1, ymm1, ymm1",
                    "vpxor xmm2, xmm2, xmm2",
                    "vpgatherdd ymm2, [rsi + ymm0], ymm1",
                    "dec rcx",
                    "jnz 2b",
                    "vzeroupper",
                    "lfence",
                    in("rsi") table.as_ptr(),
                    inout("rcx") ROUNDS => _,
                    clobber_abi("C"),
                ),
                false => {
                    asm!("2: imul {x}, {x}", "dec {left}", "jnz 2b", "lfence", x = inout(reg) 3_u64 => _, left = inout(reg) 4 * ROUNDS => _)
                }
            }
            _rdtsc().wrapping_sub(start)
        }
    };
    let cycles = || time(true) * 12 / (0..2).map(|_| time(false)).min().unwrap_or(0).max(1);
    let is_intel = __cpuid(0).ebx == u32::from_le_bytes(*b"Genu");
    // The vector units may take some tens of microseconds to wake.
    let (mut least, enough) = (u64::MAX, if is_intel { FAIR_CYCLES } else { SLOW_CYCLES });
    for _ in 0..64 {
        least = least.min(cycles());
        if least < enough {
            break;
        }
    }
    match least {
        ..FAIR_CYCLES if is_intel => Gathers::Quick,
        ..SLOW_CYCLES => Gathers::Fair,
        _ => Gathers::Slow,
    }
}

/// Which of `LEVELS` this CPU has.
fn host_levels() -> [bool; LEVELS.len()] {
    let sse4 = has!("sse4.2") && has!("sse4.1") && has!("ssse3") && has!("popcnt") && has!("cmpxchg16b");
    let bit_instructions = has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("movbe");
    let avx2 = sse4 && has!("avx2") && has!("fma") && has!("f16c") && bit_instructions;
    let avx512 =
        avx2 && has!("avx512f") && has!("avx512bw") && has!("avx512cd") && has!("avx512dq") && has!("avx512vl");
    [true, sse4, avx2, avx2 && has!("avxvnni"), avx512]
}
