//! All that the CPU target knows about one function in canonical form, for one variant.

pub mod access;
pub mod address;
pub mod bundles;
pub mod data_flow;
pub mod families;
mod forest;
pub mod indices;
pub mod scattered;
pub mod schedule;
pub mod shape;
pub mod steps;
pub mod tallies;
pub mod uniformity;

use self::access::{Message, Method};
use self::address::Address;
use self::shape::Shape;
use self::uniformity::{Among, Uniformity};
use crate::cpu::isa::Isa;
use crate::cpu::variant::Variant;
use crate::gen_ir::analysis::cfg::LoopId;
use crate::gen_ir::analysis::flow::Flow;
use crate::gen_ir::analysis::order::Order;
use crate::gen_ir::analysis::origin::{Origin, origins};
use crate::gen_ir::{BinaryOp, Definitions, Function, Inst, Op, Value};

/// What the analysis of a function starts from.
#[derive(Clone, Copy)]
pub struct Premises<'a> {
    pub isa: &'a Isa,
    pub variant: &'a Variant,
    /// The shapes of the function's parameters.
    pub params: &'a [Shape],
    /// The offsets of the buffer arguments that overlap no other.
    pub lone_buffers: &'a [u32],
}

pub struct Analysis {
    pub flow: Flow,
    pub order: Order,
    pub uniformity: Uniformity,
    pub definitions: Definitions,
    pub origins: Vec<Origin>,
    narrow: bool,
    isa: Isa,
    width: u32,
}

impl Analysis {
    pub fn new(function: &Function, flow: Flow, premises: Premises) -> Analysis {
        let order = Order::new(function, &flow);
        let uniformity = Uniformity::new(function, &flow, &order, premises.variant, Among::Lanes, premises.params);
        let definitions = Definitions::new(function);
        let origins = origins(function, &flow.cfg, &definitions, premises.lone_buffers);
        Analysis {
            flow,
            order,
            uniformity,
            definitions,
            origins,
            narrow: premises.variant.assumed.narrow,
            isa: *premises.isa,
            width: premises.variant.width,
        }
    }

    /// A load's or store's message, the shape of its address, and how it reaches memory.
    pub fn access(&self, function: &Function, inst: &Inst) -> (Message, Shape, Method) {
        let message = Message::of(function, inst, self.origins[inst.args[0].index()]);
        let shape = self.address(function, inst.args[0]).shape(&self.uniformity.shapes);
        (message, shape, message.method(shape, &self.isa, self.width))
    }

    pub fn address(&self, function: &Function, pointer: Value) -> Address {
        Address::of(pointer, function, &self.definitions, &self.uniformity.shapes, self.narrow)
    }

    /// What a loop passes to its header's parameters for the next round.
    pub fn next_round<'a>(&self, function: &'a Function, id: LoopId) -> &'a [Value] {
        let end = self.flow.end(id);
        let &[latch] = self.flow.cfg.predecessors(end) else { return &function[end].params };
        &function[latch].terminator.edges().iter().find(|edge| edge.to == end).expect("it leads there").args
    }

    /// A value as another, and a constant that is added to it.
    pub fn plus_constant(&self, function: &Function, value: Value) -> Option<(Value, u64)> {
        let inst = self.definitions.inst(function, value)?;
        let scale = match inst.op {
            Op::Binary(BinaryOp::Add) => 1,
            Op::Offset { scale } => scale,
            _ => return None,
        };
        Some((inst.args[0], function.signed(inst.args[1])?.wrapping_mul(scale) as u64))
    }
}
