//! Build, compile and link options: which exist, where each is allowed, and what it asks of clang.

mod words;

use crate::Error;
use crate::unit::OptLevel;

/// The API call that options were given to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Build,
    Compile,
    Link,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub level: OptLevel,
    /// The OpenCL C version that `-cl-std` names, as `__OPENCL_C_VERSION__` gives it.
    pub language: Option<u32>,
    /// `-create-library`
    pub create_library: bool,
    /// `-cl-kernel-arg-info`
    pub describes_arguments: bool,
    /// What `-s` calls the source.
    pub(crate) source_name: Option<String>,
    /// Whether the portable IR holds the source's text, and the names of private variables.
    pub(crate) keeps_source: bool,
    /// `-g`
    pub(crate) debugs: bool,
    /// What goes on to clang, in order. Paths and macros need not be UTF-8.
    pub(crate) clang: Vec<Vec<u8>>,
}

/// What `-cl-denorms-are-zero` is to clang.
pub(crate) const FLUSH_DENORMALS: &str = "-fdenormal-fp-math-f32=preserve-sign,ieee";

/// Options that clang knows by the same name.
const CLANG_FLAGS: &[&str] = &[
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-single-precision-constant",
    "-cl-uniform-work-group-size",
    "-cl-unsafe-math-optimizations",
    "-w",
];

/// Options that permit what Cruller does not do, or ask for what it always does.
const IDLE_FLAGS: &[&str] = &["-cl-no-subgroup-ifp", "-cl-strict-aliasing"];

/// Options that a link takes. Each only permits an optimisation, which the objects were compiled without.
const LINK_FLAGS: &[&str] = &[
    "-cl-denorms-are-zero",
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-no-signed-zeroes",
    "-cl-no-signed-zeros",
    "-cl-no-subgroup-ifp",
    "-cl-unsafe-math-optimizations",
];

/// Beginnings of other vendors' tuning options, which applications pass to every device.
const VENDOR_PREFIXES: &[&str] =
    &["-cl-nv-", "-nv-", "-cl-intel-", "-ze-", "-cl-arm-", "-qcom-", "-fbin-", "-fno-bin-", "-save-temps", "-O"];

const VERSIONS: &[(&str, u32)] = &[("1.0", 100), ("1.1", 110), ("1.2", 120), ("2.0", 200), ("3.0", 300), ("3.1", 310)];

impl Options {
    /// The error names the option at fault.
    pub fn parse(text: impl AsRef<[u8]>, stage: Stage) -> Result<Options, Error> {
        if text.as_ref().contains(&0) {
            return Err(Error::Invalid("the options hold a null byte".into()));
        }
        let words = words::split(text.as_ref())?;
        match stage {
            Stage::Build | Stage::Compile => Options::for_source(words),
            Stage::Link => Options::for_link(words),
        }
    }

