//! Loads ELF objects into this process with LLVM's ORC, and unloads them.
//!
//! Objects share the names of their entries, so each is loaded into a library of its own. ORC's C API cannot delete a
//! library, so empty ones are used again.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::null_mut;
use std::sync::Arc;

use cruller_llvm::on_big_stack;
use cruller_sync::Mutex;
use inkwell::llvm_sys::core::LLVMCreateMemoryBufferWithMemoryRangeCopy;
use inkwell::llvm_sys::error::{LLVMConsumeError, LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use inkwell::llvm_sys::execution_engine::LLVMCreateGDBRegistrationListener;
use inkwell::llvm_sys::orc2::ee::*;
use inkwell::llvm_sys::orc2::lljit::*;
use inkwell::llvm_sys::orc2::*;

use crate::Error;
use crate::cpu::codegen::dispatch::{Entry, support_functions};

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

/// Tells debuggers of each object, through GDB's JIT interface. It takes an object's memory in one piece, so that its
/// parts lie close.
extern "C" fn telling_linker(
    _: *mut c_void,
    session: LLVMOrcExecutionSessionRef,
    _: *const c_char,
) -> LLVMOrcObjectLayerRef {
    // SAFETY: the session is live, and the listener is never destroyed.
    unsafe {
        let layer = LLVMOrcCreateRTDyldObjectLinkingLayerWithSectionMemoryManagerReserveAlloc(session, 1);
        LLVMOrcRTDyldObjectLinkingLayerRegisterJITEventListener(layer, LLVMCreateGDBRegistrationListener());
        layer
    }
}

impl Jit {
    pub fn new(tells_debuggers: bool) -> Result<Jit, Error> {
        cruller_llvm::initialise_targets();
        let mut jit = null_mut();
        // SAFETY: a new builder has the host's defaults, and ORC consumes it.
        check(unsafe {
            let builder = LLVMOrcCreateLLJITBuilder();
            if tells_debuggers {
                LLVMOrcLLJITBuilderSetObjectLinkingLayerCreator(builder, telling_linker, null_mut());
            }
            LLVMOrcCreateLLJIT(&mut jit, builder)
        })?;
        Ok(Jit(Mutex::new(Session { jit, empty: Vec::new(), created: 0 })))
    }

    /// The guard lies inside the lock, so that a fatal error in ORC does not leave it taken.
    fn with_session<T>(&self, work: impl FnOnce(&mut Session) -> Result<T, Error>) -> Result<T, Error> {
        let mut session = self.0.lock();
        on_big_stack(|| work(&mut session))?
    }

    pub fn load(self: &Arc<Jit>, object: &[u8], entry_name: &CStr) -> Result<Loaded, Error> {
        let library = self.with_session(Session::empty_library)?;
        // SAFETY: the library is live, and this thread alone has it.
        let tracker = unsafe { LLVMOrcJITDylibCreateResourceTracker(library) };
        let library = Library { jit: Arc::clone(self), library, tracker };
        let address = self.with_session(|session| session.link(&library, object, entry_name))?;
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
        // SAFETY: the session is live, the names end in a zero, and ORC takes over the interned names and the unit.
        unsafe {
            let library =
                LLVMOrcExecutionSessionCreateBareJITDylib(LLVMOrcLLJITGetExecutionSession(self.jit), name.as_ptr());
            let mut symbols = Vec::from_iter(support_functions().map(|(name, address)| LLVMOrcCSymbolMapPair {
                Name: LLVMOrcLLJITMangleAndIntern(self.jit, name.as_ptr().cast()),
                Sym: LLVMJITEvaluatedSymbol {
                    Address: address as u64,
                    Flags: LLVMJITSymbolFlags { GenericFlags: 0, TargetFlags: 0 },
                },
            }));
            check(LLVMOrcJITDylibDefine(library, LLVMOrcAbsoluteSymbols(symbols.as_mut_ptr(), symbols.len())))?;
            Ok(library)
        }
    }

    /// Gives the entry's address.
    fn link(&self, library: &Library, object: &[u8], entry_name: &CStr) -> Result<u64, Error> {
        extern "C" fn found(error: LLVMErrorRef, symbols: LLVMOrcCSymbolMapPairs, _: usize, result: *mut c_void) {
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
                Name: LLVMOrcLLJITMangleAndIntern(self.jit, entry_name.as_ptr()),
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
