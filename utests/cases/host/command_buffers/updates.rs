//! Changing recorded launches.

use super::*;

cases![once:
    arguments_change_for_later_replays_alone,
    the_range_changes_and_is_reported,
    arguments_may_be_set_after_finalizing,
    a_bad_update_changes_nothing,
    only_updatable_fields_of_a_mutable_buffer_change,
];

type Config = cl_mutable_dispatch_config_khr;

fn unchanged(command: cl_mutable_command_khr) -> Config {
    // SAFETY: zero is null or 0 in each field.
    Config { command, ..unsafe { std::mem::zeroed() } }
}

fn argument<T>(arg_index: u32, value: &T) -> cl_mutable_dispatch_arg_khr {
    cl_mutable_dispatch_arg_khr { arg_index, arg_size: size_of::<T>(), arg_value: void(value) }
}

fn with_arguments(command: cl_mutable_command_khr, arguments: &[cl_mutable_dispatch_arg_khr]) -> Config {
    Config { num_args: arguments.len() as u32, arg_list: arguments.as_ptr(), ..unchanged(command) }
}

/// # Safety
/// The pointers in each config must be good.
unsafe fn update(commands: &Commands, configs: &[Config]) -> cl_int {
    let kinds = vec![CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR; configs.len()];
    let mut configs = Vec::from_iter(configs.iter().map(|config| void(config).cast_const()));
    // SAFETY: the caller's promise, and both lists have that length.
    unsafe {
        raw!(clUpdateMutableCommandsKHR(commands.raw(), kinds.len() as u32, kinds.as_ptr(), configs.as_mut_ptr()))
    }
}

/// A finalized buffer with one launch of `p[i] = p[i] * 10 + 1`.
fn mutable(buffer: &Buffer<u32>, sizes: impl Sizes) -> (Commands, cl_mutable_command_khr) {
    let commands = Commands::new(CL_COMMAND_BUFFER_MUTABLE_KHR);
    let command = commands.launch(&affine(buffer, 10, 1), sizes);
    commands.finalize();
    (commands, command)
}

unsafe fn arguments_change_for_later_replays_alone() {
    let (first, second, gate) = (Buffer::<u32>::zeros(1), Buffer::<u32>::zeros(1), user_event());
    let (commands, mut kernel) = (Commands::new(CL_COMMAND_BUFFER_MUTABLE_KHR), affine(&first, 10, 1));
    let [one, other] = [(); 2].map(|()| commands.launch(&kernel, 1));
    commands.finalize();
    enqueue!(clEnqueueCommandBufferKHR(0, null_mut(), commands.raw()) after gate);
    // Two configs for one command add up.
    let (handle, two, three) = (second.raw(), [argument(2, &2)], [argument(2, &3)]);
    let moved = [argument(0, &handle)];
    assert_eq!(
        update(&commands, &[with_arguments(other, &moved), with_arguments(one, &two), with_arguments(other, &three)]),
        CL_SUCCESS
    );
    commands.enqueue();
    call!(clSetUserEventStatus(gate.raw(), CL_COMPLETE));
    kernel.run(1, &[]);
    assert_eq!([first.read(), second.read()], [[1121], [3]]);

    let (svm, mut result) = (raw!(clSVMAlloc(context(), 0, 4, 0)), 0u32);
    let pointer = cl_mutable_dispatch_arg_khr { arg_index: 0, arg_size: 0, arg_value: svm };
    let info = cl_mutable_dispatch_exec_info_khr {
        param_name: CL_KERNEL_EXEC_INFO_SVM_PTRS,
        param_value_size: 8,
        param_value: void(&svm),
    };
    let config =
        Config { num_svm_args: 1, arg_svm_list: &pointer, num_exec_infos: 1, exec_info_list: &info, ..unchanged(one) };
    assert_eq!(update(&commands, &[config]), CL_SUCCESS);
    enqueue!(clEnqueueSVMMemFill(queue(), svm, void(&4), 4, 4));
    commands.enqueue();
    enqueue!(clEnqueueSVMMemcpy(queue(), CL_TRUE, void_mut(&mut result), svm, 4));
    assert_eq!((result, first.read()), (42, vec![1121]));
    raw!(clSVMFree(context(), svm));
}

