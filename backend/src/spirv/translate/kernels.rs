//! Writes a kernel for each entry point: a function that calls the entry point's own, which others may call too.
//!
//! It carries the execution modes, and what the module says of the arguments.

use std::fmt::Write;

use rustc_hash::FxHashMap;
use spirv::{Decoration, ExecutionMode, FunctionParameterAttribute};

use super::builtins::type_name;
use super::functions::Parameter;
use super::state::{Body, Translator};
use super::value::{CONSTANT, GENERIC, GLOBAL, Kind, PRIVATE, Type, Value, list, quoted};
use crate::options::FLUSH_DENORMALS;
use crate::spirv::read::{EntryPoint, Id};
use crate::spirv::{Result, invalid, unsupported};

/// The strings in which Khronos's translator keeps what the source said, by the name before their last full stop.
type Notes<'a> = FxHashMap<&'a str, &'a str>;

impl<'a> Translator<'a> {
    pub fn kernels(&mut self) -> Result<()> {
        let outline = self.outline;
        let notes = outline.strings.values().filter(|text| text.starts_with("kernel_arg_type"));
        let notes = Notes::from_iter(notes.filter_map(|text| text.rsplit_once('.')));
        outline.entry_points.iter().try_for_each(|entry| {
            self.kernel(entry, &notes).map_err(|error| error.during(format_args!("SPIR-V kernel '{}'", entry.name)))
        })
    }

    fn kernel(&mut self, entry: &EntryPoint, notes: &Notes) -> Result<()> {
        let (callee, function) = (self.callees[&entry.function].clone(), &self.outline.functions[&entry.function]);
        if function.blocks.is_empty() || !matches!(callee.result.kind, Kind::Void) {
            invalid!("an entry point must have a body, and return nothing");
        }
        self.body = Body::default();
        self.body.is_function = true;
        let scope = self.begin_scope(self.lines.first_line(function))?;
        let received = callee.parameters.iter().map(|parameter| self.receive(parameter));
        let (head, arguments): (Vec<_>, Vec<_>) = received.collect::<Result<_>>()?;
        self.call_function(entry.function, &arguments)?;
        self.state("ret void");
        self.end_scope(&entry.name);

        let flushes = self.options.has(FLUSH_DENORMALS);
        let attribute = if flushes { " \"denormal-fp-math-f32\"=\"preserve-sign,ieee\"" } else { "" };
        let metadata = self.modes(entry.function)? + &self.describe(&callee.parameters, &entry.name, notes)?;
        let (name, head, code) = (quoted(&entry.name), list(head), self.body.block.clone());
        self.spend(head.len() + metadata.len())?;
        let head = format!("define spir_kernel void @{name}({head}) convergent nounwind{attribute}{scope}{metadata}");
        _ = writeln!(self.text, "{head} {{\n{code}}}");
        Ok(())
    }

    /// The kernel's parameter, and what it passes on. They differ where the host's API has no such type.
    fn receive(&mut self, Parameter { id, ty, attributes }: &Parameter) -> Result<(String, Value)> {
        let name = format!("%id{id}");
        Ok(match ty.kind {
            Kind::Struct { .. } | Kind::Array(..) => {
                let copy = Type::pointer(PRIVATE, None).value(name.clone());
                (format!("ptr byval({ty}) {name}"), self.load(ty, &copy, ty.align, false))
            }
            Kind::Int(1) => (format!("i8 {name}"), self.is_nonzero(&Type::int(8).value(name))?),
            Kind::Pointer { space: GENERIC, .. } => {
                let is_copy = self.has_attribute(*id, FunctionParameterAttribute::ByVal);
                let pointer = Type::pointer(if is_copy { PRIVATE } else { GLOBAL }, None).value(name.clone());
                (format!("{}{attributes} {name}", pointer.ty), self.move_to_space(&pointer, GENERIC))
            }
            _ => (format!("{ty}{attributes} {name}"), ty.value(name)),
        })
    }

