//! Puts a random program together: its launch, its helper functions, and each function's variables.

use super::sample::{INPUT_WORDS, N, SLOTS, Sample};
use super::scope::{Bounded, Features, INTEGERS, Place, Scope, Spread};
use super::statement::Context;
use cruller_utests::client::Range;
use cruller_utests::integer::{SHORT, UCHAR, UINT, ULONG, USHORT};
use fastrand::Rng;

/// The names that a program's other functions may have.
pub const HELPERS: [&str; 3] = ["first", "second", "third"];

const GROUPS: [&[usize]; 20] = [
    &[1],
    &[3],
    &[8],
    &[13],
    &[16],
    &[32],
    &[32],
    &[47],
    &[64],
    &[64],
    &[96],
    &[1, 24],
    &[4, 4],
    &[5, 7],
    &[8, 3],
    &[16, 2],
    &[33, 2],
    &[2, 3, 5],
    &[1, 1, 19],
    &[8, 2, 2],
];

pub fn generate(seed: u64) -> String {
    let rng = &mut Rng::with_seed(seed);
    let range = &launch(rng);
    let mut source = Sample::header(range) + "\n";
    let helpers = &HELPERS[..rng.usize(..=2 * HELPERS.len()).saturating_sub(HELPERS.len())];
    for (index, name) in helpers.iter().enumerate() {
        // Only the first can be called by the others, which bounds the running time.
        source += &Scope::new(rng, range, &helpers[..index.min(1)]).helper(name);
    }
    source + &Scope::new(rng, range, helpers).kernel()
}

fn launch(rng: &mut Rng) -> Range {
    let local = rng.choice(GROUPS).unwrap().to_vec();
    let most_groups = if local == [1] { 40 } else { 5 - local.len() };
    // The widest code is used only for large launches.
    let most_groups = if local.len() == 1 && rng.u32(..3) == 0 { 8 * most_groups } else { most_groups };
    let global = local.iter().map(|size| size * rng.usize(1..=most_groups)).collect();
    let offset = if rng.u32(..4) == 0 {
        local.iter().map(|_| rng.usize(..5) * rng.choice([1, 7, 16, 64]).unwrap()).collect()
    } else {
        Vec::new()
    };
    Range { global, local: if rng.u32(..5) == 0 { Vec::new() } else { local }, offset }
}

