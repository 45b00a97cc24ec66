//! Program binaries: what survives in them, those of earlier releases, and damaged ones.

use std::ptr::null_mut;

use cruller_utests::*;

cases![printf_tables_survive_linking_and_binaries];
cases![once: format_version_1_still_loads, damaged_binaries_are_refused];

/// Each format version's binary was made with `cruller build kernels/binaries.cl --emit binary`.
const VERSION_1: &[u8] = include_bytes!("../../binaries/version-1.bin");

fn printed(program: &Program) -> String {
    capture(|| program.kernel("run").run((2, 2), &[]))
}

unsafe fn printf_tables_survive_linking_and_binaries() {
    let sources = [
        r#"void other(int); kernel void run() { printf("one %d\n", 1); other(get_global_id(0)); }"#,
        r#"void other(int n) { printf("%s %v2d\n", "two", (int2)(n, 2)); }"#,
    ];
    let options = std::ffi::CString::new(build_options("")).unwrap();
    let objects = sources.map(|source| {
        let (object, options) = (ok(session().program_from_source(source.as_bytes())), options.as_ptr());
        call!(clCompileProgram(object.raw(), 0, null_mut(), options, 0, null_mut(), null_mut(), None, null_mut()));
        ok(session().program_from_binary(&ok(object.binary())))
    });
    let handles = objects.each_ref().map(client::Program::raw);
    let linked = create!(clLinkProgram(context(), 0, null_mut(), c"".as_ptr(), 2, handles.as_ptr(), None, null_mut()));
    // SAFETY: the call has just given this reference.
    let binary = ok(unsafe { client::Program::from_raw(linked, session().device) }.binary());
    assert_eq!(printed(&Program::from_binary(&binary)), "one 1\ntwo 0,2\none 1\ntwo 1,2\n");
}

fn format_version_1_still_loads() {
    assert_eq!(VERSION_1[8..12], 1u32.to_le_bytes());
    assert_eq!(printed(&Program::from_binary(VERSION_1)), "0: north 3.0\n1: south 4.0\n");
}

fn damaged_binaries_are_refused() {
    let good = build(kernel_source("binaries")).binary();
    let cut = [1, 20, good.len() / 2, good.len() - 1].map(|length| good[..length].to_vec());
    let changed = [0, 8, 12, 20, good.len() / 2, good.len() - 1].map(|at| {
        let mut bytes = good.clone();
        bytes[at] ^= 0x40;
        bytes
    });
    for bad in cut.into_iter().chain(changed).chain([[&good[..], b"more"].concat()]) {
        assert_eq!(session().program_from_binary(&bad).err().map(|error| error.status), Some(CL_INVALID_BINARY));
    }
}
