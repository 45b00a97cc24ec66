//! Lowers one function: its parameters, its blocks in an order that puts definitions first, and each instruction.

use cruller_llvm::ir::{self, Opcode::*};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;

use super::locals::{Locals, round_up};
use super::{Result, Shared, parts, rare};
use crate::Error;
use crate::diagnostics::{BuildError, place_of, source_name};
use crate::gen_ir::{BlockId, Cursor, Edge, Function, Op, Region, Space, Terminator, Type, Value, Values};
use crate::llvm_passes::spaces;
use crate::llvm_passes::spaces::Spaces;
use crate::unit::{Arg, ArgKind, Kernel};

pub struct Body<'a, 'm, 'log> {
    pub shared: &'a mut Shared<'m, 'log>,
    pub at: Cursor<'a>,
    /// `None` outside a kernel.
    pub locals: Option<Locals<'m>>,
    pub spaces: Spaces<'m>,
    /// A generic pointer is held here with the type of the space that it is known to point into.
    values: FxHashMap<ir::Value<'m>, Values>,
    blocks: FxHashMap<ir::Block<'m>, BlockId>,
    /// What each edge passes to its target's phis.
    passed: FxHashMap<(ir::Block<'m>, ir::Block<'m>), Vec<ir::Value<'m>>>,
    unlikely: rare::Edges,
}

pub fn lower<'m>(
    shared: &mut Shared<'m, '_>,
    source: ir::Value<'m>,
    kernel: Option<&mut Kernel>,
) -> Result<Function, BuildError> {
    let mut function = Function::new(source_name(&source.name()));
    let (block, loc) = (function.add_block(), shared.locations.of_function(source).unwrap_or_default());
    let mut body = Body {
        shared,
        at: Cursor { function: &mut function, block, loc },
        locals: kernel.is_some().then(Locals::default),
        spaces: Spaces::infer(source),
        values: FxHashMap::default(),
        blocks: FxHashMap::default(),
        passed: FxHashMap::default(),
        unlikely: rare::Edges::default(),
    };
    let order = reverse_post_order(source);
    body.declare(source, kernel.as_deref(), &order).map_err(|error| BuildError::at(source, error))?;
    for block in order {
        body.at.block = body.blocks[&block];
        for inst in block.instructions().filter(|inst| !inst.is(LLVMPHI)) {
            body.at.loc = body.shared.locations.of_instruction(inst).unwrap_or(body.at.loc);
            let parts =
                body.instruction(inst).map_err(|why| BuildError::At(place_of(inst).or(place_of(source)), why))?;
            body.values.insert(inst, parts);
        }
    }
    if let (Some(kernel), Some(locals)) = (kernel, &body.locals) {
        (kernel.function, kernel.local_size) = (body.shared.functions[&source], locals.size());
    }
    rare::mark(body.at.function, &body.unlikely);
    Ok(function)
}

fn reverse_post_order(function: ir::Value) -> Vec<ir::Block> {
    let (mut order, mut seen) = (Vec::new(), FxHashSet::default());
    let mut stack: Vec<_> = function.blocks().take(1).map(|entry| (entry, false)).collect();
    while let Some((block, finished)) = stack.pop() {
        if finished {
            order.push(block);
        } else if seen.insert(block) {
            stack.push((block, true));
            stack.extend(block.successors().map(|next| (next, false)));
        }
    }
    order.reverse();
    order
}

impl<'m> Body<'_, 'm, '_> {
    /// A value's parts, with the types that its LLVM type gives.
    pub fn get(&mut self, value: ir::Value<'m>) -> Result<Values> {
        match spaces::declared(value.ty()) {
            Some(Space::Generic) => Ok(smallvec![self.pointer_in(value, Space::Generic)?]),
            _ => self.held(value),
        }
    }

    /// A value's parts. A generic pointer has the narrowest space that is known for it.
    pub fn held(&mut self, value: ir::Value<'m>) -> Result<Values> {
        self.values.get(&value).cloned().map_or_else(|| self.constant(value), Ok)
    }

    /// The only part of a pointer or a legal scalar.
    pub fn scalar(&mut self, value: ir::Value<'m>) -> Result<Value> {
        match self.held(value)?[..] {
            [only] => Ok(only),
            _ => Err(Error::Unsupported(format!("an operand of type {} is not supported here", value.ty()))),
        }
    }

    /// The parts that a phi or a select takes from one of its sources.
    pub fn get_for(&mut self, merge: ir::Value<'m>, source: ir::Value<'m>) -> Result<Values> {
        match self.spaces.of(merge) {
            Some(space) => Ok(smallvec![self.pointer_in(source, space)?]),
            None => self.get(source),
        }
    }

