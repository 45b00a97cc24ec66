//! `cl_ext_buffer_device_address`.

use super::*;

cases![once:
    an_argument_points_into_a_buffer,
    a_kernel_follows_stored_addresses,
    two_addresses_in_one_buffer_overlap,
    misuse_of_device_addresses_is_refused,
];

const ADDRESSED: [cl_mem_properties; 3] = [CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, 1, 0];

struct Addressed {
    buffer: Owned,
    address: u64,
}

impl Addressed {
    fn new(values: &[i32]) -> Self {
        let (properties, size) = (ADDRESSED.as_ptr(), size_of_val(values));
        // SAFETY: the list is terminated, and the values have that size.
        let buffer = unsafe {
            own!(
                clCreateBufferWithProperties(context(), properties, CL_MEM_COPY_HOST_PTR, size, void(values)),
                clReleaseMemObject
            )
        };
        Self { address: address_of(&buffer), buffer }
    }

    fn read<const N: usize>(&self) -> [i32; N] {
        let mut values = [0; N];
        // SAFETY: the read blocks, and the values have that size.
        unsafe { enqueue!(clEnqueueReadBuffer(queue(), self.buffer.raw(), CL_TRUE, 0, 4 * N, void_mut(&mut values))) };
        values
    }
}

fn address_of(buffer: &Owned) -> u64 {
    // SAFETY: the handle is live, and the query gives room for its answer.
    unsafe { info!(u64, clGetMemObjectInfo(buffer.raw(), CL_MEM_DEVICE_ADDRESS_EXT)) }
}

unsafe fn an_argument_points_into_a_buffer() {
    let values = Addressed::new(&[1; 64]);
    assert_eq!(info!([u64], clGetMemObjectInfo(values.buffer.raw(), CL_MEM_PROPERTIES)), ADDRESSED);
    assert_eq!(address_of(&sub_buffer(values.buffer.raw(), 0, 128, 4)), values.address + 128);
    let mut see = build("kernel void run(global ulong *out, global int *p) { *out = (ulong)p; }").kernel("run");
    assert_eq!(see.map::<u64>(1, &[&Handle(values.buffer.raw())]), [values.address]);

    let mut affine = affine(&Handle(null_mut()), 2, 1);
    for skipped in [4, 8] {
        call!(clSetKernelArgDevicePointerEXT(affine.raw(), 0, values.address + skipped));
        affine.run(2, &[]);
    }
    assert_eq!(values.read(), [1, 3, 7, 3, 1]);

    // A kernel may be given any address that it does not follow, even that of a buffer which has gone.
    for address in [0, 12, values.address + 256] {
        call!(clSetKernelArgDevicePointerEXT(see.raw(), 1, address));
        assert_eq!(see.map::<u64>(1, &[]), [address]);
    }
    drop(values.buffer);
    assert_eq!(see.map::<u64>(1, &[]), [values.address + 256]);
}

unsafe fn a_kernel_follows_stored_addresses() {
    let targets = [10, 20].map(|value| Addressed::new(&[value; 3]));
    let addresses = [targets[0].address, targets[1].address + 4];
    let (mut add_through, table) = (kernel("pointers", "add_through"), Buffer::new(&addresses));
    assert_eq!(set_exec_info(&add_through, CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT, &addresses), CL_SUCCESS);
    add_through.run(2, &[&table]);
    assert_eq!(targets.each_ref().map(Addressed::read), [[10, 15, 10], [20, 20, 25]]);

    // The launch keeps them alive, as it does its arguments.
    let (gate, destroyed) = (user_event(), Inbox::<()>::new());
    unsafe extern "C" fn tell(_: cl_mem, sender: *mut c_void) {
        // SAFETY: the sender outlives the buffer.
        unsafe { (*sender.cast::<Sender<()>>()).send(()).unwrap() };
    }
    call!(clSetMemObjectDestructorCallback(targets[0].buffer.raw(), Some(tell), void(&destroyed.0)));
    let done = launch(queue(), &add_through, 2, Some(&gate));
    drop(targets);
    assert!(destroyed.drain().is_empty());
    call!(clSetUserEventStatus(gate.raw(), CL_COMPLETE));
    wait(&done);
    destroyed.next();
}

unsafe fn two_addresses_in_one_buffer_overlap() {
    let (values, mut add_twice) = (Addressed::new(&[1, 2, 3]), kernel("pointers", "add_twice"));
    call!(clSetKernelArgDevicePointerEXT(add_twice.raw(), 1, values.address));
    add_twice.run(3, &[&Handle(values.buffer.raw())]);
    assert_eq!(values.read(), [4, 8, 12]);
}

unsafe fn misuse_of_device_addresses_is_refused() {
    let name = CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT;
    for properties in [[name, 2, 0, 0, 0], [name, 1, name, 1, 0], [name + 9, 1, 0, 0, 0]] {
        create_fails!(
            CL_INVALID_PROPERTY,
            clCreateBufferWithProperties(context(), properties.as_ptr(), 0, 4, null_mut())
        );
    }
    let declined =
        own!(clCreateBufferWithProperties(context(), [name, 0, 0].as_ptr(), 0, 4, null_mut()), clReleaseMemObject);
    for buffer in [declined, new_buffer(0, 4)] {
        let name = CL_MEM_DEVICE_ADDRESS_EXT;
        call_fails!(CL_INVALID_OPERATION, clGetMemObjectInfo(buffer.raw(), name, 0, null_mut(), null_mut()));
    }
    let every_kind = kernel("host", "every_kind");
    (1..7).for_each(|index| {
        call_fails!(CL_INVALID_ARG_INDEX, clSetKernelArgDevicePointerEXT(every_kind.raw(), index, 0))
    });
    call_fails!(CL_INVALID_KERNEL, clSetKernelArgDevicePointerEXT(null_mut(), 0, 0));
    assert_eq!(set_exec_info(&every_kind, CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT, &0u32), CL_INVALID_VALUE);
}
