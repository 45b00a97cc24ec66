//! What all entry points share: error reporting, the application's pointers, and the answers of queries.

pub mod call;
pub mod info;
pub mod pointers;
