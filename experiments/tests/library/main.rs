//! Runs studies through the library, on games whose truth is known.

mod audit;
mod input;
mod parsers;
mod random_text;
mod rankings;
mod toy;
mod tuning;
