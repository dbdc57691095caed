//! The studies and the generic audit. All are written against [`Arena`](tiltyard_core::Arena), and none names a game.

pub mod assignments;
pub mod audit;
pub mod charts;
pub mod command;
pub mod context;
pub mod replay;
pub mod result;
pub mod say;
pub mod setup;
mod shared;
#[allow(rustdoc::broken_intra_doc_links, reason = "help texts write optional syntax in brackets")]
pub mod studies;
pub mod target;
mod vary;
