//! The functions of a large function's [pieces](crate::cpu::masked), and the code that runs them in turn.
//!
//! A piece takes the dispatch, the arguments, the position, the frame and the node to start at. It returns the node to go
//! on at. For a node that ends in a barrier or a return, it returns that node's number inverted.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Writer;
use super::call::{POSITION, declare_with};
use super::registers::{ARGS, DISPATCH};
use crate::cpu::masked::regions::Region;
use crate::cpu::masked::{Exit, NodeId};
use crate::emit::{Label, V};
use crate::gen_ir::Value;

const FRAME: usize = POSITION + 1;
const START: usize = FRAME + 1;

fn ends_region(exit: &Exit) -> bool {
    matches!(exit, Exit::Barrier(_) | Exit::Return(_))
}

impl Writer<'_> {
    /// Writes the function of each piece, if there are any, and makes room for their frame.
    pub(super) fn write_pieces(&self) {
        let (b, code, pointer, int) = (self.b, self.code, self.b.pointer_type(0), self.b.int_type(32));
        if code.pieces.is_empty() {
            return;
        }
        let entries = FxHashSet::from_iter(code.piece_entries());
        let write = |nodes: &[NodeId]| {
            let function =
                declare_with(b, self.whole, "piece", &[pointer, pointer, pointer, pointer, int], int).internal();
            b.add_attribute(function, Some(FRAME as u32), "noalias", 0);
            b.at(b.here(), || {
                Writer::write((b, self.lines), self.whole, self.part, self.callees, function, |writer| {
                    writer.piece(nodes, &entries)
                });
            });
            function
        };
        let functions =
            code.order.chunk_by(|a, b| code.pieces[a.index()] == code.pieces[b.index()]).map(write).collect();
        let frame = self.stack_slot(b.int_type(8).array(self.part.regions.frame_bytes)).aligned(64);
        let state = &mut *self.state.borrow_mut();
        (state.pieces, state.frame) = (functions, Some(frame));
    }

    fn piece(&self, nodes: &[NodeId], entries: &FxHashSet<NodeId>) {
        let b = self.b;
        self.state.borrow_mut().frame = Some(self.function.param(FRAME));
        self.receive_position();
        let (prologue, number) = (b.here(), |node: NodeId| i64::from(node.0));
        let mut labels: FxHashMap<NodeId, Label> = nodes.iter().map(|&node| (node, b.new_label())).collect();
        let exits = nodes.iter().map(|node| &self.code.nodes[node.index()].exit).filter(|exit| !ends_region(exit));
        for &to in exits.flat_map(Exit::successors) {
            labels.entry(to).or_insert_with(|| {
                let label = b.new_label();
                b.at(label, || b.ret(Some(b.i32(number(to)))));
                label
            });
        }
        self.nodes(nodes, &labels, prologue, |node, _| b.ret(Some(b.i32(!number(node)))));
        let starts = Vec::from_iter(
            nodes.iter().filter(|node| entries.contains(node)).map(|&node| (number(node), labels[&node])),
        );
        self.place_outside();
        b.move_to(prologue);
        b.switch(self.function.param(START), starts[1..].iter().copied(), starts[0].1);
    }

    /// Runs a region by calling its pieces. `leave` writes the barriers and returns.
    pub(super) fn call_pieces(&self, region: &Region, leave: impl Fn(&Exit)) {
        let (b, code, int) = (self.b, self.code, self.b.int_type(32));
        let piece_of = |node: &NodeId| code.pieces[node.index()];
        let (next, position) = (self.stack_slot(int), self.position_for_call());
        let mut nodes = region.nodes.clone();
        nodes.sort_by_key(piece_of);
        let pieces = Vec::from_iter(nodes.chunk_by(|a, b| piece_of(a) == piece_of(b)));
        let labels: FxHashMap<u32, Label> = pieces.iter().map(|nodes| (piece_of(&nodes[0]), b.new_label())).collect();
        let prologue = b.here();
        self.start_region(prologue);
        for nodes in pieces {
            let (piece, mut cases) = (piece_of(&nodes[0]), std::collections::BTreeMap::new());
            for node in nodes {
                let exit = &code.nodes[node.index()].exit;
                if ends_region(exit) {
                    let label = *cases.entry(!i64::from(node.0)).or_insert(b.new_label());
                    self.start_node();
                    b.at(label, || leave(exit));
                } else {
                    let elsewhere = exit.successors().iter().filter(|to| piece_of(to) != piece);
                    cases.extend(elsewhere.map(|to| (i64::from(to.0), labels[&piece_of(to)])));
                }
            }
            b.move_to(labels[&piece]);
            let (function, frame) = (self.state.borrow().pieces[piece as usize], self.frame());
            let result = b.call(
                function,
                &[self.function.param(DISPATCH), self.function.param(ARGS), position, frame, b.load(int, next)],
            );
            b.store(next, result);
            // A piece with no way out is an endless loop.
            let otherwise = cases.pop_last().map_or(labels[&piece], |(_, label)| label);
            b.switch(result, cases, otherwise);
        }
        b.move_to(prologue);
        b.store(next, b.i32(region.nodes[0].0.into()));
        b.jump(labels[&piece_of(&region.nodes[0])]);
    }

    fn frame(&self) -> V {
        self.state.borrow().frame.expect("the function has pieces")
    }

    /// The address of a value that passes between pieces.
    pub(super) fn in_frame(&self, value: Value) -> Option<V> {
        self.part.regions.frame.get(&value).map(|&offset| self.b.offset_by(self.frame(), offset as i64))
    }
}
