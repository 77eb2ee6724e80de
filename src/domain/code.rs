//! What a buyer shows at the till.

use std::fmt;

/// Crockford's base 32: no I, L, O or U, which are misread or misheard.
const ALPHABET: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const LENGTH: usize = 12;

/// Sixty random bits, unrelated to the order's id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Code(String);

impl Code {
    pub fn random() -> Self {
        let bytes: [u8; LENGTH] = rand::random();
        Self(bytes.iter().map(|byte| char::from(ALPHABET[usize::from(byte % 32)])).collect())
    }

    /// Reads a code as people type it: in any case, with spaces or dashes, and with O for 0 and I or L for 1.
    pub fn parse(typed: &str) -> Option<Self> {
        let is_separator = |c: char| c.is_whitespace() || matches!(c, '-' | '\u{2010}'..='\u{2015}');
        let symbols = typed.chars().filter(|c| !is_separator(*c)).map(|c| match c.to_ascii_uppercase() {
            'O' => '0',
            'I' | 'L' => '1',
            other => other,
        });
        let code: String = symbols.take(LENGTH + 1).collect();
        (code.len() == LENGTH && code.bytes().all(|byte| ALPHABET.contains(&byte))).then_some(Self(code))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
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

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_code_reads_back_however_it_is_typed(code in "[0-9A-HJKMNP-TV-Z]{12}", gap in "[ \t–-]{0,2}") {
            let typed = Code(code.clone()).to_string().replace('-', &gap).replace('0', "O").replace('1', "L");
            prop_assert_eq!(Code::parse(&typed.to_lowercase()), Some(Code(code)));
        }

        #[test]
        fn any_text_is_a_whole_code_or_none(text in "[0-9a-zé🎉 -]{10,16}|.*") {
            prop_assert!(Code::parse(&text).is_none_or(|code| code.to_string().len() == 14));
        }
    }
}
