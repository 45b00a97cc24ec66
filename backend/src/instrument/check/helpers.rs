//! The functions that checked code calls, what it passes to them, and the one that writes records.

use std::mem::offset_of;

use super::Shared;
use super::code::Code;
use super::writer::Writer;
use super::{lookup, race, uninit};
use crate::gen_ir::Type::{I32, I64, Ptr};
use crate::gen_ir::{AtomicOp, FuncId, Function, Op, Ordering, Space, Special, Terminator, Type, Value, Values};
use crate::records::findings::{Fault, Header, ORIGINS, Record, Site, Touch};

/// What every checked function has at hand. What a kernel does not need is null.
#[derive(Clone, Copy)]
pub struct Frame {
    pub records: Value,
    /// As in `Record::calls`.
    pub calls: Value,
    /// The addresses of an `Item`, a `Group` and the item's list of its objects.
    pub item: Value,
    pub group: Value,
    pub objects: Value,
}

impl Frame {
    pub const TYPES: [Type; 5] = [Ptr(Space::Global), I64, Ptr(Space::Private), Ptr(Space::Local), Ptr(Space::Private)];

    pub fn from_slice(values: &[Value]) -> Frame {
        Frame { records: values[0], calls: values[1], item: values[2], group: values[3], objects: values[4] }
    }

    pub fn values(self) -> [Value; 5] {
        [self.records, self.calls, self.item, self.group, self.objects]
    }
}

/// The layout of what each work-item keeps in private memory.
#[repr(C)]
pub struct Item {
    /// Its stamp before any barrier, and its stamps for the two kinds of memory now.
    pub first_stamp: u64,
    pub local_stamp: u64,
    pub global_stamp: u64,
    /// Not zero once it has run an atomic operation that acquires, or has passed a barrier with an item that has.
    pub has_acquired: u64,
    /// Its last read of unwritten memory: the object with the origin above it, and the offset.
    pub unwritten: u64,
    pub unwritten_offset: u64,
    /// `Group::arrivals` at its last barrier.
    pub arrivals: u64,
    pub has_diverged: u64,
}

/// The layout of what each work-group keeps in local memory.
#[repr(C)]
pub struct Group {
    /// The sum of the weights of all barriers that any item has come to.
    pub arrivals: u64,
    pub has_acquired: u64,
    pub has_diverged: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Helper {
    Report,
    FindGlobal,
    FindOwn,
    Unwritten,
    Conflict,
    Remember(Touch),
}

/// A helper that is being written. Its first parameters are a frame.
pub struct Body<'a> {
    pub code: &'a Code,
    pub shared: &'a Shared,
    pub frame: Frame,
}

impl Helper {
    pub fn is_lookup(self) -> bool {
        matches!(self, Helper::FindGlobal | Helper::FindOwn)
    }

    pub fn write(self, shared: &Shared) -> Function {
        let mut function = Function::new(format!("check.{self:?}").to_lowercase().replace('(', ".").replace(')', ""));
        function.add_block();
        let code = &Code::new(function);
        let frame = Frame::from_slice(&Frame::TYPES.map(|ty| code.param(Function::ENTRY, ty)));
        let body = Body { code, shared, frame };
        let results = match self {
            Helper::Report => body.write_record(),
            Helper::FindGlobal => lookup::find_global(&body),
            Helper::FindOwn => lookup::find_own(&body),
            Helper::Unwritten => uninit::report_use(&body),
            Helper::Conflict => race::judge_conflict(&body),
            Helper::Remember(touch) => race::remember_helper(&body, touch),
        };
        let returns = code.types(&results);
        code.end(Terminator::Return(results));
        let mut function = std::mem::take(&mut *code.function());
        function.returns = returns;
        function
    }
}

impl Body<'_> {
    pub fn params<const N: usize>(&self, types: [Type; N]) -> [Value; N] {
        types.map(|ty| self.code.param(Function::ENTRY, ty))
    }

    pub fn call(&self, helper: Helper, args: &[Value], results: &[Type]) -> Values {
        let mut helpers = self.shared.helpers.borrow_mut();
        let index = helpers.iter().position(|&known| known == helper).unwrap_or_else(|| {
            helpers.push(helper);
            helpers.len() - 1
        });
        let callee = FuncId::new(self.shared.facts.len() + index);
        self.code.op_many(Op::Call(callee), &[&self.frame.values(), args].concat(), results)
    }

    /// Counts a failure in the record of this index, which by default is the site's own.
    pub fn report(&self, index: Option<Value>, site: Value, object: Value, values: &[Value]) {
        let index = index.unwrap_or_else(|| self.code.add(site, ORIGINS as u64));
        let [a, b, c] = [0, 1, 2].map(|index| values.get(index).copied().unwrap_or(self.code.i64(0)));
        self.call(Helper::Report, &[index, site, object, a, b, c], &[]);
    }

    /// A word of the record buffer's header.
    pub fn header(&self, field: usize) -> Value {
        self.code.word(self.frame.records, field)
    }

    fn write_record(&self) -> Values {
        let (code, [index, site, object, a, b, c]) = (self.code, self.params([I32, I32, I32, I64, I64, I64]));
        let first = code.offset_by(self.frame.records, size_of::<Header>());
        let record = code.offset(first, index, size_of::<Record>() as i64);
        let count = code.offset_by(record, offset_of!(Record, count));
        let before = code.op(Op::Atomic(AtomicOp::Add, Ordering::Relaxed), &[count, code.i64(1)], I64);
        code.when(code.eq(before, 0), || {
            code.store(record, offset_of!(Record, site), site);
            code.store(record, offset_of!(Record, object), object);
            code.store(record, offset_of!(Record, calls), self.frame.calls);
            for (axis, value) in [a, b, c].into_iter().enumerate() {
                let step = axis * size_of::<u64>();
                code.store(record, offset_of!(Record, values) + step, value);
                code.store(record, offset_of!(Record, global_id) + step, code.special(Special::GlobalId(axis as u8)));
            }
            code.store(self.frame.records, offset_of!(Header, has_findings), code.i64(1));
        });
        Values::new()
    }
}

impl Writer<'_> {
    pub fn helpers(&self) -> Body<'_> {
        Body { code: self, shared: self.shared, frame: self.frame }
    }

    /// The number of the site for this fault of the instruction at hand.
    pub fn site(&self, fault: Fault) -> Value {
        let site = Site { loc: self.loc.get(), fault };
        self.i32(*self.shared.site_numbers.borrow_mut().entry(site).or_insert_with(|| {
            let sites = &mut self.shared.table.borrow_mut().sites;
            sites.push(site);
            sites.len() as u32 - 1
        }))
    }

    pub fn report(&self, fault: Fault, object: Value, values: &[Value]) {
        self.helpers().report(None, self.site(fault), object, values);
    }
}
