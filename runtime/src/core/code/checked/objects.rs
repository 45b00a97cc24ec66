//! The objects in global memory that a launch may reach, and the cells in which the race check watches them.

use std::ops::Range;

use cruller_backend::gen_ir::Space;
use cruller_backend::records::findings::{Home, NEAR_BYTES, PushedObject, Segment, Variable, cell, object};
use cruller_backend::unit::ArgKind;
use opencl_sys::{CL_MEM_READ_ONLY, CL_MEM_USE_HOST_PTR};

use super::segments::Segments;
use super::{Checked, Scene};
use crate::core::code::kernel::Binding;
use crate::core::data::memory::Memory;
use crate::core::data::storage::Intent;
use crate::device::Strays;
use crate::device::host_memory::HostMemory;
use crate::findings;
use crate::plain::error::{Error, Result};

pub struct Objects {
    /// One for each argument.
    pub pushed: Vec<PushedObject>,
    /// Empty unless the kernel looks pointers up.
    pub segments: Vec<Segment>,
    pub data_cells: u64,
    _cells: Vec<HostMemory>,
}

#[derive(Clone)]
struct Object {
    range: Range<u64>,
    word: u32,
    /// How far past its end no other memory lies.
    gap: u64,
    granule: u32,
    may_be_written: bool,
    cells: u64,
    /// The argument that points into it.
    argument: Option<usize>,
}

impl Objects {
    pub fn of(checked: &Checked, scene: &Scene) -> Result<Objects> {
        let (unit, needs, args) = (&checked.unit, checked.needs(), &checked.signature().args);
        let table = &unit.findings;
        let allocation = |range| Object {
            range,
            word: object::ALLOCATION,
            gap: NEAR_BYTES,
            granule: table.finest_granule,
            may_be_written: needs.writes_anywhere,
            cells: 0,
            argument: None,
        };
        let reaches_host = match scene.recipe.strays {
            Strays::Nowhere => false,
            Strays::InMemory => needs.finds_pointers,
            Strays::InArguments => scene.device.has_system_svm(),
        };
        let mut segments = Segments::new(reaches_host);
        let (mut all, mut pushed) = (Vec::new(), vec![PushedObject::default(); args.len()]);
        for (index, ((arg, binding), used)) in args.iter().zip(&checked.bindings).zip(&needs.arguments).enumerate() {
            let own = |range| Object {
                word: used.object | if arg.kind == ArgKind::Buffer(Space::Constant) { object::READ_ONLY } else { 0 },
                granule: used.granule,
                may_be_written: used.may_be_written,
                argument: Some(index),
                ..allocation(range)
            };
            let within = |memory: &Memory, skipped| {
                let start = scene.word(arg.offset) - skipped as u64;
                own(start..start + memory.size as u64).of_memory(memory, reaches_host)
            };
            let known = match binding {
                Binding::Memory(memory) => memory.upgrade().map(|memory| within(&memory, 0)),
                Binding::Within(memory, skipped) => memory.upgrade().map(|memory| within(&memory, *skipped)),
                Binding::Svm(range) => Some(own(range.clone())),
                _ => None,
            };
            pushed[index] = match (&known, binding) {
                (_, &Binding::Local(size)) => PushedObject { size, ..PushedObject::default() },
                (None, Binding::Within(..) | Binding::System | Binding::Stray) => {
                    let (address, around) = (scene.word(arg.offset), segments.at(scene.word(arg.offset)));
                    let offset = address.wrapping_sub(around.start);
                    PushedObject { offset, size: around.size, object: around.object, cells: 0 }
                }
                // A null pointer has the argument's name, and no size.
                _ => PushedObject { object: used.object.into(), ..PushedObject::default() },
            };
            all.extend(known);
        }
        if needs.finds_pointers {
            for memory in &scene.memories[scene.recipe.uses.len()..] {
                let start = memory.address_with_part_on(scene.device, 0..0, Intent::Read)? as u64;
                all.push(allocation(start..start + memory.size as u64).of_memory(memory, reaches_host));
            }
            all.extend(scene.context.svm.ranges().into_iter().map(allocation));
        }

        let mut cells = Vec::new();
        let in_data =
            |(variable, number): (_, u32)| data_variable(variable, number, scene.recipe.module.data_address());
        let (mut variables, mut data_cells) = (Vec::from_iter(table.variables.iter().zip(0..).filter_map(in_data)), 0);
        if table.checks.race {
            give_cells(&mut all, &mut cells);
            if variables.iter().any(|variable| variable.may_be_written)
                && let Some(start) = new_cells(unit.data.size, table.finest_granule, &mut cells)
            {
                data_cells = start;
                for variable in variables.iter_mut().filter(|variable| variable.may_be_written) {
                    let offset = variable.range.start - scene.recipe.module.data_address();
                    variable.cells = data_cells + cell_bytes(offset, table.finest_granule);
                }
            }
        }
        for (index, object) in all.iter().filter_map(|object| Some((object.argument?, object))) {
            let Segment { start, size, object, cells, .. } = object.segment();
            pushed[index] = PushedObject { offset: scene.word(args[index].offset) - start, size, object, cells };
        }
        if !needs.finds_pointers {
            return Ok(Objects { pushed, segments: Vec::new(), data_cells, _cells: cells });
        }
        all.extend(variables);
        let all = merged(all);
        // An object's own bytes go before another's gap.
        all.iter().for_each(|object| segments.set(object.range.end..object.range.end + object.gap, object.segment()));
        all.iter().for_each(|object| segments.set(object.range.clone(), object.segment()));
        Ok(Objects { pushed, segments: segments.into_list(), data_cells, _cells: cells })
    }
}

