//! The instruction set that code is compiled for, chosen from the CPU's feature flags.

use std::arch::is_x86_feature_detected as has;

use serde::Serialize;

/// The x86-64 micro-architecture levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Level {
    Sse2,
    Sse4,
    Avx2,
    Avx512,
}

const LEVELS: [(Level, &str, &str); 4] = [
    (Level::Sse2, "sse2", "x86-64"),
    (Level::Sse4, "sse4", "x86-64-v2"),
    (Level::Avx2, "avx2", "x86-64-v3"),
    (Level::Avx512, "avx512", "x86-64-v4"),
];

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

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Isa {
    level: Level,
    extras: [bool; EXTRAS.len()],
}

impl Isa {
    pub const AVX512: Isa = Isa { level: Level::Avx512, extras: [false; EXTRAS.len()] };

    /// What this CPU has, up to the level that `cap` names.
    pub fn detect(cap: Option<&str>) -> Result<Isa, String> {
        let named = |name| {
            let found = LEVELS.iter().find(|(_, known, _)| *known == name).map(|(level, ..)| *level);
            found.ok_or_else(|| format!("CRULLER_CPU is '{name}', but it must be sse2, sse4, avx2 or avx512"))
        };
        let level = host_level().min(cap.map_or(Ok(Level::Avx512), named)?);
        Ok(Isa { level, extras: EXTRAS.map(|(_, present)| level == Level::Avx512 && present()) })
    }

    pub fn llvm_features(&self) -> String {
        let present = EXTRAS.iter().zip(self.extras).filter(|(_, present)| *present);
        present.map(|((name, _), _)| *name).collect::<Vec<_>>().join(",")
    }

    pub fn name(&self) -> &'static str {
        LEVELS[self.level as usize].1
    }

    pub fn llvm_cpu(&self) -> &'static str {
        LEVELS[self.level as usize].2
    }

    pub fn has_avx512(&self) -> bool {
        self.level == Level::Avx512
    }

    pub fn has_avx2(&self) -> bool {
        self.level >= Level::Avx2
    }

    pub fn vector_bytes(&self) -> u32 {
        match self.level {
            Level::Avx512 => 64,
            Level::Avx2 => 32,
            Level::Sse4 | Level::Sse2 => 16,
        }
    }

    /// The number of 32-bit lanes in a register.
    pub fn native_width(&self) -> u32 {
        self.vector_bytes() / 4
    }

    pub fn vector_registers(&self) -> u32 {
        if self.has_avx512() { 32 } else { 16 }
    }

    /// Whether one instruction loads or stores chosen lanes of this size.
    pub fn has_masked_access(&self, element_bytes: u32) -> bool {
        self.has_avx512() || self.has_avx2() && element_bytes >= 4
    }
}

fn host_level() -> Level {
    let sse4 = has!("sse4.2") && has!("sse4.1") && has!("ssse3") && has!("popcnt") && has!("cmpxchg16b");
    let bit_instructions = has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("movbe");
    let avx2 = sse4 && has!("avx2") && has!("fma") && has!("f16c") && bit_instructions;
    let avx512 =
        avx2 && has!("avx512f") && has!("avx512bw") && has!("avx512cd") && has!("avx512dq") && has!("avx512vl");
    LEVELS[usize::from(sse4) + usize::from(avx2) + usize::from(avx512)].0
}
