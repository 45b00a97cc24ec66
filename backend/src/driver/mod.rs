//! Building, compiling and linking: each runs on the compiler's own stack, unless the disk cache has its result.

pub mod passes;
mod pipeline;
mod program;

use std::sync::Arc;

use cruller_llvm::on_big_stack;
use inkwell::context::Context;
use inkwell::module::Module;

pub use self::program::Program;
use crate::cache::{Cache, Key};
use crate::diagnostics::{BuildError, Log};
use crate::dump::llvm_text;
use crate::frontend::{self, Files, Header, Inputs, Offer};
use crate::records::findings::Checks;
use crate::unit::{OptLevel, Unit};
use crate::{Dump, Error, Options, Pass, ProgramKind, spirv};

/// All that the programs of one device are built with.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    pub offer: Offer,
    /// The passes that instrument each program when it is loaded.
    pub instruments: Vec<Pass<Unit>>,
    /// What `Program::checked` adds.
    pub checks: Checks,
    pub cache: Option<Arc<Cache>>,
    pub dump: Dump,
}

/// A build's log, and its program or its first error.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub log: String,
    pub program: Result<Program, Error>,
}

/// Source to an executable.
pub fn build(environment: &Environment, source: &[u8], options: &Options) -> Outcome {
    from_source(environment, source, &[], options, ProgramKind::Executable)
}

/// Source to an object.
pub fn compile(environment: &Environment, source: &[u8], headers: &[Header], options: &Options) -> Outcome {
    from_source(environment, source, headers, options, ProgramKind::Object)
}

/// SPIR-V to an executable or an object.
pub fn from_spirv(
    environment: &Environment,
    module: &spirv::Module,
    constants: &spirv::Specialisation,
    options: &Options,
    kind: ProgramKind,
) -> Outcome {
    let settings = (kind as u8, options.level, options.debugs, &options.clang, &environment.offer, constants);
    let key = Key::builder("spirv").value(&settings).bytes(module.bytes()).finish();
    run(environment, key, &[], options, |context, _, log| {
        let module = module.to_llvm(context, &environment.offer, constants, options, kind)?;
        finish(environment, &module, kind, options.level, log)
    })
}

/// Objects and libraries to an executable or, under `-create-library`, to a library.
pub fn link(environment: &Environment, programs: &[&Program], options: &Options) -> Outcome {
    let kind = if options.create_library { ProgramKind::Library } else { ProgramKind::Executable };
    let light = options.level == OptLevel::Light || programs.iter().any(|program| program.level == OptLevel::Light);
    let level = if light { OptLevel::Light } else { OptLevel::Full };
    let pieces = Vec::from_iter(programs.iter().map(|program| program.piece()));
    let key = Key::builder("link").value(&(kind as u8, level, &options.clang, options.debugs));
    let key = pieces.iter().fold(key, |key, piece| key.bytes(piece.bitcode).value(&piece.is_binary)).finish();
    run(environment, key, &[], options, |context, _, log| {
        let module = frontend::link(context, &pieces)?;
        frontend::marks::note_options(&module, options);
        finish(environment, &module, kind, level, log)
    })
}

/// A program from a binary or from LLVM input to an executable.
pub fn rebuild(environment: &Environment, program: &Program, options: &Options) -> Outcome {
    let obeys_options = |unit: &Unit| {
        (!options.uniform_groups() || unit.kernels.iter().all(|k| k.uniform_groups))
            && (!options.debugs || unit.source.is_debugged)
    };
    match program.unit() {
        Some(unit) if obeys_options(unit) && !environment.dump.any() => {
            Outcome { log: String::new(), program: Ok(program.clone()) }
        }
        _ => link(environment, &[program], options),
    }
}

fn from_source(
    environment: &Environment,
    source: &[u8],
    headers: &[Header],
    options: &Options,
    kind: ProgramKind,
) -> Outcome {
    let keeps_source = options.keeps_source || !environment.instruments.is_empty() || environment.checks.any();
    let options = &Options { keeps_source, ..options.clone() };
    let settings = (kind as u8, options.level, options.language, &options.clang, &environment.offer);
    let key = Key::builder("source")
        .value(&settings)
        .value(&(keeps_source, options.debugs, &options.source_name))
        .bytes(source);
    let key = headers.iter().fold(key, |key, header| key.bytes(header.name).bytes(header.source)).finish();
    run(environment, key, headers, options, |context, files, log| {
        let module = frontend::compile(context, &environment.offer, source, files, options, kind, log)?;
        finish(environment, &module, kind, options.level, log)
    })
}

fn finish(
    environment: &Environment,
    module: &Module,
    kind: ProgramKind,
    level: OptLevel,
    log: &mut Log,
) -> Result<Program, BuildError> {
    passes::check_skipped(&environment.dump)?;
    let program = Program::new(kind, level, module);
    if kind != ProgramKind::Executable {
        return Ok(program);
    }
    let unit = pipeline::make_unit(module, level, Checks::default(), log, &environment.dump, |module| {
        if environment.dump.llvm {
            Dump::show("LLVM IR", llvm_text(module));
        }
    })?;
    if environment.dump.gen_ir {
        Dump::show("Gen IR", &unit);
    }
    Ok(program.with_unit(unit))
}

/// Gives the cached outcome if there is one. Otherwise does the work, and caches a success.
fn run(
    environment: &Environment,
    key: Key,
    headers: &[Header],
    options: &Options,
    work: impl FnOnce(&Context, &mut Files, &mut Log) -> Result<Program, BuildError>,
) -> Outcome {
    let cache = environment.cache.as_deref().filter(|_| !environment.dump.any());
    if let Some(outcome) = cache.and_then(|cache| look_up(cache, &key)) {
        return outcome;
    }
    let (mut files, mut log) = (Files::new(headers), Log::new(options));
    let result = on_big_stack(|| work(&Context::create(), &mut files, &mut log));
    let program = result.unwrap_or_else(|fatal| Err(Error::from(fatal).into()));
    let program = match program {
        Ok(program) => log.first_error().cloned().map_or(Ok(program), Err),
        Err(error) => Err(log.error(error).clone()),
    };
    let outcome = Outcome { program, log: log.into_text() };
    if let (Some(cache), Ok(program)) = (cache, &outcome.program) {
        let mut entry = postcard::to_allocvec(&(files.into_inputs(), &outcome.log)).expect("plain data serialises");
        entry.extend(program.to_binary());
        cache.put(&key, &entry);
    }
    outcome
}

fn look_up(cache: &Cache, key: &Key) -> Option<Outcome> {
    let entry = cache.get(key)?;
    let ((inputs, log), binary) = postcard::take_from_bytes::<(Inputs, String)>(&entry).ok()?;
    let mut program = inputs.are_unchanged().then(|| Program::from_binary(binary))?.ok()?;
    program.is_binary = false;
    Some(Outcome { log, program: Ok(program) })
}
