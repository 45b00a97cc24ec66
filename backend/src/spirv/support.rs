//! The versions, capabilities, extensions and instruction sets that a module may declare.

use std::ffi::CStr;

use spirv::Capability::{self, *};
use spirv::{AddressingModel, ExecutionModel, MemoryModel};

use super::read::Outline;
use super::{Result, unsupported};
use crate::frontend::Offer;

/// Major and minor.
pub const VERSIONS: [(u8, u8); 7] = [(1, 0), (1, 1), (1, 2), (1, 3), (1, 4), (1, 5), (1, 6)];

pub(super) const OPENCL_STD: &CStr = c"OpenCL.std";
/// The sets that mean something. Any other whose name starts with `NonSemantic.` may be imported too.
pub const INSTRUCTION_SETS: [&CStr; 4] = [OPENCL_STD, c"OpenCL.DebugInfo.100", c"DebugInfo", c"SPIRV.debug"];

/// The OpenCL extension or feature that a device needs, or nothing; and what a module may then declare.
type Row = (&'static str, &'static [&'static CStr], &'static [Capability]);

const FLOAT_ATOMICS: &str = "cl_ext_float_atomics";

const ROWS: &[Row] = &[
    ("", &[], &[Addresses, Linkage, Kernel, Vector16, Float16Buffer, Int8, Int16, Int64, UniformDecoration]),
    ("", &[c"SPV_KHR_no_integer_wrap_decoration", c"SPV_KHR_linkonce_odr", c"SPV_KHR_non_semantic_info"], &[]),
    ("", &[c"SPV_KHR_relaxed_extended_instruction", c"SPV_EXT_relaxed_printf_string_address_space"], &[]),
    ("", &[c"SPV_KHR_expect_assume"], &[ExpectAssumeKHR]),
    ("", &[c"SPV_KHR_untyped_pointers"], &[UntypedPointersKHR]),
    ("", &[c"SPV_KHR_fma"], &[FMAKHR]),
    ("", &[c"SPV_KHR_float_controls"], &[DenormPreserve, SignedZeroInfNanPreserve, RoundingModeRTE]),
    ("", &[c"SPV_KHR_float_controls2"], &[FloatControls2]),
    ("", &[c"SPV_KHR_bit_instructions"], &[BitInstructions]),
    ("", &[c"SPV_EXT_arithmetic_fence", c"SPV_INTEL_arithmetic_fence"], &[ArithmeticFenceEXT]),
    ("", &[c"SPV_INTEL_long_composites"], &[LongCompositesINTEL]),
    ("", &[c"SPV_INTEL_usm_storage_classes", c"SPV_ALTERA_usm_storage_classes"], &[USMStorageClassesALTERA]),
    (
        "",
        &[c"SPV_INTEL_arbitrary_precision_integers", c"SPV_ALTERA_arbitrary_precision_integers"],
        &[ArbitraryPrecisionIntegersALTERA],
    ),
    ("", &[c"SPV_INTEL_vector_compute"], &[VectorAnyINTEL]),
    ("", &[c"SPV_INTEL_split_barrier"], &[SplitBarrierINTEL]),
    ("", &[c"SPV_INTEL_bfloat16_conversion"], &[BFloat16ConversionINTEL]),
    // These only carry hints.
    ("", &[c"SPV_INTEL_fp_max_error"], &[FPMaxErrorINTEL]),
    ("", &[c"SPV_INTEL_global_variable_host_access"], &[GlobalVariableHostAccessINTEL]),
    ("", &[c"SPV_INTEL_subgroup_buffer_prefetch"], &[SubgroupBufferPrefetchINTEL]),
    ("", &[c"SPV_EXT_optnone", c"SPV_INTEL_optnone"], &[OptNoneEXT]),
    ("", &[c"SPV_INTEL_fp_fast_math_mode"], &[FPFastMathModeINTEL]),
    ("", &[c"SPV_INTEL_unstructured_loop_controls"], &[UnstructuredLoopControlsINTEL]),
    ("", &[c"SPV_INTEL_memory_access_aliasing"], &[MemoryAccessAliasingINTEL]),
    ("", &[c"SPV_INTEL_cache_controls"], &[CacheControlsINTEL]),
    ("", &[c"SPV_INTEL_maximum_registers"], &[RegisterLimitsINTEL]),
    ("", &[c"SPV_INTEL_debug_module"], &[DebugInfoModuleINTEL]),
    ("", &[c"SPV_INTEL_kernel_attributes"], &[KernelAttributesINTEL, FPGAKernelAttributesINTEL]),
    ("", &[c"SPV_INTEL_runtime_aligned"], &[RuntimeAlignedAttributeALTERA]),
    ("", &[c"SPV_INTEL_fpga_buffer_location"], &[FPGABufferLocationALTERA]),
    ("", &[c"SPV_INTEL_fpga_loop_controls"], &[FPGALoopControlsALTERA]),
    ("", &[c"SPV_INTEL_fpga_memory_attributes"], &[FPGAMemoryAttributesALTERA]),
    ("cl_khr_fp16", &[], &[Float16]),
    ("cl_khr_fp64", &[], &[Float64]),
    ("cl_khr_int64_base_atomics", &[], &[Int64Atomics]),
    ("__opencl_c_generic_address_space", &[], &[GenericPointer]),
    ("__opencl_c_images", &[], &[ImageBasic, LiteralSampler, Sampled1D, Image1D, SampledBuffer, ImageBuffer]),
    ("__opencl_c_read_write_images", &[], &[ImageReadWrite]),
    ("__opencl_c_pipes", &[], &[Pipes]),
    ("cl_khr_subgroups", &[], &[Groups, SubgroupDispatch, GroupNonUniform]),
    ("cl_khr_subgroup_non_uniform_vote", &[], &[GroupNonUniformVote]),
    ("cl_khr_subgroup_ballot", &[], &[GroupNonUniformBallot]),
    ("cl_khr_subgroup_non_uniform_arithmetic", &[], &[GroupNonUniformArithmetic]),
    ("cl_khr_subgroup_clustered_reduce", &[], &[GroupNonUniformClustered]),
    ("cl_khr_subgroup_shuffle", &[], &[GroupNonUniformShuffle]),
    ("cl_khr_subgroup_shuffle_relative", &[], &[GroupNonUniformShuffleRelative]),
    ("cl_khr_subgroup_rotate", &[c"SPV_KHR_subgroup_rotate"], &[GroupNonUniformRotateKHR]),
    ("", &[c"SPV_KHR_uniform_group_instructions"], &[GroupUniformArithmeticKHR]),
    (
        "cl_intel_subgroups",
        &[c"SPV_INTEL_subgroups"],
        &[SubgroupShuffleINTEL, SubgroupBufferBlockIOINTEL, SubgroupImageBlockIOINTEL],
    ),
    (
        "cl_khr_integer_dot_product",
        &[c"SPV_KHR_integer_dot_product"],
        &[DotProduct, DotProductInputAll, DotProductInput4x8Bit, DotProductInput4x8BitPacked],
    ),
    ("cl_khr_kernel_clock", &[c"SPV_KHR_shader_clock"], &[ShaderClockKHR]),
    (FLOAT_ATOMICS, &[c"SPV_EXT_shader_atomic_float_add"], &[AtomicFloat32AddEXT, AtomicFloat64AddEXT]),
    (FLOAT_ATOMICS, &[c"SPV_EXT_shader_atomic_float16_add"], &[AtomicFloat16AddEXT]),
    (
        FLOAT_ATOMICS,
        &[c"SPV_EXT_shader_atomic_float_min_max"],
        &[AtomicFloat16MinMaxEXT, AtomicFloat32MinMaxEXT, AtomicFloat64MinMaxEXT],
    ),
];

fn rows(offer: &Offer) -> impl Iterator<Item = &'static Row> {
    let has = |needed| offer.extensions.iter().chain(&offer.features).any(|name| name == needed);
    ROWS.iter().filter(move |(needed, ..)| needed.is_empty() || has(needed))
}

