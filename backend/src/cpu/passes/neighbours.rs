//! Merges accesses to neighbouring fields into one message, where each alone would be strided or a gather.
//!
//! Loads move up to the first of their group, and stores down to the last. A merged load may read the gaps between
//! fields; a merged store has none.

use rustc_hash::FxHashMap;

use crate::cpu::analysis::Analysis;
use crate::cpu::analysis::address::Address;
use crate::cpu::analysis::shape::Shape;
use crate::gen_ir::analysis::origin::Origin;
use crate::gen_ir::{BlockId, Cursor, Function, Inst, MemoryFlags, Op, Type, Value, Values};

const MAX_VALUES: i64 = 16;

/// Returns whether anything was merged.
pub fn merge_neighbours(function: &mut Function, analysis: &Analysis) -> bool {
    let groups: Vec<Vec<Group>> = function.block_ids().map(|block| find_groups(function, block, analysis)).collect();
    let mut replacements = FxHashMap::default();
    for (block, groups) in function.block_ids().zip(&groups).filter(|(_, groups)| !groups.is_empty()) {
        let insts = std::mem::take(&mut function[block].insts);
        let members = groups.iter().flat_map(|group| group.members.iter().map(move |member| (member.position, group)));
        let group_at: FxHashMap<usize, &Group> = members.collect();
        for (position, inst) in insts.iter().enumerate() {
            let mut cursor = Cursor { function, block, loc: inst.loc };
            match group_at.get(&position) {
                None => cursor.keep(inst.clone()),
                Some(group) if group.anchor().position != position => {}
                Some(group) if group.stores => group.store(&mut cursor, &insts),
                Some(group) => group.load(&mut cursor, &insts, &mut replacements),
            }
        }
    }
    function.map_uses(|value| replacements.get(&value).copied().unwrap_or(value));
    groups.iter().any(|groups| !groups.is_empty())
}

struct Member {
    position: usize,
    displacement: i64,
    count: i64,
}

struct Group {
    /// The first member's.
    address: Address,
    origin: Origin,
    stores: bool,
    element: Type,
    align: u8,
    members: Vec<Member>,
}

fn find_groups(function: &Function, block: BlockId, analysis: &Analysis) -> Vec<Group> {
    let (mut open, mut closed): (Vec<Group>, Vec<Group>) = Default::default();
    for (position, inst) in
        function[block].insts.iter().enumerate().filter(|(_, inst)| !inst.op.is_pure() && !inst.op.is_probe())
    {
        let (flags, values) = match inst.op {
            Op::Load(flags) if !flags.volatile => (flags, &inst.results[..]),
            Op::Store(flags) if !flags.volatile => (flags, &inst.args[1..]),
            _ => {
                closed.append(&mut open);
                continue;
            }
        };
        let address = analysis.address(function, inst.args[0]);
        let member = Member { position, displacement: address.displacement, count: values.len() as i64 };
        let (origin, stores, element) =
            (analysis.origins[inst.args[0].index()], inst.results.is_empty(), function.ty(values[0]));
        let new = Group { address, origin, stores, element, align: flags.align, members: vec![member] };
        let conflicts =
            |group: &mut Group| (group.stores || stores) && group.origin.may_overlap(origin) && !group.accepts(&new);
        closed.extend(open.extract_if(.., conflicts));
        let contiguous = match address.shape(&analysis.uniformity.shapes) {
            Shape::Affine { stride, .. } | Shape::Likely(stride) | Shape::Permuted(stride) => {
                stride.unsigned_abs() <= element.bytes().into()
            }
            Shape::Near | Shape::AtMost(_) | Shape::Varying => false,
        };
        match open.iter_mut().find(|group| group.accepts(&new)) {
            Some(group) => group.absorb(new),
            None if !contiguous => open.push(new),
            None => {}
        }
        if open.len() > 32 {
            closed.push(open.remove(0));
        }
    }
    closed.append(&mut open);
    closed.retain(Group::pays);
    closed
}

impl Group {
    fn size(&self) -> i64 {
        self.element.bytes().into()
    }

    /// The displacement at which the members start, and how many values they span.
    fn span<'a>(&self, members: impl Iterator<Item = &'a Member> + Clone) -> (i64, i64) {
        let start = members.clone().map(|member| member.displacement).min().unwrap_or(0);
        let ends = members
            .map(|member| (member.displacement.saturating_sub(start) / self.size()).saturating_add(member.count));
        (start, ends.max().unwrap_or(0))
    }

    fn accepts(&self, new: &Group) -> bool {
        let same_kind = self.stores == new.stores && self.size() == new.size();
        let same_place = (self.address.base, self.address.index) == (new.address.base, new.address.index);
        let in_step = self.address.displacement.wrapping_sub(new.address.displacement) % self.size() == 0;
        same_kind && same_place && in_step && self.span(self.members.iter().chain(&new.members)).1 <= MAX_VALUES
    }

    fn absorb(&mut self, new: Group) {
        self.align = self.align.min(new.align).min(self.size() as u8);
        self.members.extend(new.members);
    }

    fn pays(&self) -> bool {
        let (start, span) = self.span(self.members.iter());
        let covered = |index| {
            self.members.iter().any(|member| (0..member.count).contains(&(index - self.slot(member, start) as i64)))
        };
        let count = (0..span).filter(|&index| covered(index)).count() as i64;
        self.members.len() > 1 && if self.stores { count == span } else { count * 4 >= span }
    }

    fn slot(&self, member: &Member, start: i64) -> usize {
        ((member.displacement - start) / self.size()) as usize
    }

    fn anchor(&self) -> &Member {
        &self.members[if self.stores { self.members.len() - 1 } else { 0 }]
    }

    /// The merged message's address and flags, first displacement and number of values.
    fn message(&self, cursor: &mut Cursor, insts: &[Inst]) -> (Value, MemoryFlags, i64, usize) {
        let (start, span) = self.span(self.members.iter());
        let pointer = cursor.offset_by(insts[self.anchor().position].args[0], start - self.anchor().displacement);
        (pointer, MemoryFlags { align: self.align, volatile: false }, start, span as usize)
    }

    fn load(&self, cursor: &mut Cursor, insts: &[Inst], replacements: &mut FxHashMap<Value, Value>) {
        let (pointer, flags, start, span) = self.message(cursor, insts);
        let loaded = cursor.op_many(Op::Load(flags), &[pointer], &vec![self.element; span]);
        for member in &self.members {
            for (&old, &new) in insts[member.position].results.iter().zip(&loaded[self.slot(member, start)..]) {
                replacements.insert(old, cursor.reinterpret(new, cursor.ty(old)));
            }
        }
    }

    fn store(&self, cursor: &mut Cursor, insts: &[Inst]) {
        let (pointer, flags, start, span) = self.message(cursor, insts);
        let mut args = Values::from_elem(pointer, span + 1);
        for member in &self.members {
            for (arg, &value) in args[1 + self.slot(member, start)..].iter_mut().zip(&insts[member.position].args[1..])
            {
                *arg = cursor.reinterpret(value, self.element);
            }
        }
        cursor.op_many(Op::Store(flags), &args, &[]);
    }
}
