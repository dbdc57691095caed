//! Fuzzes the parser that `PARSER` names, starting from its sample.
//!
//! `PARSER=paste cargo fuzz run --dev --sanitizer none parsers -- -len_control=0 -max_total_time=180`
#![no_main]

#[path = "../experiments/tests/library/parsers.rs"]
mod parsers;

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use parsers::{PARSERS, Parser};

fn get_selected_parser() -> &'static Parser {
    let name = std::env::var("PARSER").unwrap_or_default();
    let names = PARSERS.each_ref().map(|parser| parser.name);
    PARSERS.iter().find(|parser| parser.name == name).unwrap_or_else(|| panic!("set PARSER to one of {names:?}"))
}

fuzz_target!(|bytes: &[u8]| drop(get_selected_parser().parse_bytes(bytes)));

fuzz_mutator!(|bytes: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let sample = get_selected_parser().sample.as_bytes();
    // Restart one mutation in eight from the valid sample, which covers more code than random bytes do.
    if seed.is_multiple_of(8) && sample.len() <= max_size {
        bytes[..sample.len()].copy_from_slice(sample);
        return fuzzer_mutate(bytes, sample.len(), max_size);
    }
    fuzzer_mutate(bytes, size, max_size)
});
