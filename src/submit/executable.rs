//! What an ELF executable requires of the node that runs it.

use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{Endianness, Object};

pub struct Executable {
    pub architecture: String,
    pub is_static: bool,
}

impl Executable {
    /// Returns `None` unless `contents` is a Linux executable.
    pub fn parse(contents: &[u8]) -> Option<Executable> {
        let is_static = is_statically_linked::<FileHeader64<Endianness>>(contents)
            .or_else(|| is_statically_linked::<FileHeader32<Endianness>>(contents))?;
        let architecture = object::File::parse(contents).ok()?.architecture();
        Some(Executable { architecture: format!("{architecture:?}").to_lowercase(), is_static })
    }
}

/// Returns `None` unless `contents` is a Linux executable with a header of type `H`.
fn is_statically_linked<H: FileHeader>(contents: &[u8]) -> Option<bool> {
    let header = H::parse(contents).ok()?;
    let endian = header.endian().ok()?;
    let is_linux_executable = matches!(header.e_type(endian), elf::ET_EXEC | elf::ET_DYN)
        && header.e_entry(endian).into() != 0
        && matches!(header.e_ident().os_abi, elf::ELFOSABI_SYSV | elf::ELFOSABI_LINUX);
    if !is_linux_executable {
        return None;
    }
    let segments = header.program_headers(endian, contents).ok()?;
    Some(segments.iter().all(|segment| segment.p_type(endian) != elf::PT_INTERP))
}
