//! `CRULLER_PROFILE=lines`. Counts and lanes are exact, as every task of a small launch is a sample.

use cruller_utests::*;
use std::fs;

const FILE: &str = "line_profile";

cases![once:
    lanes_are_counted_in_branches_loops_and_between_barriers,
    gathers_and_scatters_are_counted,
    a_listing_says_if_checks_are_on,
    calls_and_builtins_go_to_their_lines,
    headers_and_binaries_are_listed,
    large_and_repeated_launches_are_sampled,
];

/// What is listed for a line.
#[derive(Debug)]
struct Row {
    time: Option<f64>,
    in_calls: Option<f64>,
    lanes: Option<f64>,
    gathers: Option<f64>,
    scatters: Option<f64>,
}

/// The width is that of a warp, so that both devices give the same counts.
fn profiled(function: fn()) -> Child {
    Child::new(function).env("CRULLER_PROFILE", "lines").env("CRULLER_SIMD_WIDTH", "32").env("CRULLER_TUNE", "off")
}

/// Each figure of the line that ends in `// name` ends where its title does.
#[track_caller]
fn row(report: &str, name: &str) -> Row {
    let before = report.split_once(&format!("// {name}\n")).unwrap_or_else(|| panic!("no '{name}' in {report}")).0;
    let (line, titles) =
        (before.lines().last().unwrap(), before.lines().rfind(|line| line.contains(" line | ")).unwrap());
    let cell = |title: &str| {
        let figure = line[..titles.find(title).unwrap() + title.len()].rsplit(' ').next().unwrap();
        (!figure.is_empty()).then(|| figure.trim_end_matches('%').parse().unwrap())
    };
    let [time, in_calls, lanes, gathers, scatters] = ["time", "in calls", "lanes", "gathers", "scatters"].map(cell);
    Row { time, in_calls, lanes, gathers, scatters }
}

fn run_lanes() {
    let marks = Buffer::<i32>::zeros(64 * 10);
    let expected = |id: i32| {
        let x = (0..10).fold(id, |x, i| x.wrapping_mul(x).wrapping_add(i));
        (0..10 * (1 + id % 4)).fold(x, |x, _| x.wrapping_mul(x).wrapping_add(7))
    };
    assert_same(kernel(FILE, "lanes").map::<i32>((64, 64), &[&marks, &10]), (0..64).map(expected));
}

fn run_barriers() {
    let expected = |id: i32| if id % 8 == 0 { id + 3 * (id ^ 63) } else { id };
    assert_same(kernel(FILE, "barriers").map::<i32>((128, 64), &[&3]), (0..128).map(expected));
}

fn lanes_are_counted_in_branches_loops_and_between_barriers() {
    for force in ["", "pieces"] {
        let report = profiled(|| (run_lanes(), run_barriers()).0).env("CRULLER_FORCE", force).run().stderr;
        let lanes =
            ["all", "divergent", "quarter", "alternate", "before", "eighth"].map(|name| row(&report, name).lanes);
        assert_eq!(lanes, [100.0, 62.0, 25.0, 50.0, 100.0, 12.0].map(Some), "{report}");
        assert_eq!(row(&report, "never").time, None, "{report}");
        for listing in report.split("lines of kernel ").skip(1) {
            let shares =
                listing.lines().filter_map(|line| line.get(..6)?.trim().strip_suffix('%')?.parse::<f64>().ok());
            assert!((shares.sum::<f64>() - 100.0).abs() < 1.0, "{listing}");
        }
    }
}

fn run_accesses(items: usize, launches: usize) {
    let next = |at: i32| (at + items as i32 / 2 + 1) % items as i32;
    let (order, scattered) = (Buffer::from_fn(items, |at| next(at as i32)), Buffer::<i32>::zeros(items));
    for _ in 0..launches {
        let sums = kernel(FILE, "accesses").map::<i32>((items, 64), &[&order, &scattered, &5]);
        let walk = |id| std::iter::successors(Some(id), |&at| Some(next(at))).skip(2).take(5).sum::<i32>();
        assert_same(sums, (0..items as i32).map(walk));
    }
}

