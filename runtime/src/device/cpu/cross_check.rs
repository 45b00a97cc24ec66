//! `CRULLER_CROSS_CHECK=1`: each launch first runs at width 1 on copies of its memory, and the results are compared.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use cruller_backend::unit::{Arg, ArgKind, Kernel};
use cruller_sync::{LazyLock, Mutex};

use crate::device::Invocation;
use crate::device::host_memory::{HostMemory, PAGE};
use crate::plain::error::Result;
use crate::process::{PerProcess, tell};

#[derive(Default)]
struct Totals {
    agreed: AtomicU64,
    differed: AtomicU64,
    left_out: AtomicU64,
    /// The kernels that have been reported, each with what about it.
    reported: Mutex<BTreeSet<(String, String)>>,
}

static TOTALS: PerProcess<Totals> = PerProcess::new();

pub fn is_on() -> bool {
    extern "C" fn sum_up() {
        let Totals { agreed, differed, left_out, .. } = TOTALS.get();
        let [agreed, differed, left_out] = [agreed, differed, left_out].map(|count| count.load(Relaxed));
        tell(&format!("cruller: cross-check: launches: {agreed} agreed, {differed} differed, {left_out} left out\n"));
    }
    static IS_ON: LazyLock<bool> = LazyLock::new(|| {
        let is_on = std::env::var_os("CRULLER_CROSS_CHECK").is_some_and(|value| value == "1");
        if is_on {
            // SAFETY: the handler is never unloaded.
            unsafe { libc::atexit(sum_up) };
        }
        is_on
    });
    *IS_ON
}

fn report_once(kernel: &Kernel, subject: &str, text: &str) {
    if TOTALS.get().reported.lock().insert((kernel.name.clone(), subject.to_owned())) {
        tell(&format!("cruller: cross-check: kernel '{}' {text}\n", kernel.name));
    }
}

pub fn leave_out(kernel: &Kernel, reason: &str) {
    TOTALS.get().left_out.fetch_add(1, Relaxed);
    report_once(kernel, "", &format!("is left out: {reason}"));
}

/// Copies of a launch's memory. Ranges that overlap share one, and each keeps its place in a page.
pub struct Copies(Vec<(Range<u64>, HostMemory)>);

impl Copies {
    /// # Safety
    /// The ranges must be readable.
    pub unsafe fn of(ranges: impl Iterator<Item = Range<u64>>) -> Result<Copies> {
        let mut ranges = Vec::from_iter(ranges);
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|next, merged| {
            let overlaps = next.start <= merged.end;
            merged.end = if overlaps { merged.end.max(next.end) } else { merged.end };
            overlaps
        });
        let room =
            |range: Range<u64>| Ok((range.clone(), HostMemory::new((range.end - range.start) as usize + PAGE, PAGE)?));
        let copies = Copies(ranges.into_iter().map(room).collect::<Result<_>>()?);
        for (range, _) in &copies.0 {
            let (from, to) = (range.start as *const u8, copies.address(range.start) as *mut u8);
            // SAFETY: the caller vouches for the original, and the copy has room for it at any place in a page.
            unsafe { to.copy_from_nonoverlapping(from, (range.end - range.start) as usize) };
        }
        Ok(copies)
    }

    /// Where the copy of an address is. Null stays null.
    pub fn address(&self, original: u64) -> u64 {
        let holder = self.0.iter().find(|(range, _)| (range.start..=range.end).contains(&original));
        holder.map_or(original, |(range, copy)| {
            copy.address() as u64 + range.start % PAGE as u64 + original - range.start
        })
    }

    /// The pushed constants, pointing at the copies.
    pub fn arguments(&self, kernel: &Kernel, originals: &[u8]) -> Result<HostMemory> {
        let memory = HostMemory::new(originals.len(), 1)?;
        // SAFETY: the memory is new, and of this size.
        let bytes = unsafe { std::slice::from_raw_parts_mut(memory.address() as *mut u8, originals.len()) };
        bytes.copy_from_slice(originals);
        for (arg, address) in pointers(kernel, originals) {
            bytes[arg.offset as usize..][..8].copy_from_slice(&self.address(address).to_ne_bytes());
        }
        Ok(memory)
    }

    /// Reports each argument whose memory differs from its copy, and the same for the program's `variables`.
    ///
    /// # Safety
    /// These must be the copies of the invocation's buffers and of `variables`, which must be readable.
    pub unsafe fn compare(&self, kernel: &Kernel, invocation: &Invocation, variables: Range<u64>) {
        let object_of = |(arg, address): (&Arg, u64)| {
            let end =
                invocation.buffers.iter().filter(|range| range.contains(&address)).map(|range| range.end).max()?;
            Some((format!("'{}'", arg.name), Element::of(&arg.type_name), address..end))
        };
        let variables = ("the program's variables".to_owned(), Element::Byte, variables);
        let mut agrees = true;
        for (name, element, range) in pointers(kernel, invocation.args).filter_map(object_of).chain([variables]) {
            // SAFETY: the caller's promise.
            let [actual, expected] = [range.start, self.address(range.start)].map(|start| unsafe {
                std::slice::from_raw_parts(start as *const u8, (range.end - range.start) as usize)
            });
            if let Some(difference) = element.difference(actual, expected) {
                agrees = false;
                report_once(kernel, &name, &format!("({}) differs in {name}: {difference}", invocation.range));
            }
        }
        if agrees { &TOTALS.get().agreed } else { &TOTALS.get().differed }.fetch_add(1, Relaxed);
    }
}

/// The buffer, image and pipe arguments, with their addresses.
fn pointers<'a>(kernel: &'a Kernel, args: &'a [u8]) -> impl Iterator<Item = (&'a Arg, u64)> {
    let in_memory =
        kernel.args.iter().filter(|arg| matches!(arg.kind, ArgKind::Buffer(_) | ArgKind::Image(..) | ArgKind::Pipe(_)));
    in_memory.filter_map(|arg| Some((arg, u64::from_ne_bytes(*args[arg.offset as usize..].first_chunk()?))))
}

/// What memory is compared as. Which NaN an operation gives depends on its instruction, so all count as the same.
#[derive(Clone, Copy)]
enum Element {
    Byte,
    /// Its size, and the bits of its infinity.
    Float(usize, u64),
}

impl Element {
    fn of(type_name: &str) -> Element {
        match type_name.trim_end_matches(|letter: char| letter == '*' || letter.is_ascii_digit()) {
            "half" => Element::Float(2, 0x7c00),
            "float" => Element::Float(4, f32::INFINITY.to_bits().into()),
            "double" => Element::Float(8, f64::INFINITY.to_bits()),
            _ => Element::Byte,
        }
    }

    fn difference(self, actual: &[u8], expected: &[u8]) -> Option<String> {
        if actual == expected {
            return None;
        }
        let (size, infinity) = if let Element::Float(size, infinity) = self { (size, infinity) } else { (1, u64::MAX) };
        let bits = |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let is_nan = |bits: u64| bits & !(1 << (8 * size - 1)) > infinity;
        let pairs = actual.chunks(size).map(bits).zip(expected.chunks(size).map(bits)).enumerate();
        let mut wrong = pairs.filter(|&(_, (a, b))| a != b && !(is_nan(a) && is_nan(b)));
        let (index, (got, wanted)) = wrong.next()?;
        let (bytes, first) = ((1 + wrong.count()) * size, index * size);
        Some(format!("{bytes} of {} bytes; at byte {first} it has {got:#x}, and {wanted:#x} at width 1", actual.len()))
    }
}