impl Object {
    /// Takes what a buffer, an image or a pipe says of itself.
    fn of_memory(self, memory: &Memory, reaches_host: bool) -> Object {
        let is_read_only = memory.has(CL_MEM_READ_ONLY);
        let has_neighbours = reaches_host && (memory.parent.is_some() || memory.has(CL_MEM_USE_HOST_PTR));
        let gap = if has_neighbours { 0 } else { self.gap };
        if memory.image.is_some() || memory.pipe.is_some() {
            return Object { word: object::TRUSTED, gap, may_be_written: false, ..self };
        }
        let word = self.word | if is_read_only { object::READ_ONLY } else { 0 };
        Object { word, gap, may_be_written: self.may_be_written && !is_read_only, ..self }
    }

    fn segment(&self) -> Segment {
        let Range { start, end } = self.range;
        Segment { from: start, start, size: end - start, object: self.word.into(), cells: self.cells }
    }
}

/// `None` unless the variable lies in the data segment.
fn data_variable(variable: &Variable, number: u32, data: u64) -> Option<Object> {
    let Home::Data(offset) = variable.home else { return None };
    let may_be_written = variable.space != Space::Constant;
    let word = (object::VARIABLE + number) | if may_be_written { 0 } else { object::READ_ONLY };
    let range = data + offset..data + offset + variable.size;
    Some(Object { range, word, gap: NEAR_BYTES, granule: 1, may_be_written, cells: 0, argument: None })
}

/// The bytes of the cells before this offset.
fn cell_bytes(offset: u64, granule: u32) -> u64 {
    offset / u64::from(granule) * cell::BYTES
}

/// `None` if there is no room. The launch then runs with no race check on those objects.
fn new_cells(size: u64, granule: u32, kept: &mut Vec<HostMemory>) -> Option<u64> {
    let refuse = |error: &Error| {
        findings::warn_once(&format!("races on a buffer of {size} bytes are not checked: {}", error.cause))
    };
    let cells = HostMemory::new(cell_bytes(size, granule) as usize, 1).inspect_err(refuse).ok()?;
    let address = cells.address() as u64;
    kept.push(cells);
    Some(address)
}

/// Objects that overlap share their cells if they have the same granule. Those that nothing writes need none.
fn give_cells(objects: &mut [Object], kept: &mut Vec<HostMemory>) {
    objects.sort_by_key(|object| (object.granule, object.range.start));
    let mut end = 0;
    let overlaps = |last: &Object, next: &Object| {
        end = end.max(last.range.end);
        let joins = last.granule == next.granule && next.range.start < end;
        end = if joins { end } else { 0 };
        joins
    };
    for run in objects.chunk_by_mut(overlaps).filter(|run| run.iter().any(|object| object.may_be_written)) {
        let (start, granule) = (run[0].range.start, run[0].granule);
        let end = run.iter().map(|object| object.range.end).fold(start, u64::max);
        let Some(cells) = new_cells(end - start, granule, kept) else { continue };
        run.iter_mut().for_each(|object| object.cells = cells + cell_bytes(object.range.start - start, granule));
    }
}

/// An address alone cannot tell overlapping objects apart, so they count as one.
fn merged(mut objects: Vec<Object>) -> Vec<Object> {
    objects.sort_by_key(|object| (object.range.start, object.argument.is_none()));
    objects.dedup_by(|next, first| {
        let overlaps = next.range.start < first.range.end;
        if overlaps {
            let name = if next.range == first.range { first.word & !object::READ_ONLY } else { object::ALLOCATION };
            first.word = name | first.word & next.word & object::READ_ONLY;
            first.range.end = first.range.end.max(next.range.end);
            first.cells = if first.granule == next.granule { first.cells } else { 0 };
        }
        overlaps
    });
    objects
}
