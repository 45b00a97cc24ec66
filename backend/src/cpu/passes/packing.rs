//! Turns a message of small elements that fill one word, such as a `uchar4`, into an access of that word.
//!
//! Shifts then take the place of byte shuffles, and the access can be masked or gathered by one instruction.

use crate::gen_ir::{BinaryOp, Conversion, Cursor, Function, Op, Type, Value, Values};

/// Returns whether anything changed. The function stays in canonical form.
pub fn pack_small_messages(function: &mut Function) -> bool {
    let mut changed = false;
    function.rewrite(|cursor, inst| {
        let values = match inst.op {
            Op::Load(_) => &inst.results[..],
            Op::Store(_) => &inst.args[1..],
            _ => return None,
        };
        let element = cursor.ty(values[0]);
        let word =
            Type::int(element.bits() * values.len() as u32).filter(|word| values.len() > 1 && word.bits() <= 32)?;
        changed = true;
        let (int, shifts) = (Type::int(element.bits())?, (0..word.bits().into()).step_by(element.bits() as usize));
        if let Op::Load(_) = inst.op {
            let whole = cursor.op(inst.op, &inst.args, word);
            let field = |shift| {
                let field = cursor.binary_with(BinaryOp::LShr, whole, shift);
                let field = cursor.convert(Conversion::Trunc, field, int);
                cursor.convert(Conversion::Bits, field, element)
            };
            return Some(shifts.map(field).collect());
        }
        let fields: Vec<Value> =
            values.iter().zip(shifts).map(|(&value, shift)| placed(cursor, value, shift, word)).collect();
        let whole = fields.into_iter().reduce(|a, b| cursor.binary(BinaryOp::Or, a, b))?;
        cursor.op_many(inst.op, &[inst.args[0], whole], &[]);
        Some(Values::new())
    });
    changed
}

fn placed(cursor: &mut Cursor, value: Value, shift: u64, word: Type) -> Value {
    let int = Type::int(cursor.ty(value).bits()).unwrap_or(word);
    let bits = cursor.convert(Conversion::Bits, value, int);
    let wide = cursor.convert(Conversion::ZExt, bits, word);
    cursor.binary_with(BinaryOp::Shl, wide, shift)
}
