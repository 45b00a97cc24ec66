//! What the checks need to know of a function before they change it.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::gen_ir::analysis::cfg::Cfg;
use crate::gen_ir::analysis::roots::Roots;
use crate::gen_ir::*;
use crate::records::findings::{Table, Touch};
use crate::unit::{ArgKind, Kernel, Unit, common_power};

pub const LOCAL_FENCE: u64 = 1;
pub const GLOBAL_FENCE: u64 = 2;

/// What a pointer derives from on every path.
#[derive(Clone, Copy, PartialEq)]
pub enum Root {
    Variable(u32),
    /// Memory of the builtins' own.
    Trusted,
    Unknown,
}

#[derive(Clone, Copy)]
pub struct Access {
    pub root: Root,
    pub space: Space,
    pub touch: Touch,
    pub writes: bool,
    pub bytes: u32,
    pub align: u8,
    /// The largest power of two that divides its address and its size.
    pub granule: u32,
}

/// A pointer as another, which no offset made, plus a constant and some scaled indices.
pub struct Path {
    pub base: Value,
    pub fixed: i64,
    pub terms: Vec<(Value, i64)>,
}

/// Which pointer an integer is the address of, give or take a distance.
#[derive(Clone, Copy, PartialEq)]
pub enum Carried {
    Nothing,
    Pointer(Value),
    Several,
}

pub struct Facts {
    /// The function as it was. Its values keep their numbers in the new one.
    pub source: Function,
    pub is_kernel: bool,
    pub cfg: Cfg,
    definitions: Definitions,
    roots: Roots,
    /// The reads of pushed constants that give a pointer to a builtin's memory, such as an image's.
    trusted_args: FxHashSet<u32>,
    carried: FxHashMap<Value, Carried>,
    /// The values that the program itself has as operands.
    used: FxHashSet<Value>,
    /// The block parameters that may come from unwritten memory.
    pub doubtful: FxHashSet<Value>,
    /// For the values that may be a variable which is in registers and unwritten, its number and the offset.
    pub unset: FxHashMap<Value, (u32, u64)>,
    /// The results of the atomic operations from which an item may learn that another has finished with some memory.
    pub acquires: FxHashSet<Value>,
    /// The blocks after whose end an atomic operation that writes may run.
    pub updates_after: Vec<bool>,
    /// Those that may be to local or global memory.
    pub shared_accesses: Vec<Access>,
    pub has_updates: bool,
    pub finds_global_pointers: bool,
    pub finds_own_pointers: bool,
    pub has_barriers: bool,
    pub has_sub_group_barriers: bool,
    pub fences: u64,
}

/// `None` for the builtins that take no pointer of the program's.
pub fn of_unit(unit: &Unit, table: &Table) -> Vec<Option<Facts>> {
    let mut all = Vec::from_iter(unit.functions.iter().map(|_| None));
    let unit_has_updates = unit.functions.iter().flat_map(Function::insts).any(is_update);
    for id in unit.kernels.iter().flat_map(|kernel| unit.reachable(kernel.function)) {
        let (function, kernel) = (unit.function(id), unit.kernels.iter().find(|kernel| kernel.function == id));
        let calls_checked = function.callees().any(|callee| all[callee.index()].is_some());
        if all[id.index()].is_none() && (calls_checked || !table.builtins.contains(&id)) {
            let is_part = calls_checked || kernel.is_none();
            all[id.index()] = Some(Facts::new(function.clone(), kernel, is_part && unit_has_updates));
        }
    }
    all
}

pub fn is_update(inst: &Inst) -> bool {
    matches!(inst.op, Op::Atomic(op, _) if op != AtomicOp::Load)
}

/// Whether memory in this space may have a shadow.
pub fn is_shadowed(space: Space) -> bool {
    matches!(space, Space::Private | Space::Local | Space::Generic)
}

