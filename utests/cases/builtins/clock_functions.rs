//! The clocks of `cl_khr_kernel_clock`.

use cruller_utests::*;

cases![once: each_clock_advances_with_the_work];

fn each_clock_advances_with_the_work() {
    assert_eq!(ok(session().device.value::<u64>(CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR)), 0b111);
    let readings = |scope| kernel("clock_functions", scope).map::<[u64; 4]>((48, 24), &[&Buffer::new(&[0u32])]);
    for scope in ["device", "work_group", "sub_group"] {
        for [before, amid, after, _] in readings(scope) {
            assert!(before < amid && amid < after, "{scope}: {before}, {amid}, {after}");
        }
    }
    let (first, second) = (readings("device"), readings("device"));
    assert!(first.iter().map(|times| times[2]).max() <= second.iter().map(|times| times[0]).min());
}
