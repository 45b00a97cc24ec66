//! The atomic functions of OpenCL C 1.x and of C11.

use cruller_utests::*;

const FILE: &str = "atomic_functions";

cases![
    old_style_signed_32_bits,
    old_style_unsigned_64_bits,
    each_item_sees_a_different_old_value,
    exchange_loses_no_float,
    compare_exchange_loops_under_contention,
    c11_functions_in_every_order,
];

macro_rules! old_style {
    ($case:ident, $kernel:literal, $T:ty, $random:ident) => {
        fn $case() {
            let mut random = fastrand::Rng::with_seed(seed());
            // The fixed bits keep `and` and `or` from ending at all zeros and all ones.
            let input: Vec<$T> = (0..45).map(|_| random.$random(..) & !0x330 | 0x5005).collect();
            let start: [$T; 9] = [1, 2, 3, 4, 50_000, 6, !0, 8, 9];
            let operations: [fn($T, $T) -> $T; 9] = [
                <$T>::wrapping_add,
                <$T>::wrapping_sub,
                |cell, _| cell.wrapping_add(1),
                |cell, _| cell.wrapping_sub(1),
                Ord::min,
                Ord::max,
                |cell, x| cell & x,
                |cell, x| cell | x,
                |cell, x| cell ^ x,
            ];
            let expected = std::array::from_fn::<_, 9, _>(|i| input.iter().copied().fold(start[i], operations[i]));
            let (in_global, via_local) = (Buffer::new(&start), Buffer::new(&start));
            kernel(FILE, $kernel).run((45, 45), &[&in_global, &via_local, &Buffer::new(&input)]);
            assert_same(in_global.read(), expected);
            assert_same(via_local.read(), expected);
        }
    };
}
old_style!(old_style_signed_32_bits, "old_style_int", i32, i32);
old_style!(old_style_unsigned_64_bits, "old_style_ulong", u64, u64);

fn each_item_sees_a_different_old_value() {
    let counters = Buffer::<u32>::zeros(2);
    let tickets = kernel(FILE, "tickets").map::<u32>((5000, 50), &[&counters]);
    assert_same(counters.read(), [2000, 2000]);
    for counter in 0..2 {
        let mut drawn: Vec<u32> = tickets.iter().copied().skip(counter).step_by(2).filter(|&n| n != 0).collect();
        drawn.sort_unstable();
        assert_same(drawn, 1..=2000);
    }
}

fn exchange_loses_no_float() {
    let cell = Buffer::new(&[0.5f32]);
    let mut seen = kernel(FILE, "exchange_floats").map::<f32>(999, &[&cell]);
    seen.extend(cell.read());
    seen.sort_by(f32::total_cmp);
    assert_same(seen, (0..1000).map(|i| i as f32 + 0.5));
}

fn compare_exchange_loops_under_contention() {
    let (sum, count) = (Buffer::<f64>::zeros(1), Buffer::<i64>::zeros(1));
    kernel(FILE, "retry_loops").run((3000, 30), &[&sum, &count]);
    assert_same(sum.read(), [f64::from((0..3000).sum::<i32>())]);
    assert_same(count.read(), [3000 << 32]);
}

fn c11_functions_in_every_order() {
    let (relaxed, acquire, release, acquire_release, sequential) = (0, 2, 3, 4, 5);
    for order in [relaxed, acquire, release, acquire_release, sequential] {
        let arguments: &[&dyn Arg] = &[&Buffer::<i32>::zeros(40), &Buffer::<i32>::zeros(40), &order];
        let expected = (0..40).map(|i| {
            let (swapped, value) = if i % 2 == 0 { (1, 9) } else { (0, 7) };
            [-5, i, swapped, 7, value, (value - 1) * 2, 0, i32::from(i % 3 != 0)]
        });
        assert_same(kernel(FILE, "c11").map::<[i32; 8]>(40, arguments), expected);
    }
}
