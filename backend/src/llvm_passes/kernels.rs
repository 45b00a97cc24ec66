//! Finds the kernels, reads their signatures and lays out their pushed constants.
//!
//! Nothing calls a kernel: clang gives its callers a function of their own.
//!
//! A by-value struct becomes a private copy of its pushed bytes. LLVM removes the copy where nothing writes to it.

use std::ffi::CStr;

use cruller_llvm::ir::{self, Layout, Type, TypeKind, Value};
use inkwell::module::Module;

use super::spaces;
use crate::Error;
use crate::diagnostics::BuildError;
use crate::emit::Builder;
use crate::frontend::marks;
use crate::gen_ir::{FuncId, Space};
use crate::limits::{ARGUMENT_BYTES, SUB_GROUP_SIZES};
use crate::unit::{Access, Arg, ArgKind, ImageDescriptor, ImageKind, Kernel};

/// The variable that stands for the pushed constants.
pub const ARGS: &CStr = c"__gen_args";
/// The alignment that the runtime gives the pushed constants.
const ARGS_ALIGN: u32 = 128;

/// Lowering fills in each kernel's function and local memory.
pub fn find(module: &Module) -> Result<Vec<Kernel>, BuildError> {
    let layout = Layout::of(module);
    let pushed = ir::declare_bytes(module, ARGS, ARGUMENT_BYTES, ARGS_ALIGN, spaces::CONSTANT);
    let (mut kernels, uniform_groups) = (Vec::new(), marks::requires_uniform_groups(module));
    for function in ir::defined_functions(module).filter(|function| function.is_kernel()) {
        let kernel = signature(function, layout, uniform_groups).map_err(|error| {
            BuildError::at(function, error.reworded(|cause| format!("kernel '{}' {cause}", function.name())))
        })?;
        let b = Builder::before(module, function.instructions().next().expect("a defined function has an instruction"));
        for (index, (parameter, arg)) in function.parameters().zip(&kernel.args).enumerate() {
            if let Some(ty) = function.by_value_type(index) {
                if spaces::declared(parameter.ty()) != Some(Space::Private) {
                    return Err(BuildError::at(
                        function,
                        Error::Invalid("a by-value argument must be in the private address space".into()),
                    ));
                }
                let (source, align) = (pushed.offset_by(arg.offset.into()), alignment(function, index, ty, layout));
                let copy = b.alloca(ty.into()).aligned(align);
                b.copy_bytes(copy, source.into(), b.i64(arg.size.into()), align);
                parameter.replace_uses(b.value(copy));
            }
        }
        kernels.push(kernel);
    }
    Ok(kernels)
}

/// The error completes a sentence about the kernel.
fn signature(function: Value, layout: Layout, uniform_groups: bool) -> Result<Kernel, Error> {
    if !matches!(function.content_type().result().kind(), TypeKind::Void) {
        return Err(Error::Invalid("must return void".into()));
    }
    let [names, type_names, qualifiers] =
        ["kernel_arg_name", "kernel_arg_type", "kernel_arg_type_qual"].map(|name| function.metadata(name));
    let (mut args, mut end) = (Vec::new(), 0_u64);
    for (index, parameter) in function.parameters().enumerate() {
        let (kind, size, align) = match function.by_value_type(index) {
            Some(ty) => (ArgKind::Value, layout.size(ty), alignment(function, index, ty, layout)),
            None => classify(parameter.ty(), layout).ok_or_else(|| {
                Error::Invalid(format!("cannot take argument {index}, whose type is {}", parameter.ty()))
            })?,
        };
        let offset = end.next_multiple_of(align.into());
        end = offset.saturating_add(size);
        if end > ARGUMENT_BYTES {
            return Err(Error::Limit(format!("has more than the limit of {ARGUMENT_BYTES} bytes of arguments")));
        }
        let text = |list: &[Value]| list.get(index).map(|item| item.metadata_text().into_owned()).unwrap_or_default();
        let qualifiers = text(&qualifiers);
        args.push(Arg {
            kind,
            offset: offset as u32,
            size: size as u32,
            local_align: function.parameter_alignment(index).filter(|_| kind == ArgKind::Local).unwrap_or(1),
            name: text(&names),
            type_name: text(&type_names),
            is_const: qualifiers.contains("const"),
            is_restrict: qualifiers.contains("restrict"),
            is_volatile: qualifiers.contains("volatile"),
        });
    }
    let required_sub_group_size = numbers(function, "intel_reqd_sub_group_size").first().copied();
    if let Some(size) = required_sub_group_size.filter(|size| !SUB_GROUP_SIZES.contains(size)) {
        return Err(Error::Unsupported(format!("requires sub-groups of {size}, but the sizes are 8, 16 and 32")));
    }
    Ok(Kernel {
        name: function.name().into_owned(),
        function: FuncId(0),
        args,
        args_size: end as u32,
        local_size: 0,
        required_group_size: numbers(function, "reqd_work_group_size").try_into().ok(),
        required_sub_group_size,
        uniform_groups,
        flushes_denormals: function
            .string_attribute("denormal-fp-math-f32")
            .is_some_and(|mode| mode.starts_with("preserve-sign")),
        attributes: if marks::is_from_binary(function) { String::new() } else { attributes(function) },
    })
}

