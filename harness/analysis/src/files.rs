//! Reads and writes DataFrames as Parquet and CSV, through polars.
//!
//! Writing never uses polars' global thread pool, which ignores `--threads` and would deadlock in a forked Python
//! process. Parallel work runs on the caller's rayon pool.

use polars::{io::parquet::write::BatchedWriter, polars_utils::compression::ZstdLevel, prelude::*};
use polars_parquet::{
    parquet::write::compress,
    write::{CompressedPage, Encoding, ParquetType, Version, WriteOptions, array_to_columns},
};
use rayon::prelude::*;
use std::{fs::File, io::Write, path::Path};
use tiltyard_core::{Error, Result};

/// On match tables, level 1 is faster than the default level and compresses as well.
const ZSTD_LEVEL: i32 = 1;
/// The number of rows that are serialized at a time when a whole frame is written, which bounds the buffers.
const ROWS_PER_BATCH: usize = 1 << 16;

/// Streams frames with one schema to a Parquet file, each as one row group.
pub(crate) struct RowGroupWriter<W: Write>(BatchedWriter<W>);

impl<W: Write> RowGroupWriter<W> {
    pub fn new(output: W, schema: &Schema) -> Result<Self> {
        ParquetWriter::new(output)
            .with_statistics(StatisticsOptions::empty())
            .batched(schema)
            .map(Self)
            .map_err(convert_write_error)
    }

    /// Appends `frame`, which must be non-empty and have one chunk in each column.
    pub fn write_frame(&mut self, frame: &DataFrame) -> Result<()> {
        let columns = frame.columns().par_iter().zip(self.0.parquet_schema().fields());
        let pages: PolarsResult<Vec<_>> =
            columns.map(|(column, parquet_type)| encode_column(column, parquet_type)).collect();
        pages.and_then(|pages| self.0.write_row_group(frame.height() as u64, &pages)).map_err(convert_write_error)
    }

    /// Writes the footer, without the Arrow schema that polars would embed.
    ///
    /// That schema declares text as `string_view`, which pyarrow cannot filter. Without it, readers infer `string`.
    pub fn write_footer(self) -> Result<()> {
        let mut file_writer = self.0.get_writer().lock().expect("no other thread has held the lock");
        file_writer.end(Some(Vec::new())).map(drop).map_err(convert_write_error)
    }
}

/// Encodes and compresses `column` on the calling thread.
///
/// The plain encoding is faster than polars' default, a dictionary, and zstd compresses it to a smaller file.
fn encode_column(column: &Column, parquet_type: &ParquetType) -> PolarsResult<Vec<CompressedPage>> {
    let options = WriteOptions {
        // Statistics cost a pass over each column. Every row group holds all of a sweep's points, so few could be skipped.
        statistics: StatisticsOptions::empty(),
        compression: ParquetCompression::Zstd(Some(ZstdLevel::try_new(ZSTD_LEVEL)?)).into(),
        version: Version::V1,
        data_page_size: None,
    };
    let array = column.as_materialized_series().to_arrow(0, CompatLevel::newest());
    let pages = array_to_columns(array, parquet_type.clone(), options, &[Encoding::Plain])?.into_iter().flatten();
    pages.map(|page| Ok(compress(page?, Vec::new(), options.compression)?)).collect()
}

/// Splits `frame` into non-empty batches with one chunk in each column.
fn split_into_batches(frame: &DataFrame) -> impl Iterator<Item = DataFrame> {
    (0..frame.height()).step_by(ROWS_PER_BATCH).map(|offset| {
        let mut batch = frame.slice(offset as i64, ROWS_PER_BATCH);
        batch.rechunk_mut();
        batch
    })
}

/// Writes `frame` as Parquet.
///
/// # Errors
/// If `output` cannot be written.
pub fn write_parquet(frame: &DataFrame, output: &mut dyn Write) -> Result<()> {
    let mut writer = RowGroupWriter::new(output, frame.schema())?;
    split_into_batches(frame).try_for_each(|batch| writer.write_frame(&batch))?;
    writer.write_footer()
}

