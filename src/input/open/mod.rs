//! Opens an input as UTF-8 text: decompresses it, applies the input policy to the decompressed
//! prefix, and transcodes it.

mod hints;
mod policy;
mod prefix_reader;

use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Result, ensure};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::Reader;
use super::codec::{Codec, DecoderFactory};
use super::detect::{
    FileKind, JsonLayout, detect_by_signature, detect_codec, detect_encoding, detect_file_kind,
    may_start_codec_or_bom,
};
use super::discover::path::{duplicate_as_file, is_stdin, reads_stdin};
use super::discover::{InputFile, is_output_file};
use super::options::{InputPurpose, Options};
use super::report::InputReport;
use super::snapshot::{SnapshotFile, SnapshotReader};
use crate::memory::MemoryPlan;
use hints::InputOrigin;
pub use policy::InputPolicy;
use policy::{Decision, InputSample};
use prefix_reader::PrefixReader;

/// A compressed file can be constructed to decompress to itself.
const MAX_COMPRESSION_LAYERS: usize = 4;

const TRANSCODING_BUFFER_SIZE: usize = 128 << 10;

/// The suffix of the empty objects with which Hadoop's S3 clients represent directories.
const DIRECTORY_MARKER_SUFFIX: &[u8] = b"_$folder$";

/// Wraps a stdin that carries lines from a framework's record reader, rather than one whole file.
/// Only the framework knows where files start, so the adapter applies the policy itself.
pub type StdinAdapter = fn(Reader, InputPolicy) -> Result<Reader>;

#[derive(Clone)]
pub struct InputOpener {
    pub(super) policy: InputPolicy,
    pub memory_plan: Arc<MemoryPlan>,
    stdin_adapter: Option<StdinAdapter>,
}

pub struct OpenedFile {
    pub reader: Reader,
    /// Whether `reader` transcodes to UTF-8, and so replaces invalid bytes with U+FFFD.
    pub is_transcoded: bool,
    pub is_compressed: bool,
    /// Whether `reader` holds decoder memory, which other inputs may wait for until it is dropped.
    pub uses_decoder_permit: bool,
    /// The stored bytes, if the input is a non-empty regular file.
    pub snapshot: Option<Arc<SnapshotFile>>,
    pub is_empty: bool,
}

/// An input's stored bytes.
struct RawInput {
    stream: PrefixReader,
    snapshot: Option<Arc<SnapshotFile>>,
}

struct DecompressedInput {
    stream: PrefixReader,
    /// The compression layers, outermost first.
    codecs: Vec<Codec>,
}

impl InputOpener {
    pub fn new(
        options: Options,
        memory_plan: Arc<MemoryPlan>,
        report: Arc<InputReport>,
        stdin_adapter: Option<StdinAdapter>,
    ) -> Self {
        let policy = InputPolicy { options: options.into(), report };
        InputOpener { policy, memory_plan, stdin_adapter }
    }

