//! What must hold for any input to each parser. The seeded tests and the fuzzer (`backend/fuzz`) share these.

use std::ffi::CString;
use std::process::Command;

use cruller_backend::binary::{self, Container};
use cruller_backend::gen_ir::{self, Space, Type};
use cruller_backend::records::printf::{ArgType, Decoder, Format, Mapping};
use cruller_backend::unit::Unit;
use cruller_backend::{Environment, Error, Options, Program, ProgramKind, Stage, cache, from_spirv, spirv};

pub struct Target {
    pub name: &'static str,
    pub check: fn(&[u8]),
    pub seeds: fn() -> Vec<Vec<u8>>,
}

pub const ALL: &[Target] = &[
    Target { name: "formats", check: formats, seeds: format_seeds },
    Target { name: "glibc", check: glibc, seeds: glibc_seeds },
    Target { name: "records", check: records, seeds: record_seeds },
    Target { name: "binaries", check: binaries, seeds: binary_seeds },
    Target { name: "options", check: options, seeds: option_seeds },
    Target { name: "gen-ir", check: gen_ir_text, seeds: gen_ir_seeds },
    Target { name: "spirv", check: spirv_module, seeds: spirv_seeds },
];

const STRINGS_ADDRESS: u64 = 0x100;
const STRINGS_BYTES: &[u8] = b"hello\0a string with no end";
const STRINGS: Mapping = Mapping::new(STRINGS_ADDRESS, STRINGS_BYTES);
const STRING: Type = Type::Ptr(Space::Constant);
const TYPES: [Type; 8] = [Type::I8, Type::I16, Type::I32, Type::I64, Type::F16, Type::F32, Type::F64, STRING];

pub fn scalar(element: Type) -> ArgType {
    ArgType { element, lanes: 1 }
}

pub fn record(format: u32, item: u32, words: &[u64]) -> Vec<u8> {
    let header = [format, item].into_iter().flat_map(u32::to_le_bytes);
    header.chain(words.iter().flat_map(|word| word.to_le_bytes())).collect()
}

/// The text of one phase's records.
pub fn decode(formats: &[Format], records: &[u8]) -> Vec<u8> {
    let (decoder, mut text) = (Decoder { formats, memory: &[STRINGS], copies: &[] }, Vec::new());
    decoder.in_order(records, 0, u32::MAX, &mut Vec::new()).for_each(|(_, record)| decoder.write(record, &mut text));
    text
}

/// The input is a format, a zero byte, and a byte for each argument's type.
fn formats(input: &[u8]) {
    let types = input.iter().skip_while(|&&byte| byte != 0).skip(1).take(8).map(|&byte| usize::from(byte));
    let args: Vec<_> = types.map(|n| ArgType { element: TYPES[n % 8], lanes: [1, 2, 3, 16][n / 8 % 4] }).collect();
    let Ok(format) = Format::parse(input, &args) else { return assert!(input.contains(&b'%')) };
    let stored = postcard::to_allocvec(&format).unwrap();
    assert_eq!(postcard::from_bytes::<Format>(&stored).unwrap(), format);
    let words: Vec<u64> =
        input.iter().cycle().take(format.words()).map(|&byte| u64::from(byte) << (byte % 64)).collect();
    let text = decode(std::slice::from_ref(&format), &record(0, 0, &words));
    assert!(format.text().contains(&b'%') || text == format.text());
}

fn format_seeds() -> Vec<Vec<u8>> {
    let seeds: [&[u8]; 4] = [
        b"%-+8.3v2hld %%\n\0\x0a",
        b"%#0*.*a|% zu\0\x02\x02\x06\x03",
        b"%.2s %p %c\0\x07\x07\x02",
        b"%v16hG %hhx\0\x1c\x02",
    ];
    seeds.map(Vec::from).into()
}

