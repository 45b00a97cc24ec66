//! What the library does when it is loaded, before any handle exists or any of its locks can be held.

use std::cell::Cell;

use cruller_sync::fork;

use crate::workers::pool::pools;
use crate::{api, handle, process};

#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = at_load;

extern "C" fn at_load() {
    handle::set_dispatch_table(&api::DISPATCH);
    // SAFETY: the library is never unloaded.
    unsafe { libc::pthread_atfork(Some(before_fork), Some(in_parent), Some(in_child)) };
}

thread_local! {
    /// How many pools this thread's fork has paused. More may be made meanwhile.
    static PAUSED: Cell<usize> = const { Cell::new(0) };
}

extern "C" fn before_fork() {
    let pools = pools();
    pools.iter().for_each(|pool| pool.pause());
    PAUSED.set(pools.len());
    fork::prepare();
}

extern "C" fn in_parent() {
    fork::resume_parent();
    pools().iter().take(PAUSED.get()).for_each(|pool| pool.resume());
}

extern "C" fn in_child() {
    process::count_fork();
    fork::resume_child();
}
