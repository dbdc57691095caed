//! Reads files as text, within a size limit. The encoding is UTF-8, or UTF-16 after a byte order mark.

use std::{error::Error as StdError, fs::File, io::Cursor, io::Read, path::Path};
use tiltyard_core::{Error, ErrorKind, Result, refuse};

/// The size limit of a data file that is read into memory: a table, a replay or recorded games.
const MAX_DATA_BYTES: u64 = 256 << 20;

/// The size limit of a document or pasted text. A parsed document can occupy over a hundred times its size.
pub const MAX_DOCUMENT_BYTES: u64 = 1 << 20;

const UTF8_BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// Reads a data file of up to 256 MB: a table, a replay or recorded games.
///
/// # Errors
/// If it cannot be read, exceeds the limit, or is not Unicode text.
pub fn read_text(path: &Path) -> Result<String> {
    read_limited_text(path, MAX_DATA_BYTES, "a data file; split it")
}

/// Reads a TOML or JSON document, or pasted text, of up to [`MAX_DOCUMENT_BYTES`].
///
/// # Errors
/// If it cannot be read, exceeds the limit, or is not Unicode text.
pub fn read_document_text(path: &Path) -> Result<String> {
    read_limited_text(path, MAX_DOCUMENT_BYTES, "a document; check that it is the intended file")
}

fn read_limited_text(path: &Path, max_bytes: u64, limit_description: &str) -> Result<String> {
    let name = path.display().to_string();
    let read_file = || {
        let file = File::open(path).map_err(|error| create_read_error(&name, error))?;
        decode_stream(&name, file, max_bytes, limit_description)
    };
    cfg_select! {
        unix => crate::pipe::read_cached(path, read_file),
        _ => read_file(),
    }
}

/// Opens a file as a UTF-8 stream, which the caller validates. Only UTF-16 is read into memory, to be converted.
pub(crate) fn open_text(path: &Path) -> Result<Box<dyn Read>> {
    let name = path.display().to_string();
    let mut file = File::open(path).map_err(|error| create_read_error(&name, error))?;
    let mut prefix = Vec::new();
    read_bytes(&name, &mut file, UTF8_BYTE_ORDER_MARK.len() as u64, &mut prefix)?;
    Ok(match prefix[..] {
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => {
            let source = Cursor::new(prefix).chain(file);
            Box::new(Cursor::new(decode_stream(&name, source, MAX_DATA_BYTES, "a UTF-16 file; save it as UTF-8")?))
        }
        _ if prefix == UTF8_BYTE_ORDER_MARK => Box::new(file),
        _ => Box::new(Cursor::new(prefix).chain(file)),
    })
}

/// Appends up to `max_bytes` from `source` to `bytes`.
pub(crate) fn read_bytes(name: &str, source: impl Read, max_bytes: u64, bytes: &mut Vec<u8>) -> Result<()> {
    source.take(max_bytes).read_to_end(bytes).map(drop).map_err(|error| create_read_error(name, error))
}

fn decode_stream(name: &str, source: impl Read, max_bytes: u64, limit_description: &str) -> Result<String> {
    let mut bytes = Vec::new();
    read_bytes(name, source, max_bytes + 1, &mut bytes)?;
    if bytes.len() as u64 > max_bytes {
        refuse!(LimitExceeded: "{name} exceeds the limit of {} MB for {limit_description}", max_bytes >> 20);
    }
    let utf16_text = match &bytes[..] {
        [0xFF, 0xFE, content @ ..] => String::from_utf16le(content),
        [0xFE, 0xFF, content @ ..] => String::from_utf16be(content),
        _ => {
            if bytes.starts_with(UTF8_BYTE_ORDER_MARK) {
                bytes.drain(..UTF8_BYTE_ORDER_MARK.len());
            }
            return String::from_utf8(bytes).map_err(|error| {
                let cause = error.utf8_error();
                let line_breaks = error.as_bytes()[..cause.valid_up_to()].iter().filter(|&&byte| byte == b'\n').count();
                create_encoding_error(name, line_breaks as u64 + 1, cause)
            });
        }
    };
    utf16_text
        .map_err(|error| Error::invalid_input(format!("{name}: invalid UTF-16; save it as UTF-8")).with_source(error))
}

pub(crate) fn create_read_error(name: &str, source: impl StdError + Send + Sync + 'static) -> Error {
    Error::new(ErrorKind::InaccessiblePath, format!("cannot read {name}: {source}; check the path")).with_source(source)
}

pub(crate) fn create_encoding_error(
    name: &str,
    line_number: u64,
    source: impl StdError + Send + Sync + 'static,
) -> Error {
    let remedy = "save the file as UTF-8 (in a spreadsheet, as \"CSV UTF-8\")";
    Error::invalid_input(format!("{name}, line {line_number}: invalid UTF-8; {remedy}")).with_source(source)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write_file(bytes: &[u8]) -> tempfile::NamedTempFile {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), bytes).unwrap();
        file
    }

    #[test]
    fn a_byte_order_mark_selects_the_encoding_and_is_removed() {
        for bytes in [&b"a=\xC3\xA9"[..], b"\xEF\xBB\xBFa=\xC3\xA9", b"\xFF\xFEa\0=\0\xE9\0", b"\xFE\xFF\0a\0=\0\xE9"] {
            let file = write_file(bytes);
            assert_eq!(read_text(file.path()).unwrap(), "a=é");
            assert_eq!(std::io::read_to_string(open_text(file.path()).unwrap()).unwrap(), "a=é");
        }
    }

    #[test]
    fn invalid_encodings_are_rejected() {
        for (bytes, expected) in [(&b"a\n\xE9"[..], "line 2: invalid UTF-8"), (b"\xFF\xFEa", "invalid UTF-16")] {
            assert!(read_text(write_file(bytes).path()).unwrap_err().to_string().contains(expected));
        }
    }

    #[test]
    fn documents_have_a_lower_size_limit_than_data_files() {
        let bytes = vec![b' '; MAX_DOCUMENT_BYTES as usize + 1];
        assert!(read_document_text(write_file(&bytes[1..]).path()).is_ok());
        let file = write_file(&bytes);
        assert_eq!(read_document_text(file.path()).unwrap_err().kind(), ErrorKind::LimitExceeded);
        assert_eq!(read_text(file.path()).unwrap().len(), bytes.len());
    }
}
