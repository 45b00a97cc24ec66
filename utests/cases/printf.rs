//! What printf prints, and in which order.

use std::thread;

use cruller_utests::*;

const FILE: &str = "printf";

cases![
    scalars,
    vectors_of_every_type_and_width,
    slips_print_what_was_meant,
    percent_signs_and_empty_strings,
    strings_differ_between_lanes,
    strings_are_read_at_the_call_in_every_address_space,
    long_strings_end_at_their_precision_or_zero,
    lines_built_in_pieces_stay_whole,
    order_is_group_phase_item,
    few_of_many_items_print,
];
cases![
    once: formats_that_cannot_work_warn_and_fail,
    order_holds_at_any_thread_count,
    a_phase_past_the_limit_keeps_program_order,
    concurrent_programs_keep_their_own_formats,
];

fn printed(name: &str, sizes: impl Sizes, arguments: &[&dyn Arg]) -> String {
    let mut kernel = kernel(FILE, name);
    capture(|| kernel.run(sizes, arguments))
}

fn scalars() {
    assert_same(
        printed("scalars", 1, &[&-6i8, &65535u16, &(1i64 << 40), &1.0625f32, &0.1f64]).lines(),
        [
            "-6 fa 65535 ^|+1099511627776 0x10000000000 65535 -6",
            "   1.062|1.1e+00 |1.0625|0x1.1p+0|1.062500|0.10000000000000000555",
            "1.1   |-0006|INF -inf|(nil)",
        ],
    );
}

fn vectors_of_every_type_and_width() {
    let line = |item: i32, lanes: i32| {
        let vector = Vec::from_iter((0..lanes).map(|lane| (lane - item).to_string())).join(",");
        format!("{vector} {vector} {vector} {vector} {lanes}")
    };
    let expected = (0..19).flat_map(|item| [2, 2, 3, 3, 4, 4, 8, 8, 16, 16].map(|lanes| line(item, lanes)));
    assert_same(printed("vectors", (19, 19), &[]).lines(), expected);
}

fn slips_print_what_was_meant() {
    let expected = ["1,2,3,4 0.5,2.0", "0x1234,0x1 1,-2,3", "1099511627776 -1", "1.0 2.5", "1"];
    assert_same(printed("slips", 1, &[&1]).lines(), expected);
}

fn percent_signs_and_empty_strings() {
    let result = Buffer::new(&[9]);
    assert_eq!(printed("empty", 1, &[&result]), "%s 5% 7%\n");
    assert_eq!(result.read(), [0]);
}

fn strings_differ_between_lanes() {
    let unterminated = Buffer::guarded(b"abc", Guard::After);
    let expected = (0..37).map(|i| {
        let (parity, word) = (["even", "odd"][i % 2], ["one", "two", "six"][i % 3]);
        format!("{parity} {word} |{} ab {} (invalid)", ["(null)", "ail", "il", "l"][i % 4], &"abc"[i % 3..])
    });
    assert_same(printed("strings", (37, 37), &[&unterminated, &64i64]).lines(), expected);
}

fn strings_are_read_at_the_call_in_every_address_space() {
    const SOURCE: &str = r#"
        global char variable[64][2];
        kernel void run(global char *buffer, constant char *fixed) {
            int id = get_local_id(0);
            local char shared[64][2];
            char own[2];
            char *all[] = {buffer + 2 * id, variable[id], shared[id], own};
            for (int round = 0; round < 3; round++) {
                for (int k = 0; k < 4; k++) all[k][0] = 'a' + (id + round + k) % 26, all[k][1] = 0;
                printf("%s%s%s%s %s %s\n", buffer + 2 * id, variable[id], shared[id], own, all[id % 4], fixed);
            }
        }"#;
    let (buffer, fixed) = (Buffer::<u8>::zeros(128), Buffer::new(b"fixed\0"));
    let text = capture(|| build_with(SOURCE, "-cl-std=CL3.0").kernel("run").run((37, 37), &[&buffer, &fixed]));
    let expected = (0..37 * 3).map(|n: u8| {
        let letter = |k: u8| char::from(b'a' + (n / 3 + n % 3 + k) % 26);
        format!("{} {} fixed", String::from_iter((0..4).map(letter)), letter(n / 3 % 4))
    });
    assert_same(text.lines(), expected);
}

fn long_strings_end_at_their_precision_or_zero() {
    let text = String::from_iter((0..70).map(|index| char::from(b'0' + index)));
    let buffer = Buffer::new(format!("{text}\0ignored").as_bytes());
    let expected = (0..72).map(|n| format!("{}|{}", &text[..n.min(70)], if n > 70 { "ignored" } else { &text[n..] }));
    assert_same(printed("long_strings", (72, 24), &[&buffer]).lines(), expected);
}

