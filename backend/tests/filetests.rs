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
use cruller_backend::unit::{Kernel, Unit};
use libtest_mimic::{Arguments, Trial};

type Pass = fn(&mut Function);

const PASSES: &[(&str, Pass)] = &[
    ("print", |_| {}),
    ("simplify", |function| gen_ir::simplify(function, &|offset, _| (offset == 100).then_some(7))),
    ("canonicalise", inspect::canonicalise),
    ("private", inspect::lay_out_slots),
    ("transform", inspect::transform),
];
const EXPECT: &str = "// expect:\n";

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/gen");
    let trials = files_under(&root).into_iter().map(|path| {
        let name = path.strip_prefix(&root).unwrap().display().to_string();
        Trial::test(name, move || Ok(check(&path)?))
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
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

fn run(steps: &str, mut functions: Vec<Function>) -> Result<String, String> {
    let rejection = |verdict: Result<(), String>, name: &str| match verdict {
        Ok(()) => Err(format!("the verifier accepts {name}")),
        Err(why) => Ok(why + "\n"),
    };
    match steps {
        "reject" => functions.iter().map(|function| rejection(gen_ir::verify(function), &function.name)).collect(),
        "reject-unit" => rejection(gen_ir::verify_unit(&unit_of(functions)), "the unit"),
        "shapes" => Ok(functions.iter_mut().map(inspect::shapes).collect::<Vec<_>>().join("\n")),
        "accesses" => Ok(functions.iter_mut().map(inspect::accesses).collect::<Vec<_>>().join("\n")),
        "bundles" => Ok(functions.iter_mut().map(inspect::bundles).collect::<Vec<_>>().join("\n")),
        _ => {
            let texts = functions.into_iter().map(|function| transform(steps, function));
            Ok(texts.collect::<Result<Vec<_>, _>>()?.join("\n"))
        }
    }
}

/// The function's text after the passes, each of which must leave code that verifies.
fn transform(passes: &str, mut function: Function) -> Result<String, String> {
    gen_ir::verify(&function)?;
    for name in passes.split_whitespace() {
        let (_, pass) = PASSES.iter().find(|pass| pass.0 == name).ok_or(format!("no pass is called {name}"))?;
        pass(&mut function);
        gen_ir::verify(&function).map_err(|why| format!("after {name}: {why}\n{function}"))?;
    }
    let text = function.to_string();
    assert_eq!(gen_ir::parse(&text)?.to_string(), text, "the text does not read back as itself");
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
