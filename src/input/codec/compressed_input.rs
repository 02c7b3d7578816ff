//! The buffered input of a decoder, and the checks that the decoders share.

use std::io::{self, BufRead, BufReader};

use crate::input::Reader;

pub type CompressedInput = BufReader<Reader>;

pub const UNEXPECTED_END: &str = "unexpected end of input";
pub const DATA_AFTER_PADDING: &str = "data follows the zero padding";

/// A run of zero bytes after a stream, as tapes and `dd` add.
pub struct Padding {
    pub length: usize,
    pub ends_input: bool,
}

pub fn skip_padding(input: &mut impl BufRead) -> io::Result<Padding> {
    let mut length = 0;
    loop {
        let buffered = input.fill_buf()?;
        let zero_count = buffered.iter().take_while(|&&byte| byte == 0).count();
        if zero_count == 0 {
            return Ok(Padding { length, ends_input: buffered.is_empty() });
        }
        input.consume(zero_count);
        length += zero_count;
    }
}

pub fn ensure_valid(is_valid: bool, message: &'static str) -> io::Result<()> {
    if is_valid { Ok(()) } else { Err(io::Error::other(message)) }
}
