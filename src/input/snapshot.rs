//! Snapshot reads of a regular file: it is read up to the length that it had when it was opened.
//! Appending to it is allowed, and any other modification is an error.

use std::fs::{File, Metadata};
use std::hash::BuildHasher;
use std::io::{self, ErrorKind, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

/// The number of bytes read on opening. A smaller file needs no further read.
const INITIAL_READ_SIZE: u64 = 32 << 10;

/// The number of bytes at each end of the snapshot that [`FileFingerprint::content_hash`] covers.
const HASHED_SIZE: usize = 4096;

/// A write updates the modification time before the size, so an append can briefly look like an
/// overwrite. The check is attempted this many times, [`RETRY_DELAY`] apart.
const CHECK_ATTEMPTS: usize = 3;
const RETRY_DELAY: Duration = Duration::from_millis(20);

/// The kind of the error for a file that was modified.
pub const FILE_CHANGED: ErrorKind = ErrorKind::StaleNetworkFileHandle;

/// The state of a file when it was first opened. It has no inode number, because FUSE file
/// systems may assign another to an unchanged file between two opens.
#[derive(Clone)]
pub struct FileFingerprint {
    byte_range: Range<u64>,
    modified: SystemTime,
    /// A hash of the first and last [`HASHED_SIZE`] bytes of `byte_range`.
    content_hash: u64,
}

pub struct SnapshotFile {
    file: File,
    fingerprint: FileFingerprint,
}

impl SnapshotFile {
    /// Takes a snapshot of `file` from offset `start`, and returns it with its first bytes.
    pub fn open(file: File, metadata: &Metadata, start: u64) -> io::Result<(Self, Vec<u8>)> {
        let byte_range = start..metadata.len().max(start);
        let modified = metadata.modified()?;
        let fingerprint = FileFingerprint { byte_range, modified, content_hash: 0 };
        let (mut snapshot, prefix, content_hash) = Self::read_prefix(file, fingerprint)?;
        snapshot.fingerprint.content_hash = content_hash;
        Ok((snapshot, prefix))
    }

    /// Like [`Self::open`], for a later pass. Fails if `file` does not match `fingerprint`.
    pub fn reopen(file: File, fingerprint: &FileFingerprint) -> io::Result<(Self, Vec<u8>)> {
        let (snapshot, prefix, content_hash) = Self::read_prefix(file, fingerprint.clone())?;
        if content_hash != fingerprint.content_hash {
            return Err(create_changed_error());
        }
        snapshot.check_unchanged()?;
        Ok((snapshot, prefix))
    }

    /// Returns the snapshot, its first bytes and its current content hash.
    fn read_prefix(file: File, fingerprint: FileFingerprint) -> io::Result<(Self, Vec<u8>, u64)> {
        let Range { start, end } = fingerprint.byte_range;
        let snapshot = SnapshotFile { file, fingerprint };
        let mut prefix = vec![0; (end - start).min(INITIAL_READ_SIZE) as usize];
        let length = snapshot.read_unchecked(&mut prefix, start)?;
        prefix.truncate(length);
        let content_hash = if start + length as u64 == end {
            let hashed_size = length.min(HASHED_SIZE);
            hash_ends(&prefix[..hashed_size], &prefix[length - hashed_size..])
        } else {
            snapshot.compute_content_hash()?
        };
        Ok((snapshot, prefix, content_hash))
    }

    /// The offsets that belong to the snapshot. Only for stdin can the start be above 0.
    pub fn get_byte_range(&self) -> Range<u64> {
        self.fingerprint.byte_range.clone()
    }

    pub fn get_fingerprint(&self) -> FileFingerprint {
        self.fingerprint.clone()
    }

    /// Fills `buffer` from `offset`, or reads up to the end of the snapshot.
    pub fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let length = self.read_unchecked(buffer, offset)?;
        self.check_unchanged()?;
        Ok(length)
    }

    fn check_unchanged(&self) -> io::Result<()> {
        let FileFingerprint { byte_range, modified, content_hash } = &self.fingerprint;
        for _ in 0..CHECK_ATTEMPTS {
            let metadata = self.file.metadata()?;
            if metadata.len() == byte_range.end && metadata.modified()? == *modified {
                return Ok(());
            }
            if metadata.len() > byte_range.end && self.compute_content_hash()? == *content_hash {
                return Ok(());
            }
            std::thread::sleep(RETRY_DELAY);
        }
        Err(create_changed_error())
    }

    fn read_unchecked(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let remaining = self.fingerprint.byte_range.end.saturating_sub(offset);
        let max_length = remaining.min(buffer.len() as u64) as usize;
        let mut length = 0;
        while length < max_length {
            match self.file.read_at(&mut buffer[length..max_length], offset + length as u64)? {
                0 => break,
                read_count => length += read_count,
            }
        }
        Ok(length)
    }

    fn compute_content_hash(&self) -> io::Result<u64> {
        let Range { start, end } = self.fingerprint.byte_range;
        let mut first = [0; HASHED_SIZE];
        let first_length = self.read_unchecked(&mut first, start)?;
        let mut last = [0; HASHED_SIZE];
        let last_offset = end.saturating_sub(HASHED_SIZE as u64).max(start);
        let last_length = self.read_unchecked(&mut last, last_offset)?;
        Ok(hash_ends(&first[..first_length], &last[..last_length]))
    }
}

fn hash_ends(first: &[u8], last: &[u8]) -> u64 {
    foldhash::fast::FixedState::default().hash_one([first, last])
}

fn create_changed_error() -> io::Error {
    io::Error::new(FILE_CHANGED, "it changed while it was read")
}

/// Reads a snapshot sequentially, from an offset to its end.
pub struct SnapshotReader {
    snapshot: Arc<SnapshotFile>,
    offset: u64,
}

impl SnapshotReader {
    pub fn new(snapshot: Arc<SnapshotFile>, offset: u64) -> Self {
        SnapshotReader { snapshot, offset }
    }
}

impl Read for SnapshotReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.offset >= self.snapshot.get_byte_range().end {
            return Ok(0);
        }
        let length = self.snapshot.read_at(buffer, self.offset)?;
        self.offset += length as u64;
        Ok(length)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn create_file(content: &[u8]) -> File {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(content).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        file
    }

    #[test]
    fn reopening_compares_the_content_and_not_the_inode_number() {
        for size in [10, 100_000] {
            let mut content = vec![b'a'; size];
            let file = create_file(&content);
            let metadata = file.metadata().unwrap();
            let (snapshot, prefix) = SnapshotFile::open(file, &metadata, 0).unwrap();
            let fingerprint = snapshot.get_fingerprint();

            let (copy, copy_prefix) =
                SnapshotFile::reopen(create_file(&content), &fingerprint).unwrap();
            assert_eq!(copy_prefix, prefix);
            assert_eq!(copy.read_at(&mut vec![0; size], 0).unwrap(), size);

            content[size - 1] = b'b';
            let error = SnapshotFile::reopen(create_file(&content), &fingerprint).err().unwrap();
            assert_eq!(error.kind(), FILE_CHANGED);
        }
    }
}
