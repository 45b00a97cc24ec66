//! `CRULLER_CHECK` with each kind of memory and of program.

use super::*;

cases![once:
    a_bad_access_is_not_made,
    sub_buffers_and_read_only_buffers_are_checked,
    arguments_that_overlap_can_race,
    images_are_checked,
    program_variables_are_checked,
    svm_and_usm_are_checked,
    host_pointers_are_followed_where_memory_is_mapped,
    host_pointers_may_start_beside_their_memory,
    pipes_are_checked,
    binaries_hold_no_checks_and_get_them,
    a_recorded_launch_is_checked,
    shadow_memory_is_for_written_buffers_alone,
];

const FILE: &str = "checks/objects";

fn a_bad_access_is_not_made() {
    let run = || {
        let (to, from) = (Buffer::guarded(&[9; 3], Guard::After), Buffer::guarded(&[5, 6], Guard::After));
        kernel(FILE, "copy").run(4, &[&to, &from, &0]);
        assert_same(to.read(), [6, 7, 1]);
    };
    assert_finds(run, &["is outside 'from' (global, 8 bytes)", "offset 12 is outside 'to' (global, 12 bytes)"]);
}

fn sub_buffers_and_read_only_buffers_are_checked() {
    let run = || {
        let (whole, fixed) = (Buffer::<i32>::zeros(256), new_buffer(CL_MEM_READ_ONLY, 4));
        let part = sub_buffer(whole.raw(), 0, 512, 16);
        kernel(FILE, "copy").run(1, &[&Handle(fixed.raw()), &Handle(part.raw()), &-1]);
    };
    assert_finds(
        run,
        &["offset -4 is outside 'from' (global, 16 bytes)", "'to' (global, 4 bytes), which is read-only"],
    );
    let null = || kernel(FILE, "copy").run(1, &[&Buffer::new(&[0]), &Handle(null_mut()), &2]);
    assert_finds(null, &["through 'from', a null pointer, at offset 8"]);
}

fn arguments_that_overlap_can_race() {
    cpu_only("a GPU checks only bounds");
    fn run(shift: i32) {
        let whole = Buffer::<i32>::zeros(64);
        let part = sub_buffer(whole.raw(), 0, 128, 64);
        kernel(FILE, "copy").run(2, &[&Handle(part.raw()), &whole, &shift]);
    }
    assert_finds(|| [0, 32, 34].into_iter().for_each(run), &[]);
    assert_finds(
        || run(33),
        &["race: program.cl:6:11: write of 'to' (global, 64 bytes) at offset 4 races with a read"],
    );
}

fn images_are_checked() {
    let run = || {
        let new =
            |kind, size: [usize; 3]| Image::new(kind, (CL_R, CL_SIGNED_INT32), size, &vec![0; size.iter().product()]);
        let plane = new(CL_MEM_OBJECT_IMAGE2D, [3, 2, 1]);
        let (rows, cube) = (new(CL_MEM_OBJECT_IMAGE1D_ARRAY, [2, 3, 1]), new(CL_MEM_OBJECT_IMAGE3D, [2, 2, 3]));
        [3, 4].into_iter().for_each(|items| kernel(FILE, "paint").run(items, &[&plane, &rows, &cube]));
    };
    let expected = [
        "read at (0, 1, 3) is outside the image 'cube' (2 x 2 x 3 pixels)",
        "write at (3, 1) is outside the image 'plane' (3 x 2 pixels)",
        "write at (1, 3) is outside the image 'rows' (2 x 3 pixels)",
    ];
    assert_finds(run, &expected);
}

fn program_variables_are_checked() {
    assert_finds(
        || [4, 5].into_iter().for_each(|items| kernel(FILE, "count").run(items, &[&5])),
        &["outside 'counts'"],
    );
    if on_cpu() {
        assert_finds(|| kernel(FILE, "count").run(4, &[&3]), &["of 'counts' (global, 16 bytes) at offset 0 races"]);
    }
}

/// Runs `through` on a pointer that it finds in memory.
fn add_through(address: usize, index: i32, items: usize) {
    kernel(FILE, "through").run(items, &[&Buffer::new(&[address as u64]), &index]);
}

fn svm_and_usm_are_checked() {
    // SAFETY: the kernels are given live allocations, and make no access outside them.
    let run = || unsafe {
        let (svm, usm) =
            (raw!(clSVMAlloc(context(), 0, 40, 0)), create!(clDeviceMemAllocINTEL(context(), device(), null(), 24, 0)));
        let mut copy = kernel(FILE, "copy");
        call!(clSetKernelArgSVMPointer(copy.raw(), 0, svm.byte_add(32)));
        call!(clSetKernelArgMemPointerINTEL(copy.raw(), 1, usm.byte_add(8)));
        call!(clSetKernelArg(copy.raw(), 2, 4, void(&-2)));
        [2, 3].into_iter().for_each(|items| copy.run(items, &[]));
        [-1, 0].into_iter().for_each(|index| add_through(usm.addr() + 24, index, 1));
        add_through(svm.addr(), 0, 2);
    };
    let expected = [
        "offset 40 is outside 'to' (global, 40 bytes)",
        "offset 24 is outside an allocation (global, 24 bytes)",
        "of an allocation at offset 0 races",
    ];
    assert_finds(run, &expected[..if on_cpu() { 3 } else { 2 }]);
}

