//! The redemption code that a buyer shows at the till.

use std::fmt;

use icu_properties::{
    CodePointMapData, CodePointSetData,
    props::{Dash, GeneralCategory},
};

use crate::domain::catalogue::text::fold;

/// Crockford's base 32: no I, L, O or U, which are misread or misheard.
const ALPHABET: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const LENGTH: usize = 12;

/// The longest input that `Code::parse` reads. It leaves room for the spaces and invisible characters of a paste.
const LONGEST_TYPED_BYTES: usize = 1024;

/// A code of 12 symbols, shown as `QJ20-SPBJ-W83V`. It is 60 random bits, unrelated to the order's id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Code(String);

impl Code {
    pub fn random() -> Self {
        let bytes: [u8; LENGTH] = rand::random();
        Self(bytes.iter().map(|byte| char::from(ALPHABET[usize::from(byte % 32)])).collect())
    }

    /// Reads a code as people type or paste it: in any case and width, with any spaces, dashes and invisible
    /// characters, and with O for 0 and I or L for 1.
    pub fn parse(typed: &str) -> Option<Self> {
        let folded = (typed.len() <= LONGEST_TYPED_BYTES).then(|| fold(typed))?;
        let symbols = folded.chars().filter(|c| !is_separator(*c)).map(|c| match c.to_ascii_uppercase() {
            'O' => '0',
            'I' | 'L' => '1',
            other => ascii_digit(other).unwrap_or(other),
        });
        Self::stored(symbols.collect())
    }

    /// Reads a code in the exact form that `as_str` gives. `None` for any other text.
    pub fn stored(code: String) -> Option<Self> {
        (code.len() == LENGTH && code.bytes().all(|byte| ALPHABET.contains(&byte))).then_some(Self(code))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

fn is_separator(c: char) -> bool {
    // Unicode does not count these as dashes or spaces, but input methods and chats use them so.
    let looks_like_one = matches!(c, 'ー' | 'ᅳ' | 'ـ' | '─' | '━' | '➖' | '˗' | '⁃' | '_' | '\u{2800}');
    c.is_whitespace() || c.is_control() || looks_like_one || CodePointSetData::new::<Dash>().contains(c)
}

/// Turns a decimal digit of any script into ASCII. Unicode keeps each script's digits together, from 0 to 9, so a
/// digit's place in its run gives its value.
fn ascii_digit(c: char) -> Option<char> {
    let is_digit = |c: &char| CodePointMapData::<GeneralCategory>::new().get(*c) == GeneralCategory::DecimalNumber;
    char::from_digit(('\0'..=c).rev().take_while(is_digit).count().checked_sub(1)? as u32 % 10, 10)
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}-{}", &self.0[..4], &self.0[4..8], &self.0[8..])
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn any_form_of_its_letters_is_read() {
        for typed in [
            "ＱＪ２０－ＳＰＢＪ－Ｗ８３Ｖ",
            "ｑｊ２ｏーｓｐｂｊーｗ８３ｖ",
            "𝐐𝐉𝟐𝟎 ⓢⓟⓑⓙ ŵ８³v",
            "QJ٢٠-SPBJ-W۸३V",
            "\u{202a}QJ20‑SPBJ‑W83V\u{202c}\r\n",
        ] {
            assert_eq!(Code::parse(typed), Some(Code("QJ20SPBJW83V".into())), "{typed}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_code_reads_back_however_it_is_typed(code in "[0-9A-HJKMNP-TV-Z]{12}", separator in "[ \t\n–ー−－〜\u{a0}\u{ad}\u{200b}\u{200e}\u{2060}\u{3000}\u{feff}-]{0,2}") {
            let typed = Code(code.clone()).to_string().replace('-', &separator).replace('0', "O").replace('1', "L");
            prop_assert_eq!(Code::parse(&typed.to_lowercase()), Some(Code(code)));
        }

        #[test]
        fn any_text_is_a_whole_code_or_none(text in "[0-9a-zé🎉 -]{10,16}|.*") {
            prop_assert!(Code::parse(&text).is_none_or(|code| code.to_string().len() == 14));
        }
    }
}
