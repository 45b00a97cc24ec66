//! Chooses the way that a copy or fill takes, from the kinds of memory at its ends.

use super::mapped::{Kind, kind_of};
use super::{boxes, staging};
use crate::device::channel::{Landing, Place};
use crate::device::cpu;
use crate::device::gpu::channel::GpuChannel;
use crate::device::gpu::context::Context;
use crate::plain::error::Result;
use crate::plain::region::{Extent, Window};

/// Past this many small reads in flight, a further one waits for the commands ahead of it.
const MOST_UNLANDED_READS: usize = 256;

enum Route {
    /// The GPU reaches both ends.
    Direct,
    /// The driver takes the bytes from pageable memory during the call.
    SmallWrite,
    SmallRead,
    /// A long run of bytes, from or to pageable memory.
    StagedWrite,
    StagedRead,
    /// The driver stages it, on the calling thread.
    Driver,
    /// Neither end is on a GPU.
    Host,
}

fn kind(place: Place, extent: Extent) -> Kind {
    let Place { window, is_object } = place;
    if is_object { Kind::Device } else { kind_of(window.start..window.end(extent).unwrap_or(usize::MAX)) }
}

fn route(from: Place, to: Place, extent: Extent) -> Route {
    let is_line = from.window.is_packed(extent) && to.window.is_packed(extent);
    let is_small = is_line && extent.bytes() <= staging::SMALL_BYTES;
    let is_large = is_line && extent.bytes() >= 2 * staging::BYTES_PER_THREAD;
    match (kind(from, extent), kind(to, extent)) {
        (Kind::Pinned | Kind::Pageable, Kind::Pinned | Kind::Pageable) => Route::Host,
        (Kind::Pageable, _) if is_small => Route::SmallWrite,
        (_, Kind::Pageable) if is_small => Route::SmallRead,
        (Kind::Pageable, _) if is_large => Route::StagedWrite,
        (_, Kind::Pageable) if is_large => Route::StagedRead,
        (Kind::Pageable, _) | (_, Kind::Pageable) => Route::Driver,
        _ => Route::Direct,
    }
}

pub fn only_starts_copy(context: Option<&Context>, from: Place, to: Place, extent: Extent) -> bool {
    let unlanded = || context.map_or(0, |context| context.staging.unlanded_reads());
    match route(from, to, extent) {
        Route::Direct => true,
        // An earlier read may be about to land in the bytes that this would take.
        Route::SmallWrite => unlanded() == 0,
        Route::SmallRead => unlanded() < MOST_UNLANDED_READS,
        Route::StagedWrite | Route::StagedRead | Route::Driver | Route::Host => false,
    }
}

pub fn only_starts_fill(to: Place, extent: Extent) -> bool {
    matches!(kind(to, extent), Kind::Device | Kind::Managed)
}

/// # Safety
/// As for `Channel::copy`.
pub unsafe fn copy(channel: &GpuChannel, from: Place, to: Place, extent: Extent) -> Result<Option<Landing>> {
    let (route, from, to, size) = (route(from, to, extent), from.window, to.window, extent.bytes());
    // SAFETY: the caller's promise, and each route gets the kinds of memory that it is for.
    unsafe {
        let direct = || channel.context.enter(|api| boxes::copy(api, channel.stream, from, to, extent));
        match route {
            _ if size == 0 => {}
            Route::Direct | Route::SmallWrite => direct()?,
            Route::SmallRead => return staging::start_small_read(channel, from.start, to.start, size).map(Some),
            Route::StagedWrite => staging::upload(channel, from.start, to.start, size)?,
            Route::StagedRead => staging::download(channel, from.start, to.start, size)?,
            Route::Driver => direct().and(channel.finish())?,
            Route::Host => cpu::copy(from, to, extent)?,
        }
    }
    Ok(None)
}

/// # Safety
/// As for `Channel::fill`.
pub unsafe fn fill(channel: &GpuChannel, to: Place, extent: Extent, pattern: &[u8]) -> Result {
    // SAFETY: the caller's promise.
    unsafe {
        match kind(to, extent) {
            Kind::Device | Kind::Managed => {
                channel.context.enter(|api| boxes::fill(api, channel.stream, to.window, extent, pattern))
            }
            Kind::Pinned | Kind::Pageable => cpu::fill(to.window, extent, pattern),
        }
    }
}

/// Returns when the copy has ended.
///
/// # Safety
/// There must be `size` bytes of host memory at `from`, and of device memory at `to`.
pub unsafe fn upload(channel: &GpuChannel, from: usize, to: usize, size: usize) -> Result {
    // SAFETY: the caller's promise.
    unsafe { copy_now(channel, [(from, false), (to, true)], size) }
}

/// Returns when the copy has ended.
///
/// # Safety
/// There must be `size` bytes of device memory at `from`, and of host memory at `to`.
pub unsafe fn download(channel: &GpuChannel, from: usize, to: usize, size: usize) -> Result {
    // SAFETY: the caller's promise.
    unsafe { copy_now(channel, [(from, true), (to, false)], size) }
}

/// # Safety
/// Each end is an address with `size` bytes, and whether that is device memory.
unsafe fn copy_now(channel: &GpuChannel, ends: [(usize, bool); 2], size: usize) -> Result {
    let extent = Extent::line(size);
    let [from, to] = ends.map(|(start, is_object)| Place { window: Window::packed(start, extent), is_object });
    // SAFETY: the caller's promise, and the copy ends before this returns.
    let landing = unsafe { copy(channel, from, to, extent)? };
    channel.finish()?;
    landing.into_iter().for_each(|land| land());
    Ok(())
}
