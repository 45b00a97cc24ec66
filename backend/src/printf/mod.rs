//! printf: formats parsed at compile time, and the decoder of the records that kernels write.

use serde::{Deserialize, Serialize};

/// One call's parsed format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Format {}
