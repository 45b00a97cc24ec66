//! The check `bounds`: which object each pointer came from, and whether an access stays inside it.
//!
//! A pointer's offset is computed beside it, and never from its address. So the check does not depend on how a target
//! lays private memory out, and an access that lands in another object is still outside its own.

use std::mem::offset_of;

use super::facts::{Access, Carried, Path};
use super::writer::Writer;
use crate::gen_ir::Type::{Bool, I32, I64, Ptr};
use crate::gen_ir::*;
use crate::records::findings::{Fault, Header, Home, Pushed, PushedObject, Touch, Variable, cell, object};
use crate::unit::ImageDescriptor;

const GENERIC: Type = Ptr(Space::Generic);
/// The offset of a pointer that is not checked, in an object that is twice as large.
const TRUSTED_OFFSET: u64 = 1 << 62;

#[derive(Clone, Copy)]
pub struct Bounds {
    /// The object's word.
    pub object: Value,
    pub offset: Value,
    pub size: Value,
    /// Where the object's shadow and its cells start. Each is null if it has none.
    pub shadow: Value,
    pub cells: Value,
}

impl Bounds {
    pub const TYPES: [Type; 5] = [I32, I64, I64, GENERIC, GENERIC];

    pub fn from_slice(values: &[Value]) -> Bounds {
        Bounds { object: values[0], offset: values[1], size: values[2], shadow: values[3], cells: values[4] }
    }

    pub fn values(self) -> [Value; 5] {
        [self.object, self.offset, self.size, self.shadow, self.cells]
    }
}