    /// Returns `None` if the input is skipped. With `is_streaming`, the lines of a pipe are
    /// delivered as they arrive, without waiting for a complete prefix.
    pub(super) fn open_input(
        &self,
        input_file: &InputFile,
        decoder_factory: &DecoderFactory,
        is_streaming: bool,
    ) -> Result<Option<OpenedFile>> {
        let path = input_file.path.as_path();
        let specified_encoding = detect_encoding(&[], self.policy.options.encoding);
        if self.policy.check_name(input_file) == Decision::Skip {
            return Ok(None);
        }
        if let Some(adapt_stdin) = self.stdin_adapter
            && reads_stdin(path)
        {
            let stdin = self.count_bytes_read(duplicate_as_file(io::stdin())?);
            let lines = adapt_stdin(stdin, self.policy.clone())?;
            return Ok(Some(transcode_stream(lines, specified_encoding, false)?));
        }
        let Some(RawInput { mut stream, snapshot }) = open_raw_input(input_file)? else {
            return Ok(None);
        };
        if is_streaming && snapshot.is_none() && self.can_defer_check(&mut stream, path)? {
            let policy = self.policy.clone();
            let reader =
                DeferredCheckReader { stream, policy, unchecked: Some(input_file.clone()) };
            let reader = self.count_bytes_read(reader);
            return Ok(Some(transcode_stream(reader, specified_encoding, true)?));
        }

        stream.fill_prefix(self.expects_results())?;
        let is_empty = stream.get_prefix().is_empty();
        if is_empty && path.as_os_str().as_bytes().ends_with(DIRECTORY_MARKER_SUFFIX) {
            return Ok(None);
        }
        let stored_size = snapshot.as_ref().map(|snapshot| snapshot.get_byte_range().end);
        let DecompressedInput { stream, codecs } =
            self.decompress_stream(stream, path, stored_size, decoder_factory)?;

        let prefix = stream.get_prefix();
        let encoding = detect_encoding(prefix, self.policy.options.encoding);
        let is_named_file = snapshot.is_some() && !is_stdin(path);
        let origin = InputOrigin { path: is_named_file.then_some(path), codecs: &codecs };
        let sample = InputSample { input_file, prefix, encoding, origin };
        if self.policy.check_input(&sample)? == Decision::Skip {
            return Ok(None);
        }
        let is_compressed = !codecs.is_empty();
        let reader = if is_compressed { Box::new(stream) } else { self.count_bytes_read(stream) };
        Ok(Some(OpenedFile {
            is_compressed,
            uses_decoder_permit: codecs.iter().any(|codec| codec.uses_decoder_permit()),
            snapshot,
            is_empty,
            ..transcode_stream(reader, encoding, true)?
        }))
    }

    /// Removes every compression layer from `stream`, whose prefix is filled, and fills the
    /// prefix of the result.
    fn decompress_stream(
        &self,
        mut stream: PrefixReader,
        path: &Path,
        stored_size: Option<u64>,
        decoder_factory: &DecoderFactory,
    ) -> Result<DecompressedInput> {
        // A file with a codec's extension must be in that format, so that one truncated to zero
        // bytes is an error. A known signature, such as a Git LFS pointer's, gets its own error.
        let codec_by_extension = Codec::from_extension(path).filter(|_| {
            self.policy.options.force_text || detect_by_signature(stream.get_prefix()).is_none()
        });
        let Some(outer_codec) = detect_codec(stream.get_prefix()).or(codec_by_extension) else {
            return Ok(DecompressedInput { stream, codecs: Vec::new() });
        };
        self.policy.report.has_compressed_input.store(true, Relaxed);
        let permit = decoder_factory.create_permit();
        let compressed = self.count_bytes_read(stream);
        let mut decoder =
            decoder_factory.create_outer_decoder(outer_codec, compressed, stored_size, &permit)?;
        let mut codecs = vec![outer_codec];
        loop {
            stream = PrefixReader::new(Vec::new(), Some(decoder));
            stream.fill_prefix(self.expects_results())?;
            let Some(codec) = detect_codec(stream.get_prefix()) else {
                return Ok(DecompressedInput { stream, codecs });
            };
            codecs.push(codec);
            ensure!(
                codecs.len() <= MAX_COMPRESSION_LAYERS,
                "has more than {MAX_COMPRESSION_LAYERS} nested layers of compression"
            );
            decoder = decoder_factory.create_inner_decoder(codec, Box::new(stream), &permit)?;
        }
    }

    /// Reads the first line of a pipe. Returns whether the prefix is still incomplete, and the
    /// bytes so far are uncompressed text that can be delivered before the policy is applied.
    fn can_defer_check(&self, stream: &mut PrefixReader, path: &Path) -> io::Result<bool> {
        while !stream.is_prefix_complete() && !stream.get_prefix().contains(&b'\n') {
            stream.extend_buffer()?;
        }
        let prefix = stream.get_prefix();
        let encoding = detect_encoding(&[], self.policy.options.encoding);
        let may_be_compressed =
            may_start_codec_or_bom(prefix) || Codec::from_extension(path).is_some();
        Ok(!stream.is_prefix_complete()
            && !may_be_compressed
            && !self.expects_results()
            && encoding == detect_encoding(prefix, self.policy.options.encoding)
            && matches!(
                detect_file_kind(prefix, encoding, path),
                FileKind::Text | FileKind::Result | FileKind::Json(JsonLayout::Lines)
            ))
    }

