//! Language names, and the language-specific rules of `--language`.

use anyhow::{Result, ensure};

/// The code and English name of each language that has, or had, a built-in stop list.
pub const LANGUAGE_NAMES: &str = "af afrikaans, sq albanian, ar arabic, hy armenian, az azerbaijani, \
    eu basque, be belarusian, bn bengali, br breton, bg bulgarian, ca catalan, zh chinese, \
    hr croatian, cs czech, da danish, nl dutch, en english, eo esperanto, et estonian, \
    fi finnish, fr french, gl galician, de german, el greek, gu gujarati, ha hausa, he hebrew, \
    hi hindi, hinglish, hu hungarian, id indonesian, ga irish, it italian, ja japanese, \
    kk kazakh, ko korean, ku kurdish, la latin, lv latvian, lt lithuanian, ms malay, mr marathi, \
    ne nepali, no norwegian, fa persian, pl polish, pt portuguese, ro romanian, ru russian, \
    sk slovak, sl slovenian, so somali, st sotho, es spanish, sw swahili, sv swedish, tl tagalog, \
    tg tajik, ta tamil, th thai, tr turkish, uk ukrainian, ur urdu, uz uzbek, vi vietnamese, \
    yo yoruba, zu zulu";

/// A language code, followed by further names for that language.
const LANGUAGE_ALIASES: &str =
    "az azeri aze, ca cat, en eng, fa farsi, fr fra fre, it ita, no nb, sl slovene, tr tur";

/// Returns the code for a language's name, code, or tag such as `pt-BR`.
pub fn resolve_language_code(name_or_tag: &str) -> String {
    let name = name_or_tag.split(['-', '_']).next().unwrap_or_default().to_ascii_lowercase();
    let mut languages = LANGUAGE_NAMES.split(", ").chain(LANGUAGE_ALIASES.split(", "));
    let names = languages.find(|names| contains_word(names, &name));
    names.and_then(|names| names.split(' ').next()).map_or(name, String::from)
}

// The elided forms of function words, which precede an apostrophe.
const FRENCH_ELIDED: &str = "c ç Ç d j l m n s t qu jusqu lorsqu puisqu quoiqu";
const ITALIAN_ELIDED: &str = "d l un all coll dall dell nell sull quell quest";
const CATALAN_ELIDED: &str = "d l m n s t";
const ITALIAN_ELIDED_BEFORE_VOWEL: &str = "c m n s t v anch com dov quant tutt";

/// Enclitic pronouns, which follow an apostrophe, as in `porta'l`.
const CATALAN_ENCLITICS: &str = "l ls m n ns s t";

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Language {
    #[default]
    Other,
    /// Turkish and Azeri, which have a dotless `ı`.
    Turkic,
    French,
    Italian,
    Catalan,
    Uzbek,
}

impl Language {
    /// Parses the value of `--language`.
    pub fn parse(value: &str) -> Result<Language> {
        let code = resolve_language_code(value);
        let is_valid_code =
            matches!(code.len(), 2 | 3) && code.bytes().all(|byte| byte.is_ascii_lowercase());
        ensure!(is_valid_code, "expected a language tag such as tr or fr-CA");
        Ok(Language::from_name(&code))
    }

    pub(super) fn from_name(name: &str) -> Language {
        match resolve_language_code(name).as_str() {
            "tr" | "az" => Language::Turkic,
            "fr" => Language::French,
            "it" => Language::Italian,
            "ca" => Language::Catalan,
            "uz" => Language::Uzbek,
            _ => Language::Other,
        }
    }

    /// Returns the elided and enclitic forms of the language's function words.
    pub(super) fn iter_elided_forms(self) -> impl Iterator<Item = &'static str> {
        let forms: &[&str] = match self {
            Language::French => &[FRENCH_ELIDED],
            Language::Italian => &[ITALIAN_ELIDED, ITALIAN_ELIDED_BEFORE_VOWEL],
            Language::Catalan => &[CATALAN_ELIDED, CATALAN_ENCLITICS],
            _ => &[],
        };
        forms.iter().flat_map(|forms| forms.split(' '))
    }

    /// Returns the offsets of the apostrophes in `word` that separate two words.
    #[inline]
    pub fn find_elisions(self, word: &str) -> impl Iterator<Item = usize> {
        let has_elision = matches!(self, Language::French | Language::Italian | Language::Catalan);
        let searched_text = if has_elision { word } else { "" };
        let mut start = 0;
        searched_text.bytes().enumerate().filter_map(move |(offset, byte)| {
            if byte == b'\'' && self.is_elision(&word[start..offset], &word[offset + 1..]) {
                start = offset + 1;
                Some(offset)
            } else {
                None
            }
        })
    }

    /// Whether the apostrophe between `before` and `after` separates two words.
    fn is_elision(self, before: &str, after: &str) -> bool {
        match self {
            Language::French => contains_word(FRENCH_ELIDED, before),
            // Almost any word may elide its final vowel before another vowel: quest'anno, dov'è.
            Language::Italian => {
                let is_vowel = |character| "aeiouàèéìòùAEIOUÀÈÉÌÒÙ".contains(character);
                contains_word(ITALIAN_ELIDED, before)
                    || (!before.ends_with(is_vowel)
                        && (after.starts_with(is_vowel) || after.starts_with(['h', 'H'])))
            }
            Language::Catalan => {
                contains_word(CATALAN_ELIDED, before) || contains_word(CATALAN_ENCLITICS, after)
            }
            _ => false,
        }
    }
}

/// Whether the space-separated `words` contain `word`, ignoring ASCII case.
fn contains_word(words: &str, word: &str) -> bool {
    words.split(' ').any(|candidate| candidate.eq_ignore_ascii_case(word))
}
