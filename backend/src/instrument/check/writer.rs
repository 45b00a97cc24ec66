//! Rewrites one function, instruction by instruction, and hands each to the checks that care for it.

use std::cell::{Cell, RefCell};
use std::mem::offset_of;
use std::ops::Deref;

use rustc_hash::FxHashMap;

use super::bounds::Bounds;
use super::code::Code;
use super::facts::{Access, Facts, Root, is_update};
use super::helpers::{Frame, Item};
use super::uninit::shadow_type;
use super::{Plan, Shared};
use crate::gen_ir::*;
use crate::records::findings::{CALL_BITS, Checks, Fault, Pushed, Touch, Use};

pub struct Writer<'a> {
    code: Code,
    pub shared: &'a Shared,
    pub facts: &'a Facts,
    pub checks: Checks,
    pub plan: RefCell<Plan>,
    pub frame: Frame,
    /// Of the pointers that no offset made.
    pub bounds: RefCell<FxHashMap<Value, Bounds>>,
    /// A value that has none is written in full.
    pub shadows: RefCell<FxHashMap<Value, Value>>,
    /// The entries of the item's list of objects that this function fills.
    pub listed: RefCell<Vec<u32>>,
    /// Whether an atomic operation that writes may run after the instruction at hand.
    pub precedes_update: Cell<bool>,
    /// How many of the kernel's barriers have been given a number.
    pub meetings: Cell<u32>,
    replacements: RefCell<FxHashMap<Value, Value>>,
}

impl Deref for Writer<'_> {
    type Target = Code;

    fn deref(&self) -> &Code {
        &self.code
    }
}

impl<'a> Writer<'a> {
    pub fn new(shared: &'a Shared, facts: &'a Facts, plan: Plan) -> Self {
        let mut function = facts.source.clone();
        function.blocks.iter_mut().for_each(|block| block.insts.clear());
        // A target may compute an address as if exact arithmetic did not wrap, and so reach what was not checked.
        (0..function.value_count()).for_each(|value| function.set_exact(Value::new(value), false));
        let code = Code::new(function);
        code.loc.set(facts.source[Function::ENTRY].insts.first().map_or_else(Loc::default, |inst| inst.loc));
        let frame = Frame::from_slice(&code.zeros(&Frame::TYPES));
        let (bounds, shadows, listed, precedes_update, meetings, replacements) = Default::default();
        let (checks, plan) = (shared.table.borrow().checks, RefCell::new(plan));
        Writer {
            code,
            shared,
            facts,
            checks,
            plan,
            frame,
            bounds,
            shadows,
            listed,
            precedes_update,
            meetings,
            replacements,
        }
    }

    /// A callee takes a frame and its parameters' companions after its own parameters, and gives its results' too.
    pub fn callee(mut self) -> (Function, Plan) {
        self.frame = Frame::from_slice(&Frame::TYPES.map(|ty| self.param(Function::ENTRY, ty)));
        let source = &self.facts.source;
        self.function().returns.extend(source.returns.iter().flat_map(|&ty| self.companion_types(ty, true)));
        self.body()
    }

    pub fn kernel(mut self) -> (Function, Plan) {
        self.frame.records = self.pushed(offset_of!(Pushed, records), Type::Ptr(Space::Global));
        if self.checks.race || self.checks.barrier || self.checks.uninit {
            self.frame.item = self.new_slot(Type::I64, (size_of::<Item>() / size_of::<u64>()) as u64);
            self.op_many(Op::Store(MemoryFlags { align: 8, volatile: false }), &self.first_item_words(), &[]);
            self.frame.group = self.clear_local_memory();
        }
        if self.plan.borrow().lists_objects {
            self.frame.objects = self.new_list();
        }
        self.body()
    }

    fn first_item_words(&self) -> Values {
        let stamp = if self.checks.race { self.first_stamp() } else { self.i64(0) };
        let stamps = [offset_of!(Item, first_stamp), offset_of!(Item, local_stamp), offset_of!(Item, global_stamp)];
        let word = |offset| if stamps.contains(&offset) { stamp } else { self.i64(0) };
        [self.frame.item].into_iter().chain((0..size_of::<Item>()).step_by(size_of::<u64>()).map(word)).collect()
    }

