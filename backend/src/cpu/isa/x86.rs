//! The x86-64 micro-architecture levels, and what each can do.

use std::arch::x86_64::{__cpuid, _rdtsc};
use std::arch::{asm, is_x86_feature_detected as has};

use super::{Extra, Gathers, Isa};

/// In increasing order.
pub const LEVELS: [Isa; 5] = [SSE2, SSE4, AVX2, AVX_VNNI, AVX512];

const SSE2: Isa = Isa { name: "sse2", llvm_cpu: "x86-64", ..Isa::PLAIN };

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

const AVX512: Isa = Isa { name: "avx512", llvm_cpu: "x86-64-v4", ..Isa::WIDEST };

pub const TRIPLE: &str = "x86_64-unknown-linux-gnu";
pub const ELF_MACHINE: u16 = libc::EM_X86_64;

/// For AVX-512.
pub(super) const EXTRAS: [Extra; 7] = [
    ("+avx512vbmi", || has!("avx512vbmi")),
    ("+avx512vbmi2", || has!("avx512vbmi2")),
    ("+avx512bitalg", || has!("avx512bitalg")),
    ("+avx512vpopcntdq", || has!("avx512vpopcntdq")),
    ("+avx512vnni", || has!("avx512vnni")),
    ("+gfni", || has!("gfni")),
    ("-prefer-256-bit", || true),
];

/// A level, with what else this CPU has.
pub(super) fn refine(mut level: Isa, gathers: Option<Gathers>) -> Isa {
    if level.name == AVX512.name {
        level = Isa { has_byte_dot_product: has!("avx512vnni"), ..level.with_extras() };
    }
    level.has_slow_masked_streams = is_zen_5_or_later();
    level.with_gathers(if level.has_permute { gathers.unwrap_or_else(host_gathers) } else { Gathers::Slow })
}

/// Takes the start of the maker's name.
fn is_made_by(maker: &[u8; 4]) -> bool {
    __cpuid(0).ebx == u32::from_le_bytes(*maker)
}

fn is_zen_5_or_later() -> bool {
    let signature = __cpuid(1).eax;
    is_made_by(b"Auth") && (signature >> 8 & 0xf) + (signature >> 20 & 0xff) >= 0x1a
}

pub(super) fn llvm_features(isa: &Isa) -> impl Iterator<Item = &'static str> {
    let gather = if isa.gather_cycles.is_some() { "+fast-gather" } else { "+prefer-no-gather" };
    let scatter = isa.scatter_cycles.is_none().then_some("+prefer-no-scatter");
    [Some(gather), scatter, (isa.name == AVX_VNNI.name).then_some("+avxvnni")].into_iter().flatten()
}

/// Instruction fetch is coherent with the stores of all cores, so there is nothing to do.
pub fn see_new_code() {}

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
    let is_intel = is_made_by(b"Genu");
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
pub(super) fn present_levels() -> [bool; LEVELS.len()] {
    let sse4 = has!("sse4.2") && has!("sse4.1") && has!("ssse3") && has!("popcnt") && has!("cmpxchg16b");
    let bit_instructions = has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("movbe");
    let avx2 = sse4 && has!("avx2") && has!("fma") && has!("f16c") && bit_instructions;
    let avx512 =
        avx2 && has!("avx512f") && has!("avx512bw") && has!("avx512cd") && has!("avx512dq") && has!("avx512vl");
    [true, sse4, avx2, avx2 && has!("avxvnni"), avx512]
}
