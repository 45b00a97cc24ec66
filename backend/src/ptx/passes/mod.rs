//! The passes that fit one function's Gen IR to a GPU variant, in the order that they run.

mod estimates;
pub(super) mod signs;
pub(super) mod specialise;
mod strides;
pub(super) mod textures;

use std::fmt::{self, Display, Formatter};

use self::textures::Texture;
use crate::gen_ir::{self, Function};
use crate::runner::{Ir, Pass, run_named};
use crate::unit::OptLevel;

pub fn pipeline<'a>() -> [Pass<Work<'a>>; 5] {
    [
        Pass::required("gpu-specialise", |work| {
            work.pinned.into_iter().for_each(|pinned| specialise::specialise(&mut work.function, pinned))
        }),
        Pass::required("gpu-textures", |work| {
            work.textures = textures::choose_textures(&mut work.function, work.images)
        }),
        Pass::required("gpu-estimates", |work| estimates::choose_estimates(&mut work.function)),
        Pass::optional("gpu-unroll-strides", |work| {
            if work.level == OptLevel::Full {
                strides::unroll_strided_loops(&mut work.function);
            }
        }),
        Pass::required("gpu-signs", |work| signs::change_signs_as_bits(&mut work.function)),
    ]
}

/// A function on its way through the pipeline.
pub struct Work<'a> {
    pub function: Function,
    /// For the kernel's own function, the offsets and values of the pushed constants that are compiled in.
    pub pinned: Option<&'a [(u32, u32)]>,
    /// For the same, the offsets of the images that texture units may filter.
    pub images: &'a [u32],
    pub level: OptLevel,
    /// Those that it turns out to use.
    pub textures: Vec<Texture>,
}

/// A kernel's text after the named passes, for the file tests, with 7 as the pushed constant at offset 100 and an
/// image for the texture units at 16. `None` if there are no such passes.
pub fn after_passes(names: &[&str], function: Function) -> Option<String> {
    let mut work =
        Work { function, pinned: Some(&[(100, 7)]), images: &[16], level: OptLevel::Full, textures: Vec::new() };
    names.iter().all(|name| run_named(&pipeline(), name, &mut work)).then(|| work.to_string())
}

impl Display for Work<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.function.fmt(f)
    }
}

impl Ir for Work<'_> {
    fn verify(&self) -> Result<(), String> {
        gen_ir::verify(&self.function)
    }
}
