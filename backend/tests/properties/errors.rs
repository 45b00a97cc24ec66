//! What the readers of binaries and of Gen IR text say about bad input.

use cruller_backend::binary::{self, Container};
use cruller_backend::gen_ir;

#[test]
fn every_cut_or_changed_binary_is_refused() {
    let good = binary::write(&[(*b"ONE ", b"first"), (*b"TWO ", b"")]);
    assert_eq!(Container::parse(&good).unwrap().section(*b"ONE "), Some(&b"first"[..]));
    for at in 0..good.len() {
        assert!(Container::parse(&good[..at]).unwrap_err().to_string().contains("truncated"));
        let mut changed = good.clone();
        changed[at] ^= 2;
        let cause = match at {
            0..8 => "not a Cruller",
            8..12 => "format version",
            12..20 => "bytes",
            _ => "checksum",
        };
        assert!(Container::parse(&changed).unwrap_err().to_string().contains(cause), "byte {at}");
    }
}

#[test]
fn gen_ir_errors_give_the_line_and_the_cause() {
    for (body, message) in [
        ("%a: i32 = frob\nreturn\n}", "line 3: expected an operation at 'frob'"),
        ("%a: i33 = lane\nreturn\n}", "line 3: expected a type at 'i33 = lane'"),
        ("%a: i32 = lane\n%a: i32 = lane\nreturn\n}", "line 4: %a is defined twice"),
        ("barrier\nreturn %b\n}", "line 4: %b is not defined"),
        ("return i8 256\n}", "line 3: expected a constant of type i8 at '256'"),
        ("return 1\n}", "line 3: expected a value, or a type and a number at '1'"),
        ("%a: i32 = arg\nreturn\n}", "line 3: expected '[' at the end of the line"),
        ("jump nowhere\n}", "line 3: expected a block of this function at 'nowhere'"),
        ("barrier\n}", "line 4: expected a jump, branch or return at '}'"),
        ("return\nbarrier\n}", "line 4: expected a block's label at 'barrier'"),
        ("return", "line 1: the function has no closing '}'"),
    ] {
        assert_eq!(gen_ir::parse(&format!("function f {{\nb0:\n{body}")).unwrap_err(), message);
    }
}
