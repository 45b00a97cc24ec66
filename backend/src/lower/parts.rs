//! The Gen types that an LLVM type is held in.

use cruller_llvm::ir::{self, TypeKind};
use smallvec::SmallVec;

use super::Result;
use super::int::limb_type;
use crate::Error;
use crate::gen_ir::{Space, Type};
use crate::limits::VALUE_PARTS;
use crate::llvm_passes::spaces;

/// A part's type, and how many of its low bits count.
pub type Field = (Type, u32);
pub type Fields = SmallVec<[Field; 4]>;

/// The Gen type that holds the whole of an LLVM scalar, with no bit to spare.
pub fn scalar(ty: ir::Type) -> Option<Type> {
    match ty.kind() {
        TypeKind::Int(bits) => Type::int(bits),
        TypeKind::Float(bits) => [Type::F16, Type::F32, Type::F64].into_iter().find(|ty| ty.bits() == bits),
        TypeKind::Pointer(_) => spaces::declared(ty).map(Type::Ptr),
        TypeKind::Target(name) => match name.to_bytes() {
            b"spirv.Image" => Some(Type::Ptr(Space::Constant)),
            b"spirv.Sampler" => Some(Type::I32),
            b"spirv.Pipe" => Some(Type::Ptr(Space::Global)),
            b"spirv.Event" | b"spirv.ReserveId" => Some(Type::I64),
            _ => None,
        },
        _ => None,
    }
}

pub fn fields(ty: ir::Type) -> Result<Fields> {
    let mut fields = Fields::new();
    append(ty, &mut fields)?;
    Ok(fields)
}

pub fn types(ty: ir::Type) -> Result<SmallVec<[Type; 4]>> {
    Ok(fields(ty)?.into_iter().map(|(ty, _)| ty).collect())
}

/// The width of a scalar, or of one lane of a vector.
pub fn lane_bits(ty: ir::Type) -> Result<u32> {
    Ok(fields(ty.lanes().0)?.iter().map(|&(_, bits)| bits).sum())
}

fn append(ty: ir::Type, fields: &mut Fields) -> Result<()> {
    let too_many = || Error::Limit(format!("a value has more than the limit of {VALUE_PARTS} elements"));
    match (scalar(ty), ty.kind(), ty.member_count()) {
        (Some(scalar), ..) => fields.push((scalar, scalar.bits())),
        (_, TypeKind::Void, _) => {}
        (_, TypeKind::Int(bits), _) => {
            fields.extend((0..bits).step_by(64).map(|start| (limb_type(bits), (bits - start).min(64))));
        }
        (.., Some(count)) if count <= VALUE_PARTS => (0..count).try_for_each(|i| append(ty.member(i), fields))?,
        (.., Some(_)) => return Err(too_many()),
        _ => return Err(Error::Unsupported(format!("values of type {ty} are not supported"))),
    }
    if fields.len() as u64 > VALUE_PARTS {
        return Err(too_many());
    }
    Ok(())
}

/// The type to store a variable as: that of all its elements, or else bytes.
pub fn element(ty: ir::Type) -> Type {
    match ty.kind() {
        TypeKind::Vector(member, _) | TypeKind::Array(member, _) => element(member),
        TypeKind::Struct(count) => {
            let mut members = (0..count).map(|index| element(ty.member(index)));
            members.next().filter(|&first| members.all(|other| other == first)).unwrap_or(Type::I8)
        }
        _ => scalar(ty).filter(|&ty| ty != Type::Bool).unwrap_or(Type::I8),
    }
}
