//! The pass that adds checks to a Unit which was compiled for them, and consumes its notes. `docs/debugging.md` says what
//! each check finds, and `records::findings` what the host gives a launch and gets back.
//!
//! All that it adds is ordinary Gen IR. Each pointer gets *bounds*, and each value that may come from unwritten memory a
//! *shadow*: further values that travel with it through block parameters and calls. What seldom runs, or would be long
//! at every access, is a call of a *helper*, a function that this pass writes once for the Unit.

mod barrier;
mod bounds;
mod code;
mod facts;
mod helpers;
mod lookup;
mod race;
mod range;
mod uninit;
mod writer;

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use self::facts::{Facts, Root};
use self::helpers::Helper;
use self::writer::Writer;
use crate::Pass;
use crate::gen_ir::rewrite::simplify;
use crate::gen_ir::{FuncId, Function, Note, Op, Space};
use crate::llvm_passes::guard::OBJECT_ALIGN;
use crate::records::findings::{Argument, Home, Needs, Site, Table, object};
use crate::unit::{ArgKind, Kernel, Unit};

/// What the functions of a Unit share while they are rewritten.
struct Shared {
    table: RefCell<Table>,
    site_numbers: RefCell<FxHashMap<Site, u32>>,
    /// The helpers that have been called so far. They follow the Unit's own functions.
    helpers: RefCell<Vec<Helper>>,
    /// For each of the Unit's own functions. `None` for a builtin, which is left as it is.
    facts: Vec<Option<Facts>>,
    has_sub_group_barriers: bool,
}

/// What is settled for a kernel and all that it calls, or for all the functions that are no kernels.
#[derive(Clone, Default)]
struct Plan {
    needs: Needs,
    /// The granule of every object, where some pointer's origin is unknown.
    common_granule: Option<u32>,
    /// Whether an item lists its private and local objects, and how many entries have been given out.
    lists_objects: bool,
    listed: u32,
    has_barriers: bool,
    acquires: bool,
    /// The `CLK_*_MEM_FENCE` flags that fences add to every barrier.
    fences: u64,
}

pub const ADD_CHECKS: Pass<Unit> = Pass::required("add-checks", add_checks);

fn add_checks(unit: &mut Unit) {
    let mut table = std::mem::take(&mut unit.findings);
    let facts = facts::of_unit(unit, &table);
    let accesses = facts.iter().flatten().flat_map(|facts| &facts.shared_accesses);
    table.finest_granule = accesses.map(|access| access.granule).fold(OBJECT_ALIGN, u32::min);
    let shared = Shared {
        has_sub_group_barriers: facts.iter().flatten().any(|facts| facts.has_sub_group_barriers),
        table: RefCell::new(table),
        site_numbers: RefCell::default(),
        helpers: RefCell::default(),
        facts,
    };

    // Kernels share their callees, so the numbers that those take come first in each kernel's tables.
    let mut common = Plan {
        common_granule: Some(shared.table.borrow().finest_granule),
        lists_objects: shared.facts.iter().flatten().any(|facts| facts.finds_own_pointers),
        ..Plan::default()
    };
    let reachable = Vec::from_iter(unit.kernels.iter().map(|kernel| unit.reachable(kernel.function)));
    for (function, facts) in unit.functions.iter_mut().zip(&shared.facts) {
        match facts {
            Some(facts) if facts.is_kernel => {}
            Some(facts) => (*function, common) = Writer::new(&shared, facts, common).callee(),
            None => drop_notes(function),
        }
    }
    for (kernel, reachable) in unit.kernels.iter_mut().zip(reachable) {
        let facts = shared.facts[kernel.function.index()].as_ref().expect("a kernel is no builtin");
        let (function, plan) = Writer::new(&shared, facts, shared.plan(kernel, &reachable, &common)).kernel();
        (unit.functions[kernel.function.index()], kernel.args_size) =
            (function, plan.needs.pushed_object(kernel.args.len()));
        shared.table.borrow_mut().kernels.push(plan.needs);
    }
    let own_count = unit.functions.len();
    while let Some(helper) = shared.helper_at(FuncId::new(unit.functions.len())) {
        unit.functions.push(helper.write(&shared));
    }
    unit.functions.iter_mut().for_each(|function| simplify(function, &|_, _| None));
    unit.functions[..own_count].iter_mut().for_each(|function| drop_unused_lookups(function, &shared));
    unit.findings = shared.table.into_inner();
}

