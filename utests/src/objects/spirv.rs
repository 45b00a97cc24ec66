//! Makes SPIR-V modules, with clang from OpenCL C and with `spirv-as` from assembly.

use crate::{scratch_dir, skip};
use std::process::Command;
use std::{env, fs};

/// A command that makes SPIR-V as clang does. Every source that should build then goes through it.
pub(crate) const SPIRV_VARIABLE: &str = "UTESTS_SPIRV";
pub(crate) const CLANG: &str = "clang-22 --target=spirv64 -c -cl-std=CL3.0";

/// The module, or what the tool said.
fn produce(command: &str, input: &[u8]) -> Result<Vec<u8>, String> {
    let folder = scratch_dir();
    let [from, to] = ["program.cl", "program.spv"].map(|name| folder.path().join(name));
    fs::write(&from, input).unwrap();
    let words = Vec::from_iter(command.split_whitespace());
    let output = Command::new(words[0]).args(&words[1..]).arg(&from).arg("-o").arg(&to).output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {}: {error}", words[0]));
    output.status.success().then(|| fs::read(to).unwrap()).ok_or_else(|| String::from_utf8_lossy(&output.stderr).into())
}

#[track_caller]
pub fn spirv_of(source: impl AsRef<[u8]>, options: &str) -> Vec<u8> {
    produce(&format!("{CLANG} {options}"), source.as_ref()).unwrap()
}

/// `version` is such as `1.4`.
#[track_caller]
pub fn assemble(text: &str, version: &str) -> Vec<u8> {
    produce(&format!("spirv-as --preserve-numeric-ids --target-env spv{version}"), text.as_bytes()).unwrap()
}

/// The module that stands in for a source, if the variable asks for one. Skips the case if none can be made.
pub(crate) fn stand_in(source: &[u8], options: &str) -> Option<Vec<u8>> {
    let command = format!("{} {options}", env::var(SPIRV_VARIABLE).ok()?);
    Some(produce(&command, source).unwrap_or_else(|_| skip("the producer makes no SPIR-V of the source")))
}
