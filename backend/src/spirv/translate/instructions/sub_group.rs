//! What only sub-groups do: votes, ballots and shuffles under divergence, Intel's block accesses, and the clock.

use spirv::{GroupOperation, Op, Scope};

use super::Operation;
use crate::spirv::read::Instruction;
use crate::spirv::translate::builtins::Argument;
use crate::spirv::translate::state::Translator;
use crate::spirv::translate::value::{Type, Value};
use crate::spirv::{Result, invalid};

impl<'a> Translator<'a> {
    pub(super) fn sub_group(&mut self, Operation { ty, inst, .. }: &mut Operation<'a>) -> Result<Option<Value>> {
        use Op::*;
        let has_scope = (GroupNonUniformElect..=GroupNonUniformShuffleDown).contains(&inst.op);
        if (has_scope || inst.op == GroupNonUniformRotateKHR) && self.group_name(inst)? != "sub_group" {
            invalid!("the scope of execution must be Subgroup");
        }
        if let Some((name, count)) = shuffle(inst.op) {
            let values = (0..count).map(|_| self.operand(inst)).collect::<Result<Vec<_>>>()?;
            let lanes = self.lane_numbers(inst)?;
            return self.move_across(name, &values, &lanes).map(Some);
        }
        let int = Type::int(32);
        Ok(Some(match inst.op {
            GroupNonUniformElect => {
                let is_first = self.builtin("sub_group_elect", &int, &[]);
                self.is_nonzero(&is_first)?
            }
            GroupNonUniformAll | GroupNonUniformAny => {
                let predicate = self.operand(inst)?;
                let all = inst.op == GroupNonUniformAll;
                self.vote(if all { "sub_group_non_uniform_all" } else { "sub_group_non_uniform_any" }, &predicate)?
            }
            GroupNonUniformAllEqual => {
                let value = self.operand(inst)?;
                let first = self.move_across("sub_group_broadcast_first", std::slice::from_ref(&value), &[])?;
                let mut equal =
                    self.compare(if value.ty.is_float() { "fcmp oeq" } else { "icmp eq" }, &value, &first)?;
                if equal.ty.is_vector() {
                    equal = self.intrinsic("vector.reduce.and", &[&equal.ty.clone()], ty, &[equal]);
                }
                self.vote("sub_group_non_uniform_all", &equal)?
            }
            GroupNonUniformBallot => {
                let predicate = self.operand(inst)?;
                let predicate = Argument::signed(&self.resize(&predicate, 32, false))?;
                self.builtin("sub_group_ballot", &int.times(4), &[predicate])
            }
            GroupNonUniformInverseBallot
            | GroupNonUniformBallotBitExtract
            | GroupNonUniformBallotBitCount
            | GroupNonUniformBallotFindLSB
            | GroupNonUniformBallotFindMSB => {
                let (name, arguments) = (ballot_query(inst)?, self.lane_numbers(inst)?);
                let answer = self.builtin(name, &int, &arguments);
                self.resize(&answer, ty.bits(), false)
            }
            GroupNonUniformRotateKHR => {
                let (value, mut numbers) = (self.operand(inst)?, self.lane_numbers(inst)?);
                let Some(distance) = numbers.first_mut() else { invalid!("it has no distance") };
                *distance = Argument::signed(&distance.0)?;
                let name = if numbers.len() == 1 { "sub_group_rotate" } else { "sub_group_clustered_rotate" };
                self.move_across(name, &[value], &numbers)?
            }
            SubgroupBlockReadINTEL | SubgroupBlockWriteINTEL => self.block_access(ty, inst)?,
            SubgroupImageBlockReadINTEL | SubgroupImageBlockWriteINTEL => {
                let [image, position] = self.operands(inst)?;
                let data = inst.optional().map(|id| self.value(id)).transpose()?;
                let (verb, moved) = data.as_ref().map_or(("read", &*ty), |data| ("write", &data.ty));
                let kind = if moved.bits() == 16 { "_us" } else { "" };
                let rows = if moved.is_vector() { moved.lanes().to_string() } else { "".into() };
                let mut arguments = vec![Argument::signed(&image)?, Argument::signed(&position)?];
                arguments.extend(data.as_ref().map(Argument::unsigned).transpose()?);
                self.builtin(&format!("intel_sub_group_block_{verb}{kind}{rows}"), ty, &arguments)
            }
            ReadClockKHR => {
                let name = match Scope::from_u32(self.constant_operand(inst)? as u32) {
                    Some(Scope::Subgroup) => "clock_read_sub_group",
                    Some(Scope::Workgroup) => "clock_read_work_group",
                    _ => "clock_read_device",
                };
                let time = self.builtin(name, &Type::int(64), &[]);
                self.reinterpret(&time, ty)
            }
            _ => return Ok(None),
        }))
    }

