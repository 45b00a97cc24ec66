//! Chooses the filtered reads that go to the texture units.
//!
//! A texture object stands for an image and a sampler together. So a read takes one only where both are known: the image
//! is an argument that the variant lists, and the sampler is a constant. Every other read keeps its portable code.

use serde::{Deserialize, Serialize};

use crate::gen_ir::{Definitions, Function, Inst, Op};

/// The parameters have room for this many texture objects.
const MOST_TEXTURES: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Texture {
    /// The offset of the image among the pushed constants.
    pub image: u32,
    pub normalised: bool,
    pub addressing: Addressing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Addressing {
    Edge,
    Border,
    Repeat,
    Mirror,
}

impl Texture {
    /// What a filtered read would take, if that is known and the hardware has it.
    pub(crate) fn of(function: &Function, definitions: &Definitions, read: &Inst) -> Option<Texture> {
        let Op::Arg { offset: image } = definitions.inst(function, read.args[0])?.op else { return None };
        let sampler = function.bits(read.args[1])?;
        let normalised = sampler & 1 != 0;
        // These are OpenCL C's `CLK_ADDRESS_*`.
        let addressing = match sampler & 0xe {
            0 | 2 => Addressing::Edge,
            4 => Addressing::Border,
            6 if normalised => Addressing::Repeat,
            8 if normalised => Addressing::Mirror,
            _ => return None,
        };
        Some(Texture { image, normalised, addressing })
    }
}

/// Gives the textures that the function's remaining `FilterOr` take. `images` are the offsets of those that may have one.
pub fn choose_textures(function: &mut Function, images: &[u32]) -> Vec<Texture> {
    let mut textures = Vec::new();
    if !function.insts().any(|inst| inst.op == Op::FilterOr) {
        return textures;
    }
    let (definitions, mut is_chosen) = (Definitions::new(function), vec![false; function.value_count()]);
    for read in function.insts().filter(|inst| inst.op == Op::FilterOr) {
        if let Some(texture) = Texture::of(function, &definitions, read).filter(|it| images.contains(&it.image)) {
            if !textures.contains(&texture) && textures.len() < MOST_TEXTURES {
                textures.push(texture);
            }
            is_chosen[read.results[0].index()] = textures.contains(&texture);
        }
    }
    function.take_portable_values(|inst| inst.op == Op::FilterOr && !is_chosen[inst.results[0].index()]);
    textures
}
