//! The OpenCL C library.
