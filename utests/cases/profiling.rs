//! The summary at exit, the timeline and the map for `perf`.

use cruller_utests::*;
use std::fs;
use std::path::Path;
use std::process::Command;

cases![once:
    summary_counts_builds_compilations_and_launches,
    timeline_is_whole_json_even_after_a_kill,
    second_process_gets_a_timeline_of_its_own,
    unwritable_timeline_is_reported_once,
    perf_map_names_executable_memory,
    nothing_is_written_unless_asked_for,
];

const SOURCE: &str = "kernel void thrice(global int *out) { out[get_global_id(0)] = VALUE; }
                      kernel void never(global int *out) { *out = 0; }";

fn launch_thrice() -> Kernel {
    let mut kernel = build_with(SOURCE, r#"-DVALUE=7 -DUNUSED="a\\b" -I é𝄞"#).kernel("thrice");
    for _ in 0..3 {
        assert_same(kernel.map::<i32>(64, &[]), [7; 64]);
    }
    kernel
}

fn cold(function: fn()) -> Child {
    Child::new(function).env("CRULLER_CACHE", "off").env("CRULLER_TUNE", "off")
}

/// Each event's category, name and detail, as Python's JSON parser reads them. No two may overlap.
fn events(path: &Path) -> String {
    const SCRIPT: &str = "import json, sys
end = 0
for event in json.load(open(sys.argv[1], encoding='ascii')):
    assert event['ph'] == 'X' and event['ts'] >= end and event['dur'] > 0
    end = event['ts'] + event['dur']
    print(event['cat'], event['name'], '|', event['args']['detail'])";
    Child::of(Command::new("python3")).with(|python| python.args(["-X", "utf8", "-c", SCRIPT]).arg(path)).run().stdout
}

fn perf_map_path() -> String {
    format!("/tmp/perf-{}.map", std::process::id())
}

fn summary_counts_builds_compilations_and_launches() {
    let stderr = cold(|| drop(launch_thrice())).env("CRULLER_PROFILE", "1").run().stderr;
    let row = |line: &str| {
        let words = Vec::from_iter(line.split_whitespace());
        let [total, mean, longest] = [2, 3, 4].map(|column| words[column].parse::<f64>().unwrap());
        assert!(mean <= longest && longest <= total, "{line}");
        [&words[..2], &words[5..]].concat().join(" ")
    };
    let rows = Vec::from_iter(stderr.lines().skip(2).map(row));
    assert_eq!(rows, ["build 1 thrice, never", "compile 1 thrice", "kernel 3 thrice"], "{stderr}");
}

fn timeline_is_whole_json_even_after_a_kill() {
    let folder = scratch_dir();
    let path = folder.path().join("killed.json");
    fs::write(&path, "an older and longer file".repeat(1000)).unwrap();
    let child = cold(|| {
        launch_thrice();
        // SAFETY: the call has no precondition.
        unsafe { libc::raise(libc::SIGKILL) };
    });
    assert_eq!(child.env("CRULLER_TRACE", &path).output().status.code(), None);
    let events = events(&path);
    let heads = Vec::from_iter(events.lines().map(|line| line.split(" |").next().unwrap()));
    assert_eq!(heads, ["build thrice, never", "compile thrice", "kernel thrice", "kernel thrice", "kernel thrice"]);
    assert_contains(&events, concat!(r#"-DUNUSED="a\\b" "#, "-I é\u{fffd}"));
    assert_contains(&events, "global 64, local ");
}

fn second_process_gets_a_timeline_of_its_own() {
    let folder = scratch_dir();
    let parent = cold(|| {
        launch_thrice();
        cold(|| drop(launch_thrice())).run();
    });
    parent.env("CRULLER_TRACE", folder.path().join("trace.json")).run();
    let counts = fs::read_dir(&folder).unwrap().map(|entry| events(&entry.unwrap().path()).lines().count());
    assert_eq!(Vec::from_iter(counts), [5, 5]);
}

fn unwritable_timeline_is_reported_once() {
    let folder = scratch_dir();
    for path in [folder.path().join("no such folder/trace.json"), named_pipe(&folder)] {
        let stderr = cold(|| drop(launch_thrice())).env("CRULLER_TRACE", &path).run().stderr;
        assert_contains(&stderr, &format!("CRULLER_TRACE: cannot write {}", path.display()));
        assert_eq!(stderr.lines().count(), 1);
    }
}

fn perf_map_names_executable_memory() {
    cpu_only("only the CPU's code lies in this process");
    let child = cold(|| {
        let _loaded = launch_thrice();
        let map = fs::read_to_string(perf_map_path()).unwrap();
        fs::remove_file(perf_map_path()).unwrap();
        let hex = |word: &str| u64::from_str_radix(word, 16).unwrap();
        let words = Vec::from_iter(map.lines().last().unwrap().split(' '));
        let (start, size) = (hex(words[0]), hex(words[1]));
        assert!(words[2] == "thrice" && size > 0, "{map}");
        let holds_it = |line: &str| {
            let fields = Vec::from_iter(line.split(['-', ' ']));
            hex(fields[0]) <= start && start + size <= hex(fields[1]) && line.contains(" r-xp ")
        };
        assert!(fs::read_to_string("/proc/self/maps").unwrap().lines().any(holds_it), "{map}");
    });
    child.env("CRULLER_PERF_MAP", "1").run();
}

fn nothing_is_written_unless_asked_for() {
    let child = cold(|| {
        let before = fs::read(perf_map_path()).ok();
        launch_thrice();
        assert_eq!(fs::read(perf_map_path()).ok(), before);
    });
    assert_eq!(child.run().stderr, "");
}
