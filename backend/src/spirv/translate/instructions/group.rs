//! What a work-group or a sub-group does together: barriers, copies, votes, broadcasts, reductions and scans.

use spirv::{GroupOperation, Op, Scope};

use super::Operation;
use crate::spirv::read::Instruction;
use crate::spirv::translate::builtins::Argument;
use crate::spirv::translate::state::Translator;
use crate::spirv::translate::value::{GENERIC, Kind, Type, Value};
use crate::spirv::{Result, invalid, unsupported};

/// Memory semantics hold OpenCL C's flags for local and global memory, shifted by this.
pub(super) const FENCE_FLAGS_SHIFT: u64 = 8;
const LOCAL_FENCE: u64 = 1;
const GLOBAL_FENCE: u64 = 2;
const IMAGE_MEMORY: u64 = 0x800;
/// OpenCL C's `memory_scope_work_group` and `memory_scope_all_svm_devices`.
const GROUP_SCOPE: u64 = 1;
const WIDEST_SCOPE: u64 = 3;

impl<'a> Translator<'a> {
    pub(super) fn group(&mut self, Operation { ty, inst, .. }: &mut Operation<'a>) -> Result<Option<Value>> {
        use Op::*;
        if let Some((name, is_signed)) = combiner(inst.op) {
            return self.combine(name, is_signed, inst).map(Some);
        }
        Ok(Some(match inst.op {
            // All items wait at the second half of a split barrier, so the first has nothing to do.
            ControlBarrier | ControlBarrierWaitINTEL => {
                let (group, (flags, scope)) = (self.group_name(inst)?, self.fence(inst)?);
                let scope =
                    if matches!(scope, Scope::CrossDevice | Scope::Device) { WIDEST_SCOPE } else { GROUP_SCOPE };
                let arguments = [Argument::unsigned(&Value::int(flags))?, Argument::enumerator("memory_scope", scope)];
                self.builtin(&format!("{group}_barrier"), ty, &arguments)
            }
            // Producers give `mem_fence` the scope of a work-group, and programs use it between groups all the same.
            MemoryBarrier => {
                let (flags, scope) = self.fence(inst)?;
                let flags = if matches!(scope, Scope::Subgroup | Scope::Invocation) { LOCAL_FENCE } else { flags };
                self.builtin("mem_fence", ty, &[Argument::unsigned(&Value::int(flags))?])
            }
            GroupAsyncCopy | UntypedGroupAsyncCopyKHR => self.async_copy(ty, inst)?,
            GroupWaitEvents => {
                let [_scope, count, events] = self.operands(inst)?;
                let events = Argument(self.move_to_space(&events, GENERIC), "PU3AS49ocl_event".into());
                self.builtin("wait_group_events", ty, &[Argument::signed(&count)?, events])
            }
            GroupAll | GroupAny => {
                let name = format!("{}_{}", self.group_name(inst)?, if inst.op == GroupAll { "all" } else { "any" });
                let predicate = self.operand(inst)?;
                self.vote(&name, &predicate)?
            }
            GroupBroadcast => {
                let (group, [value, item]) = (self.group_name(inst)?, self.operands(inst)?);
                let item = self.resize(&item, if group == "sub_group" { 32 } else { 64 }, false);
                let item = if item.ty.is_vector() { self.members(&item)? } else { vec![item] };
                let item = item.iter().map(Argument::unsigned).collect::<Result<Vec<_>>>()?;
                self.move_across(&format!("{group}_broadcast"), &[value], &item)?
            }
            _ => return Ok(None),
        }))
    }

