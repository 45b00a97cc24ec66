//! The `aligned` attribute in each address space. Kernels store whole addresses, as LLVM would fold a remainder.

use super::*;

cases![
    local_variables_are_aligned,
    local_arguments_are_aligned,
    private_variables_are_aligned,
    program_variables_are_aligned
];

/// Each item stores an address for each of `aligns`, and then a sum that shows whether the objects overlap.
#[track_caller]
fn assert_aligned(name: &str, arguments: &[&dyn Arg], aligns: &[u64], sum: impl Fn(u64) -> u64) {
    const ITEMS: usize = 120;
    for group in [1, 40] {
        let out = Buffer::<u64>::zeros(ITEMS * (aligns.len() + 1));
        kernel("alignment", name).run((ITEMS, group), &[&[&out as &dyn Arg, &1u32], arguments].concat());
        for (id, row) in (0..).zip(out.read().chunks(aligns.len() + 1)) {
            assert!(row.iter().zip(aligns).all(|(address, align)| address % align == 0), "item {id}: {row:x?}");
            assert_eq!(row[aligns.len()], sum(id), "item {id}");
        }
    }
}

fn local_variables_are_aligned() {
    assert_aligned("local_variables", &[], &[128, 256, 8192, 1024], |_| 12345);
}

fn local_arguments_are_aligned() {
    assert_aligned("local_arguments", &[&Local(3), &Local(1024), &Local(4), &Local(2)], &[512, 2048], |_| 1234);
}

fn private_variables_are_aligned() {
    assert_aligned("private_variables", &[&[7u32; 128]], &[128, 256, 8192, 512], |id| 3 * id + 7);
}

fn program_variables_are_aligned() {
    assert_aligned("program_variables", &[], &[256, 4096, 65536, 8192], |_| 26);
}
