//! Boxes of bytes. Every transfer, of a buffer, a rectangle or an image, is an extent seen through two windows.

use smallvec::SmallVec;

/// The bytes that a fill repeats.
pub type Pattern = SmallVec<[u8; 16]>;

/// The size of a box: `rows` rows of `width` bytes in each of `slices` slices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub width: usize,
    pub rows: usize,
    pub slices: usize,
}

impl Extent {
    pub fn line(width: usize) -> Self {
        Self { width, rows: 1, slices: 1 }
    }

    pub fn bytes(self) -> usize {
        self.width * self.rows * self.slices
    }
}

/// Where a box lies: its first byte, as an offset or an address, and the steps to the next row and slice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub start: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl Window {
    /// For a box with no gaps.
    pub fn packed(start: usize, extent: Extent) -> Self {
        Self { start, row_pitch: extent.width, slice_pitch: extent.width * extent.rows }
    }

    /// The same window moved by bytes, rows and slices, unless that overflows.
    pub fn moved(self, [x, y, z]: [usize; 3]) -> Option<Self> {
        let steps = y.checked_mul(self.row_pitch)?.checked_add(z.checked_mul(self.slice_pitch)?)?;
        Some(Self { start: self.start.checked_add(x)?.checked_add(steps)?, ..self })
    }

    /// Just past the last byte of a box that has rows, unless that overflows.
    pub fn end(self, extent: Extent) -> Option<usize> {
        Some(self.moved([extent.width, extent.rows - 1, extent.slices - 1])?.start)
    }

    /// Where a row starts. Rows count on through the slices.
    pub fn row(self, extent: Extent, number: usize) -> usize {
        self.start + number % extent.rows * self.row_pitch + number / extent.rows * self.slice_pitch
    }

    pub fn is_packed(self, extent: Extent) -> bool {
        self.end(extent) == Some(self.start + extent.bytes())
    }

    /// Whether boxes of one extent in the two windows share a byte. Both must lie in bounds.
    pub fn overlaps(self, other: Self, extent: Extent) -> bool {
        if self.end(extent) <= Some(other.start) || other.end(extent) <= Some(self.start) {
            return false;
        }
        // Rows ascend in both, so one merging pass meets every pair that could touch.
        let (mut mine, mut theirs) = (0, 0);
        while mine.max(theirs) < extent.rows * extent.slices {
            let (a, b) = (self.row(extent, mine), other.row(extent, theirs));
            if a.abs_diff(b) < extent.width {
                return true;
            }
            *if a < b { &mut mine } else { &mut theirs } += 1;
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlap_agrees_with_comparing_every_byte() {
        let extent = Extent { width: 2, rows: 2, slices: 2 };
        let bytes = |window: Window| -> Vec<usize> {
            (0..4).flat_map(|row| (0..2).map(move |x| window.row(extent, row) + x)).collect()
        };
        let first = Window { start: 40, row_pitch: 5, slice_pitch: 20 };
        for (start, row_pitch) in (0..80).flat_map(|start| [(start, 5), (start, 4)]) {
            let second = Window { start, row_pitch, slice_pitch: 20 };
            let shared = bytes(first).iter().any(|byte| bytes(second).contains(byte));
            assert_eq!(first.overlaps(second, extent), shared, "{second:?}");
        }
    }
}
