//! Code generators that outlive a compilation, because making one costs more than a small kernel does.

use cruller_llvm::Codegen;
use cruller_sync::Mutex;

use crate::Error;

/// Those of one target that no thread is using.
#[derive(Default)]
pub struct Generators(Mutex<Vec<Codegen>>);

impl Generators {
    /// Lends the calling thread a code generator. One whose work failed is not lent again.
    pub fn lend<T>(
        &self,
        create: impl FnOnce() -> Result<Codegen, Error>,
        work: impl FnOnce(&mut Codegen) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let idle = self.0.lock().pop();
        let mut generator = idle.map_or_else(create, Ok)?;
        let result = work(&mut generator)?;
        self.0.lock().push(generator);
        Ok(result)
    }
}
