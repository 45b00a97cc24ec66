//! Defines C's math functions with OpenCL's. clang's `__builtin_*` forms become LLVM intrinsics, `frem` instructions or
//! calls of the C library, and no target has those.

use cruller_llvm::ir::{self, Opcode, TypeKind, Value};
use inkwell::module::Module;
use inkwell::types::{BasicTypeEnum, FunctionType};

use super::generate::SPIR_FUNC;
use super::resolve::{mangle, resolve};
use crate::emit::{Builder, Ty, V};
use crate::gen_ir::Predicate;

/// The prefix of the functions to define. C's name for the `double` form follows, then a dot and a unique suffix.
const CLAIMED: &str = "__c_math.";

/// Functions that C and OpenCL C call by one name.
const SHARED: &str = "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp10 exp2 expm1 fdim fmod \
    frexp hypot ilogb ldexp lgamma log log10 log1p log2 logb modf nextafter pow remainder remquo sin sinh tan tanh \
    tgamma";
/// Further functions with one name in both languages. Lowering handles their LLVM intrinsics itself.
const SHARED_AND_LOWERED: &str = "ceil copysign fabs floor fma fmax fmin rint round sqrt trunc";
const RENAMED: [(&str, &str); 7] = [
    ("powi", "pown"),
    ("scalbn", "ldexp"),
    ("scalbln", "ldexp"),
    ("lrint", "rint"),
    ("llrint", "rint"),
    ("lround", "round"),
    ("llround", "round"),
];
/// Intrinsics that give the results of two functions.
const PAIRS: [(&str, [&str; 2]); 2] = [("sincos", ["sin", "cos"]), ("sincospi", ["sinpi", "cospi"])];

/// Turns the module's uses of C's math into calls of functions that `define` can write.
pub fn claim(module: &Module) {
    let instructions = ir::defined_functions(module).flat_map(Value::instructions);
    for remainder in Vec::from_iter(instructions.filter(|value| value.is(Opcode::LLVMFRem))) {
        let ty = remainder.ty();
        if matches!(ty.lanes().0.kind(), TypeKind::Float(_)) {
            let fmod = ir::declare(module, &format!("{CLAIMED}fmod.{ty}"), &[ty, ty], ty);
            // Later calls take the convention from the declaration.
            if fmod.users().next().is_none() {
                fmod.set_calling_convention(SPIR_FUNC);
            }
            let b = Builder::before(module, remainder);
            remainder.replace_uses(b.value(b.call(fmod.into(), &Vec::from_iter(remainder.operands().map(V::from)))));
            remainder.erase();
        }
    }
    for function in ir::functions(module).filter(|function| !function.is_defined() && has_plain_types(*function)) {
        let own = function.name().into_owned();
        let Some((name, typed)) = c_name(&own, function).zip(module.get_function(&own)) else { continue };
        if plan(name, typed.get_type()).is_some() {
            function.rename(&format!("{CLAIMED}{name}.{own}"));
            function.set_calling_convention(SPIR_FUNC);
        }
    }
}

/// Inkwell panics on images and their like.
fn has_plain_types(function: Value) -> bool {
    let mut types = function.parameters().map(Value::ty).chain([function.content_type().result()]);
    types.all(|ty| !matches!(ty.kind(), TypeKind::Target(_) | TypeKind::Other))
}

/// The symbol without the marks of its type.
fn c_name<'a>(symbol: &'a str, function: Value) -> Option<&'a str> {
    match (symbol.strip_prefix("llvm."), function.parameters().next()?.ty().kind()) {
        (Some(intrinsic), _) => intrinsic.split('.').next().filter(|name| !is_listed(SHARED_AND_LOWERED, name)),
        (None, TypeKind::Float(64)) => Some(symbol),
        (None, TypeKind::Float(32)) => symbol.strip_suffix('f'),
        (None, TypeKind::Float(16)) => symbol.strip_suffix("f16"),
        _ => None,
    }
}

/// Defines `symbol` in `library`, if `claim` has named it.
pub fn define<'c>(library: &Module<'c>, symbol: &str, ty: FunctionType<'c>) {
    let name = symbol.strip_prefix(CLAIMED).and_then(|rest| rest.split('.').next());
    let Some(plan) = name.and_then(|name| plan(name, ty)) else { return };
    let returned = ty.get_return_type().expect("a plan has a result");
    let (b, function) = (Builder::new(library), V::from(library.add_function(symbol, ty, None)));
    b.move_to(b.add_label(function.with_convention(SPIR_FUNC)));

    let mut arguments = Vec::from_iter((0..ty.count_param_types() as usize).map(|index| function.param(index)));
    if plan.clamps_exponent {
        arguments[1] = clamp_exponent(&b, arguments[1]);
    }
    let second = plan.stored.map(|ty| (Ty::from(ty), b.alloca(ty.into())));
    arguments.extend(second.map(|(_, place)| place));
    let params = Vec::from_iter(arguments.iter().map(|argument| argument.ty()));
    let declare = |symbol| b.declare(symbol, &params, plan.result.into()).with_convention(SPIR_FUNC);
    let mut results = Vec::from_iter(plan.builtins.iter().map(|symbol| b.call(declare(symbol), &arguments)));
    results.extend(second.map(|(ty, place)| b.load(ty, place)));
    b.ret(Some(match returned {
        BasicTypeEnum::StructType(_) => {
            (0..).zip(results).fold(Ty::from(returned).poison(), |all, (index, one)| b.with_field(all, one, index))
        }
        integer if integer != plan.result => b.float_to_signed(results[0], integer.into()),
        _ => results[0],
    }));
}

