//! Integer dot products, with each mix of signs.

use cruller_utests::integer::{CHAR, INT, UCHAR, UINT};
use cruller_utests::*;

cases![dot_products_wrap_or_saturate];
cases![once: the_device_describes_its_dot_products];

fn expected([a, b, sum, _]: [u32; 4]) -> [[u32; 4]; 4] {
    [(UCHAR, UCHAR, UINT), (CHAR, CHAR, INT), (UCHAR, CHAR, INT), (CHAR, UCHAR, INT)].map(|(left, right, result)| {
        let bytes = a.to_le_bytes().into_iter().zip(b.to_le_bytes());
        let product: i128 = bytes.map(|(a, b)| left.wrap(a.into()) * right.wrap(b.into())).sum();
        let total = product + result.wrap(sum.into());
        [product, total, result.saturate(total), result.saturate(total)].map(|value| value as u32)
    })
}

fn dot_products_wrap_or_saturate() {
    let mut random = fastrand::Rng::with_seed(seed());
    let extremes = [0x8080_8080, 0x7f7f_7f7f, u32::MAX, 0];
    let pairs = extremes.into_iter().flat_map(|a| extremes.map(|b| (a, b)));
    let mut input = Vec::from_iter(pairs.flat_map(|(a, b)| [u32::MAX, 1 << 31, !(1 << 31)].map(|sum| [a, b, sum, 0])));
    input.resize_with(MOST_ITEMS, || [random.u32(..), random.u32(..), INT.sample(&mut random) as u32, 0]);
    kernel("dot_products", "varying").assert_each(&[&Buffer::new(&input)], |id| expected(input[id as usize]));
    for &words in input.iter().step_by(7) {
        assert_same(kernel("dot_products", "uniform").map::<[[u32; 4]; 4]>(20, &[&words]), [expected(words); 20]);
    }
}

fn the_device_describes_its_dot_products() {
    let device = session().device;
    assert_eq!(ok(device.value::<u64>(CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES)), 3);
    for query in [
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT,
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED,
    ] {
        assert_eq!(ok(device.value::<[u32; 6]>(query)), [CL_TRUE; 6]);
    }
}
