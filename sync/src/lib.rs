//! Locks and one-time initialisation that a forked child never finds taken.
//!
//! A fork copies only the calling thread, so a lock that another thread held would stay locked in the child. Every type
//! here tells [`fork`] while it is in use, and a fork waits until none is. The runtime and the compiler use no other
//! lock: their `clippy.toml` files refuse the standard library's.
//!
//! A panic does not poison these locks. It is reported where it is caught.

pub mod fork;
mod lock;
mod once;

pub use lock::{Condvar, Mutex, MutexGuard, RwLock, UninheritedMutex};
pub use once::{LazyLock, OnceLock};