    /// The text of options that are separate words already, as on a command line.
    pub fn join<'a>(words: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
        words::join(words)
    }

    /// Whether this flag goes on to clang.
    pub(crate) fn has(&self, flag: &str) -> bool {
        self.clang.iter().any(|option| option == flag.as_bytes())
    }

    pub(crate) fn uniform_groups(&self) -> bool {
        self.has("-cl-uniform-work-group-size")
    }

    fn for_source(words: Vec<Vec<u8>>) -> Result<Options, Error> {
        let mut options = Options::default();
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            match &*String::from_utf8_lossy(&word) {
                flag @ ("-D" | "-U" | "-I") => {
                    let value = words.next().filter(|value| !value.is_empty());
                    options.clang.push(
                        [word.clone(), value.ok_or_else(|| Error::Invalid(format!("{flag} needs a value")))?].concat(),
                    );
                }
                "-cl-denorms-are-zero" => options.clang.push(FLUSH_DENORMALS.into()),
                "-s" => {
                    let name = words.next().filter(|name| !name.is_empty());
                    let name = name.ok_or_else(|| Error::Invalid("-s needs a value".into()))?;
                    options.source_name = Some(String::from_utf8_lossy(&name).into_owned());
                }
                "-g" => (options.debugs, options.keeps_source) = (true, true),
                "-cl-kernel-arg-info" => options.describes_arguments = true,
                "-cl-opt-disable" | "-O0" => options.level = OptLevel::Light,
                flag if CLANG_FLAGS.contains(&flag) || begins(flag, &["-D", "-U", "-I"]) || is_warning(flag) => {
                    options.clang.push(word.clone());
                }
                flag if IDLE_FLAGS.contains(&flag) || begins(flag, VENDOR_PREFIXES) => {}
                flag => match flag.strip_prefix("-cl-std=") {
                    Some(name) => options.language = Some(version(name)?),
                    None => return Err(Error::Invalid(format!("unknown option '{flag}'"))),
                },
            }
        }
        Ok(options)
    }

    fn for_link(mut words: Vec<Vec<u8>>) -> Result<Options, Error> {
        let has = |flag: &str| words.iter().any(|word| word == flag.as_bytes());
        let options = Options { create_library: has("-create-library"), debugs: has("-g"), ..Options::default() };
        if has("-enable-link-options") && !options.create_library {
            return Err(Error::Invalid("-enable-link-options needs -create-library".into()));
        }
        // Applications often give one string to both steps, so a link overlooks what only a compilation uses.
        let own = |word: &str| LINK_FLAGS.contains(&word) || matches!(word, "-create-library" | "-enable-link-options");
        words.retain(|word| !str::from_utf8(word).is_ok_and(own));
        Options::for_source(words)?;
        Ok(options)
    }
}

fn begins(flag: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| flag.starts_with(prefix))
}

/// `-Werror`, `-Wall`, `-Wno-unused` and the like.
fn is_warning(flag: &str) -> bool {
    flag.strip_prefix("-W").is_some_and(|name| !name.is_empty() && !name.contains(','))
}

fn version(name: &str) -> Result<u32, Error> {
    let number = name.strip_prefix("CL").or(name.strip_prefix("cl"));
    let known = VERSIONS.iter().find(|(text, _)| Some(*text) == number).map(|&(_, version)| version);
    known
        .ok_or_else(|| Error::Invalid(format!("-cl-std={name} is none of CL1.0, CL1.1, CL1.2, CL2.0, CL3.0 and CL3.1")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_may_be_joined_apart_or_quoted() {
        let options = Options::parse(r#" -I "my -g dir" -I"b c"  -D ONE=1 -DS=\"x\" -U ONE"#, Stage::Build).unwrap();
        assert_eq!(options.clang, ["-Imy -g dir", "-Ib c", "-DONE=1", "-DS=\"x\"", "-UONE"].map(str::as_bytes));
    }

    #[test]
    fn vendor_options_change_nothing() {
        let text = "-cl-nv-verbose -cl-nv-maxrregcount=32 -cl-intel-no-prera-scheduling -fno-bin-llvmir -O3";
        assert_eq!(Options::parse(text, Stage::Build), Ok(Options::default()));
    }

    #[test]
    fn errors_name_the_option() {
        for (text, stage, cause) in [
            ("-w -bogus", Stage::Build, "-bogus"),
            ("-w #x -DA", Stage::Build, "#x"),
            ("-D", Stage::Build, "-D needs"),
            ("-cl-std=CL1.5", Stage::Compile, "CL1.5"),
            ("-I \"open", Stage::Build, "quotes"),
            ("-create-library", Stage::Compile, "-create-library"),
            ("-enable-link-options", Stage::Link, "needs -create-library"),
            ("-bogus", Stage::Link, "-bogus"),
        ] {
            assert!(Options::parse(text, stage).unwrap_err().to_string().contains(cause), "{text}");
        }
    }
}
