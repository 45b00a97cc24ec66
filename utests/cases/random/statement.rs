//! Random statements. Every loop ends, and every barrier is reached by a whole work-group or by none of it.
//!
//! A construct fixes how far control inside it may spread before its body is written, and a jump is written only
//! where control is no more spread than at its target. Whatever must stay together for that to hold shares a line, so
//! the reducer may delete any line along with those indented below it.

use super::scope::{Bounded, Scope, Spread};
use cruller_utests::integer::UINT;

const MAX_DEPTH: usize = 6;
const MAX_LOOP_DEPTH: usize = 3;
const MAX_TRIPS: i64 = 5;

#[derive(Clone)]
struct Jump {
    text: String,
    spread: Spread,
}

/// Where a statement stands.
#[derive(Clone)]
pub struct Context {
    control: Spread,
    depth: usize,
    loop_depth: usize,
    jumps: Vec<Jump>,
}

impl Context {
    /// A function's body, which `exit` may leave wherever control is no more spread than `spread`.
    pub fn function(exit: &str, spread: Spread) -> Self {
        Self { control: Spread::Uniform, depth: 1, loop_depth: 0, jumps: vec![Jump { text: exit.to_owned(), spread }] }
    }

    fn nested(&self, spread: Spread) -> Self {
        let spread = if spread == Spread::Derived { Spread::Varying } else { spread };
        Self { control: self.control.max(spread), depth: self.depth + 1, ..self.clone() }
    }

    fn repeated(&self, spread: Spread) -> Self {
        Self { loop_depth: self.loop_depth + 1, ..self.nested(spread) }
    }

    /// Offers a jump that stays within, or just leaves, the construct that this is the body of.
    fn with_jump(mut self, text: impl Into<String>) -> Self {
        let text = text.into();
        self.jumps.retain(|jump| jump.text != text);
        self.jumps.push(Jump { text, spread: self.control });
        self
    }
}