    /// A field of `Pushed`.
    pub fn pushed(&self, field: usize, ty: Type) -> Value {
        let offset = self.plan.borrow().needs.pushed + field as u32;
        self.op(Op::Arg { offset }, &[], ty)
    }

    /// The address in local memory that a field of `Pushed` gives.
    pub fn local_part(&self, field: usize) -> Value {
        self.offset(self.op(Op::Base(Region::Local), &[], Type::Ptr(Space::Local)), self.pushed(field, Type::I64), 1)
    }

    pub fn new_slot(&self, element: Type, count: u64) -> Value {
        let slot = SlotId::new(self.function().slots.len());
        self.function().slots.push(Slot { element, count, align: 16 });
        self.op(Op::Slot(slot), &[], Type::Ptr(Space::Private))
    }

    fn body(self) -> (Function, Plan) {
        let source = &self.facts.source;
        for block in source.block_ids() {
            for &param in &source[block].params {
                let types = self.companion_types(self.ty(param), self.facts.doubtful.contains(&param));
                self.receive(param, &Vec::from_iter(types.into_iter().map(|ty| self.param(block, ty))));
            }
        }
        for &block in &self.facts.cfg.order {
            // The entry goes on after the code that a kernel starts with.
            if block != Function::ENTRY {
                self.block.set(block);
            }
            let last_update = source[block].insts.iter().rposition(is_update);
            for (index, inst) in source[block].insts.iter().enumerate() {
                self.loc.set(inst.loc);
                self.precedes_update.set(self.facts.updates_after[block.index()] || last_update >= Some(index));
                self.instruction(inst);
            }
            self.loc.set(source[block].loc);
            self.terminator(source[block].terminator.clone());
        }
        let (mut function, replacements) = (std::mem::take(&mut *self.function()), self.replacements.take());
        function.map_uses(|value| {
            std::iter::successors(Some(value), |at| replacements.get(at).copied()).last().unwrap_or(value)
        });
        (function, self.plan.take())
    }

    /// The types of the values that travel with one: a pointer's bounds, and then a shadow.
    fn companion_types(&self, ty: Type, is_doubtful: bool) -> Vec<Type> {
        let bounds = Bounds::TYPES.into_iter().filter(|_| ty.is_ptr());
        bounds.chain((self.checks.uninit && is_doubtful).then(|| shadow_type(ty))).collect()
    }

    fn companions(&self, value: Value, shadow: Option<Option<Value>>) -> Values {
        let mut companions =
            Values::from_iter(self.ty(value).is_ptr().then(|| self.bounds_of(value).values()).into_iter().flatten());
        let clean = || self.constant(shadow_type(self.ty(value)), 0);
        companions.extend(shadow.filter(|_| self.checks.uninit).map(|shadow| shadow.unwrap_or_else(clean)));
        companions
    }

    fn receive(&self, value: Value, mut companions: &[Value]) {
        if self.ty(value).is_ptr() {
            self.bounds.borrow_mut().insert(value, Bounds::from_slice(companions));
            companions = &companions[Bounds::TYPES.len()..];
        }
        self.shadows.borrow_mut().extend(companions.first().map(|&shadow| (value, shadow)));
    }

    fn terminator(&self, mut terminator: Terminator) {
        match &mut terminator {
            Terminator::Branch(condition, _) => self.use_values(&[*condition], Use::Branch),
            Terminator::Return(values) => {
                values.extend(
                    values.clone().into_iter().flat_map(|value| self.companions(value, Some(self.taint(value)))),
                );
                self.unlist_objects();
            }
            Terminator::Jump(_) => {}
        }
        for edge in terminator.edges_mut() {
            for (arg, param) in edge.args.clone().into_iter().zip(&self.facts.source[edge.to].params) {
                edge.args.extend(self.companions(arg, self.facts.doubtful.contains(param).then(|| self.shadow(arg))));
            }
        }
        self.end(terminator);
    }

    fn keep(&self, inst: &Inst) {
        self.function()[self.block.get()].insts.push(inst.clone());
    }

