//! Bounds the objects that have initialisers, before clang makes a node for each of their elements.

use cruller_llvm::clang::Initialiser;

use crate::Error;
use crate::limits::{DATA_BYTES, INITIALISER_ELEMENTS, PRIVATE_BYTES};

/// The totals of the program so far.
#[derive(Default)]
pub struct Initialisers {
    data_bytes: u64,
    elements: u64,
}

impl Initialisers {
    pub fn add(&mut self, Initialiser { bytes, elements, is_private }: Initialiser) -> Result<(), Error> {
        self.data_bytes = self.data_bytes.saturating_add(if is_private { 0 } else { bytes });
        self.elements = self.elements.saturating_add(elements);
        let cause = if is_private && bytes > PRIVATE_BYTES {
            format!("this needs {bytes} bytes of private memory; the limit is {PRIVATE_BYTES}")
        } else if self.data_bytes > DATA_BYTES {
            format!("constant and program-scope variables take more than the limit of {DATA_BYTES} bytes")
        } else if self.elements > INITIALISER_ELEMENTS {
            format!(
                "initialisers have more than the limit of {INITIALISER_ELEMENTS} elements, \
                 counting those that designators skip or repeat"
            )
        } else {
            return Ok(());
        };
        Err(Error::Limit(cause))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn elements_add_up_to_the_limit() {
        let mut totals = Initialisers::default();
        let verdicts = [INITIALISER_ELEMENTS - 1, 1, 1]
            .map(|elements| totals.add(Initialiser { bytes: elements, elements, is_private: false }).is_ok());
        assert_eq!(verdicts, [true, true, false]);
    }
}
