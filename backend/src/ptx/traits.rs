//! What the choice of a variant needs to know of a kernel.

use crate::gen_ir::Op;
use crate::gen_ir::analysis::cfg::Cfg;
use crate::unit::properties::Properties;
use crate::unit::{Access, ArgKind, ImageKind, Kernel, OptLevel, Unit};

/// A longer kernel spends its time on its own work, and not on starting threads.
const SHORT_KERNEL_INSTRUCTIONS: usize = 128;

#[derive(Default)]
pub struct Traits {
    pub properties: Properties,
    /// Whether it is short, and has no loop, call or private array.
    pub is_short: bool,
    /// The offsets of its buffer arguments.
    pub buffers: Vec<u32>,
    /// The offsets of the images that it may filter with a texture unit.
    pub filtered_images: Vec<u32>,
}

impl Traits {
    pub fn of(unit: &Unit, kernel: &Kernel) -> Traits {
        let (properties, function) = (Properties::of(unit, kernel), unit.function(kernel.function));
        let has_no_loop = || {
            let cfg = Cfg::new(function);
            cfg.order.iter().all(|&from| function[from].successors().all(|to| cfg.position(to) > cfg.position(from)))
        };
        let is_short = unit.level == OptLevel::Full
            && properties.instructions <= SHORT_KERNEL_INSTRUCTIONS
            && function.slots.is_empty()
            && function.callees().next().is_none()
            && has_no_loop();
        let offsets = |is_wanted: &dyn Fn(ArgKind) -> bool| {
            kernel.args.iter().filter(|arg| is_wanted(arg.kind)).map(|arg| arg.offset).collect()
        };
        let filters = function.insts().any(|inst| inst.op == Op::FilterOr);
        Traits {
            properties,
            is_short,
            buffers: offsets(&|kind| matches!(kind, ArgKind::Buffer(_))),
            filtered_images: offsets(&|kind| {
                filters && matches!(kind, ArgKind::Image(ImageKind::D1 | ImageKind::D2, Access::ReadOnly))
            }),
        }
    }
}