impl Shared {
    fn helper_at(&self, id: FuncId) -> Option<Helper> {
        self.helpers.borrow().get(id.index().checked_sub(self.facts.len())?).copied()
    }

    fn plan(&self, kernel: &Kernel, reachable: &[FuncId], common: &Plan) -> Plan {
        let (table, all) = (self.table.borrow(), || reachable.iter().flat_map(|id| &self.facts[id.index()]));
        let accesses = || all().flat_map(|facts| &facts.shared_accesses);
        let has_callees = all().count() > 1;
        let is_vague = has_callees || accesses().any(|access| access.root == Root::Unknown);
        let common_granule = is_vague.then_some(table.finest_granule);
        let writes_anywhere =
            accesses().any(|access| access.root == Root::Unknown && access.writes && access.space != Space::Local);
        let variable =
            |root| if let Root::Variable(number) = root { table.variables.get(number as usize) } else { None };
        let own_code =
            self.facts[kernel.function.index()].iter().flat_map(|facts| &facts.source[Function::ENTRY].insts);
        let noted = Vec::from_iter(
            own_code.filter_map(|inst| if let Op::Note(Note::Object(number)) = inst.op { Some(number) } else { None }),
        );
        let argument = |index: u32| {
            let own =
                || accesses().filter(|access| variable(access.root).is_some_and(|it| it.home == Home::Argument(index)));
            let granule = common_granule.or(own().map(|access| access.granule).min());
            let is_own = |&number: &u32| table.variables[number as usize].home == Home::Argument(index);
            Argument {
                object: noted
                    .iter()
                    .copied()
                    .find(is_own)
                    .map_or(object::ALLOCATION, |number| object::VARIABLE + number),
                granule: granule.unwrap_or(OBJECT_ALIGN),
                may_be_written: writes_anywhere && !kernel.args[index as usize].is_const
                    || own().any(|access| access.writes),
            }
        };
        let locals = accesses().filter(|access| variable(access.root).is_some_and(|it| it.space == Space::Local));
        let local_granule = common_granule.unwrap_or_else(|| locals.map(|it| it.granule).fold(OBJECT_ALIGN, u32::min));
        let has_locals = kernel.local_size > 0 || kernel.args.iter().any(|arg| arg.kind == ArgKind::Local);
        let needs = Needs {
            pushed: kernel.args_size.next_multiple_of(8),
            arguments: (0..kernel.args.len() as u32).map(argument).collect(),
            local_granule: if has_locals { local_granule } else { 0 },
            finds_pointers: all().any(|facts| facts.finds_global_pointers),
            writes_anywhere,
            has_sub_group_barriers: all().any(|facts| facts.has_sub_group_barriers),
            ..if has_callees { common.needs.clone() } else { Needs::default() }
        };
        Plan {
            needs,
            common_granule,
            lists_objects: if has_callees { common.lists_objects } else { all().any(|facts| facts.finds_own_pointers) },
            listed: if has_callees { common.listed } else { 0 },
            has_barriers: all().any(|facts| facts.has_barriers),
            acquires: table.checks.race && all().any(|facts| !facts.acquires.is_empty()),
            fences: all().fold(0, |flags, facts| flags | facts.fences),
        }
    }
}

/// For a function that is not checked.
fn drop_notes(function: &mut Function) {
    function.rewrite(|_, inst| matches!(inst.op, Op::Note(_)).then(|| inst.args[..inst.results.len()].into()));
}

/// Every pointer that comes from memory is looked up, and a call stays even if nothing needs its results.
fn drop_unused_lookups(function: &mut Function, shared: &Shared) {
    let mut used = vec![false; function.value_count()];
    function.uses().for_each(|value| used[value.index()] = true);
    let is_lookup = |op| matches!(op, Op::Call(id) if shared.helper_at(id).is_some_and(Helper::is_lookup));
    for block in &mut function.blocks {
        block.insts.retain(|inst| !is_lookup(inst.op) || inst.results.iter().any(|result| used[result.index()]));
    }
}