/// The input is flags, width, precision, a conversion and 8 bytes of value. The C library must give the same text.
pub fn glibc(input: &[u8]) {
    let Some(&[flags, width, precision, conversion, ref value @ ..]) = input.first_chunk::<12>() else { return };
    let mut word = u64::from_le_bytes(*value);
    let letter = char::from(b"fFeEgGaAdiouxXcsp"[usize::from(conversion) % 17]);
    let (length, ty) = match (letter, usize::from(conversion) / 17) {
        ('c', _) => ("", Type::I32),
        ('s' | 'p', _) => ("", STRING),
        ('d' | 'i' | 'o' | 'u' | 'x' | 'X', n) => {
            let length = ["hh", "h", "", "l", "ll", "z", "t", "j"][n % 8];
            (length, if n % 8 < 3 { Type::I32 } else { Type::I64 })
        }
        (_, n) => ("", [Type::F16, Type::F32, Type::F64][n % 3]),
    };
    let mut text: String =
        "%-+ #0".chars().enumerate().filter(|&(n, _)| n == 0 || flags >> n & 1 == 1).map(|c| c.1).collect();
    if width % 64 > 0 {
        text += &(width % 64).to_string();
    }
    match precision {
        0..200 => text += &format!(".{}", precision % 25),
        200..220 => text += &format!(".{}", (usize::from(precision) - 199) * 55),
        _ => {}
    }
    text += &format!("{length}{letter}");

    let c_word = if letter == 's' {
        word = [0, STRINGS_ADDRESS, STRINGS_ADDRESS + 5][word as usize % 3];
        word.checked_sub(STRINGS_ADDRESS).map_or(0, |offset| STRINGS_BYTES.as_ptr() as u64 + offset)
    } else {
        word = ty.truncate(word);
        word
    };
    let ours = decode(&[Format::parse(text.as_bytes(), &[scalar(ty)]).unwrap()], &record(0, 0, &[word]));
    let theirs = snprintf(&text, ty, c_word);
    assert!(ours == theirs, "{text} of {ty} {word:#x}: {} is not {}", ours.escape_ascii(), theirs.escape_ascii());
}

fn snprintf(text: &str, ty: Type, word: u64) -> Vec<u8> {
    let float = match ty {
        Type::F16 => Some(half::f16::from_bits(word as u16).to_f64()),
        Type::F32 => Some(f32::from_bits(word as u32).into()),
        Type::F64 => Some(f64::from_bits(word)),
        _ => None,
    };
    let (text, mut out) = (CString::new(text).unwrap(), vec![0u8; 2048]);
    // SAFETY: the one conversion gets an argument of its kind, and a string is null or ends in a zero.
    let length = unsafe {
        match float {
            Some(value) => libc::snprintf(out.as_mut_ptr().cast(), out.len(), text.as_ptr(), value),
            None => libc::snprintf(out.as_mut_ptr().cast(), out.len(), text.as_ptr(), word),
        }
    };
    out[..length as usize].to_vec()
}

fn glibc_seeds() -> Vec<Vec<u8>> {
    let seed = |(conversion, value): (u8, f64)| [&[0, 9, 3, conversion][..], &value.to_le_bytes()].concat();
    (34..51).zip([0.0625, 999.5, 1e-310, 1e22].into_iter().cycle()).map(seed).collect()
}

/// The input is one phase's records. Each of the formats prints a line.
fn records(input: &[u8]) {
    let formats = [
        Format::parse(b"plain\n", &[]),
        Format::parse(b"%*.*s\n", &[scalar(Type::I8), scalar(Type::I64), scalar(STRING)]),
        Format::parse(
            b"%.*f %v3hhx\n",
            &[scalar(Type::I16), scalar(Type::F64), ArgType { element: Type::I8, lanes: 3 }],
        ),
    ];
    let formats = formats.map(Result::unwrap);
    let decoder = Decoder { formats: &formats, memory: &[STRINGS], copies: &[] };
    let mut rest = input;
    let mut expected: Vec<_> = std::iter::from_fn(|| decoder.take_record(&mut rest)).collect();
    expected.sort_by_key(|record| record.item);
    let mut text = Vec::new();
    expected.iter().for_each(|&record| decoder.write(record, &mut text));
    assert_eq!(text.iter().filter(|&&byte| byte == b'\n').count(), expected.len());
    assert_eq!(decode(&formats, input), text);
}

fn record_seeds() -> Vec<Vec<u8>> {
    let records =
        [record(1, 3, &[9, 40, STRINGS_ADDRESS + 6]), record(0, 0, &[]), record(2, 3, &[2, 1 << 62, 1, 2, 3])];
    vec![records.concat()]
}

/// The input is tried as a binary and, since few inputs pass the checksum, as the Unit in a sound one.
fn binaries(input: &[u8]) {
    let unit = [cache::build_id().as_ref(), input].concat();
    let wrapped = binary::write(&[(*b"KIND", &[2, 1]), (*b"LLVM", b""), (*b"UNIT", &unit)]);
    for bytes in [input, &wrapped, &resealed(input)] {
        if let Ok(container) = Container::parse(bytes) {
            assert_eq!(binary::write(container.sections()), bytes);
        }
        if let Ok(program) = Program::from_binary(bytes) {
            assert_eq!(program.unit().map_or(Ok(()), |unit| cruller_backend::unit::verify(unit)), Ok(()));
            let text = |program: &Program| program.unit().map(ToString::to_string);
            assert_eq!(text(&Program::from_binary(&program.to_binary()).unwrap()), text(&program));
        }
    }
}