    /// Reads the remaining operands as `uint`s, or vectors of them.
    fn lane_numbers(&mut self, inst: &mut Instruction) -> Result<Vec<Argument>> {
        self.values(inst.rest)?.iter().map(|number| Argument::unsigned(&self.resize(number, 32, false))).collect()
    }

    /// Each lane moves one element of each row. SYCL does this for more types and spaces than OpenCL C has functions for.
    fn block_access(&mut self, ty: &Type, inst: &mut Instruction) -> Result<Value> {
        let (start, int) = (self.operand(inst)?, Type::int(32));
        let data = (inst.op == Op::SubgroupBlockWriteINTEL).then(|| self.operand(inst)).transpose()?;
        let moved = data.as_ref().map_or(ty, |data| &data.ty);
        let (element, mut rows) = (moved.scalar(), Vec::new());
        let [lane, width] = ["get_sub_group_local_id", "get_max_sub_group_size"].map(|name| self.pure(name, &int, &[]));
        for row in 0..moved.lanes() {
            let first = self.binary("mul nsw", &width, &Value::int(row.into()))?;
            let index = self.binary("add nsw", &first, &lane)?;
            let pointer = self.emit(&start.ty, format_args!("getelementptr {element}, {start}, {index}"));
            match &data {
                Some(data) => {
                    let value = if moved.is_vector() { self.extract(data, row)? } else { data.clone() };
                    self.store(&pointer, &value, element.align, false)?;
                }
                None => rows.push(self.load(element, &pointer, element.align, false)),
            }
        }
        if ty.is_vector() { self.composite(ty, &rows) } else { Ok(rows.pop().unwrap_or_else(|| ty.undefined())) }
    }
}

/// The function for a shuffle, and how many values stand before its lane.
fn shuffle(op: Op) -> Option<(&'static str, usize)> {
    use Op::*;
    Some(match op {
        GroupNonUniformBroadcast => ("sub_group_non_uniform_broadcast", 1),
        GroupNonUniformBroadcastFirst => ("sub_group_broadcast_first", 1),
        GroupNonUniformShuffle | SubgroupShuffleINTEL => ("sub_group_shuffle", 1),
        GroupNonUniformShuffleXor | SubgroupShuffleXorINTEL => ("sub_group_shuffle_xor", 1),
        GroupNonUniformShuffleUp => ("sub_group_shuffle_up", 1),
        GroupNonUniformShuffleDown => ("sub_group_shuffle_down", 1),
        SubgroupShuffleUpINTEL => ("intel_sub_group_shuffle_up", 2),
        SubgroupShuffleDownINTEL => ("intel_sub_group_shuffle_down", 2),
        _ => return None,
    })
}

fn ballot_query(inst: &mut Instruction) -> Result<&'static str> {
    Ok(match inst.op {
        Op::GroupNonUniformInverseBallot => "sub_group_inverse_ballot",
        Op::GroupNonUniformBallotBitExtract => "sub_group_ballot_bit_extract",
        Op::GroupNonUniformBallotFindLSB => "sub_group_ballot_find_lsb",
        Op::GroupNonUniformBallotFindMSB => "sub_group_ballot_find_msb",
        _ => match inst.named(GroupOperation::from_u32)? {
            GroupOperation::InclusiveScan => "sub_group_ballot_inclusive_scan",
            GroupOperation::ExclusiveScan => "sub_group_ballot_exclusive_scan",
            _ => "sub_group_ballot_bit_count",
        },
    })
}
