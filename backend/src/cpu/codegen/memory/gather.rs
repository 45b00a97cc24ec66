//! Loads and stores whose addresses follow no pattern.
//!
//! Where no instruction does better, a message of several values moves as one piece for each lane, through a buffer on
//! the stack.

use super::Place;
use crate::cpu::analysis::shape::Shape;
use crate::cpu::codegen::Writer;
use crate::cpu::codegen::lanes::Spilled;
use crate::emit::{Ty, V};

/// The numbers of the stack buffers.
pub const ADDRESSES: usize = 0;
const DATA: usize = 1;

impl Writer<'_> {
    /// A function from a lane's number to its address.
    pub fn lane_addresses(&self, place: Place) -> impl Fn(V) -> V {
        let varying = place.index.unwrap_or(place.base);
        let spilled = match place.shape.stride() {
            Some(stride) => Spilled::Affine(varying, stride),
            None => self.spill(ADDRESSES, varying),
        };
        move |lane| {
            let own = self.read_lane(spilled, lane);
            self.b.offset_by(
                if place.index.is_some() { self.b.offset(place.base, own, 1) } else { own },
                place.displacement,
            )
        }
    }

    /// The place with its varying part as a vector.
    fn spread_out(&self, place: Place) -> Place {
        let Some(stride) = place.shape.stride() else { return place };
        let spread = Place { shape: Shape::Varying, ..place };
        match place.index {
            Some(index) => Place { index: Some(self.spread(index, stride)), ..spread },
            None => Place { base: self.spread(place.base, stride), ..spread },
        }
    }

    /// Every lane's address.
    fn pointers(&self, place: Place) -> V {
        let Place { base, index, displacement, .. } = self.spread_out(place);
        index.iter().fold(self.b.offset_by(base, displacement), |base, &index| self.b.offset(base, index, 1))
    }

    pub fn gather(&self, place: Place, element: Ty, count: usize) -> Vec<V> {
        let b = self.b;
        self.count_scattered(place.site, false);
        // A block's fallback is rarely run, and a loop is the quickest to compile.
        let worth_unrolling = !place.is_fallback;
        if place.instruction_bytes.is_some() && (worth_unrolling || self.width <= 16) {
            let whole = if count == 1 { element } else { b.int_type(64) };
            let gathered = self.gather_by_instruction(self.spread_out(place), whole);
            if count == 1 {
                return vec![gathered];
            }
            let pairs = b.bitcast(gathered, element.vector(2 * self.width));
            self.columns(&[0, self.width].map(|start| self.slice(pairs, start, self.width)), 2)
        } else if count.is_power_of_two() && count > 1 && worth_unrolling && (self.width <= 32 || count <= 4) {
            self.gather_pieces(place, element, count)
        } else if count == 1 && worth_unrolling && self.width <= 32 {
            let address = self.safe_addresses(place, element.bytes());
            let insert = |vector, lane| b.insert(vector, self.marked(place, b.load(element, address(lane))), lane);
            vec![(0..self.width).fold(element.vector(self.width).undefined(), insert)]
        } else {
            self.gather_through_buffer(place, element, count)
        }
    }

    /// A function from a lane's number to its address, or to a buffer on the stack if it is inactive.
    pub fn safe_addresses(&self, mut place: Place, message_bytes: u32) -> impl Fn(u32) -> V {
        if let Some(active) = place.active {
            let substitute = self.b.splat(self.buffer(DATA, message_bytes), self.width);
            let base = self.b.select(self.plain_bool(active), self.pointers(place), substitute);
            place = Place { base, index: None, displacement: 0, shape: Shape::Varying, ..place };
        }
        let address = self.lane_addresses(place);
        move |lane| address(self.b.i64(lane.into()))
    }

    fn gather_pieces(&self, place: Place, element: Ty, count: usize) -> Vec<V> {
        let address = self.safe_addresses(place, element.bytes() * count as u32);
        let load = |lane| self.marked(place, self.b.load(element.vector(count as u32), address(lane)));
        let pieces: Vec<V> = (0..self.width).map(load).collect();
        let joined = pieces.chunks((self.width as usize / count).max(1)).map(|pieces| self.concatenate(pieces));
        let rows = joined.flat_map(|all| {
            (0..all.lanes()).step_by(self.width as usize).map(move |start| self.slice(all, start, self.width))
        });
        self.columns(&rows.collect::<Vec<_>>(), count)
    }

    /// An element of 1 or 2 bytes comes from the aligned word that holds it, which cannot cross a page.
    fn gather_by_instruction(&self, place: Place, element: Ty) -> V {
        let (b, int) = (self.b, self.b.int_type(32));
        let base = b.offset_by(place.base, place.displacement);
        let gather = |element: Ty, base, index: Option<V>| {
            let (ty, pointers) = (element.vector(self.width), index.map_or(base, |index| b.offset(base, index, 1)));
            let mask = place.active.map_or(self.every_lane(), |active| self.plain_bool(active));
            self.tagged(place, b.intrinsic("llvm.masked.gather", &[ty, pointers.ty()], &[pointers, mask, ty.zero()]))
        };
        if element.bytes() >= 4 {
            return gather(element, base, place.index);
        }
        let low_bits = |value: V| b.and(value, value.ty().int(3));
        let skew = low_bits(b.pointer_to_int(base, int));
        let aligned_base = b.offset(base, skew, -1);
        let (words, byte) = match place.index {
            Some(index) => {
                let index = b.add(index, b.splat(skew, self.width));
                (gather(int, aligned_base, Some(b.and(index, index.ty().int(-4)))), low_bits(index))
            }
            None => (gather(int, aligned_base, None), skew),
        };
        b.reinterpret(b.trunc(b.lshr(words, b.shl(byte, byte.ty().int(3))), b.int_type(element.bits())), element)
    }

    fn gather_through_buffer(&self, place: Place, element: Ty, count: usize) -> Vec<V> {
        let (b, row) = (self.b, element.vector(self.width));
        let (piece, fields) = piece_of(element, count);
        let (address, buffer) = (self.lane_addresses(place), self.buffer(DATA, fields * row.bytes()));
        self.each_lane(place.active, |lane| {
            b.store(
                b.offset(buffer, lane, (fields * element.bytes()).into()),
                self.marked(place, b.load(piece, address(lane))),
            )
            .aligned(1);
        });
        let load_row = |number: u32| b.load(row, b.offset_by(buffer, (number * row.bytes()).into())).aligned(1);
        self.columns(&(0..fields).map(load_row).collect::<Vec<_>>(), count)
    }

    /// Where lanes share an address, the last one wins.
    pub fn scatter(&self, place: Place, values: &[V]) {
        let (b, row) = (self.b, values[0].ty());
        self.count_scattered(place.site, true);
        if place.instruction_bytes.is_some() {
            let pointers = self.pointers(place);
            let whole = match values {
                &[only] => only,
                _ => b.bitcast(self.concatenate(&self.rows(values)), b.int_type(64).vector(self.width)),
            };
            let mask = place.active.map_or(self.every_lane(), |active| self.plain_bool(active));
            self.tagged(
                place,
                b.intrinsic("llvm.masked.scatter", &[whole.ty(), pointers.ty()], &[whole, pointers, mask]),
            );
            return;
        }
        let (piece, fields) = piece_of(row.element(), values.len());
        let (address, buffer) = (self.lane_addresses(place), self.buffer(DATA, fields * row.bytes()));
        let columns: Vec<V> =
            (0..fields as usize).map(|field| values.get(field).copied().unwrap_or(row.undefined())).collect();
        for (number, vector) in (0..).zip(self.rows(&columns)) {
            b.store(b.offset_by(buffer, number * i64::from(row.bytes())), vector).aligned(1);
        }
        let value = |lane| b.load(piece, b.offset(buffer, lane, (fields * row.element().bytes()).into())).aligned(1);
        let read = |lane| (address(lane), value(lane));
        self.each_lane_with(place.active, read, |(address, value)| _ = self.marked(place, b.store(address, value)));
    }
}

/// The type of one lane's message, and how many elements it takes in the buffer: a power of two transposes best.
fn piece_of(element: Ty, count: usize) -> (Ty, u32) {
    (if count == 1 { element } else { element.vector(count as u32) }, count.next_power_of_two() as u32)
}
