//! Finds a table's separator and header, and checks that each row lines up with the header.

use super::number_format::NumberFormat;
use super::records::{Record, RecordReader};
use crate::{normalize_name, number::Literal};
use std::{collections::HashSet, fmt::Display, io::Read};
use tiltyard_core::{Error, Result, refuse};

const SEPARATORS: [u8; 4] = *b",;\t|";

/// The number of leading records that are searched for the header.
const HEADER_SEARCH_RECORDS: usize = 50;

/// The structure of a table.
pub(super) struct Layout {
    /// The table's name in error messages.
    pub name: String,
    pub header: Record,
    /// The header's names, normalised by [`normalize_name`].
    normalized_names: Vec<String>,
    /// The index of each required column, in the caller's order.
    pub required_indices: Vec<usize>,
    /// Whether a column other than the first, which may be a row index, has values but no name.
    pub has_unnamed_column: bool,
    separator: u8,
    pub number_format: NumberFormat,
    /// The cell count that a row may have if all cells beyond the header are empty.
    max_cell_count: usize,
    /// The cell count up to the last column in which most rows have a number.
    min_cell_count: usize,
}

/// Returns the separator and line number of the record in `prefix` that names the most `required` columns.
pub(super) fn find_header(name: &str, prefix: &[u8], required: &[&str]) -> Result<(u8, u64)> {
    let required_names: Vec<String> = required.iter().map(|column| normalize_name(column)).collect();
    let mut candidates = Vec::new();
    let mut first_error = None;
    let mut record = Record::default();
    for separator in SEPARATORS {
        let mut reader = RecordReader::new(prefix, separator);
        for _ in 0..HEADER_SEARCH_RECORDS {
            match reader.read_record(name, &mut record) {
                Ok(true) => {
                    let names: HashSet<String> = record.iter().map(normalize_name).collect();
                    let missing_count = required_names.iter().filter(|column| !names.contains(*column)).count();
                    if missing_count == 0 {
                        return Ok((separator, record.line_number));
                    }
                    candidates.push((missing_count, separator, record.line_number));
                }
                result => {
                    first_error = first_error.or(result.err());
                    break;
                }
            }
        }
    }
    match (candidates.into_iter().min_by_key(|&(missing_count, ..)| missing_count), first_error) {
        (best, Some(error)) if best.is_none_or(|(missing_count, ..)| missing_count == required.len()) => Err(error),
        (Some((_, separator, line_number)), _) => Ok((separator, line_number)),
        (None, _) => refuse!("{name} is empty; expected a header with the columns {}", required.join(", ")),
    }
}

fn is_number(cell: &str) -> bool {
    Literal::parse(cell.trim()).is_some()
}

impl Layout {
    /// Consumes the records up to and including the header, which starts on `header_line`.
    pub fn read_header(
        name: &str,
        reader: &mut RecordReader<impl Read>,
        (separator, header_line): (u8, u64),
        required: &[&str],
    ) -> Result<Self> {
        let mut titles = Vec::new();
        let mut header = Record::default();
        while reader.read_record(name, &mut header)? && header.line_number < header_line {
            titles.push(std::mem::take(&mut header));
        }
        let column_count = header.cells.len();
        let mut layout = Self {
            name: name.to_owned(),
            normalized_names: header.iter().map(normalize_name).collect(),
            header,
            required_indices: Vec::new(),
            has_unnamed_column: false,
            separator,
            number_format: NumberFormat::new(separator, column_count),
            max_cell_count: column_count,
            min_cell_count: 0,
        };
        for column in required {
            let Some(index) = layout.find_column(column) else {
                let message = format_args!("the header has no column `{column}`; expected {}", required.join(", "));
                return Err(layout.create_error(&layout.header, message));
            };
            layout.required_indices.push(index);
        }
        layout.check_unique_names()?;
        layout.check_quotes(&layout.header)?;
        titles.iter().try_for_each(|title| layout.check_title(title))?;
        Ok(layout)
    }

    /// The index of a column, ignoring letter case, spaces, hyphens and underscores.
    pub fn find_column(&self, column: &str) -> Option<usize> {
        self.header.cells.iter().position(|name| name == column).or_else(|| {
            let normalized = normalize_name(column);
            self.normalized_names.iter().position(|name| *name == normalized)
        })
    }

    /// An error that names the table and the line of `record`.
    pub fn create_error(&self, record: &Record, message: impl Display) -> Error {
        self.locate_error(record, Error::invalid_input(message.to_string()))
    }

    /// Prefixes `error` with the table's name and the line of `record`.
    pub fn locate_error(&self, record: &Record, error: Error) -> Error {
        error.with_context(format_args!("{}, line {}", self.name, record.line_number))
    }