fn alignment(function: Value, parameter: usize, ty: Type, layout: Layout) -> u32 {
    function.parameter_alignment(parameter).unwrap_or(1).max(layout.align(ty)).min(ARGS_ALIGN)
}

/// An argument's kind, size and alignment.
fn classify(ty: Type, layout: Layout) -> Option<(ArgKind, u64, u32)> {
    match ty.kind() {
        TypeKind::Pointer(_) => match spaces::declared(ty)? {
            space @ (Space::Global | Space::Constant) => Some((ArgKind::Buffer(space), 8, 8)),
            Space::Local => Some((ArgKind::Local, 8, 8)),
            Space::Private | Space::Generic => None,
        },
        TypeKind::Target(name) if name == c"spirv.Sampler" => Some((ArgKind::Sampler, 4, 4)),
        TypeKind::Target(name) if name == c"spirv.Pipe" => match ty.parameters()[..] {
            [0] => Some((ArgKind::Pipe(Access::ReadOnly), 8, 8)),
            [1] => Some((ArgKind::Pipe(Access::WriteOnly), 8, 8)),
            _ => None,
        },
        TypeKind::Target(name) if name == c"spirv.Image" => {
            Some((image(ty)?, size_of::<ImageDescriptor>() as u64, align_of::<ImageDescriptor>() as u32))
        }
        _ => matches!(ty.lanes().0.kind(), TypeKind::Int(8 | 16 | 32 | 64) | TypeKind::Float(_))
            .then(|| (ArgKind::Value, layout.size(ty), layout.align(ty).min(ARGS_ALIGN))),
    }
}

/// Reads the operands of SPIR-V's `OpTypeImage`. Depth and multi-sample images give `None`.
fn image(ty: Type) -> Option<ArgKind> {
    let [dimensions, 0, arrayed, 0, _, _, access] = ty.parameters()[..] else { return None };
    let kind = match (dimensions, arrayed) {
        (0, 0) => ImageKind::D1,
        (0, 1) => ImageKind::D1Array,
        (1, 0) => ImageKind::D2,
        (1, 1) => ImageKind::D2Array,
        (2, 0) => ImageKind::D3,
        (5, 0) => ImageKind::D1Buffer,
        _ => return None,
    };
    Some(ArgKind::Image(kind, *[Access::ReadOnly, Access::WriteOnly, Access::ReadWrite].get(access as usize)?))
}

fn numbers(function: Value, attribute: &str) -> Vec<u32> {
    function.metadata(attribute).into_iter().filter_map(|value| Some(value.integer()? as u32)).collect()
}

/// The kernel's attributes, as the source would spell them.
fn attributes(function: Value) -> String {
    let sized = ["reqd_work_group_size", "work_group_size_hint", "intel_reqd_sub_group_size"].map(|name| {
        let numbers: Vec<_> = numbers(function, name).iter().map(u32::to_string).collect();
        (!numbers.is_empty()).then(|| format!("{name}({})", numbers.join(",")))
    });
    let hint = type_hint(function).map(|ty| format!("vec_type_hint({ty})"));
    sized.into_iter().chain([hint]).flatten().collect::<Vec<_>>().join(" ")
}

fn type_hint(function: Value) -> Option<String> {
    let [sample, signed] = function.metadata("vec_type_hint")[..] else { return None };
    let (element, lanes) = sample.ty().lanes();
    let sign = if signed.integer() == Some(0) { "u" } else { "" };
    let name = match element.kind() {
        TypeKind::Int(8) => format!("{sign}char"),
        TypeKind::Int(16) => format!("{sign}short"),
        TypeKind::Int(32) => format!("{sign}int"),
        TypeKind::Int(64) => format!("{sign}long"),
        _ => element.to_string(),
    };
    Some(if lanes == 1 { name } else { format!("{name}{lanes}") })
}