fn gathers_and_scatters_are_counted() {
    let report = profiled(|| run_accesses(256, 3)).run().stderr;
    let counts = ["block", "scatter", "gather"].map(|name| row(&report, name)).map(|row| (row.gathers, row.scatters));
    assert_eq!(counts, [(None, None), (None, Some(24.0)), (Some(120.0), None)], "{report}");
    assert_contains(&report, "; 24 of 24 sampled\n  time  in calls   lanes  gathers  scatters    line | program.cl\n");
}

fn a_listing_says_if_checks_are_on() {
    let report = |checks| profiled(|| run_accesses(256, 1)).env("CRULLER_CHECK", checks).run().stderr;
    assert_eq!(["0", "bounds"].map(|checks| report(checks).contains("\n  checks are on")), [false, true]);
}

fn calls_and_builtins_go_to_their_lines() {
    let child = profiled(|| {
        kernel(FILE, "calls").map::<f32>((64, 64), &[&2000]);
        kernel(FILE, "builtin").map::<f32>((64, 64), &[]);
    });
    let report = child.run().stderr;
    let [inner, outer, inlined, apart, real, builtins, store] =
        ["inner", "outer", "inlined call", "apart", "real call", "builtins", "store"].map(|name| row(&report, name));
    assert!(inner.time.is_some() && inner.in_calls.is_none() && outer.time.is_none(), "{report}");
    assert!(outer.in_calls >= inner.time && inlined.in_calls == outer.in_calls, "{report}");
    assert!(real.in_calls >= apart.time && (apart.lanes, real.lanes) == (Some(50.0), Some(50.0)), "{report}");
    assert!(builtins.time > store.time && builtins.in_calls.is_none(), "{report}");
    assert_eq!(report.matches(" line | ").count(), 2, "{report}");
}

fn headers_and_binaries_are_listed() {
    const SOURCE: &str = "\u{feff}#include \"h.h\"\r\nkernel void k(global int *p) {\r\n  p[get_global_id(0)] = square(*p); // \x1b[1m\r\n}";
    let folder = scratch_dir();
    fs::write(folder.path().join("h.h"), b"int square(int x) {\n\treturn x * x; // caf\xe9\n}").unwrap();
    let in_folder = |child: Child| child.with(|command| command.current_dir(&folder)).run().stderr;
    in_folder(Child::new(|| fs::write("k.bin", build(SOURCE).binary()).unwrap()));

    let report = in_folder(profiled(|| drop(build(SOURCE).kernel("k").map::<i32>(32, &[]))));
    let texts = Vec::from_iter(report.lines().filter_map(|line| Some(line.split_once(" | ")?.1)));
    let own = ["program.cl", "#include \"h.h\"", "kernel void k(global int *p) {"];
    assert_eq!(texts[..3], own, "{report}");
    assert_eq!(
        texts[3..7],
        ["  p[get_global_id(0)] = square(*p); // \u{fffd}[1m", "}", "./h.h", "int square(int x) {"]
    );
    assert_eq!(row(&report, "caf\u{fffd}").lanes, Some(100.0), "{report}");

    let from_binary = || drop(Program::from_binary(&fs::read("k.bin").unwrap()).kernel("k").map::<i32>(32, &[]));
    let report = in_folder(profiled(from_binary));
    assert_contains(&report, "the source's text is missing");
    assert!(report.lines().any(|line| line.contains(" 100% ") && line.ends_with(" 3 |")), "{report}");
}

fn large_and_repeated_launches_are_sampled() {
    let cases: [(fn(), f64); 2] = [(|| run_accesses(1 << 19, 1), 16384.0), (|| run_accesses(1 << 12, 64), 8192.0)];
    for (function, threads) in cases {
        let report = profiled(function).run().stderr;
        let gathers = row(&report, "gather");
        assert_contains(&report, &format!(" of {threads} sampled\n"));
        assert!((gathers.gathers.unwrap() / (5.0 * threads) - 1.0).abs() < 0.25, "{report}");
        assert_eq!(gathers.lanes, Some(100.0), "{report}");
    }
}
