//! Random kernels, compared with the same source built as C.
//!
//! `UTESTS_RANDOM` chooses what to run: a range of seeds such as `0..10000`, one seed, or a kernel's file. A kernel
//! that fails is saved, and with `UTESTS_REDUCE=1` it is first cut down to the statements that matter. Kernels that
//! once failed are kept in `kernels/random/`.

mod expression;
mod oracle;
mod program;
mod reduce;
mod sample;
mod scope;
mod statement;

use cruller_utests::*;
use sample::Sample;
use std::path::Path;
use std::{env, fs};

cases![generated_kernels, kept_kernels];
cases![once: reducer_keeps_what_matters, probes_change_no_result];

const QUICK_SEEDS: &str = "0..12";
const BATCH: usize = 50;
/// The folder from which a child takes kernels and their right outputs: `0.cl`, `0.out`, `1.cl` and so on.
const FOLDER_VARIABLE: &str = "UTESTS_RANDOM_FOLDER";
const SECONDS_PER_KERNEL: u32 = 60;
const AGREES: &str = "agrees";

fn generated_kernels() {
    let choice = env::var("UTESTS_RANDOM").unwrap_or_else(|_| QUICK_SEEDS.to_owned());
    if choice.ends_with(".cl") {
        return assert_agree([from_file(Path::new(&choice))].into_iter());
    }
    assert_agree(seed_range(&choice).map(|seed| (format!("seed-{seed}"), program::generate(seed))));
}

fn kept_kernels() {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/kernels/random")).unwrap();
    assert_agree(files.map(|entry| from_file(&entry.unwrap().path())));
}

fn probes_change_no_result() {
    let folder = scratch_dir();
    let page = folder.path().join("profile.html");
    Child::new(generated_kernels).env("UTESTS_RANDOM", "0..3").env("CRULLER_PROFILE_PAGE", &page).run();
    assert_eq!(fs::read_to_string(page).unwrap().matches("<table>").count(), 3);
}

fn reducer_keeps_what_matters() {
    let source = "// launch\nf() {\n    a;\n    if (x) {\n        b;\n    } else {\n        c;\n    }\n    {\n        d;\n    }\n}\n";
    let reduced = reduce::reduce(source, |source| source.contains("c;"));
    assert_eq!(reduced, "// launch\nf() {\n    if (x) {\n    } else {\n        c;\n    }\n}\n");
}

fn from_file(path: &Path) -> (String, String) {
    let source = fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    (path.file_stem().unwrap().to_string_lossy().into_owned(), source)
}

/// Takes each kernel's name and source.
fn assert_agree(mut kernels: impl Iterator<Item = (String, String)>) {
    // Skips the case here, rather than failing in each child, when the device is missing.
    session();
    let mut failures = 0;
    loop {
        let (names, sources): (Vec<String>, Vec<String>) = kernels.by_ref().take(BATCH).unzip();
        if sources.is_empty() {
            break;
        }
        let verdicts = verdicts(&sources).unwrap_or_else(|error| panic!("no oracle for {}..: {error}", names[0]));
        for ((name, source), verdict) in names.iter().zip(&sources).zip(verdicts) {
            if verdict != AGREES {
                failures += 1;
                report(name, source, &verdict);
            }
        }
    }
    assert!(failures == 0, "{failures} kernels disagree with C");
}

fn report(name: &str, source: &str, verdict: &str) {
    let kind = |verdict: &str| verdict.split(':').next().map(str::to_owned);
    let fails_alike = |source: &str| verdicts(&[source.to_owned()]).is_ok_and(|all| kind(&all[0]) == kind(verdict));
    let reduced = env::var_os("UTESTS_REDUCE").map(|_| reduce::reduce(source, fails_alike));
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.cl"));
    fs::write(&path, reduced.as_deref().unwrap_or(source)).unwrap();
    eprintln!("{name}: {verdict}\n  to run it again: UTESTS_RANDOM={}", path.display());
}

/// A line about each kernel, or an error if C does not accept them. They run in a child, which may crash or hang.
fn verdicts(sources: &[String]) -> Result<Vec<String>, String> {
    set_time_limit(SECONDS_PER_KERNEL * BATCH as u32);
    let outputs = oracle::outputs(&Vec::from_iter(sources.iter().cloned().map(Sample::parse)))?;
    let mut verdicts = Vec::new();
    while verdicts.len() < sources.len() {
        let folder = scratch_dir();
        for (index, (source, output)) in sources.iter().zip(&outputs).skip(verdicts.len()).enumerate() {
            fs::write(folder.path().join(format!("{index}.cl")), source).unwrap();
            fs::write(folder.path().join(format!("{index}.out")), bytemuck::cast_slice(output)).unwrap();
        }
        let exit = Child::new(compare_folder).env(FOLDER_VARIABLE, folder.path()).env("CRULLER_CACHE", "off").output();
        verdicts.extend(exit.stdout.lines().map(str::to_owned));
        if verdicts.len() < sources.len() {
            verdicts.push(format!("crashes: {} {}", exit.status, exit.stderr.trim()));
        }
    }
    Ok(verdicts)
}

fn compare_folder() {
    let folder = env::var(FOLDER_VARIABLE).unwrap();
    for index in 0.. {
        let Ok(source) = fs::read_to_string(format!("{folder}/{index}.cl")) else { break };
        let bytes = fs::read(format!("{folder}/{index}.out")).unwrap();
        let expected = Vec::from_iter(bytes.as_chunks().0.iter().copied().map(u32::from_ne_bytes));
        set_time_limit(SECONDS_PER_KERNEL);
        let verdict = Sample::parse(source).run().map(|actual| compare(&actual, &expected));
        println!("{}", verdict.unwrap_or_else(|log| format!("does not build: {log:?}")));
    }
}

fn compare(actual: &[u32], expected: &[u32]) -> String {
    let wrong = Vec::from_iter((0..expected.len()).filter(|&i| actual[i] != expected[i]));
    match wrong.first() {
        None => AGREES.to_owned(),
        Some(&i) => format!("differs: in {} words; out[{i}] is {:#x}, not {:#x}", wrong.len(), actual[i], expected[i]),
    }
}