    /// Overwrites `record` with the next data row, skipping repeats of the header. Returns `false` at the end.
    pub fn read_row(&self, reader: &mut RecordReader<impl Read>, record: &mut Record) -> Result<bool> {
        while reader.read_record(&self.name, record)? {
            self.check_quotes(record)?;
            if !self.required_indices.iter().all(|&index| record.get_cell(index) == self.header.get_cell(index)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Infers the number format and the valid cell counts from `rows`, and checks those rows.
    pub fn infer_format(&mut self, rows: &[Record]) -> Result<()> {
        let column_count = self.header.cells.len();
        for row in rows {
            for (index, cell) in row.iter().enumerate().take(column_count) {
                self.has_unnamed_column |= index > 0 && !cell.is_empty() && self.header.get_cell(index).is_empty();
                self.number_format.record_cell(index, self.required_indices.contains(&index), cell);
            }
        }
        let is_mostly_numeric = |&index: &usize| 2 * self.number_format.count_numbers(index) > rows.len();
        self.min_cell_count = (0..column_count).rfind(is_mostly_numeric).map_or(0, |index| index + 1);
        // An unquoted separator shifts the later cells. If the last column may be empty, only the count reveals that.
        if self.required_indices.contains(&(column_count - 1)) {
            self.max_cell_count = usize::MAX;
        } else if rows.len() > 1 && rows.iter().all(|row| row.cells.len() == rows[0].cells.len()) {
            self.max_cell_count = column_count.max(rows[0].cells.len());
        }
        rows.iter().try_for_each(|row| self.check_cell_count(row))
    }

    /// Checks a row that [`Self::infer_format`] has not examined.
    pub fn check_streamed_row(&mut self, row: &Record) -> Result<()> {
        self.check_cell_count(row)?;
        if row.cells.as_slice().bytes().fold(false, |has_mark, byte| has_mark | matches!(byte, b'.' | b',')) {
            for &index in &self.required_indices {
                let cell = row.get_cell(index);
                if !self.number_format.record_cell(index, true, cell) {
                    let message = format_args!(
                        "`{cell:.80}` has a different number format from earlier rows, whose values could be thousands \
                         or decimals; write all numbers without grouping or padded decimals"
                    );
                    return Err(self.create_error(row, message));
                }
            }
        }
        Ok(())
    }

    fn check_cell_count(&self, row: &Record) -> Result<()> {
        let cell_count = row.cells.len();
        let column_count = self.header.cells.len();
        let has_extra_value = || row.iter().skip(column_count).any(|cell| !cell.is_empty());
        let (comparison, remedy) = if cell_count < self.min_cell_count {
            ("fewer", "add the missing value, or a separator for an empty cell")
        } else if cell_count > column_count && (cell_count > self.max_cell_count || has_extra_value()) {
            ("more", "quote any value that contains the separator")
        } else {
            return Ok(());
        };
        let message =
            format_args!("{comparison} cells than the header ({cell_count}, expected {column_count}); {remedy}");
        Err(self.create_error(row, message))
    }

    fn check_unique_names(&self) -> Result<()> {
        let mut names = HashSet::new();
        let Some(index) = self.normalized_names.iter().position(|name| !name.is_empty() && !names.insert(name)) else {
            return Ok(());
        };
        let message = format_args!("two columns are named `{:.80}`; rename or remove one", self.header.get_cell(index));
        Err(self.create_error(&self.header, message))
    }

    /// Rejects a data row above the header, which would otherwise be skipped as a title.
    fn check_title(&self, title: &Record) -> Result<()> {
        self.check_quotes(title)?;
        let mut cells = self.required_indices.iter().map(|&index| title.get_cell(index));
        if cells.clone().all(|cell| !cell.is_empty()) && cells.any(is_number) {
            let header_line = self.header.line_number;
            let message =
                format_args!("a data row precedes the header on line {header_line}; move it below the header");
            return Err(self.create_error(title, message));
        }
        Ok(())
    }

    /// Rejects a multi-line cell that contains a row: its opening quote was closed by a stray quote on a later line.
    ///
    /// Such a cell spans every column once, so it has at least as many fields as are required, including a number.
    fn check_quotes(&self, record: &Record) -> Result<()> {
        if !record.is_multiline {
            return Ok(());
        }
        let separator = char::from(self.separator);
        let mut first_line = record.line_number;
        for cell in &record.cells {
            let last_line = first_line + cell.matches('\n').count() as u64;
            let has_row_width = cell.split(separator).count() >= self.required_indices.len();
            if last_line > first_line && has_row_width && cell.split([separator, '\n']).any(is_number) {
                refuse!(
                    "{}, line {first_line}: unclosed quote, which joins the rows up to line {last_line} into one cell; \
                     add the closing `\"` or remove the opening one",
                    self.name
                );
            }
            first_line = last_line;
        }
        Ok(())
    }
}