fn pieces_line(i: usize) -> String {
    format!("{i}:{} {}", " x".repeat(i % 3), if i & 4 == 0 { "low" } else { "high" })
}

fn lines_built_in_pieces_stay_whole() {
    for (items, group) in [(4096, 64), (111, 37), (50, 1)] {
        assert_same(printed("pieces", (items, group), &[]).lines(), (0..items).map(pieces_line));
    }
    assert_same(printed("pieces", 1009, &[]).lines(), (0..1009).map(pieces_line));
}

fn order_is_group_phase_item() {
    for [width, height] in [[5, 7], [1, 20], [32, 2]] {
        let (items, phases) = (width * height, 3);
        let expected = (0..12 * phases * items).map(|n| {
            let (group, phase, item) = (n / items / phases, n / items % phases, n % items);
            format!("{},{},{} {phase} {},{}", group % 2, group / 2 % 3, group / 6, item % width, item / width)
        });
        let sizes = ([2 * width, 3 * height, 2], [width, height, 1]);
        assert_same(printed("phases", sizes, &[&(phases as i32)]).lines(), expected);
    }
}

fn few_of_many_items_print() {
    let expected: String = (0..200_000).step_by(5 * 1001).map(|i| format!("<{i}>")).collect();
    assert_eq!(printed("rarely", (200_000, 100), &[&1001]), expected);
}

fn formats_that_cannot_work_warn_and_fail() {
    let calls = [
        (r#""%d %d\n", 1"#, "has no argument"),
        (r#""%s\n", 1"#, "needs a string"),
        (r#""%n", out"#, "not allowed"),
        (r#""%v5d\n", 1"#, "vector size"),
        (r#""%70000d\n", 1"#, "limit"),
    ];
    let body: String = calls.iter().zip(0..).map(|(call, n)| format!("out[{n}] = printf({});\n", call.0)).collect();
    let program = build(format!("kernel void run(global int *out) {{\n{body}out[5] = printf(\"fine\"); }}"));
    let log = program.log();
    for ((_, cause), line) in calls.iter().zip(2..) {
        let is_ours =
            |text: &str| text.contains(&format!(":{line}:")) && text.contains("warning") && text.contains(cause);
        assert!(log.lines().any(is_ours), "line {line} lacks {cause:?} in:\n{log}");
    }
    let out = Buffer::new(&[9; 6]);
    assert_eq!(capture(|| program.kernel("run").run(1, &[&out])), "fine");
    assert_eq!(out.read(), [-1, -1, -1, -1, -1, 0]);
}

fn order_holds_at_any_thread_count() {
    const ITEMS: usize = 1 << 17;
    for threads in ["1", "3", "16"] {
        let child = Child::new(|| kernel(FILE, "pieces").run((ITEMS, 64), &[])).env("CRULLER_THREADS", threads);
        assert_same(child.run().stdout.lines(), (0..ITEMS).map(pieces_line));
    }
}

fn a_phase_past_the_limit_keeps_program_order() {
    const CALLS: usize = 2000;
    let mut next = [0; 80];
    for line in printed("large_records", (80, 40), &[&(CALLS as i32), &[0i64; 16]]).lines() {
        let (item, call) = line.split_once(' ').unwrap();
        let next = &mut next[item.parse::<usize>().unwrap()];
        assert_eq!(call.parse(), Ok(*next), "item {item}");
        *next += 1;
    }
    assert_eq!(next, [CALLS; 80]);
}

fn concurrent_programs_keep_their_own_formats() {
    const ITEMS: usize = 3000;
    let work = |thread: usize| {
        let own = ok(client::Session::new(session().device));
        for round in 0..3 {
            let source =
                format!(r#"kernel void run() {{ printf("t{thread} %s %zu\n", "r{round}", get_global_id(0)); }}"#);
            let program = ok(own.program_from_source(source.as_bytes()));
            ok(program.build(""));
            ok(own.run(&ok(program.kernel("run")), &ITEMS.into_range()));
        }
    };
    let text = capture(|| thread::scope(|scope| (0..8).for_each(|n| _ = scope.spawn(move || work(n)))));
    assert_eq!(text.lines().count(), 8 * 3 * ITEMS);
    for thread in 0..8 {
        let own = text.lines().filter(|line| line.starts_with(&format!("t{thread} ")));
        assert_same(own, (0..3 * ITEMS).map(|n| format!("t{thread} r{} {}", n / ITEMS, n % ITEMS)));
    }
}
