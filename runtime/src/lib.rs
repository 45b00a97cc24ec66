//! The ICD.
