//! Tables saved from a spreadsheet: any common separator, a title above the header, columns in any order.

mod layout;
mod number_format;
mod records;
#[cfg(test)]
mod tests;

use crate::number::{Literal, MarkRole};
use crate::{normalize_name, text};
use layout::{Layout, find_header};
use number_format::Quantity;
use records::{Record, RecordReader};
use std::{fmt::Display, io::Cursor, io::Read, path::Path};
use tiltyard_core::{Error, Result, refuse};

/// The length of the prefix in which the header is searched, and from which a [`TableReader`] infers the format.
const PREFIX_BYTES: u64 = 1 << 18;

/// The row limit of a [`Table`], which is held in memory.
const MAX_SHEET_ROWS: usize = 1_000_000;

/// A table in memory: the non-empty rows below a header.
pub struct Table {
    layout: Layout,
    rows: Vec<Record>,
}

/// Reads a table of any length row by row, in constant memory.
pub struct TableReader<'a> {
    layout: Layout,
    records: RecordReader<Box<dyn Read + 'a>>,
    /// The rows that were read ahead to infer the format.
    buffered_rows: std::vec::IntoIter<Record>,
    current_row: Record,
}

/// The column names of a table. Names match regardless of letter case, spaces, hyphens and underscores.
#[derive(Clone, Copy)]
pub struct Header<'a>(&'a Layout);

/// One row of a table.
#[derive(Clone, Copy)]
pub struct TableRow<'a> {
    layout: &'a Layout,
    record: &'a Record,
}

impl Table {
    /// Parses a table whose header has all `required` columns. Errors call it `name`.
    ///
    /// # Errors
    /// As [`TableReader::new`] and [`TableReader::read_row`], or if it has more than a million rows.
    pub fn parse(name: &str, text: &str, required: &[&str]) -> Result<Self> {
        let reader = TableReader::with_lookahead(name, text.as_bytes(), required, u64::MAX)?;
        Ok(Self { layout: reader.layout, rows: reader.buffered_rows.collect() })
    }

    /// The column names.
    pub fn header(&self) -> Header<'_> {
        Header(&self.layout)
    }

    /// Whether the header has `column`.
    pub fn has_column(&self, column: &str) -> bool {
        self.header().contains(column)
    }

    /// Iterates over the rows.
    pub fn iter_rows(&self) -> impl ExactSizeIterator<Item = TableRow<'_>> {
        self.rows.iter().map(|record| TableRow { layout: &self.layout, record })
    }
}

impl<'a> TableReader<'a> {
    /// Opens a file or pipe whose header has all `required` columns.
    ///
    /// # Errors
    /// If it cannot be read, or as [`TableReader::new`].
    pub fn open(path: &Path, required: &[&str]) -> Result<Self> {
        Self::new(&path.display().to_string(), text::open_text(path)?, required)
    }

    /// Reads the header and the first rows from UTF-8 `source`. Errors call it `name`.
    ///
    /// # Errors
    /// If no row has all `required` columns, a column is named twice, or one of the first rows is malformed.
    pub fn new(name: &str, source: impl Read + 'a, required: &[&str]) -> Result<Self> {
        Self::with_lookahead(name, source, required, PREFIX_BYTES)
    }

    fn with_lookahead(name: &str, mut source: impl Read + 'a, required: &[&str], lookahead_bytes: u64) -> Result<Self> {
        let mut prefix = Vec::new();
        text::read_bytes(name, &mut source, PREFIX_BYTES, &mut prefix)?;
        let header_position = find_header(name, &prefix, required)?;
        let source: Box<dyn Read + 'a> = Box::new(Cursor::new(prefix).chain(source));
        let mut records = RecordReader::new(source, header_position.0);
        let mut layout = Layout::read_header(name, &mut records, header_position, required)?;
        let mut rows = Vec::new();
        let mut row = Record::default();
        while records.get_byte_offset() < lookahead_bytes && layout.read_row(&mut records, &mut row)? {
            if rows.len() == MAX_SHEET_ROWS {
                refuse!(LimitExceeded: "{name} exceeds the limit of {MAX_SHEET_ROWS} rows; remove the unused rows");
            }
            rows.push(std::mem::take(&mut row));
        }
        layout.infer_format(&rows)?;
        Ok(Self { layout, records, buffered_rows: rows.into_iter(), current_row: row })
    }

    /// The column names.
    pub fn header(&self) -> Header<'_> {
        Header(&self.layout)
    }

    /// Returns the next non-empty row, or `None` at the end of the table.
    ///
    /// # Errors
    /// If the row has an unclosed quote, invalid UTF-8 or the wrong number of cells, or changes the number format.
    pub fn read_row(&mut self) -> Result<Option<TableRow<'_>>> {
        if let Some(row) = self.buffered_rows.next() {
            self.current_row = row;
        } else if self.layout.read_row(&mut self.records, &mut self.current_row)? {
            self.layout.check_streamed_row(&self.current_row)?;
        } else {
            return Ok(None);
        }
        Ok(Some(TableRow { layout: &self.layout, record: &self.current_row }))
    }
}