impl Facts {
    /// `updates_elsewhere` says that a caller or a callee may have atomic operations that write.
    fn new(source: Function, kernel: Option<&Kernel>, updates_elsewhere: bool) -> Facts {
        let cfg = Cfg::new(&source);
        let has = |note| source.insts().any(|inst| inst.op == Op::Note(note));
        let fence = |inst: &Inst| match inst.op {
            Op::Note(Note::Fence) => source.bits(inst.args[0]).unwrap_or(LOCAL_FENCE | GLOBAL_FENCE),
            _ => 0,
        };
        let opaque = kernel.iter().flat_map(|kernel| &kernel.args);
        let opaque = opaque.filter(|arg| !matches!(arg.kind, ArgKind::Value | ArgKind::Buffer(_)));
        let mut facts = Facts {
            is_kernel: kernel.is_some(),
            definitions: Definitions::new(&source),
            roots: Roots::new(&source, &cfg, |_| false),
            trusted_args: opaque.flat_map(|arg| arg.offset..arg.offset + arg.size).collect(),
            carried: FxHashMap::default(),
            used: (source.insts().filter(|inst| inst.op != Op::Note(Note::Read)))
                .flat_map(|inst| inst.args.iter().copied())
                .chain(cfg.order.iter().flat_map(|&block| source[block].terminator.uses()))
                .collect(),
            doubtful: FxHashSet::default(),
            unset: FxHashMap::default(),
            acquires: FxHashSet::default(),
            updates_after: vec![updates_elsewhere; source.blocks.len()],
            shared_accesses: Vec::new(),
            has_updates: updates_elsewhere || source.insts().any(is_update),
            finds_global_pointers: false,
            finds_own_pointers: false,
            has_barriers: has(Note::Barrier),
            has_sub_group_barriers: has(Note::SubGroupBarrier),
            fences: source.insts().map(fence).fold(0, |all, flags| all | flags),
            cfg,
            source,
        };
        facts.follow_addresses();
        facts.follow_unwritten_values();
        facts.find_synchronisation(updates_elsewhere);
        let is_shared =
            |access: &Access| access.root != Root::Trusted && !matches!(access.space, Space::Private | Space::Constant);
        facts.shared_accesses = facts.source.insts().filter_map(|inst| facts.access(inst)).filter(is_shared).collect();
        let found = facts.source.insts().filter(|inst| facts.finds_pointers(inst));
        let spaces = FxHashSet::from_iter(found.filter_map(|inst| facts.source.ty(inst.results[0]).space()));
        facts.finds_global_pointers = spaces.iter().any(|space| !matches!(space, Space::Private | Space::Local));
        facts.finds_own_pointers = spaces.into_iter().any(is_shadowed);
        facts
    }

    pub fn definition(&self, value: Value) -> Option<&Inst> {
        self.definitions.inst(&self.source, value)
    }

    pub fn root(&self, pointer: Value) -> Root {
        match self.definition(self.roots.of(pointer)).map(|inst| inst.op) {
            Some(Op::Note(Note::Object(number))) => Root::Variable(number),
            Some(Op::Slot(_) | Op::Base(_)) => Root::Trusted,
            Some(Op::Arg { offset }) if self.trusted_args.contains(&offset) => Root::Trusted,
            _ => Root::Unknown,
        }
    }

    /// Whether the instruction gives pointers whose objects only their addresses tell.
    pub fn finds_pointers(&self, inst: &Inst) -> bool {
        let Some(&result) = inst.results.first().filter(|&&result| self.source.ty(result).is_ptr()) else {
            return false;
        };
        match inst.op {
            Op::Offset { .. } => self.source.bits(inst.args[0]).is_some(),
            Op::Convert(Conversion::Bits) => !matches!(self.carried(inst.args[0]), Carried::Pointer(_)),
            // A buffer's argument is read only by the note of its object.
            Op::Arg { .. } => self.root(result) == Root::Unknown && !self.is_noted(result),
            Op::Load(_) | Op::Atomic(..) | Op::SubGroup(_) => true,
            _ => false,
        }
    }

    fn is_noted(&self, pointer: Value) -> bool {
        let notes = |inst: &Inst| matches!(inst.op, Op::Note(Note::Object(_))) && inst.args[0] == pointer;
        self.source[Function::ENTRY].insts.iter().any(notes)
    }