    /// Reads the scope of execution, as the start of OpenCL C's names.
    pub(super) fn group_name(&mut self, inst: &mut Instruction) -> Result<&'static str> {
        match Scope::from_u32(self.constant_operand(inst)? as u32) {
            Some(Scope::Workgroup) => Ok("work_group"),
            Some(Scope::Subgroup) => Ok("sub_group"),
            _ => invalid!("the scope of execution must be Workgroup or Subgroup"),
        }
    }

    /// Reads the scope and the semantics of a fence, and gives OpenCL C's flags. What is not constant is the widest.
    fn fence(&mut self, inst: &mut Instruction) -> Result<(u64, Scope)> {
        let [scope, semantics] = self.operands(inst)?.map(|operand| operand.integer());
        let semantics = semantics.unwrap_or(u64::MAX);
        let images = if semantics & IMAGE_MEMORY == 0 { 0 } else { GLOBAL_FENCE };
        let scope = scope.and_then(|scope| Scope::from_u32(scope as u32)).unwrap_or(Scope::CrossDevice);
        Ok((semantics >> FENCE_FLAGS_SHIFT & (LOCAL_FENCE | GLOBAL_FENCE) | images, scope))
    }

    fn async_copy(&mut self, ty: &Type, inst: &mut Instruction) -> Result<Value> {
        let [_scope, to, from] = self.operands(inst)?;
        let (size, align) = match inst.op {
            Op::GroupAsyncCopy => self.element_of(&to)?.max(self.element_of(&from)?),
            _ => self.constant_operand(inst).map(|size| (size, size))?,
        };
        if !size.is_power_of_two() || size / align.min(8) > 16 {
            unsupported!("elements of {size} bytes cannot be copied");
        }
        let (word, lanes) = (Type::int(8 * align.min(8) as u32), (size / align.min(8)) as u32);
        let element = if lanes == 1 { word } else { word.times(lanes) };
        let [count, stride, event] = self.operands(inst)?;
        let mut arguments = vec![Argument::pointer(&to, &element)?, Argument::pointer(&from, &element)?];
        for number in [count, stride] {
            arguments.push(Argument::unsigned(&self.resize(&number, 64, false))?);
        }
        // An event only passes through, and some producers give a null one the type of a pointer.
        arguments.push(Argument::signed(&if event.ty == *ty { event } else { ty.zero() })?);
        Ok(self.builtin("async_work_group_strided_copy", ty, &arguments))
    }

    /// The size and alignment of what a copy moves. clang may pass a pointer to a whole array, or to bytes.
    fn element_of(&mut self, pointer: &Value) -> Result<(u64, u64)> {
        let mut ty = self.pointee(&pointer.ty)?;
        while let Kind::Array(element, _) = &ty.kind {
            ty = element.clone();
        }
        Ok((ty.size, ty.align))
    }

    /// Calls a function that takes and gives an `int` for a boolean.
    pub(super) fn vote(&mut self, name: &str, predicate: &Value) -> Result<Value> {
        let predicate = self.resize(predicate, 32, false);
        let answer = self.builtin(name, &predicate.ty, &[Argument::signed(&predicate)?]);
        self.is_nonzero(&answer)
    }

    /// Calls a function that gives another work-item's value. Pointers and narrow integers travel as wider integers.
    pub(super) fn move_across(&mut self, name: &str, values: &[Value], more: &[Argument]) -> Result<Value> {
        let ty = &values[0].ty;
        let mut arguments = Vec::new();
        for value in values {
            arguments.push(Argument::unsigned(&match ty.scalar().kind {
                Kind::Pointer { .. } => self.reinterpret(value, &Type::int(64)),
                Kind::Int(..32) => self.resize(value, 32, false),
                _ => value.clone(),
            })?);
        }
        arguments.extend_from_slice(more);
        let moved = self.builtin(name, &arguments[0].0.ty, &arguments);
        Ok(if ty.is_int() { self.resize(&moved, ty.bits(), false) } else { self.reinterpret(&moved, ty) })
    }

    fn combine(&mut self, name: &str, is_signed: bool, inst: &mut Instruction) -> Result<Value> {
        let (group, operation) = (self.group_name(inst)?, inst.named(GroupOperation::from_u32)?);
        let value = self.operand(inst)?;
        let is_core = (Op::GroupIAdd..=Op::GroupSMax).contains(&inst.op);
        let family = if is_core || group == "work_group" { group } else { "sub_group_non_uniform" };
        let mut more = Vec::new();
        let function = match operation {
            GroupOperation::Reduce => format!("{family}_reduce_{name}"),
            GroupOperation::InclusiveScan => format!("{family}_scan_inclusive_{name}"),
            GroupOperation::ExclusiveScan => format!("{family}_scan_exclusive_{name}"),
            GroupOperation::ClusteredReduce => {
                more.push(Argument::unsigned(&Value::int(self.constant_operand(inst)?))?);
                format!("sub_group_clustered_reduce_{name}")
            }
            _ => unsupported!("the group operation {operation:?} is not supported"),
        };
        if !value.ty.is_int() || value.ty.bits() >= 32 {
            return Ok(self.builtin(&function, &value.ty, &[vec![Argument::new(&value, is_signed)?], more].concat()));
        }
        // Work-group functions take no narrow integers. One in the top bits has the identities of a wide one.
        let wide = self.resize(&value, 32, false);
        let shift = wide.ty.number(if matches!(name, "min" | "max") { 32 - value.ty.bits() } else { 0 }.into());
        let raised = Argument::new(&self.binary("shl", &wide, &shift)?, is_signed)?;
        let result = self.builtin(&function, &wide.ty, &[vec![raised], more].concat());
        let lowered = self.binary("lshr", &result, &shift)?;
        Ok(self.resize(&lowered, value.ty.bits(), false))
    }
}

/// The end of the OpenCL C function's name, and whether it takes signed integers.
fn combiner(op: Op) -> Option<(&'static str, bool)> {
    use Op::*;
    Some(match op {
        GroupIAdd | GroupFAdd | GroupNonUniformIAdd | GroupNonUniformFAdd => ("add", false),
        GroupIMulKHR | GroupFMulKHR | GroupNonUniformIMul | GroupNonUniformFMul => ("mul", false),
        GroupSMin | GroupNonUniformSMin => ("min", true),
        GroupUMin | GroupFMin | GroupNonUniformUMin | GroupNonUniformFMin => ("min", false),
        GroupSMax | GroupNonUniformSMax => ("max", true),
        GroupUMax | GroupFMax | GroupNonUniformUMax | GroupNonUniformFMax => ("max", false),
        GroupBitwiseAndKHR | GroupLogicalAndKHR | GroupNonUniformBitwiseAnd | GroupNonUniformLogicalAnd => {
            ("and", false)
        }
        GroupBitwiseOrKHR | GroupLogicalOrKHR | GroupNonUniformBitwiseOr | GroupNonUniformLogicalOr => ("or", false),
        GroupBitwiseXorKHR | GroupLogicalXorKHR | GroupNonUniformBitwiseXor | GroupNonUniformLogicalXor => {
            ("xor", false)
        }
        _ => return None,
    })
}
