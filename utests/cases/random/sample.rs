//! A random kernel as text, and the data that every such kernel runs on.
//!
//! The first line gives the launch, so a file is all that it takes to run one again.

use cruller_utests::client::Range;
use cruller_utests::*;

pub const PRELUDE: &str = include_str!("prelude.h");

/// Words of `out` that each work-item has to work in. One more for each, its result, follows them all.
pub const SLOTS: usize = 8;
/// Words at the end of `out` that all work-items change with atomics.
pub const COUNTERS: usize = 12;
pub const INPUT_WORDS: usize = 1024;

/// The kernels' scalar and struct arguments.
pub const N: i32 = 3;
pub const U: u32 = 0x9e37_79b9;
pub const W: u64 = 0xfedc_ba98_0123_4567;
pub const ARGUMENT: [u32; 4] = [5, 0xffff_fff0, 77, 1 << 31];

/// Half small numbers and half large ones.
pub fn input() -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..INPUT_WORDS).map(|_| if rng.bool() { rng.u32(..) } else { rng.u32(..9) }).collect()
}

pub struct Sample {
    pub range: Range,
    pub source: String,
}

impl Sample {
    pub fn header(range: &Range) -> String {
        format!("// global {:?} local {:?} offset {:?}", range.global, range.local, range.offset)
    }

    pub fn parse(source: String) -> Self {
        let header = source.lines().next().unwrap();
        let numbers = |list: &str| list.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse).collect();
        let lists: Vec<Vec<usize>> = header.split('[').skip(1).map(numbers).collect();
        Self { range: range(&lists[0], &lists[1], &lists[2]), source }
    }

    pub fn output_words(&self) -> usize {
        self.range.global.iter().product::<usize>() * (SLOTS + 1) + COUNTERS
    }

    /// The output on the device, or the log if the build fails.
    pub fn run(&self) -> Result<Vec<u32>, String> {
        let program = ok(session().program_from_source(format!("{PRELUDE}#line 1\n{}", self.source).as_bytes()));
        program.build(build_options("-w")).map_err(|_| ok(program.log()))?;
        // Guard pages show accesses by lanes that should be masked off.
        let out = Buffer::guarded(&vec![0u32; self.output_words()], Guard::After);
        let input = Buffer::guarded(&input(), Guard::After);
        Program(program).kernel("run").run(self.range.clone(), &[&out, &input, &N, &U, &W, &ARGUMENT]);
        Ok(out.read())
    }
}
