//! `cruller run --profile`, and what gdb and `perf` learn of a program that is built with `-g`.

use crate::folder::Folder;
use std::fs;
use std::ops::Range;

const SOURCE: &str = "float twice(float x, global float *p) {
    p[64] = x;
    return x + x;
}
kernel void work(global float *p, int n) {
    float x = p[get_global_id(0)];
    for (int i = 0; i < n; i++) // </table><script>&amp;
        x = x * x + 0.25f;
    p[get_global_id(0)] = twice(x, p);
}
";
const RUN: &str = "cruller run k.cl --global 64 --show 0 p=zeros:65 n=9";

#[test]
fn the_profile_lists_the_source_after_the_summary() {
    let report = Folder::with(SOURCE).output(&format!("{RUN} --profile 2>&1"));
    let (summary, listing) = report.split_once("\ncruller: lines of kernel work\n  CPU, width ").unwrap();
    assert!(summary.starts_with("cruller: profile of process "), "{report}");
    let texts = Vec::from_iter(listing.lines().filter_map(|line| Some(line.split_once(" | ")?.1)));
    assert_eq!(texts, Vec::from_iter(["k.cl"].into_iter().chain(SOURCE.lines())));
}

#[test]
fn the_page_keeps_source_and_names_as_text() {
    let folder = Folder::with(SOURCE);
    let run = RUN.replace("k.cl", "'<i>.cl'");
    let report = folder.output(&format!("cp k.cl '<i>.cl' && {run} --profile=p.html 2>&1"));
    assert!(!report.contains("lines of kernel"), "{report}");
    let page = fs::read_to_string(folder.path("p.html")).unwrap();
    for part in ["<th>&lt;i&gt;.cl</th>", "i &lt; n; i++) // &lt;/table&gt;&lt;script&gt;&amp;amp;</td>", "--heat:1.00"]
    {
        assert!(page.contains(part), "no {part} in {page}");
    }
    assert!(["<script", "src=", "url(", "://"].iter().all(|load| !page.contains(load)), "{page}");
    assert_eq!(page.matches("<tr style=").count(), SOURCE.lines().count());

    folder.fails(&format!("{RUN} --profile=missing/p.html"), 1, "cannot write missing/p.html");
    folder.fails(&format!("echo nonsense > k.cl; {RUN} --profile=p.html"), 1, "error");
    assert_eq!(fs::read_to_string(folder.path("p.html")).unwrap(), page);
}

#[test]
fn only_samples_run_other_code() {
    let folder = Folder::with("");
    for kernel in ["lanes 0:640 0:640 9", "accesses 0:64 0:64 0:64 9", "calls 0:64 9", "barriers 0:64 9"] {
        let run = format!("cruller run $ROOT/utests/kernels/line_profile.cl --show 0 -g 64 -k {kernel}");
        let variants = |option| {
            let dump = folder.output(&format!("CRULLER_GATHERS=fair CRULLER_DUMP=asm {run} {option} 2>&1"));
            let is_instruction = |line: &&str| line.starts_with('\t') && !line.starts_with("\t.");
            let mnemonics = |code: &str| {
                let words = code.lines().filter(is_instruction).filter_map(|line| line.split_whitespace().next());
                Vec::from_iter(code.lines().take(1).chain(words).map(str::to_owned))
            };
            Vec::from_iter(dump.split("; ---- ").skip(1).map(mnemonics))
        };
        let (plain, profiled) = (variants(""), variants("--profile"));
        assert_eq!(plain[..], profiled[..1], "{kernel}");
        assert_eq!(profiled[1][0], plain[0][0].replace(" ----", ", with probes ----"));
        assert!(profiled[1].iter().any(|word| word == "rdtsc"));
    }
}

fn under_gdb(folder: &Folder, program: &str, options: &str) -> String {
    let commands = "-ex 'set breakpoint pending on' -ex 'break k.cl:2' -ex run -ex backtrace";
    let arguments = RUN.strip_prefix("cruller").unwrap();
    folder.output(&format!("gdb -nx -batch {commands} --args {program} {arguments} -- {options} 2>&1; true"))
}

