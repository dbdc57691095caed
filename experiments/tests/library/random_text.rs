//! Property tests: no input makes a parser panic.

use crate::parsers::PARSERS;
use proptest::{prelude::*, sample::Index, test_runner::RngSeed};

#[test]
fn every_parser_accepts_its_sample() {
    for parser in &PARSERS {
        assert_eq!(parser.parse_bytes(parser.sample.as_bytes()), Ok(()), "{}", parser.name);
    }
}

/// Generates the replacement for a few bytes: arbitrary text, syntax characters or a boundary value.
fn generate_replacement() -> impl Strategy<Value = String> {
    prop_oneof!["\\PC{0,4}", "[-0-9.,;:=\"'e\\n\\[{}\\]% ]{0,6}", "0|-1|9{9,25}|1e308|nan|4294967295|\\.\\."]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_mutated_sample_parses_or_gives_an_input_error(edits in prop::collection::vec((any::<Index>(), 0..4usize, generate_replacement()), 1..4)) {
        for parser in &PARSERS {
            let mut bytes = parser.sample.as_bytes().to_vec();
            for (index, length, replacement) in &edits {
                let index = index.index(bytes.len());
                bytes.splice(index..bytes.len().min(index + length), replacement.bytes());
            }
            let result = parser.parse_bytes(&bytes);
            prop_assert!(result.as_ref().err().is_none_or(|error| error.kind().is_input_error()), "{}: {result:?}", parser.name);
        }
    }
}
