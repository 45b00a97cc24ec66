//! Takes a launch's printf records to standard output, or to the application's callback, in a fixed order.
//!
//! Text is gathered into large writes. So that a long kernel is not silent meanwhile, a thread of its own looks at each
//! launch several times a second, and writes the text that is next in order.

mod chunk;
mod output;
mod stdout;
pub mod ticker;
mod turns;
mod writer;

use cruller_sync::LazyLock;

pub use self::output::Output;
pub use self::writer::{BATCH_BYTES, Callback, Writer};

/// Whether text is written as it comes, in no fixed order.
pub fn is_live() -> bool {
    static LIVE: LazyLock<bool> = LazyLock::new(|| std::env::var("CRULLER_PRINTF").is_ok_and(|v| v == "live"));
    *LIVE
}
