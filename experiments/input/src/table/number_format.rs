//! Infers from a table's unambiguous cells whether the mark in a cell such as `24.000` groups thousands.

use crate::number::{Literal, MarkRole, is_digits};

/// The kind of number that a column holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quantity {
    Whole,
    Real,
}

/// The evidence in a table's cells on the role of one mark, the point or the comma.
#[derive(Clone, Copy, Default)]
struct MarkEvidence {
    /// Some cell implies that it is the decimal mark.
    is_decimal: bool,
    /// Some cell has it as the decimal mark before exactly three digits, as in `1000.000`.
    has_three_decimals: bool,
    /// Some cell has it as an ambiguous mark.
    has_ambiguous_cell: bool,
    /// A required column has a cell such as `3.600`, which is not whole if the mark is decimal.
    has_nonzero_group: bool,
}

/// Counts of one column's numeric cells.
#[derive(Clone, Copy, Default)]
struct ColumnCounts {
    numbers: usize,
    /// Numbers that consist of digits only.
    plain_integers: usize,
    /// Ambiguous numbers that end in `000`, and so are whole in both readings.
    zero_fractions: usize,
}

/// The evidence about a table's number format.
pub(super) struct NumberFormat {
    is_comma_separated: bool,
    /// Indexed by [`get_mark_index`].
    marks: [MarkEvidence; 2],
    columns: Vec<ColumnCounts>,
}

fn get_mark_index(mark: char) -> usize {
    usize::from(mark == ',')
}

impl NumberFormat {
    pub fn new(separator: u8, column_count: usize) -> Self {
        let columns = vec![ColumnCounts::default(); column_count];
        Self { is_comma_separated: separator == b',', marks: Default::default(), columns }
    }

    /// The number of numeric cells recorded in a column.
    pub fn count_numbers(&self, column_index: usize) -> usize {
        self.columns[column_index].numbers
    }

    /// Records one cell. Returns `false` if it contradicts how [`Self::resolve_mark`] treated earlier cells.
    pub fn record_cell(&mut self, column_index: usize, is_required: bool, cell: &str) -> bool {
        let column = &mut self.columns[column_index];
        if is_digits(cell) {
            column.numbers += 1;
            column.plain_integers += 1;
            return true;
        }
        let Some(literal) = Literal::parse(cell) else { return true };
        column.numbers += 1;
        if let Some(mark) = literal.ambiguous_mark {
            let is_zero_fraction = literal.fraction == "000";
            column.zero_fractions += usize::from(is_zero_fraction);
            let evidence = &mut self.marks[get_mark_index(mark)];
            evidence.has_ambiguous_cell = true;
            evidence.has_nonzero_group |= is_required && !is_zero_fraction;
        }
        let Some(mark) = literal.implied_decimal_mark else { return true };
        let evidence = &mut self.marks[get_mark_index(mark)];
        evidence.has_three_decimals |= literal.fraction.len() == 3;
        let was_known = std::mem::replace(&mut evidence.is_decimal, true);
        was_known || !self.marks.iter().any(|evidence| evidence.is_decimal && evidence.has_ambiguous_cell)
    }

    /// The role of the ambiguous `mark` before the three digits `fraction`, or `None` if the table does not decide it.
    pub fn resolve_mark(
        &self,
        column_index: usize,
        quantity: Quantity,
        mark: char,
        fraction: &str,
    ) -> Option<MarkRole> {
        let column = self.columns[column_index];
        let evidence = self.marks[get_mark_index(mark)];
        let is_grouping = self.marks[1 - get_mark_index(mark)].is_decimal;
        // Only a fixed-decimals format pads a fraction with zeros, and it pads every cell of the column.
        let is_plausible_decimal =
            !fraction.ends_with('0') || (evidence.has_three_decimals && column.plain_integers == 0);
        let is_standard_csv_decimal =
            self.is_comma_separated && mark == '.' && quantity == Quantity::Real && is_plausible_decimal;
        if evidence.is_decimal || is_standard_csv_decimal {
            return (is_plausible_decimal && !is_grouping).then_some(MarkRole::Decimal);
        }
        let could_be_fixed_decimals =
            column.numbers > 1 && column.zero_fractions == column.numbers && !evidence.has_nonzero_group;
        let is_grouped_count = quantity == Quantity::Whole && !could_be_fixed_decimals;
        (is_grouping || is_grouped_count || (self.is_comma_separated && mark == ',')).then_some(MarkRole::Grouping)
    }
}
