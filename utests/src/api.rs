//! Direct calls to any entry point, for cases that test the API itself.
//!
//! These macros hide the `unsafe` of the call: such cases pass bad handles and sizes on purpose, and it is the runtime
//! that must stay sound. Pointers to host memory must still be as large as the call says.

/// Runs one of the client's unsafe call macros.
#[doc(hidden)]
#[macro_export]
macro_rules! unchecked {
    ($how:ident, $($call:tt)*) => {{
        #[allow(unused_unsafe, clippy::macro_metavars_in_unsafe, clippy::undocumented_unsafe_blocks)]
        let result = unsafe { $crate::client::$how!($($call)*) };
        result
    }};
}

/// `raw!(clSVMAlloc(context(), 0, 64, 0))` gives whatever the entry point returns.
#[macro_export]
macro_rules! raw {
    ($($call:tt)*) => { $crate::unchecked!(raw_call, $($call)*) };
}

/// `call!(clFinish(queue()))` must succeed.
#[macro_export]
macro_rules! call {
    ($($call:tt)*) => { $crate::ok($crate::unchecked!(try_call, $($call)*)) };
}

/// `create!(clCreateUserEvent(context()))`, with `errcode_ret` left out, must succeed and gives the new handle.
#[macro_export]
macro_rules! create {
    ($($call:tt)*) => { $crate::ok($crate::unchecked!(try_create, $($call)*)) };
}

/// `own!(clCreateUserEvent(context()), clReleaseEvent)` is the same, but gives an object that is released on drop.
#[macro_export]
macro_rules! own {
    ($($call:tt)*) => { $crate::ok($crate::unchecked!(try_own, $($call)*)) };
}

/// `call_fails!(CL_INVALID_COMMAND_QUEUE, clFinish(null_mut()))` must give that status.
#[macro_export]
macro_rules! call_fails {
    ($status:expr, $($call:tt)*) => { $crate::fails!($status, try_call, $($call)*) };
}

/// `create_fails!(CL_INVALID_CONTEXT, clCreateUserEvent(null_mut()))` must give that status.
#[macro_export]
macro_rules! create_fails {
    ($status:expr, $($call:tt)*) => { $crate::fails!($status, try_create, $($call)*) };
}

#[doc(hidden)]
#[macro_export]
macro_rules! fails {
    ($status:expr, $how:ident, $($call:tt)*) => {{
        let status = $crate::unchecked!($how, $($call)*).err().map_or($crate::CL_SUCCESS, |error| error.status);
        let name = $crate::client::status_name;
        assert!(status == $status, "{} gave {}, not {}", stringify!($($call)*), name(status), name($status));
    }};
}

/// The result of a `clGet*Info` function whose last three arguments are left out: `info!(String, ...)` for text,
/// `info!([usize], ...)` for an array, `info!(u32, clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT))` for one value.
/// Handles are read as `usize`.
#[macro_export]
macro_rules! info {
    (@with $query:expr, $name:ident($($argument:expr),*)) => {
        $crate::ok($query(|size, value, size_ret| {
            $crate::unchecked!(try_call, $name($($argument,)* size, value, size_ret))
        }))
    };
    (String, $($call:tt)*) => { $crate::info!(@with $crate::client::query_text, $($call)*) };
    ([$element:ty], $($call:tt)*) => { $crate::info!(@with $crate::client::query::<$element>, $($call)*) };
    ($value:ty, $($call:tt)*) => { $crate::info!(@with $crate::client::query_value::<$value>, $($call)*) };
}
