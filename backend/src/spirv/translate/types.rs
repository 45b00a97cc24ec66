//! Translates the instructions that declare types.

use std::fmt::Write;
use std::rc::Rc;

use spirv::{AccessQualifier, Decoration, Dim, Op, StorageClass};

use super::state::Translator;
use super::value::{CONSTANT, Description, GENERIC, GLOBAL, Image, Kind, LOCAL, PRIVATE, Type, list};
use crate::Error;
use crate::limits::{SPIRV_DEPTH, SPIRV_TYPE_BYTES};
use crate::spirv::read::{Id, Instruction};
use crate::spirv::{Result, invalid, unsupported};

const MOST_LANES: u32 = 64;
const MOST_BITS: u32 = 4096;

pub fn sampler() -> Type {
    Type::simple(Kind::Handle("ocl_sampler"), "target(\"spirv.Sampler\")", 8)
}

pub fn pipe(access: AccessQualifier) -> Type {
    Type::simple(Kind::Handle("ocl_pipe"), format!("target(\"spirv.Pipe\", {})", access as u32), 8)
}

impl Translator<'_> {
    pub fn declare_type(&mut self, mut inst: Instruction) -> Result<()> {
        let id = inst.word()?;
        let ty = match inst.op {
            Op::TypeVoid => Type::void(),
            Op::TypeBool => Type::int(1),
            Op::TypeInt => match inst.word()? {
                bits @ 1..=MOST_BITS => Type::int(bits),
                bits => unsupported!("integers of {bits} bits are not supported"),
            },
            Op::TypeFloat => match inst.rest {
                &[bits @ (16 | 32 | 64)] => Type::float(bits),
                _ => unsupported!("the floating-point types are half, float and double"),
            },
            Op::TypeVector => match (self.ty(inst.word()?)?, inst.word()?) {
                (element, lanes @ 1..=MOST_LANES) if matches!(element.kind, Kind::Int(_) | Kind::Float(_)) => {
                    element.times(lanes)
                }
                (element, lanes) => unsupported!("vectors of {lanes} times {element} are not supported"),
            },
            Op::TypeArray => array(self.ty(inst.word()?)?, self.constant_operand(&mut inst)?)?,
            Op::TypeRuntimeArray => array(self.ty(inst.word()?)?, 0)?,
            Op::TypeStruct => {
                let members = self.types_of(inst.rest)?;
                self.structure(id, members)?
            }
            Op::TypeOpaque => self.structure(id, Vec::new())?,
            Op::TypeSampledImage => {
                let image = self.ty(inst.word()?)?;
                self.structure(id, vec![image, sampler()])?
            }
            Op::TypePointer | Op::TypeForwardPointer | Op::TypeUntypedPointerKHR => {
                let pointer = Type::pointer(space(inst.named(StorageClass::from_u32)?)?, inst.optional());
                // This may complete a forward declaration.
                if self.types.get(&id) == Some(&pointer) {
                    self.types.remove(&id);
                }
                pointer
            }
            Op::TypeFunction => {
                let (result, parameters) = (self.ty(inst.word()?)?, self.types_of(inst.rest)?);
                Type::simple(Kind::Function { result, parameters }, "void", 1)
            }
            Op::TypeImage => image(inst)?,
            Op::TypeSampler => sampler(),
            Op::TypeEvent => Type::simple(Kind::Handle("ocl_event"), "target(\"spirv.Event\")", 8),
            Op::TypeReserveId => Type::simple(Kind::Handle("ocl_reserveid"), "target(\"spirv.ReserveId\")", 8),
            Op::TypePipe => pipe(inst.named(AccessQualifier::from_u32)?),
            _ => unsupported!("this type is not supported"),
        };
        self.claim(id)?;
        self.types.insert(id, ty);
        Ok(())
    }

    fn types_of(&mut self, ids: &[Id]) -> Result<Vec<Type>> {
        ids.iter().map(|&id| self.ty(id)).collect()
    }

    fn structure(&mut self, id: Id, members: Vec<Type>) -> Result<Type> {
        let is_packed = self.outline.has(id, Decoration::CPacked);
        let body = if is_packed { format!("<{{ {} }}>", list(&members)) } else { format!("{{ {} }}", list(&members)) };
        if let Some(known) = self.structs.get(&body) {
            return Ok(known.clone());
        }
        let (mut size, mut align, mut parts, mut depth) = (0_u64, 1, 0_u64, 0);
        for member in &members {
            let own = if is_packed { 1 } else { member.align };
            size = (size.next_multiple_of(own) + member.size).min(SPIRV_TYPE_BYTES + 1);
            (align, parts, depth) = (align.max(own), parts.saturating_add(member.parts), depth.max(member.depth));
        }
        let (kind, text, size) =
            (Kind::Struct { members, is_packed }, format!("%type{id}"), size.next_multiple_of(align));
        let ty = aggregate(Description { kind, text, size, align, parts: parts.max(1), depth: depth + 1 })?;
        _ = writeln!(self.type_text, "{ty} = type {body}");
        self.structs.insert(body, ty.clone());
        Ok(ty)
    }
}