    fn replace(&self, old: &[Value], new: &[Value]) {
        self.replacements.borrow_mut().extend(old.iter().copied().zip(new.iter().copied()));
    }

    fn instruction(&self, inst: &Inst) {
        match (inst.op, self.facts.access(inst)) {
            (_, Some(access)) => self.access(inst, access),
            (Op::Note(note), _) => self.note(note, inst),
            (Op::Call(callee), _) if self.shared.facts[callee.index()].is_some() => return self.call(callee, inst),
            _ => {
                self.keep(inst);
                self.pass_shadows(inst);
            }
        }
        self.find_bounds(inst);
    }

    fn note(&self, note: Note, inst: &Inst) {
        let first = inst.args[0];
        match note {
            Note::Object(_) => self.replace(&inst.results, &[first]),
            Note::Copied => {
                self.replace(&inst.results, &[first]);
                let shadow = self.shadow(first);
                self.shadows.borrow_mut().extend(shadow.map(|shadow| (inst.results[0], shadow)));
            }
            Note::Unset(_) => {
                self.replace(&inst.results, &self.zeros(&self.types(&inst.results)));
                self.mark_unset(inst.results[0]);
            }
            Note::Declare => self.declare(first),
            Note::Use => self.use_values(&[first], Use::Store),
            Note::Barrier => self.barrier(first),
            Note::SubGroupBarrier => self.sub_group_barrier(first),
            Note::Fence | Note::Read => {}
            Note::ReadTexel => self.check_texel(Touch::Read, &inst.args),
            Note::WriteTexel => self.check_texel(Touch::Write, &inst.args),
        }
    }

    fn call(&self, callee: FuncId, inst: &Inst) {
        let facts = self.shared.facts[callee.index()].as_ref().expect("the callee is checked");
        let number = {
            let calls = &mut self.shared.table.borrow_mut().calls;
            calls.push((inst.loc, facts.source.name.clone()));
            u16::try_from(calls.len()).unwrap_or(0)
        };
        let calls = self.or(self.shl(self.frame.calls, u64::from(CALL_BITS)), u64::from(number));
        let mut args = inst.args.clone();
        args.extend(Frame { calls, ..self.frame }.values());
        args.extend(inst.args.iter().flat_map(|&arg| self.companions(arg, Some(self.taint(arg)))));
        let own = self.types(&inst.results);
        let extra = Vec::from_iter(own.iter().map(|&ty| self.companion_types(ty, true)));
        let results = self.op_many(inst.op, &args, &[own, extra.concat()].concat());
        self.replace(&inst.results, &results);
        let mut rest = &results[inst.results.len()..];
        for (&result, types) in inst.results.iter().zip(extra) {
            self.receive(result, rest.split_off(..types.len()).expect("the call gives them"));
        }
    }

    /// Makes the access only if it is allowed. Otherwise a read gives zeros.
    fn access(&self, inst: &Inst, access: Access) {
        self.use_values(&inst.args[..1], Use::Address);
        let types = self.types(&inst.results);
        let results = if access.root == Root::Trusted {
            self.use_stored_values(inst, access);
            self.op_many(inst.op, &inst.args, &types)
        } else {
            let (path, made) = (self.facts.path(inst.args[0]), RefCell::new(Vec::new()));
            let make = || {
                let bounds = self.bounds_along(&path);
                let mut values = self.watch(inst, access, &path, bounds, || self.op_many(inst.op, &inst.args, &types));
                values.extend(self.access_shadow(inst, access, bounds));
                made.replace(self.types(&values));
                values
            };
            self.usually(self.allows(access, &path), make, || {
                let Access { touch, bytes, align, .. } = access;
                if self.checks.bounds {
                    let bounds = self.bounds_along(&path);
                    self.report(Fault::Bounds { touch, bytes, align }, bounds.object, &[bounds.offset, bounds.size]);
                }
                self.zeros(&made.borrow())
            })
        };
        self.replace(&inst.results, &results);
        self.shadows.borrow_mut().extend(inst.results.iter().copied().zip(results[types.len()..].iter().copied()));
        if self.checks.race && inst.results.first().is_some_and(|result| self.facts.acquires.contains(result)) {
            self.acquire();
        }
    }
}
