//! OpenCL C's builtin functions, and those of extensions.

mod atomic_functions;
mod clock_functions;
mod collectives;
mod conversions;
mod data_movement;
mod divergent_sub_groups;
mod dot_products;
mod float_atomics;
mod image_functions;
mod integer_functions;
mod intel_sub_groups;
mod math_functions;
mod non_uniform_sub_groups;
mod overloads;
mod pipes;
