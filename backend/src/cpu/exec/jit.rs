//! Loads ELF objects into this process with LLVM's ORC, and unloads them.
//!
//! Every object has the same entry name, so each is loaded into a library of its own. ORC's C API cannot delete a
//! library, so empty ones are used again.

use std::ffi::{CStr, CString};
use std::ptr::null_mut;
use std::sync::Arc;

use cruller_llvm::on_big_stack;
use cruller_sync::Mutex;
use inkwell::llvm_sys::core::LLVMCreateMemoryBufferWithMemoryRangeCopy;
use inkwell::llvm_sys::error::{LLVMConsumeError, LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use inkwell::llvm_sys::orc2::lljit::*;
use inkwell::llvm_sys::orc2::*;

use crate::Error;
use crate::cpu::codegen::dispatch::{ENTRY_NAME, Entry};

/// Declares the functions that LLVM calls where the CPU lacks an instruction, and lists their addresses.
macro_rules! support_functions {
    ($($name:ident)*) => {{
        #[allow(clashing_extern_declarations, reason = "only their addresses are taken")]
        unsafe extern "C" { $(fn $name();)* }
        [$((concat!(stringify!($name), "\0"), $name as unsafe extern "C" fn() as usize)),*]
    }};
}

/// Bounds the stack that an object's code needs. Kernels do not recurse and keep their arrays in scratch memory, so
/// frames hold only spills and a few lanes' values, each of which takes instructions to write. The most that one byte
/// of code can write is about 8 bytes.
const STACK_PER_OBJECT_BYTE: usize = 32;

pub struct Jit(Mutex<Session>);

struct Session {
    jit: LLVMOrcLLJITRef,
    empty: Vec<LLVMOrcJITDylibRef>,
    created: usize,
}

// SAFETY: ORC's objects belong to no thread.
unsafe impl Send for Session {}

/// A loaded object, which dropping unloads.
pub struct Loaded {
    pub entry: Entry,
    /// The most stack that the entry's own frames take.
    pub stack_bytes: usize,
    _library: Library,
}

struct Library {
    jit: Arc<Jit>,
    library: LLVMOrcJITDylibRef,
    tracker: LLVMOrcResourceTrackerRef,
}

// SAFETY: the handles are used only under the session's lock.
unsafe impl Send for Library {}
// SAFETY: as above.
unsafe impl Sync for Library {}

fn check(error: LLVMErrorRef) -> Result<(), Error> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: the error is live; taking its message consumes it, and the message is freed once.
    unsafe {
        let message = LLVMGetErrorMessage(error);
        let text = format!("the code could not be loaded: {}", CStr::from_ptr(message).to_string_lossy());
        LLVMDisposeErrorMessage(message);
        Err(Error::Bug(text))
    }
}

impl Jit {
    pub fn new() -> Result<Jit, Error> {
        cruller_llvm::initialise_targets();
        let mut jit = null_mut();
        // SAFETY: a null builder asks for the host's defaults.
        check(unsafe { LLVMOrcCreateLLJIT(&mut jit, null_mut()) })?;
        Ok(Jit(Mutex::new(Session { jit, empty: Vec::new(), created: 0 })))
    }

    /// The guard lies inside the lock, so that a fatal error in ORC does not leave it taken.
    fn with_session<T>(&self, work: impl FnOnce(&mut Session) -> Result<T, Error>) -> Result<T, Error> {
        let mut session = self.0.lock();
        on_big_stack(|| work(&mut session))?
    }

    pub fn load(self: &Arc<Jit>, object: &[u8]) -> Result<Loaded, Error> {
        let library = self.with_session(Session::empty_library)?;
        // SAFETY: the library is live, and this thread alone has it.
        let tracker = unsafe { LLVMOrcJITDylibCreateResourceTracker(library) };
        let library = Library { jit: Arc::clone(self), library, tracker };
        let address = self.with_session(|session| session.link(&library, object))?;
        // SAFETY: the code generator gave the entry this signature.
        let entry = unsafe { std::mem::transmute::<usize, Entry>(address as usize) };
        Ok(Loaded { entry, stack_bytes: STACK_PER_OBJECT_BYTE * object.len(), _library: library })
    }
}

