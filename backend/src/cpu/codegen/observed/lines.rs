//! Tells LLVM the source line of what is being written, in a program that is built with `-g`.

use crate::cpu::codegen::Writer;
use crate::cpu::masked::Step;
use crate::gen_ir::Loc;

impl Step {
    pub fn loc(&self) -> Loc {
        match self {
            Step::Inst(inst, _) | Step::Access { inst, .. } => inst.loc,
            Step::Copy { .. } | Step::Forget(_) => Loc::default(),
        }
    }
}

impl Writer<'_> {
    /// What has no line of its own stays with the line before it.
    pub fn place(&self, loc: Loc) {
        if let Some((lines, scope)) = self.lines.zip(self.scope).filter(|(lines, _)| lines.knows(loc)) {
            lines.set(Some((scope, loc)));
            self.loc.set(loc);
        }
    }

    /// The loops over SIMD threads, and all else around the function's own code, belong to its first line.
    pub fn place_outside(&self) {
        match self.scope {
            Some(scope) => self.place(scope.1),
            None => self.lines.into_iter().for_each(|lines| lines.set(None)),
        }
    }

    /// Writes something out of turn, outside the function's own code.
    pub fn outside<T>(&self, write: impl FnOnce() -> T) -> T {
        let Some(scope) = self.scope else { return write() };
        let before = self.loc.get();
        self.place(scope.1);
        let result = write();
        self.place(before);
        result
    }
}
