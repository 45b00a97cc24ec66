//! `CRULLER_CROSS_CHECK`: what it reports, and that the application notices nothing else.

use cruller_utests::*;

const FILE: &str = "cross_check";

cases![once: a_race_is_reported_once, effects_happen_once, some_kernels_are_left_out];

/// What the child writes to standard error, line by line, and to standard output.
fn checked(function: fn()) -> (Vec<String>, String) {
    cpu_only("only the CPU has widths");
    let exit = Child::new(function).env("CRULLER_CROSS_CHECK", "1").env("CRULLER_SIMD_WIDTH", "8").run();
    (exit.stderr.lines().map(|line| line.replace("cruller: cross-check: ", "")).collect(), exit.stdout)
}

fn a_race_is_reported_once() {
    let launch_twice = || (0..2).for_each(|_| kernel(FILE, "race").run((8, 8), &[&Buffer::<i32>::zeros(9)]));
    let difference = "7 of 36 bytes; at byte 8 it has 0x1, and 0x2 at width 1";
    let expected = [
        format!("kernel 'race' (global 8, local 8) differs in 'chain': {difference}"),
        "launches: 0 agreed, 2 differed, 0 left out".to_owned(),
    ];
    assert_same(checked(launch_twice).0, expected);
    assert_eq!(Child::new(launch_twice).run().stderr, "");
}

fn effects_happen_once() {
    let (lines, printed) = checked(|| {
        let (sums, image) =
            (Buffer::new(&[1; 41]), Image::new(CL_MEM_OBJECT_IMAGE2D, (CL_R, CL_SIGNED_INT32), [40, 1, 1], &[5; 40]));
        for _ in 0..2 {
            kernel(FILE, "effects").run((40, 20), &[&sums, &sums, &image, &Handle(std::ptr::null_mut())]);
        }
        assert_same(sums.read(), [4; 40].into_iter().chain([2]));
        assert_same(image.read::<i32>(), [7; 40]);
    });
    assert_eq!(
        (lines, printed.as_str()),
        (vec!["launches: 2 agreed, 0 differed, 0 left out".to_owned()], "run 1\nrun 2\n")
    );
}

fn some_kernels_are_left_out() {
    let (lines, _) = checked(|| {
        assert_same(kernel(FILE, "lanes").map::<u32>((8, 8), &[]), 0..8);
        assert_same(kernel(FILE, "through_a_pointer").map::<u32>(1, &[&Buffer::<u64>::zeros(1)]), [1]);
    });
    let expected = [
        "kernel 'lanes' is left out: its results depend on the size of a sub-group",
        "kernel 'through_a_pointer' is left out: it follows pointers that are not among its arguments",
        "launches: 0 agreed, 0 differed, 2 left out",
    ];
    assert_same(lines, expected);
}