fn array(element: Type, length: u64) -> Result<Type> {
    let (size, parts) = (element.size.saturating_mul(length), element.parts.saturating_mul(length).max(1));
    let (text, align, depth) = (format!("[{length} x {element}]"), element.align, element.depth + 1);
    aggregate(Description { kind: Kind::Array(element, length), text, size, align, parts, depth })
}

fn aggregate(description: Description) -> Result<Type> {
    if description.depth > SPIRV_DEPTH {
        return Err(Error::Limit(format!("types are nested past the limit of {SPIRV_DEPTH}")));
    }
    if description.size.max(description.parts) > SPIRV_TYPE_BYTES {
        return Err(Error::Limit(format!("the type is larger than the limit of {SPIRV_TYPE_BYTES} bytes")));
    }
    Ok(Type(Rc::new(description)))
}

pub fn space(class: StorageClass) -> Result<u32> {
    use StorageClass::*;
    Ok(match class {
        Function | Private | Input => PRIVATE,
        CrossWorkgroup | DeviceOnlyALTERA | HostOnlyALTERA => GLOBAL,
        UniformConstant => CONSTANT,
        Workgroup => LOCAL,
        Generic => GENERIC,
        _ => unsupported!("the storage class {class:?} is not supported"),
    })
}

fn image(mut inst: Instruction) -> Result<Type> {
    let (_, dim, [depth, arrayed, multi_sampled, _, _]) = (inst.word()?, inst.named(Dim::from_u32)?, inst.words()?);
    if depth == 1 || multi_sampled != 0 {
        unsupported!("depth and multi-sample images are not supported");
    }
    let (name, dimensions) = match (dim, arrayed) {
        (Dim::Dim1D, 0) => ("image1d", 1),
        (Dim::Dim1D, 1) => ("image1d_array", 1),
        (Dim::DimBuffer, 0) => ("image1d_buffer", 1),
        (Dim::Dim2D, 0) => ("image2d", 2),
        (Dim::Dim2D, 1) => ("image2d_array", 2),
        (Dim::Dim3D, 0) => ("image3d", 3),
        _ => invalid!("OpenCL has no such image"),
    };
    let access = if inst.rest.is_empty() { AccessQualifier::ReadOnly } else { inst.named(AccessQualifier::from_u32)? };
    let text = format!("target(\"spirv.Image\", void, {}, 0, {arrayed}, 0, 0, 0, {})", dim as u32, access as u32);
    let image = Image { name, access: ["ro", "wo", "rw"][access as usize], dimensions, is_array: arrayed == 1 };
    Ok(Type::simple(Kind::Image(image), text, 8))
}
