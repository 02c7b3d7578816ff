//! Finds where a chunk may end under `--words`, in a line that has no separator.
//!
//! An offset is a safe boundary if the words before it and the words after it are those of the
//! whole line, whatever text precedes and follows the part that is examined.

use bstr::ByteSlice;
use icu_segmenter::WordSegmenter;

use super::cjk::is_boundary_of_all_paths;
use super::class::{Class, Kind};
use super::normalize::normalize;
use super::{Language, SegmentationOptions, uzbek};

/// More characters than a word of any dictionary has.
const CONTEXT_CHARACTERS: usize = 80;

/// A dictionary is given two contexts before a candidate boundary, and one after it.
const WINDOW_CHARACTERS: usize = 3 * CONTEXT_CHARACTERS;

/// How many candidate boundaries are tested with a dictionary. In natural text one of the first
/// few is safe.
const MAX_CANDIDATES: usize = 64;

/// Returns a safe boundary near the end of `text`.
pub fn find_safe_boundary(text: &[u8], options: SegmentationOptions) -> Option<usize> {
    find_rule_boundary(text, options).or_else(|| find_dictionary_boundary(text))
}

/// Returns the last offset at which the word-break rules split in any context.
fn find_rule_boundary(text: &[u8], options: SegmentationOptions) -> Option<usize> {
    // `Mark` also stands for a character of unknown kind, such as the one after `text`.
    let mut next_kind = Kind::Mark;
    for (_, end, character) in text.char_indices().rev() {
        let kind = match Class::of(character).kind() {
            // This may be a truncated UTF-8 sequence.
            _ if character == char::REPLACEMENT_CHARACTER => Kind::Mark,
            // Whether this is a letter depends on the preceding character.
            _ if options.language == Language::Uzbek && uzbek::is_apostrophe(character) => {
                Kind::Mark
            }
            Kind::Hyphen if !options.keeps_hyphens => Kind::Other,
            kind => kind,
        };
        let may_join = next_kind == Kind::Mark
            || (kind == Kind::Mark && next_kind != Kind::Other)
            || kind.joins(next_kind)
            || kind.may_bridge(next_kind)
            || next_kind.may_bridge(kind);
        if !may_join {
            return Some(end);
        }
        next_kind = kind;
    }
    None
}

fn find_dictionary_boundary(text: &[u8]) -> Option<usize> {
    let last_characters = text.char_indices().rev().take(WINDOW_CHARACTERS + MAX_CANDIDATES);
    let mut character_offsets: Vec<usize> = last_characters.map(|(start, ..)| start).collect();
    character_offsets.reverse();
    for offsets in character_offsets.windows(WINDOW_CHARACTERS).rev() {
        let window_start = offsets[0];
        let candidate = offsets[2 * CONTEXT_CHARACTERS];
        if let Ok(window) = text[window_start..offsets[WINDOW_CHARACTERS - 1]].to_str()
            && is_safe_dictionary_boundary(window, candidate - window_start)
        {
            return Some(candidate);
        }
    }
    None
}

/// Requires that all of `window` is one segment, and that normalization does not change it.
fn is_safe_dictionary_boundary(window: &str, offset: usize) -> bool {
    let Some(kind) = window[offset..].chars().next().map(|c| Class::of(c).kind()) else {
        return false;
    };
    let is_boundary = match kind {
        Kind::Cjk => is_boundary_of_all_paths(window, offset),
        Kind::SoutheastAsian => is_boundary_from_all_starts(window, offset),
        _ => false,
    };
    is_boundary
        && window.chars().all(|c| [kind, Kind::Mark].contains(&Class::of(c).kind()))
        && normalize(window) == window
}

