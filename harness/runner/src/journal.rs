//! The append-only file of played blocks, which is what makes a run resumable.
//!
//! Each frame is a marker byte, a header, the header's hash and a compressed block. A truncated or corrupt frame fails
//! a hash check and is skipped, so its matches count as not yet played.

use crate::{Block, io_error::map_io_error, mutex::lock_mutex};
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, HashMap},
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write},
    ops::Range,
    path::{Path, PathBuf},
    sync::Mutex,
};
use tiltyard_core::{Error, Result, SeatOrder};
use xxhash_rust::xxh3::xxh3_64;

const FRAME_MARKER: u8 = 0xB7;
/// The padded size of a serialized [`Header`].
const HEADER_BYTES: usize = 80;

#[derive(Clone, Serialize, Deserialize)]
struct Header {
    key: u128,
    seeds: Range<u64>,
    seconds: f64,
    length: usize,
    checksum: u64,
}

/// The header and file offset of each of a bout's blocks, by first seed index.
type BlockIndex = BTreeMap<u64, (Header, u64)>;

/// A run's played matches.
pub struct Journal {
    path: PathBuf,
    /// The seat order of stored matches with three or more seats.
    pub(crate) seat_order: SeatOrder,
    state: Mutex<(File, HashMap<u128, BlockIndex>)>,
}

impl Journal {
    /// Indexes the valid frames of `file`, which was opened from `path`.
    pub(crate) fn open(file: File, path: &Path, seat_order: SeatOrder) -> Result<Self> {
        let mut indexes = HashMap::<u128, BlockIndex>::new();
        for_each_frame(&file, |header, offset, _| {
            indexes.entry(header.key).or_default().insert(header.seeds.start, (header, offset));
            Ok(())
        })
        .map_err(map_io_error("read", path))?;
        Ok(Self { path: path.to_owned(), seat_order, state: Mutex::new((file, indexes)) })
    }

    /// Stores a block that took `seconds` of the run's time to play. A block that overlaps a stored one is ignored.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn append_block(&self, block: &Block, seconds: f64) -> Result<()> {
        let bytes = block.to_bytes();
        let header = Header {
            key: block.key,
            seeds: block.seeds.clone(),
            seconds,
            length: bytes.len(),
            checksum: xxh3_64(&bytes),
        };
        self.write_frame(header, &bytes).map_err(map_io_error("write", &self.path))
    }

    fn write_frame(&self, header: Header, bytes: &[u8]) -> io::Result<()> {
        let (file, indexes) = &mut *lock_mutex(&self.state);
        let index = indexes.entry(header.key).or_default();
        if header.seeds.is_empty() || find_overlapping(index, &header.seeds).next().is_some() {
            return Ok(());
        }
        let mut header_bytes = [0; HEADER_BYTES];
        postcard::to_slice(&header, &mut header_bytes).map_err(io::Error::other)?;
        let frame = [&[FRAME_MARKER][..], &header_bytes, &xxh3_64(&header_bytes).to_le_bytes(), bytes].concat();
        let offset = file.seek(SeekFrom::End(0))? + (frame.len() - bytes.len()) as u64;
        file.write_all(&frame)?;
        index.insert(header.seeds.start, (header, offset));
        Ok(())
    }

    /// Appends every block of `other`.
    ///
    /// # Errors
    /// If `other` cannot be read, or this journal cannot be written.
    pub fn append_journal(&self, other: &Self) -> Result<()> {
        for_each_frame(&lock_mutex(&other.state).0, |header, _, bytes| self.write_frame(header, bytes))
            .map_err(map_io_error("write", &self.path))
    }

    /// The time that all stored blocks took to play.
    pub fn sum_play_seconds(&self) -> f64 {
        lock_mutex(&self.state)
            .1
            .values()
            .flat_map(BlockIndex::values)
            .fold(0.0, |sum, (header, _)| sum + header.seconds)
    }

    /// The parts of `seeds` that have not been played.
    pub(crate) fn find_gaps(&self, key: u128, seeds: &Range<u64>) -> Vec<Range<u64>> {
        let mut gaps = Vec::new();
        let mut gap_start = seeds.start;
        for (header, _) in
            lock_mutex(&self.state).1.get(&key).into_iter().flat_map(|index| find_overlapping(index, seeds))
        {
            gaps.push(gap_start..header.seeds.start);
            gap_start = header.seeds.end;
        }
        gaps.push(gap_start..seeds.end);
        gaps.retain(|gap| !gap.is_empty());
        gaps
    }

    /// The seed range of every stored block, in ascending order for each bout's key.
    pub(crate) fn list_blocks(&self) -> HashMap<u128, Vec<Range<u64>>> {
        let list_ranges = |index: &BlockIndex| index.values().map(|(header, _)| header.seeds.clone()).collect();
        lock_mutex(&self.state).1.iter().map(|(&key, index)| (key, list_ranges(index))).collect()
    }

    /// Reads the block of the bout `key` that contains `seed_index`.
    pub(crate) fn read_block(&self, key: u128, seed_index: u64) -> Result<Block> {
        let (file, indexes) = &mut *lock_mutex(&self.state);
        let seeds = seed_index..seed_index + 1;
        let Some((header, offset)) = indexes.get(&key).and_then(|index| find_overlapping(index, &seeds).next()) else {
            let path = self.path.display();
            return Err(Error::io(format!("{path} lacks some matches; repeat the run's command to play them")));
        };
        let mut bytes = vec![0; header.length];
        file.seek(SeekFrom::Start(*offset))
            .and_then(|_| file.read_exact(&mut bytes))
            .map_err(map_io_error("read", &self.path))?;
        if xxh3_64(&bytes) != header.checksum {
            let path = self.path.display();
            return Err(Error::io(format!(
                "{path} was modified during the run; run one command at a time in a directory"
            )));
        }
        Block::from_bytes(&bytes)
    }
}

fn find_overlapping<'a>(index: &'a BlockIndex, seeds: &Range<u64>) -> impl Iterator<Item = &'a (Header, u64)> {
    let first = index.range(..=seeds.start).next_back().map_or(seeds.start, |(&start, _)| start);
    index
        .range(first..seeds.end.max(first))
        .map(|(_, entry)| entry)
        .filter(|(header, _)| header.seeds.end > seeds.start)
}

/// Calls `visit` with the header, block offset and block bytes of each valid frame.
fn for_each_frame(file: &File, mut visit: impl FnMut(Header, u64, &[u8]) -> io::Result<()>) -> io::Result<()> {
    let mut reader = BufReader::new(file);
    reader.rewind()?;
    let mut position = 0;
    let mut bytes = Vec::new();
    loop {
        match reader.skip_until(FRAME_MARKER)? {
            0 => return Ok(()),
            skipped => position += skipped as u64,
        }
        bytes.clear();
        let mut read = reader.by_ref().take(HEADER_BYTES as u64 + 8).read_to_end(&mut bytes)?;
        let header = bytes
            .split_at_checked(HEADER_BYTES)
            .filter(|(header_bytes, hash)| *hash == xxh3_64(header_bytes).to_le_bytes())
            .and_then(|(header_bytes, _)| postcard::from_bytes::<Header>(header_bytes).ok());
        if let Some(header) = header {
            let offset = position + read as u64;
            bytes.clear();
            read += reader.by_ref().take(header.length as u64).read_to_end(&mut bytes)?;
            if xxh3_64(&bytes) == header.checksum {
                visit(header, offset, &bytes)?;
                position += read as u64;
                continue;
            }
        }
        // The marker did not start a valid frame, so resume scanning at the next byte.
        reader.seek_relative(-(read as i64))?;
    }
}