unsafe fn the_range_changes_and_is_reported() {
    let (out, commands) = (Buffer::<u32>::zeros(8), Commands::new(CL_COMMAND_BUFFER_MUTABLE_KHR));
    let source =
        "kernel void run(global uint *out) { out[get_global_id(0)] = 10 * get_global_size(0) + get_local_size(0); }";
    let mut kernel = build_with(source, "-cl-std=CL3.0").kernel("run");
    kernel.set(&[&out]);
    let properties = [CL_MUTABLE_DISPATCH_ASSERTS_KHR, 0, 0];
    let command = commands.try_launch(&kernel, 1, &properties).unwrap();
    commands.finalize();
    let names = [
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR,
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR,
        CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR,
    ];
    let words = |name| info!([usize], clGetMutableCommandInfoKHR(command, name));
    for (config, sizes, expected) in [
        (unchanged(command), [0, 1, 0], [11, 0, 0, 0, 0, 0, 0, 0]),
        (
            Config { global_work_size: &4, local_work_size: &2, work_dim: 1, ..unchanged(command) },
            [0, 4, 2],
            [42, 42, 42, 42, 0, 0, 0, 0],
        ),
        (
            Config { global_work_offset: &3, local_work_size: &4, ..unchanged(command) },
            [3, 4, 4],
            [42, 42, 42, 44, 44, 44, 44, 0],
        ),
    ] {
        assert_eq!(update(&commands, &[config]), CL_SUCCESS);
        commands.enqueue();
        assert_eq!((names.map(words).concat(), out.read()), (sizes.to_vec(), expected.to_vec()));
    }
    assert_eq!(update(&commands, &[Config { local_work_size: &3, ..unchanged(command) }]), CL_INVALID_OPERATION);

    let names =
        [CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR, CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR, CL_MUTABLE_DISPATCH_KERNEL_KHR];
    assert_eq!(names.map(words).concat(), [queue(), commands.raw(), kernel.raw()].map(|handle| handle as usize));
    assert_eq!(words(CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR), properties.map(|word| word as usize));
    let number = |name| info!(u32, clGetMutableCommandInfoKHR(command, name));
    assert_eq!(
        [CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR, CL_MUTABLE_DISPATCH_DIMENSIONS_KHR].map(number),
        [CL_COMMAND_NDRANGE_KERNEL, 1]
    );
    call_fails!(CL_INVALID_VALUE, clGetMutableCommandInfoKHR(command, 0, 0, null_mut(), null_mut()));
    drop(commands);
    call_fails!(
        CL_INVALID_MUTABLE_COMMAND_KHR,
        clGetMutableCommandInfoKHR(command, names[0], 0, null_mut(), null_mut())
    );
}

unsafe fn arguments_may_be_set_after_finalizing() {
    let (commands, unset, buffer) =
        (Commands::new(CL_COMMAND_BUFFER_MUTABLE_KHR), kernel("host", "affine"), Buffer::new(&[4u32]));
    let fixed = [CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR, 0];
    assert_eq!(commands.try_launch(&unset, 1, &fixed), Err(CL_INVALID_KERNEL_ARGS));
    assert_eq!(Commands::new(0).try_launch(&unset, 1, &[]), Err(CL_INVALID_KERNEL_ARGS));
    let (command, handle) = (commands.launch(&unset, 1), buffer.raw());
    commands.finalize();
    for argument in [argument(1, &2), argument(0, &handle), argument(2, &1)] {
        assert_eq!(commands.state(), CL_COMMAND_BUFFER_STATE_FINALIZED_KHR);
        enqueue_fails!(CL_INVALID_OPERATION, clEnqueueCommandBufferKHR(0, null_mut(), commands.raw()));
        assert_eq!(update(&commands, &[with_arguments(command, &[argument])]), CL_SUCCESS);
    }
    commands.enqueue();
    assert_eq!((commands.state(), buffer.read()), (CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR, vec![9]));
}