/// The Southeast Asian dictionaries match greedily from left to right. One of the first
/// `CONTEXT_CHARACTERS` characters starts a word; from each of them, the words up to `offset`
/// must be the same with and without the text after it.
fn is_boundary_from_all_starts(window: &str, offset: usize) -> bool {
    let segmenter = WordSegmenter::new_dictionary(Default::default());
    window.char_indices().take(CONTEXT_CHARACTERS).all(|(start, _)| {
        let word_ends =
            segmenter.segment_str(&window[start..]).take_while(|end| start + end <= offset);
        word_ends.eq(segmenter.segment_str(&window[start..offset]))
    })
}

#[cfg(test)]
mod tests {
    use bstr::BString;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::analyze::UnicodeTokenizer;

    fn collect_words(tokens: &[&[u8]], options: SegmentationOptions) -> Vec<BString> {
        let mut tokenizer = UnicodeTokenizer::new(options);
        let mut words = Vec::new();
        for token in tokens {
            let push_word = |word: &[u8], _| {
                words.push(word.into());
                Ok(())
            };
            tokenizer.for_each_word(token, push_word).unwrap();
        }
        words
    }

    /// A line is `fragment_count` random items of the space-separated `fragments`.
    #[derive(Clone, Debug)]
    struct LineGrammar {
        fragments: &'static str,
        fragment_count: usize,
    }

    const LINE_GRAMMARS: [LineGrammar; 8] = [
        LineGrammar {
            fragments: "a 1 , . ' ’ \" _ - : א ½ ， Ａ ｶ ﾞ 好 ไ ้ \u{301} \u{ad} \u{200c} \u{200b} ی ـ ් ᄀ ᅡ = \u{338}",
            fragment_count: 12,
        },
        LineGrammar {
            fragments: "a 1 - - ‑ － ' . _ א 好 \u{301} \u{ad} \u{55e}",
            fragment_count: 12,
        },
        LineGrammar { fragments: "o g a 1 ' ` ʻ ‘ ´ . _ - ! \u{ad}", fragment_count: 12 },
        LineGrammar {
            fragments: "研究 生命 起源 研究生 哈 哈哈 的 我们 中华人民共和国 大 学 生",
            fragment_count: 400,
        },
        LineGrammar {
            fragments: "コンピューター ゲーム ヌ ー の を し て いる 日本 語 東京 都",
            fragment_count: 400,
        },
        LineGrammar {
            fragments: "コンピューター ゲーム ファイル システム ヌ ー ポ カメラ の",
            fragment_count: 200,
        },
        LineGrammar {
            fragments: "ภาษา ไทย ตา กลม ตาก ลม ก น้ำ น\u{e4d}\u{e49}า เ ที่ ประเทศ",
            fragment_count: 200,
        },
        LineGrammar {
            fragments: "ភាសា ខ្មែរ ក ្ ប្រទេស កម្ពុជា မြန်မာ ဘာသာ ພາສາ ລາວ",
            fragment_count: 200,
        },
    ];

    fn generate_line() -> impl Strategy<Value = String> {
        let generate_fragments = |grammar: LineGrammar| {
            vec(select(grammar.fragments.split(' ').collect::<Vec<_>>()), grammar.fragment_count)
        };
        select(&LINE_GRAMMARS)
            .prop_flat_map(generate_fragments)
            .prop_map(|fragments| fragments.concat())
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        #[ignore = "slow; run scripts/test"]
        fn splitting_at_a_safe_boundary_changes_no_word(
            line in generate_line(),
            hidden_prefix_length in 0..9usize,
            hidden_suffix_length in 0..9usize,
            language in select(&["en", "fr", "uz"]),
            keeps_hyphens: bool,
        ) {
            let language = Language::from_name(language);
            let options = SegmentationOptions { language, keeps_hyphens };
            let line = line.as_bytes();
            let window_end = line.len() - hidden_suffix_length;
            let window = line.get(hidden_prefix_length..window_end).unwrap_or_default();
            if let Some(boundary) = find_safe_boundary(window, options) {
                let (before, after) = line.split_at(hidden_prefix_length + boundary);
                prop_assert_eq!(
                    collect_words(&[before, after], options),
                    collect_words(&[line], options)
                );
            }
        }
    }
}
