//! Tests of the rendered reports.

mod files;
mod pages;
