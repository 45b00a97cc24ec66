//! Records: the Unit owns a table of sites, a running kernel appends a site's number with its values, and the host
//! decodes them with that table.

pub mod findings;
pub mod printf;
pub mod profile;
