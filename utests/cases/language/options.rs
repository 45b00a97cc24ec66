//! The text of build options, and the names of embedded headers.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use super::*;

cases![once:
    macro_values_are_c,
    quotes_still_group_words,
    a_hash_is_no_comment,
    folders_may_have_any_name,
    options_that_are_not_utf8_stay_distinct,
    embedded_headers_may_have_any_path,
];

/// The value that `source` stores, which must be the same from a build and from a compilation and a link.
#[track_caller]
fn value_with(source: &str, options: &[u8]) -> i32 {
    // SAFETY: the program is live, and the options are a C string.
    unsafe {
        let (program, text) = (Program(source_program(source)), c_options(options));
        let status = raw!(clBuildProgram(program.raw(), 0, null(), text.as_ptr(), None, null_mut()));
        assert_eq!(status, CL_SUCCESS, "{}: {}", options.escape_ascii(), program.log());
        let kept = info!([u8], clGetProgramBuildInfo(program.raw(), device(), CL_PROGRAM_BUILD_OPTIONS));
        assert_eq!(kept, text.as_bytes_with_nul());
        assert_eq!(stored(&link(&[&compile(source, options, &[])], options)), stored(&program));
        stored(&program)
    }
}

#[track_caller]
fn assert_values(cases: &[(&str, i32)]) {
    for &(options, expected) in cases {
        assert_eq!(value_with(STORE_VALUE, options.as_bytes()), expected, "{options}");
    }
}

fn macro_values_are_c() {
    assert_values(&[
        ("-D VALUE='7'", 55),
        (r"-DVALUE='\n'", 10),
        (r#"-DVALUE='\''+'"'+'\\'+' '"#, 39 + 34 + 92 + 32),
        (r"-DA='\x41' -DB='\102' -DVALUE=A+B", 65 + 66),
        ("-w -DVALUE='ab'", 0x6162),
        (r#"-DVALUE=\"a\tb\"[1]"#, 9),
        (r#"-DVALUE="'\t' + 1""#, 10),
    ]);
}

fn quotes_still_group_words() {
    assert_values(&[
        ("-D 'VALUE=1 + 2'", 3),
        ("-DVALUE='1 + 3'", 4),
        (r#"-DVALUE="1 + 4""#, 5),
        (r#"-DT='short' "-DVALUE=sizeof(T) + sizeof \"a b\"""#, 6),
    ]);
}

fn a_hash_is_no_comment() {
    assert_values(&[("-I #none -DTEXT(x)=#x -DVALUE=sizeof(TEXT(abc))", 4)]);
    assert_eq!(source_program(STORE_VALUE).build("-DVALUE=1 #x").unwrap_err().status, CL_INVALID_BUILD_OPTIONS);
}

fn folders_may_have_any_name() {
    let root = scratch_dir();
    for (number, name) in (0..).zip([&b"it's"[..], br"back\slash", b"caf\xe9", b"caf\xe8", b"#1$x"]) {
        let folder = root.path().join(OsStr::from_bytes(name));
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join("v.h"), format!("#define VALUE {number}")).unwrap();
        let path = folder.as_os_str().as_bytes();
        for options in [[b"-I ", path, b" -I", path].concat(), [b"-I \"", path, b"\""].concat()] {
            assert_eq!(value_with(&format!("#include <v.h>\n{STORE_VALUE}"), &options), number);
        }
    }
}

/// The second build must not be answered from the cache with the first.
fn options_that_are_not_utf8_stay_distinct() {
    for byte in [0xe9, 0xe8] {
        let options = [br#"-DVALUE=(uchar)\""#, &[byte][..], br#"\"[0]"#].concat();
        assert_eq!(value_with(STORE_VALUE, &options), i32::from(byte));
    }
}

fn embedded_headers_may_have_any_path() {
    let root = scratch_dir();
    let on_disk = root.path().join("disk.h").display().to_string();
    let shadowed = root.path().join("shadowed.h").display().to_string();
    fs::write(&on_disk, "#define D 4000").unwrap();
    fs::write(&shadowed, "#error the disk came first").unwrap();
    let headers: [(&[u8], _); 7] = [
        (b"/no/such/top.h", "#include \"sub/a.h\"\n#include </no/./such//sub/../sub/a.h>"),
        (b"/no/such/sub/a.h", "#pragma once\n#include \"../../b.h\"\nenum { A = 1 };"),
        (b"/no/b.h", "#include \"../up/c.h\"\n#define B 20"),
        (b"../up/c.h", "#include \"here.h\""),
        (b"./here.h", "#define C 300"),
        (b"caf\xe9.h", "#error nothing names this"),
        (shadowed.as_bytes(), "#include \"disk.h\"\n#define VALUE A + B + C + D"),
    ];
    let source = format!("#include \"/no/such/top.h\"\n#include <{shadowed}>\n{STORE_VALUE}");
    assert_eq!(stored(&link(&[&compile(&source, b"", &headers)], b"")), 4321);
}
