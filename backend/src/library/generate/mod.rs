//! Writes the builtins that are a few LLVM instructions each but have thousands of overloads.
//!
//! A program may declare a builtin's name with any type. Such a function fits no pattern here, and stays undefined.

mod atomic;
mod shuffle;
mod vector_access;

use cruller_builtins::{Param, Signature};
use inkwell::llvm_sys::LLVMCallConv;
use inkwell::module::Module;
use inkwell::types::FunctionType;

use crate::emit::{Builder, Ty, V};
use crate::gen_ir::Type;

pub const SPIR_FUNC: u32 = LLVMCallConv::LLVMSPIRFUNCCallConv as u32;

/// The signature is not one of the family's.
struct Unfit;

/// What the function returns.
type Outcome = Result<Option<V>, Unfit>;

/// Writes a function's instructions, given what follows the family's prefix in its name.
type Family = fn(&Body, &str) -> Outcome;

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

    let function = library.add_function("", ty, None);
    function.set_call_conventions(SPIR_FUNC);
    let body = Body { builder: Builder::new(library), function: function.into(), params };
    let unused = match body.write(family, rest, ty) {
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
struct Body<'a> {
    builder: Builder<'a>,
    function: V,
    params: Vec<Param<'a>>,
}

impl Body<'_> {
    fn write(&self, family: Family, name: &str, ty: FunctionType) -> Result<(), Unfit> {
        require(ty.count_param_types() as usize == self.params.len())?;
        for (index, param) in self.params.iter().enumerate() {
            require(self.arg(index).ty() == self.param_type(param)?)?;
        }
        self.builder.move_to(self.builder.add_label(self.function));
        let result = family(self, name)?;
        require(result.map(V::ty) == ty.get_return_type().map(Ty::from))?;
        self.builder.ret(result);
        Ok(())
    }

    fn arg(&self, index: usize) -> V {
        assert!(index < self.params.len(), "no argument {index}");
        self.function.param(index)
    }

    fn param_type(&self, param: &Param) -> Result<Ty, Unfit> {
        match param.space {
            Some(space) => Ok(self.builder.pointer_type(space.into())),
            None => self.value_type(param.element, param.lanes.into()),
        }
    }

    fn value_type(&self, element: &str, lanes: u32) -> Result<Ty, Unfit> {
        let scalar = self.builder.ty(match element {
            "c" | "h" => Type::I8,
            "s" | "t" => Type::I16,
            "i" | "j" | "memory_order" | "memory_scope" => Type::I32,
            "l" | "m" => Type::I64,
            "Dh" => Type::F16,
            "f" => Type::F32,
            "d" => Type::F64,
            _ => return Err(Unfit),
        });
        match lanes {
            1 => Ok(scalar),
            2 | 3 | 4 | 8 | 16 => Ok(scalar.vector(lanes)),
            _ => Err(Unfit),
        }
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
