//! Pipes. Each instruction has the operands of the function that clang calls for it, in the same order.

use spirv::{AccessQualifier, Op};

use super::Operation;
use crate::spirv::Result;
use crate::spirv::translate::builtins::{Argument, Effects};
use crate::spirv::translate::state::Translator;
use crate::spirv::translate::types;
use crate::spirv::translate::value::{GENERIC, Type, Value};

impl<'a> Translator<'a> {
    pub(super) fn pipe(&mut self, Operation { ty, inst, .. }: &mut Operation<'a>) -> Result<Option<Value>> {
        use Op::*;
        let name = match inst.op {
            ReadPipe => "read_pipe_2",
            WritePipe => "write_pipe_2",
            ReservedReadPipe => "read_pipe_4",
            ReservedWritePipe => "write_pipe_4",
            ReserveReadPipePackets | GroupReserveReadPipePackets => "reserve_read_pipe",
            ReserveWritePipePackets | GroupReserveWritePipePackets => "reserve_write_pipe",
            CommitReadPipe | GroupCommitReadPipe => "commit_read_pipe",
            CommitWritePipe | GroupCommitWritePipe => "commit_write_pipe",
            GetNumPipePackets => "get_pipe_num_packets",
            GetMaxPipePackets => "get_pipe_max_packets",
            IsValidReserveId => {
                let reservation = Argument::signed(&self.operand(inst)?)?;
                return Ok(Some(self.pure("is_valid_reserve_id", &Type::int(1), &[reservation])));
            }
            _ => return Ok(None),
        };
        let has_scope = (GroupReserveReadPipePackets..=GroupCommitWritePipe).contains(&inst.op);
        let group = if has_scope { format!("{}_", self.group_name(inst)?) } else { "".into() };
        let mut arguments = self.values(inst.rest)?;
        for packet in arguments.iter_mut().filter(|argument| argument.ty.is_pointer()) {
            *packet = self.move_to_space(packet, GENERIC);
        }
        let access = match arguments.first() {
            _ if !name.starts_with("get_") => "",
            Some(pipe) if pipe.ty == types::pipe(AccessQualifier::ReadOnly) => "_ro",
            _ => "_wo",
        };
        Ok(Some(self.call(&format!("__{group}{name}{access}"), ty, &arguments, Effects::Any)))
    }
}
