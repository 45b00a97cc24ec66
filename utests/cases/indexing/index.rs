//! Random conditions and indices, made from ids, arguments and loaded values.

use super::expression::{Expression, Int};
use cruller_utests::client::Range;
use fastrand::Rng;

/// Distances in bytes at which the CPU target changes its method, or at which an offset outgrows a type.
const EDGES: [i128; 10] = [8, 16, 64, 128, 4096, 1 << 16, 1 << 24, (1 << 31) - (1 << 26), 1 << 31, 1 << 32];

/// One run of a statement: a work-item, by its linear number, in one round of the statement's loop.
#[derive(Clone, Copy)]
pub struct Point {
    pub item: usize,
    pub round: usize,
}

/// Writes the expressions of one statement.
pub struct Indexer<'a> {
    pub rng: &'a mut Rng,
    pub range: &'a Range,
    /// Each item's word of the kernel's `noise` buffer.
    pub noise: &'a [u32],
    /// The kernel's integer arguments.
    pub arguments: &'a mut Vec<(Int, i128)>,
    pub points: Vec<Point>,
}

impl Indexer<'_> {
    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    pub fn index_type(&mut self) -> Int {
        Int { bits: self.pick(&[32, 64]), signed: self.rng.bool() }
    }

    fn leaf(&self, text: String, ty: Int, value: impl Fn(Point) -> i128) -> Expression {
        Expression { text, ty, values: self.points.iter().map(|&point| value(point)).collect() }
    }

    pub fn constant(&self, ty: Int, value: i128) -> Expression {
        self.leaf(format!("({}){:#x}ul", ty.name(), ty.wrap(value) as u64), ty, |_| ty.wrap(value))
    }

    /// A constant, or an argument with that value.
    pub fn uniform(&mut self, ty: Int, value: i128) -> Expression {
        if !self.one_in(3) {
            return self.constant(ty, value);
        }
        self.arguments.push((ty, ty.wrap(value)));
        self.leaf(format!("a{}", self.arguments.len() - 1), ty, |_| ty.wrap(value))
    }

    /// An id, most often in dimension 0.
    fn id(&mut self, ty: Int) -> Expression {
        let Range { global, local, offset } = self.range;
        let d = if self.rng.bool() { 0 } else { self.rng.usize(..global.len()) };
        let position = |point: Point| point.item / global[..d].iter().product::<usize>() % global[d];
        let id = |name, value: &dyn Fn(usize) -> usize, this: &Self| {
            this.leaf(format!("get_{name}_id({d})"), Int::SIZE, |point| value(position(point)) as i128)
        };
        let leaf = match self.rng.u32(..10) {
            0 | 1 if !local.is_empty() => id("local", &|position| position % local[d], self),
            2 if !local.is_empty() => id("group", &|position| position / local[d], self),
            3 => self.leaf("item".into(), Int::SIZE, |point| point.item as i128),
            _ => id("global", &|position| position + offset[d], self),
        };
        leaf.cast(ty)
    }

    fn loaded(&mut self, ty: Int) -> Option<Expression> {
        let word = self.leaf("noise[item]".into(), Int::UINT, |point| self.noise[point.item].into());
        let (operator, bound) = self.pick(&[("&", 1), ("&", 7), ("&", 63), ("%", 5), ("%", 64), ("%", 65), (">>", 24)]);
        Some(word.apply(operator, &self.constant(Int::UINT, bound))?.cast(ty))
    }

    /// An id, or what applications make of one.
    fn coordinate(&mut self, ty: Int, depth: u32) -> Option<Expression> {
        if depth == 0 || self.one_in(2) {
            return if self.one_in(8) { self.loaded(ty) } else { Some(self.id(ty)) };
        }
        let inner = self.coordinate(ty, depth - 1)?;
        let (small, some_value) = (self.pick(&[1, 2, 3, 4, 7, 8, 15, 16, 31, 32, 64]), self.pick(&inner.values));
        match self.rng.u32(..10) {
            0..=4 => inner.apply(self.pick(&["+", "-", "/", "%", "&", "|", "^", "*"]), &self.uniform(ty, small)),
            5 => inner.apply(self.pick(&["<<", ">>", ">>"]), &self.uniform(ty, small % 6)),
            6 => inner.apply(self.pick(&["min", "max"]), &self.uniform(ty, some_value)),
            7 => {
                let narrow = Int { bits: self.pick(&[8, 16, 32]), signed: self.rng.bool() };
                let to_edge = (1 << (narrow.bits - u32::from(narrow.signed))) - narrow.wrap(some_value);
                Some(inner.apply("+", &self.uniform(ty, to_edge))?.cast(narrow).cast(ty))
            }
            8 => inner.apply(self.pick(&["+", "-", "^", "*"]), &self.coordinate(ty, depth - 1)?),
            _ => Some(self.condition()?.select(&inner, &self.coordinate(ty, depth - 1)?)),
        }
    }

    pub fn condition(&mut self) -> Option<Expression> {
        let ty = self.index_type();
        let value = self.coordinate(ty, 1)?;
        let bound = self.pick(&value.values);
        match self.rng.u32(..4) {
            // So few neighbours leave room for the largest strides.
            0 | 1 => {
                let (unsigned, count) = (Int { signed: false, ..ty }, self.pick(&[2, 2, 2, 3, 9]));
                let from_first = value.cast(unsigned).apply("-", &self.uniform(unsigned, bound))?;
                from_first.apply("<", &self.uniform(unsigned, count))
            }
            _ => value.apply(self.pick(&["<", ">=", "!=", "=="]), &self.uniform(ty, bound)),
        }
    }

    /// How many rounds each item makes.
    pub fn rounds(&mut self, most: usize) -> Option<Expression> {
        let most = self.rng.i128(1..=most as i128);
        let most = self.uniform(Int::INT, most);
        if self.one_in(3) { self.loaded(Int::INT)?.apply("min", &most) } else { Some(most) }
    }

    /// A number of units, each of `unit` bytes, that is no more than `most`.
    pub fn distance(&mut self, unit: i128, most: i128) -> i128 {
        let wanted = match self.rng.u32(..8) {
            0 | 1 => 1,
            2 => self.rng.i128(1..=20),
            3 | 4 => self.pick(&EDGES) / unit + self.rng.i128(-1..=1),
            5 => most - self.rng.i128(0..=most / 2),
            _ => {
                let power = self.rng.u32(..=most.max(1).ilog2());
                self.rng.i128(1 << power..2 << power)
            }
        };
        wanted.clamp(0, most)
    }

    /// An index below `limit` at every point, in units of `unit` bytes.
    pub fn index(&mut self, ty: Int, unit: i128, limit: i128) -> Option<Expression> {
        let limit = limit.min(1 << (ty.bits - u32::from(ty.signed)));
        let (mut room, mut sum) = (limit - 1, None::<Expression>);
        let loops = self.points.iter().any(|point| point.round > 0);
        for term in 0..self.pick(&[1, 1, 1, 2, 2, 3]) + u32::from(loops) {
            let factor = match term {
                1 if loops => self.leaf("k".into(), Int::INT, |point| point.round as i128).cast(ty),
                _ => self.coordinate(ty, 2)?,
            };
            let length = factor.span().1.max(1);
            let stride = self.distance(unit, room / length);
            room -= stride * length;
            let stride = if self.one_in(4) { -stride } else { stride };
            let product =
                if stride == 1 && self.rng.bool() { factor } else { factor.apply("*", &self.uniform(ty, stride))? };
            sum = Some(sum.map_or(Some(product.clone()), |sum| sum.apply("+", &product))?);
        }
        let sum = sum?;
        let start = if self.rng.bool() { 0 } else { (self.distance(unit, room) - self.rng.i128(0..12)).max(0) };
        let shift = start - sum.span().0;
        let index = match self.rng.u32(..3) {
            0 => self.uniform(ty, shift).apply("+", &sum)?,
            1 => sum.apply("+", &self.uniform(ty, shift))?,
            _ => sum.apply("-", &self.uniform(ty, -shift))?,
        };
        index.values.iter().all(|value| (0..limit).contains(value)).then_some(index)
    }
}
