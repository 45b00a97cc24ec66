//! Loads whose addresses all lie in one short window: the window is read whole, and each lane picks its element.
//!
//! The window may reach past the object. It is used only when it lies within one page, which an active lane's
//! address then shows to be readable.

use super::Place;
use crate::cpu::analysis::shape::Shape;
use crate::cpu::codegen::Writer;
use crate::emit::{Ty, V};
use crate::gen_ir::Predicate;

/// The smallest page of any CPU.
const PAGE_BYTES: i64 = 4096;

impl Writer<'_> {
    pub fn look_up(&self, place: Place, element: Ty, count: usize, words: u32) -> Vec<V> {
        let (b, size, bytes) = (self.b, i64::from(element.bytes()), 4 * i64::from(words));
        let index = place.index.expect("only an index is known to be small");
        let start = if place.shape == Shape::Near { b.lane(index, 0) } else { b.i32(0) };
        let window = self.first_address(Place { index: Some(start), ..place });
        let offsets = b.sub(index, b.splat(start, self.width));

        // Inactive lanes need not be aligned, so the window's start is tested too.
        let low_bits = b.and(b.as_int(window), b.i64(PAGE_BYTES - 1));
        let aligned = b.compare_with(Predicate::Eq, b.and(low_bits, b.i64(size - 1)), 0);
        let mut usable = if place.owned {
            aligned
        } else {
            b.and(aligned, b.compare_with(Predicate::ULe, low_bits, PAGE_BYTES - bytes))
        };
        if place.shape == Shape::Near {
            let inside = b.compare_with(Predicate::ULe, offsets, bytes - size * count as i64);
            usable = b.and(
                usable,
                self.all(place.active.map_or(inside, |active| b.or(inside, b.not(self.plain_bool(active))))),
            );
        }
        let pick_all = || {
            let table = self.marked(place, b.load(b.int_type(32).vector(words), window));
            let pick = |field| {
                let at = b.add(offsets, offsets.ty().int(field * size));
                let mut word = self.permute(table, b.lshr(at, at.ty().int(2)));
                if size < 4 {
                    word = b.trunc(
                        b.lshr(word, b.shl(b.and(at, at.ty().int(3)), at.ty().int(3))),
                        b.int_type(element.bits()),
                    );
                }
                b.reinterpret(word, element)
            };
            (0..count as i64).map(pick).collect()
        };
        self.either(Some(usable), pick_all, || self.gather(place, element, count))
    }
}