/// A `long` as an `int`, within bounds that are past every exponent.
fn clamp_exponent(b: &Builder, mut long: V) -> V {
    for (beyond, bound) in [(Predicate::SLt, i16::MIN), (Predicate::SGt, i16::MAX)] {
        let bound = b.i64(bound.into());
        long = b.select(b.compare(beyond, long, bound), bound, long);
    }
    b.trunc(long, b.int_type(32))
}

/// How to compute one of C's functions.
struct Plan<'c> {
    /// The symbols to call, each with all arguments.
    builtins: Vec<String>,
    /// What each returns.
    result: BasicTypeEnum<'c>,
    /// A second result, which the builtin stores through one more argument.
    stored: Option<BasicTypeEnum<'c>>,
    /// Whether the second argument is a `long`, where the builtin takes an `int`.
    clamps_exponent: bool,
}

/// `None` for another function, and for one of these names with a type that is not C's.
fn plan<'c>(name: &str, ty: FunctionType<'c>) -> Option<Plan<'c>> {
    let params: Vec<BasicTypeEnum> =
        ty.get_param_types().into_iter().map(|ty| ty.try_into().ok()).collect::<Option<_>>()?;
    let (&real, returned) = (params.first()?, ty.get_return_type()?);
    let renamed = RENAMED.iter().find(|&&(own, _)| own == name).map(|&(_, builtin)| builtin);
    let shared = Some(name).filter(|name| is_listed(SHARED, name) || is_listed(SHARED_AND_LOWERED, name));
    let pair = PAIRS.iter().find(|&&(own, _)| own == name).map(|(_, pair)| pair.to_vec());
    let names = pair.or(renamed.or(shared).map(|name| vec![name]))?;

    let result = if name == "ilogb" { ty.get_context().i32_type().into() } else { real };
    let fields = if let BasicTypeEnum::StructType(pair) = returned { pair.get_field_types() } else { vec![returned] };
    let stored = match (names.len(), &fields[..]) {
        (1, &[first, second]) if first == result => Some(second),
        (count, fields) if fields == vec![result; count] && (count == 2) == returned.is_struct_type() => None,
        (1, [BasicTypeEnum::IntType(_)]) if name.starts_with('l') && renamed.is_some() && real.is_float_type() => None,
        _ => return None,
    };
    let clamps_exponent = name == "scalbln" && params.get(1).and_then(|&ty| code(ty)).is_some_and(|code| code == "l");
    let mut codes = String::new();
    for (index, &param) in params.iter().enumerate() {
        codes += &match param {
            _ if clamps_exponent && index == 1 => "i".into(),
            BasicTypeEnum::PointerType(pointer) => {
                let space = (0..=4).find(|&space| pointer.get_address_space() == space.into())?;
                format!("PU3AS{space}{}", if name == "modf" { code(real)? } else { "i".into() })
            }
            _ => code(param)?,
        };
    }
    if let Some(stored) = stored {
        codes += &format!("P{}", code(stored)?);
    }
    let builtins = Vec::from_iter(names.iter().map(|name| mangle(name, &codes)));
    builtins.iter().all(|symbol| resolve(symbol).is_some()).then_some(Plan {
        builtins,
        result,
        stored,
        clamps_exponent,
    })
}

fn is_listed(list: &str, name: &str) -> bool {
    list.split(' ').any(|own| own == name)
}

/// The mangled form of a floating-point type, a signed integer type or a vector of those.
fn code(ty: BasicTypeEnum) -> Option<String> {
    let scalar = match ty {
        BasicTypeEnum::VectorType(vector) => {
            return Some(format!("Dv{}_{}", vector.get_size(), code(vector.get_element_type())?));
        }
        BasicTypeEnum::FloatType(float) => {
            let context = float.get_context();
            let codes = [(context.f16_type(), "Dh"), (context.f32_type(), "f"), (context.f64_type(), "d")];
            codes.into_iter().find(|&(own, _)| own == float)?.1
        }
        BasicTypeEnum::IntType(int) if int.get_bit_width() == 32 => "i",
        BasicTypeEnum::IntType(int) if int.get_bit_width() == 64 => "l",
        _ => return None,
    };
    Some(scalar.into())
}
