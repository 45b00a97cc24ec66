//! Builds programs in the shared session.

use crate::client::{self, sys::*};
use crate::{Kernel, build_options, context, device, ok, platform, scratch_dir, session};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::ffi::{CString, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// The text of `kernels/FILE.cl`.
#[track_caller]
pub fn kernel_source(file: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("kernels/{file}.cl"));
    std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// A new kernel object from `kernels/FILE.cl`, which is built once in each process. A first line of the form
/// `// options: ...` gives the file's build options.
#[track_caller]
pub fn kernel(file: &str, name: &str) -> Kernel {
    static PROGRAMS: Mutex<BTreeMap<String, Program>> = Mutex::new(BTreeMap::new());
    let mut programs = PROGRAMS.lock();
    let program = programs.entry(file.to_owned()).or_insert_with(|| {
        let source = kernel_source(file);
        let options = source.lines().next().and_then(|line| line.strip_prefix("// options:"));
        build_with(&source, options.unwrap_or_default())
    });
    program.kernel(name)
}

#[track_caller]
pub fn build(source: impl AsRef<[u8]>) -> Program {
    build_with(source, "")
}

#[track_caller]
pub fn build_with(source: impl AsRef<[u8]>, options: &str) -> Program {
    match super::spirv::stand_in(source.as_ref(), options) {
        Some(module) => Program::from_spirv(&module, options),
        None => Program::built(ok(session().program_from_source(source.as_ref())), options),
    }
}

/// The log of a build that must fail.
#[track_caller]
pub fn build_error(source: impl AsRef<[u8]>, options: &str) -> String {
    let program = ok(session().program_from_source(source.as_ref()));
    let error = program.build(build_options(options)).expect_err("the build should fail");
    assert!(error.status == CL_BUILD_PROGRAM_FAILURE, "{error}");
    ok(program.log())
}

/// What `clCreateProgramWithLLVMIntel` makes of a file.
pub fn program_from_llvm(path: &Path) -> client::Result<client::Program> {
    type Create = unsafe extern "C" fn(cl_context, u32, &cl_device_id, *const c_char, &mut i32) -> cl_program;
    const NAME: &str = "clCreateProgramWithLLVMIntel";
    let [name, path] = [NAME.as_bytes(), path.as_os_str().as_bytes()].map(|text| CString::new(text).unwrap());
    // SAFETY: the name is a C string.
    let address = unsafe { crate::raw!(clGetExtensionFunctionAddressForPlatform(platform().raw(), name.as_ptr())) };
    // SAFETY: the address is null or that of a function of this type, which gives a program that the caller owns.
    unsafe {
        let create = std::mem::transmute::<*mut c_void, Option<Create>>(address).expect("the entry point exists");
        let mut status = 1;
        let handle = create(context(), 1, &device(), path.as_ptr(), &mut status);
        client::Error::check(NAME, status).map(|()| client::Program::from_raw(handle, session().device))
    }
}

/// A program that has been built.
pub struct Program(pub client::Program);

impl Program {
    #[track_caller]
    fn built(program: client::Program, options: &str) -> Self {
        if let Err(error) = program.build(build_options(options)) {
            panic!("{error}\n{}", ok(program.log()));
        }
        Self(program)
    }

    #[track_caller]
    pub fn from_binary(binary: &[u8]) -> Self {
        Self::built(ok(session().program_from_binary(binary)), "")
    }

    #[track_caller]
    pub fn from_spirv(module: &[u8], options: &str) -> Self {
        Self::built(ok(session().program_from_spirv(module)), options)
    }

    /// From LLVM's text form, through `clCreateProgramWithLLVMIntel`.
    #[track_caller]
    pub fn from_llvm(text: &str) -> Self {
        let folder = scratch_dir();
        let path = folder.path().join("program.ll");
        std::fs::write(&path, text).unwrap();
        Self::built(ok(program_from_llvm(&path)), "")
    }

    #[track_caller]
    pub fn kernel(&self, name: &str) -> Kernel {
        Kernel(ok(self.0.kernel(name)))
    }

    pub fn log(&self) -> String {
        ok(self.0.log())
    }

    pub fn binary(&self) -> Vec<u8> {
        ok(self.0.binary())
    }

    pub fn raw(&self) -> cl_program {
        self.0.raw()
    }
}
