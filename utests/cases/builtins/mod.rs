//! OpenCL C's builtin functions, and those of extensions.

mod atomic_functions;
mod collectives;
mod conversions;
mod data_movement;
mod divergent_sub_groups;
mod image_functions;
mod integer_functions;
mod intel_sub_groups;
mod math_functions;
mod overloads;