    fn expects_results(&self) -> bool {
        self.policy.options.purpose == InputPurpose::Results
    }

    /// Wraps `reader` so that its bytes are added to [`InputReport::bytes_read`].
    pub(super) fn count_bytes_read<'a>(
        &self,
        reader: impl Read + Send + 'a,
    ) -> Box<dyn Read + Send + 'a> {
        Box::new(CountingReader { reader, report: self.policy.report.clone() })
    }
}

/// Returns `None` for the file that the result is written to.
fn open_raw_input(input_file: &InputFile) -> io::Result<Option<RawInput>> {
    let mut file = input_file.open()?;
    let metadata = file.metadata()?;
    if is_output_file(&metadata) {
        return Ok(None);
    }
    // The files in /proc have content but report a size of 0, so they are read as streams.
    if input_file.first_pass_fingerprint.is_none() && (!metadata.is_file() || metadata.len() == 0) {
        let stream = PrefixReader::new(Vec::new(), Some(Box::new(file)));
        return Ok(Some(RawInput { stream, snapshot: None }));
    }
    let mut start = 0;
    if is_stdin(&input_file.path) {
        // Positional reads do not advance the offset that stdin shares with other processes.
        start = file.stream_position()?;
        file.seek(SeekFrom::Start(metadata.len()))?;
    }
    let (snapshot, prefix) = match &input_file.first_pass_fingerprint {
        Some(fingerprint) => SnapshotFile::reopen(file, fingerprint)?,
        None => SnapshotFile::open(file, &metadata, start)?,
    };
    let snapshot = Arc::new(snapshot);
    let byte_range = snapshot.get_byte_range();
    let prefix_end = byte_range.start + prefix.len() as u64;
    let mut remainder: Option<Reader> = None;
    if prefix_end < byte_range.end {
        remainder = Some(Box::new(SnapshotReader::new(snapshot.clone(), prefix_end)));
    }
    Ok(Some(RawInput { stream: PrefixReader::new(prefix, remainder), snapshot: Some(snapshot) }))
}

/// Returns `reader` as an uncompressed stream, transcoded from `encoding` if there is one.
fn transcode_stream(
    mut reader: Reader,
    encoding: Option<&'static Encoding>,
    strips_bom: bool,
) -> io::Result<OpenedFile> {
    if encoding.is_some() {
        let transcoder = DecodeReaderBytesBuilder::new()
            .encoding(encoding)
            .bom_sniffing(false)
            .strip_bom(strips_bom)
            .build_with_buffer(reader, vec![0; TRANSCODING_BUFFER_SIZE])?;
        reader = Box::new(transcoder);
    }
    Ok(OpenedFile {
        reader,
        is_transcoded: encoding.is_some(),
        is_compressed: false,
        uses_decoder_permit: false,
        snapshot: None,
        is_empty: false,
    })
}

/// Delivers the bytes of a slow pipe as they arrive, and applies the policy once the prefix is
/// complete.
struct DeferredCheckReader {
    stream: PrefixReader,
    policy: InputPolicy,
    /// `None` after the check.
    unchecked: Option<InputFile>,
}

impl Read for DeferredCheckReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unchecked.is_some() && self.stream.is_buffer_consumed() {
            self.stream.extend_buffer()?;
        }
        if self.stream.is_prefix_complete()
            && let Some(input_file) = self.unchecked.take()
        {
            let sample = InputSample {
                input_file: &input_file,
                prefix: self.stream.get_prefix(),
                encoding: detect_encoding(&[], self.policy.options.encoding),
                origin: InputOrigin { path: None, codecs: &[] },
            };
            self.policy.check_input(&sample).map_err(io::Error::other)?;
        }
        self.stream.read(buffer)
    }
}

struct CountingReader<R> {
    reader: R,
    report: Arc<InputReport>,
}

impl<R: Read> Read for CountingReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.reader.read(buffer)?;
        self.report.bytes_read.fetch_add(length as u64, Relaxed);
        Ok(length)
    }
}