    fn declare(&mut self, source: ir::Value<'m>, kernel: Option<&Kernel>, order: &[ir::Block<'m>]) -> Result<()> {
        self.at.function.returns = parts::types(source.content_type().result())?.into_vec();
        for (index, parameter) in source.parameters().enumerate() {
            let parts = match kernel {
                Some(_) if parameter.users().next().is_none() => continue,
                Some(kernel) => {
                    let parts = self.pushed_constant(&kernel.args[index], parameter.ty())?;
                    self.argument_object(parameter, index, &kernel.args[index], parts)
                }
                None => self.parameter(source, index, parameter)?,
            };
            self.values.insert(parameter, parts);
        }
        for variable in self.local_objects(source) {
            let parts = self.held(variable)?;
            self.values.insert(variable, parts);
        }
        // The parameters' code may have ended in another block than it began in.
        self.blocks.insert(order[0], self.at.block);
        for &block in &order[1..] {
            let id = self.at.function.add_block();
            self.blocks.insert(block, id);
            for (index, phi) in block.phis().enumerate() {
                let inferred = self.spaces.of(phi).map(|space| Ok(smallvec![Type::Ptr(space)]));
                let types = inferred.unwrap_or_else(|| parts::types(phi.ty()))?;
                self.values.insert(phi, types.iter().map(|&ty| self.at.function.add_param(id, ty)).collect());
                for (value, from) in phi.incoming() {
                    // A phi lists a block twice if two edges come from it, with the same value both times.
                    let passed = self.passed.entry((from, block)).or_default();
                    passed.resize(index + 1, value);
                }
            }
        }
        Ok(())
    }

    fn pushed_constant(&mut self, arg: &Arg, ty: ir::Type) -> Result<Values> {
        let at = &mut self.at;
        Ok(match arg.kind {
            ArgKind::Local => {
                let base = at.op(Op::Base(Region::Local), &[], Type::Ptr(Space::Local));
                let offset = at.op(Op::Arg { offset: arg.offset }, &[], Type::I64);
                let start = at.offset(base, offset, 1);
                smallvec![round_up(at, start, arg.local_align)]
            }
            ArgKind::Image(..) => {
                let base = at.op(Op::Base(Region::Args), &[], Type::Ptr(Space::Constant));
                smallvec![at.offset_by(base, arg.offset.into())]
            }
            ArgKind::Value | ArgKind::Buffer(_) | ArgKind::Sampler | ArgKind::Pipe(_) => {
                let read = |(lane, ty): (u32, Type)| at.op(Op::Arg { offset: arg.offset + lane * ty.bytes() }, &[], ty);
                (0..).zip(parts::types(ty)?).map(read).collect()
            }
        })
    }

    /// The callee makes the copy that `byval` promises.
    fn parameter(&mut self, source: ir::Value<'m>, index: usize, parameter: ir::Value<'m>) -> Result<Values> {
        let types = parts::types(parameter.ty())?;
        let parts: Values = types.iter().map(|&ty| self.at.function.add_param(Function::ENTRY, ty)).collect();
        let Some(content) = source.by_value_type(index) else { return Ok(parts) };
        let align = source.parameter_alignment(index).unwrap_or(self.shared.layout.align(content));
        let copy = self.slot(parameter, content, 1, align);
        self.copy_variable(copy, parts[0], content, align);
        Ok(smallvec![copy])
    }

    /// Lowers an instruction or a constant expression, and gives its result.
    pub fn instruction(&mut self, inst: ir::Value<'m>) -> Result<Values> {
        match inst.opcode().expect("only instructions and expressions come here") {
            LLVMRet | LLVMBr | LLVMUnreachable => self.terminator(inst).map(|()| Values::new()),
            LLVMAdd | LLVMSub | LLVMMul | LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem | LLVMShl | LLVMLShr | LLVMAShr
            | LLVMAnd | LLVMOr | LLVMXor => self.integer_arithmetic(inst),
            LLVMFDiv if super::instructions::quick::may_be_quick(inst) => self.quick_division(inst),
            LLVMFNeg | LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv => self.float_arithmetic(inst),
            LLVMICmp => self.integer_comparison(inst),
            LLVMFCmp => self.float_comparison(inst),
            LLVMSelect => self.select(inst),
            LLVMFreeze => self.held(inst.operand(0)),
            LLVMTrunc | LLVMZExt | LLVMSExt | LLVMFPToUI | LLVMFPToSI | LLVMUIToFP | LLVMSIToFP | LLVMFPTrunc
            | LLVMFPExt | LLVMPtrToInt | LLVMPtrToAddr | LLVMIntToPtr => self.conversion(inst),
            LLVMBitCast => self.bit_cast(inst),
            LLVMAddrSpaceCast => self.space_cast(inst),
            LLVMAlloca => self.alloca(inst),
            LLVMGetElementPtr => self.element_pointer(inst),
            LLVMLoad => self.load(inst),
            LLVMStore => self.store(inst),
            LLVMAtomicRMW | LLVMAtomicCmpXchg | LLVMFence => self.atomic(inst),
            LLVMExtractElement => self.extract_element(inst),
            LLVMInsertElement => self.insert_element(inst),
            LLVMShuffleVector => self.shuffle(inst),
            LLVMExtractValue | LLVMInsertValue => self.aggregate_member(inst),
            LLVMCall => self.call(inst),
            other => Err(Error::Unsupported(format!(
                "the LLVM instruction {} is not supported",
                &format!("{other:?}")["LLVM".len()..]
            ))),
        }
    }

    fn terminator(&mut self, inst: ir::Value<'m>) -> Result<()> {
        let terminator = if inst.is(LLVMBr) {
            let edges: Result<Vec<_>> = inst.block().successors().map(|to| self.edge(inst.block(), to)).collect();
            let mut edges = edges?;
            match inst.condition() {
                Some(condition) => {
                    self.unlikely.extend(rare::unlikely_edge(inst).map(|edge| (self.at.block, edges[edge].to)));
                    Terminator::Branch(self.scalar(condition)?, edges.try_into().expect("a branch has two edges"))
                }
                None => Terminator::Jump(edges.remove(0)),
            }
        } else if let Some(value) = inst.operands().next() {
            Terminator::Return(self.get(value)?)
        } else {
            let types = self.at.function.returns.clone();
            Terminator::Return(types.into_iter().map(|ty| self.at.constant(ty, 0)).collect())
        };
        self.at.end(terminator);
        Ok(())
    }

    fn edge(&mut self, from: ir::Block<'m>, to: ir::Block<'m>) -> Result<Edge> {
        let mut args = Values::new();
        for (phi, source) in to.phis().zip(self.passed.get(&(from, to)).cloned().unwrap_or_default()) {
            args.extend(self.get_for(phi, source)?);
        }
        Ok(Edge { to: self.blocks[&to], args })
    }
}
