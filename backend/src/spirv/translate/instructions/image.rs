//! Reads, writes and queries of images. A sampled image is a struct of the image and the sampler.

use spirv::{ImageChannelDataType, ImageOperands, Op};

use super::Operation;
use crate::spirv::read::Instruction;
use crate::spirv::translate::builtins::Argument;
use crate::spirv::translate::state::Translator;
use crate::spirv::translate::value::{Image, Kind, Type, Value};
use crate::spirv::{Result, invalid};

/// `CL_R` and `CL_SNORM_INT8`. SPIR-V counts orders and types from 0, in OpenCL's sequence.
const FIRST_ORDER: u64 = 0x10b0;
const FIRST_TYPE: u64 = 0x10d0;

fn kind_of(image: &Value) -> Result<Image> {
    let Kind::Image(kind) = image.ty.kind else { invalid!("{} is no image", image.ty) };
    Ok(kind)
}

impl<'a> Translator<'a> {
    pub(super) fn image(&mut self, Operation { ty, inst, .. }: &mut Operation<'a>) -> Result<Option<Value>> {
        use Op::*;
        Ok(Some(match inst.op {
            SampledImage => {
                let pair = self.operands::<2>(inst)?;
                self.composite(ty, &pair)?
            }
            Image => {
                let pair = self.operand(inst)?;
                self.extract(&pair, 0)?
            }
            ImageSampleExplicitLod | ImageRead => {
                let [source, coordinate] = self.operands(inst)?;
                let source = if inst.op == ImageRead { vec![source] } else { self.members(&source)? };
                self.read_texel(ty, &source, &coordinate, inst)?
            }
            ImageWrite => {
                let [image, coordinate, texel] = self.operands(inst)?;
                self.write_texel(&image, &coordinate, &texel, inst)?
            }
            ImageQueryFormat | ImageQueryOrder => {
                let image = self.operand(inst)?;
                let answer = match inst.op {
                    ImageQueryOrder => self.enumerate("get_image_channel_order", &image, FIRST_ORDER)?,
                    _ => self.enumerate("get_image_channel_data_type", &image, FIRST_TYPE)?,
                };
                self.resize(&answer, ty.bits(), false)
            }
            ImageQuerySize | ImageQuerySizeLod => {
                let image = self.operand(inst)?;
                self.image_size(ty, &image)?
            }
            _ => return Ok(None),
        }))
    }

    fn enumerate(&mut self, query: &str, image: &Value, first: u64) -> Result<Value> {
        let answer = self.pure(query, &Type::int(32), &[Argument::signed(image)?]);
        self.binary("sub", &answer, &Value::int(first))
    }

    fn image_size(&mut self, ty: &Type, image: &Value) -> Result<Value> {
        let (kind, mut sizes) = (kind_of(image)?, Vec::new());
        let axes = [("width", 32), ("height", 32), ("depth", 32)].into_iter().take(kind.dimensions as usize);
        for (name, bits) in axes.chain(kind.is_array.then_some(("array_size", 64))) {
            let size = self.pure(&format!("get_image_{name}"), &Type::int(bits), &[Argument::signed(image)?]);
            sizes.push(self.resize(&size, ty.bits(), false));
        }
        self.with_lanes(sizes, ty.scalar(), ty.lanes())
    }

    /// The first of the scalars, or all and then zeros, as one value.
    fn with_lanes(&mut self, mut scalars: Vec<Value>, ty: &Type, lanes: u32) -> Result<Value> {
        scalars.resize(lanes as usize, ty.zero());
        if lanes == 1 { Ok(scalars.remove(0)) } else { self.composite(&ty.times(lanes), &scalars) }
    }

    fn resize_vector(&mut self, value: &Value, lanes: u32) -> Result<Value> {
        if value.ty.lanes() == lanes {
            return Ok(value.clone());
        }
        let scalars = if value.ty.is_vector() { self.members(value)? } else { vec![value.clone()] };
        self.with_lanes(scalars, value.ty.scalar(), lanes)
    }

    /// The arguments up to the coordinate, which OpenCL C wants with 1, 2 or 4 lanes.
    fn texel_address(&mut self, source: &[Value], coordinate: &Value) -> Result<Vec<Argument>> {
        let Some(image) = source.first() else { invalid!("it takes a sampled image") };
        let kind = kind_of(image)?;
        let coordinate =
            self.resize_vector(coordinate, (kind.dimensions + u32::from(kind.is_array)).next_power_of_two())?;
        source.iter().chain([&coordinate]).map(Argument::signed).collect()
    }

    /// Whether integer channels have a sign. Unless the operands say, the image's format does, and that is known by the
    /// time that the kernel is compiled for a launch.
    fn has_signed_channels(&mut self, image: &Value, inst: &mut Instruction) -> Result<Value> {
        let operands = ImageOperands::from_bits_retain(inst.optional().unwrap_or(0));
        if operands.intersects(ImageOperands::SIGN_EXTEND | ImageOperands::ZERO_EXTEND) {
            return Ok(Type::int(1).number(operands.contains(ImageOperands::SIGN_EXTEND).into()));
        }
        let first_signed = FIRST_TYPE + ImageChannelDataType::SignedInt8 as u64;
        let past_first = self.enumerate("get_image_channel_data_type", image, first_signed)?;
        self.compare("icmp ult", &past_first, &Value::int(3))
    }

    fn read_texel(&mut self, ty: &Type, source: &[Value], coordinate: &Value, inst: &mut Instruction) -> Result<Value> {
        let (arguments, texel) = (self.texel_address(source, coordinate)?, ty.scalar().times(4));
        let texel = if ty.is_float() {
            self.builtin(if ty.bits() == 16 { "read_imageh" } else { "read_imagef" }, &texel, &arguments)
        } else {
            let is_signed = self.has_signed_channels(&source[0], inst)?;
            let [signed, unsigned] = ["read_imagei", "read_imageui"].map(|name| self.builtin(name, &texel, &arguments));
            self.select(&is_signed, &signed, &unsigned)?
        };
        self.resize_vector(&texel, ty.lanes())
    }

    fn write_texel(
        &mut self,
        image: &Value,
        coordinate: &Value,
        texel: &Value,
        inst: &mut Instruction,
    ) -> Result<Value> {
        let (mut arguments, void) = (self.texel_address(std::slice::from_ref(image), coordinate)?, Type::void());
        arguments.push(Argument::signed(&self.resize_vector(texel, 4)?)?);
        if texel.ty.is_float() {
            return Ok(self.builtin(
                if texel.ty.bits() == 16 { "write_imageh" } else { "write_imagef" },
                &void,
                &arguments,
            ));
        }
        // Both writes are made, and the one for the other sign goes outside the image, where it is dropped.
        let (is_signed, inside) = (self.has_signed_channels(image, inst)?, arguments[1].0.clone());
        let outside = inside.ty.number(u128::MAX);
        arguments[1].0 = self.select(&is_signed, &inside, &outside)?;
        self.builtin("write_imagei", &void, &arguments);
        arguments[1].0 = self.select(&is_signed, &outside, &inside)?;
        arguments[2] = Argument::unsigned(&arguments[2].0)?;
        Ok(self.builtin("write_imageui", &void, &arguments))
    }
}