impl Scope<'_> {
    pub fn statement(&mut self, at: &Context) {
        self.budget = self.budget.saturating_sub(1);
        let may_nest = at.depth < MAX_DEPTH && self.budget > 0;
        let may_loop = may_nest && at.loop_depth < MAX_LOOP_DEPTH;
        let together = self.features.barriers && at.control <= Spread::Group;
        match self.rng.u32(..30) {
            0..5 if may_nest => self.branch(at),
            5..9 if may_loop => self.counted_loop(at),
            9 if may_nest => self.switch(at),
            10 if may_nest && self.features.gotos => self.labelled_block(at),
            11 if may_loop && self.features.gotos => self.web_of_gotos(at),
            12..16 if at.depth > 1 => self.conditional_jump(at),
            16..20 if together => self.synchronise(at),
            20..25 => self.optional_feature(at),
            25 | 26 => self.neighbouring_accesses(at),
            _ => self.assign(at),
        }
    }

    fn line(&mut self, at: &Context, text: impl AsRef<str>) {
        self.lines.push(format!("{}{}", "    ".repeat(at.depth), text.as_ref()));
    }

    fn block(&mut self, at: &Context) {
        for _ in 0..self.rng.usize(1..=self.budget.clamp(1, 4)) {
            self.statement(at);
        }
    }

    /// The spread of a construct's condition. A kernel with barriers needs enough of them to be uniform.
    fn control_spread(&mut self) -> Spread {
        let spread = self.any_spread();
        if self.features.barriers && self.one_in(3) { spread.min(Spread::Group) } else { spread }
    }

    fn branch(&mut self, at: &Context) {
        let spread = self.control_spread();
        let (inside, condition) = (at.nested(spread), self.condition(spread, 2));
        self.line(at, format!("if {condition} {{"));
        self.block(&inside);
        if let Some(jump) = self.one_in(4).then(|| self.jump(&inside)).flatten() {
            self.line(&inside, jump.text);
        }
        if self.rng.bool() {
            self.line(at, "} else {");
            self.block(&inside);
        }
        self.line(at, "}");
    }

    fn jump(&mut self, at: &Context) -> Option<Jump> {
        let allowed: Vec<&Jump> = at.jumps.iter().filter(|jump| at.control <= jump.spread).collect();
        // The inner of two, or most work-items would return before they had done much.
        let last = allowed.len().checked_sub(1)?;
        (last > 0 || self.one_in(3)).then(|| allowed[self.rng.usize(..=last).max(self.rng.usize(..=last))].clone())
    }

    fn conditional_jump(&mut self, at: &Context) {
        let Some(jump) = self.jump(at) else { return self.assign(at) };
        let spread = self.any_spread().min(jump.spread);
        let condition = self.condition(spread, 1);
        self.line(at, format!("if {condition} {}", jump.text));
    }

    /// A variable that only its construct writes to, and that later statements may read, also past the construct.
    fn new_counter(&mut self, inside: &Context) -> String {
        let name = self.new_name("i");
        self.declarations.push(format!("int {name} = 0;"));
        self.small_values.push((Bounded::new(&name, 0, MAX_TRIPS + 1), inside.control.min(Spread::Derived)));
        name
    }

    fn counted_loop(&mut self, at: &Context) {
        let bound_spread = self.control_spread();
        // A loop with a uniform bound may still have divergent exits.
        let exit_spread = if self.one_in(3) { Spread::Varying } else { bound_spread };
        let inside = at.repeated(exit_spread).with_jump("break;").with_jump("continue;");
        let bound = match self.rng.u32(..4) {
            0 => self.rng.i64(2..=MAX_TRIPS).to_string(),
            1 if bound_spread == Spread::Uniform => "n".to_owned(),
            _ => format!("(int)({} % {})", self.integer(UINT, bound_spread, 1), MAX_TRIPS + 1),
        };
        let i = self.new_counter(&inside);
        match self.rng.u32(..6) {
            0 => self.loop_around(at, &inside, format!("{i} = 0; do {{"), format!("}} while (++{i} < {bound});")),
            1 => self.loop_around(at, &inside, format!("for ({i} = {bound}; {i} > 0; {i}--) {{"), "}".to_owned()),
            2 if self.features.gotos => {
                let (label, condition) = (self.new_name("inside"), self.condition(exit_spread, 1));
                self.line(at, format!("{i} = 0; if {condition} goto {label}; for (; {i} < {bound}; {i}++) {{"));
                self.block(&inside);
                self.line(&inside, format!("{label}:;"));
                self.block(&inside);
                self.line(at, "}");
            }
            _ => self.loop_around(at, &inside, format!("for ({i} = 0; {i} < {bound}; {i}++) {{"), "}".to_owned()),
        }
    }

    fn loop_around(&mut self, at: &Context, inside: &Context, head: String, tail: String) {
        self.line(at, head);
        self.block(inside);
        self.line(at, tail);
    }

    fn switch(&mut self, at: &Context) {
        let spread = self.control_spread();
        let (inside, selector) = (at.nested(spread).with_jump("break;"), self.index(6, spread));
        self.line(at, format!("switch ({selector}) {{"));
        let mut labels = ["case 0", "case 1", "case 2", "case 3", "case 5", "default"];
        self.rng.shuffle(&mut labels);
        for label in &labels[..self.rng.usize(2..=labels.len())] {
            self.line(&inside, format!("{label}:;"));
            self.statement(&inside);
            if !self.one_in(3) {
                self.line(&inside, "break;");
            }
        }
        self.line(at, "}");
    }

    /// Lets statements leave any number of enclosing constructs at once.
    fn labelled_block(&mut self, at: &Context) {
        let (label, spread) = (self.new_name("after"), self.control_spread());
        let inside = at.nested(spread).with_jump(format!("goto {label};"));
        self.line(at, "{");
        self.block(&inside);
        self.block(&inside);
        self.line(at, format!("}} {label}:;"));
    }

    /// Blocks that jump to each other in any direction while fuel lasts, which makes irreducible loops.
    fn web_of_gotos(&mut self, at: &Context) {
        let spread = self.control_spread();
        let mut inside = at.repeated(spread);
        let fuel = self.new_counter(&inside);
        let labels = Vec::from_iter((0..self.rng.u32(2..5)).map(|_| self.new_name("web")));
        for label in &labels {
            inside = inside.with_jump(format!("if ({fuel} < {MAX_TRIPS}) {{ {fuel}++; goto {label}; }}"));
        }
        self.line(at, format!("{fuel} = 0; {{"));
        self.conditional_jump(&inside);
        for label in &labels {
            self.line(&inside, format!("{label}:;"));
            self.statement(&inside);
            self.conditional_jump(&inside);
        }
        self.line(at, "}");
    }

    /// Local memory is written only between barriers, so any expression may read it.
    fn synchronise(&mut self, at: &Context) {
        let value = self.integer(UINT, Spread::Varying, 2);
        let write = match self.rng.u32(..4) {
            0 => return self.line(at, "BARRIER;"),
            1 => "if (sent & 1) atomic_add(&total, sent);",
            _ => "shared[member] = sent;",
        };
        self.line(at, format!("{{ uint sent = {value}; BARRIER; {write} BARRIER; }}"));
    }

    fn assign(&mut self, at: &Context) {
        let place =
            self.place(|place| place.writable && (at.control <= place.spread || place.spread >= Spread::Derived));
        let Some(place) = place.filter(|_| !self.one_in(4)) else {
            let spread = self.any_spread();
            let value = self.integer(UINT, spread, 2);
            return self.line(at, format!("trace = trace * 31 + {value};"));
        };
        let spread = if self.one_in(4) { self.any_spread().min(place.spread) } else { place.spread };
        let (target, value) = (self.access(&place, place.spread), self.any_integer(spread, 2));
        let text = match self.rng.u32(..4) {
            0 => format!("{target} ^= {value};"),
            1 => format!("{target} += (ulong){value};"),
            _ => format!("{target} = {value};"),
        };
        self.line(at, text);
    }

    /// Loads and stores of the fields of one record, or of overlapping records, which the compiler may merge.
    fn neighbouring_accesses(&mut self, at: &Context) {
        let place = self.place(|place| matches!(place.extents[..], [extent] if extent > 1));
        let place = place.expect("the input is an array");
        let fields = self.rng.i64(2..=place.extents[0].min(9));
        let record = self.index(place.extents[0] / fields, Spread::Varying);
        // A local, since the stores may change what the index is made of.
        self.line(at, format!("{{ int base = ({record}) * {fields};"));
        let inside = at.nested(Spread::Uniform);
        for _ in 0..self.rng.i64(2..=fields + 1) {
            let field = place.path.replace('#', &format!("base + {}", self.rng.i64(0..fields)));
            let stores = place.writable && place.spread == Spread::Varying && self.rng.bool();
            self.line(
                &inside,
                if stores { format!("{field} = trace++;") } else { format!("trace = trace * 5 + (uint){field};") },
            );
        }
        self.line(at, "}");
    }

    fn optional_feature(&mut self, at: &Context) {
        let spread = self.any_spread();
        let text = match self.rng.u32(..7) {
            0 if self.features.vectors => format!("q{} = {};", self.rng.u32(..2), self.vector(2)),
            1 if self.features.floats => format!("x{} = bounded({});", self.rng.u32(..2), self.float(2)),
            2 if self.features.records => {
                format!("r[{}] = r[{}];", self.index(3, spread), self.index(3, Spread::Varying))
            }
            3 if self.features.pointer => format!("p = {};", self.address()),
            4 if self.features.atomics => {
                // Each counter sees one operation only, so that the order of work-items does not matter.
                let (operation, first) = self.pick(&[("add", 0), ("xor", 4), ("max", 8)]);
                let (index, value_spread) = (self.index(4, spread), self.any_spread());
                format!("atomic_{operation}(counters + {first} + {index}, {});", self.integer(UINT, value_spread, 1))
            }
            5 | 6 if !self.callees.is_empty() && at.loop_depth < MAX_LOOP_DEPTH - 1 => {
                let (callee, address) = (self.pick(self.callees), self.address());
                let (a, b) = (self.any_integer(spread, 1), self.any_integer(Spread::Varying, 1));
                format!("{{ uint returned = {callee}(in, n, {a}, {b}, {address}); trace += returned; }}")
            }
            _ => return self.assign(at),
        };
        self.line(at, text);
    }

    fn address(&mut self) -> String {
        let place = self.rng.choice(&self.addresses).cloned().expect("every function has an address to offer");
        self.access(&place, Spread::Varying)
    }
}
