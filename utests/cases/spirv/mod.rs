//! Programs from SPIR-V. This file holds what these cases share.
//!
//! The `spirv_*` configurations also send other cases' sources through clang's SPIR-V.

mod errors;
mod instructions;
mod programs;

use cruller_utests::*;

/// The parts of a module in assembly. Its kernel, `run`, has the work-item's number in `%i`, and stores `%r` in its
/// element of a buffer of `int`s. The types and small numbers below are declared.
#[derive(Clone, Copy, Default)]
struct Assembly<'a> {
    /// Capabilities and extensions.
    needs: &'a str,
    /// Execution modes, names and decorations.
    notes: &'a str,
    /// Types, constants, variables and other functions.
    globals: &'a str,
    code: &'a str,
}

impl Assembly<'_> {
    fn module(&self, version: &str) -> Vec<u8> {
        let Assembly { needs, notes, globals, code } = self;
        let numbers = String::from_iter((0..=16).map(|number| format!("%c{number} = OpConstant %int {number}\n")));
        let text = format!(
            r#"OpCapability Addresses OpCapability Kernel OpCapability Int64 OpCapability Int8
            {needs}
            %std = OpExtInstImport "OpenCL.std"
            OpMemoryModel Physical64 OpenCL
            OpEntryPoint Kernel %run "run" %ids
            {notes}
            OpDecorate %ids BuiltIn GlobalInvocationId
            %void = OpTypeVoid  %bool = OpTypeBool  %float = OpTypeFloat 32
            %char = OpTypeInt 8 0  %int = OpTypeInt 32 0  %long = OpTypeInt 64 0  %long3 = OpTypeVector %long 3
            %ints = OpTypePointer CrossWorkgroup %int  %input = OpTypePointer Input %long3
            %signature = OpTypeFunction %void %ints  %unary = OpTypeFunction %int %int
            {numbers}
            %ids = OpVariable %input Input
            {globals}
            %run = OpFunction %void None %signature  %out = OpFunctionParameter %ints  %entry = OpLabel
            %all = OpLoad %long3 %ids  %id = OpCompositeExtract %long %all 0  %i = OpUConvert %int %id
            %own = OpInBoundsPtrAccessChain %ints %out %id
            {code}
            OpStore %own %r
            OpReturn OpFunctionEnd"#
        );
        assemble(&text, version)
    }

    /// The program, not yet built.
    fn program(&self) -> client::Program {
        ok(session().program_from_spirv(&self.module("1.4")))
    }

    #[track_caller]
    fn kernel(&self) -> Kernel {
        Program::from_spirv(&self.module("1.4"), "").kernel("run")
    }
}

fn code(code: &str) -> Assembly<'_> {
    Assembly { code, ..Assembly::default() }
}

const SQUARE: &str = "%r = OpIMul %int %i %i";

/// `module` with the first word that equals `from` changed.
fn with_word(module: &[u8], from: u32, to: u32) -> Vec<u8> {
    let at = 4 * module.as_chunks().0.iter().position(|&word| word == from.to_le_bytes()).unwrap();
    [&module[..at], &to.to_le_bytes(), &module[at + 4..]].concat()
}
