//! What Linux says about this process, and limits on it.

use std::fs;

/// A field's value in the text of a `status` file of `/proc`.
pub fn status_field<'a>(status: &'a str, name: &str) -> Option<&'a str> {
    status.lines().find_map(|line| Some(line.strip_prefix(name)?.strip_prefix(':')?.trim()))
}

/// One of this process's memory figures, such as `RssAnon` or `VmHWM`.
pub fn memory_kib(name: &str) -> u64 {
    crate::native_only("the memory is the emulator's too");
    let status = fs::read_to_string("/proc/self/status").unwrap();
    status_field(&status, name).unwrap().trim_end_matches(" kB").parse().unwrap()
}

/// This cannot be undone, so it is for a [`Child`](crate::Child).
pub fn set_limit(resource: libc::__rlimit_resource_t, limit: u64) {
    if matches!(resource, libc::RLIMIT_AS | libc::RLIMIT_DATA) {
        crate::native_only("the emulator ignores limits on memory");
    }
    // SAFETY: the limit is a valid struct.
    assert_eq!(unsafe { libc::setrlimit(resource, &libc::rlimit { rlim_cur: limit, rlim_max: limit }) }, 0);
}
