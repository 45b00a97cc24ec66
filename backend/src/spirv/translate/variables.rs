//! Translates variables: those of the program, of a function, and the built-in ones.

use std::fmt::Write;

use spirv::{BuiltIn, Decoration, LinkageType, Op};

use super::builtins::Argument;
use super::functions::Symbol;
use super::instructions::Operation;
use super::state::{Global, Translator};
use super::value::{CONSTANT, GENERIC, Kind, LOCAL, PRIVATE, Type, Value};
use crate::spirv::read::{Id, Instruction};
use crate::spirv::{Result, invalid, unsupported};

/// The power of two that a stated alignment promises, if any. clang writes 128 as -128.
pub fn stated_alignment(bytes: u32) -> Option<u64> {
    (bytes != 0).then(|| 1 << bytes.trailing_zeros())
}

impl<'a> Translator<'a> {
    pub fn global_variable(&mut self, instruction: Instruction<'a>) -> Result<()> {
        let mut inst = instruction;
        let (ty, id) = (self.ty(inst.word()?)?, inst.word()?);
        self.claim(id)?;
        self.body.needs_function = false;
        let (space, (content, initialiser)) = (ty.space()?, self.contents(&ty, inst)?);
        let is_sampler = matches!(content.kind, Kind::Handle(_));
        if space == PRIVATE || is_sampler || self.outline.has(id, Decoration::BuiltIn) {
            let is_fixed = self.outline.has(id, Decoration::Constant) || self.outline.has(id, Decoration::BuiltIn);
            if !is_fixed && !is_sampler {
                unsupported!("a private variable outside a function must be constant");
            }
            self.globals.insert(id, Global::Deferred(ty, instruction));
            return Ok(());
        }
        if self.body.needs_function {
            unsupported!("the variable's initial value is not known when the program is built");
        }
        if space == GENERIC {
            invalid!("a variable cannot be in the generic storage class");
        }

        let Symbol { text: symbol, linkage } = self.symbol(id, false)?;
        let is_constant = space == CONSTANT || space != LOCAL && self.outline.has(id, Decoration::Constant);
        let (prefix, value) = match (linkage, initialiser) {
            (_, _) if space == LOCAL => ("internal", "undef".into()),
            (Some(LinkageType::Import), _) => ("external", "".into()),
            (_, value) => (Symbol::prefix(linkage), value.unwrap_or_else(|| content.zero()).text),
        };
        let (kind, align) = (if is_constant { "constant" } else { "global" }, self.variable_alignment(id, &content)?);
        _ = writeln!(self.text, "{symbol} = {prefix} addrspace({space}) {kind} {content} {value}, align {align}");
        self.globals.insert(id, Global::Constant(ty.value(symbol)));
        Ok(())
    }

    /// A variable's type and first value, given the operands from its storage class on.
    fn contents(&mut self, pointer: &Type, mut inst: Instruction) -> Result<(Type, Option<Value>)> {
        inst.word()?;
        let content = if inst.op == Op::Variable { self.pointee(pointer)? } else { self.ty(inst.word()?)? };
        let initialiser = inst.optional().map(|id| self.value(id)).transpose()?;
        initialiser.iter().try_for_each(|value| value.ty.expect(&content))?;
        Ok((content, initialiser))
    }

    pub fn alignment(&mut self, id: Id) -> Result<Option<u64>> {
        let bytes = match [Decoration::Alignment, Decoration::AlignmentId].map(|kind| self.outline.decoration(id, kind))
        {
            [Some(mut literal), _] => literal.word()?,
            [_, Some(mut constant)] => self.constant_operand(&mut constant)? as u32,
            _ => 0,
        };
        Ok(stated_alignment(bytes))
    }

    fn variable_alignment(&mut self, id: Id, content: &Type) -> Result<u64> {
        Ok(self.alignment(id)?.unwrap_or(1).max(content.align))
    }