impl<'a> Header<'a> {
    /// Iterates over the non-empty names, as written.
    pub fn iter(self) -> impl Iterator<Item = &'a str> {
        self.0.header.iter().filter(|name| !name.is_empty())
    }

    /// Whether the table has `column`.
    pub fn contains(self, column: &str) -> bool {
        self.0.find_column(column).is_some()
    }

    /// The names, as written, that are not among `known`. A column with values but no name yields an empty name.
    pub fn find_unknown_columns(self, known: &[&str]) -> Vec<&'a str> {
        let known: Vec<String> = known.iter().map(|column| normalize_name(column)).collect();
        self.iter()
            .filter(|name| !known.contains(&normalize_name(name)))
            .chain(self.0.has_unnamed_column.then_some(""))
            .collect()
    }

    /// Checks that no unknown column is a likely misspelling of an absent `optional` column.
    ///
    /// # Errors
    /// If a name is within two edits of such a column, contains it, or abbreviates it.
    pub fn check_optional_columns(self, required: &[&str], optional: &[&str]) -> Result<()> {
        for name in self.find_unknown_columns(&[required, optional].concat()) {
            let actual = normalize_name(name);
            let is_similar = |expected: &str| {
                actual.contains(expected)
                    || (actual.len() >= 3 && expected.starts_with(&actual))
                    || strsim::osa_distance(&actual, expected) <= 2
            };
            if let Some(column) =
                optional.iter().find(|column| !self.contains(column) && is_similar(&normalize_name(column)))
            {
                let error = Error::unknown_name("column", name, [column]);
                return Err(
                    self.locate_error(error.with_note("To have the column ignored, give it a dissimilar name."))
                );
            }
        }
        Ok(())
    }

    /// Prefixes `error` with the table's name and the header's line.
    pub fn locate_error(self, error: Error) -> Error {
        self.0.locate_error(&self.0.header, error)
    }
}

impl<'a> TableRow<'a> {
    /// The row's line number in the file, from 1.
    pub fn line_number(self) -> u64 {
        self.record.line_number
    }

    /// The trimmed text of a cell, which is empty if the column or the cell is missing.
    pub fn get_text(self, column: &str) -> &'a str {
        self.layout.find_column(column).map_or("", |index| self.record.get_cell(index))
    }

    /// Parses a cell as a whole number, in any form that [`crate::number`] describes.
    ///
    /// # Errors
    /// If it is missing, malformed, fractional, ambiguous, or out of the range of `T`.
    pub fn parse_integer<T: TryFrom<i128>>(self, column: &str) -> Result<T> {
        self.parse_integer_at(self.require_column(column)?, column)
    }

    /// As [`TableRow::parse_integer`] for the column at `index` in the list of required columns, without a lookup by name.
    ///
    /// # Errors
    /// As [`TableRow::parse_integer`].
    #[inline]
    pub fn parse_required_integer<T: TryFrom<i128>>(self, index: usize) -> Result<T> {
        let column_index = self.layout.required_indices[index];
        match parse_plain_integer(self.record.get_cell(column_index)).and_then(|value| T::try_from(value).ok()) {
            Some(value) => Ok(value),
            None => self.parse_integer_at(column_index, self.layout.header.get_cell(column_index)),
        }
    }

    /// Parses a cell as a finite number, with a decimal point or comma.
    ///
    /// # Errors
    /// If it is missing, malformed or ambiguous.
    pub fn parse_real(self, column: &str) -> Result<f64> {
        let index = self.require_column(column)?;
        let cell = self.record.get_cell(index);
        let value =
            self.parse_literal(index, column, Quantity::Real)?.and_then(|(literal, role)| literal.to_real(role));
        value.ok_or_else(|| self.create_error(format_args!("`{column}` must be a number, not `{cell:.80}`")))
    }

    /// An error that names the file and this line.
    pub fn create_error(self, message: impl Display) -> Error {
        self.layout.create_error(self.record, message)
    }

    /// Prefixes `error` with the file and this line, keeping its kind and source.
    pub fn locate_error(self, error: Error) -> Error {
        self.layout.locate_error(self.record, error)
    }

    fn require_column(self, column: &str) -> Result<usize> {
        self.layout
            .find_column(column)
            .ok_or_else(|| self.create_error(format_args!("`{column}` is missing; add the column")))
    }

    fn parse_integer_at<T: TryFrom<i128>>(self, index: usize, column: &str) -> Result<T> {
        let cell = self.record.get_cell(index);
        let value = match parse_plain_integer(cell) {
            None => {
                self.parse_literal(index, column, Quantity::Whole)?.and_then(|(literal, role)| literal.to_integer(role))
            }
            value => value,
        };
        value.and_then(|value| T::try_from(value).ok()).ok_or_else(|| {
            self.create_error(format_args!("`{column}` must be a whole number within range, not `{cell:.80}`"))
        })
    }

    /// Parses a cell and resolves its ambiguous mark, if any. Returns `None` if it is not a number.
    fn parse_literal(self, index: usize, column: &str, quantity: Quantity) -> Result<Option<(Literal, MarkRole)>> {
        let cell = self.record.get_cell(index);
        let Some(literal) = Literal::parse(cell) else { return Ok(None) };
        let Some(mark) = literal.ambiguous_mark else { return Ok(Some((literal, MarkRole::Decimal))) };
        match self.layout.number_format.resolve_mark(index, quantity, mark, &literal.fraction) {
            Some(role) => Ok(Some((literal, role))),
            None => Err(self.create_error(format_args!(
                "`{cell}` in `{column}` could be thousands or decimals; write it without grouping or with fewer or more \
                 than three decimals"
            ))),
        }
    }
}

/// The fast path for a cell of digits with no leading zero.
#[inline]
fn parse_plain_integer(cell: &str) -> Option<i128> {
    if cell.len() > 1 && cell.starts_with(['0', '+']) { None } else { cell.parse::<u64>().ok().map(i128::from) }
}
