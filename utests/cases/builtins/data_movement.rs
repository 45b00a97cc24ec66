//! Builtins that move data: vector loads and stores with their half forms, shuffles, async copies, and the functions
//! that tell address spaces apart.

use cruller_utests::*;
use half::f16;

const FILE: &str = "data_movement";

cases![
    three_elements_touch_no_fourth,
    vectors_in_every_space,
    halves_load_exactly,
    halves_round_in_every_mode,
    shuffles_use_the_low_bits_of_the_mask,
    strided_async_copies,
    async_copies_share_an_event,
    generic_pointers_know_their_space,
];
cases![once: misdeclared_builtins_stay_undefined];

fn three_elements_touch_no_fourth() {
    let input: Vec<u8> = (0..111).collect();
    let output = Buffer::guarded(&[0u8; 111], Guard::After);
    kernel(FILE, "reverse_triples").run(37, &[&Buffer::guarded(&input, Guard::After), &output]);
    assert_same(output.read(), input.chunks(3).flat_map(|triple| triple.iter().rev().copied()));
}

fn vectors_in_every_space() {
    let value = |i: usize| (i as i64) << 33 | 7;
    let output = Buffer::<i64>::zeros(161);
    kernel(FILE, "through_every_space").run((10, 10), &[&output, &Buffer::from_fn(161, value)]);
    let expected = (0..160).map(|i| value(1 + (9 - i / 16) * 16 + (i + 8) % 16));
    assert_same(output.read(), [0].into_iter().chain(expected));
}

fn halves_load_exactly() {
    // Denormals, both signs and an infinity, but no NaN.
    let bits = |i: usize| (i * 199).min(0x7c00) as u16 | (i as u16) << 15;
    let out = kernel(FILE, "load_halves").map::<[f32; 8]>(50, &[&Buffer::from_fn(200, bits)]);
    let places = |i| [i, 3 * i, 3 * i + 1, 3 * i + 2, 4 * i, 4 * i + 1, 4 * i + 2, 2 * i + 2];
    assert_same(out, (0..50).map(|i| places(i).map(|at| f16::from_bits(bits(at)).to_f32())));
}

/// The halves below, nearest to and above a value that is not negative.
fn neighbours(x: f64) -> [u16; 3] {
    let value = |bits| if bits == 0x7c00 { 65536.0 } else { f16::from_bits(bits).to_f64() };
    let below = (0..0x7c00).collect::<Vec<u16>>().partition_point(|&bits| value(bits) <= x) as u16 - 1;
    let above = below + u16::from(value(below) != x);
    let middle = (value(below) + value(above)) / 2.0;
    [below, if x < middle || (x == middle && below.is_multiple_of(2)) { below } else { above }, above]
}

fn halves_round_in_every_mode() {
    const MINUS: u16 = 0x8000;
    const UNTOUCHED: u16 = 0x1234;
    let (one, tie) = (f16::ONE.to_bits(), 1.0 + 2f64.powi(-11));
    // `tie + 1e-12` goes wrong if it is rounded to a float first.
    let doubles = [0.0, 1e-30, 3e-8, 6.1e-5, 0.1, 1.0, tie, tie + 1e-12, 1.0 + 1e-12, 2051.0, 65519.0, 65520.0, 1e30];
    let floats = doubles.map(|x| x as f32);
    let output = Buffer::new(&[[UNTOUCHED; 16]; 13]);
    kernel(FILE, "store_halves").run(13, &[&output, &Buffer::new(&floats), &Buffer::new(&doubles)]);
    let expected = doubles.map(|x| {
        let [down, near, up] = neighbours(f64::from(x as f32));
        let from_float = [near, down, up, MINUS | down, down, MINUS | up, one, UNTOUCHED];
        let [down, near, up] = neighbours(x);
        [from_float, [near, down, MINUS | down, one, up, MINUS | down, down, MINUS | up]].concat()
    });
    assert_same(output.read().iter().map(|halves| halves.to_vec()), expected);
}

fn shuffles_use_the_low_bits_of_the_mask() {
    let mut random = fastrand::Rng::with_seed(seed());
    let masks: Vec<[u32; 4]> = (0..40).map(|_| [(); 4].map(|()| random.u32(..))).collect();
    let expected = masks
        .iter()
        .map(|&[x, y, z, w]| [x % 8 * 10, y % 8 * 10, z % 8 * 10, w % 8 * 10, x % 4 + 1, y % 4 + 1, 101, 2]);
    assert_same(kernel(FILE, "shuffles").map::<[u32; 8]>(40, &[&Buffer::new(&masks)]), expected);
}

fn strided_async_copies() {
    let element = |i: usize| [i as i16, -(i as i16), 7, 0];
    for count in [3, 100] {
        let output = Buffer::<[i16; 4]>::zeros(4 * count);
        let input = Buffer::from_fn(6 * count, element);
        kernel(FILE, "strided_copies").run(([14, 3], [7, 3]), &[&output, &input, &(count as i32)]);
        let source = |i| 3 * (i / count * count + count - 1 - i % count);
        let expected = (0..2 * count).flat_map(|i| [element(source(i)), [0; 4]]);
        assert_same(output.read().iter().map(|v| v[..3].to_vec()), expected.map(|v| v[..3].to_vec()));
    }
}

fn async_copies_share_an_event() {
    let input: Vec<f32> = (0..301).map(|i| i as f32 / 4.0).collect();
    let output = Buffer::guarded(&[0f32; 301], Guard::After);
    let arguments: &[&dyn Arg] = &[&output, &Buffer::guarded(&input, Guard::After), &Local(301 * 4), &301];
    kernel(FILE, "plain_copies").run((48, 48), arguments);
    assert_same(output.read(), input);
}

fn generic_pointers_know_their_space() {
    let (local_fence, global_fence) = (1, 2);
    let expected = [[1, 0, 0, global_fence], [0, 2, 0, local_fence], [0, 0, 3, 0]];
    let out = kernel(FILE, "spaces").map::<[i32; 4]>((36, 36), &[&Buffer::new(&[1])]);
    assert_same(out, expected.repeat(12));
}

fn misdeclared_builtins_stay_undefined() {
    for (name, declaration, call) in [
        ("vload4", "float vload4(size_t, global int *)", "*p = vload4(0ul, p)"),
        ("vload5", "int4 vload5(size_t, global int *)", "*p = vload5(0ul, p).x"),
        ("vstore2", "void vstore2(float, size_t, global int *)", "vstore2(1.0f, 0ul, p)"),
        ("atomic_add", "int atomic_add(global int *, global int *)", "atomic_add(p, p)"),
        ("shuffle", "int shuffle(int, int)", "*p = shuffle(*p, 1)"),
    ] {
        let source = format!("__attribute__((overloadable)) {declaration}; kernel void k(global int *p) {{ {call}; }}");
        assert_contains(&build_error(source, ""), name);
    }
}
