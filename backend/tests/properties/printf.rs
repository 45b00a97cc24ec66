//! The decoder against the C library, and what it does where C leaves the result open.

use cruller_backend::gen_ir::Space;
use cruller_backend::gen_ir::Type::{self, F32, F64, I8, I32, I64, Ptr};
use cruller_backend::records::printf::{ArgType, Format, MAX_FIELD};

use crate::targets::{decode, glibc, record, scalar};

const STRING: Type = Ptr(Space::Constant);

fn print(text: &str, args: &[(Type, &[u64])]) -> String {
    let types: Vec<_> = args.iter().map(|&(element, words)| ArgType { element, lanes: words.len() as u8 }).collect();
    let words: Vec<u64> = args.iter().flat_map(|arg| arg.1).copied().collect();
    String::from_utf8(decode(&[Format::parse(text.as_bytes(), &types).unwrap()], &record(0, 0, &words))).unwrap()
}

#[test]
fn conversions_match_glibc() {
    let mut rng = crate::rng();
    for _ in 0..100_000 {
        // Ties, and numbers just under a power of ten, are where rounding goes wrong.
        let tie = f64::from(rng.i32(-4000..4000)) / f64::from(1 << rng.u32(..12));
        let nines = 10f64.powi(rng.i32(-8..22)) * (1.0 - 0.5f64.powi(rng.i32(1..54)));
        let special = [0.0, -0.0, f64::INFINITY, -f64::NAN, f64::MAX][rng.usize(..5)];
        let value = [tie, nines, special][rng.usize(..3)];
        let words = [value.to_bits(), (value as f32).to_bits().into(), rng.u64(..), rng.u64(..) >> rng.u32(..64)];
        glibc(&[rng.u32(..).to_le_bytes().as_slice(), &words[rng.usize(..4)].to_le_bytes()].concat());
    }
}

#[test]
fn a_carry_into_scientific_notation_drops_zeros_as_glibc_does() {
    let (fixed, scientific) = (99.9f64.to_bits(), 999.9f64.to_bits());
    assert_eq!(print("%#.2g", &[(F64, &[fixed, scientific])]), "1.e+02,1.0e+03");
}

#[test]
fn the_argument_decides_lanes_and_bits() {
    let minus_one = u64::from(u32::MAX);
    assert_eq!(print("%v2u %v4hhx", &[(I32, &[1, 2]), (I32, &[0x1234, 5])]), "1,2 1234,5");
    assert_eq!(print("%3d|%v4d", &[(I8, &[1, 0xff, 3]), (I32, &[7])]), "  1, -1,  3|7");
    assert_eq!(
        print("%d %ld %lx", &[(I64, &[1 << 40]), (I32, &[minus_one]), (I32, &[minus_one])]),
        "1099511627776 -1 ffffffff"
    );
    assert_eq!(print("%.1f %d", &[(I32, &[minus_one]), (F64, &[2.5f64.to_bits()])]), "-1.0 2.5");
    assert_eq!(print("%d%%", &[(I32, &[1]), (F32, &[0, 0])]), "1%");
}

#[test]
fn stars_take_arguments_and_keep_to_the_limit() {
    let minus = |n: i32| u64::from(-n as u32);
    assert_eq!(print("[%*.*d]", &[(I32, &[5]), (I32, &[3]), (I32, &[7])]), "[  007]");
    assert_eq!(print("[%*.*f]", &[(I32, &[minus(9)]), (I32, &[minus(1)]), (F64, &[0])]), "[0.000000 ]");
    assert_eq!(print("%*d", &[(I64, &[1 << 63]), (I32, &[7])]).len(), MAX_FIELD);
}

#[test]
fn strings_stay_inside_their_memory() {
    assert_eq!(print("%s|%s|%s", &[(STRING, &[0x101]), (STRING, &[0x114]), (STRING, &[8])]), "ello|no end|(invalid)");
}

#[test]
fn formats_that_cannot_work_say_why() {
    for (text, args, cause) in [
        ("%d %d", &[I32][..], "'%d' has no argument"),
        ("100%", &[], "'%' is cut short"),
        ("100%\n", &[], "'%\\n' is not valid"),
        ("%n", &[STRING], "'%n' is not allowed"),
        ("%1$d", &[I32], "numbers its argument"),
        ("%v5d", &[I32], "vector size"),
        ("%ls", &[STRING], "wide characters"),
        ("%s", &[I32], "needs a string"),
        ("%f", &[STRING], "needs a number"),
        ("%x", &[F64], "floating-point"),
        ("%*d", &[F64, I32], "integer argument for '*'"),
        ("%65537d", &[I32], "limit of 65536"),
        ("%.99999999999999999999999f", &[F64], "limit of 65536"),
    ] {
        let args: Vec<_> = args.iter().copied().map(scalar).collect();
        let message = Format::parse(text.as_bytes(), &args).unwrap_err();
        assert!(message.contains(cause), "{text}: {message}");
    }
}
