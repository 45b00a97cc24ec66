//! Lowers the instructions that take vectors and aggregates apart. With constant indices, they only rename parts.

use cruller_llvm::ir::{self, Opcode};

use crate::gen_ir::{Predicate, Type, Value, Values};
use crate::lower::body::Body;
use crate::lower::{Result, parts};

impl<'m> Body<'_, 'm, '_> {
    /// An index past the end gives the first lane.
    pub fn extract_element(&mut self, inst: ir::Value<'m>) -> Result<Values> {
        let (vector, index) = (self.get(inst.operand(0))?, self.lane_index(inst.operand(1))?);
        let lanes: Vec<_> = vector.chunks(vector.len() / inst.operand(0).ty().lanes().1).collect();
        if let Some(index) = self.at.function.bits(index) {
            return Ok((*lanes.get(index as usize).unwrap_or(&lanes[0])).into());
        }
        Ok((1..lanes.len()).fold(lanes[0].into(), |others: Values, lane| {
            let chosen = self.at.test_with(Predicate::Eq, index, lane as u64);
            self.at.choose_all(chosen, lanes[lane], &others)
        }))
    }

    pub fn insert_element(&mut self, inst: ir::Value<'m>) -> Result<Values> {
        let (mut vector, element) = (self.get(inst.operand(0))?, self.get(inst.operand(1))?);
        let index = self.lane_index(inst.operand(2))?;
        for (lane, parts) in (0..).zip(vector.chunks_mut(element.len())) {
            match self.at.function.bits(index) {
                Some(index) if index == lane => parts.copy_from_slice(&element),
                Some(_) => {}
                None => {
                    let chosen = self.at.test_with(Predicate::Eq, index, lane);
                    parts.copy_from_slice(&self.at.choose_all(chosen, &element, parts));
                }
            }
        }
        Ok(vector)
    }

    fn lane_index(&mut self, index: ir::Value<'m>) -> Result<Value> {
        let index = self.ints(index)?.remove(0);
        Ok(match self.at.function.bits(index.limbs[0]) {
            Some(lane) => self.at.constant(Type::I64, lane),
            None => index.to(&mut self.at, Type::I32, false),
        })
    }

    pub fn shuffle(&mut self, inst: ir::Value<'m>) -> Result<Values> {
        let mut sources = self.get(inst.operand(0))?;
        sources.extend(self.get(inst.operand(1))?);
        let blank = self.zeros(inst.ty().lanes().0)?;
        let lane =
            |index: Option<usize>| index.map_or(&blank[..], |index| &sources[index * blank.len()..][..blank.len()]);
        Ok(inst.mask().flat_map(lane).copied().collect())
    }

    /// `extractvalue` and `insertvalue`.
    pub fn aggregate_member(&mut self, inst: ir::Value<'m>) -> Result<Values> {
        let (mut whole, mut ty, mut start) = (self.get(inst.operand(0))?, inst.operand(0).ty(), 0);
        for &index in inst.indices() {
            for earlier in 0..index {
                start += parts::fields(ty.member(earlier.into()))?.len();
            }
            ty = ty.member(index.into());
        }
        let member = start..start + parts::fields(ty)?.len();
        if inst.is(Opcode::LLVMExtractValue) {
            return Ok(whole[member].into());
        }
        whole[member].copy_from_slice(&self.get(inst.operand(1))?);
        Ok(whole)
    }
}
