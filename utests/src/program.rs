//! Builds and runs kernels in the shared session.

use crate::client::{self, Range};
use crate::{Buffer, CL_BUILD_PROGRAM_FAILURE, assert_same, build_options, cl_kernel, cl_mem, cl_program, ok, session};
use crate::{cl_context, cl_device_id, context, device, platform, scratch_dir};
use bytemuck::Pod;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::ffi::{CString, c_char, c_void};
use std::fmt::Debug;
use std::path::Path;

/// The largest global size that [`Kernel::assert_each`] uses.
pub const MOST_ITEMS: usize = 192;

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
    Program::built(ok(session().program_from_source(source.as_ref())), options)
}

/// The log of a build that must fail.
#[track_caller]
pub fn build_error(source: impl AsRef<[u8]>, options: &str) -> String {
    let program = ok(session().program_from_source(source.as_ref()));
    let error = program.build(&build_options(options)).expect_err("the build should fail");
    assert!(error.status == CL_BUILD_PROGRAM_FAILURE, "{error}");
    ok(program.log())
}

/// A program that has been built.
pub struct Program(pub client::Program);

impl Program {
    #[track_caller]
    fn built(program: client::Program, options: &str) -> Self {
        if let Err(error) = program.build(&build_options(options)) {
            panic!("{error}\n{}", ok(program.log()));
        }
        Self(program)
    }

    #[track_caller]
    pub fn from_binary(binary: &[u8]) -> Self {
        Self::built(ok(session().program_from_binary(binary)), "")
    }

    /// From LLVM's text form, through `clCreateProgramWithLLVMIntel`.
    #[track_caller]
    pub fn from_llvm(text: &str) -> Self {
        type Create = unsafe extern "C" fn(cl_context, u32, &cl_device_id, *const c_char, &mut i32) -> cl_program;
        let (folder, name) = (scratch_dir(), c"clCreateProgramWithLLVMIntel");
        let path = folder.path().join("program.ll");
        std::fs::write(&path, text).unwrap();
        let path = CString::new(path.into_os_string().into_encoded_bytes()).unwrap();
        let address = crate::raw!(clGetExtensionFunctionAddressForPlatform(platform().raw(), name.as_ptr()));
        // SAFETY: the address is null or that of a function of this type, which gives a program that the caller owns.
        let program = unsafe {
            let create = std::mem::transmute::<*mut c_void, Option<Create>>(address).expect("the entry point exists");
            let mut status = 0;
            let handle = create(context(), 1, &device(), path.as_ptr(), &mut status);
            assert_eq!(status, 0, "the LLVM input was refused");
            client::Program::from_raw(handle, session().device)
        };
        Self::built(program, "")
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

pub struct Kernel(pub client::Kernel);

impl Kernel {
    /// Sets the first arguments, and leaves the others as they are.
    #[track_caller]
    pub fn set(&mut self, arguments: &[&dyn Arg]) {
        for (index, argument) in (0..).zip(arguments) {
            if let Err(error) = argument.set(&mut self.0, index) {
                panic!("argument {index}: {error}");
            }
        }
    }

    /// Sets the arguments and runs the kernel to its end.
    #[track_caller]
    pub fn run(&mut self, sizes: impl Sizes, arguments: &[&dyn Arg]) {
        self.set(arguments);
        ok(session().run(&self.0, &sizes.into_range()));
    }

    /// Runs a kernel whose first parameter is a zeroed buffer with one `T` for each work-item, and gives that buffer.
    #[track_caller]
    pub fn map<T: Pod>(&mut self, sizes: impl Sizes, other_arguments: &[&dyn Arg]) -> Vec<T> {
        let range = sizes.into_range();
        let output = Buffer::zeros(range.global.iter().product());
        self.run(range, &[&[&output as &dyn Arg], other_arguments].concat());
        output.read()
    }

    /// Checks that [`Self::map`] gives `expected(global id)`, with groups that fill SIMD threads, groups that leave
    /// lanes over, groups of one item, and a prime size left to the runtime. No launch exceeds [`MOST_ITEMS`].
    #[track_caller]
    pub fn assert_each<T>(&mut self, other_arguments: &[&dyn Arg], expected: impl Fn(i32) -> T)
    where
        T: Pod + PartialEq + Debug,
    {
        for sizes in [(MOST_ITEMS, 64).into_range(), (111, 37).into_range(), (5, 1).into_range(), 101.into_range()] {
            let items = sizes.global[0] as i32;
            assert_same(self.map::<T>(sizes, other_arguments), (0..items).map(&expected));
        }
    }

    pub fn raw(&self) -> cl_kernel {
        self.0.raw()
    }
}

/// The sizes of a launch: `64` or `[8, 8]` for a global size alone, `(64, 16)` or `([8, 8], [4, 2])` for global and
/// local sizes, or what [`range`] gives.
pub trait Sizes {
    fn into_range(self) -> Range;
}

/// Sizes with an offset. `local` and `offset` may be empty.
pub fn range(global: &[usize], local: &[usize], offset: &[usize]) -> Range {
    Range { global: global.to_vec(), local: local.to_vec(), offset: offset.to_vec() }
}

impl Sizes for Range {
    fn into_range(self) -> Range {
        self
    }
}

impl Sizes for usize {
    fn into_range(self) -> Range {
        [self].into_range()
    }
}

impl Sizes for (usize, usize) {
    fn into_range(self) -> Range {
        ([self.0], [self.1]).into_range()
    }
}

impl<const N: usize> Sizes for [usize; N] {
    fn into_range(self) -> Range {
        range(&self, &[], &[])
    }
}

impl<const N: usize> Sizes for ([usize; N], [usize; N]) {
    fn into_range(self) -> Range {
        range(&self.0, &self.1, &[])
    }
}

/// A kernel argument: a number, an array of them for a vector or struct, a [`Buffer`], a [`Local`] or a [`Handle`].
pub trait Arg {
    fn set(&self, kernel: &mut client::Kernel, index: u32) -> client::Result<()>;
}

/// The size in bytes of a `local` pointer's memory.
pub struct Local(pub usize);

/// A memory object or a sampler that the case made itself, or null.
pub struct Handle(pub cl_mem);

impl<T: Pod> Arg for T {
    fn set(&self, kernel: &mut client::Kernel, index: u32) -> client::Result<()> {
        kernel.set_bytes(index, bytemuck::bytes_of(self))
    }
}

impl<T: Pod> Arg for Buffer<T> {
    fn set(&self, kernel: &mut client::Kernel, index: u32) -> client::Result<()> {
        kernel.set_handle(index, self.raw())
    }
}

impl Arg for Local {
    fn set(&self, kernel: &mut client::Kernel, index: u32) -> client::Result<()> {
        kernel.set_local(index, self.0)
    }
}

impl Arg for Handle {
    fn set(&self, kernel: &mut client::Kernel, index: u32) -> client::Result<()> {
        kernel.set_handle(index, self.0)
    }
}
