//! Reads the files of `--stop-words` and `--only`.
//!
//! Each `opener` here must have the purpose `InputPurpose::WordList`.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::analyze::{
    Analyzer, BuiltInStopList, ListFile, ListMemory, Separators, StopWords, StopWordsBuilder,
    TermList, TermListBuilder,
};
use crate::input::{InputOpener, Inputs, SplitGranularity};
use crate::memory::MemoryLimitError;

pub struct Loaded<List> {
    pub list: List,
    pub warnings: Vec<String>,
}

pub fn load_stop_words(
    paths: &[PathBuf],
    built_in_lists: &[BuiltInStopList],
    opener: &InputOpener,
    separators: &Separators,
    analyzer: &Analyzer,
) -> Result<Loaded<StopWords>> {
    for path in paths {
        check_not_language_name(path)?;
    }
    let mut memory = ListMemory::new("--stop-words", &opener.memory_plan);
    let mut builder = StopWordsBuilder::new(separators, analyzer);
    read_list_files(paths, opener, &mut memory, |file, memory| builder.add_file(file, memory))?;
    for &list in built_in_lists {
        builder.add_built_in_list(list)?;
    }
    let warnings = builder.format_warnings();
    Ok(Loaded { list: builder.build(memory), warnings })
}

/// `ngram_lengths` is `None` without `--ngrams`.
pub fn load_term_list(
    paths: &[PathBuf],
    ngram_lengths: Option<RangeInclusive<usize>>,
    opener: &InputOpener,
    separators: &Separators,
    analyzer: &Analyzer,
) -> Result<Loaded<TermList>> {
    let mut memory = ListMemory::new("--only", &opener.memory_plan);
    let mut builder = TermListBuilder::new(ngram_lengths, separators, analyzer);
    read_list_files(paths, opener, &mut memory, |file, memory| builder.add_file(file, memory))?;
    let warnings = builder.format_warnings();
    Ok(Loaded { list: builder.build(memory)?, warnings })
}

/// Fails if `path` does not exist and is the name of a built-in list.
fn check_not_language_name(path: &Path) -> Result<()> {
    if let Some(name) = path.to_str()
        && name.chars().all(|character| character.is_ascii_alphabetic() || character == '-')
        && BuiltInStopList::from_name(name).is_ok()
        && path.try_exists().is_ok_and(|exists| !exists)
    {
        bail!(
            "--stop-words: {name}: No such file or directory; for the built-in list, use -s {name}"
        );
    }
    Ok(())
}

/// Calls `on_file` with the whole content of each file. A directory stands for its files.
fn read_list_files(
    paths: &[PathBuf],
    opener: &InputOpener,
    memory: &mut ListMemory,
    mut on_file: impl FnMut(&ListFile, &mut ListMemory) -> Result<()>,
) -> Result<()> {
    let option = memory.option;
    let inputs = Inputs::new(paths, opener, SplitGranularity::Files, true).context(option)?;
    let mut reader = inputs.create_reader(find_last_character_start);
    let mut content = Vec::new();
    while let Some(chunk) = reader.next_chunk().context(option)? {
        memory.set_file_bytes(content.len() + chunk.text.len())?;
        content.extend_from_slice(chunk.text);
        if !chunk.is_last {
            continue;
        }
        let file = ListFile {
            name: chunk.input_name.into(),
            path: chunk.path.into(),
            content: std::mem::take(&mut content),
        };
        match on_file(&file, memory) {
            // This error already names the option, and concerns all files together.
            Err(error) if error.is::<MemoryLimitError>() => return Err(error),
            result => result.with_context(|| format!("{option}: {}", file.name))?,
        }
        memory.set_file_bytes(0)?;
    }
    Ok(())
}

/// The chunks are concatenated, so one may end anywhere except inside a UTF-8 sequence.
fn find_last_character_start(text: &[u8]) -> Option<usize> {
    text.iter().rposition(|byte| !matches!(byte, 0x80..0xc0))
}