impl Session {
    fn empty_library(&mut self) -> Result<LLVMOrcJITDylibRef, Error> {
        if let Some(library) = self.empty.pop() {
            return Ok(library);
        }
        self.created += 1;
        let name = CString::new(self.created.to_string()).unwrap_or_default();
        let functions = support_functions!(
            memcpy memmove memset fma fmaf floor floorf ceil ceilf trunc truncf rint rintf fmin fminf fmax fmaxf
            __extendhfsf2 __truncsfhf2 __truncdfhf2
        );
        // SAFETY: the session is live, the names end in a zero, and ORC takes over the interned names and the unit.
        unsafe {
            let library =
                LLVMOrcExecutionSessionCreateBareJITDylib(LLVMOrcLLJITGetExecutionSession(self.jit), name.as_ptr());
            let mut symbols = functions.map(|(name, address)| LLVMOrcCSymbolMapPair {
                Name: LLVMOrcLLJITMangleAndIntern(self.jit, name.as_ptr().cast()),
                Sym: LLVMJITEvaluatedSymbol {
                    Address: address as u64,
                    Flags: LLVMJITSymbolFlags { GenericFlags: 0, TargetFlags: 0 },
                },
            });
            check(LLVMOrcJITDylibDefine(library, LLVMOrcAbsoluteSymbols(symbols.as_mut_ptr(), symbols.len())))?;
            Ok(library)
        }
    }

    /// Gives the entry's address.
    fn link(&self, library: &Library, object: &[u8]) -> Result<u64, Error> {
        extern "C" fn found(
            error: LLVMErrorRef,
            symbols: LLVMOrcCSymbolMapPairs,
            _: usize,
            result: *mut std::ffi::c_void,
        ) {
            // SAFETY: without an error there is the one symbol that was asked for; `result` is `link`'s own.
            unsafe { *result.cast::<Result<u64, Error>>() = check(error).map(|()| (*symbols).Sym.Address) }
        }
        let mut result = Err(Error::Bug("the code could not be loaded".into()));
        // SAFETY: ORC takes over the buffer and the name. It has no threads of its own, so `found` runs before the
        // lookup returns.
        unsafe {
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(object.as_ptr().cast(), object.len(), c"".as_ptr());
            check(LLVMOrcLLJITAddObjectFileWithRT(self.jit, library.tracker, buffer))?;
            let mut order = LLVMOrcCJITDylibSearchOrderElement {
                JD: library.library,
                JDLookupFlags: LLVMOrcJITDylibLookupFlags::LLVMOrcJITDylibLookupFlagsMatchAllSymbols,
            };
            let mut symbol = LLVMOrcCLookupSetElement {
                Name: LLVMOrcLLJITMangleAndIntern(self.jit, ENTRY_NAME.as_ptr()),
                LookupFlags: LLVMOrcSymbolLookupFlags::LLVMOrcSymbolLookupFlagsRequiredSymbol,
            };
            let (session, kind) =
                (LLVMOrcLLJITGetExecutionSession(self.jit), LLVMOrcLookupKind::LLVMOrcLookupKindStatic);
            LLVMOrcExecutionSessionLookup(
                session,
                kind,
                &mut order,
                1,
                &mut symbol,
                1,
                found,
                (&raw mut result).cast(),
            );
        }
        result
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        let mut session = self.jit.0.lock();
        // SAFETY: the tracker is live and released once, and nothing can call the code any more.
        unsafe {
            let error = LLVMOrcResourceTrackerRemove(self.tracker);
            LLVMOrcReleaseResourceTracker(self.tracker);
            LLVMOrcSymbolStringPoolClearDeadEntries(LLVMOrcExecutionSessionGetSymbolStringPool(
                LLVMOrcLLJITGetExecutionSession(session.jit),
            ));
            if error.is_null() { session.empty.push(self.library) } else { LLVMConsumeError(error) }
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // SAFETY: every loaded object holds the `Jit`, so none is left.
        let _ = check(unsafe { LLVMOrcDisposeLLJIT(self.jit) });
    }
}
