//! Lays out the `constant` and program-scope variables in the data segment, and writes their first values.

use cruller_llvm::ir::{self, Layout, Opcode::*, ValueKind::*};
use inkwell::module::Module;
use rustc_hash::FxHashMap;

use super::Result;
use crate::Error;
use crate::gen_ir::Space;
use crate::limits::DATA_BYTES;
use crate::llvm_passes::addresses::steps;
use crate::llvm_passes::spaces;
use crate::unit::DataSegment;

type Offsets<'m> = FxHashMap<ir::Value<'m>, u64>;

/// Gives the segment and each variable's offset. Variables that start as zeros come last, so a binary need not store
/// them. `gap` bytes follow each.
pub fn lay_out<'m>(module: &'m Module, gap: u64) -> Result<(DataSegment, Offsets<'m>)> {
    let layout = Layout::of(module);
    let stored = ir::variables(module).filter(|variable| spaces::declared(variable.ty()) != Some(Space::Local));
    let mut variables: Vec<_> = stored.filter_map(|variable| Some((variable, variable.initialiser()?))).collect();
    variables.sort_by_key(|(_, value)| value.is_blank());

    let (mut segment, mut offsets) = (DataSegment { align: 1, ..DataSegment::default() }, Offsets::default());
    let mut written = 0;
    for &(variable, value) in &variables {
        let (size, align) = (layout.size(value.ty()), variable.alignment().max(layout.align(value.ty())));
        let offset = segment.size.next_multiple_of(align.into());
        offsets.insert(variable, offset);
        (segment.size, segment.align) = (offset.saturating_add(size).saturating_add(gap), segment.align.max(align));
        if segment.size > DATA_BYTES {
            return Err(Error::Limit(format!(
                "constant and program-scope variables take more than the limit of {DATA_BYTES} bytes"
            )));
        }
        if spaces::declared(variable.ty()) == Some(Space::Global) {
            segment.variable_size += size;
        }
        if !value.is_blank() {
            written = segment.size;
        }
    }
    segment.bytes = vec![0; written as usize];
    let mut writer = Writer { segment, layout, offsets };
    for (variable, value) in variables {
        let unknown = || {
            Error::Unsupported(format!(
                "the initial value of '{}' is not known when the program is built",
                variable.name()
            ))
        };
        writer.write(value, writer.offsets[&variable]).ok_or_else(unknown)?;
    }
    Ok((writer.segment, writer.offsets))
}

/// A constant address: a number of bytes past a variable or, without one, past null.
pub fn address<'m>(value: ir::Value<'m>, layout: Layout) -> Option<(Option<ir::Value<'m>>, u64)> {
    match value.opcode() {
        _ if value.is_variable() => Some((Some(value), 0)),
        _ if value.is_blank() => Some((None, 0)),
        None => Some((None, value.integer()? as u64)),
        Some(LLVMAddrSpaceCast | LLVMBitCast | LLVMPtrToInt | LLVMIntToPtr) => address(value.operand(0), layout),
        Some(op @ (LLVMAdd | LLVMSub)) => {
            let ((base, offset), step) = (address(value.operand(0), layout)?, value.operand(1).integer()?);
            Some((base, offset.wrapping_add_signed(if op == LLVMAdd { step } else { step.wrapping_neg() })))
        }
        Some(LLVMGetElementPtr) => {
            let (base, offset) = address(value.operand(0), layout)?;
            let (varying, fixed) = steps(value, layout);
            varying.is_empty().then(|| (base, offset.wrapping_add_signed(fixed)))
        }
        _ => None,
    }
}

struct Writer<'m> {
    segment: DataSegment,
    layout: Layout<'m>,
    offsets: Offsets<'m>,
}

impl<'m> Writer<'m> {
    fn write(&mut self, value: ir::Value<'m>, at: u64) -> Option<()> {
        if value.is_blank() {
            return Some(());
        }
        if let Some(bytes) = value.data() {
            return self.put(bytes, at);
        }
        if let Some(count) = value.ty().member_count() {
            return (0..count).try_for_each(|i| self.write(value.member(i)?, at + self.layout.offset(value.ty(), i)));
        }
        let size = self.layout.store_size(value.ty()) as usize;
        let words = match value.kind() {
            LLVMConstantIntValueKind | LLVMConstantFPValueKind => value.words(),
            _ => match address(value, self.layout)? {
                (None, number) => vec![number],
                (Some(variable), offset) => {
                    self.segment.relocations.push(at);
                    vec![self.offsets.get(&variable).filter(|_| size == 8)?.wrapping_add(offset)]
                }
            },
        };
        self.put(words.into_iter().flat_map(u64::to_le_bytes).collect::<Vec<_>>().get(..size)?, at)
    }

    fn put(&mut self, bytes: &[u8], at: u64) -> Option<()> {
        self.segment.bytes.get_mut(at as usize..at as usize + bytes.len())?.copy_from_slice(bytes);
        Some(())
    }
}
