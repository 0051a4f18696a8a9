//! What keeps an archive secret, and shows that it is whole.
//!
//! ```text
//! interlock-backup 1\n
//! salt (32)   key check (32)   SHA-256 of both (32)
//! length (4, big-endian)   sealed part        repeated; the last part is empty
//! ```
//!
//! The parts are sealed with a key that the master key and the salt derive, each for its own position. So none can be
//! changed, moved, dropped or taken from another archive, and no byte is used before it is authenticated. The check and
//! its checksum tell a wrong key from damage.

use std::io::{self, BufRead, Cursor, Read, Write};
use std::path::Path;

use sha2::{Digest, Sha256};

use super::ArchiveError;
use crate::ids::random_bytes;
use crate::keys::Key;

const MAGIC: &str = "interlock-backup ";
const FORMAT: u32 = 1;
const PART_BYTES: usize = 1 << 20;
const MOST_SEALED_BYTES: usize = 2 * PART_BYTES;

pub(super) struct Writer<W> {
    file: W,
    key: Key,
    position: u64,
    part: Vec<u8>,
}

/// The start of an archive, which can be read without its key.
pub(super) struct Header {
    salt: [u8; 32],
    key_check: [u8; 32],
}

pub(super) struct Reader<R> {
    file: R,
    key: Key,
    position: u64,
    part: Cursor<Vec<u8>>,
    has_ended: bool,
    /// Kept here, since the readers around this one reword its errors.
    fault: Option<ArchiveError>,
}

impl Header {
    fn of(master_key: &Key, salt: [u8; 32]) -> Header {
        Header { salt, key_check: master_key.derive(&format!("key check of backup {}", hex::encode(salt))) }
    }

    pub fn read(file: &mut impl BufRead) -> Result<Header, ArchiveError> {
        let mut line = Vec::new();
        file.by_ref().take(32).read_until(b'\n', &mut line).map_err(ArchiveError::Unreadable)?;
        let Some(format) = line.strip_prefix(MAGIC.as_bytes()) else {
            return Err(if MAGIC.as_bytes().starts_with(&line) { ArchiveError::CutOff } else { ArchiveError::Foreign });
        };
        match String::from_utf8_lossy(format).trim_end_matches('\n').parse() {
            Ok(FORMAT) => {}
            Ok(newer) if newer > FORMAT => return Err(ArchiveError::Newer(newer)),
            _ if format.is_empty() => return Err(ArchiveError::CutOff),
            _ => return Err(ArchiveError::Altered),
        }
        let header = Header { salt: read_array(file)?, key_check: read_array(file)? };
        if read_array(file)? == header.checksum() { Ok(header) } else { Err(ArchiveError::Altered) }
    }

    pub fn fits(&self, master_key: &Key) -> bool {
        Header::of(master_key, self.salt).key_check == self.key_check
    }

    fn checksum(&self) -> [u8; 32] {
        Sha256::digest([self.salt, self.key_check].concat()).into()
    }

    fn key(&self, master_key: &Key) -> Key {
        master_key.child(&format!("backup {}", hex::encode(self.salt)))
    }
}

impl<W: Write> Writer<W> {
    pub fn begin(mut file: W, master_key: &Key) -> io::Result<Writer<W>> {
        let header = Header::of(master_key, random_bytes());
        writeln!(file, "{MAGIC}{FORMAT}")?;
        file.write_all(&[header.salt, header.key_check, header.checksum()].concat())?;
        Ok(Writer { file, key: header.key(master_key), position: 0, part: Vec::new() })
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.flush()?;
        self.write_part()
    }

    fn write_part(&mut self) -> io::Result<()> {
        let sealed = self.key.seal(&context(self.position), &self.part).map_err(io::Error::other)?;
        self.file.write_all(&u32::try_from(sealed.len()).map_err(io::Error::other)?.to_be_bytes())?;
        self.position += 1;
        self.part.clear();
        self.file.write_all(&sealed)
    }
}

impl<W: Write> Write for Writer<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.part.len() == PART_BYTES {
            self.write_part()?;
        }
        self.part.write(&bytes[..bytes.len().min(PART_BYTES - self.part.len())])
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.part.is_empty() { Ok(()) } else { self.write_part() }
    }
}

impl<R: BufRead> Reader<R> {
    /// `file` stands just behind its `header`.
    pub fn open(file: R, header: &Header, master_key: &Key, key_file: &Path) -> Result<Reader<R>, ArchiveError> {
        if !header.fits(master_key) {
            return Err(ArchiveError::WrongKey(key_file.to_owned()));
        }
        let key = header.key(master_key);
        Ok(Reader { file, key, position: 0, part: Cursor::default(), has_ended: false, fault: None })
    }

    /// Succeeds if the archive is whole up to its very end, however much of it was read.
    pub fn finish(mut self) -> Result<(), ArchiveError> {
        if let Some(fault) = self.fault {
            return Err(fault);
        }
        while !self.has_ended {
            self.read_part()?;
        }
        let rest = self.file.fill_buf().map_err(ArchiveError::Unreadable)?;
        if rest.is_empty() { Ok(()) } else { Err(ArchiveError::Altered) }
    }

    fn read_part(&mut self) -> Result<(), ArchiveError> {
        let length = u32::from_be_bytes(read_array(&mut self.file)?) as usize;
        if length > MOST_SEALED_BYTES {
            return Err(ArchiveError::Altered);
        }
        let mut sealed = vec![0; length];
        fill(&mut self.file, &mut sealed)?;
        let part = self.key.open(&context(self.position), &sealed).map_err(|_| ArchiveError::Altered)?;
        self.position += 1;
        self.has_ended = part.is_empty();
        self.part = Cursor::new(part);
        Ok(())
    }
}

impl<R: BufRead> Read for Reader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.fault.is_none() && !self.has_ended && self.part.fill_buf()?.is_empty() {
            self.fault = self.read_part().err();
        }
        if self.fault.is_some() { Err(io::ErrorKind::InvalidData.into()) } else { self.part.read(buffer) }
    }
}

fn context(position: u64) -> String {
    format!("part {position} of a backup in format {FORMAT}")
}

fn read_array<const N: usize>(file: &mut impl Read) -> Result<[u8; N], ArchiveError> {
    let mut bytes = [0; N];
    fill(file, &mut bytes).map(|()| bytes)
}

fn fill(file: &mut impl Read, bytes: &mut [u8]) -> Result<(), ArchiveError> {
    file.read_exact(bytes).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => ArchiveError::CutOff,
        _ => ArchiveError::Unreadable(error),
    })
}
