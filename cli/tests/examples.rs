//! Each file in `examples/` runs as its first lines say.

use crate::folder::Folder;

/// What both hosts print.
pub const SQUARES: &str = "work-item 0 squares 3\nwork-item 1 squares 5\nwork-item 2 squares 7\nwork-item 3 squares 9\n\
                       result: 9 25 49 81\n";

#[test]
fn sample_kernels_give_what_the_manual_says() {
    let folder = Folder::with("");
    let hello = |id| format!("Hello from work-item {id} of group {}\n", id / 4);
    let group = |g, sum| {
        String::from_iter((g * 4..g * 4 + 4).map(hello)) + &format!("The squares of group {g} add up to {sum}\n")
    };
    assert_eq!(
        folder.output("cruller run $ROOT/examples/hello.cl --global 8 --local 4"),
        group(0, 14) + &group(1, 126)
    );
    let saxpy = folder.output("cruller run $ROOT/examples/saxpy.cl --global 8 a=2 x=iota y=1:8");
    assert_eq!(saxpy, "y = 1.0 3.0 5.0 7.0 9.0 11.0 13.0 15.0\n");
    let mirror = folder.output("cruller run $ROOT/examples/mirror.cl --global 64 --local 64 iota --show 4");
    assert_eq!(mirror, "data = 126.0 124.0 122.0 120.0 ... (60 more)\n");
    let lengths = folder.output("cruller run $ROOT/examples/lengths.cl --global 2 vectors=3,4,5,12 size=2");
    assert_eq!(lengths, "out = 5.0 13.0\n");
}

#[test]
fn c_host_runs() {
    let line = "cc -Wall -Wextra $ROOT/examples/host.c -o host -lOpenCL && cruller exec -- ./host";
    assert_eq!(Folder::with("").output(line), SQUARES);
}

#[test]
fn python_host_runs() {
    // `make test` installs PyOpenCL there.
    let line = "PATH=$ROOT/target/python/bin:$PATH cruller exec -- python3 $ROOT/examples/host.py";
    assert_eq!(Folder::with("").output(line), SQUARES);
}

#[test]
fn a_split_job_is_checked_by_its_host() {
    let line = "cc -O1 -Wall -Wextra $ROOT/examples/split.c -o split -lOpenCL -pthread && cruller exec -- ./split 4";
    let report = Folder::with("").output(line);
    assert!(report.ends_with("all 1048576 results are right; 837799 takes the most steps, 524\n"), "{report}");
}
