//! The syntax of the files of `--stop-words` and `--only`, as docs/words.md states it.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use bstr::{ByteSlice, CharIndices};

use crate::input::{is_multi_column_table, quote_for_shell, quote_path_for_shell};
use crate::record::strip_bom;

const ENTRY_SEPARATORS: [char; 9] = ['\t', ',', ';', '|', '，', '；', '、', '،', '؛'];

/// How many columns of a table are searched for the one that has the words.
const MAX_SUGGESTED_COLUMNS: usize = 4;

#[derive(Default)]
pub struct ListFile {
    pub name: String,
    pub path: PathBuf,
    /// The decompressed and decoded text.
    pub content: Vec<u8>,
}

/// Returns the entries of a list file.
pub fn parse_entries(file: &ListFile) -> Result<impl Iterator<Item = Vec<u8>>> {
    let is_array = iter_rows(&file.content).next().is_some_and(starts_array);
    if is_array {
        let hint =
            format!("for one entry a line, run: jq -r '.[]' {}", quote_path_for_shell(&file.path));
        ensure!(!file.content.contains_str("\\u"), "has JSON escapes; {hint}");
    } else {
        check_not_table(file)?;
    }
    Ok(iter_rows(&file.content).flat_map(move |row| split_fields(row, is_array)))
}

/// Returns the texts of a list file under `--ngrams`: its lines, without counts or scores.
pub fn parse_texts(file: &ListFile) -> Result<impl Iterator<Item = &[u8]>> {
    let is_array = split_lines(&file.content).next().is_some_and(starts_array)
        && file.content.trim_ascii_end().ends_with(b"]");
    ensure!(
        !is_array,
        r#"is an array, and --ngrams needs one text a line; run: jq -r '.[] | gsub("\\s+"; " ")' {}"#,
        quote_path_for_shell(&file.path)
    );
    Ok(split_lines(&file.content).map(|line| strip_scores(line).unwrap_or(line)))
}

/// Fails for a CSV or TSV table. With a whole row as one text, a field of fewer than N words would never match.
pub fn check_one_text_column(file: &ListFile) -> Result<()> {
    let has_scores = split_lines(&file.content).skip(1).all(|line| strip_scores(line).is_some());
    ensure!(
        has_scores || !is_multi_column_table(&file.path, &file.content, true),
        "is a table with several columns, and --ngrams needs one text a line; extract the text \
         column, and replace the line breaks in it with spaces (if each line is already one text, \
         rename the file to end in .txt)"
    );
    Ok(())
}

/// Whether `entry` has only the characters of empty comments and empty table rows.
pub fn is_list_syntax(entry: &[u8]) -> bool {
    entry.chars().all(|character| "#/".contains(character) || ENTRY_SEPARATORS.contains(&character))
}

fn split_lines(content: &[u8]) -> impl Iterator<Item = &[u8]> {
    let lines = content.split(|byte| b"\r\n".contains(byte));
    lines.map(|line| strip_bom(line).trim_ascii()).filter(|line| !line.is_empty())
}

/// Returns the lines that are neither comments nor the header of a scored list.
fn iter_rows(content: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut lines = split_lines(content).peekable();
    let mut is_first_row = true;
    std::iter::from_fn(move || {
        loop {
            let line = lines.next()?;
            let next_line = lines.peek().copied().unwrap_or_default();
            let is_header =
                is_first_row && line.contains(&b'\t') && strip_scores(next_line).is_some();
            let is_empty_comment =
                is_sign(line) && next_line.starts_with(line) && is_comment(next_line);
            if strip_scores(line).is_some() || !(is_comment(line) || is_empty_comment || is_header)
            {
                is_first_row = false;
                return Some(line);
            }
        }
    })
}

/// A file is a table if at least half of its rows have as many columns as the row before.
fn check_not_table(file: &ListFile) -> Result<()> {
    let mut row_count = 0;
    let mut table_row_count = 0;
    let mut is_wrapped_list = true;
    let mut table_row = None;
    let mut previous_row: &[u8] = b"";
    let count_fields = |row| split_fields(row, false).count();
    for row in iter_rows(&file.content) {
        let field_count = count_fields(row);
        if field_count > 1 && field_count == count_fields(previous_row) && row[0] != b'#' {
            table_row_count += 1;
            // A wrapped list has spaces after its commas, and repeats no entry.
            is_wrapped_list &= row.contains_str(", ")
                && split_fields(row, false).last() != split_fields(previous_row, false).last();
            table_row = Some(row);
        }
        previous_row = row;
        row_count += 1;
    }
    let is_table = !is_wrapped_list && 2 * table_row_count >= row_count;
    let Some(row) = table_row.filter(|_| is_table) else { return Ok(()) };
    let column_count = count_fields(row);
    let is_text_column = |&index: &usize| {
        let fields = iter_rows(&file.content).filter_map(|row| split_fields(row, false).nth(index));
        2 * fields.skip(1).filter(|field| field.chars().any(char::is_alphabetic)).count()
            >= row_count - 1
    };
    let column_index =
        (0..column_count.min(MAX_SUGGESTED_COLUMNS)).find(is_text_column).unwrap_or(0);
    // Names are aligned at the end, since an index column may have none.
    let header = iter_rows(&file.content).next().unwrap_or_default();
    let name_index = (column_index + count_fields(header)).saturating_sub(column_count);
    let command = |column| {
        format!("`wordcount -d '' --csv-column {column} {}`", quote_path_for_shell(&file.path))
    };
    bail!(
        "is a table of {column_count} columns, not a list; extract one column with {} if it has a header, or else with {}",
        command(quote_for_shell(&split_fields(header, false).nth(name_index).unwrap_or_default())),
        command((column_index + 1).to_string())
    )
}

