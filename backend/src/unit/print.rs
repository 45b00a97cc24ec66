//! Prints a Unit as text.

use std::fmt::{self, Display, Formatter};

use super::Unit;
use crate::gen_ir::text::print::{affixed, list};
use crate::records::printf::ArgType;

/// The functions, with the tables that their code refers to as comments.
impl Display for Unit {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (index, file) in self.source.files.iter().enumerate() {
            writeln!(f, "// file {index}: {}", file.name.escape_debug())?;
        }
        for (index, format) in self.formats.iter().enumerate() {
            let args = affixed(", ", list(format.args()), "");
            writeln!(f, "// printf[{index}]: \"{}\"{args}", format.text().escape_ascii())?;
        }
        if self.data.size > 0 {
            writeln!(f, "// data: {} bytes", self.data.size)?;
        }
        for (index, function) in self.functions.iter().enumerate() {
            writeln!(f)?;
            match self.kernels.iter().find(|kernel| kernel.function.index() == index) {
                Some(kernel) => {
                    let args =
                        kernel.args.iter().map(|arg| format!("arg[{}] {} {}", arg.offset, arg.type_name, arg.name));
                    writeln!(f, "// kernel {}({})", kernel.name, list(args))?;
                }
                None => writeln!(f, "// call[{index}]")?,
            }
            function.fmt(f)?;
        }
        Ok(())
    }
}

impl Display for ArgType {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.lanes != 1 {
            write!(f, "{} x ", self.lanes)?;
        }
        self.element.fmt(f)
    }
}