    pub fn path(&self, pointer: Value) -> Path {
        let mut path = Path { base: pointer, fixed: 0, terms: Vec::new() };
        while let Some(inst) = self.definition(path.base).filter(|inst| !self.finds_pointers(inst)) {
            match inst.op {
                Op::Offset { scale } => match self.source.signed(inst.args[1]) {
                    Some(index) => path.fixed = path.fixed.wrapping_add(index.wrapping_mul(scale)),
                    None => path.terms.insert(0, (inst.args[1], scale)),
                },
                Op::Convert(Conversion::Space) => {}
                _ => break,
            }
            path.base = inst.args[0];
        }
        path
    }

    /// The slot of the private variable that starts at the pointer.
    pub fn slot_of(&self, pointer: Value) -> Option<SlotId> {
        match self.definition(self.path(pointer).base)? {
            &Inst { op: Op::Slot(slot), .. } => Some(slot),
            Inst { op: Op::Note(Note::Object(_)), args, .. } => self.slot_of(args[0]),
            _ => None,
        }
    }

    pub fn access(&self, inst: &Inst) -> Option<Access> {
        let values = if inst.results.is_empty() { inst.args.get(1..)? } else { &inst.results[..] };
        let bytes = self.source.ty(*values.first()?).bytes() * values.len() as u32;
        let (touch, align) = match inst.op {
            Op::Load(flags) => (Touch::Read, flags.align),
            Op::Store(flags) => (Touch::Write, flags.align),
            Op::Atomic(AtomicOp::Load, _) => (Touch::AtomicRead, bytes as u8),
            Op::Atomic(..) => (Touch::Update, bytes as u8),
            _ => return None,
        };
        let (root, space) = (self.root(inst.args[0]), self.source.ty(inst.args[0]).space()?);
        // LLVM may know a variable to be better aligned than the access needs.
        let align = u32::from(align).min(bytes.next_power_of_two()) as u8;
        let granule = common_power(bytes.into(), align.into()) as u32;
        Some(Access { root, space, touch, writes: touch.writes(), bytes, align, granule })
    }

    /// Whether these bytes of a load are only there to fill a vector: clang loads all of `*p` for `p->x`.
    pub fn only_fills(&self, inst: &Inst, bytes: Range<u32>) -> bool {
        let is_used = |results: &[Value]| results.iter().any(|result| self.used.contains(result));
        matches!(inst.op, Op::Load(_)) && is_used(&inst.results) && {
            let size = self.source.ty(inst.results[0]).bytes();
            !is_used(&inst.results[(bytes.start / size) as usize..bytes.end.div_ceil(size) as usize])
        }
    }

    pub fn carried(&self, integer: Value) -> Carried {
        self.carried.get(&integer).copied().unwrap_or(Carried::Nothing)
    }

    /// Each value that an edge passes, with the parameter that takes it.
    fn passed(&self, block: BlockId) -> Vec<(Value, Value)> {
        let edges = self.source[block].terminator.edges().iter();
        edges.flat_map(|edge| edge.args.iter().copied().zip(self.source[edge.to].params.iter().copied())).collect()
    }

    /// An address may be moved by an integer that is none, or rounded. Anything else loses its pointer.
    fn follow_addresses(&mut self) {
        use Carried::*;
        let mut mixed = FxHashSet::default();
        loop {
            let (mut carried, count) = (FxHashMap::default(), mixed.len());
            for &block in &self.cfg.order {
                for inst in self.source[block].insts.iter().filter(|inst| inst.op.is_pure()) {
                    let of = |index: usize| carried.get(&inst.args[index]).copied().unwrap_or(Nothing);
                    let constant = || self.source.signed(inst.args[1]);
                    let new = match inst.op {
                        Op::Convert(Conversion::Bits) if self.source.ty(inst.args[0]).is_ptr() => Pointer(inst.args[0]),
                        _ if self.source.ty(inst.results[0]) != Type::I64 => continue,
                        _ if (0..inst.args.len()).all(|index| of(index) == Nothing) => continue,
                        Op::Binary(BinaryOp::Add) if of(0) == Nothing => of(1),
                        Op::Binary(BinaryOp::Add | BinaryOp::Sub) if of(1) == Nothing => of(0),
                        Op::Binary(BinaryOp::And) if constant().is_some_and(|mask| mask < 0) => of(0),
                        Op::Select if of(1) == of(2) => of(1),
                        _ => Several,
                    };
                    carried.insert(inst.results[0], new);
                }
                for (arg, param) in self.passed(block).into_iter().filter(|&(arg, _)| self.source.ty(arg) == Type::I64)
                {
                    let new =
                        if mixed.contains(&param) { Several } else { carried.get(&arg).copied().unwrap_or(Nothing) };
                    if *carried.entry(param).or_insert(new) != new {
                        mixed.insert(param);
                    }
                }
            }
            if mixed.len() == count {
                return self.carried = carried;
            }
        }
    }

