//! The image functions of OpenCL C, against the specification's formulas.

use bytemuck::Pod;
use cruller_utests::*;
use half::f16;
use std::fmt::Debug;

const FILE: &str = "image_functions";

cases![
    linear_filtering_with_a_border,
    integer_coordinates_around_the_edges,
    grey_images_filter_with_their_own_borders,
    read_write_3d_image_of_halves,
    wild_coordinates_stay_in_the_image,
];
cases![once: float_formats, integer_formats, every_sampler_in_2d, other_image_types_sample, queries];

/// Each order, and the component of a colour that each of its channels holds.
const ORDERS: [(cl_channel_order, &[usize]); 6] = [
    (CL_R, &[0]),
    (CL_RG, &[0, 1]),
    (CL_RGBA, &[0, 1, 2, 3]),
    (CL_BGRA, &[2, 1, 0, 3]),
    (CL_LUMINANCE, &[0]),
    (CL_INTENSITY, &[0]),
];

/// Writes colours to an image of each order and reads them back. `store` gives the channel that a value becomes, and
/// `same` whether a value that was read stands for a channel.
fn check_format<T, C>(name: &str, ty: cl_channel_type, values: &[T], store: fn(T) -> C, same: fn(T, C) -> bool)
where
    T: Pod + Debug + PartialEq + From<bool>,
    C: Pod + Debug + PartialEq,
{
    let count = values.len();
    let colours: Vec<[T; 4]> = (0..count).map(|i| [0, 1, 2, 3].map(|c| values[(i + c) % count])).collect();
    for (order, channels) in ORDERS.into_iter().filter(|&(order, _)| order != CL_BGRA || ty == CL_UNORM_INT8) {
        let blank = vec![C::zeroed(); count * channels.len()];
        let image = Image::new(CL_MEM_OBJECT_IMAGE1D, (order, ty), [count, 1, 1], &blank);
        kernel(FILE, &format!("write_{name}")).run(count, &[&image, &Buffer::new(&colours)]);
        assert_same(image.read::<C>(), colours.iter().flat_map(|colour| channels.iter().map(|&c| store(colour[c]))));
        for (read, written) in
            kernel(FILE, &format!("read_{name}")).map::<[T; 4]>(count, &[&image]).iter().zip(&colours)
        {
            let right = |c| match (order, c) {
                (CL_INTENSITY, _) | (CL_LUMINANCE, 0..3) => same(read[c], store(written[0])),
                _ if c < channels.len() => same(read[c], store(written[c])),
                _ => read[c] == T::from(c == 3),
            };
            assert!((0..4).all(right), "format {order:#x} {ty:#x}: wrote {written:?}, read {read:?}");
        }
    }
}

fn float_formats() {
    let values = [0.0, 1.0, -1.0, 0.25, 0.3, -0.7, 0.999, 1e-6, 1.5, -1.5, 7e4, f32::INFINITY, f32::NEG_INFINITY];
    check_format("float", CL_FLOAT, &values, |x| x, |x, c| x == c);
    let to_half = |x| f16::from_f32(x).to_bits();
    check_format("float", CL_HALF_FLOAT, &values, to_half, |x, c| x == f16::from_bits(c).to_f32());

    let values = [&values[..], &[f32::NAN]].concat();
    macro_rules! normalised {
        ($($ty:ident: $C:ty),*) => {$(
            check_format("float", $ty, &values, |x| (x * <$C>::MAX as f32).round_ties_even() as $C, |x, c| {
                let exact = (f64::from(c) / f64::from(<$C>::MAX)).max(-1.0);
                (f64::from(x) - exact).abs() <= if exact.abs() == 1.0 { 0.0 } else { exact.abs() * 1.8e-7 }
            });
        )*};
    }
    normalised!(CL_UNORM_INT8: u8, CL_UNORM_INT16: u16, CL_SNORM_INT8: i8, CL_SNORM_INT16: i16);
}

fn integer_formats() {
    let signed = [0, 1, -1, 127, 128, -129, 255, 256, 32768, -32769, 65536, i32::MAX, i32::MIN];
    let unsigned = signed.map(i32::cast_unsigned);
    macro_rules! saturating {
        ($name:literal, $values:ident, $($ty:ident: $C:ty),*) => {$(
            let store = |x| i64::from(x).clamp(<$C>::MIN.into(), <$C>::MAX.into()) as $C;
            check_format($name, $ty, &$values, store, |x, c| i64::from(x) == i64::from(c));
        )*};
    }
    saturating!("int", signed, CL_SIGNED_INT8: i8, CL_SIGNED_INT16: i16, CL_SIGNED_INT32: i32);
    saturating!("uint", unsigned, CL_UNSIGNED_INT8: u8, CL_UNSIGNED_INT16: u16, CL_UNSIGNED_INT32: u32);
}

