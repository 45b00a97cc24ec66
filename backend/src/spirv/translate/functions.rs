//! Names, declares, defines and calls functions.
//!
//! `DontInline` is not passed on. It is a hint, and clang gives it to every function at `-O0`.

use std::fmt::Write;
use std::rc::Rc;

use spirv::{Decoration, ExecutionMode, FunctionParameterAttribute, LinkageType};

use super::instructions::Operation;
use super::state::{Body, Translator};
use super::value::{Kind, Type, Value, list, quoted};
use crate::ProgramKind;
use crate::diagnostics::KERNEL_BODY_PREFIX;
use crate::spirv::read::{Function, Id};
use crate::spirv::{Result, invalid};

/// The linkage type that Khronos's translator gives to some private names. The specification lacks it.
const INTERNAL: u32 = 0x7fff_fffe;

/// A function's or a variable's name in LLVM, with its `@`.
pub struct Symbol {
    pub text: String,
    pub linkage: Option<LinkageType>,
}

impl Symbol {
    /// LLVM's linkage for a definition.
    pub fn prefix(linkage: Option<LinkageType>) -> &'static str {
        match linkage {
            None => "internal",
            Some(LinkageType::LinkOnceODR) => "weak_odr",
            Some(_) => "",
        }
    }
}

pub type Callee = Rc<Signature>;

pub struct Signature {
    pub symbol: Symbol,
    pub result: Type,
    pub parameters: Vec<Parameter>,
}

pub struct Parameter {
    pub id: Id,
    pub ty: Type,
    pub attributes: String,
}

impl<'a> Translator<'a> {
    /// Kernels get their names before anything else can take them.
    pub fn name_kernels(&mut self) -> Result<()> {
        for entry in &self.outline.entry_points {
            if !self.symbols.insert(entry.name.clone()) {
                invalid!("the SPIR-V module has two entry points called '{}'", entry.name);
            }
        }
        Ok(())
    }

    pub fn symbol(&mut self, id: Id, is_defined_function: bool) -> Result<Symbol> {
        let decoration = self.outline.decoration(id, Decoration::LinkageAttributes);
        let Some(mut decoration) = decoration.filter(|inst| inst.rest.last() != Some(&INTERNAL)) else {
            // The id keeps it apart from the builtins, and from the module's other names.
            let name = self.outline.names.get(&id).map_or("", |name| name.trim_start_matches("llvm."));
            return Ok(Symbol { text: format!("@{}", quoted(&format!("{name} %{id}"))), linkage: None });
        };
        let (mut name, linkage) = (decoration.string()?, decoration.named(LinkageType::from_u32)?);
        if !self.symbols.insert(name.clone()) {
            // A kernel's body may be exported under the kernel's name. Source calls it by the one that clang gives it.
            name.insert_str(0, KERNEL_BODY_PREFIX);
            if !is_defined_function {
                invalid!("the module links two things as '{}'", &name[KERNEL_BODY_PREFIX.len()..]);
            }
            let is_taken = self.outline.functions.keys().any(|&other| self.linkage_name(other).as_ref() == Some(&name));
            if is_taken || !self.symbols.insert(name.clone()) {
                return Ok(Symbol { text: format!("@\"%{id}\""), linkage: None });
            }
        }
        Ok(Symbol { text: format!("@{}", quoted(&name)), linkage: Some(linkage) })
    }

    pub fn linkage_name(&self, id: Id) -> Option<String> {
        self.outline.decoration(id, Decoration::LinkageAttributes)?.string().ok()
    }

    /// Writes the functions that kernels can reach and, in an object, those that other programs can.
    pub fn functions(&mut self, kind: ProgramKind) -> Result<()> {
        let outline = self.outline;
        let kernels = || outline.entry_points.iter().map(|entry| entry.function);
        let is_export = |id: &Id| kind != ProgramKind::Executable && outline.has(*id, Decoration::LinkageAttributes);
        let used = outline.reachable(kernels().chain(outline.functions.keys().copied().filter(is_export)));
        let strict = outline.reachable(kernels().filter(|&kernel| self.forbids_contraction(kernel)));
        let lenient = outline.reachable(kernels().filter(|&kernel| !self.forbids_contraction(kernel)));

        let functions = || outline.functions.values().filter(|function| used.contains(&function.id));
        let in_function = |id: Id| move |error: crate::Error| error.during(format_args!("SPIR-V function %{id}"));
        for function in functions() {
            let signature = self.signature(function).map_err(in_function(function.id))?;
            self.callees.insert(function.id, Rc::new(signature));
        }
        for function in functions() {
            self.body = Body::default();
            self.body.may_contract = lenient.contains(&function.id) && !strict.contains(&function.id);
            self.function(function)?;
        }
        Ok(())
    }

