//! Loads and stores of whole vectors.
//!
//! Nothing is read beyond the first and last active lanes' elements, and nothing is written between elements, except
//! in local and private memory. Where a mask or a doubtful address rules a block out, `gather` takes over.

mod atomic;
mod gather;
mod lookup;
mod prefetch;
mod transpose;

use super::Writer;
use super::lanes::Active;
use crate::cpu::analysis::access::{Message, Method};
use crate::cpu::analysis::address::Address;
use crate::cpu::analysis::shape::Shape;
use crate::cpu::masked::Mask;
use crate::emit::{Ty, V};
use crate::gen_ir::analysis::origin::Origin;
use crate::gen_ir::{Inst, MemoryFlags, Op, Predicate, SlotId};
pub use prefetch::streamed;

/// An access's addresses and manner.
#[derive(Clone, Copy)]
pub struct Place {
    /// A pointer, or a vector of them.
    pub base: V,
    /// A 32-bit byte offset from a scalar base, or a vector of them.
    pub index: Option<V>,
    pub displacement: i64,
    pub shape: Shape,
    pub active: Active,
    pub flags: MemoryFlags,
    pub owned: bool,
    pub is_streamed: bool,
    /// The bytes in each lane of the gather or scatter instruction that can make it, if there is one.
    pub instruction_bytes: Option<u32>,
    /// Whether a gather is only for when a test at run time rules a better method out.
    pub is_fallback: bool,
    /// Tells LLVM which other accesses this one may overlap.
    pub alias_tag: Option<V>,
    /// The site that counts it, if it turns out to be a gather or a scatter.
    pub site: Option<u32>,
}

