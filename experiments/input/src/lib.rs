//! Readers of users' files: documents, tables and numbers. Every reader in the project uses this crate.

mod document;
mod json;
mod lenient;
pub mod number;
#[cfg(unix)]
mod pipe;
mod rule_file;
mod table;
mod text;

pub use document::Document;
pub use json::{describe_json_error, parse_json};
pub use lenient::resolve_name;
pub use rule_file::{RuleFile, flatten_table};
pub use table::{Header, Table, TableReader, TableRow};
pub use text::{MAX_DOCUMENT_BYTES, read_document_text, read_text};
pub use tiltyard_core::normalize_name;
