//! LLVM's optimiser, and a code generator that is kept from one module to the next.

use std::ffi::{CStr, CString, c_void};
use std::ptr::{NonNull, null_mut};

use cruller_sync::OnceLock;
use inkwell::OptimizationLevel;
use inkwell::llvm_sys::error::{LLVMDisposeErrorMessage, LLVMGetErrorMessage};
use inkwell::llvm_sys::target_machine::LLVMTargetMachineRef;
use inkwell::llvm_sys::transforms::pass_builder::*;
use inkwell::module::Module;
use inkwell::targets::{CodeModel, InitializationConfig, RelocMode, Target, TargetMachine, TargetTriple};

use crate::ffi::{self, Sink};
use crate::{Error, checked};

/// Registers LLVM's targets, the first time.
pub fn initialise_targets() {
    static TARGETS: OnceLock<()> = OnceLock::new();
    TARGETS.get_or_init(|| {
        #[cfg(target_arch = "aarch64")]
        Target::initialize_aarch64(&InitializationConfig::default());
        #[cfg(target_arch = "x86_64")]
        Target::initialize_x86(&InitializationConfig::default());
        Target::initialize_nvptx(&InitializationConfig::default());
    });
}

/// A target machine with its code generation passes and output buffer. Code is position-independent.
pub struct Codegen {
    // The emitters refer to the machine, so they drop first.
    object: Option<Emitter>,
    assembly: Option<Emitter>,
    machine: TargetMachine,
}

// SAFETY: nothing in it belongs to a thread, or refers to a module or context between calls.
unsafe impl Send for Codegen {}

impl Codegen {
    /// A code generator for the host's triple, or for `nvptx64`.
    pub fn new(triple: &str, cpu: &str, features: &str, level: OptimizationLevel) -> Result<Codegen, Error> {
        initialise_targets();
        let triple = TargetTriple::create(triple);
        let target = Target::from_triple(&triple).map_err(Error::refused)?;
        let machine = target.create_target_machine(&triple, cpu, features, level, RelocMode::PIC, CodeModel::Small);
        let machine = machine.ok_or_else(|| Error::Refused(format!("LLVM has no code generator for {triple}")))?;
        Ok(Codegen { object: None, assembly: None, machine })
    }

    /// Gives the module this target's triple and data layout.
    pub fn prepare(&self, module: &Module) {
        module.set_triple(&self.machine.get_triple());
        module.set_data_layout(&self.machine.get_target_data().get_data_layout());
    }

    /// Runs a pipeline, written as for `opt -passes`, with this target's cost model.
    pub fn run_passes(&self, module: &Module, pipeline: &str) -> Result<(), Error> {
        run_passes_for(self.machine.as_mut_ptr(), module, pipeline)
    }

    /// An ELF object. Code generation changes the module, so clone it to emit it twice.
    pub fn emit_object(&mut self, module: &Module) -> Result<Vec<u8>, Error> {
        emit(&mut self.object, &self.machine, false, module)
    }

    /// Assembly text, which for `nvptx64` is PTX.
    pub fn emit_assembly(&mut self, module: &Module) -> Result<String, Error> {
        emit(&mut self.assembly, &self.machine, true, module).map(|text| String::from_utf8_lossy(&text).into_owned())
    }
}

/// Runs a pipeline, written as for `opt -passes`, for no target in particular.
pub fn run_passes(module: &Module, pipeline: &str) -> Result<(), Error> {
    run_passes_for(null_mut(), module, pipeline)
}

fn run_passes_for(machine: LLVMTargetMachineRef, module: &Module, pipeline: &str) -> Result<(), Error> {
    let pipeline = CString::new(pipeline).map_err(Error::refused)?;
    // SAFETY: the module is live and the machine live or null. The options and the message are freed once.
    checked(module.get_context(), || unsafe {
        let options = LLVMCreatePassBuilderOptions();
        let error = LLVMRunPasses(module.as_mut_ptr(), pipeline.as_ptr(), machine, options);
        LLVMDisposePassBuilderOptions(options);
        if error.is_null() {
            return Ok(());
        }
        let message = LLVMGetErrorMessage(error);
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeErrorMessage(message);
        Err(Error::Refused(text))
    })?
}

fn emit(
    kept: &mut Option<Emitter>,
    machine: &TargetMachine,
    assembly: bool,
    module: &Module,
) -> Result<Vec<u8>, Error> {
    // The closure owns the emitter, so that one which failed half-way is never used again.
    let emitter = kept.take();
    let (emitter, output) = checked(module.get_context(), move || {
        let emitter = emitter.or_else(|| Emitter::new(machine, assembly))?;
        let mut output = Vec::new();
        // SAFETY: the emitter, its machine and the module are live.
        unsafe { ffi::cruller_emitter_run(emitter.0.as_ptr(), module.as_mut_ptr(), Sink::new(&mut output)) };
        Some((emitter, output))
    })?
    .ok_or_else(|| Error::refused("the target cannot emit this kind of file"))?;
    *kept = Some(emitter);
    Ok(output)
}

struct Emitter(NonNull<c_void>);

impl Emitter {
    fn new(machine: &TargetMachine, assembly: bool) -> Option<Emitter> {
        // SAFETY: the machine is live, and `Codegen` keeps it so for as long as the emitter.
        NonNull::new(unsafe { ffi::cruller_emitter_new(machine.as_mut_ptr(), assembly) }).map(Emitter)
    }
}

impl Drop for Emitter {
    fn drop(&mut self) {
        // SAFETY: the pointer came from `cruller_emitter_new`, and is freed once.
        unsafe { ffi::cruller_emitter_free(self.0.as_ptr()) }
    }
}
