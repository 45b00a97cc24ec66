//! The interface between the host and a kernel's native code.

use crate::records::printf::Sink;
use crate::records::profile::Counters;
use crate::unit::{Kernel, Unit};

/// Runs `count` work-groups, or tiles, that follow one another along the variant's run axis.
pub type Entry = unsafe extern "C" fn(dispatch: *const Dispatch, args: *const u8);

/// Declares the functions that LLVM calls where the CPU lacks an instruction, and lists their addresses.
macro_rules! support_functions {
    ($($name:ident)*) => {{
        #[allow(clashing_extern_declarations, reason = "only their addresses are taken")]
        unsafe extern "C" { $(fn $name();)* }
        [$((concat!(stringify!($name), "\0"), $name as unsafe extern "C" fn() as usize)),*]
    }};
}

/// Their names, each with a zero byte after it, and their addresses.
pub fn support_functions() -> impl Iterator<Item = (&'static str, usize)> {
    #[cfg(target_arch = "aarch64")]
    let all = support_functions!(memcpy memmove memset);
    #[cfg(target_arch = "x86_64")]
    let all = support_functions!(
        memcpy memmove memset fma fmaf floor floorf ceil ceilf trunc truncf rint rintf fmin fminf fmax fmaxf
        __extendhfsf2 __truncsfhf2 __truncdfhf2
    );
    all.into_iter()
}

/// The symbol of a kernel's entry. It is the kernel's own name only where debuggers are told of it.
pub fn entry_name<'a>(unit: &Unit, kernel: &'a Kernel) -> &'a str {
    let is_free = || support_functions().all(|(name, _)| name.trim_end_matches('\0') != kernel.name);
    let is_plain = || kernel.name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    if unit.source.is_debugged && is_free() && is_plain() { &kernel.name } else { "kernel" }
}

/// What one call of the entry is to do. It does not change during the call.
#[repr(C)]
pub struct Dispatch<'a> {
    pub range: Range,
    /// The first group's id, the global id of its first item, and the size of each group.
    pub group: [u64; 3],
    pub origin: [u64; 3],
    pub extent: [u64; 3],
    pub count: u64,

    pub data: *const u8,
    pub local: *mut u8,
    pub local_bytes: u64,
    /// Each SIMD thread's slots, and all of private memory's size.
    pub private: *mut u8,
    pub private_bytes: u64,
    /// What each SIMD thread saves at barriers.
    pub contexts: *mut u8,
    pub tallies: *mut u8,
    /// What the probes of a sample write.
    pub counters: *mut Counters,
    pub stopwatch: *mut Stopwatch,
    /// Not 0 if no other thread updates the buffer arguments atomically.
    pub is_alone: u64,

    pub sink: *mut &'a mut dyn Sink,
    /// `Sink::progress`.
    pub progress: *mut u32,
    pub reserve: unsafe extern "C" fn(*mut &mut dyn Sink, u64) -> *mut u8,
    pub commit: unsafe extern "C" fn(*mut &mut dyn Sink),
    pub end_phase: unsafe extern "C" fn(*mut &mut dyn Sink),
}

/// The section that is being timed, and the clock at its start.
#[repr(C)]
#[derive(Default)]
pub struct Stopwatch {
    pub section: u64,
    pub since: u64,
}

/// The NDRange, as the special registers give it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Range {
    pub global: [u64; 3],
    pub offset: [u64; 3],
    pub enqueued: [u64; 3],
    pub groups: [u64; 3],
    pub dimensions: u64,
}

/// # Safety
/// `sink` must be the running dispatch's.
pub unsafe extern "C" fn reserve(sink: *mut &mut dyn Sink, bytes: u64) -> *mut u8 {
    // SAFETY: `Plan::run` borrows the sink for the whole call, and only this thread uses it.
    unsafe { (**sink).reserve(bytes as usize) }
}

/// # Safety
/// As for `reserve`.
pub unsafe extern "C" fn commit(sink: *mut &mut dyn Sink) {
    // SAFETY: as in `reserve`.
    unsafe { (**sink).commit() }
}

/// # Safety
/// As for `reserve`.
pub unsafe extern "C" fn end_phase(sink: *mut &mut dyn Sink) {
    // SAFETY: as in `reserve`.
    unsafe { (**sink).end_phase() }
}

/// Unused bytes around local and private memory. Code may read whole vectors there, and write them back unchanged.
pub const PADDING: u64 = 16 << 10;
