//! Turns stored matches into estimates and polars DataFrames.

pub mod estimates;
pub mod files;
pub mod measure;
mod table;

pub use polars;
pub use table::MatchTable;
