//! Both sides of each number that picks a code path after Gen IR. docs/thresholds.md lists the numbers.

mod code;
mod launches;
mod memory;

use cruller_utests::*;

/// Three groups, each of whole SIMD threads at any width.
const ITEMS: (usize, usize) = (192, 64);

/// A kernel with a `global uint *out` and the given parameters, in whose body `i` is the global id.
fn kernel_of(parameters: &str, body: &str) -> Kernel {
    build(format!("kernel void run(global uint *out{parameters}) {{ uint i = get_global_id(0);\n{body} }}"))
        .kernel("run")
}

/// A number that looks random, for memory's contents.
fn hash(index: usize) -> u32 {
    (index as u32 + 1).wrapping_mul(0x9e37_79b9).rotate_left(13)
}

fn mix(values: impl IntoIterator<Item = u32>) -> u32 {
    values.into_iter().fold(0, |sum, value| sum.wrapping_mul(31).wrapping_add(value))
}

/// `mix` in OpenCL C, for `out[i]`.
fn mixed(terms: impl IntoIterator<Item = String>) -> String {
    let steps: String = terms.into_iter().map(|term| format!("sum = sum * 31 + (uint)({term});\n")).collect();
    format!("uint sum = 0;\n{steps}out[i] = sum;")
}
