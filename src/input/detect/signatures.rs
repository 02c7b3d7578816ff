//! The signatures of the formats other than text and the supported codecs.

use std::path::Path;

use bstr::ByteSlice;
use infer::MatcherType;

use super::FileKind;
use super::unsupported::{self, UnsupportedFormat};

pub const UTF_32LE_BOM: &[u8] = b"\xff\xfe\0\0";
const UTF_32BE_BOM: &[u8] = b"\0\0\xfe\xff";

/// Detects the formats whose prefix may also qualify as text, so that the signature decides.
pub fn detect_by_signature(prefix: &[u8]) -> Option<FileKind> {
    let starts_with = |signature: &[u8]| prefix.starts_with(signature);
    let format = match prefix {
        _ if is_tar(prefix) => &unsupported::TAR,
        // The magic is followed by a Thrift page header, or an encrypted module's 32-bit length.
        [b'P', b'A', b'R', b'1', 0x15 | 0, ..] | [b'P', b'A', b'R', b'1', _, _, _, 0, ..] => {
            return Some(FileKind::Parquet);
        }
        [b'P', b'A', b'R', b'E', 0x15, ..] | [b'P', b'A', b'R', b'E', _, _, _, 0, ..] => {
            return Some(FileKind::EncryptedParquet);
        }
        _ if is_pdf(prefix) => &unsupported::PDF,
        _ if starts_with(br"{\rtf1\") => &unsupported::RTF,
        _ if starts_with(b"WARC/") && prefix.contains_str("\nWARC-Type: conversion") => {
            &unsupported::WET
        }
        _ if starts_with(b"WARC/") && prefix.contains_str("\nWARC-Type:") => &unsupported::WARC,
        _ if starts_with(b"version https://git-lfs.github.com/spec/") => {
            &unsupported::GIT_LFS_POINTER
        }
        _ if starts_with(UTF_32LE_BOM) || starts_with(UTF_32BE_BOM) => &unsupported::UTF_32,
        [b'S', b'E', b'Q', 4..=6, ..] => &unsupported::SEQUENCE_FILE,
        _ if starts_with(b"Obj\x01") => &unsupported::AVRO,
        _ if starts_with(b"\x89LZO\0") => &unsupported::LZO,
        _ if starts_with(b"\xff\x06\0\0sNaPpY") || starts_with(b"\x82SNAPPY\0") => {
            &unsupported::SNAPPY
        }
        _ if starts_with(b"\x04\x22\x4d\x18") || starts_with(b"\x02\x21\x4c\x18") => {
            &unsupported::LZ4
        }
        _ if starts_with(b"\x1f\x9d\x90") => &unsupported::UNIX_COMPRESS,
        _ => return None,
    };
    Some(FileKind::Unsupported(format))
}

/// Detects the formats that have no signature. The extension counts only if `prefix` also
/// contains a control character.
pub fn detect_by_extension(path: &Path, prefix: &[u8]) -> Option<&'static UnsupportedFormat> {
    let format = match path.extension()?.to_ascii_lowercase().to_str()? {
        "snappy" if is_hadoop_block(prefix) => &unsupported::HADOOP_SNAPPY,
        "snappy" => &unsupported::SNAPPY,
        "br" => &unsupported::BROTLI,
        _ => return None,
    };
    prefix.iter().any(|byte| matches!(byte, 0..=8 | 14..=26)).then_some(format)
}

