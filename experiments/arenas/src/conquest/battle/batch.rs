//! `battle conquest --batch`: resolves a table of fights row by row, in constant memory.

use super::{BattleArgs, Fight, FightResult};
use std::io::{self, Write};
use tiltyard_core::conquest::SizeFactor;
use tiltyard_core::{Error, Result, refuse};
use tiltyard_input::TableReader;

/// Output is written in chunks of whole rows of about this size.
const CHUNK_BYTES: usize = 1 << 16;

/// The fights of a `--batch` file.
pub(super) struct BatchReader {
    table: TableReader<'static>,
    /// The value of `--size-factor`, which replaces the `size_factor6` column.
    size_factor: Option<SizeFactor>,
}

impl BatchReader {
    pub fn open(battle: &BattleArgs) -> Result<Self> {
        let size_factor = battle.size_factor.map(super::validate_size_factor).transpose()?;
        let (Some(path), [None, None, None, None]) = (&battle.batch, battle.get_fight_arguments()) else {
            return Err(super::create_usage_error());
        };
        let (required, omitted) = Fight::COLUMNS.split_at(Fight::COLUMNS.len() - usize::from(size_factor.is_some()));
        let table = TableReader::open(path, required)?;
        if omitted.iter().any(|column| table.header().contains(column)) {
            refuse!("{} has a `size_factor6` column; omit --size-factor", path.display());
        }
        table.header().check_optional_columns(required, omitted)?;
        Ok(Self { table, size_factor })
    }

    /// Resolves the next row's fight. Returns `None` at the end of the file.
    pub fn resolve_next_fight(&mut self) -> Result<Option<FightResult>> {
        let Some(line) = self.table.read_row()? else { return Ok(None) };
        Ok(Some(Fight::from_line(line, self.size_factor)?.resolve_fight()))
    }
}

impl BattleArgs {
    /// Writes the result of each row of the `batch` file to `output`, as CSV or as a JSON array.
    ///
    /// Stops without an error if `output` is a closed pipe.
    ///
    /// # Errors
    /// As [`BattleArgs::resolve_fights`], or if `output` fails. Rows before an invalid one may have been written already.
    pub fn stream_batch(&self, mut output: impl Write, as_json: bool) -> Result<()> {
        let mut reader = BatchReader::open(self)?;
        let mut encoder = BatchEncoder::new(as_json);
        loop {
            let result = reader.resolve_next_fight()?;
            match &result {
                Some(result) => encoder.append_row(result),
                None => encoder.append_footer(),
            }
            if result.is_some() && encoder.buffer.len() < CHUNK_BYTES {
                continue;
            }
            match output.write_all(&encoder.buffer).and_then(|()| output.flush()) {
                Ok(()) if result.is_some() => encoder.buffer.clear(),
                Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                    return Err(Error::io(format!("cannot write the results: {error}")).with_source(error));
                }
                _ => return Ok(()),
            }
        }
    }
}

/// Encodes results as CSV, or as the JSON that [`FightResult`] serializes to, with one row a line.
pub(super) struct BatchEncoder {
    pub buffer: Vec<u8>,
    as_json: bool,
    has_rows: bool,
}

impl BatchEncoder {
    /// An encoder whose buffer holds the CSV header or the array's opening bracket.
    pub fn new(as_json: bool) -> Self {
        let csv_header = format!("{},{}\n", Fight::COLUMNS.join(","), Fight::RESULT_COLUMNS.join(","));
        Self { buffer: if as_json { b"[".to_vec() } else { csv_header.into_bytes() }, as_json, has_rows: false }
    }

    pub fn append_row(&mut self, result: &FightResult) {
        let FightResult { fight, attacker_loss, defender_loss } = *result;
        if self.as_json {
            // The keys are literals because serde's flattening and key escaping would dominate the run time.
            self.buffer.extend_from_slice(if self.has_rows { b",\n  " } else { b"\n  " });
            self.append_integer("{\"attackers\":", fight.attackers);
            self.append_integer(",\"defenders\":", fight.defenders);
            self.append_integer(",\"attack\":", fight.attack);
            self.append_integer(",\"defense\":", fight.defense);
            self.buffer.extend_from_slice(b",\"size_factor\":");
            serde_json::to_writer(&mut self.buffer, &fight.size_factor).expect("writing to a Vec cannot fail");
            self.append_integer(",\"attacker_loss\":", attacker_loss);
            self.append_integer(",\"defender_loss\":", defender_loss);
            self.buffer.push(b'}');
        } else {
            self.append_integer("", fight.attackers);
            let millionths = fight.size_factor.to_millionths();
            for value in [fight.defenders, fight.attack, fight.defense, millionths, attacker_loss, defender_loss] {
                self.append_integer(",", value);
            }
            self.buffer.push(b'\n');
        }
        self.has_rows = true;
    }

    fn append_footer(&mut self) {
        if self.as_json {
            self.buffer.extend_from_slice(b"\n]\n");
        }
    }

    #[inline]
    fn append_integer(&mut self, prefix: &str, value: u32) {
        self.buffer.extend_from_slice(prefix.as_bytes());
        self.buffer.extend_from_slice(value.format_into(&mut core::fmt::NumBuffer::new()).as_bytes());
    }
}
