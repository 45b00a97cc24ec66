//! Bounds the preprocessor's work between two tokens of the parser.
//!
//! A few lines of macros can expand for ever or fill the memory, in a condition or an argument that the parser never
//! sees. The preprocessor also recurses over both, in ways that its tokens do not show, so its stack is measured.

use crate::Error;
use crate::limits::{EXPANSION_STACK_BYTES, EXPANSION_TOKENS};

#[derive(Default)]
pub struct Expansion {
    tokens: u64,
    /// Where the stack stood at the first token.
    stack_base: Option<usize>,
}

impl Expansion {
    /// Takes each token that the preprocessor keeps to itself.
    pub fn step(&mut self) -> Result<(), Error> {
        let local = 0_u8;
        let here = (&raw const local).addr();
        self.tokens += 1;
        if self.stack_base.get_or_insert(here).saturating_sub(here) > EXPANSION_STACK_BYTES {
            let mib = EXPANSION_STACK_BYTES >> 20;
            Err(Error::Limit(format!(
                "a condition or a macro's arguments nest deeper than the limit of {mib} MiB of stack"
            )))
        } else if self.tokens > EXPANSION_TOKENS {
            Err(Error::Limit(format!(
                "expanding a condition or a macro takes more than the limit of {EXPANSION_TOKENS} tokens"
            )))
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_stop_just_past_the_limit() {
        let mut expansion = Expansion::default();
        assert_eq!((0..).find(|_| expansion.step().is_err()), Some(EXPANSION_TOKENS));
    }
}