/// Detects the format of a prefix that is not text.
pub fn detect_binary_format(prefix: &[u8]) -> Option<FileKind> {
    let inferred = infer::get(prefix).map(|found| (found.matcher_type(), found.extension()));
    if let Some(description) = inferred.and_then(describe_media) {
        return Some(FileKind::Media(description));
    }
    // `infer` expects the zip entries in an order that not all writers use.
    let is_docx = || prefix.contains_str("word/document.xml") || prefix.contains_str("word/_rels/");
    let format = match inferred {
        _ if prefix.starts_with(b"ORC") => &unsupported::ORC,
        _ if prefix.starts_with(b"ARROW1") => &unsupported::ARROW_FILE,
        _ if prefix.starts_with(b"\xff\xff\xff\xff") => &unsupported::ARROW_STREAM,
        _ if prefix.starts_with(b"\x5d\0\0") => &unsupported::LZMA,
        _ if is_hadoop_block(prefix) => &unsupported::HADOOP_BLOCK_CODEC,
        None | Some((MatcherType::Text, _) | (_, "ps")) => return None,
        Some((_, "pdf")) => &unsupported::PDF,
        Some((_, "djvu")) => &unsupported::DJVU,
        Some((_, "epub")) => &unsupported::EPUB,
        Some((_, "mobi")) => &unsupported::MOBI,
        Some((_, "docx" | "zip")) if is_docx() => &unsupported::DOCX,
        Some((MatcherType::Doc, _) | (_, "odt")) => &unsupported::OTHER_OFFICE,
        Some((_, "zip")) => &unsupported::ZIP,
        Some((_, "lz")) => &unsupported::LZIP,
        Some((_, "bz3")) => &unsupported::BZIP3,
        Some((_, "sqlite")) => &unsupported::SQLITE,
        Some(_) => &unsupported::OTHER_ARCHIVE,
    };
    Some(FileKind::Unsupported(format))
}

/// Describes a format that contains no text, given `infer`'s category and extension for it.
fn describe_media(inferred: (MatcherType, &str)) -> Option<&'static str> {
    Some(match inferred {
        (_, "djvu") => return None,
        (MatcherType::Image, _) | (_, "dcm") => "an image",
        (MatcherType::Audio, _) => "an audio file",
        (MatcherType::Video, _) | (_, "swf") => "a video",
        (MatcherType::Font, _) | (_, "eot") => "a font",
        (MatcherType::App, _) | (_, "ar" | "nes" | "crx" | "par2") => "a program or its data",
        _ => return None,
    })
}

/// These may consist almost entirely of strings. `text` is `prefix` after transcoding: decoded
/// from UTF-16, the first two bytes of a pickle are a letter, and its protocol number is gone.
pub fn is_pickle_or_numpy(prefix: &[u8], text: &[u8]) -> bool {
    match prefix {
        [0x80, protocol @ 2..=5, ..] => text.iter().take(4).any(|byte| byte == protocol),
        _ => prefix.starts_with(b"\x93NUMPY"),
    }
}

/// Text may have `ustar` at the same offset, so the preceding NUL is required too.
pub fn is_tar(prefix: &[u8]) -> bool {
    matches!(prefix.get(256..264), Some(b"\0ustar\x000" | b"\0ustar  "))
}

/// The version line must be followed by a comment of binary bytes or by an object.
fn is_pdf(prefix: &[u8]) -> bool {
    let Some([b'1'..=b'9', b'.', b'0'..=b'9', rest @ ..]) = prefix.strip_prefix(b"%PDF-") else {
        return false;
    };
    matches!(rest.trim_ascii_start(), [b'%', 0x80..=0xff, ..] | [b'%', b' ', 0x80..=0xff, ..])
        || (matches!(rest, [b'\r' | b'\n', ..]) && rest.contains_str(" 0 obj"))
}

/// Hadoop's block codecs start with a block's uncompressed and compressed sizes, as big-endian
/// 32-bit numbers below 16 MiB. UTF-16 can match that, but then the next byte is NUL too.
fn is_hadoop_block(prefix: &[u8]) -> bool {
    let [0, _, _, _, 0, _, _, _, 1..=255, ..] = prefix else { return false };
    let (sizes, _) = prefix.as_chunks();
    let size = u32::from_be_bytes(sizes[0]);
    let compressed_size = u32::from_be_bytes(sizes[1]);
    size > 0 && (size / 256 + 1..=size + size / 6 + 32).contains(&compressed_size)
}
