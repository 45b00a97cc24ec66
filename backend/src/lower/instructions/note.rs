//! Lowers what only a program that is compiled to be checked has: notes, and the table of its variables.

use cruller_llvm::ir::{self, Layout};

use crate::Error;
use crate::gen_ir::{Note, Op, Space, Type, Value, Values};
use crate::llvm_passes::addresses::base_of;
use crate::llvm_passes::notes::{self, UNSET};
use crate::llvm_passes::spaces;
use crate::lower::body::Body;
use crate::lower::{Result, parts};
use crate::records::findings::{Home, Variable};
use crate::unit::{Arg, ArgKind};

impl<'m> Body<'_, 'm, '_> {
    pub fn is_checked(&self) -> bool {
        self.shared.findings.checks.any()
    }

    /// Says that an object starts at `pointer`, if the program is to be checked.
    fn object(&mut self, owner: ir::Value<'m>, pointer: Value, variable: impl FnOnce(Space) -> Variable) -> Value {
        let ty = self.at.ty(pointer);
        let Some(space) = ty.space().filter(|_| self.is_checked()) else { return pointer };
        let number = self.number(owner, || variable(space));
        self.at.op(Op::Note(Note::Object(number)), &[pointer], ty)
    }

    fn number(&mut self, owner: ir::Value<'m>, variable: impl FnOnce() -> Variable) -> u32 {
        let variables = &mut self.shared.findings.variables;
        *self.shared.objects.entry(owner).or_insert_with(|| {
            variables.push(variable());
            variables.len() as u32 - 1
        })
    }

    /// A variable with no declaration is a builtin's own, or has only accesses that lie inside it.
    pub fn private_object(&mut self, variable: ir::Value<'m>, pointer: Value, count: u64) -> Value {
        if !self.is_checked() || !variable.users().any(notes::is_declaration) {
            return pointer;
        }
        let size = self.shared.layout.size(variable.allocated_type()).saturating_mul(count);
        self.object(variable, pointer, |space| Variable::new(&notes::variable_name(variable), space, size))
    }

    /// For a variable in local memory or in the data segment. clang puts its function's name and a dot before its own.
    pub fn variable_object(&mut self, variable: ir::Value<'m>, pointer: Value, home: Home) -> Value {
        let layout = self.shared.layout;
        self.object(variable, pointer, |space| {
            let symbol = variable.name();
            let name =
                symbol.rsplit('.').find(|part| part.parse::<u64>().is_err()).filter(|_| !symbol.starts_with('.'));
            Variable { home, ..Variable::new(name.unwrap_or_default(), space, layout.size(variable.content_type())) }
        })
    }

    pub fn argument_object(&mut self, parameter: ir::Value<'m>, index: usize, arg: &Arg, mut parts: Values) -> Values {
        if matches!(arg.kind, ArgKind::Buffer(_) | ArgKind::Local) {
            let home = Home::Argument(index as u32);
            parts[0] =
                self.object(parameter, parts[0], |space| Variable { home, ..Variable::new(&arg.name, space, 0) });
        }
        parts
    }

    /// The local variables that a checked kernel uses. Every item notes them as it starts, since it may be handed a
    /// pointer to one that it never names.
    pub fn local_objects(&self, kernel: ir::Value<'m>) -> Vec<ir::Value<'m>> {
        let instructions = self.is_checked().then(|| kernel.instructions()).into_iter().flatten();
        let bases = instructions.flat_map(ir::Value::operands).map(base_of);
        bases.filter(|base| base.is_variable() && spaces::declared(base.ty()) == Some(Space::Local)).collect()
    }

    /// Takes what follows `notes::NOTE` in the callee's name.
    pub fn note(&mut self, inst: ir::Value<'m>, name: &str) -> Result<Values> {
        let Some(name) = name.strip_prefix(UNSET) else {
            let note = notes::named(name).ok_or_else(|| Error::Invalid(format!("there is no note '{name}'")))?;
            return self.apply(inst, Op::Note(note));
        };
        let (name, layout) = (name.split('.').next().unwrap_or_default(), self.shared.layout);
        let variable = || Variable::new(name, Space::Private, layout.size(inst.ty()));
        let number = self.number(inst.callee(), variable);
        let mut offsets = Vec::new();
        part_offsets(inst.ty(), 0, layout, &mut offsets)?;
        let unset = |(ty, offset)| {
            let offset = self.at.constant(Type::I64, offset);
            self.at.op(Op::Note(Note::Unset(number)), &[offset], ty)
        };
        Ok(parts::types(inst.ty())?.into_iter().zip(offsets).map(unset).collect())
    }
}

/// Where in memory each part of a value lies.
fn part_offsets(ty: ir::Type, start: u64, layout: Layout, offsets: &mut Vec<u64>) -> Result<()> {
    let Some(count) = ty.member_count() else {
        offsets.extend((start..).step_by(8).take(parts::types(ty)?.len()));
        return Ok(());
    };
    (0..count).try_for_each(|index| part_offsets(ty.member(index), start + layout.offset(ty, index), layout, offsets))
}
