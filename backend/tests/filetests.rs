//! Runs each `.gen` file under `tests/gen`. Its first line is `// run: STEP...`, and what the steps should make of
//! its functions follows a `// expect:` line. `CRULLER_BLESS=1` rewrites that part from the actual output.
//!
//! The steps are `print`, `reject` (each function fails verification, and the messages are the output), `reject-unit`
//! (the functions fail together, the first being a kernel), `shapes`, `accesses` or `bundles` (what the CPU target
//! finds), or the names of passes. A file that expects its own input needs no `// expect:` part.

use std::fs;
use std::path::{Path, PathBuf};

use cruller_backend::cpu::inspect;
use cruller_backend::gen_ir::{self, FuncId, Function};
use cruller_backend::passes;
use cruller_backend::unit::{self, Kernel, Unit};
use libtest_mimic::{Arguments, Trial};

const EXPECT: &str = "// expect:\n";

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/gen");
    let passes = root.join("passes");
    let trials = files_under(&root).into_iter().map(|path| {
        let name = path.strip_prefix(&root).unwrap().display().to_string();
        Trial::test(name, move || Ok(check(&path)?))
    });
    let trials = trials.chain([Trial::test("every_pass_has_a_file", move || Ok(check_coverage(&passes)?))]);
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}

/// A pass's file bears its name, so that a failure names the pass.
fn check_coverage(folder: &Path) -> Result<(), String> {
    passes::list().into_iter().try_for_each(|(name, _)| {
        let text = fs::read_to_string(folder.join(format!("{name}.gen"))).unwrap_or_default();
        let runs_last = text.lines().next().is_some_and(|line| line.ends_with(&format!(" {name}")));
        (runs_last && text.contains(EXPECT)).then_some(()).ok_or(format!("passes/{name}.gen must test {name}"))
    })
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> =
        paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect();
    files.retain(|path| path.extension().is_some_and(|extension| extension == "gen"));
    files.sort();
    files
}

fn check(path: &Path) -> Result<(), String> {
    let text = fs::read_to_string(path).map_err(|error| error.to_string())?;
    let (input, expected) = text.split_once(EXPECT).unwrap_or((&text, &text));
    let steps = input.lines().next().and_then(|line| line.strip_prefix("// run:")).ok_or("no '// run:' line")?;
    let actual = run(steps.trim(), gen_ir::parse_all(input)?)?;
    if code_lines(&actual).eq(code_lines(expected)) {
        Ok(())
    } else if std::env::var_os("CRULLER_BLESS").is_some() {
        fs::write(path, format!("{}\n\n{EXPECT}{actual}", input.trim_end())).map_err(|error| error.to_string())
    } else {
        let same = code_lines(&actual).zip(code_lines(expected)).take_while(|(a, b)| a == b).count();
        let wanted = code_lines(expected).nth(same).unwrap_or("the end");
        Err(format!("expected `{}` in this output (CRULLER_BLESS=1 accepts it):\n{actual}", wanted.trim()))
    }
}

fn code_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.is_empty() && !line.trim_start().starts_with("//"))
}

fn run(steps: &str, functions: Vec<Function>) -> Result<String, String> {
    let rejection = |verdict: Result<(), String>, name: &str| match verdict {
        Ok(()) => Err(format!("the verifier accepts {name}")),
        Err(why) => Ok(why + "\n"),
    };
    match steps {
        "reject" => functions.iter().map(|function| rejection(gen_ir::verify(function), &function.name)).collect(),
        "reject-unit" => rejection(unit::verify(&unit_of(functions)), "the unit"),
        "shapes" => Ok(functions.into_iter().map(inspect::shapes).collect::<Vec<_>>().join("\n")),
        "accesses" => Ok(functions.into_iter().map(inspect::accesses).collect::<Vec<_>>().join("\n")),
        "bundles" => Ok(functions.into_iter().map(inspect::bundles).collect::<Vec<_>>().join("\n")),
        _ => {
            let texts = functions.into_iter().map(|function| transform(steps, function));
            Ok(texts.collect::<Result<Vec<_>, _>>()?.join("\n"))
        }
    }
}

/// The function's text after the passes. Gen IR must read back as itself.
fn transform(steps: &str, function: Function) -> Result<String, String> {
    gen_ir::verify(&function)?;
    let names = Vec::from_iter(steps.split_whitespace().filter(|&step| step != "print"));
    let text = passes::after(&names, unit_of(vec![function])).ok_or(format!("no target has the passes {steps}"))?;
    if !text.starts_with("masked") {
        assert_eq!(gen_ir::parse(&text)?.to_string(), text, "the text does not read back as itself");
    }
    Ok(text)
}

fn unit_of(functions: Vec<Function>) -> Unit {
    let kernel = Kernel {
        name: functions[0].name.clone(),
        function: FuncId(0),
        args: Vec::new(),
        args_size: 16,
        local_size: 0,
        required_group_size: None,
        required_sub_group_size: None,
        uniform_groups: true,
        flushes_denormals: false,
        attributes: String::new(),
    };
    Unit { functions, kernels: vec![kernel], ..Unit::default() }
}
