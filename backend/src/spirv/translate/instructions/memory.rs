//! Loads, stores, copies and the arithmetic of pointers.

use spirv::{Decoration, MemoryAccess, Op};

use super::Operation;
use crate::spirv::read::{Id, Instruction};
use crate::spirv::translate::state::Translator;
use crate::spirv::translate::value::{Kind, Type, Value, list};
use crate::spirv::translate::variables::stated_alignment;
use crate::spirv::{Result, invalid};

/// What an instruction's memory operands and its pointer say.
#[derive(Clone, Copy, Default)]
struct Access {
    align: Option<u64>,
    is_volatile: bool,
}

fn volatility(is_volatile: bool) -> &'static str {
    if is_volatile { "volatile " } else { "" }
}

impl<'a> Translator<'a> {
    pub(super) fn memory(&mut self, Operation { id, ty, inst }: &mut Operation<'a>) -> Result<Option<Value>> {
        use Op::*;
        Ok(Some(match inst.op {
            Load => {
                let pointer = inst.word()?;
                let (access, pointer) = (self.access(pointer, inst)?, self.address(pointer)?);
                self.load(ty, &pointer, access.align.unwrap_or(ty.align), access.is_volatile)
            }
            Store => {
                let (pointer, value) = (inst.word()?, self.operand(inst)?);
                let (access, pointer) = (self.access(pointer, inst)?, self.address(pointer)?);
                self.store(&pointer, &value, access.align.unwrap_or(value.ty.align), access.is_volatile)?;
                ty.undefined()
            }
            CopyMemory | CopyMemorySized => self.copy_instruction(inst)?,
            AccessChain
            | InBoundsAccessChain
            | PtrAccessChain
            | InBoundsPtrAccessChain
            | UntypedAccessChainKHR
            | UntypedInBoundsAccessChainKHR
            | UntypedPtrAccessChainKHR
            | UntypedInBoundsPtrAccessChainKHR => self.access_chain(*id, inst)?,
            PtrDiff => {
                let [a, b] = self.operands(inst)?;
                let size = self.pointee(&a.ty).map_or(1, |element| element.size.max(1));
                let [a, b] = [a, b].map(|pointer| self.cast("ptrtoint", &pointer, &Type::int(64)));
                let bytes = self.binary("sub", &a, &b)?;
                let elements = self.binary("sdiv", &bytes, &Value::long(size))?;
                self.resize(&elements, ty.bits(), true)
            }
            SizeOf => {
                let pointer = self.operand(inst)?;
                ty.number(self.pointee(&pointer.ty)?.size.into())
            }
            _ => return Ok(None),
        }))
    }

    fn address(&mut self, pointer: Id) -> Result<Value> {
        let pointer = self.value(pointer)?;
        pointer.ty.space().map(|_| pointer)
    }

    /// Reads one set of memory operands, if any is left.
    fn access(&self, pointer: Id, inst: &mut Instruction) -> Result<Access> {
        let mask = MemoryAccess::from_bits_retain(inst.optional().unwrap_or(0));
        let stated = if mask.contains(MemoryAccess::ALIGNED) { stated_alignment(inst.word()?) } else { None };
        // Each of the other flags has one operand.
        for _ in (mask - MemoryAccess::VOLATILE - MemoryAccess::ALIGNED - MemoryAccess::NONTEMPORAL).iter_names() {
            inst.optional();
        }
        let is_volatile = mask.contains(MemoryAccess::VOLATILE) || self.outline.has(pointer, Decoration::Volatile);
        Ok(Access { align: stated.or(self.body.unaligned.contains(&pointer).then_some(1)), is_volatile })
    }

    pub fn load(&mut self, ty: &Type, pointer: &Value, align: u64, is_volatile: bool) -> Value {
        self.emit(ty, format_args!("load {}{ty}, {pointer}, align {align}", volatility(is_volatile)))
    }

    /// A constant array or struct is copied from memory, as clang does it, since it may be large.
    pub fn store(&mut self, pointer: &Value, value: &Value, align: u64, is_volatile: bool) -> Result<()> {
        let (size, access) = (Value::long(value.ty.size), Access { align: Some(align), is_volatile });
        if !value.ty.is_aggregate() || !value.is_constant() {
            self.state(format_args!("store {}{value}, {pointer}, align {align}", volatility(is_volatile)));
        } else if value.is_zero() {
            self.block_operation("memset", [(pointer, access), (&Type::int(8).zero(), Access::default())], &size)?;
        } else if &*value.text != "undef" {
            let source = (&self.in_constant_memory(value), Access { align: Some(value.ty.align), is_volatile });
            self.block_operation("memcpy", [(pointer, access), source], &size)?;
        }
        Ok(())
    }