#[test]
fn gdb_stops_at_a_line_in_a_stripped_copy() {
    let folder = Folder::with(SOURCE);
    folder.output("strip -o stripped \"$(command -v cruller)\"");
    let session = under_gdb(&folder, "./stripped", "-g");
    let file = folder.path("k.cl").display().to_string();
    for part in [format!("#0  twice () at {file}:2\n"), format!(" work () at {file}:9\n"), "2\t    p[64] = x;\n".into()]
    {
        assert!(session.contains(&part), "no '{part}' in {session}");
    }
    assert!(under_gdb(&folder, "./stripped", "").contains("exited normally"));
    assert!(!folder.path("cache/cruller/source").exists());
}

/// A function in a jitdump file.
#[derive(Debug)]
struct Dumped {
    name: String,
    code: Range<u64>,
    /// Each has an address, a file and a line.
    rows: Vec<(u64, String, u32)>,
}

fn read_jitdump(dump: &[u8]) -> Vec<Dumped> {
    let word = |at: usize| u32::from_le_bytes(dump[at..at + 4].try_into().unwrap());
    let long = |at: usize| u64::from_le_bytes(dump[at..at + 8].try_into().unwrap());
    let text = |at: usize| std::ffi::CStr::from_bytes_until_nul(&dump[at..]).unwrap().to_str().unwrap().to_owned();
    let (mut record, mut rows, mut all) = (word(8) as usize, Vec::new(), Vec::new());
    while record < dump.len() {
        if word(record) == 0 {
            let code = long(record + 32)..long(record + 32) + long(record + 40);
            all.push(Dumped { name: text(record + 56), code, rows: std::mem::take(&mut rows) });
        } else {
            let mut entry = record + 32;
            for _ in 0..long(record + 24) {
                rows.push((long(entry), text(entry + 16), word(entry + 8)));
                entry += 17 + text(entry + 16).len();
            }
        }
        record += word(record + 4) as usize;
    }
    all
}

#[test]
fn perf_gets_lines_and_a_copy_of_source_that_has_no_file() {
    let folder = Folder::with(SOURCE);
    let run = |settings, options| format!("JITDUMPDIR=$PWD {settings} {RUN} -- -s gone.cl {options}");
    folder.output(&format!("{} && {} && test ! -e .debug", run("", "-g"), run("PERF_BUILDID_DIR=.", "")));
    // This time the code comes from the disk cache.
    folder.output(&format!(
        "rm -r cache/cruller/source && {} && mv .debug/jit/*/jit-*.dump dump",
        run("PERF_BUILDID_DIR=.", "-g")
    ));
    let [Dumped { name, code, rows }] = &read_jitdump(&fs::read(folder.path("dump")).unwrap())[..] else {
        panic!("not one function")
    };
    assert_eq!((name.as_str(), code), ("work", &(rows[0].0..rows.last().unwrap().0)));
    for line in [2, 6, 7, 8, 9] {
        let (_, file, _) = rows.iter().find(|row| row.2 == line).unwrap_or_else(|| panic!("no {line} in {rows:?}"));
        assert!(file.ends_with("/gone.cl") && fs::read_to_string(file).unwrap() == SOURCE, "{file}");
    }
}

#[test]
fn gdb_stops_in_the_kernel_of_an_application() {
    let folder = Folder::with("");
    let with_lines = r#"sed 's/clBuildProgram(program, 1, &device, [^,]*/clBuildProgram(program, 1, \&device, "-g"/'"#;
    folder.output(&format!("{with_lines} $ROOT/examples/host.c | cc -x c - -o host -lOpenCL"));
    let commands = "-ex 'set breakpoint pending on' -ex 'break square' -ex run -ex list";
    let session = folder.output(&format!("cruller exec -- gdb -nx -batch {commands} ./host 2>&1"));
    assert!(session.contains(", square () at ") && session.contains("values[i] *= values[i];"), "{session}");
}