impl<'a> Scope<'a> {
    fn new(rng: &'a mut Rng, range: &'a Range, callees: &'a [&'a str]) -> Self {
        let mut sometimes = || rng.u32(..3) == 0;
        let features = Features {
            gotos: !sometimes(),
            vectors: sometimes(),
            floats: sometimes(),
            records: sometimes(),
            pointer: sometimes(),
            ..Features::default()
        };
        Self {
            rng,
            range,
            features,
            callees,
            places: Vec::new(),
            small_values: Vec::new(),
            addresses: Vec::new(),
            declarations: Vec::new(),
            lines: Vec::new(),
            budget: 0,
            names: 0,
        }
    }

    fn helper(mut self, name: &str) -> String {
        self.add_inputs();
        self.add_place("a", &[], Spread::Derived, true);
        self.add_place("b", &[], Spread::Varying, true);
        self.add_place("(*result)", &[], Spread::Varying, true);
        self.budget = self.rng.usize(2..8);
        let attribute = self.pick(&["", "__attribute__((noinline)) "]);
        let body = self.body(&Context::function("return trace;", Spread::Varying));
        format!(
            "{attribute}uint {name}(global const uint *in, int n, uint a, long b, uint *result) {{\n{body}    return trace;\n}}\n"
        )
    }

    fn kernel(mut self) -> String {
        self.features.barriers = !self.range.local.is_empty() && self.rng.bool();
        self.features.atomics = self.one_in(3);
        self.add_inputs();
        self.add_place("u", &[], Spread::Uniform, true);
        self.add_place("w", &[], Spread::Uniform, false);
        let changes_argument = self.one_in(4);
        let spread = if changes_argument { Spread::Varying } else { Spread::Uniform };
        self.add_place("argument.words[#]", &[4], spread, changes_argument);
        let result = self.add_output();
        if self.features.barriers {
            self.add_local_memory();
        }
        self.budget = self.rng.usize(4..30);
        let finish = format!("{result} = trace;");
        let exit_spread = if self.features.barriers { Spread::Group } else { Spread::Varying };
        let body = self.body(&Context::function(&format!("{{ {finish} return; }}"), exit_spread));
        let parameters = "global uint *out, global const uint *in, int n, uint u, ulong w, Argument argument";
        format!("kernel void run({parameters}) {{\n{body}    {finish}\n}}\n")
    }

    /// Declarations, statements, and lines that fold every variable into `trace`.
    fn body(mut self, at: &Context) -> String {
        self.declarations.push("uint trace = 1;".to_owned());
        self.add_variables();
        while self.budget > 0 {
            self.statement(at);
        }
        if self.features.floats {
            self.lines.push("    trace += (uint)(int)x0 * 3 + (int)x1;".to_owned());
        }
        let variables = self.places.iter().filter(|place| place.writable && !place.path.starts_with("slots"));
        let declarations = self.declarations.iter().map(|line| format!("    {line}\n"));
        declarations.chain(self.lines.iter().map(|line| format!("{line}\n"))).chain(variables.map(fold)).collect()
    }

    fn add_inputs(&mut self) {
        let words = INPUT_WORDS as i64;
        self.add_place("in[#]", &[words], Spread::Uniform, false);
        let other = self.pick(&[UCHAR, SHORT, USHORT, ULONG, UINT]);
        let view = format!("((global const {} *)in)[#]", other.name);
        self.add_place(view, &[words * 32 / i64::from(other.bits)], Spread::Uniform, false);
        self.small_values.push((Bounded::new("n", N.into(), N.into()), Spread::Uniform));

        let Range { global, local, offset } = self.range;
        let with_sizes = self.one_in(4);
        for (d, &size) in global.iter().enumerate() {
            let mut add = |function: &str, low: usize, high: usize, spread| {
                let value = Bounded::new(format!("(int)get_{function}({d})"), low as i64, high as i64);
                if with_sizes || spread != Spread::Uniform {
                    self.small_values.push((value, spread));
                }
            };
            // Other dimensions are often, but not always, the same throughout a SIMD thread.
            let spread = if d == 0 { Spread::Varying } else { Spread::Derived };
            let first = offset.get(d).copied().unwrap_or(0);
            add("global_id", first, first + size - 1, spread);
            add("global_size", size, size, Spread::Uniform);
            if let Some(&group) = local.get(d) {
                add("local_id", 0, group - 1, spread);
                add("local_size", group, group, Spread::Uniform);
                add("group_id", 0, size / group - 1, Spread::Group);
            }
        }
    }

    /// Gives the path of a work-item's result.
    fn add_output(&mut self) -> String {
        let items: usize = self.range.global.iter().product();
        let item = self.linear("(get_global_id(#) - get_global_offset(#))", "get_global_size(#)");
        let (item_type, ty) = (self.pick(&["int", "uint", "size_t"]), self.pick(&INTEGERS));
        self.declarations.push(format!("{item_type} item = {item};"));
        self.declarations.push(format!("global uint *counters = out + {};", items * (SLOTS + 1)));
        self.declarations.push(format!("global {0} *slots = (global {0} *)out;", ty.name));
        let count = self.rng.usize(1..=SLOTS * 32 / ty.bits.max(32) as usize);
        let (apart, together) = (format!("slots[(#) * {items} + item]"), format!("slots[item * {count} + (#)]"));
        let slot = if self.one_in(3) { apart } else { together };
        self.add_place(slot, &[count as i64], Spread::Varying, true);
        format!("out[{} + item]", items * SLOTS)
    }

    fn linear(&self, id: &str, size: &str) -> String {
        let along = |text: &str, d: usize| text.replace('#', &d.to_string());
        let last = self.range.global.len() - 1;
        (0..last).rev().fold(along(id, last), |outer, d| format!("({outer}) * {} + {}", along(size, d), along(id, d)))
    }

    fn add_local_memory(&mut self) {
        let size: usize = self.range.local.iter().product();
        let member = self.linear("get_local_id(#)", "get_local_size(#)");
        self.declarations.push(format!(
            "LOCAL_VARIABLE uint shared[{size}], total; int member = {member}; \
             shared[member] = item; if (member == 0) total = 0; BARRIER;"
        ));
        self.add_place("shared[#]", &[size as i64], Spread::Group, false);
        self.add_place("total", &[], Spread::Group, false);
    }

    fn add_variables(&mut self) {
        if self.features.floats {
            self.declarations.push("float x0 = n, x1 = get_global_id(0);".to_owned());
        }
        for _ in 0..self.rng.u32(3..8) {
            let (name, ty, spread) = (self.new_name("v"), self.pick(&INTEGERS), self.any_spread());
            let value = self.integer(ty, spread, 1);
            self.declarations.push(format!("{} {name} = {value};", ty.name));
            self.add_place(name, &[], spread, true);
        }
        self.declarations.push("uint cell = 7;".to_owned());
        self.add_addressable("cell", &[]);
        for _ in 0..self.rng.u32(..3) {
            self.add_array();
        }
        if self.features.vectors {
            self.declarations.push("uint4 q0 = UINT4(1, 2, 3, n), q1 = UINT4(get_global_id(0), 5, 6, 7);".to_owned());
            self.add_place("q0[#]", &[4], Spread::Varying, true);
            self.add_place("q1[#]", &[4], Spread::Varying, true);
        }
        if self.features.records {
            self.add_records();
        }
        if self.features.pointer {
            self.declarations.push("uint *p = &cell;".to_owned());
            self.add_place("(*p)", &[], Spread::Varying, true);
        }
    }

    fn add_addressable(&mut self, path: &str, extents: &[i64]) {
        self.add_place(path, extents, Spread::Varying, true);
        let place = self.places.last().unwrap().clone();
        self.addresses.push(Place { path: format!("&{path}"), ..place });
    }

    fn add_array(&mut self) {
        let (name, ty, spread) = (self.new_name("a"), self.pick(&INTEGERS), self.any_spread());
        let (length, first) = (self.pick(&[2, 3, 4, 7, 16, 70]), self.integer(UINT, spread, 0));
        let filled = format!("; for (int k = 0; k < {length}; k++) {name}[k] = {first} + k");
        let start = self.pick(&[" = {0}", " = {3, 1}", &filled, &filled]);
        self.declarations.push(format!("{} {name}[{length}]{start};", ty.name));
        if ty == UINT {
            self.add_addressable(&format!("{name}[#]"), &[length]);
        } else {
            self.add_place(format!("{name}[#]"), &[length], spread, true);
        }
    }

    fn add_records(&mut self) {
        self.declarations.push("Record r[3] = {{1, {2, 3, n}, 5, 6}, {get_global_id(0)}};".to_owned());
        self.declarations.push("Overlay o = {{n, get_global_id(0)}};".to_owned());
        self.add_addressable("r[#].b[#]", &[3, 3]);
        let fields =
            [("r[#].a", 3), ("r[#].c", 3), ("r[#].d", 3), ("o.wide[#]", 2), ("o.halves[#]", 8), ("o.bytes[#]", 16)];
        for (path, extent) in fields {
            self.add_place(path, &[extent], Spread::Varying, true);
        }
    }
}

/// A line that mixes all of a place into `trace`.
fn fold(place: &Place) -> String {
    let (mut loops, mut path) = (String::new(), place.path.clone());
    for (k, extent) in ["j", "k"].iter().zip(&place.extents) {
        loops += &format!("for (int {k} = 0; {k} < {extent}; {k}++) ");
        path = path.replacen('#', k, 1);
    }
    format!("    {loops}trace = trace * 31 + (uint){path} + (uint)((ulong){path} >> 32);\n")
}
