//! The library's fork handlers. They are registered when it is loaded, before any of its locks can be held.

use cruller_sync::fork;

use crate::process;
use crate::schedule::pool::pool;

#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = register;

extern "C" fn register() {
    // SAFETY: the library is never unloaded.
    unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
}

extern "C" fn before() {
    pool().pause();
    fork::prepare();
}

extern "C" fn in_parent() {
    fork::resume_parent();
    pool().resume();
}

extern "C" fn in_child() {
    process::count_fork();
    fork::resume_child();
}