    /// The metadata for the execution modes. Those that are left out only give hints.
    fn modes(&mut self, function: Id) -> Result<String> {
        let mut metadata = String::new();
        for mut inst in self.outline.modes.get(&function).into_iter().flatten().copied() {
            let (name, numbers) = match inst.named(ExecutionMode::from_u32)? {
                ExecutionMode::LocalSize => ("reqd_work_group_size", inst.words::<3>()?.map(u64::from).to_vec()),
                ExecutionMode::LocalSizeId => {
                    ("reqd_work_group_size", (0..3).map(|_| self.constant_operand(&mut inst)).collect::<Result<_>>()?)
                }
                ExecutionMode::SubgroupSize => ("intel_reqd_sub_group_size", vec![inst.word()?.into()]),
                mode @ (ExecutionMode::Initializer | ExecutionMode::Finalizer) => {
                    unsupported!("the execution mode {mode:?} is not supported")
                }
                _ => continue,
            };
            if numbers.iter().any(|&number| number == 0 || number > u32::MAX.into()) {
                invalid!("it requires a size of {}", list(numbers));
            }
            _ = write!(metadata, " !{name} !{{{}}}", list(numbers.into_iter().map(Value::int)));
        }
        Ok(metadata)
    }

    /// The metadata for `clGetKernelArgInfo`.
    fn describe(&mut self, parameters: &[Parameter], kernel: &str, notes: &Notes) -> Result<String> {
        let name = |(index, parameter): (usize, &Parameter)| {
            let name = self.outline.names.get(&parameter.id).filter(|name| !name.is_empty());
            name.cloned().unwrap_or_else(|| format!("arg{index}"))
        };
        let names = Vec::from_iter(parameters.iter().enumerate().map(name));
        let types = parameters.iter().map(|parameter| self.parameter_type(parameter)).collect::<Result<_>>()?;
        let qualifiers = parameters.iter().map(|parameter| self.qualifiers(parameter)).collect();

        let mut metadata = String::new();
        for (kind, derived) in [("name", names), ("type", types), ("type_qual", qualifiers)] {
            let note = notes.get(&*format!("kernel_arg_{kind}.{kernel}"));
            let noted = note.map(|note| Vec::from_iter(note.split_terminator(',').map(String::from)));
            let texts = noted.filter(|noted| noted.len() == derived.len()).unwrap_or(derived);
            _ = write!(
                metadata,
                " !kernel_arg_{kind} !{{{}}}",
                list(texts.iter().map(|text| format!("!{}", quoted(text))))
            );
        }
        Ok(metadata)
    }

    /// Integers have no sign in SPIR-V, so they count as signed unless the parameter is zero-extended.
    fn parameter_type(&mut self, Parameter { id, ty, .. }: &Parameter) -> Result<String> {
        let is_signed = !self.has_attribute(*id, FunctionParameterAttribute::Zext);
        Ok(match ty.kind {
            Kind::Pointer { pointee, .. } => {
                let is_copy = self.has_attribute(*id, FunctionParameterAttribute::ByVal);
                let name = pointee.and_then(|id| type_name(self.types.get(&id)?, true).or(self.struct_name(id)));
                name.unwrap_or("void".into()) + if is_copy { "" } else { "*" }
            }
            Kind::Image(image) => format!("{}_t", image.name),
            Kind::Handle("ocl_sampler") => "sampler_t".into(),
            _ => type_name(ty, is_signed).unwrap_or("void".into()),
        })
    }

    fn struct_name(&self, id: Id) -> Option<String> {
        self.outline.names.get(&id).map(|name| name.replacen('.', " ", 1))
    }

    fn qualifiers(&self, Parameter { id, ty, .. }: &Parameter) -> String {
        let is_pointer = ty.space().is_ok_and(|space| space != PRIVATE);
        let is_const = ty.space() == Ok(CONSTANT) || self.has_attribute(*id, FunctionParameterAttribute::NoWrite);
        let words = [
            ("const", is_pointer && is_const),
            ("restrict", is_pointer && self.is_restrict(*id)),
            ("volatile", is_pointer && self.outline.has(*id, Decoration::Volatile)),
            ("pipe", matches!(ty.kind, Kind::Handle("ocl_pipe"))),
        ];
        Vec::from_iter(words.into_iter().filter_map(|(word, applies)| applies.then_some(word))).join(" ")
    }
}