/// Writes `frame` as CSV, with `escape_text` applied to each column name and text cell. A null is an empty cell.
///
/// # Errors
/// If `output` cannot be written.
pub fn write_csv(frame: &DataFrame, output: &mut dyn Write, escape_text: fn(&str) -> String) -> Result<()> {
    serialize_csv(frame, output, escape_text).map_err(convert_write_error)
}

fn serialize_csv(frame: &DataFrame, mut output: impl Write, escape_text: fn(&str) -> String) -> PolarsResult<()> {
    // Quoting all text keeps it in one cell even in a spreadsheet that splits on semicolons.
    let options = Arc::new(SerializeOptions { quote_style: QuoteStyle::NonNumeric, ..SerializeOptions::default() });
    let names: Vec<String> = frame.columns().iter().map(|column| escape_text(column.name())).collect();
    output.write_all(&csv_header(&names.iter().map(String::as_str).collect::<Vec<_>>(), &options)?)?;

    let escape_column = |column: &Column| match column.str() {
        Ok(texts) => {
            let cells = texts.iter().map(|text| text.map(escape_text));
            StringChunked::from_iter_options(column.name().clone(), cells).into_column()
        }
        Err(_) => column.clone(),
    };
    let mut serializer = CsvSerializer::new(Arc::clone(frame.schema()), options)?;
    let mut buffer = Vec::new();
    for batch in split_into_batches(frame) {
        let escaped = DataFrame::new(batch.height(), batch.apply_columns(escape_column))?;
        buffer.clear();
        serializer.serialize_to_csv(&escaped, &mut buffer)?;
        output.write_all(&buffer)?;
    }
    Ok(())
}

/// Reads the whole Parquet file at `path`.
///
/// # Errors
/// An input error if the file is missing or corrupt.
pub fn read_parquet(path: &Path) -> Result<DataFrame> {
    let frame = File::open(path).map_err(PolarsError::from).and_then(|file| ParquetReader::new(file).finish());
    frame.map_err(|error| {
        let message = format!("cannot read {} as Parquet: {error}; repeat the run to rewrite it", path.display());
        Error::invalid_input(message).with_source(error)
    })
}

fn convert_write_error(error: PolarsError) -> Error {
    let message = format!("cannot write a table to the run directory: {error}; fix that, then repeat the command");
    Error::io(message).with_source(error)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Cursor;

    fn create_frame(row_count: i64) -> DataFrame {
        let iter_cells = || (0..row_count).map(|index| Some(index).filter(|index| index % 3 != 1));
        df! {
            "integer" => iter_cells().collect::<Vec<_>>(),
            "real" => iter_cells().map(|index| Some(index? as f64 / 3.0)).collect::<Vec<_>>(),
            "text" => iter_cells().map(|index| Some("é".repeat(index? as usize % 20))).collect::<Vec<_>>(),
            "null" => iter_cells().map(|_| None::<&str>).collect::<Vec<_>>(),
        }
        .unwrap()
    }

    #[test]
    fn parquet_round_trips_nulls_across_row_groups_and_embeds_no_arrow_schema() {
        for (row_count, expected_group_count) in [(0, 0), (1, 1), (ROWS_PER_BATCH as i64 + 5, 2)] {
            let frame = create_frame(row_count);
            let mut bytes = Vec::new();
            write_parquet(&frame, &mut bytes).unwrap();
            let mut reader = ParquetReader::new(Cursor::new(bytes));
            let metadata = reader.get_metadata().unwrap();
            assert_eq!(metadata.row_groups.len(), expected_group_count);
            assert_eq!(metadata.key_value_metadata.iter().flatten().count(), 0);
            assert!(reader.finish().unwrap().equals_missing(&frame));
        }
    }

    #[test]
    fn csv_escapes_names_and_text_and_leaves_nulls_empty() {
        let mut bytes = Vec::new();
        write_csv(&create_frame(3), &mut bytes, str::to_uppercase).unwrap();
        let expected = "\"INTEGER\",\"REAL\",\"TEXT\",\"NULL\"\n0,0.0,\"\",\n,,,\n2,0.6666666666666666,\"ÉÉ\",\n";
        assert_eq!(String::from_utf8(bytes).unwrap(), expected);
    }
}
