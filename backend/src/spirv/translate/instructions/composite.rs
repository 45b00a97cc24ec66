//! Makes vectors, arrays and structs, and takes them apart.

use spirv::Op;

use super::{Operation, check_size};
use crate::spirv::translate::state::Translator;
use crate::spirv::translate::value::{Type, Value, list};
use crate::spirv::{Result, invalid};

/// In a shuffle, the lane whose value does not matter.
const ANY_LANE: u32 = u32::MAX;

impl<'a> Translator<'a> {
    pub(super) fn composite_access(&mut self, Operation { ty, inst, .. }: &mut Operation<'a>) -> Result<Option<Value>> {
        use Op::*;
        Ok(Some(match inst.op {
            CopyObject | ExpectKHR => self.operand(inst)?,
            CopyLogical => {
                let value = self.operand(inst)?;
                check_size(ty)?;
                self.copy_members(&value, ty)?
            }
            CompositeConstruct => {
                let mut members = Vec::new();
                for value in self.values(inst.rest)? {
                    let is_spread = ty.is_vector() && value.ty.is_vector();
                    members.extend(if is_spread { self.members(&value)? } else { vec![value] });
                }
                self.composite(ty, &members)?
            }
            CompositeExtract => {
                let whole = self.operand(inst)?;
                inst.rest.iter().try_fold(whole, |outer, &index| self.extract(&outer, index))?
            }
            CompositeInsert => {
                let [member, whole] = self.operands(inst)?;
                self.insert(&whole, &member, inst.rest)?
            }
            VectorExtractDynamic => {
                let [vector, index] = self.operands(inst)?;
                self.emit(vector.ty.scalar(), format_args!("extractelement {vector}, {index}"))
            }
            VectorInsertDynamic => {
                let [vector, element, index] = self.operands(inst)?;
                self.emit(&vector.ty, format_args!("insertelement {vector}, {element}, {index}"))
            }
            VectorShuffle => {
                let [a, b] = self.operands(inst)?;
                self.shuffle(&a, &b, inst.rest, ty)?
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn extract(&mut self, whole: &Value, index: u32) -> Result<Value> {
        let ty = whole.ty.member(index.into())?;
        self.spend(whole.text.len() + whole.ty.text.len())?;
        Ok(match whole.ty.is_vector() {
            true => self.emit(ty, format_args!("extractelement {whole}, i32 {index}")),
            false => self.emit(ty, format_args!("extractvalue {whole}, {index}")),
        })
    }

    pub(super) fn members(&mut self, whole: &Value) -> Result<Vec<Value>> {
        check_size(&whole.ty)?;
        (0..whole.ty.member_count() as u32).map(|index| self.extract(whole, index)).collect()
    }

    /// Replaces the member at the end of `path`.
    pub fn insert(&mut self, whole: &Value, member: &Value, path: &[u32]) -> Result<Value> {
        let Some((&index, rest)) = path.split_first() else { return Ok(member.clone()) };
        let inner = if rest.is_empty() { member.clone() } else { self.extract(whole, index)? };
        let inner = if rest.is_empty() { inner } else { self.insert(&inner, member, rest)? };
        inner.ty.expect(whole.ty.member(index.into())?)?;
        self.spend(whole.ty.text.len())?;
        Ok(match whole.ty.is_vector() {
            true => self.emit(&whole.ty, format_args!("insertelement {whole}, {inner}, i32 {index}")),
            false => self.emit(&whole.ty, format_args!("insertvalue {whole}, {inner}, {index}")),
        })
    }

    /// A scalar in each of the lanes that `shape` has.
    pub(super) fn splat(&mut self, scalar: &Value, shape: &Type) -> Result<Value> {
        match shape.is_vector() && !scalar.ty.is_vector() {
            true => self.composite(&scalar.ty.shaped_as(shape), &vec![scalar.clone(); shape.lanes() as usize]),
            false => Ok(scalar.clone()),
        }
    }

    fn copy_members(&mut self, value: &Value, ty: &Type) -> Result<Value> {
        if value.ty == *ty || !ty.is_aggregate() {
            return Ok(value.clone());
        }
        let members = (0..).zip(self.members(value)?).map(|(at, member)| self.copy_members(&member, ty.member(at)?));
        let members = members.collect::<Result<Vec<_>>>()?;
        self.composite(ty, &members)
    }

    fn shuffle(&mut self, a: &Value, b: &Value, lanes: &[u32], ty: &Type) -> Result<Value> {
        let available = a.ty.lanes() + b.ty.lanes();
        if lanes.len() != ty.lanes() as usize || lanes.iter().any(|&lane| lane >= available && lane != ANY_LANE) {
            invalid!("it must choose {} of {available} lanes", ty.lanes());
        }
        if a.ty == b.ty && ty.is_vector() {
            let lane = |&lane: &u32| if lane == ANY_LANE { Type::int(32).undefined() } else { Value::int(lane.into()) };
            let (mask, ty) = (list(lanes.iter().map(lane)), a.ty.scalar().shaped_as(ty));
            return Ok(self.emit(&ty, format_args!("shufflevector {a}, {b}, <{} x i32> <{mask}>", lanes.len())));
        }
        // LLVM's instruction takes two vectors of one length.
        let sources = [self.members(a)?, self.members(b)?].concat();
        let lane = |&lane: &u32| sources.get(lane as usize).cloned().unwrap_or_else(|| ty.scalar().undefined());
        let chosen = Vec::from_iter(lanes.iter().map(lane));
        if ty.is_vector() { self.composite(ty, &chosen) } else { Ok(chosen[0].clone()) }
    }
}