impl Writer<'_> {
    fn fixed_bounds(&self, object: u32, offset: u64, size: u64) -> Bounds {
        let null = self.constant(GENERIC, 0);
        Bounds { object: self.i32(object), offset: self.i64(offset), size: self.i64(size), shadow: null, cells: null }
    }

    pub fn bounds_of(&self, pointer: Value) -> Bounds {
        self.bounds_along(&self.facts.path(pointer))
    }

    pub fn bounds_of_base(&self, path: &Path) -> Bounds {
        let known = self.bounds.borrow().get(&path.base).copied();
        known.unwrap_or_else(|| match self.bits(path.base) {
            Some(0) => self.fixed_bounds(object::NULL, 0, 0),
            Some(address) => self.fixed_bounds(object::NONE, address, 0),
            None => self.fixed_bounds(object::TRUSTED, TRUSTED_OFFSET, 2 * TRUSTED_OFFSET),
        })
    }

    pub fn bounds_along(&self, path: &Path) -> Bounds {
        let base = self.bounds_of_base(path);
        Bounds { offset: self.moved(base.offset, path.fixed, &path.terms), ..base }
    }

    /// The parts that lanes are likeliest to share are added first.
    pub fn moved(&self, offset: Value, fixed: i64, terms: &[(Value, i64)]) -> Value {
        let term = |&(index, scale): &(Value, i64)| self.mul(self.convert(Conversion::SExt, index, I64), scale as u64);
        terms.iter().map(term).fold(self.add(offset, fixed as u64), |sum, term| self.add(sum, term))
    }

    /// Finds the bounds of the pointers that an instruction has just given.
    pub fn find_bounds(&self, inst: &Inst) {
        for &result in inst.results.iter().filter(|&&result| self.ty(result).is_ptr()) {
            let bounds = match inst.op {
                _ if self.facts.finds_pointers(inst) => self.look_up(result),
                Op::Note(Note::Object(number)) => self.start_object(number, inst.args[0]),
                Op::Note(Note::Unset(_)) => self.fixed_bounds(object::NULL, 0, 0),
                Op::Select => {
                    let [yes, no] = [1, 2].map(|arm| self.bounds_of(inst.args[arm]).values());
                    Bounds::from_slice(&std::array::from_fn::<_, 5, _>(|it| self.select(inst.args[0], yes[it], no[it])))
                }
                Op::Convert(Conversion::Bits) => {
                    let Carried::Pointer(pointer) = self.facts.carried(inst.args[0]) else { continue };
                    let bounds = self.bounds_of(pointer);
                    Bounds { offset: self.add(bounds.offset, self.sub(inst.args[0], self.as_int(pointer))), ..bounds }
                }
                _ => continue,
            };
            self.bounds.borrow_mut().insert(result, bounds);
        }
    }

    pub fn variable(&self, number: u32) -> Variable {
        self.shared.table.borrow().variables[number as usize].clone()
    }

    fn start_object(&self, number: u32, pointer: Value) -> Bounds {
        let Variable { space, size, home, .. } = self.variable(number);
        let read_only = if space == Space::Constant { object::READ_ONLY } else { 0 };
        let mut bounds = self.fixed_bounds((object::VARIABLE + number) | read_only, 0, size);
        let generic = |pointer| self.convert(Conversion::Space, pointer, GENERIC);
        if let Home::Argument(index) = home {
            let start = self.plan.borrow().needs.pushed_object(index as usize);
            let field = |field: usize, ty| self.op(Op::Arg { offset: start + field as u32 }, &[], ty);
            bounds.size = field(offset_of!(PushedObject, size), I64);
            if space != Space::Local {
                bounds.offset = field(offset_of!(PushedObject, offset), I64);
                bounds.object = field(offset_of!(PushedObject, object), I32);
            }
            if space == Space::Global && self.checks.race {
                bounds.cells = generic(field(offset_of!(PushedObject, cells), Ptr(Space::Global)));
            }
        }
        match (space, home) {
            (Space::Private, _) if self.checks.uninit => bounds.shadow = generic(self.new_shadow_slot(pointer)),
            (Space::Local, _) => {
                let start = self.op(Op::Base(Region::Local), &[], Ptr(Space::Local));
                let position = self.sub(self.as_int(pointer), self.as_int(start));
                if self.checks.uninit {
                    bounds.shadow = generic(self.offset(self.local_part(offset_of!(Pushed, shadow)), position, 1));
                }
                if self.checks.race {
                    let index = self.lshr(position, u64::from(self.plan.borrow().needs.local_granule.ilog2()));
                    bounds.cells =
                        generic(self.offset(self.local_part(offset_of!(Pushed, cells)), index, cell::BYTES as i64));
                }
            }
            (Space::Global, Home::Data(offset)) if self.checks.race => {
                let cells = self.load(Ptr(Space::Global), self.frame.records, offset_of!(Header, data_cells));
                let distance = offset / u64::from(self.shared.table.borrow().finest_granule) * cell::BYTES;
                bounds.cells = generic(self.select(self.ne(cells, 0), self.offset_by(cells, distance as usize), 0));
            }
            _ => {}
        }
        if matches!(space, Space::Private | Space::Local) {
            self.list_object(pointer, bounds);
        }
        bounds
    }

    /// Whether the access lies inside its object, is aligned, and does not write what is read-only. The other checks
    /// need the first of those too, for the sake of their own memory.
    pub fn allows(&self, access: Access, path: &Path) -> Value {
        let (base, bytes, align) = (self.bounds_of_base(path), u64::from(access.bytes), i64::from(access.align));
        if let (Some(size), Some(0), Some(word), []) =
            (self.bits(base.size), self.bits(base.offset), self.bits(base.object), &path.terms[..])
            && u64::try_from(path.fixed).is_ok_and(|offset| offset + bytes <= size && path.fixed % align == 0)
            && !(access.writes && word as u32 & object::READ_ONLY != 0)
        {
            return self.constant(Bool, 1);
        }
        // All that lanes usually share goes into the limit, so that one comparison is left for each lane.
        let mut limit = self.sub(self.binary(BinaryOp::UMax, base.size, bytes - 1), bytes - 1);
        if self.checks.bounds {
            let loose = Vec::from_iter(path.terms.iter().copied().filter(|(_, scale)| scale % align != 0));
            let is_aligned =
                self.eq(self.and(self.moved(base.offset, path.fixed % align, &loose), align as u64 - 1), 0);
            limit = self.select(is_aligned, limit, 0);
            if access.writes {
                limit = self.select(self.eq(self.and(base.object, u64::from(object::READ_ONLY)), 0), limit, 0);
            }
        }
        self.is_below(path, base.offset, limit)
    }

    /// Takes an image, and a position as x, y and a slice.
    pub fn check_texel(&self, touch: Touch, args: &[Value]) {
        let &[image, x, y, slice] = args else { unreachable!("the note has four operands") };
        if !self.checks.bounds {
            return;
        }
        let field = |offset| self.load(I32, image, offset);
        let slices = self.mul(field(offset_of!(ImageDescriptor, depth)), field(offset_of!(ImageDescriptor, layers)));
        let extents = [field(offset_of!(ImageDescriptor, width)), field(offset_of!(ImageDescriptor, height)), slices];
        let [a, b, c] = std::array::from_fn(|axis| self.test(Predicate::ULt, [x, y, slice][axis], extents[axis]));
        self.unless(self.and(self.and(a, b), c), || {
            let [x, y, slice] = [x, y, slice].map(|coordinate| self.resize(coordinate, I64));
            let address = self.word(image, offset_of!(ImageDescriptor, address));
            self.report(Fault::Texel { touch }, self.i32(object::NONE), &[self.or(x, self.shl(y, 32)), slice, address]);
        });
    }
}
