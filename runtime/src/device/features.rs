//! The extensions and optional features that devices have, and their versions.
//!
//! Every device has each name in these lists, unless it is in `CPU_ONLY`.

use opencl_sys::{cl_version, make_version};

/// The version of OpenCL that the platform and its devices have.
pub const NUMERIC_VERSION: cl_version = make_version(3, 1, 0);

/// Those that kernels can see as macros.
const LANGUAGE_EXTENSIONS: &[&str] = &[
    "cl_khr_byte_addressable_store",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_3d_image_writes",
    "cl_khr_image2d_from_buffer",
    "cl_khr_extended_bit_ops",
    "cl_khr_integer_dot_product",
    "cl_khr_kernel_clock",
    "cl_khr_subgroups",
    "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_clustered_reduce",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_non_uniform_arithmetic",
    "cl_khr_subgroup_non_uniform_vote",
    "cl_khr_subgroup_rotate",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
    "cl_ext_float_atomics",
    "cl_arm_printf",
    "cl_intel_required_subgroup_size",
    "cl_intel_subgroups",
    "cl_intel_subgroups_short",
];

/// Those that only add to the host's API.
const PLATFORM_EXTENSIONS: &[&str] = &[
    "cl_khr_icd",
    "cl_khr_create_command_queue",
    "cl_khr_command_buffer",
    "cl_khr_command_buffer_mutable_dispatch",
    "cl_khr_device_uuid",
    "cl_khr_extended_versioning",
    "cl_khr_il_program",
    "cl_khr_expect_assume",
    "cl_khr_spirv_linkonce_odr",
    "cl_khr_spirv_no_integer_wrap_decoration",
    "cl_khr_spirv_queries",
    "cl_khr_suggested_local_work_size",
    "cl_ext_buffer_device_address",
    "cl_intel_unified_shared_memory",
];

/// OpenCL C 3.0's feature macros.
const C_FEATURES: &[&str] = &[
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_ext_fp16_global_atomic_add",
    "__opencl_c_ext_fp16_global_atomic_load_store",
    "__opencl_c_ext_fp16_global_atomic_min_max",
    "__opencl_c_ext_fp16_local_atomic_add",
    "__opencl_c_ext_fp16_local_atomic_load_store",
    "__opencl_c_ext_fp16_local_atomic_min_max",
    "__opencl_c_ext_fp32_global_atomic_add",
    "__opencl_c_ext_fp32_global_atomic_min_max",
    "__opencl_c_ext_fp32_local_atomic_add",
    "__opencl_c_ext_fp32_local_atomic_min_max",
    "__opencl_c_ext_fp64_global_atomic_add",
    "__opencl_c_ext_fp64_global_atomic_min_max",
    "__opencl_c_ext_fp64_local_atomic_add",
    "__opencl_c_ext_fp64_local_atomic_min_max",
    "__opencl_c_fp16",
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit_packed",
    "__opencl_c_kernel_clock_scope_device",
    "__opencl_c_kernel_clock_scope_sub_group",
    "__opencl_c_kernel_clock_scope_work_group",
    PIPES,
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
];

const PIPES: &str = "__opencl_c_pipes";

pub const MAX_GLOBAL_VARIABLE_SIZE: usize = 64 << 20;

/// The names above that a GPU lacks.
const CPU_ONLY: &[&str] = &[PIPES];

/// The extensions whose version is not 1.0.0, and the features whose version is not 3.0.0.
const VERSIONS: &[(&str, cl_version)] = &[
    ("cl_khr_command_buffer", make_version(0, 9, 8)),
    ("cl_khr_command_buffer_mutable_dispatch", make_version(0, 9, 5)),
    ("cl_ext_buffer_device_address", make_version(1, 0, 2)),
    ("cl_intel_unified_shared_memory", make_version(1, 1, 0)),
    ("cl_khr_integer_dot_product", make_version(2, 0, 0)),
];

/// The share of the lists that a device has.
#[derive(Clone, Copy)]
pub struct Features {
    lacking: &'static [&'static str],
}

impl Features {
    pub const CPU: Self = Self { lacking: &[] };
    pub const GPU: Self = Self { lacking: CPU_ONLY };
    /// What every device has. The loader asks for this, so it must not depend on a search for GPUs.
    pub const PLATFORM: Self = Self::GPU;

    pub fn extensions(self) -> impl Iterator<Item = (&'static str, cl_version)> {
        self.among(PLATFORM_EXTENSIONS, make_version(1, 0, 0)).chain(self.language_extensions())
    }

    pub fn language_extensions(self) -> impl Iterator<Item = (&'static str, cl_version)> {
        self.among(LANGUAGE_EXTENSIONS, make_version(1, 0, 0))
    }

    pub fn c_features(self) -> impl Iterator<Item = (&'static str, cl_version)> {
        self.among(C_FEATURES, make_version(3, 0, 0))
    }

    pub fn has_pipes(self) -> bool {
        !self.lacking.contains(&PIPES)
    }

    fn among(self, names: &'static [&str], usual: cl_version) -> impl Iterator<Item = (&'static str, cl_version)> {
        let version = move |name| VERSIONS.iter().find(|row| row.0 == name).map_or(usual, |row| row.1);
        names.iter().filter(move |name| !self.lacking.contains(name)).map(move |&name| (name, version(name)))
    }
}
