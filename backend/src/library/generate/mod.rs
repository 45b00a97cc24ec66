//! Writes the builtins that are a few LLVM instructions each but have thousands of overloads.
//!
//! A program may declare a builtin's name with any type. Such a function fits no pattern here, and stays undefined.

mod atomic;
mod shuffle;
mod vector_access;

use cruller_builtins::{Param, Signature};
use inkwell::AddressSpace;
use inkwell::basic_block::BasicBlock;
use inkwell::builder::{Builder, BuilderError};
use inkwell::context::ContextRef;
use inkwell::llvm_sys::LLVMCallConv;
use inkwell::module::Module;
use inkwell::types::{BasicMetadataTypeEnum, BasicTypeEnum, FunctionType};
use inkwell::values::{BasicValue, BasicValueEnum, FunctionValue};

pub const SPIR_FUNC: u32 = LLVMCallConv::LLVMSPIRFUNCCallConv as u32;

/// The signature is not one of the family's, or LLVM has no such instruction for its types.
struct Unfit;

impl From<BuilderError> for Unfit {
    fn from(_: BuilderError) -> Self {
        Unfit
    }
}

/// What the function returns.
type Outcome<'c> = Result<Option<BasicValueEnum<'c>>, Unfit>;

/// Writes a function's instructions, given what follows the family's prefix in its name.
type Family = for<'c> fn(&Body<'_, 'c>, &str) -> Outcome<'c>;

const FAMILIES: [(&str, Family); 5] = [
    ("vload", vector_access::load),
    ("vstore", vector_access::store),
    ("atomic_", atomic::build),
    ("atom_", atomic::build),
    ("shuffle", shuffle::build),
];

/// Defines `symbol` in `library`, if it belongs to one of the families.
pub fn define<'c>(library: &Module<'c>, symbol: &str, ty: FunctionType<'c>) {
    let Some(Signature { name, params }) = Signature::parse(symbol) else { return };
    let found = FAMILIES.iter().find_map(|&(prefix, family)| Some((name.strip_prefix(prefix)?, family)));
    let Some((rest, family)) = found else { return };

    let context = library.get_context();
    let function = library.add_function("", ty, None);
    function.set_call_conventions(SPIR_FUNC);
    let body = Body { library, context, builder: context.create_builder(), function, params };
    let unused = match body.write(family, rest) {
        Ok(()) => library.get_function(symbol).inspect(|declaration| declaration.replace_all_uses_with(function)),
        Err(Unfit) => Some(function),
    };
    if let Some(unused) = unused {
        // SAFETY: nothing calls the function, and no handle to it is used again.
        unsafe { unused.delete() };
    }
    if unused != Some(function) {
        function.as_global_value().set_name(symbol);
    }
}

/// A function that is being written.
struct Body<'a, 'c> {
    library: &'a Module<'c>,
    context: ContextRef<'c>,
    builder: Builder<'c>,
    function: FunctionValue<'c>,
    params: Vec<Param<'a>>,
}

impl<'c> Body<'_, 'c> {
    fn write(&self, family: Family, name: &str) -> Result<(), Unfit> {
        let types: Result<Vec<BasicMetadataTypeEnum>, _> =
            self.params.iter().map(|param| self.param_type(param).map(Into::into)).collect();
        require(self.function.get_type().get_param_types() == types?)?;
        self.builder.position_at_end(self.new_block());
        let result = family(self, name)?;
        require(result.map(|value| value.get_type()) == self.function.get_type().get_return_type())?;
        self.builder.build_return(result.as_ref().map(|value| value as &dyn BasicValue))?;
        Ok(())
    }

    /// The argument at an index that `params` has.
    fn arg(&self, index: usize) -> BasicValueEnum<'c> {
        self.function.get_params()[index]
    }

    fn new_block(&self) -> BasicBlock<'c> {
        self.context.append_basic_block(self.function, "")
    }

    fn param_type(&self, param: &Param) -> Result<BasicTypeEnum<'c>, Unfit> {
        match param.space {
            Some(space) => Ok(self.context.ptr_type(AddressSpace::from(u16::from(space))).into()),
            None => self.value_type(param.element, param.lanes.into()),
        }
    }

    fn value_type(&self, element: &str, lanes: u32) -> Result<BasicTypeEnum<'c>, Unfit> {
        let context = self.context;
        let scalar: BasicTypeEnum = match element {
            "c" | "h" => context.i8_type().into(),
            "s" | "t" => context.i16_type().into(),
            "i" | "j" | "memory_order" | "memory_scope" => context.i32_type().into(),
            "l" | "m" => context.i64_type().into(),
            "Dh" => context.f16_type().into(),
            "f" => context.f32_type().into(),
            "d" => context.f64_type().into(),
            _ => return Err(Unfit),
        };
        Ok(match (scalar, lanes) {
            (_, 1) => scalar,
            (BasicTypeEnum::IntType(int), 2 | 3 | 4 | 8 | 16) => int.vec_type(lanes).into(),
            (BasicTypeEnum::FloatType(float), 2 | 3 | 4 | 8 | 16) => float.vec_type(lanes).into(),
            _ => return Err(Unfit),
        })
    }
}

fn require(condition: bool) -> Result<(), Unfit> {
    condition.then_some(()).ok_or(Unfit)
}

/// Whether the parameter is a scalar or vector, rather than a pointer.
fn is_value(param: &Param) -> bool {
    param.space.is_none()
}

fn is_float(param: &Param) -> bool {
    matches!(param.element, "Dh" | "f" | "d")
}
