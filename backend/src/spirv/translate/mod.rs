//! Writes a module as LLVM's text, and has LLVM read it.
//!
//! Builtins become calls of OpenCL C's functions. An instruction never makes a block, so labels map one to one.

mod builtins;
mod constants;
mod flow;
mod functions;
mod instructions;
mod kernels;
mod lines;
mod state;
mod types;
mod value;
mod variables;

use cruller_llvm::bitcode;
use inkwell::context::Context;
use inkwell::module::Module;
use spirv::Op;

use self::state::Translator;
use super::read::{Instruction, Outline};
use super::{Result, Specialisation, unsupported};
use crate::{Error, Options, ProgramKind, frontend};

const HEADER: &str = "\
target datalayout = \"e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1\"
target triple = \"spir64\"
";

/// `size` is the module's, in bytes.
pub fn module<'ctx>(
    context: &'ctx Context,
    outline: &Outline,
    constants: &Specialisation,
    options: &Options,
    kind: ProgramKind,
    size: usize,
) -> Result<Module<'ctx>> {
    let mut translator = Translator::new(outline, constants, options, size);
    translator.name_kernels()?;
    for &instruction in &outline.globals {
        translator.global(instruction).map_err(|error| error.during(instruction))?;
    }
    translator.functions(kind)?;
    translator.kernels()?;

    let (mut text, with_lines) = translator.finish();
    // LLVM drops source lines unless the text ends as `with_lines` does. With that ending, it gives up on code that is
    // not valid, and writes to the application's standard error. So the code is verified without it first.
    if let Some(ending) = with_lines {
        read(&Context::create(), &text)?;
        text += &ending;
    }
    read(context, &text)
}

fn read<'ctx>(context: &'ctx Context, text: &str) -> Result<Module<'ctx>> {
    let module = bitcode::read(context, text.as_bytes()).map_err(|error| {
        // The place in the text means nothing to the application, but the line's names hold the ids.
        let shorten = |report: &str| {
            let cause = report.split_once("error: ").map_or(report, |parts| parts.1);
            Vec::from_iter(cause.lines().take(2).map(|line| format!("{:.200}", line.trim()))).join(", in: ")
        };
        Error::in_input(error).reworded(shorten)
    });
    let module = module.and_then(|module| frontend::verify(&module).map(|()| module).map_err(Error::Invalid));
    module.map_err(|error| error.during("the SPIR-V module is not valid"))
}

impl<'a> Translator<'a> {
    fn global(&mut self, instruction: Instruction<'a>) -> Result<()> {
        match instruction.op {
            Op::Variable | Op::UntypedVariableKHR => self.global_variable(instruction),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => self.debug_instruction(instruction),
            op if op.is_type() => self.declare_type(instruction),
            op if op.is_constant() || op == Op::Undef => self.declare_constant(instruction),
            _ => unsupported!("this instruction is not supported outside a function"),
        }
    }
}
