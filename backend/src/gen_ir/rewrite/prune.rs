//! Removes what a function does not need: unreachable blocks, parameters with a single source, jumps to blocks
//! that nothing else enters, and instructions whose results go unused.

use crate::gen_ir::analysis::cfg::Cfg;
use crate::gen_ir::{BlockId, Definitions, Function, Terminator, Value, Values};

/// Returns whether a parameter was replaced by its source, which may let more fold.
pub fn prune(function: &mut Function) -> bool {
    drop_unreachable(function);
    let forwarded = forward_parameters(function);
    drop_unused(function);
    merge_blocks(function);
    forwarded
}

/// Also puts the blocks in reverse post-order.
fn drop_unreachable(function: &mut Function) {
    let cfg = Cfg::new(function);
    let mut blocks: Vec<_> = std::mem::take(&mut function.blocks).into_iter().map(Some).collect();
    function.blocks = cfg.order.iter().filter_map(|block| blocks[block.index()].take()).collect();
    for edge in function.blocks.iter_mut().flat_map(|block| block.terminator.edges_mut()) {
        edge.to = BlockId::new(cfg.position(edge.to));
    }
}

/// For each value that is a parameter, what its block's predecessors pass.
fn sources(function: &Function) -> Vec<Values> {
    let mut sources = vec![Values::new(); function.value_count()];
    for edge in function.blocks.iter().flat_map(|block| block.terminator.edges()) {
        function[edge.to].params.iter().zip(&edge.args).for_each(|(param, &arg)| sources[param.index()].push(arg));
    }
    sources
}

fn forward_parameters(function: &mut Function) -> bool {
    let sources = sources(function);
    let mut target: Vec<Value> = (0..function.value_count()).map(Value::new).collect();
    let resolve = |target: &[Value], mut value: Value| {
        while target[value.index()] != value {
            value = target[value.index()];
        }
        value
    };
    let (mut changed, mut any) = (true, false);
    while std::mem::take(&mut changed) {
        for &param in function.blocks.iter().flat_map(|block| &block.params) {
            let mut others =
                sources[param.index()].iter().map(|&arg| resolve(&target, arg)).filter(|&arg| arg != param);
            if let Some(first) = others.next().filter(|_| target[param.index()] == param)
                && others.all(|other| other == first)
            {
                target[param.index()] = first;
                (changed, any) = (true, true);
            }
        }
    }
    if any {
        function.map_uses(|value| resolve(&target, value));
    }
    any
}

fn drop_unused(function: &mut Function) {
    let (definitions, sources) = (Definitions::new(function), sources(function));
    let mut work = function[Function::ENTRY].params.clone();
    for block in &function.blocks {
        work.extend(block.insts.iter().filter(|inst| inst.op.effects().stays).flat_map(|inst| &inst.args));
        match &block.terminator {
            Terminator::Branch(condition, _) => work.push(*condition),
            Terminator::Return(values) => work.extend(values),
            Terminator::Jump(_) => {}
        }
    }
    let mut used = vec![false; function.value_count()];
    while let Some(value) = work.pop() {
        if !std::mem::replace(&mut used[value.index()], true) {
            work.extend(definitions.inst(function, value).map_or(&sources[value.index()], |inst| &inst.args));
        }
    }
    let params: Vec<Vec<Value>> = function.blocks.iter().map(|block| block.params.clone()).collect();
    for block in &mut function.blocks {
        block.params.retain(|param| used[param.index()]);
        block.insts.retain(|inst| inst.op.effects().stays || inst.results.iter().any(|result| used[result.index()]));
        for edge in block.terminator.edges_mut() {
            let pairs = edge.args.iter().zip(&params[edge.to.index()]);
            edge.args = pairs.filter(|(_, param)| used[param.index()]).map(|(&arg, _)| arg).collect();
        }
    }
}

fn merge_blocks(function: &mut Function) {
    let mut entries = vec![0_u32; function.blocks.len()];
    function.blocks.iter().flat_map(|block| block.successors()).for_each(|to| entries[to.index()] += 1);
    let mut merged = false;
    for block in function.block_ids() {
        while let Terminator::Jump(edge) = &function[block].terminator
            && entries[edge.to.index()] == 1
            && edge.args.is_empty()
        {
            let next = edge.to;
            let insts = std::mem::take(&mut function[next].insts);
            let terminator = std::mem::replace(&mut function[next].terminator, Terminator::Return(Values::new()));
            function[block].insts.extend(insts);
            function[block].terminator = terminator;
            function[block].loc = function[next].loc;
            merged = true;
        }
    }
    if merged {
        drop_unreachable(function);
    }
}