fn host_pointers_are_followed_where_memory_is_mapped() {
    cpu_only("only the CPU has system SVM");
    let run = || {
        let mut pages = Pages::reserve(2 * Pages::SIZE);
        let open = pages.open(0..1);
        add_through(open.as_mut_ptr().expose_provenance(), 1, 1);
        assert_eq!(open[4], 1);
        add_through(open.as_mut_ptr().addr(), (Pages::SIZE / 4) as i32, 1);
    };
    assert_finds(run, &["is outside the host's memory"]);
}

fn host_pointers_may_start_beside_their_memory() {
    cpu_only("only the CPU has system SVM");
    /// Reaches an element of an arena's only open page, from a pointer at this distance in bytes from that page.
    fn reach(distance: isize, element: isize) -> [i32; 2] {
        let mut pages = Pages::reserve(4 * Pages::SIZE);
        let open: &mut [i32] = bytemuck::cast_slice_mut(pages.open(2..3));
        let (pointer, index) = (open.as_mut_ptr().wrapping_byte_offset(distance), (element - distance / 4) as i32);
        add_through(pointer.expose_provenance(), index, 1);
        let (mut copy, to) = (kernel(FILE, "copy"), Buffer::new(&[0]));
        // SAFETY: the checks are on, so the kernel touches nothing but the open page.
        unsafe {
            call!(clSetKernelArgSVMPointer(copy.raw(), 1, pointer.cast()));
            call!(clSetKernelArg(copy.raw(), 2, 4, void(&index)));
        }
        copy.run(1, &[&to]);
        [open[0], to.read()[0]]
    }
    const PAGE: isize = Pages::SIZE as isize;
    assert_finds(|| [-2 * PAGE, PAGE].into_iter().for_each(|distance| assert_eq!(reach(distance, 0), [1, 2])), &[]);
    assert_finds(|| assert_eq!(reach(-2 * PAGE, -1), [0, 1]), &["offset -4 is outside the host's memory"; 2]);
}

fn pipes_are_checked() {
    cpu_only("only the CPU has pipes");
    fn run(sent: usize, received: usize) {
        // SAFETY: the context is live, and the call is given no host memory.
        let pipe = unsafe { own!(clCreatePipe(context(), 0, 4, 64, null()), clReleaseMemObject) };
        kernel(FILE, "send").run(sent, &[&Buffer::new(&[7; 8]), &Handle(pipe.raw())]);
        assert_eq!(kernel(FILE, "receive").map::<i32>(received, &[&Handle(pipe.raw())])[0], 7);
    }
    assert_finds(|| run(8, 8), &[]);
    assert_finds(|| run(9, 10), &["offset 32 is outside 'from'", "read of 'value' (private, 4 bytes)"]);
}

fn binaries_hold_no_checks_and_get_them() {
    const SOURCE: &str = "kernel void run(volatile global int *p) { p[2] = 1; p[0] = p[2]; }";
    fn path() -> std::ffi::OsString {
        std::env::var_os("UTESTS_BINARY").unwrap()
    }
    let folder = scratch_dir();
    let child = |function| Child::new(function).env("UTESTS_BINARY", folder.path().join("program"));
    let save = || std::fs::write(path(), build(SOURCE).binary()).unwrap();
    let overrun = || {
        let whole = Buffer::<i32>::zeros(3);
        let part = sub_buffer(whole.raw(), 0, 0, 8);
        Program::from_binary(&std::fs::read(path()).unwrap()).kernel("run").run(1, &[&Handle(part.raw())]);
        assert_eq!(whole.read()[0] == 1, std::env::var("CRULLER_CHECK").unwrap() == "0");
    };
    child(save).findings("1");
    assert_eq!(child(overrun).findings("0"), [""; 0]);
    child(save).findings("0");
    let expected = "bounds: program.cl:1:48: write of 4 bytes at offset 8 is outside 'p' (global, 8 bytes)";
    assert_eq!(child(overrun).findings("1"), [expected]);
}

fn a_recorded_launch_is_checked() {
    let exit = Child::new(|| {
        let (commands, values) = (super::command_buffers::Commands::new(0), Buffer::new(&[1_u32; 2]));
        commands.launch(&affine(&values, 2, 1), 5);
        commands.finalize();
        (0..3).for_each(|_| wait(&commands.enqueue()));
        assert_same(values.read(), [15; 2]);
    });
    let text = exit.env("CRULLER_CHECK", "1").run().stderr;
    assert_eq!(text.matches("cruller: bounds: ").count(), 1, "{text}");
    assert_contains(&text, "6 times in this launch");
    assert_contains(&text, "18 times in 3 launches");
}

fn shadow_memory_is_for_written_buffers_alone() {
    cpu_only("a GPU has no shadow memory");
    let run = || {
        const ITEMS: usize = 8 << 20;
        let source =
            "kernel void run(global char *to, global long *from) { to[get_global_id(0)] = from[get_global_id(0)]; }";
        let (mut narrow, to, from) = (build(source).kernel("run"), Buffer::new(&[1_u8; 8]), Buffer::new(&[1_u64; 8]));
        narrow.run(8, &[&to, &from]);
        let (to, from) = (Buffer::new(&vec![1_u8; ITEMS]), Buffer::new(&vec![1_u64; ITEMS]));
        // This resets the peak.
        std::fs::write("/proc/self/clear_refs", "5").unwrap();
        let before = memory_kib("VmRSS");
        narrow.run(ITEMS, &[&to, &from]);
        let bytes_for_each = (memory_kib("VmHWM") - before) as usize * 1024 / ITEMS;
        assert!((7..12).contains(&bytes_for_each), "{bytes_for_each} bytes for each that is written");
    };
    assert_finds(run, &[]);
}