unsafe fn a_bad_update_changes_nothing() {
    let buffer = Buffer::<u32>::zeros(4);
    let ((commands, command), (_other, foreign)) = (mutable(&buffer, (4, 2)), mutable(&buffer, 4));
    let (same, good) = (unchanged(command), [argument(2, &7)]);
    let bad_info = cl_mutable_dispatch_exec_info_khr { param_name: 0, param_value_size: 0, param_value: null() };
    let (bad_index, bad_size) = ([argument(3, &1)], [argument(1, &1u8)]);
    for (status, config) in [
        (CL_INVALID_MUTABLE_COMMAND_KHR, unchanged(null_mut())),
        (CL_INVALID_MUTABLE_COMMAND_KHR, unchanged(foreign)),
        (CL_INVALID_OPERATION, Config { work_dim: 2, ..same }),
        (CL_INVALID_VALUE, Config { num_args: 1, ..same }),
        (CL_INVALID_VALUE, Config { arg_svm_list: good.as_ptr(), ..same }),
        (CL_INVALID_VALUE, Config { num_exec_infos: 1, exec_info_list: &bad_info, ..same }),
        (CL_INVALID_ARG_INDEX, with_arguments(command, &bad_index)),
        (CL_INVALID_ARG_SIZE, with_arguments(command, &bad_size)),
        (CL_INVALID_ARG_VALUE, Config { num_svm_args: 1, arg_svm_list: good.as_ptr(), ..same }),
        (CL_INVALID_WORK_GROUP_SIZE, Config { local_work_size: &0, ..same }),
        (CL_INVALID_GLOBAL_OFFSET, Config { global_work_offset: &usize::MAX, ..same }),
    ] {
        assert_eq!(update(&commands, &[with_arguments(command, &good), config]), status, "{config:?}");
    }
    let (raw, mut one, mut none) = (commands.raw(), void(&same).cast_const(), null());
    call_fails!(CL_INVALID_VALUE, clUpdateMutableCommandsKHR(raw, 1, &1, &mut one));
    call_fails!(CL_INVALID_VALUE, clUpdateMutableCommandsKHR(raw, 1, &0, &mut none));
    call_fails!(CL_INVALID_VALUE, clUpdateMutableCommandsKHR(raw, 1, null(), &mut one));
    call_fails!(CL_INVALID_VALUE, clUpdateMutableCommandsKHR(raw, 0, null(), &mut one));
    call_fails!(CL_INVALID_COMMAND_BUFFER_KHR, clUpdateMutableCommandsKHR(null_mut(), 1, &0, &mut one));
    commands.enqueue();
    assert_eq!(buffer.read(), [1; 4]);
}

unsafe fn only_updatable_fields_of_a_mutable_buffer_change() {
    let buffer = Buffer::<u32>::zeros(4);
    let (kernel, commands, fixed) =
        (affine(&buffer, 1, 1), Commands::new(CL_COMMAND_BUFFER_MUTABLE_KHR), Commands::new(0));
    let all = info!(u64, clGetDeviceInfo(device(), CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR));
    let only = |field: u64| commands.try_launch(&kernel, 2, &[CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR, field, 0]);
    assert_eq!((all, only(32)), (31, Err(CL_INVALID_VALUE)));
    let (each, in_fixed) = ([1, 2, 4, 8, 16].map(|field| only(field).unwrap()), fixed.launch(&kernel, 2));
    assert_eq!(update(&commands, &[unchanged(each[0])]), CL_INVALID_OPERATION);
    [&commands, &fixed].into_iter().for_each(Commands::finalize);
    assert_eq!(update(&fixed, &[unchanged(in_fixed)]), CL_INVALID_OPERATION);

    let term = [argument(2, &7)];
    let info = cl_mutable_dispatch_exec_info_khr {
        param_name: CL_KERNEL_EXEC_INFO_SVM_PTRS,
        param_value_size: 0,
        param_value: null(),
    };
    for (allowed, command) in each.into_iter().enumerate() {
        let same = unchanged(command);
        let configs = [
            Config { global_work_offset: &1, ..same },
            Config { global_work_size: &1, ..same },
            Config { local_work_size: &1, ..same },
            with_arguments(command, &term),
            Config { num_exec_infos: 1, exec_info_list: &info, ..same },
        ];
        let expected = (0..5).map(|field| if field == allowed { CL_SUCCESS } else { CL_INVALID_OPERATION });
        assert_same(configs.map(|config| update(&commands, &[config])), expected);
    }

    let no_more_groups = CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR;
    // `opencl-sys` has a wrong value for `CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR`.
    let (asserting, plain) = (Commands::on(queue(), &[0x12B7, no_more_groups, 0]), Commands::new(0));
    assert_eq!(asserting.try_launch(&kernel, 4, &[]), Err(CL_INVALID_VALUE));
    assert_eq!(
        plain.try_launch(&kernel, 4, &[CL_MUTABLE_DISPATCH_ASSERTS_KHR, no_more_groups, 0]),
        Err(CL_INVALID_VALUE)
    );
    asserting.launch(&kernel, (4, 2));
}