/// The bytes, with the length and checksum that a container of their size would have.
fn resealed(input: &[u8]) -> Vec<u8> {
    let mut bytes = input[..input.len().saturating_sub(16)].to_vec();
    if let Some(length) = bytes.get_mut(12..20) {
        length.copy_from_slice(&(input.len() as u64).to_le_bytes());
    }
    bytes.extend(cache::Key::of(&bytes).0);
    bytes
}

fn binary_seeds() -> Vec<Vec<u8>> {
    let unit = |text: &str| Unit {
        functions: gen_ir::parse_all(text).unwrap(),
        formats: vec![Format::parse(b"%d", &[scalar(Type::I32)]).unwrap()],
        ..Unit::default()
    };
    let units = GEN_IR_TEXTS.iter().map(|text| postcard::to_allocvec(&unit(text)).unwrap());
    units.chain([binary::write(&[(*b"KIND", &[0, 1]), (*b"LLVM", b"BC"), (*b"MORE", b"")])]).collect()
}

/// Spaces around the options change nothing, and an error says something.
fn options(input: &[u8]) {
    for stage in [Stage::Build, Stage::Compile, Stage::Link] {
        match Options::parse(input, stage) {
            Ok(options) => assert_eq!(Options::parse([b" \t", input, b"\t"].concat(), stage), Ok(options)),
            Err(message) => assert!(!message.to_string().is_empty()),
        }
    }
}

fn option_seeds() -> Vec<Vec<u8>> {
    let seeds = [
        r#"-I "my dir" -D X=1 -DS=\"x\" -U'Y' -w -Werror"#,
        "-cl-std=CL3.0 -cl-opt-disable -cl-fast-relaxed-math -cl-nv-verbose -O3",
        "-create-library -enable-link-options -cl-denorms-are-zero",
    ];
    seeds.map(Vec::from).into()
}

/// What parses can be verified, and its printed text reads back as itself.
fn gen_ir_text(input: &[u8]) {
    match gen_ir::parse_all(&String::from_utf8_lossy(input)) {
        Ok(functions) => {
            for function in &functions {
                let again = gen_ir::parse(&function.to_string()).unwrap();
                assert_eq!(again.to_string(), function.to_string());
                assert_eq!(gen_ir::verify(&again), gen_ir::verify(function));
            }
            _ = cruller_backend::unit::verify(&Unit { functions, ..Unit::default() });
        }
        Err(message) => assert!(message.starts_with("line "), "{message}"),
    }
}

const GEN_IR_TEXTS: [&str; 4] = [
    include_str!("../gen/text/names.gen"),
    include_str!("../gen/text/constants.gen"),
    include_str!("../gen/text/operations.gen"),
    "function f -> i32 {\nb0(%x: i32):\n    printf[0] %x\n    return %x\n}\n",
];

fn gen_ir_seeds() -> Vec<Vec<u8>> {
    GEN_IR_TEXTS.map(Vec::from).into()
}

/// A module is refused with a cause, or builds to a sound Unit. None shows a bug of the compiler's.
pub fn spirv_module(input: &[u8]) {
    let module = match spirv::Module::parse(input) {
        Ok(module) => module,
        Err(cause) => return assert!(cause.to_string().contains("SPIR-V") || cause.to_string().contains("an Op")),
    };
    let mut environment = Environment::default();
    environment.offer.extensions = vec!["cl_khr_subgroups".into()];
    environment.offer.features = ["__opencl_c_images", "__opencl_c_generic_address_space"].map(String::from).into();
    let outcome = from_spirv(&environment, &module, &Default::default(), &Options::default(), ProgramKind::Executable);
    match outcome.program {
        Ok(program) => assert_eq!(cruller_backend::unit::verify(program.unit().unwrap()), Ok(())),
        Err(error) => assert!(!matches!(error, Error::Bug(_)) && outcome.log.contains("error: "), "{}", outcome.log),
    }
}

pub fn spirv_seeds() -> Vec<Vec<u8>> {
    let seed = |level| {
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/properties/seed.cl");
        let options = ["--target=spirv64", "-cl-std=CL3.0", "-c", level, source, "-o", "-"];
        let module = Command::new("clang-22").args(options).output().unwrap().stdout;
        assert!(spirv::is_module(&module));
        module
    };
    ["-O0", "-O2"].map(seed).into()
}
