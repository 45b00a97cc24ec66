//! Sorts launches into classes, each of which one variant serves.

use serde::Serialize;

use crate::Launch;
use crate::cpu::analysis::address::NARROW_LIMIT;
use crate::cpu::variant::Assumptions;
use crate::gen_ir::Type;
use crate::launch::volume;
use crate::unit::properties::Properties;

/// No variant is wider than this many lanes.
pub const MAX_WIDTH: u32 = 64;

/// A kernel with more instructions than this takes long to compile.
pub const LARGE_KERNEL: usize = 2000;
/// A launch of up to this many items ends sooner in any variant than a better one would take to compile.
pub const SMALL_LAUNCH: u64 = 1024;
/// Masks for more branches than this take far longer to compile than a small launch to run.
pub const MANY_BRANCHES: usize = 96;
/// A global size past which more makes no difference.
const LARGE_SIZE: u64 = 2048;
/// Stands for the size of every small launch: it fills lanes along dimension 0, and promises nothing.
const ANY_SMALL_SIZE: [u64; 3] = [15, 3, 3];

#[derive(Clone, PartialEq, Serialize)]
pub struct Class {
    pub assumed: Assumptions,
    /// The enqueued group size, for a kernel that can tell.
    pub local: Option<[u32; 3]>,
    pub uniform_groups: bool,
    pub needs_groups: bool,
    pub may_be_solo: bool,
    pub threads: u32,
    /// The global size, rounded up to a power of two and capped where more makes no difference.
    pub global: [u32; 3],
    /// The largest widths that divide the global size and the offset.
    pub global_multiple: [u32; 3],
    pub offset_multiple: [u32; 3],
}

impl Class {
    /// A `general` class compiles in no group size and no stride, so that a program that tries many needs few variants.
    /// It does not tell small launches apart by shape either.
    pub fn of(launch: &Launch, properties: &Properties, general: bool) -> Class {
        let word = |offset| launch.word(offset);
        let is_one = |&&(offset, ty): &&(u32, Type)| {
            !general && word(offset) == Some(1) && (ty == Type::I32 || word(offset + 4) == Some(0))
        };
        let ones =
            properties.factors.iter().filter(is_one).flat_map(|&(offset, ty)| (offset..offset + ty.bytes()).step_by(4));
        let pinned =
            properties.always_pinned.iter().copied().chain(ones).filter_map(|offset| Some((offset, word(offset)?)));
        let local = (properties.needs_groups || properties.sees_groups).then(|| launch.local.map(|size| size as u32));
        let uniform_groups = local.is_none() || launch.has_uniform_groups();
        let multiple = |size: u64| 1 << size.trailing_zeros().min(MAX_WIDTH.ilog2());
        let items = volume(launch.global);
        // Once each thread has a group, the size of the range makes no difference to a kernel that runs by groups.
        let has_groups_enough = properties.needs_groups
            && items / volume(launch.local) >= launch.threads.into()
            && (items > SMALL_LAUNCH || properties.branches <= MANY_BRANCHES);
        let global = match items {
            2.. if has_groups_enough => launch.global.map(|size| if size == 1 { 1 } else { LARGE_SIZE }),
            ..=SMALL_LAUNCH if general => ANY_SMALL_SIZE,
            // A self-test with one item would otherwise be compiled apart from the launches that follow it.
            1 if properties.needs_groups => [LARGE_SIZE, 1, 1],
            // A program that searches for its best size would otherwise pay for each width in turn.
            2..=SMALL_LAUNCH if properties.instructions > LARGE_KERNEL && !properties.needs_groups => {
                std::array::from_fn(|axis| if launch.global[axis] == 1 { 1 } else { ANY_SMALL_SIZE[0] })
            }
            _ => launch.global,
        };
        let global_multiple = match () {
            _ if properties.needs_groups => [1; 3],
            _ if general => global.map(|size| if multiple(size) == MAX_WIDTH { MAX_WIDTH } else { 1 }),
            _ => global.map(multiple),
        };
        let has_lone_atomics = properties.shares_atomics && launch.disjoint_buffers && launch.private_buffers;
        Class {
            assumed: Assumptions {
                group_size: local.filter(|_| uniform_groups && !general),
                unit: global.map(|size| size == 1),
                zero_offset: launch.offset == [0; 3],
                narrow: launch.largest_buffer <= NARROW_LIMIT && !(launch.stored_strays && properties.finds_pointers),
                disjoint: launch.disjoint_buffers,
                local_bytes: (!general).then(|| launch.local_bytes.next_power_of_two() as u32),
                pinned: pinned.collect(),
                silent: false,
                probed: false,
            },
            local,
            uniform_groups,
            needs_groups: properties.needs_groups,
            // Other launches may have to wait for a solo one, so it must not wait for anything itself.
            may_be_solo: has_lone_atomics && !properties.spins && !properties.prints,
            threads: launch.threads,
            global: global.map(|size| size.min(LARGE_SIZE).next_power_of_two() as u32),
            global_multiple,
            offset_multiple: launch.offset.map(multiple),
        }
    }
}

/// A group size that divides `global`: rows of whole SIMD threads where it can be, and groups enough to share out.
pub fn choose_local_size(global: [u64; 3]) -> [u64; 3] {
    let items = volume(global);
    let mut room = (items / 16).clamp(16, 256).next_power_of_two();
    global.map(|size| {
        let power_of_two = room.min(1 << size.trailing_zeros().min(8));
        let largest = || (1..=room.min(size)).rev().find(|divisor| size % divisor == 0).unwrap_or(1);
        let local = if power_of_two >= 16 { power_of_two } else { largest() };
        // Spilling into the next dimension only once this one is whole keeps groups in the order of global ids.
        room = if local == size { room / local } else { 1 };
        local
    })
}
