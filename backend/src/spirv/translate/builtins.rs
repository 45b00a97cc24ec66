//! Calls OpenCL C's functions by their mangled names, and LLVM's intrinsics.
//!
//! The names are mangled without substitutions, which the library reads as it does clang's.

use std::fmt::Write;

use super::state::Translator;
use super::value::{Kind, Type, Value, list};
use crate::spirv::{Result, invalid};

/// What a function may do besides giving its result.
#[derive(Clone, Copy, PartialEq)]
pub enum Effects {
    None,
    Any,
}

/// A value, and its type in OpenCL C, mangled.
#[derive(Clone)]
pub struct Argument(pub Value, pub String);

impl Argument {
    pub fn new(value: &Value, is_signed: bool) -> Result<Argument> {
        Ok(Argument(value.clone(), mangle(&value.ty, is_signed)?))
    }

    pub fn signed(value: &Value) -> Result<Argument> {
        Argument::new(value, true)
    }

    pub fn unsigned(value: &Value) -> Result<Argument> {
        Argument::new(value, false)
    }

    pub fn pointer(value: &Value, pointee: &Type) -> Result<Argument> {
        Ok(Argument(value.clone(), format!("PU3AS{}{}", value.ty.space()?, mangle(pointee, true)?)))
    }

    pub fn enumerator(name: &str, number: u64) -> Argument {
        Argument(Value::int(number), counted(name))
    }
}

fn counted(name: &str) -> String {
    format!("{}{name}", name.len())
}

fn mangle(ty: &Type, is_signed: bool) -> Result<String> {
    let either = |signed, unsigned| if is_signed { signed } else { unsigned };
    Ok(String::from(match &ty.kind {
        Kind::Int(8) => either("c", "h"),
        Kind::Int(16) => either("s", "t"),
        Kind::Int(32) => either("i", "j"),
        Kind::Int(64) => either("l", "m"),
        Kind::Float(16) => "Dh",
        Kind::Float(32) => "f",
        Kind::Float(_) => "d",
        Kind::Vector(element, lanes) => return Ok(format!("Dv{lanes}_{}", mangle(element, is_signed)?)),
        Kind::Image(image) => return Ok(counted(&format!("ocl_{}_{}", image.name, image.access))),
        Kind::Handle(name) => return Ok(counted(name)),
        _ => invalid!("an operand cannot have the type {ty}"),
    }))
}

/// A scalar's or a vector's name in OpenCL C.
pub fn type_name(ty: &Type, is_signed: bool) -> Option<String> {
    let sign = if is_signed { "" } else { "u" };
    Some(match &ty.kind {
        Kind::Int(1 | 8) => format!("{sign}char"),
        Kind::Int(16) => format!("{sign}short"),
        Kind::Int(32) => format!("{sign}int"),
        Kind::Int(64) => format!("{sign}long"),
        Kind::Float(_) => ty.to_string(),
        Kind::Vector(element, lanes) => format!("{}{lanes}", type_name(element, is_signed)?),
        _ => return None,
    })
}

/// How a call is written.
#[derive(Clone, Copy)]
pub struct Style<'a> {
    pub effects: Effects,
    /// Fast-math flags.
    pub flags: &'a str,
    pub metadata: &'a str,
}

impl From<Effects> for Style<'_> {
    fn from(effects: Effects) -> Self {
        Style { effects, flags: "", metadata: "" }
    }
}

impl Translator<'_> {
    /// Calls an overload that may touch memory or other work-items.
    pub fn builtin(&mut self, name: &str, result: &Type, arguments: &[Argument]) -> Value {
        self.overload(name, result, arguments, Effects::Any)
    }

    /// Calls an overload that only computes.
    pub fn pure(&mut self, name: &str, result: &Type, arguments: &[Argument]) -> Value {
        self.overload(name, result, arguments, Effects::None)
    }

    pub fn overload<'s>(&mut self, name: &str, result: &Type, all: &[Argument], style: impl Into<Style<'s>>) -> Value {
        let mut symbol = format!("_Z{}{}", counted(name), if all.is_empty() { "v" } else { "" });
        symbol.extend(all.iter().map(|argument| argument.1.as_str()));
        self.call(&symbol, result, &Vec::from_iter(all.iter().map(|argument| argument.0.clone())), style)
    }

    pub fn call<'s>(&mut self, symbol: &str, result: &Type, arguments: &[Value], style: impl Into<Style<'s>>) -> Value {
        let Style { effects, flags, metadata } = style.into();
        if !self.builtins.contains_key(symbol) {
            let types = list(arguments.iter().map(|argument| &argument.ty));
            let purity = if effects == Effects::None { " willreturn memory(none)" } else { "" };
            let declaration = format!("declare spir_func {result} @{symbol}({types}) convergent nounwind{purity}\n");
            self.builtins.insert(symbol.into(), declaration);
        }
        self.emit(result, format_args!("call {flags} spir_func {result} @{symbol}({}){metadata}", list(arguments)))
    }

    /// `types` are those that the intrinsic is overloaded on.
    pub fn intrinsic(&mut self, name: &str, types: &[&Type], result: &Type, arguments: &[Value]) -> Value {
        let mut symbol = format!("llvm.{name}");
        for ty in types {
            let lanes = if ty.is_vector() { format!("v{}", ty.lanes()) } else { String::new() };
            _ = match ty.space() {
                Ok(space) => write!(symbol, ".p{space}"),
                Err(_) => write!(symbol, ".{lanes}{}{}", if ty.is_float() { 'f' } else { 'i' }, ty.bits()),
            };
        }
        let declaration = format!("declare {result} @{symbol}({})\n", list(arguments.iter().map(|value| &value.ty)));
        let value = self.emit(result, format_args!("call {result} @{symbol}({})", list(arguments)));
        self.builtins.entry(symbol).or_insert(declaration);
        value
    }
}