/// Returns the text before the first TAB, if a number follows it and no further text column does.
fn strip_scores(line: &[u8]) -> Option<&[u8]> {
    let (entry, scores) = line.split_once_str("\t")?;
    let is_numeric =
        |character: char| character.is_numeric() || "\t +-−.,eE%[]".contains(character);
    let has_digit = scores.split_str("\t").next()?.chars().any(char::is_numeric);
    (has_digit && scores.chars().all(is_numeric)).then_some(entry.trim_ascii())
}

/// Recognizes the first line of a JSON array of strings, or of a Python list or set.
fn starts_array(line: &[u8]) -> bool {
    let first_item = line[1..].trim_ascii_start().first();
    matches!((line[0], first_item), (b'[', None | Some(b'"' | b'\'')) | (b'{', Some(b'\'')))
        && strip_scores(line).is_none()
}

fn is_comment(line: &[u8]) -> bool {
    let has_marker = matches!(line, [b'#' | b';', ..] | [b'/', b'/', ..] | [b'|', _, ..]);
    let is_ruler = line.get(..4).is_some_and(|start| start.iter().all(|&byte| byte == line[0]));
    let before_comment = line.split_str(" # ").next().unwrap_or(line);
    let is_hashtags = before_comment.fields().all(|field| matches!(field, [b'#', _, ..]));
    has_marker && (is_ruler || !(is_hashtags || is_sign(line)))
}

fn is_sign(text: &[u8]) -> bool {
    !text.chars().any(|character| character.is_alphanumeric() || character.is_whitespace())
}

/// Returns the non-empty entries of a line.
fn split_fields(line: &[u8], is_array: bool) -> impl Iterator<Item = Vec<u8>> {
    let mut characters = line.char_indices();
    let fields = std::iter::from_fn(move || take_field(line, &mut characters, is_array));
    let fields = fields.filter(|field| !field.is_empty());
    // In a sign such as `,` or `;-)`, a separator is part of the entry.
    let is_one_sign = !is_array && is_sign(line) && !matches!(line, [] | [b'"', .., b'"']);
    let is_one_sign = is_one_sign && fields.clone().nth(1).is_none();
    let literal = if is_one_sign { Some(line) } else { strip_scores(line) };
    literal.map(Vec::from).into_iter().chain(fields.take_while(move |_| literal.is_none()))
}

/// Advances `characters` past the next separator in `line`, or past a trailing comment.
fn take_field(line: &[u8], characters: &mut CharIndices, is_array: bool) -> Option<Vec<u8>> {
    characters.as_bytes().first()?;
    let mut field = Vec::new();
    let mut open_quote = None;
    while let Some((start, end, character)) = characters.next() {
        let (before, after) = (&line[..start], &line[end..]);
        let is_quote = character == '"' || (is_array && character == '\'');
        let is_separator = ENTRY_SEPARATORS.contains(&character)
            || (is_array && "[]{}".contains(character))
            || (line[0] == b'#' && character == ' ');
        if open_quote == Some(character) {
            open_quote = None;
        } else if open_quote.is_some() {
            let is_escape = character == '\\' && matches!(after, [b'\\' | b'"' | b'\'', ..]);
            let escaped = if is_escape { characters.next() } else { None };
            field.extend(&line[escaped.map_or(start..end, |(start, end, _)| start..end)]);
        } else if is_quote && field.trim().is_empty() && after.contains(&line[start]) {
            open_quote = Some(character);
        } else if starts_trailing_comment(before, character, after) {
            *characters = b"".char_indices();
        } else if is_separator && !is_special_token_bar(before, character, after) {
            break;
        } else {
            field.extend(&line[start..end]);
        }
    }
    Some(field.trim().to_vec())
}

/// Recognizes `word # comment`, and the `word | comment` of Snowball's stop lists.
fn starts_trailing_comment(before: &[u8], character: char, after: &[u8]) -> bool {
    let follows_space = before.last().is_some_and(u8::is_ascii_whitespace);
    let precedes_space = after.first().is_some_and(u8::is_ascii_whitespace);
    match character {
        '#' => follows_space && precedes_space && after.chars().any(char::is_alphabetic),
        '|' => follows_space || precedes_space,
        _ => false,
    }
}

/// Recognizes the bars of a token such as `<|endoftext|>`.
fn is_special_token_bar(before: &[u8], character: char, after: &[u8]) -> bool {
    character == '|' && (before.ends_with(b"<") || after.starts_with(b">"))
}