pub fn extensions(offer: &Offer) -> impl Iterator<Item = &'static CStr> {
    rows(offer).flat_map(|row| row.1).copied()
}

pub fn capabilities(offer: &Offer) -> impl Iterator<Item = u32> {
    rows(offer).flat_map(|row| row.2).map(|&capability| capability as u32)
}

/// Refuses a module that declares anything else.
pub(super) fn check(outline: &Outline, offer: &Offer) -> Result<()> {
    let known = Vec::from_iter(capabilities(offer));
    if let Some(&number) = outline.capabilities.iter().find(|number| !known.contains(number)) {
        match Capability::from_u32(number) {
            Some(name) => unsupported!("the device lacks the SPIR-V capability {name:?}"),
            None => unsupported!("the module declares the unknown SPIR-V capability {number}"),
        }
    }
    let known = Vec::from_iter(extensions(offer).map(CStr::to_bytes));
    if let Some(name) = outline.extensions.iter().find(|name| !known.contains(&name.as_bytes())) {
        unsupported!("the device lacks the SPIR-V extension {name:?}");
    }
    let is_known = |name: &String| INSTRUCTION_SETS.iter().any(|set| set.to_bytes() == name.as_bytes());
    if let Some(name) = outline.instruction_sets.values().find(|set| !is_known(set) && !set.starts_with("NonSemantic."))
    {
        unsupported!("the device lacks the SPIR-V instruction set {name:?}");
    }
    if outline.models != Some([AddressingModel::Physical64 as u32, MemoryModel::OpenCL as u32]) {
        unsupported!("the SPIR-V module must have the Physical64 addressing model and the OpenCL memory model");
    }
    if let Some(entry) = outline.entry_points.iter().find(|entry| entry.model != ExecutionModel::Kernel as u32) {
        unsupported!("the SPIR-V entry point '{}' is no kernel", entry.name);
    }
    Ok(())
}
