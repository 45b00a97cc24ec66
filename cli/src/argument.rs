//! Turns the words of `cruller run` into kernel arguments, guided by each parameter's declared type.

use crate::element::Element;
use anyhow::{Context, Result, anyhow, bail, ensure};
use cruller_client::Kernel;
use cruller_client::sys::*;
use std::{fmt, fs, iter};

pub struct Parameter {
    pub name: String,
    type_name: String,
    space: cl_kernel_arg_address_qualifier,
    is_const: bool,
    /// Whether it is an image or a pipe.
    has_access: bool,
}

pub enum Argument {
    Value(Vec<u8>),
    /// `element` is how to show the contents afterwards.
    Buffer {
        contents: Vec<u8>,
        element: Element,
    },
    Null,
    Local {
        bytes: usize,
    },
}

/// How many elements a pointer gets when the command line does not say.
#[derive(Clone, Copy)]
pub struct Defaults {
    pub buffer_length: usize,
    pub local_length: usize,
    pub most_bytes: usize,
}

impl Parameter {
    pub fn all_of(kernel: &Kernel) -> Result<Vec<Self>> {
        let describe = |index| {
            // opencl-sys declares this bit field too narrow.
            let qualifiers: cl_bitfield = kernel.argument_value(index, CL_KERNEL_ARG_TYPE_QUALIFIER)?;
            let access: cl_kernel_arg_access_qualifier =
                kernel.argument_value(index, CL_KERNEL_ARG_ACCESS_QUALIFIER)?;
            Ok(Self {
                name: kernel.argument_text(index, CL_KERNEL_ARG_NAME)?,
                type_name: kernel.argument_text(index, CL_KERNEL_ARG_TYPE_NAME)?,
                space: kernel.argument_value(index, CL_KERNEL_ARG_ADDRESS_QUALIFIER)?,
                is_const: qualifiers & cl_bitfield::from(CL_KERNEL_ARG_TYPE_CONST) != 0,
                has_access: access != CL_KERNEL_ARG_ACCESS_NONE,
            })
        };
        (0..kernel.value(CL_KERNEL_NUM_ARGS)?).map(describe).collect()
    }

    pub fn is_written(&self) -> bool {
        self.space == CL_KERNEL_ARG_ADDRESS_GLOBAL && !self.is_const
    }

    pub fn argument(&self, word: Option<&str>, defaults: Defaults) -> Result<Argument> {
        let is_opaque = self.has_access || self.type_name == "sampler_t";
        ensure!(!is_opaque, "pipes, images and samplers need a host program");
        // `TYPE:` in front stands in for a typedef or a struct, whose contents OpenCL does not tell.
        let cast = word.and_then(|word| word.split_once(':')).and_then(|(ty, rest)| Element::named(ty).zip(Some(rest)));
        let (element, word) = match cast {
            Some((element, rest)) => (Some(element), Some(rest)),
            None => (Element::named(self.type_name.trim_end_matches(['*', ' '])), word),
        };
        let known = || element.context("say what it is made of, as in float:1,2 or int:zeros:64, or give @FILE");

        let file = word.and_then(|word| word.strip_prefix('@'));
        let file = file.map(|path| fs::read(path).with_context(|| format!("cannot read {path}"))).transpose()?;
        Ok(match (self.space, file, word) {
            (CL_KERNEL_ARG_ADDRESS_LOCAL, ..) => {
                let length = word.map_or(Ok(defaults.local_length), length)?;
                Argument::Local { bytes: length.saturating_mul(known()?.bytes()) }
            }
            (CL_KERNEL_ARG_ADDRESS_PRIVATE, Some(bytes), _) => Argument::Value(bytes),
            (CL_KERNEL_ARG_ADDRESS_PRIVATE, None, None) => bail!("it needs a value, as in {}=1", self.name),
            (CL_KERNEL_ARG_ADDRESS_PRIVATE, None, Some(word)) => Argument::Value(value(known()?, word)?),
            (_, Some(contents), _) => {
                ensure!(!contents.is_empty(), "the file is empty");
                Argument::Buffer { contents, element: element.or(Element::named("uchar")).expect("uchar is a type") }
            }
            (_, None, Some("null")) => Argument::Null,
            (_, None, word) => {
                let element = known()?;
                Argument::Buffer { contents: contents(element, word.unwrap_or("zeros"), defaults)?, element }
            }
        })
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let space = match self.space {
            CL_KERNEL_ARG_ADDRESS_GLOBAL => "global ",
            CL_KERNEL_ARG_ADDRESS_CONSTANT => "constant ",
            CL_KERNEL_ARG_ADDRESS_LOCAL => "local ",
            _ => "",
        };
        write!(f, "{space}{} {}", self.type_name, self.name)
    }
}

/// Gives each parameter its word. `NAME=VALUE` goes to that parameter, and the other words fill the rest in order.
pub fn assign<'a>(parameters: &[Parameter], words: &'a [String]) -> Result<Vec<Option<&'a str>>> {
    let mut assigned = vec![None; parameters.len()];
    let mut unnamed = Vec::new();
    for word in words {
        let Some((name, value)) = word.split_once('=').filter(|(name, _)| !name.contains('@')) else {
            unnamed.push(word.as_str());
            continue;
        };
        let index = parameters.iter().position(|parameter| parameter.name == name);
        let index = index.ok_or_else(|| anyhow!("no parameter is called {name}"))?;
        ensure!(assigned[index].replace(value).is_none(), "{name} is given twice");
    }
    let mut unnamed = unnamed.into_iter();
    assigned.iter_mut().filter(|word| word.is_none()).for_each(|word| *word = unnamed.next());
    match unnamed.next() {
        Some(surplus) => bail!("no parameter is left for '{surplus}'"),
        None => Ok(assigned),
    }
}

fn length(text: &str) -> Result<usize> {
    text.parse().ok().filter(|&length| length > 0).ok_or_else(|| anyhow!("'{text}' is not a number of elements"))
}

/// One number stands for all of a vector's.
fn value(element: Element, word: &str) -> Result<Vec<u8>> {
    if word.contains(',') {
        element.encode(word.split(','))
    } else {
        element.encode(iter::repeat_n(word, element.lanes))
    }
}

fn contents(element: Element, word: &str, defaults: Defaults) -> Result<Vec<u8>> {
    let (pattern, count) = word.split_once(':').map_or((word, None), |(pattern, count)| (pattern, Some(count)));
    if count.is_none() && !["zeros", "iota"].contains(&pattern) {
        return element.encode(word.split(','));
    }
    let length = count.map_or(Ok(defaults.buffer_length), length)?;
    let fits = length <= defaults.most_bytes / element.bytes();
    ensure!(fits, "{length} elements exceed the device's largest buffer, of {} bytes", defaults.most_bytes);
    match pattern {
        "zeros" => Ok(vec![0; length * element.bytes()]),
        "iota" => element.encode((0..length * element.lanes).map(|number| number.to_string())),
        _ => {
            let repeated = value(element, pattern)?;
            Ok(repeated.into_iter().cycle().take(length * element.bytes()).collect())
        }
    }
}
