//! Converts between *rows*, vectors in memory order in which each lane's fields are neighbours, and *columns*, one
//! vector for each field. There are as many of one as of the other.
//!
//! An even number splits into two halves by one round of two-source shuffles, so 16 fields take 4 rounds.

use crate::cpu::codegen::Writer;
use crate::emit::V;

impl Writer<'_> {
    /// The first `wanted` columns.
    pub fn columns(&self, rows: &[V], wanted: usize) -> Vec<V> {
        let (count, width) = (rows.len() as u32, self.width);
        if count % 2 == 1 {
            let column = |field| self.collect(rows, |lane| lane * count + field);
            return (0..wanted as u32).map(column).collect();
        }
        let [even, odd] = [0, 1].map(|parity| {
            let pick = |pair: &[V]| {
                self.settled(self.b.shuffle(pair[0], pair[1], width, |lane| Some(2 * lane + parity)), count)
            };
            match (wanted + 1 - parity as usize) / 2 {
                0 => Vec::new(),
                wanted => self.columns(&rows.chunks(2).map(pick).collect::<Vec<_>>(), wanted),
            }
        });
        (0..wanted).map(|field| [&even, &odd][field % 2][field / 2]).collect()
    }

    pub fn rows(&self, columns: &[V]) -> Vec<V> {
        let (count, width) = (columns.len() as u32, self.width);
        if count % 2 == 1 {
            let source = |place: u32| place % count * width + place / count;
            return (0..count).map(|row| self.collect(columns, |lane| source(row * width + lane))).collect();
        }
        let [even, odd] =
            [0, 1].map(|parity| self.rows(&columns[parity..].iter().copied().step_by(2).collect::<Vec<_>>()));
        let zip = |(a, b)| {
            [0, width / 2].map(|start| {
                self.settled(self.b.shuffle(a, b, width, |lane| Some(start + lane / 2 + lane % 2 * width)), count)
            })
        };
        even.into_iter().zip(odd).flat_map(zip).collect()
    }

    /// Hides one round of a transposition of `count` vectors from the next. LLVM would search the rounds together
    /// for better shuffles, which takes ten times as long as the rest of compilation and finds none.
    fn settled(&self, vector: V, count: u32) -> V {
        let is_register = (16..=self.isa.vector_bytes).contains(&vector.ty().bytes()) && vector.ty().bits() != 16;
        if count >= 4 && is_register && !vector.ty().is_pointer() && !vector.is_constant() {
            self.hidden_in_register(vector)
        } else {
            vector
        }
    }

    /// A vector whose lanes come from the given places in `sources`, taken end to end.
    fn collect(&self, sources: &[V], place: impl Fn(u32) -> u32) -> V {
        let width = self.width;
        let merge = |so_far, (number, &source): (u32, &V)| {
            self.b.shuffle(so_far, source, width, |lane| match place(lane) / width {
                0 if number == 1 => Some(place(lane)),
                from if from == number => Some(width + place(lane) % width),
                from => (from < number).then_some(lane),
            })
        };
        (1..).zip(&sources[1..]).fold(sources[0], merge)
    }
}
