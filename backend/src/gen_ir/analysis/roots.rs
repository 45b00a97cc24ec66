//! Traces each pointer back to its *root*: the one pointer from which it derives by arithmetic on every path.

use super::cfg::Cfg;
use crate::gen_ir::{Conversion, Function, Op, Value};

pub struct Roots(Vec<Option<Value>>);

impl Roots {
    /// Tracing does not go past a value for which `stop` is true.
    pub fn new(function: &Function, cfg: &Cfg, stop: impl Fn(Value) -> bool) -> Roots {
        let mut roots = Roots(vec![None; function.value_count()]);
        let is_pointer = |value: Value| function.ty(value).is_ptr();
        // A parameter with several roots becomes a root itself, and all that derives from it is traced anew.
        let mut mixed = vec![false; function.value_count()];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            roots.0.fill(None);
            for &block in &cfg.order {
                for inst in function[block].insts.iter().filter(|inst| inst.results.len() == 1) {
                    let result = inst.results[0];
                    roots.0[result.index()] = match inst.op {
                        _ if !is_pointer(result) || stop(result) => None,
                        Op::Offset { .. } | Op::Convert(Conversion::Space) => Some(roots.of(inst.args[0])),
                        Op::Select => Some(roots.of(inst.args[1])).filter(|&root| root == roots.of(inst.args[2])),
                        _ => None,
                    };
                }
                for edge in function[block].terminator.edges() {
                    for (&param, &arg) in function[edge.to].params.iter().zip(&edge.args) {
                        if !is_pointer(param) || mixed[param.index()] || stop(param) {
                            continue;
                        }
                        let root = roots.of(arg);
                        if *roots.0[param.index()].get_or_insert(root) != root {
                            (roots.0[param.index()], mixed[param.index()], changed) = (None, true, true);
                        }
                    }
                }
            }
        }
        roots
    }

    pub fn of(&self, pointer: Value) -> Value {
        self.0.get(pointer.index()).copied().flatten().unwrap_or(pointer)
    }
}