    fn follow_unwritten_values(&mut self) {
        let mut doubtful = FxHashSet::from_iter(self.source[Function::ENTRY].params.iter().copied());
        let mut unset = FxHashMap::default();
        loop {
            let counts = (doubtful.len(), unset.len());
            for &block in &self.cfg.order {
                for inst in &self.source[block].insts {
                    let reads_shadow =
                        inst.op.effects().accesses && self.source.ty(inst.args[0]).space().is_some_and(is_shadowed);
                    let is_source = reads_shadow || matches!(inst.op, Op::Note(Note::Unset(_)) | Op::Call(_));
                    if is_source || !inst.op.effects().accesses && inst.args.iter().any(|arg| doubtful.contains(arg)) {
                        doubtful.extend(inst.results.iter().copied());
                    }
                    let variable = match inst.op {
                        Op::Note(Note::Unset(number)) => self.source.bits(inst.args[0]).map(|offset| (number, offset)),
                        Op::Select => inst.args[1..].iter().find_map(|arm| unset.get(arm).copied()),
                        _ => None,
                    };
                    unset.extend(variable.map(|variable| (inst.results[0], variable)));
                }
                for (arg, param) in self.passed(block) {
                    doubtful.extend(doubtful.contains(&arg).then_some(param));
                    if let Some(&variable) = unset.get(&arg) {
                        unset.entry(param).or_insert(variable);
                    }
                }
            }
            if counts == (doubtful.len(), unset.len()) {
                return (self.doubtful, self.unset) = (doubtful, unset);
            }
        }
    }

    /// An atomic operation acquires if its order or a fence says so, or if its result steers the item or its group, as
    /// in the locks of OpenCL 1.2. One that only hands out places in a list does not.
    fn find_synchronisation(&mut self, updates_elsewhere: bool) {
        let source = &self.source;
        let mut work = Vec::new();
        let mut sources = FxHashMap::<Value, Vec<Value>>::default();
        for block in source.block_ids() {
            self.passed(block).into_iter().for_each(|(arg, param)| sources.entry(param).or_default().push(arg));
            work.extend(if let Terminator::Branch(condition, _) = source[block].terminator {
                Some(condition)
            } else {
                None
            });
            let is_own = |inst: &&Inst| {
                matches!(inst.op, Op::Store(_)) && source.ty(inst.args[0]).space().is_some_and(is_shadowed)
            };
            work.extend(source[block].insts.iter().filter(is_own).flat_map(|store| &store.args[1..]));
        }
        let mut steering = FxHashSet::default();
        while let Some(value) = work.pop() {
            if steering.insert(value) {
                work.extend(sources.get(&value).into_iter().flatten());
                work.extend(
                    self.definition(value)
                        .filter(|inst| !inst.op.effects().accesses)
                        .into_iter()
                        .flat_map(|inst| &inst.args),
                );
            }
        }
        let (used, is_fenced) = (FxHashSet::from_iter(source.uses()), updates_elsewhere || self.fences != 0);
        let acquires = |inst: &&Inst| match (inst.op, inst.results.first()) {
            (Op::Atomic(_, ordering), Some(result)) => {
                steering.contains(result) || used.contains(result) && (is_fenced || ordering == Ordering::Sequential)
            }
            (Op::Load(flags), Some(result)) => flags.volatile && self.has_updates && steering.contains(result),
            _ => false,
        };
        self.acquires = source.insts().filter(acquires).map(|inst| inst.results[0]).collect();

        let mut work =
            Vec::from_iter(self.cfg.order.iter().filter(|&&block| source[block].insts.iter().any(is_update)));
        while let Some(&block) = work.pop() {
            let is_new = |from: &&BlockId| !std::mem::replace(&mut self.updates_after[from.index()], true);
            work.extend(self.cfg.predecessors(block).iter().filter(is_new));
        }
    }
}
