//! Normalises typed text for searching and comparing, so that "CAFÉ" and "cafe" are equal.

use icu_casemap::CaseMapper;
use icu_normalizer::{ComposingNormalizer, DecomposingNormalizer};
use icu_properties::{
    CodePointMapData, CodePointSetData,
    props::{DefaultIgnorableCodePoint, GeneralCategory, Script},
};

/// Drops letter case, accents, width, invisible characters, the kind of apostrophe and spare spaces.
/// `shops.search_name` stores the result, so a change here needs a migration that folds every name anew.
pub fn fold(text: &str) -> String {
    let decompose = |text: &str| DecomposingNormalizer::new_nfkd().normalize(text).into_owned();
    // First, since decomposing turns ´ into a space with an accent.
    let text = decompose(&text.replace('´', "'"));
    let text = decompose(&CaseMapper::new().fold_string(&text));
    let invisible = CodePointSetData::new::<DefaultIgnorableCodePoint>();
    let mut plain = String::with_capacity(text.len());
    for c in text.chars().filter(|c| !is_accent(*c) && !invisible.contains(*c)) {
        match plain_spelling(c) {
            Some(spelling) => plain.push_str(spelling),
            None => plain.push(c),
        }
    }
    // Composed again, or a Korean syllable would be found inside a longer one.
    ComposingNormalizer::new_nfc().normalize(&Vec::from_iter(plain.split_whitespace()).join(" ")).into_owned()
}

/// Whether `c` is a mark that writers may leave out. The vowels of Indic scripts and Thai, and the voicing marks of
/// kana, are not such marks.
fn is_accent(c: char) -> bool {
    CodePointMapData::<GeneralCategory>::new().get(c) == GeneralCategory::NonspacingMark
        && matches!(CodePointMapData::<Script>::new().get(c), Script::Inherited | Script::Arabic | Script::Hebrew)
        && !matches!(c, '\u{3099}' | '\u{309A}')
}

/// The ASCII spelling of a letter or a quotation mark that Unicode does not decompose.
fn plain_spelling(c: char) -> Option<&'static str> {
    Some(match c {
        '’' | '‘' | '‛' | '`' | '′' | 'ʹ' | 'ʻ' | 'ʼ' | 'ʽ' | 'ꞌ' | '՚' | '׳' => "'",
        '“' | '”' | '„' => "\"",
        'æ' => "ae",
        'đ' | 'ð' => "d",
        'ħ' => "h",
        'ı' => "i",
        'ł' => "l",
        'ø' => "o",
        'œ' => "oe",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn what_reads_the_same_is_found() {
        for (name, typed) in [
            ("Mario's Pizza", " mario´s\u{a0} PIZZA "),
            ("Cafe\u{301} Ørsted", "CAFÉ orsted"),
            ("Straße", "STRASSE"),
            ("ΟΔΟΣ Σοφίας", "οδός σοφιασ"),
            ("İSTANBUL Kırım", "istanbul KIRIM"),
            ("Ёлка", "елка"),
            ("Phở Đà Nẵng", "pho da nang"),
            ("ＫＦＣ　ｶﾞｽﾄ", "kfc ガスト"),
            ("مَطْعَم", "مطعم"),
            ("Tea\u{200b}\u{ad}house ☕\u{fe0f}", "teahouse ☕"),
        ] {
            assert_eq!(fold(name), fold(typed));
        }
    }

    #[test]
    fn what_reads_differently_is_not() {
        for (name, typed) in [("한", "하"), ("ガ", "カ"), ("कुल", "कल"), ("🍜", "🍵"), ("a b", "ab")]
        {
            assert!(!fold(name).contains(&fold(typed)), "{name}");
        }
    }

    #[test]
    fn the_longest_name_fits_its_column() {
        let longest = ('\0'..'\u{20000}').map(|c| fold(c.encode_utf8(&mut [0; 4])).len()).max();
        assert!(longest.is_some_and(|bytes| (bytes + 1) * crate::domain::input::NAME <= 4608), "{longest:?}");
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn neither_case_nor_normal_form_counts(text in r"[\p{Latin}\p{Cyrillic}\p{Hangul}\p{Katakana} ']{0,12}") {
            prop_assert_eq!(fold(&DecomposingNormalizer::new_nfd().normalize(&text)), fold(&text));
            prop_assert_eq!(fold(&text.to_uppercase()), fold(&text));
        }
    }
}
