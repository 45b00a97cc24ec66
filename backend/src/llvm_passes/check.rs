//! Builds the call graph, and refuses the calls that OpenCL has no place for.
//!
//! A call of an undefined function is left for lowering to report, as it may turn out to be dead.

use cruller_llvm::ir::{self, Opcode, Value};
use inkwell::module::Module;
use rustc_hash::FxHashMap;

use super::assembly;
use crate::Error;
use crate::diagnostics::{BuildError, source_name};

pub struct Node<'m> {
    pub function: Value<'m>,
    pub instructions: u64,
    /// For each call of a defined function, its index in the graph.
    pub callees: Vec<usize>,
}

/// The functions that kernels can reach, each callee before its callers.
#[derive(Default)]
pub struct CallGraph<'m> {
    pub nodes: Vec<Node<'m>>,
    /// `None` while the function's callees are being visited.
    indices: FxHashMap<Value<'m>, Option<usize>>,
}

pub fn call_graph<'m>(module: &'m Module) -> Result<CallGraph<'m>, BuildError> {
    let mut graph = CallGraph::default();
    for kernel in ir::defined_functions(module).filter(|function| function.is_kernel()) {
        graph.visit(kernel)?;
    }
    Ok(graph)
}

impl<'m> CallGraph<'m> {
    /// For each node, whether it or a function that it can call uses one of these globals.
    pub fn reaches(&self, globals: impl Iterator<Item = Value<'m>>) -> Vec<bool> {
        let mut reaches = vec![false; self.nodes.len()];
        let mut users: Vec<_> = globals.flat_map(Value::users).collect();
        while let Some(user) = users.pop() {
            if user.is_instruction() {
                if let Some(&Some(index)) = self.indices.get(&user.function()) {
                    reaches[index] = true;
                }
            } else if !user.is_variable() {
                users.extend(user.users());
            }
        }
        for (index, node) in self.nodes.iter().enumerate() {
            reaches[index] |= node.callees.iter().any(|&callee| reaches[callee]);
        }
        reaches
    }

    fn visit(&mut self, function: Value<'m>) -> Result<usize, BuildError> {
        self.indices.insert(function, None);
        let mut node = Node { function, instructions: 0, callees: Vec::new() };
        for instruction in function.instructions() {
            node.instructions += 1;
            if assembly::is_statement(instruction) {
                return Err(BuildError::at(instruction, assembly::refusal()));
            }
            if instruction.is(Opcode::LLVMCall) && check_call(instruction)?.is_defined() {
                let callee = instruction.callee();
                node.callees.push(match self.indices.get(&callee) {
                    Some(&Some(index)) => index,
                    Some(None) => return Err(refuse(instruction, "is recursive, which OpenCL does not allow")),
                    None => self.visit(callee)?,
                });
            }
        }
        self.indices.insert(function, Some(self.nodes.len()));
        self.nodes.push(node);
        Ok(self.nodes.len() - 1)
    }
}

/// Gives the function that is called.
fn check_call(call: Value) -> Result<Value, BuildError> {
    let callee = call.callee();
    match callee {
        _ if !callee.is_function() => {
            Err(BuildError::at(call, Error::Unsupported("calls through pointers or blocks are not supported".into())))
        }
        _ if callee.content_type() != call.called_type() => Err(refuse(call, "does not match its definition's type")),
        _ if callee.is_defined() && callee.content_type().is_variadic() => {
            Err(refuse(call, "has variable arguments, which only printf may take"))
        }
        _ => Ok(callee),
    }
}

fn refuse(call: Value, cause: &str) -> BuildError {
    BuildError::at(call, Error::Invalid(format!("this call of '{}' {cause}", source_name(&call.callee().name()))))
}