#[derive(Clone, Copy, Debug)]
struct Mode {
    normalised: bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
}

impl Mode {
    /// The texels that contribute along one axis, with their weights. `None` is the border.
    fn taps(self, coord: f32, size: usize) -> Vec<(Option<usize>, f32)> {
        let size = size as i32;
        let at = if self.normalised { coord * size as f32 } else { coord };
        let address = |i: i32| match self.addressing {
            CL_ADDRESS_CLAMP => (0..size).contains(&i).then_some(i as usize),
            CL_ADDRESS_REPEAT => Some(i.rem_euclid(size) as usize),
            CL_ADDRESS_MIRRORED_REPEAT => Some(i.rem_euclid(2 * size).min((!i).rem_euclid(2 * size)) as usize),
            _ => Some(i.clamp(0, size - 1) as usize),
        };
        if self.filter == CL_FILTER_NEAREST {
            return vec![(address(at.floor() as i32), 1.0)];
        }
        let (low, weight) = ((at - 0.5).floor() as i32, (at - 0.5).rem_euclid(1.0));
        vec![(address(low), 1.0 - weight), (address(low + 1), weight)]
    }
}

/// A kernel's image type, its object type, how many axes the sampler addresses, and the size to test.
type Shape = (&'static str, cl_mem_object_type, usize, [usize; 3]);

const PLANE: Shape = ("image2d_t", CL_MEM_OBJECT_IMAGE2D, 2, [7, 5, 1]);

fn check_sampling((name, kind, axes, size): Shape, mode: Mode) {
    let mut random = fastrand::Rng::with_seed(seed());
    let texels: Vec<[u8; 4]> = (0..size.iter().product()).map(|_| random.u32(..).to_le_bytes()).collect();
    // No coordinate is on a boundary between texels or layers, where rounding could go either way.
    let mut coordinate = |axis: usize| {
        let at = random.i32(-40..80) as f32 / 4.0 + 0.1;
        if mode.normalised && axis < axes { at / size[axis] as f32 } else { at }
    };
    let coords: Vec<[f32; 4]> = (0..300).map(|_| [coordinate(0), coordinate(1), coordinate(2), 0.0]).collect();
    let image = Image::new(kind, (CL_RGBA, CL_UNORM_INT8), size, &texels);
    let sampler = Sampler::new(mode.normalised, mode.addressing, mode.filter);
    let out = kernel(FILE, &format!("sample_{name}")).map::<[f32; 4]>(300, &[&image, &sampler, &Buffer::new(&coords)]);

    for (colour, coord) in out.iter().zip(coords) {
        let layer = |axis: usize| vec![(Some((coord[axis].round() as usize).min(size[axis] - 1)), 1.0)];
        let taps = [0, 1, 2].map(|axis| if axis < axes { mode.taps(coord[axis], size[axis]) } else { layer(axis) });
        let mut corners = vec![(0, 1.0)];
        for (taps, size) in taps.iter().zip(size).rev() {
            let step = |(index, weight): (usize, f32)| {
                taps.iter().filter_map(move |&(tap, share)| Some((index * size + tap?, weight * share)))
            };
            corners = corners.into_iter().flat_map(step).collect();
        }
        let expected =
            [0, 1, 2, 3].map(|c| corners.iter().map(|&(i, w)| f32::from(texels[i][c]) / 255.0 * w).sum::<f32>());
        // A texture unit's weights have eight bits.
        let tolerance =
            if matches!(kind, CL_MEM_OBJECT_IMAGE1D | CL_MEM_OBJECT_IMAGE2D) && !on_cpu() { 2.0 / 256.0 } else { 1e-4 };
        let close = (0..4).all(|c| (colour[c] - expected[c]).abs() < tolerance);
        assert!(close, "{name} with {mode:?} at {coord:?} is {colour:?}, not {expected:?}");
    }
}

fn linear_filtering_with_a_border() {
    check_sampling(PLANE, Mode { normalised: false, addressing: CL_ADDRESS_CLAMP, filter: CL_FILTER_LINEAR });
}

fn grey_images_filter_with_their_own_borders() {
    let sampler = Sampler::new(false, CL_ADDRESS_CLAMP, CL_FILTER_LINEAR);
    // Between the two texels, half over the border, and all in it.
    let coords = Buffer::new(&[1f32, 2.0, 9.0].map(|x| [x, 0.5, 0.0, 0.0]));
    for order in [CL_LUMINANCE, CL_INTENSITY] {
        let image = Image::new(CL_MEM_OBJECT_IMAGE2D, (order, CL_FLOAT), [2, 1, 1], &[0.25f32, 0.5]);
        let expected =
            [0.375, 0.25, 0.0].map(|grey| [grey, grey, grey, if order == CL_INTENSITY { grey } else { 1.0 }]);
        assert_same(kernel(FILE, "sample_image2d_t").map::<[f32; 4]>(3, &[&image, &sampler, &coords]), expected);
    }
}

fn every_sampler_in_2d() {
    for filter in [CL_FILTER_NEAREST, CL_FILTER_LINEAR] {
        for addressing in [CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_CLAMP] {
            check_sampling(PLANE, Mode { normalised: false, addressing, filter });
        }
        for addressing in [CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_CLAMP, CL_ADDRESS_REPEAT, CL_ADDRESS_MIRRORED_REPEAT] {
            check_sampling(PLANE, Mode { normalised: true, addressing, filter });
        }
    }
}

fn other_image_types_sample() {
    for shape in [
        ("image1d_t", CL_MEM_OBJECT_IMAGE1D, 1, [9, 1, 1]),
        ("image1d_array_t", CL_MEM_OBJECT_IMAGE1D_ARRAY, 1, [9, 4, 1]),
        ("image2d_array_t", CL_MEM_OBJECT_IMAGE2D_ARRAY, 2, [7, 5, 4]),
        ("image3d_t", CL_MEM_OBJECT_IMAGE3D, 3, [7, 5, 6]),
    ] {
        check_sampling(shape, Mode { normalised: true, addressing: CL_ADDRESS_REPEAT, filter: CL_FILTER_LINEAR });
        check_sampling(shape, Mode { normalised: false, addressing: CL_ADDRESS_CLAMP, filter: CL_FILTER_NEAREST });
    }
}

fn integer_coordinates_around_the_edges() {
    let image = Image::new(CL_MEM_OBJECT_IMAGE2D, (CL_R, CL_UNSIGNED_INT16), [33, 3, 1], &Vec::from_iter(1..100u16));
    let expected = (-2..5).flat_map(|y| (-2..35).map(move |x: i32| (x, y))).map(|(x, y): (i32, i32)| {
        let nearest = (x.clamp(0, 32), y.clamp(0, 2));
        let value = nearest.1 * 33 + nearest.0 + 1;
        [value, 1, if nearest == (x, y) { value } else { 0 }, 1]
    });
    assert_same(kernel(FILE, "around_the_edges").map::<[i32; 4]>([37, 7], &[&image]), expected);
}

fn read_write_3d_image_of_halves() {
    let halves = |scale: f32| Vec::from_iter((0..2 * 19 * 3 * 4).map(|i| f16::from_f32(i as f32 * scale).to_bits()));
    let image = Image::new(CL_MEM_OBJECT_IMAGE3D, (CL_RG, CL_HALF_FLOAT), [19, 3, 4], &halves(0.25));
    kernel(FILE, "double_in_place").run([19, 3, 4], &[&image]);
    assert_same(image.read::<u16>(), halves(0.5));
}

/// The specification leaves these undefined, but programs written on GPUs count on their being harmless.
fn wild_coordinates_stay_in_the_image() {
    let ints = [[-1, 0], [4, 0], [0, 4], [i32::MAX, i32::MAX], [i32::MIN, 1], [1 << 30, 0], [0, 1 << 28]];
    let floats = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1e30, -1e30, 3e9, -1e-30].map(|x| [x, -x]);
    let image = || Image::new(CL_MEM_OBJECT_IMAGE2D, (CL_R, CL_FLOAT), [4, 4, 1], &[2f32; 16]);
    let (input, target) = (image(), image());
    for addressing in [CL_ADDRESS_NONE, CL_ADDRESS_REPEAT] {
        let sampler = Sampler::new(true, addressing, CL_FILTER_LINEAR);
        let arguments: &[&dyn Arg] = &[&input, &target, &sampler, &Buffer::new(&ints), &Buffer::new(&floats)];
        assert_same(kernel(FILE, "wild").map::<f32>(7, arguments), [2.0; 7]);
        assert_same(target.read::<f32>(), [2.0; 16]);
    }
}

fn queries() {
    let cube = Image::new(CL_MEM_OBJECT_IMAGE3D, (CL_RG, CL_UNORM_INT8), [2, 3, 4], &[0u16; 24]);
    let stack = Image::new(CL_MEM_OBJECT_IMAGE2D_ARRAY, (CL_R, CL_FLOAT), [5, 6, 7], &[0f32; 210]);
    let rows = Image::new(CL_MEM_OBJECT_IMAGE1D_ARRAY, (CL_R, CL_FLOAT), [8, 9, 1], &[0f32; 72]);
    let out = kernel(FILE, "queries").map::<[u32; 16]>(1, &[&cube, &stack, &rows]);
    assert_same(out, [[2, 3, 4, 0, 2, 3, 4, CL_RG, 5, 6, 7, CL_FLOAT, 8, 9, 0, 0]]);
}
