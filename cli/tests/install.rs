//! `make install` and `make uninstall`, with the files that the tests were built with in place of a release build.

use crate::examples::SQUARES;
use crate::folder::Folder;

/// Gives a folder, and the start of a `make` line that builds nothing.
fn prepare() -> (Folder, &'static str) {
    let folder = Folder::with("#include <cruller.h>\nclCreateProgramWithLLVMIntel_fn create;\n");
    folder.output("mkdir built && ln -s $(which cruller) $(dirname $(which cruller))/deps/libcruller.so built");
    (folder, "MAKEFLAGS= make --silent --no-print-directory --old-file=binaries -C $ROOT RELEASE=$PWD/built")
}

#[test]
fn installed_files_work_and_all_go_again() {
    let (folder, make) = prepare();
    folder.output(&format!("{make} install PREFIX=$PWD/own"));
    assert_eq!(folder.output("own/bin/cruller run $ROOT/examples/saxpy.cl a=2 x=3 y=1"), "y = 7.0\n");
    folder.output("cc -Wall -Werror -DCL_TARGET_OPENCL_VERSION=300 -Iown/include -fsyntax-only -x c k.cl");
    let host = "cc $ROOT/examples/host.c -o host -lOpenCL && OCL_ICD_VENDORS=$PWD/own/etc/OpenCL/vendors ./host";
    assert_eq!(folder.output(host), SQUARES);
    assert_eq!(folder.output(&format!("{make} uninstall PREFIX=$PWD/own && find own ! -type d")), "");
}

#[test]
fn staged_files_name_their_final_place() {
    let (folder, make) = prepare();
    folder.output(&format!("{make} install DESTDIR=$PWD/stage PREFIX=/usr"));
    assert_eq!(folder.output("cat stage/etc/OpenCL/vendors/cruller.icd"), "/usr/lib/libcruller.so\n");
    // Each crate has a folder, which holds the text of a licence.
    let crates = "cd $ROOT && cargo --quiet tree --frozen -p cruller -e normal --prefix none | grep -v ' (/' | sort -u";
    let crates = folder.output(&format!("{crates} | sed -E 's/ v([^ ]*).*/-\\1/'"));
    assert!(crates.contains("inkwell-"), "{crates}");
    for part in crates.lines().chain(["llvm", "clang", "libstdc++", "zlib", "zstd", "rust-std"]) {
        folder.output(&format!("grep -qriE 'permission|permitted' stage/usr/share/doc/cruller/third-party/{part}"));
    }
    assert_eq!(folder.output(&format!("{make} uninstall DESTDIR=$PWD/stage PREFIX=/usr && find stage ! -type d")), "");
}

#[test]
fn a_prefix_that_the_loader_could_not_follow_is_refused() {
    let (folder, make) = prepare();
    for prefix in ["relative", "'~/.local'"] {
        folder.fails(&format!("{make} install DESTDIR=$PWD/ PREFIX={prefix}"), 2, "PREFIX must be an absolute path");
    }
}
