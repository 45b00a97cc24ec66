//! Direct calls to any entry point, for cases that test the API itself.
//!
//! Each macro is as unsafe as the C function that it calls. A helper calls it in a block that says why that is sound.
//! A case that calls it is declared `unsafe fn`, and keeps two rules in all its calls:
//!
//! - A pointer to host memory is good for as many bytes as a call that succeeds would use, until its command has ended.
//! - A call's first handle is null or one that the runtime has made, live or not, because the loader reads through it.
//!
//! Other handles and sizes may be bad on purpose: refusing those is the runtime's job.

/// `raw!(clSVMAlloc(context(), 0, 64, 0))` gives whatever the entry point returns.
#[macro_export]
macro_rules! raw {
    ($($call:tt)*) => { $crate::client::raw_call!($($call)*) };
}

/// `call!(clFinish(queue()))` must succeed.
#[macro_export]
macro_rules! call {
    ($($call:tt)*) => { $crate::ok($crate::client::try_call!($($call)*)) };
}

/// `create!(clCreateUserEvent(context()))`, with `errcode_ret` left out, must succeed and gives the new handle.
#[macro_export]
macro_rules! create {
    ($($call:tt)*) => { $crate::ok($crate::client::try_create!($($call)*)) };
}

/// `own!(clCreateUserEvent(context()), clReleaseEvent)` is the same, but gives an object that is released on drop.
#[macro_export]
macro_rules! own {
    ($($call:tt)*) => { $crate::ok($crate::client::try_own!($($call)*)) };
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
        let status = $crate::client::$how!($($call)*).err().map_or($crate::CL_SUCCESS, |error| error.status);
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
            $crate::client::try_call!($name($($argument,)* size, value, size_ret))
        }))
    };
    (String, $($call:tt)*) => { $crate::info!(@with $crate::client::query_text, $($call)*) };
    ([$element:ty], $($call:tt)*) => { $crate::info!(@with $crate::client::query::<$element>, $($call)*) };
    ($value:ty, $($call:tt)*) => { $crate::info!(@with $crate::client::query_value::<$value>, $($call)*) };
}
