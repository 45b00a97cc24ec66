//! What the generator knows while it writes one function: its variables, and how far each can differ between
//! work-items.

use cruller_utests::client::Range;
use cruller_utests::integer::{CHAR, INT, Integer, LONG, SHORT, UCHAR, UINT, ULONG, USHORT};
use fastrand::Rng;

/// How far a value, or the path to a statement, can differ between work-items.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spread {
    Uniform,
    /// The same throughout a work-group. Barriers may depend on no more than this.
    Group,
    /// Made of uniform values but under any control flow, so that the compiler has to work out what it is.
    Derived,
    Varying,
}

/// With the usual types more often.
pub const INTEGERS: [Integer; 12] = [INT, INT, INT, UINT, UINT, UINT, ULONG, LONG, UCHAR, CHAR, SHORT, USHORT];

/// Integer storage. Each `#` in `path` stands for an index below the next of `extents`.
#[derive(Clone)]
pub struct Place {
    pub path: String,
    pub extents: Vec<i64>,
    pub spread: Spread,
    pub writable: bool,
}

/// An `int` expression that stays within `low..=high`.
#[derive(Clone)]
pub struct Bounded {
    pub text: String,
    pub low: i64,
    pub high: i64,
}

impl Bounded {
    pub fn new(text: impl Into<String>, low: i64, high: i64) -> Self {
        Self { text: text.into(), low, high }
    }
}

/// The optional parts of a function. Leaving some out keeps a kernel's other parts in view of the optimiser.
#[derive(Clone, Copy, Default)]
pub struct Features {
    pub barriers: bool,
    pub gotos: bool,
    pub vectors: bool,
    pub floats: bool,
    pub records: bool,
    pub pointer: bool,
    pub atomics: bool,
}

pub struct Scope<'a> {
    pub rng: &'a mut Rng,
    pub range: &'a Range,
    pub features: Features,
    /// The functions that may be called.
    pub callees: &'a [&'a str],
    pub places: Vec<Place>,
    /// Ids and loop counters, from which indices are made.
    pub small_values: Vec<(Bounded, Spread)>,
    /// Addresses of `uint`s in private memory.
    pub addresses: Vec<Place>,
    pub declarations: Vec<String>,
    pub lines: Vec<String>,
    /// How many more statements to write.
    pub budget: usize,
    /// How many names have been made up.
    pub names: usize,
}

impl Scope<'_> {
    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    pub fn one_in(&mut self, n: u32) -> bool {
        self.rng.u32(..n) == 0
    }

    pub fn any_spread(&mut self) -> Spread {
        self.pick(&[Spread::Uniform, Spread::Group, Spread::Derived, Spread::Varying, Spread::Varying])
    }

    pub fn new_name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn add_place(&mut self, path: impl Into<String>, extents: &[i64], spread: Spread, writable: bool) {
        self.places.push(Place { path: path.into(), extents: extents.to_vec(), spread, writable });
    }
}