    /// A function's variable, or its own copy of a deferred one.
    pub fn variable(&mut self, Operation { id, ty, inst }: &mut Operation<'a>) -> Result<Value> {
        let (content, mut initialiser) = self.contents(ty, *inst)?;
        if let Some(mut decoration) = self.outline.decoration(*id, Decoration::BuiltIn) {
            initialiser = Some(self.built_in(decoration.named(BuiltIn::from_u32)?, &content)?);
        } else if ty.space()? != PRIVATE && !self.globals.contains_key(id) {
            invalid!("a function's variable must be in the Function storage class");
        }
        let align = self.variable_alignment(*id, &content)?;
        let address = self.allocate(&content, align);
        if let Some(value) = initialiser {
            self.store(&address, &value, align, false)?;
            if value.is_constant() && self.globals.contains_key(id) {
                self.body.copies.insert(address.text.clone(), value);
            }
        }
        Ok(self.move_to_space(&address, ty.space()?))
    }

    pub fn allocate(&mut self, content: &Type, align: u64) -> Value {
        let address = self.new_name(&Type::pointer(PRIVATE, None));
        _ = writeln!(self.body.prologue, "  {} = alloca {content}, align {align}", address.text);
        address
    }

    /// The address of a constant's bytes.
    pub fn in_constant_memory(&mut self, value: &Value) -> Value {
        let (name, align) = (format!("@\"constant {}\"", self.text.len()), value.ty.align);
        _ = writeln!(self.text, "{name} = internal addrspace({CONSTANT}) constant {value}, align {align}");
        Type::pointer(CONSTANT, None).value(name)
    }

    fn built_in(&mut self, which: BuiltIn, ty: &Type) -> Result<Value> {
        use BuiltIn::*;
        let (int, size, mask) = (Type::int(32), Type::int(64), Type::int(32).times(4));
        let sizes = size.times(3);
        let (name, own) = match which {
            GlobalInvocationId => ("get_global_id", &sizes),
            LocalInvocationId => ("get_local_id", &sizes),
            WorkgroupId => ("get_group_id", &sizes),
            GlobalSize => ("get_global_size", &sizes),
            GlobalOffset => ("get_global_offset", &sizes),
            WorkgroupSize => ("get_local_size", &sizes),
            EnqueuedWorkgroupSize => ("get_enqueued_local_size", &sizes),
            NumWorkgroups => ("get_num_groups", &sizes),
            GlobalLinearId => ("get_global_linear_id", &size),
            LocalInvocationIndex => ("get_local_linear_id", &size),
            WorkDim => ("get_work_dim", &int),
            SubgroupSize => ("get_sub_group_size", &int),
            SubgroupMaxSize => ("get_max_sub_group_size", &int),
            NumSubgroups => ("get_num_sub_groups", &int),
            NumEnqueuedSubgroups => ("get_enqueued_num_sub_groups", &int),
            SubgroupId => ("get_sub_group_id", &int),
            SubgroupLocalInvocationId => ("get_sub_group_local_id", &int),
            SubgroupEqMask => ("get_sub_group_eq_mask", &mask),
            SubgroupGeMask => ("get_sub_group_ge_mask", &mask),
            SubgroupGtMask => ("get_sub_group_gt_mask", &mask),
            SubgroupLeMask => ("get_sub_group_le_mask", &mask),
            SubgroupLtMask => ("get_sub_group_lt_mask", &mask),
            _ => unsupported!("the built-in variable {which:?} is not supported"),
        };
        if !ty.is_int() || ty.lanes() != own.lanes() {
            invalid!("the built-in variable {which:?} cannot have the type {ty}");
        }
        let value = if *own == sizes {
            let dimensions = [0, 1, 2].map(|dimension| Argument(Value::int(dimension), "j".into()));
            let members = dimensions.map(|dimension| self.pure(name, &size, &[dimension]));
            self.composite(&sizes, &members)?
        } else {
            self.pure(name, own, &[])
        };
        Ok(self.resize(&value, ty.bits(), false))
    }
}
