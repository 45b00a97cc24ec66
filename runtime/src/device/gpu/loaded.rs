//! One variant of a kernel, as the driver has compiled and loaded it.

use std::ffi::{CStr, CString};
use std::ptr::null_mut;

use cruller_backend::ptx::{self, Code, Grid, Texture, Variant};

use super::context::{Context, Garbage};
use super::cuda::{self, Api, Handle, Outcome};
use super::sampler::Sampler;
use crate::plain::error::Result;
use crate::process;

pub struct Loaded {
    context: &'static Context,
    module: Handle,
    function: Handle,
    pub variant: Variant,
    pub args_in_memory: bool,
    pub textures: Vec<Texture>,
    /// If it has probes.
    pub sampler: Option<Sampler>,
}

impl Loaded {
    /// Has the driver compile the PTX for its GPU. A launch may then take up to `local_limit` bytes of local memory.
    pub fn new(context: &'static Context, variant: Variant, code: Code, local_limit: u64) -> Result<Loaded> {
        let Code { ptx, args_in_memory, textures } = code;
        // The driver's compiler needs far more stack than an application's thread may have.
        process::beside(
            move || {
                let (module, function) = (compile(context, ptx)?, Handle::default());
                let mut loaded = Loaded { context, module, function, variant, args_in_memory, textures, sampler: None };
                // SAFETY: the module is the current context's, and so its function.
                context.enter(|api| unsafe {
                    context.with_room(|| api.cuModuleGetFunction(&mut loaded.function, module, ptx::ENTRY.as_ptr()))?;
                    let attribute = cuda::FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
                    api.cuFuncSetAttribute(loaded.function, attribute, local_limit as i32)
                })?;
                Ok(loaded)
            },
            |_| (),
        )
    }

    /// # Safety
    /// The context must be current, and all memory that `params` names must outlive the kernel.
    pub unsafe fn launch(&self, api: &Api, stream: Handle, grid: &Grid, params: &[u8], shared_bytes: u32) -> Outcome {
        let size = params.len();
        let mut extra = [
            cuda::LAUNCH_PARAM_BUFFER_POINTER,
            params.as_ptr() as usize,
            cuda::LAUNCH_PARAM_BUFFER_SIZE,
            &raw const size as usize,
            cuda::LAUNCH_PARAM_END,
        ];
        let ([bx, by, bz], [tx, ty, tz], extra) = (grid.blocks, grid.threads, extra.as_mut_ptr());
        // SAFETY: the caller's promise. The driver copies the parameters.
        unsafe { api.cuLaunchKernel(self.function, bx, by, bz, tx, ty, tz, shared_bytes, stream, null_mut(), extra) }
    }
}

fn compile(context: &Context, ptx: String) -> Result<Handle> {
    let ptx = CString::new(ptx).expect("PTX holds no null");
    let (mut module, mut log) = (Handle::default(), [0_u8; 1024]);
    let mut names = [cuda::JIT_ERROR_LOG_BUFFER, cuda::JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
    let (log_address, log_size) = (log.as_mut_ptr() as usize, log.len() - 1);
    let result = context.enter(|api| {
        // SAFETY: there are two options, and the log has the room that they say.
        context.with_room(|| unsafe {
            let mut values = [log_address, log_size];
            api.cuModuleLoadDataEx(&mut module, ptx.as_ptr(), 2, names.as_mut_ptr(), values.as_mut_ptr())
        })
    });
    result.map(|()| module).map_err(|mut error| {
        let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
        error.cause.extend(log.lines().take(1).flat_map(|line| [": ", line]));
        error
    })
}

impl Drop for Loaded {
    fn drop(&mut self) {
        // SAFETY: this is the module's only owner.
        unsafe { self.context.discard(Garbage::Module(self.module)) };
    }
}
