//! Runs a pipeline: a list of named passes over one IR. `cruller build --list-passes` names them all.

use std::fmt::Display;
use std::time::Instant;

use crate::dump::Dump;

/// Code that passes work on, with whatever they need to know about it.
pub trait Ir: Display {
    fn verify(&self) -> Result<(), String>;
}

#[derive(Clone, Debug)]
pub struct Pass<Code> {
    pub name: &'static str,
    /// Whether the code is right without it, and only slower.
    pub optional: bool,
    pub run: fn(&mut Code),
}

impl<Code> Pass<Code> {
    pub const fn required(name: &'static str, run: fn(&mut Code)) -> Self {
        Pass { name, optional: false, run }
    }

    pub const fn optional(name: &'static str, run: fn(&mut Code)) -> Self {
        Pass { name, optional: true, run }
    }

    /// Its name, and whether it is optional.
    pub fn listing(&self) -> (&'static str, bool) {
        (self.name, self.optional)
    }
}

/// Runs each pass that `dump` does not skip. The dev profile verifies the code after each, and panics with its name.
///
/// Code with a `title` is shown and timed as `dump` says. Candidates that the cost model only rates have no title.
pub fn run<Code: Ir>(passes: &[Pass<Code>], code: &mut Code, dump: &Dump, title: Option<&dyn Display>) {
    for pass in passes.iter().filter(|pass| !(pass.optional && dump.skips(pass.name))) {
        let start = title.filter(|_| dump.times).map(|title| (title, Instant::now()));
        (pass.run)(code);
        if let Some((title, start)) = start {
            Dump::line(format_args!("{:9.3} ms  {} of {title}", start.elapsed().as_secs_f64() * 1e3, pass.name));
        }
        if let Some(title) = title.filter(|_| dump.shows(pass.name)) {
            Dump::show(&format!("after {}: {title}", pass.name), &*code);
        }
        if cfg!(debug_assertions)
            && let Err(why) = code.verify()
        {
            panic!("the pass {} has left invalid code: {why}\n{code}", pass.name);
        }
    }
}

/// Runs one pass by its name, for the file tests. Returns whether the pipeline has such a pass.
pub fn run_named<Code: Ir>(passes: &[Pass<Code>], name: &str, code: &mut Code) -> bool {
    let found = passes.iter().find(|pass| pass.name == name);
    found.inspect(|&pass| run(std::slice::from_ref(pass), code, &Dump::default(), None)).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A number that must stay even.
    impl Ir for u32 {
        fn verify(&self) -> Result<(), String> {
            if self.is_multiple_of(2) { Ok(()) } else { Err("it is odd".into()) }
        }
    }

    const PASSES: [Pass<u32>; 2] = [Pass::required("double", |n| *n *= 2), Pass::optional("increment", |n| *n += 1)];

    #[test]
    #[cfg(debug_assertions)]
    #[should_panic(expected = "the pass increment has left invalid code: it is odd")]
    fn the_pass_that_breaks_the_code_is_named() {
        run(&PASSES, &mut 2, &Dump::default(), None);
    }

    #[test]
    fn only_optional_passes_are_skipped() {
        let mut number = 2;
        run(&PASSES, &mut number, &Dump::of("", "double,increment"), None);
        assert_eq!(number, 4);
    }
}
