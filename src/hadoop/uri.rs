//! The syntax of Hadoop paths: `[scheme:][//authority]path`, without percent-encoding.

use bstr::ByteSlice;

#[derive(Clone, Copy)]
pub struct HadoopUri<'a> {
    /// Empty if absent.
    pub scheme: &'a [u8],
    /// Empty if absent.
    pub authority: &'a [u8],
    /// A suffix of the parsed text. Glob syntax applies only to this part.
    pub path: &'a [u8],
}

impl<'a> HadoopUri<'a> {
    pub fn parse(text: &'a [u8]) -> Self {
        let mut uri = HadoopUri { scheme: b"", authority: b"", path: text };
        if let Some(index) = text.find_byteset(":/")
            && text[index] == b':'
        {
            uri.scheme = &text[..index];
            uri.path = &text[index + 1..];
        }
        if let Some(remainder) = uri.path.strip_prefix(b"//") {
            let authority_length = remainder.find_byte(b'/').unwrap_or(remainder.len());
            uri.authority = &remainder[..authority_length];
            uri.path = &remainder[authority_length..];
        }
        uri
    }

    /// Returns the authority without its port, which Hadoop may add or omit.
    fn get_host(self) -> &'a [u8] {
        match self.authority.rsplit_once_str(":") {
            Some((host, port)) if port.iter().all(u8::is_ascii_digit) => host,
            _ => self.authority,
        }
    }

    /// Returns the components of the absolute path, with `.` and `..` resolved.
    fn resolve_components(self, working_directory: HadoopUri<'a>) -> Vec<&'a [u8]> {
        let is_absolute = self.path.starts_with(b"/") || !self.authority.is_empty();
        let base_path = if is_absolute { b"" } else { working_directory.path };
        let mut components = Vec::new();
        for component in base_path.split_str("/").chain(self.path.split_str("/")) {
            match component {
                b"" | b"." => {}
                b".." => _ = components.pop(),
                _ => components.push(component),
            }
        }
        components
    }

    /// Returns the components of this fully qualified URI that follow `ancestor`, or `None` if it
    /// is neither `ancestor` nor a descendant. `ancestor` may be relative to `working_directory`.
    pub(super) fn strip_ancestor(
        self,
        ancestor: HadoopUri<'a>,
        working_directory: HadoopUri<'a>,
    ) -> Option<Vec<&'a [u8]>> {
        let scheme =
            if ancestor.scheme.is_empty() { working_directory.scheme } else { ancestor.scheme };
        let has_default_host =
            ancestor.authority.is_empty() && scheme.eq_ignore_ascii_case(working_directory.scheme);
        let host =
            if has_default_host { working_directory.get_host() } else { ancestor.get_host() };
        if !self.scheme.eq_ignore_ascii_case(scheme) || !self.get_host().eq_ignore_ascii_case(host)
        {
            return None;
        }
        let components = self.resolve_components(working_directory);
        let ancestor_components = ancestor.resolve_components(working_directory);
        components.strip_prefix(&ancestor_components[..]).map(<[_]>::to_vec)
    }
}
