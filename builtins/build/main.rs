//! Compiles every `.cl` file under `cl/`, cuts the results into a piece for each function, and writes their index.
//!
//! A file that opens with `// For each GENTYPE: int long` is compiled once for each type, with that macro defined.
//! A file is compiled and cut again only when it, a header that it includes or this script has changed.

mod cut;
#[path = "../src/signature.rs"]
mod signature;

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use signature::Signature;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const CLANG_FLAGS: &[&str] = &[
    "-cc1",
    "-triple=spir64",
    "-cl-std=CL3.0",
    "-finclude-default-header",
    "-fdeclare-opencl-builtins",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-Icl",
    "-Wall",
    "-Werror",
    "-O2",
    // Range reduction depends on each rounding, so the library says `mad` wherever fusing is allowed.
    "-ffp-contract=off",
    // Each lane would read a table with a gather.
    "-fno-jump-tables",
    "-relaxed-aliasing",
    "-discard-value-names",
    "-Qn",
    "-emit-llvm-bc",
];

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=cl");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut pieces = BTreeMap::new();
    for source in sources(Path::new("cl"))? {
        for piece in fs::read_dir(build(&source, &out)?)? {
            let path = piece?.path();
            let symbol = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let key = Signature::parse(&symbol).ok_or(format!("cannot read the parameters of {symbol}"))?.to_string();
            if pieces.insert(key.clone(), (symbol, fs::read(path)?)).is_some() {
                return Err(format!("{} defines {key} a second time", source.display()).into());
            }
        }
    }
    write_index(&pieces, &out)
}

fn sources(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            found.extend(sources(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "cl") {
            found.push(path);
        }
    }
    Ok(found)
}

/// Gives the folder of one file's pieces, each named after its symbol.
fn build(source: &Path, out: &Path) -> Result<PathBuf> {
    let folder = out.join(source);
    let (pieces, stamp) = (folder.join("pieces"), folder.join("inputs"));
    if is_fresh(&stamp).unwrap_or(false) {
        return Ok(pieces);
    }
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&pieces)?;
    let inputs = folder.join("inputs.partial");
    let text = fs::read_to_string(source)?;
    let types = text.lines().next().and_then(|line| line.strip_prefix("// For each GENTYPE: "));
    for gentype in types.map_or(vec![None], |types| types.split(' ').map(Some).collect()) {
        for (symbol, bitcode) in cut::pieces(&compile(source, gentype, &inputs)?)? {
            fs::write(pieces.join(symbol), bitcode)?;
        }
    }
    fs::rename(inputs, stamp)?;
    Ok(pieces)
}

/// Whether this list of a compilation's inputs is newer than all of them, and than this script.
fn is_fresh(stamp: &Path) -> Result<bool> {
    let built = fs::metadata(stamp)?.modified()?;
    let rule = fs::read_to_string(stamp)?;
    let inputs = rule.split_whitespace().skip(1).filter(|&word| word != "\\").map(PathBuf::from);
    for input in inputs.chain([env::current_exe()?]) {
        if fs::metadata(input)?.modified()? >= built {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Gives optimised bitcode, and writes a Makefile rule that lists the files read.
fn compile(source: &Path, gentype: Option<&str>, inputs: &Path) -> Result<Vec<u8>> {
    let clang = Path::new(option_env!("LLVM_SYS_221_PREFIX").unwrap_or("/usr/lib/llvm-22")).join("bin/clang");
    let output = Command::new(&clang)
        .args(CLANG_FLAGS)
        .args(gentype.map(|gentype| format!("-DGENTYPE={gentype}")))
        .args(["-MT", "pieces", "-dependency-file"])
        .args([inputs, source])
        .args(["-o", "-"])
        .output()
        .map_err(|error| format!("cannot run {}: {error}", clang.display()))?;
    if !output.status.success() {
        eprint!("{}", String::from_utf8_lossy(&output.stderr));
        return Err(format!("{} does not compile", source.display()).into());
    }
    Ok(output.stdout)
}

fn write_index(pieces: &BTreeMap<String, (String, Vec<u8>)>, out: &Path) -> Result<()> {
    fn append(store: &mut Vec<u8>, bytes: &[u8]) -> [usize; 2] {
        store.extend_from_slice(bytes);
        [store.len() - bytes.len(), store.len()]
    }
    let (mut index, mut names, mut store) = (Vec::new(), Vec::new(), Vec::new());
    for (key, (symbol, bitcode)) in pieces {
        let [key, symbol] = [key, symbol].map(|name| append(&mut names, name.as_bytes()));
        index.push([key, symbol, append(&mut store, bitcode)]);
    }
    fs::write(out.join("index.rs"), format!("{index:?}"))?;
    fs::write(out.join("names.txt"), names)?;
    Ok(fs::write(out.join("pieces.bin"), store)?)
}
