//! The integer functions on every type, against arithmetic in 128 bits.

use cruller_utests::*;

cases![signed_char, unsigned_int, signed_long];
cases![once: every_type];

/// An expression of `T x, y, z`, and its value.
type Function = (&'static str, fn(Integer, [i128; 3]) -> i128);

const FUNCTIONS: &[Function] = &[
    ("abs(x)", |_, [x, ..]| x.abs()),
    ("abs_diff(x, y)", |_, [x, y, _]| (x - y).abs()),
    ("add_sat(x, y)", |t, [x, y, _]| t.saturate(x + y)),
    ("sub_sat(x, y)", |t, [x, y, _]| t.saturate(x - y)),
    ("hadd(x, y)", |_, [x, y, _]| (x + y) >> 1),
    ("rhadd(x, y)", |_, [x, y, _]| (x + y + 1) >> 1),
    ("clamp(x, min(y, z), max(y, z))", |_, [x, y, z]| x.clamp(y.min(z), y.max(z))),
    ("clz(x)", |t, [x, ..]| (unsigned(t, x).leading_zeros() - (128 - t.bits)).into()),
    ("ctz(x)", |t, [x, ..]| x.trailing_zeros().min(t.bits).into()),
    ("popcount(x)", |t, [x, ..]| unsigned(t, x).count_ones().into()),
    ("rotate(x, y)", |t, [x, y, _]| rotate(t, x, y)),
    ("bit_reverse(x)", |t, [x, ..]| t.wrap(((x as u128).reverse_bits() >> (128 - t.bits)) as i128)),
    ("bitfield_insert(x, y, offset, count)", |t, [x, y, z]| {
        let (offset, count) = field(t, z);
        t.wrap(x ^ (x ^ y << offset) & ((1 << count) - 1) << offset)
    }),
    ("bitfield_extract_unsigned(x, offset, count)", |t, [x, _, z]| extract(t, x, z, false)),
    ("bitfield_extract_signed(x, offset, count)", |t, [x, _, z]| extract(t, x, z, true)),
    ("mul_hi(x, y)", |t, [x, y, _]| t.wrap(x.wrapping_mul(y) >> t.bits)),
    ("mad_hi(x, y, z)", |t, [x, y, z]| t.wrap((x.wrapping_mul(y) >> t.bits) + z)),
    ("mad_sat(x, y, z)", |t, [x, y, z]| t.saturate(x.saturating_mul(y).saturating_add(z))),
    ("bitselect(x, y, z)", |_, [x, y, z]| (x & !z) | (y & z)),
    ("select(x, y, z)", |_, [x, y, z]| if z == 0 { x } else { y }),
    ("upsample((short)x, (ushort)y)", |_, [x, y, _]| i128::from(x as i16) << 16 | i128::from(y as u16)),
    ("mad24((int)x >> 8, (int)y >> 8, 5)", |_, [x, y, _]| {
        (x as i32 >> 8).wrapping_mul(y as i32 >> 8).wrapping_add(5).into()
    }),
];

fn unsigned(t: Integer, x: i128) -> i128 {
    x.rem_euclid(1 << t.bits)
}

/// The offset and the count of a bit field, as the kernel makes them from `z`. Both ends of their ranges are common.
fn field(t: Integer, z: i128) -> (u32, u32) {
    let offset = (z as u32 >> 2) % (t.bits + 1);
    (offset, [0, t.bits - offset, t.bits - offset, (t.bits - offset) / 2][z as usize % 4])
}

fn extract(t: Integer, x: i128, z: i128, signed: bool) -> i128 {
    let (offset, bits) = field(t, z);
    if bits == 0 { 0 } else { Integer { bits, signed, ..t }.wrap(x >> offset) }
}

fn rotate(t: Integer, x: i128, count: i128) -> i128 {
    let shifted = unsigned(t, x) << count.rem_euclid(t.bits.into());
    t.wrap(shifted | shifted >> t.bits)
}

fn check(t: Integer) {
    const ITEMS: usize = 500;
    let name = t.name;
    let stores: String = FUNCTIONS.iter().map(|(expression, _)| format!("*out = {expression}; out += n;")).collect();
    let source = format!(
        "kernel void run(global long *out, global const long *in) {{
            size_t i = get_global_id(0), n = get_global_size(0);
            {name} x = in[3 * i], y = in[3 * i + 1], z = in[3 * i + 2];
            uint offset = ((uint)z >> 2) % (8 * sizeof x + 1), rest = 8 * sizeof x - offset;
            uint count = (z & 3) == 0 ? 0 : (z & 3) == 3 ? rest / 2 : rest;
            out += i;
            {stores}
        }}"
    );
    let mut random = fastrand::Rng::with_seed(1);
    let arguments: Vec<_> = (0..ITEMS).map(|_| [(); 3].map(|()| t.sample(&mut random))).collect();
    let input = Buffer::from_fn(ITEMS, |i| arguments[i].map(|x| x as i64));
    let output = Buffer::<i64>::zeros(ITEMS * FUNCTIONS.len());
    build_with(source, "-cl-std=CL3.0").kernel("run").run(ITEMS, &[&output, &input]);
    for ((expression, expected), results) in FUNCTIONS.iter().zip(output.read().chunks(ITEMS)) {
        for (&arguments, &actual) in arguments.iter().zip(results) {
            assert_eq!(actual, expected(t, arguments) as i64, "{name} {expression} of {arguments:?}");
        }
    }
}

fn signed_char() {
    check(integer::CHAR);
}

fn unsigned_int() {
    check(integer::UINT);
}

fn signed_long() {
    check(integer::LONG);
}

fn every_type() {
    Integer::ALL.into_iter().for_each(check);
}
