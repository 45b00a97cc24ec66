//! The platform's devices, and their parts.

mod sub_devices;
mod versions;

use super::*;