impl Writer<'_> {
    pub fn access(&self, inst: &Inst, address: Address, origin: Origin, mask: Mask) -> Vec<V> {
        let flags = if let Op::Load(flags) | Op::Store(flags) = inst.op {
            flags
        } else {
            MemoryFlags { align: 4, volatile: false }
        };
        let message = Message::of(&self.code.function, inst, origin);
        // The message's alignment does not hold for its later values, and LLVM would widen their loads past the object's end.
        let flags = MemoryFlags { align: flags.align.min(message.element as u8), ..flags };
        let shape = address.shape(&self.code.shapes);
        let method = message.method(shape, self.isa, self.width);
        let place = Place {
            is_fallback: !matches!(method, Method::Scattered | Method::Lookup { .. })
                && !matches!(inst.op, Op::Atomic(..)),
            instruction_bytes: message.by_instruction(self.isa, self.width).map(|(bytes, _)| bytes),
            base: self.held(address.base),
            index: address.index.map(|index| self.held(index)),
            displacement: address.displacement,
            shape,
            active: self.active(mask),
            flags,
            owned: origin.is_owned(self.gen_type(inst.args[0])),
            is_streamed: self.part.streamed.contains(&inst.args[0]),
            site: self.access_site(inst.loc),
            alias_tag: (origin != Origin::Unknown).then(|| self.alias_tag(origin)),
        };
        if self.part.prefetched.contains(&inst.args[0]) {
            self.prefetch(place);
        }
        if let Some(results) = self.bundled_access(inst, place) {
            return results;
        }
        match inst.op {
            Op::Load(_) => self.load(place, method, self.b.ty(self.gen_type(inst.results[0])), inst.results.len()),
            Op::Atomic(op, ordering) => self.atomic(op, ordering, place, origin, inst).into_iter().collect(),
            _ => {
                let all_uniform =
                    place.shape.is_uniform() && inst.args[1..].iter().all(|&value| self.shape(value).is_uniform());
                let value = |&value| if all_uniform { self.scalar(value) } else { self.vector(value) };
                self.store(place, method, &inst.args[1..].iter().map(value).collect::<Vec<_>>());
                Vec::new()
            }
        }
    }

    fn alias_tag(&self, origin: Origin) -> V {
        // A store to one slot may write its neighbour's bytes back.
        let origin = if let Origin::Slot(_) = origin { Origin::Slot(SlotId(0)) } else { origin };
        *self.state.borrow_mut().alias_tags.entry(origin).or_insert_with(|| self.alias_class(&format!("{origin:?}")))
    }

    /// Type-based alias metadata, with a type for each object in place of each type.
    pub fn alias_class(&self, name: &str) -> V {
        let b = self.b;
        let class = b.metadata(&[b.metadata_string(name), b.metadata(&[b.metadata_string("memory")]), b.i64(0)]);
        b.metadata(&[class, class, b.i64(0)])
    }

    /// Gives a plain load or store the place's alignment, volatility and alias tag.
    pub fn marked(&self, place: Place, access: V) -> V {
        self.tagged(place, access.aligned(place.flags.align.clamp(1, 4).into()).volatile(place.flags.volatile))
    }

    pub fn tagged(&self, place: Place, access: V) -> V {
        place.alias_tag.map_or(access, |tag| self.b.annotate(access, "tbaa", tag))
    }

    /// The address that lane 0 has, or would have if the place were affine.
    pub fn first_address(&self, place: Place) -> V {
        let first = |value: V| if value.lanes() == 0 { value } else { self.b.lane(value, 0) };
        let pointer = place.index.map_or_else(|| first(place.base), |index| self.b.offset(place.base, first(index), 1));
        self.b.offset_by(pointer, place.displacement)
    }

    /// The condition, if any, under which a block access may be made. `masks` says whether it heeds the mask.
    fn block_condition(&self, place: Place, masks: bool) -> Option<V> {
        let b = self.b;
        let active = place.active.map(|active| self.plain_bool(active));
        let Shape::Likely(stride) = place.shape else {
            return place.active.filter(|_| !masks).map(|active| self.all(active));
        };
        let lanes = place.index.unwrap_or(place.base);
        let in_line = b.compare(Predicate::Eq, lanes, self.spread(b.lane(lanes, 0), stride));
        Some(self.all(
            active.map_or(in_line, |active| if masks { b.or(in_line, b.not(active)) } else { b.and(in_line, active) }),
        ))
    }

    fn can_mask(&self, place: Place, element: Ty, fields: i64) -> bool {
        place.owned || fields.abs() == 1 && self.isa.has_masked_access(element.bytes())
    }

    fn load(&self, place: Place, method: Method, element: Ty, count: usize) -> Vec<V> {
        let gather = || self.gather(place, element, count);
        match method {
            Method::Scalar if place.shape.is_uniform() => self.load_scalars(place, element, count),
            Method::Scalar => {
                let splats = || {
                    self.load_scalars(place, element, count)
                        .into_iter()
                        .map(|value| self.b.splat(value, self.width))
                        .collect()
                };
                self.either(self.block_condition(place, true), splats, gather)
            }
            Method::Block { fields } => {
                let masks = self.can_mask(place, element, fields);
                let place_for_block = Place { active: place.active.filter(|_| masks && !place.owned), ..place };
                self.either(
                    self.block_condition(place, masks),
                    || self.load_block(place_for_block, element, count, fields),
                    gather,
                )
            }
            Method::Exchange => {
                let (window, lanes) = self.window(place, element);
                vec![self.permute(self.marked(place, self.b.load(element.vector(self.width), window)), lanes)]
            }
            Method::Lookup { words } => self.look_up(place, element, count, words),
            Method::Scattered => gather(),
        }
    }

    fn store(&self, place: Place, method: Method, values: &[V]) {
        let element = values[0].ty().element();

        match method {
            Method::Scalar => self.store_scalars(place, values),
            Method::Block { fields }
                if fields.unsigned_abs() == values.len() as u64 || place.owned || self.isa.has_quick_masked_store =>
            {
                let masks = self.can_mask(place, element, fields);
                let block =
                    || self.store_block(Place { active: place.active.filter(|_| masks), ..place }, values, fields);
                self.either_effect(self.block_condition(place, masks), block, || self.scatter(place, values));
            }
            Method::Exchange => {
                let (window, lanes) = self.window(place, element);
                let exchange_mask =
                    |active| self.plain_bool(self.permute(self.b.resize(active, self.b.int_type(32), true), lanes));
                self.store_vector(place, window, self.permute(values[0], lanes), place.active.map(exchange_mask));
            }
            _ => self.scatter(place, values),
        }
    }

    /// The start of the vector that permuted addresses cover, and each lane's place in it.
    fn window(&self, place: Place, element: Ty) -> (V, V) {
        let (b, index) = (self.b, place.index.expect("only an index is permuted"));
        let start = b.and(b.lane(index, 0), b.i32(-i64::from(self.width * element.bytes())));
        (
            self.first_address(Place { index: Some(start), ..place }),
            b.lshr(index, index.ty().int(element.bytes().ilog2().into())),
        )
    }

    fn load_scalars(&self, place: Place, element: Ty, count: usize) -> Vec<V> {
        let first = self.first_address(place);
        let load = |index| {
            self.marked(place, self.b.load(element, self.b.offset_by(first, index * i64::from(element.bytes()))))
        };
        (0..count as i64).map(load).collect()
    }

    fn store_scalars(&self, place: Place, values: &[V]) {
        let first = self.first_address(place);
        for (index, &value) in (0..).zip(values) {
            let value = if value.lanes() == 0 { value } else { self.last_active(value, place.active) };
            self.marked(place, self.b.store(self.b.offset_by(first, index * i64::from(value.ty().bytes())), value));
        }
    }

    /// The lowest lane's address, and a function that puts lanes in the order of their addresses, or back.
    fn ascending(&self, place: Place, element: Ty, fields: i64) -> (V, impl Fn(V) -> V) {
        let lowest = fields.min(0) * i64::from(element.bytes() * (self.width - 1));
        let order = move |vector| {
            if fields > 0 { vector } else { self.b.swizzle(vector, self.width, |lane| Some(self.width - 1 - lane)) }
        };
        (self.b.offset_by(self.first_address(place), lowest), order)
    }

    fn load_block(&self, place: Place, element: Ty, count: usize, fields: i64) -> Vec<V> {
        let (b, ty, size) = (self.b, element.vector(self.width), i64::from(element.bytes()));
        let (lowest, order) = self.ascending(place, element, fields);
        let (fields, mask) =
            (fields.unsigned_abs() as usize, place.active.map(|active| order(self.plain_bool(active))));
        let load = |index: usize| {
            let pointer = b.offset_by(lowest, index as i64 * size);
            if place.is_streamed && mask.is_some() {
                self.announce(pointer, ty.bytes());
            }
            match mask {
                Some(mask) => self.tagged(
                    place,
                    b.intrinsic("llvm.masked.load", &[ty, pointer.ty()], &[pointer, mask, ty.undefined()]),
                ),
                None => self.marked(place, b.load(ty, pointer)),
            }
        };
        // Lanes that are closer together than their messages are long take several blocks.
        let block = |first: usize| {
            let wanted = fields.min(count - first);
            let end = (self.width as usize - 1) * fields + wanted;
            let row = |start: usize| match (start + self.width as usize).saturating_sub(end) as u32 {
                0 => load(first + start),
                excess if excess >= self.width => ty.undefined(),
                excess => self.slice(load(first + start - excess as usize), excess, self.width),
            };
            self.columns(&(0..fields).map(|number| row(number * self.width as usize)).collect::<Vec<_>>(), wanted)
        };
        (0..count).step_by(fields).flat_map(block).map(&order).collect()
    }

    fn store_block(&self, place: Place, values: &[V], fields: i64) {
        let (b, ty) = (self.b, values[0].ty());
        let (lowest, order) = self.ascending(place, ty.element(), fields);
        let (fields, count) = (fields.unsigned_abs() as u32, values.len() as u32);
        let columns: Vec<V> =
            (0..fields as usize).map(|field| values.get(field).map_or(ty.undefined(), |&value| order(value))).collect();
        let active = place.active.map(&order);
        for (number, row) in (0..).zip(self.rows(&columns)) {
            let place_of = |lane| number * self.width + lane;
            let own_lanes = active
                .map(|active| self.plain_bool(b.swizzle(active, self.width, |lane| Some(place_of(lane) / fields))));
            let filled = (count < fields)
                .then(|| b.int_type(1).vector(self.width).ints(|lane| (place_of(lane) % fields < count).into()));
            let mask = own_lanes.into_iter().chain(filled).reduce(|a, other| b.and(a, other));
            self.store_vector(place, b.offset_by(lowest, (number * ty.bytes()).into()), row, mask);
        }
    }

    fn store_vector(&self, place: Place, pointer: V, vector: V, mask: Option<V>) {
        let b = self.b;
        let plain = |vector| _ = self.marked(place, b.store(pointer, vector));
        let masked = |mask| {
            _ = self
                .tagged(place, b.intrinsic("llvm.masked.store", &[vector.ty(), pointer.ty()], &[vector, pointer, mask]))
        };
        match mask {
            None => plain(vector),
            // A later load can take its value from a plain store that is still in flight, but not from a masked one.
            // `freeze` keeps LLVM from making this a masked store again.
            Some(mask) if place.owned => {
                plain(b.select(mask, vector, b.freeze(self.marked(place, b.load(vector.ty(), pointer)))))
            }
            Some(mask) if self.isa.has_quick_masked_store => masked(mask),
            Some(mask) => self.either_effect(Some(self.all(mask)), || plain(vector), || masked(mask)),
        }
    }
}
