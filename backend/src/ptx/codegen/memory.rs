//! Addresses, memory messages, atomics and fences.

use std::mem::offset_of;

use super::Writer;
use crate::emit::{Ty, V};
use crate::gen_ir::{
    AtomicOp, BinaryOp, Inst, MemoryFlags, Ordering, Predicate, Region, Scope, Space, Type, UnaryOp, Value,
};
use crate::ptx::variant::BUFFER_ALIGN;
use crate::ptx::{Dispatch, Texture};
use crate::unit::{Arg, ArgKind};

/// NVPTX's address spaces.
pub const GLOBAL: u32 = 1;
pub const SHARED: u32 = 3;
const PER_THREAD: u32 = 5;

const WIDEST_ACCESS: u32 = 16;

/// The instruction that adds a `float` to global memory flushes denormals. That changes nothing for a term of this
/// size, 2^-100, or more: a denormal is under half its last place, and its sum with any `float` is zero or normal.
const SMALLEST_NATIVE_TERM: f64 = 1.0 / (1_u128 << 100) as f64;

/// Values of a message that one instruction moves.
struct Piece {
    first: usize,
    /// 0 for one value, as in `Ty::vector`.
    lanes: u32,
    offset: i64,
    align: u32,
}

/// Cuts a message into the widest accesses that its alignment allows.
fn pieces(count: usize, element: Ty, align: u8) -> impl Iterator<Item = Piece> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let (first, left) = (next, count.checked_sub(next).filter(|&left| left > 0)? as u32);
        let offset = first as u32 * element.bytes();
        let align = 1 << (offset | u32::from(align)).trailing_zeros();
        let values = 1 << left.min(align.min(WIDEST_ACCESS) / element.bytes()).max(1).ilog2();
        next += values as usize;
        Some(Piece { first, lanes: if values == 1 { 0 } else { values }, offset: offset.into(), align })
    })
}