    fn copy_instruction(&mut self, inst: &mut Instruction) -> Result<Value> {
        let ids @ [to, from] = inst.words()?;
        let (pointers, mut natural) = ([self.address(to)?, self.address(from)?], 1);
        let size = if inst.op == Op::CopyMemorySized {
            self.operand(inst)?
        } else {
            let content = self.pointee(&pointers[0].ty).or_else(|_| self.pointee(&pointers[1].ty))?;
            natural = content.align;
            Value::long(content.size)
        };
        // One set of operands serves both pointers.
        let mut again = *inst;
        let first = self.access(ids[0], inst)?;
        let second = self.access(ids[1], if inst.rest.is_empty() { &mut again } else { inst })?;
        let [first, second] = [first, second].map(|access| Access { align: access.align.or(Some(natural)), ..access });
        let size = self.resize(&size, 64, false);
        // clang writes a `memmove` as a copy too.
        let may_overlap = inst.op == Op::CopyMemorySized && !size.is_constant();
        self.block_operation(
            if may_overlap { "memmove" } else { "memcpy" },
            [(&pointers[0], first), (&pointers[1], second)],
            &size,
        )
    }

    /// Calls `llvm.memcpy`, `llvm.memmove` or `llvm.memset`, whose arguments need their alignments.
    fn block_operation(&mut self, name: &str, operands: [(&Value, Access); 2], size: &Value) -> Result<Value> {
        let spaces = operands.iter().filter_map(|(value, _)| Some(format!(".p{}", value.ty.space().ok()?)));
        let symbol = format!("llvm.{name}{}.i64", String::from_iter(spaces));
        let arguments = list(operands.iter().map(|(value, access)| match access.align {
            Some(align) => format!("{} align {align} {}", value.ty, value.text),
            None => value.to_string(),
        }));
        let is_volatile = operands.iter().any(|(_, access)| access.is_volatile);
        let types = list(operands.iter().map(|(value, _)| &value.ty));
        self.state(format_args!("call void @{symbol}({arguments}, {size}, i1 {is_volatile})"));
        self.builtins.insert(symbol.clone(), format!("declare void @{symbol}({types}, i64, i1)\n"));
        Ok(Type::void().undefined())
    }

    fn access_chain(&mut self, id: Id, inst: &mut Instruction) -> Result<Value> {
        use Op::*;
        let stated = (inst.op >= UntypedAccessChainKHR).then(|| self.ty(inst.word()?)).transpose()?;
        let base_id = inst.word()?;
        let base = self.address(base_id)?;
        let outer = stated.map_or_else(|| self.pointee(&base.ty), Ok)?;
        let outer = if outer == Type::void() { Type::int(8) } else { outer };
        let has_element = matches!(
            inst.op,
            PtrAccessChain | InBoundsPtrAccessChain | UntypedPtrAccessChainKHR | UntypedInBoundsPtrAccessChainKHR
        );
        let mut indices = vec![if has_element { self.operand(inst)? } else { Value::long(0) }];

        let (mut ty, mut is_unaligned) = (outer.clone(), self.body.unaligned.contains(&base_id));
        for index in self.values(inst.rest)? {
            let (member, index) = match (&ty.kind, index.integer()) {
                (Kind::Struct { is_packed, .. }, Some(position)) => {
                    is_unaligned |= is_packed;
                    (ty.member(position)?.clone(), Value::int(position))
                }
                (Kind::Struct { .. }, None) => invalid!("an index into a struct must be a constant"),
                (Kind::Array(element, _) | Kind::Vector(element, _), _) => (element.clone(), index),
                _ => invalid!("{ty} has no members"),
            };
            indices.push(index);
            ty = member;
        }
        if indices.iter().any(|index| !matches!(index.ty.kind, Kind::Int(_))) {
            invalid!("an index must be an integer");
        }
        if is_unaligned {
            self.body.unaligned.insert(id);
        }
        if indices.iter().all(Value::is_zero) {
            return Ok(base);
        }
        let is_in_bounds = matches!(
            inst.op,
            InBoundsAccessChain
                | InBoundsPtrAccessChain
                | UntypedInBoundsAccessChainKHR
                | UntypedInBoundsPtrAccessChainKHR
        );
        let (flag, operands) =
            (if is_in_bounds { "inbounds" } else { "" }, format!("{outer}, {base}, {}", list(indices)));
        Ok(match self.body.is_function {
            true => self.emit(&base.ty, format_args!("getelementptr {flag} {operands}")),
            false => base.ty.value(format!("getelementptr {flag} ({operands})")),
        })
    }
}
