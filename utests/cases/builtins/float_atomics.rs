//! Atomic arithmetic on `half`, `float` and `double`.

use bytemuck::Pod;
use cruller_utests::*;
use half::f16;

const FILE: &str = "float_atomics";

cases![float_updates_form_a_chain, sums_round_after_each_term];
cases![once:
    half_and_double_updates_form_a_chain,
    threads_lose_no_term,
    tiny_terms_and_sums_are_kept,
    the_device_has_every_float_atomic,
];

const CELLS: usize = 5;

/// Checks that each cell has gone through its items' updates in some order, of which they have seen every step.
fn check_chains<T: Pod>(name: &str, narrow: fn(f64) -> T, widen: fn(T) -> f64) {
    let operations: [fn(f64, f64) -> f64; 4] = [|a, b| a + b, |a, b| a - b, f64::min, f64::max];
    let mut random = fastrand::Rng::with_seed(seed());
    for (space, sizes, shared) in
        [("global", (300, 50), 0), ("global", (300, 50), 1), ("local", (99, 99), 0), ("local", (99, 99), 1)]
    {
        // Every sum is exact. A minimum or a maximum starts as NaN, which its first update replaces.
        let values = Vec::from_iter((0..sizes.0).map(|_| f64::from(random.i32(-12..=12)) / 2.0));
        let chosen = Vec::from_iter((0..sizes.0).map(|_| random.i32(-1..if shared == 1 { 1 } else { CELLS as i32 })));
        let starts = [3.0, -7.0, f64::NAN, f64::NAN];
        let cells = Buffer::from_fn(4 * CELLS, |index| narrow(starts[index / CELLS]));
        let arguments: &[&dyn Arg] = &[&cells, &Buffer::new(&values), &Buffer::new(&chosen), &shared];
        let found = kernel(FILE, &format!("{space}_{name}")).map::<[f64; 4]>(sizes, arguments);
        for (index, last) in cells.read().into_iter().map(widen).enumerate() {
            let (row, items) = (index / CELLS, (0..sizes.0).filter(|&id| chosen[id] == (index % CELLS) as i32));
            let (before, after): (Vec<_>, Vec<_>) =
                items.map(|id| (found[id][row], operations[row](found[id][row], values[id]))).unzip();
            let sorted = |values: Vec<f64>, one_more: f64| {
                let mut all = Vec::from_iter(values.into_iter().chain([one_more]).map(|x| (x + 0.0).to_string()));
                all.sort();
                all
            };
            assert_eq!(sorted(before, last), sorted(after, starts[row]), "{space} {name} cell {index}, {shared}");
        }
    }
}

fn float_updates_form_a_chain() {
    check_chains("float", |x| x as f32, f64::from);
}

fn half_and_double_updates_form_a_chain() {
    check_chains("half", |x| f16::from_f64(x).to_bits(), |bits| f16::from_bits(bits).to_f64());
    check_chains("double", |x| x, |x| x);
}

/// Each term is too small to change the sum, but several together would not be.
fn sums_round_after_each_term() {
    let cells = Buffer::new(&[16_777_216f32; 3]);
    kernel(FILE, "count").run(256, &[&cells, &0.75f32]);
    assert_same(cells.read(), [16_777_216.0; 3]);
}

fn threads_lose_no_term() {
    let cells = Buffer::<f32>::zeros(3);
    kernel(FILE, "count").run(1 << 20, &[&cells, &0.5f32]);
    assert_same(cells.read(), [1 << 19, 1 << 18, 1 << 18].map(|sum| sum as f32));
}

/// A GPU's own instruction would flush denormals, and takes only terms from 2^-100 up.
fn tiny_terms_and_sums_are_kept() {
    let (denormal, edge) = (f32::MIN_POSITIVE.next_down(), 2f32.powi(-100));
    let sizes =
        [0.0, f32::from_bits(1), denormal, f32::MIN_POSITIVE, edge / 64.0, edge.next_down(), edge, edge.next_up()];
    let values = Vec::from_iter(sizes.into_iter().flat_map(|x| [x, -x]));
    let (starts, terms): (Vec<_>, Vec<_>) = values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b))).unzip();
    let cells = Buffer::new(&starts);
    let found = kernel(FILE, "add_each").map::<u32>(starts.len(), &[&cells, &Buffer::new(&terms)]);
    assert_same(found, starts.iter().map(|start| start.to_bits()));
    assert_same(cells.read().iter().map(|sum| sum.to_bits()), starts.iter().zip(terms).map(|(a, b)| (a + b).to_bits()));
}

fn the_device_has_every_float_atomic() {
    assert_eq!([0x4231, 0x4232, 0x4233].map(|query| ok(session().device.value::<u64>(query))), [0x7_0007; 3]);
}
