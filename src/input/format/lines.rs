//! Line terminators: LF, CRLF or CR.

use bstr::ByteSlice;

/// Returns the offset after the last complete line of `text`.
pub fn find_last_line_end(text: &[u8]) -> Option<usize> {
    // A CR in the last byte may be the first half of a CRLF.
    let find_lone_cr = || text.split_last()?.1.rfind_byte(b'\r');
    text.rfind_byte(b'\n').or_else(find_lone_cr).map(|index| index + 1)
}

/// Counts the LFs in `text`, or the CRs if it has no LF.
pub fn count_lines(text: &[u8]) -> u64 {
    match memchr::memchr_iter(b'\n', text).count() {
        0 => memchr::memchr_iter(b'\r', text).count() as u64,
        line_count => line_count as u64,
    }
}
