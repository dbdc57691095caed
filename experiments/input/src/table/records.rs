//! Splits delimited text into records with exact line numbers, and detects an unclosed quote.

use crate::text::{create_encoding_error, create_read_error};
use csv::{Reader, ReaderBuilder, StringRecord};
use std::io::{self, Chain, Read};
use tiltyard_core::{Error, Result, refuse};

/// The size limit of one record. It bounds the memory that an unclosed quote can consume.
const MAX_RECORD_BYTES: usize = 1 << 20;

/// One non-empty row of a table.
#[derive(Default)]
pub(super) struct Record {
    pub cells: StringRecord,
    /// The line on which it starts, from 1.
    pub line_number: u64,
    /// Whether a quoted cell contains a line break.
    pub is_multiline: bool,
}

impl Record {
    /// The cells without surrounding whitespace.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(str::trim)
    }

    /// The cell at `index` without surrounding whitespace. It is empty if the record is shorter.
    #[inline]
    pub fn get_cell(&self, index: usize) -> &str {
        let cell = self.cells.get(index).unwrap_or_default();
        let is_trimmed = matches!(cell.as_bytes(), [b'!'..=b'~', .., b'!'..=b'~']);
        if is_trimmed { cell } else { cell.trim() }
    }
}

/// Converts CR and CRLF to LF, and reports end of input once a record exceeds [`MAX_RECORD_BYTES`].
struct NormalizedInput<R> {
    /// The source followed by a newline, so that only a record with an unclosed quote reaches the end of input.
    source: Chain<R, &'static [u8]>,
    follows_carriage_return: bool,
    record_bytes: usize,
    is_exhausted: bool,
}

impl<R: Read> Read for NormalizedInput<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let mut length = if self.record_bytes > MAX_RECORD_BYTES { 0 } else { self.source.read(buffer)? };
            self.record_bytes += length;
            self.is_exhausted = length == 0;
            if self.follows_carriage_return || buffer[..length].contains(&b'\r') {
                for index in 0..std::mem::take(&mut length) {
                    let byte = buffer[index];
                    buffer[length] = if byte == b'\r' { b'\n' } else { byte };
                    length += usize::from(byte != b'\n' || !self.follows_carriage_return);
                    self.follows_carriage_return = byte == b'\r';
                }
            }
            if length > 0 || self.is_exhausted {
                return Ok(length);
            }
        }
    }
}

/// Reads the non-empty records of delimited text.
pub(super) struct RecordReader<R>(Reader<NormalizedInput<R>>);

impl<R: Read> RecordReader<R> {
    pub fn new(source: R, separator: u8) -> Self {
        let source = source.chain(&b"\n"[..]);
        let input = NormalizedInput { source, follows_carriage_return: false, record_bytes: 0, is_exhausted: false };
        let mut builder = ReaderBuilder::new();
        builder.delimiter(separator).has_headers(false).flexible(true).buffer_capacity(1 << 16);
        Self(builder.from_reader(input))
    }

    /// The number of bytes consumed.
    pub fn get_byte_offset(&self) -> u64 {
        self.0.position().byte()
    }

    /// Overwrites `record` with the next one. Returns `false` at the end of input. Errors call the source `name`.
    pub fn read_record(&mut self, name: &str, record: &mut Record) -> Result<bool> {
        loop {
            self.0.get_mut().record_bytes = 0;
            let previous_line = self.0.position().line();
            let has_record = self.0.read_record(&mut record.cells);
            let next_line = self.0.position().line();
            let has_record = has_record.map_err(|error| convert_error(name, next_line - 1, error))?;
            let NormalizedInput { is_exhausted, record_bytes, .. } = *self.0.get_ref();

            // The parser skips blank lines before a record, so its first line is computed from its last.
            let is_single_line = next_line == previous_line + 1 && !is_exhausted;
            let line_breaks = if is_single_line { 0 } else { record.cells.as_slice().matches('\n').count() as u64 };
            let line_number = next_line - line_breaks - u64::from(!is_exhausted);
            if record_bytes > MAX_RECORD_BYTES && is_exhausted && line_breaks == 0 {
                refuse!(LimitExceeded:
                    "{name}, line {line_number}: the row exceeds the limit of {} MB; expected a table with one row a line",
                    MAX_RECORD_BYTES >> 20
                );
            }
            if has_record && is_exhausted {
                let last_cell = record.cells.iter().next_back().unwrap_or_default();
                let quote_line = next_line - last_cell.matches('\n').count() as u64;
                refuse!("{name}, line {quote_line}: unclosed quote; add the closing `\"` or remove the opening one");
            }
            record.line_number = line_number;
            record.is_multiline = line_breaks > 0;
            if !has_record || !record.cells.as_slice().trim_start().is_empty() {
                return Ok(has_record);
            }
        }
    }
}

fn convert_error(name: &str, line_number: u64, error: csv::Error) -> Error {
    if error.is_io_error() { create_read_error(name, error) } else { create_encoding_error(name, line_number, error) }
}