impl Writer<'_> {
    pub(super) fn base(&self, region: Region) -> V {
        match region {
            Region::Args => self.global_pointer(self.dispatch(offset_of!(Dispatch, args))),
            Region::Data => self.global_pointer(self.dispatch(offset_of!(Dispatch, data))),
            Region::Local => self.b.pointer_cast(self.local_memory, self.b.pointer_type(0)),
        }
    }

    pub(super) fn pushed_constant(&self, offset: u32, ty: Type) -> V {
        let b = self.b;
        let block = if self.whole.args_in_memory {
            self.base(Region::Args)
        } else {
            self.function.param(self.whole.args_param())
        };
        let read = |ty| b.load(ty, b.offset_by(block, offset.into())).aligned(1 << (offset | 8).trailing_zeros());
        match ty.space() {
            Some(Space::Global | Space::Constant) => {
                let pointer = read(b.pointer_type(GLOBAL));
                let is_buffer = |arg: &Arg| arg.offset == offset && matches!(arg.kind, ArgKind::Buffer(_));
                if self.whole.variant.aligned && self.whole.kernel.args.iter().any(is_buffer) {
                    // Neighbouring accesses can then become one wide one.
                    b.annotate(pointer, "align", b.metadata(&[b.i64(BUFFER_ALIGN.into())]));
                    b.annotate(pointer, "noundef", b.metadata(&[]));
                }
                b.pointer_cast(pointer, b.pointer_type(0))
            }
            _ => read(b.ty(ty)),
        }
    }

    pub(super) fn in_space(&self, pointer: V, space: Space) -> V {
        match space {
            Space::Private => self.nvvm("isspacep.local", &[pointer]),
            Space::Local => self.nvvm("isspacep.shared", &[pointer]),
            _ => self.b.not(self.b.or(self.in_space(pointer, Space::Private), self.in_space(pointer, Space::Local))),
        }
    }

    /// The pointer plus `offset` bytes, in its own address space.
    fn address(&self, pointer: Value, offset: i64) -> V {
        let space = match self.gen_type(pointer).space() {
            Some(Space::Global | Space::Constant) => GLOBAL,
            Some(Space::Local) => SHARED,
            Some(Space::Private) => PER_THREAD,
            _ => 0,
        };
        self.b.pointer_cast(self.b.offset_by(self.value(pointer), offset), self.b.pointer_type(space))
    }

    pub(super) fn load(&self, pointer: Value, ty: Type, count: usize, flags: MemoryFlags) -> Vec<V> {
        let (b, element) = (self.b, self.b.ty(ty));
        let is_constant = self.gen_type(pointer).space() == Some(Space::Constant)
            || self.part.read_only.get(pointer.index()) == Some(&true);
        let read = |Piece { lanes, offset, align, .. }| {
            let loaded = b.load(element.vector(lanes), self.address(pointer, offset));
            loaded.aligned(align).volatile(flags.volatile);
            if is_constant && !flags.volatile {
                b.annotate(loaded, "invariant.load", b.metadata(&[]));
            }
            (0..lanes.max(1)).map(move |lane| if lanes == 0 { loaded } else { b.lane(loaded, lane) })
        };
        pieces(count, element, flags.align).flat_map(read).collect()
    }

    pub(super) fn filter(&self, read: &Inst) -> Vec<V> {
        let texture = Texture::of(&self.part.function, self.definitions(), read);
        let index =
            self.whole.textures.iter().position(|&own| Some(own) == texture).expect("the read was given a texture");
        let args = [self.function.param(Dispatch::WORDS + index), self.value(read.args[2]), self.value(read.args[3])];
        let colour = self.nvvm("tex.unified.2d.v4f32.f32", &args);
        (0..4).map(|channel| self.b.field(colour, channel)).collect()
    }

    pub(super) fn store(&self, pointer: Value, values: &[V], flags: MemoryFlags) {
        let (b, element) = (self.b, values[0].ty());
        for Piece { first, lanes, offset, align } in pieces(values.len(), element, flags.align) {
            let insert = |vector, lane| b.insert(vector, values[first + lane as usize], lane);
            let stored =
                if lanes == 0 { values[first] } else { (0..lanes).fold(element.vector(lanes).undefined(), insert) };
            b.store(self.address(pointer, offset), stored).aligned(align).volatile(flags.volatile);
        }
    }

    /// A sequentially consistent operation is a relaxed one between fences.
    pub(super) fn atomic(&self, inst: &Inst, op: AtomicOp, ordering: Ordering) -> Option<V> {
        let (b, pointer) = (self.b, inst.args[0]);
        let ty = self.gen_type(*inst.results.first().unwrap_or_else(|| &inst.args[1]));
        let operands: Vec<V> = inst.args[1..].iter().map(|&operand| b.as_int(self.value(operand))).collect();
        let scope = if self.gen_type(pointer).space() == Some(Space::Local) { Scope::WorkGroup } else { Scope::System };
        let fence = || (ordering == Ordering::Sequential).then(|| self.fence(scope));
        fence();
        let (int, address) = (b.int_type(ty.bits()), self.address(pointer, 0));
        let native = || b.atomic(op, Ordering::Relaxed, int, address, &operands);
        let in_loop =
            |update| b.atomic_update(Ordering::Relaxed, int, address, |old| b.binary_on_bits(update, old, operands[0]));
        let old = match op.update() {
            Some(update @ (BinaryOp::FMin | BinaryOp::FMax)) => Some(in_loop(update)),
            Some(BinaryOp::FAdd)
                if ty == Type::F32 && scope == Scope::System && !self.whole.kernel.flushes_denormals =>
            {
                let size = b.unary(UnaryOp::FAbs, b.as_float(operands[0]));
                let is_tiny = b.compare(Predicate::FOLt, size, size.ty().float(SMALLEST_NATIVE_TERM));
                Some(self.either(is_tiny, || in_loop(BinaryOp::FAdd), || native().expect("an addition has a result")))
            }
            _ => native(),
        };
        fence();
        old.map(|old| b.reinterpret(old, b.ty(ty)))
    }

    /// The device has no SVM atomics, so it is the whole system.
    pub(super) fn fence(&self, scope: Scope) {
        self.nvvm(if scope == Scope::WorkGroup { "membar.cta" } else { "membar.gl" }, &[]);
    }
}
