//! What is derived from a pattern before any search: its case sensitivity, whether it can match,
//! and which fast path applies.

use bstr::BString;
use wordcount::analyze::{PatternOptions, Patterns, check_pattern};
use wordcount::memory::MemoryPlan;

/// Each ASCII character or invalid byte of `delimiters` is a separator byte.
pub fn create_options(delimiters: &[u8], smart_case: bool) -> PatternOptions {
    let mut options = PatternOptions { smart_case, ..PatternOptions::default() };
    for chunk in delimiters.utf8_chunks() {
        for character in chunk.valid().chars() {
            if character.is_ascii() {
                options.separator_bytes[character as usize] = true;
            } else {
                options.separator_characters.push(character);
            }
        }
        for &byte in chunk.invalid() {
            options.separator_bytes[usize::from(byte)] = true;
        }
    }
    options
}

pub fn compile_patterns(patterns: &[impl AsRef<str>], options: &PatternOptions) -> Patterns {
    Patterns::compile(patterns, options, &MemoryPlan::new(64 << 20, 1)).unwrap()
}

pub fn collect_matches(patterns: &mut Patterns, token: &[u8]) -> Vec<BString> {
    let mut words = Vec::new();
    let push_word = |word: &[u8]| {
        words.push(word.into());
        Ok(())
    };
    patterns.for_each_match(token, push_word).unwrap();
    words
}

#[test]
fn smart_case_depends_on_uppercase_literals_and_classes() {
    let is_case_insensitive = |optional_item: &str| {
        let pattern = format!("x(?:{optional_item})?");
        let mut patterns = compile_patterns(&[pattern], &create_options(b"", true));
        collect_matches(&mut patterns, b"X") == ["X"]
    };
    for item in
        r"a [a-z] [^a] \S \W \D \B \pL \p{Ll} \p{Greek} \p{Han} [[:alpha:]] (?P<N>a)".split(' ')
    {
        assert!(is_case_insensitive(item), "{item}");
    }
    let uppercase_items = r"A É ǅ \x41 [A-Z] [0-Z] [a[B]] [\w--A] [[:upper:]] [[:^upper:]] \p{Lu} \P{Lu} [\p{Lt}] \p{Uppercase} \p{gc!=Lu}";
    for item in uppercase_items.split(' ') {
        assert!(!is_case_insensitive(item), "{item}");
    }
}

#[test]
fn check_accepts_a_pattern_with_any_possible_match() {
    for pattern in
        ["a b|c", "a ?b", r"a\s*b", "a.b", r"a\sb", "^a$", "a$|b", "(a$)?b", "a?^b", "a*"]
    {
        check_pattern(pattern, &create_options(b" ", false)).unwrap();
    }
    check_pattern("x", &create_options(b"x", true)).unwrap();
}

#[test]
fn check_names_the_reason_that_a_pattern_cannot_match() {
    #[track_caller]
    fn assert_rejected(pattern: &str, delimiters: &[u8], expected_reason: &str) {
        let error = check_pattern(pattern, &create_options(delimiters, false)).unwrap_err();
        assert!(error.to_string().contains(expected_reason), "{error}");
    }
    for pattern in ["a b", "a[ ,]+b", " *", "(a b|c,d)+", r"a(?-u:\s)[,\t]", "a。", "[。,]"] {
        assert_rejected(pattern, " ,。".as_bytes(), "-d ''");
    }
    assert_rejected("[éè]", b"\xc3", "-d ''");
    for pattern in [r"a\tb", r"a b\r?\n", r"[\r\n]+"] {
        assert_rejected(pattern, b" ", "always separate");
    }
    assert_rejected("a\nb", b"", r"'a\nb'");
    for pattern in ["a^b", r"US$\d", "^$"] {
        assert_rejected(pattern, b" ", "start and end of a token");
    }
    for pattern in ["", r"\b", "a{0}", "[a&&b]"] {
        assert_rejected(pattern, b" ", "non-empty text");
    }
}

#[test]
fn repeated_class_has_the_members_that_are_not_separators() {
    #[track_caller]
    fn assert_class(pattern: &str, smart_case: bool, expected_ascii: &str, has_non_ascii: bool) {
        let patterns = compile_patterns(&[pattern], &create_options(b" ", smart_case));
        let class = patterns.as_repeated_class().unwrap();
        let members = (0..128u8).filter(|&byte| class.ascii_members[usize::from(byte)]);
        assert_eq!(members.map(char::from).collect::<String>(), expected_ascii);
        assert_eq!(class.has_non_ascii_members, has_non_ascii);
    }
    assert_class(r"[a-c \t]+", false, "abc", false);
    assert_class("(?<word>[a-c]{1,})", true, "ABCabc", false);
    assert_class("k+", false, "k", false);
    // The Kelvin sign folds to `k`.
    assert_class("k+", true, "Kk", true);
    assert_class(r"\d+", false, "0123456789", true);
    assert_class(r"(?-u)[a\x7f\x80]+", false, "a\x7f", true);
}

#[test]
fn other_patterns_are_not_a_repeated_class() {
    let options = create_options(b" ", false);
    for pattern in [r"\w+?", r"\w*", r"\w{2,}", r"\w{1,9}", r"\b\w+", r"(?<word>\w)+", "(?:ab)+"] {
        assert_eq!(compile_patterns(&[pattern], &options).as_repeated_class(), None, "{pattern}");
    }
    assert_eq!(compile_patterns(&["a+", "b+"], &options).as_repeated_class(), None);
}

#[test]
fn chunks_are_searched_if_there_is_a_required_literal() {
    for smart_case in [false, true] {
        let options = create_options(b" ", smart_case);
        let can_search_chunks =
            |patterns: &[&str]| compile_patterns(patterns, &options).can_search_chunks();
        for pattern in [r"#\w+", r"\d+\.\d+", r"https?://(?<word>[^/\s]+)", r"\bthe\b", r"\w+ing"] {
            assert!(can_search_chunks(&[pattern]), "{pattern}");
        }
        assert!(can_search_chunks(&[r"#\w+", r"\w+@\w+"]));
        assert!(can_search_chunks(&["#a", "#b", "#c", "#d", "#e"]));
        assert!(!can_search_chunks(&[r"\w+"]));
        assert!(!can_search_chunks(&[r"s\w+"]));
        assert!(!can_search_chunks(&[r"#\w+", r"\w{3}"]));
    }
}
