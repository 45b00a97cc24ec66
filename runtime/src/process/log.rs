//! The messages of failed calls and commands.

use cruller_sync::LazyLock;

use crate::plain::error::Error;
use crate::process;

/// Gives the whole message for a failure of `action`. Under `CRULLER_LOG=error` it also goes to standard error.
pub fn log(action: &str, error: &Error) -> String {
    static ENABLED: LazyLock<bool> =
        LazyLock::new(|| std::env::var("CRULLER_LOG").is_ok_and(|value| value.split(',').any(|v| v == "error")));
    let message = format!("{action}: {} ({})", error.cause, error.name);
    if *ENABLED {
        process::tell(&format!("cruller: {message}\n"));
    }
    message
}