    fn forbids_contraction(&self, kernel: Id) -> bool {
        let strict = [ExecutionMode::ContractionOff as u32, ExecutionMode::FPFastMathDefault as u32];
        let mut modes = self.outline.modes.get(&kernel).into_iter().flatten();
        modes.any(|mode| mode.rest.first().is_some_and(|mode| strict.contains(mode)))
    }

    fn signature(&mut self, function: &Function) -> Result<Signature> {
        self.claim(function.id)?;
        let ty = self.ty(function.ty)?;
        let Kind::Function { result, parameters } = &ty.kind else { invalid!("%{} is no function type", function.ty) };
        if parameters.len() != function.parameters.len() {
            invalid!("it has {} parameters, and its type {}", function.parameters.len(), parameters.len());
        }
        let symbol = self.symbol(function.id, !function.blocks.is_empty())?;
        if function.blocks.is_empty() && symbol.linkage.is_none() {
            invalid!("it has no body, and is not imported");
        }
        let parameters = function.parameters.iter().zip(parameters).map(|(&id, ty)| self.parameter(id, ty));
        Ok(Signature { symbol, result: result.clone(), parameters: parameters.collect::<Result<_>>()? })
    }

    pub fn has_attribute(&self, parameter: Id, attribute: FunctionParameterAttribute) -> bool {
        self.outline.decorations(parameter, Decoration::FuncParamAttr).any(|found| found.rest == [attribute as u32])
    }

    pub fn is_restrict(&self, parameter: Id) -> bool {
        self.has_attribute(parameter, FunctionParameterAttribute::NoAlias)
            || self.outline.has(parameter, Decoration::Restrict)
    }

    fn parameter(&mut self, id: Id, ty: &Type) -> Result<Parameter> {
        let mut attributes = String::new();
        self.spend(ty.text.len())?;
        super::instructions::check_size(ty)?;
        if ty.is_pointer() {
            if self.has_attribute(id, FunctionParameterAttribute::ByVal) {
                _ = write!(attributes, " byval({})", self.pointee(ty)?);
            } else if self.is_restrict(id) {
                attributes += " noalias";
            }
            attributes.extend(self.alignment(id)?.map(|bytes| format!(" align {bytes}")));
        }
        Ok(Parameter { id, ty: ty.clone(), attributes })
    }

    fn function(&mut self, function: &'a Function<'a>) -> Result<()> {
        let callee = self.callees[&function.id].clone();
        let Signature { symbol: Symbol { text: symbol, linkage }, result, parameters } = &*callee;
        let head = list(parameters.iter().map(|each| format!("{}{} %id{}", each.ty, each.attributes, each.id)));
        let head = format!("spir_func {result} {symbol}({head}) convergent nounwind");
        if function.blocks.is_empty() {
            _ = writeln!(self.text, "declare {head}");
            return Ok(());
        }
        self.body.is_function = true;
        for Parameter { id, ty, .. } in parameters {
            self.claim(*id)?;
            self.body.values.insert(*id, ty.value(format!("%id{id}")));
        }
        let scope = self.begin_scope(function.line)?;
        let blocks = self.blocks(function, result)?;
        self.end_scope(&self.source_name(function.id));
        let (linkage, prologue) = (Symbol::prefix(*linkage), &self.body.prologue);
        _ = writeln!(self.text, "define {linkage} {head}{scope} {{\n{prologue}{blocks}}}");
        Ok(())
    }

    fn source_name(&self, function: Id) -> String {
        let name = self.outline.names.get(&function).cloned().or_else(|| self.linkage_name(function));
        name.map_or(format!("%{function}"), |name| crate::diagnostics::source_name(&name).into())
    }

    pub fn function_call(&mut self, Operation { inst, .. }: &mut Operation<'a>) -> Result<Value> {
        let (function, arguments) = (inst.word()?, self.values(inst.rest)?);
        self.call_function(function, &arguments)
    }

    pub fn call_function(&mut self, function: Id, arguments: &[Value]) -> Result<Value> {
        let callee = self.callees[&function].clone();
        let Signature { symbol, result, parameters } = &*callee;
        if arguments.len() != parameters.len() {
            invalid!("%{function} takes {} arguments, and is given {}", parameters.len(), arguments.len());
        }
        arguments.iter().zip(parameters).try_for_each(|(argument, parameter)| argument.ty.expect(&parameter.ty))?;
        self.spend(symbol.text.len())?;
        Ok(self.emit(result, format_args!("call spir_func {result} {}({})", symbol.text, list(arguments))))
    }
}
