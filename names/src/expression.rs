//! Finds the expression that a debug position points at, within one line of C, C++ or Rust.
//!
//! clang points at an operator, at the name of a member, or at the start of a subscripted array.
//! rustc points at the start.

use std::ops::Range;

const LONGEST: usize = 44;
const COMPARISONS: [&str; 6] = ["==", "!=", "<=", ">=", "<", ">"];
const KEYWORDS: [&str; 11] = [
    "for", "while", "do", "if", "else", "switch", "return", "let", "match", "loop", "unsafe",
];

#[derive(Clone, Copy)]
pub(super) enum Wanted {
    /// It takes in that many of the subscripts that follow, or all of them.
    Load {
        subscripts: Option<usize>,
    },
    Store,
    Test,
    /// The collection before the `[` that the position is at.
    Indexed,
}

pub(super) fn find(line: &str, at: usize, wanted: Wanted, is_rust: bool) -> Option<Range<usize>> {
    let scan = Scan(line.as_bytes());
    let span = match wanted {
        Wanted::Test if is_rust => scan.comparison(scan.skip_spaces(scan.operand_end(at)))?,
        Wanted::Test => scan.comparison(at)?,
        Wanted::Indexed if scan.byte(at) == b'[' => scan.postfix_start(at, false)..at,
        _ if scan.byte(at) == b'[' || matches!(wanted, Wanted::Indexed) => return None,
        _ if is_rust => at..scan.postfix_end(at, None),
        Wanted::Load { subscripts } if !scan.is_assignment(at) => {
            match scan.ends(at, &["->", "."]) {
                Some(_) => scan.postfix_start(scan.word_end(at), false)..scan.word_end(at),
                None => at..scan.postfix_end(at, subscripts.filter(|_| scan.byte(at) != b'*')),
            }
        }
        _ if scan.is_assignment(at) => scan.target(at),
        _ => return None,
    };
    let text = line.get(span.clone())?;
    let first_word = text
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .next()?;
    let is_macro =
        text.len() > 1 && !text.contains(|c: char| c.is_lowercase() || "[.>*".contains(c));
    let is_call = scan.byte(span.end) == b'(';
    (text.contains(char::is_alphabetic) && !KEYWORDS.contains(&first_word) && !is_macro && !is_call)
        .then_some(span)
}

/// The subscript or the call at the position: `grid[i][j]`, or `to.push` without its arguments.
pub(super) fn operation(line: &str, at: usize) -> Option<Range<usize>> {
    let scan = Scan(line.as_bytes());
    let path_end = |mut at: usize| loop {
        match scan.starts(scan.word_end(at), &["::"]) {
            Some(next) => at = next,
            None => break scan.word_end(at),
        }
    };
    let span = match scan.byte(at) {
        b'[' => scan.postfix_start(at, false)..scan.partner(at..line.len())? + 1,
        _ if b"(!".contains(&scan.byte(path_end(at))) => {
            let end = path_end(at);
            scan.postfix_start(end, false)..end + usize::from(scan.byte(end) == b'!')
        }
        _ => Some(at..scan.postfix_end(at, None)).filter(|span| scan.before(span.end) == b']')?,
    };
    let text = line.get(span.clone())?;
    (text.contains(char::is_alphabetic) && !KEYWORDS.contains(&text)).then_some(span)
}

/// The expression, with its subscripts or else its end left out if it is long.
pub(super) fn abridged(text: &str) -> String {
    match (text.chars().count() > LONGEST, text.split_once('[')) {
        (false, _) => text.to_owned(),
        (true, Some((array, _))) if text.ends_with(']') && array.len() < LONGEST => {
            format!("{array}[...]")
        }
        (true, _) => text.chars().take(LONGEST).chain("...".chars()).collect(),
    }
}

struct Scan<'a>(&'a [u8]);

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

impl Scan<'_> {
    fn byte(&self, at: usize) -> u8 {
        self.0.get(at).copied().unwrap_or(0)
    }

    fn before(&self, at: usize) -> u8 {
        self.byte(at.wrapping_sub(1))
    }

    fn starts(&self, at: usize, texts: &[&str]) -> Option<usize> {
        let rest = self.0.get(at..)?;
        texts
            .iter()
            .find(|text| rest.starts_with(text.as_bytes()))
            .map(|text| at + text.len())
    }

    fn ends(&self, at: usize, texts: &[&str]) -> Option<usize> {
        let head = self.0.get(..at)?;
        texts
            .iter()
            .find(|text| head.ends_with(text.as_bytes()))
            .map(|text| at - text.len())
    }

    fn skip_spaces(&self, at: usize) -> usize {
        (at..)
            .find(|&at| !self.byte(at).is_ascii_whitespace())
            .unwrap_or(at)
    }

    fn skip_spaces_back(&self, at: usize) -> usize {
        (0..=at)
            .rfind(|&at| !self.before(at).is_ascii_whitespace())
            .unwrap_or(0)
    }

    fn word_end(&self, at: usize) -> usize {
        (at..).find(|&at| !is_word(self.byte(at))).unwrap_or(at)
    }

    /// The first of `offsets` at which all brackets met so far are paired.
    fn partner(&self, mut offsets: impl Iterator<Item = usize>) -> Option<usize> {
        let mut depth = 0;
        offsets.find(|&at| {
            depth +=
                i32::from(b"([".contains(&self.0[at])) - i32::from(b")]".contains(&self.0[at]));
            depth == 0
        })
    }

    fn is_assignment(&self, at: usize) -> bool {
        let operators = [
            "=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "++", "--",
        ];
        self.starts(at, &operators).is_some()
    }

    /// What the assignment, increment or decrement at `at` changes.
    fn target(&self, at: usize) -> Range<usize> {
        let end = self.skip_spaces_back(at);
        match self.starts(at, &["++", "--"]) {
            Some(after) if !is_word(self.before(end)) && !b")]".contains(&self.before(end)) => {
                after..self.postfix_end(after, None)
            }
            Some(_) => self.postfix_start(end, false)..end,
            None => self.postfix_start(end, true)..end,
        }
    }

    /// The start of an expression such as `a->b[i].c` that ends at `end`.
    fn postfix_start(&self, end: usize, with_stars: bool) -> usize {
        let mut at = self.ends(end, &["++", "--"]).unwrap_or(end);
        loop {
            if b")]".contains(&self.before(at)) {
                let Some(open) = self.partner((0..at).rev()) else {
                    return end;
                };
                at = open;
                continue;
            }
            at = (0..=at).rfind(|&at| !is_word(self.before(at))).unwrap_or(0);
            match self.ends(at, &["->", ".", "::"]) {
                Some(earlier) => at = earlier,
                None => break,
            }
        }
        while let Some(earlier) = self.ends(at, &["*", "++", "--"]).filter(|_| with_stars) {
            at = earlier;
        }
        at
    }

    /// The end of the expression that starts at `start`.
    fn postfix_end(&self, start: usize, mut subscripts: Option<usize>) -> usize {
        let mut at = start;
        while let Some(later) = self.starts(at, &["*", "++", "--"]) {
            at = later;
        }
        at = match self.byte(at) {
            b'(' => self
                .partner(at..self.0.len())
                .map_or(start, |close| close + 1),
            _ => self.word_end(at),
        };
        loop {
            let member = self
                .starts(at, &["->", "."])
                .map(|name| (name, self.word_end(name)));
            match (self.byte(at), member) {
                (b'[', _) if subscripts != Some(0) => {
                    let Some(close) = self.partner(at..self.0.len()) else {
                        return at;
                    };
                    (at, subscripts) = (close + 1, subscripts.map(|left| left - 1));
                }
                (_, Some((name, end)))
                    if subscripts != Some(0) && end > name && self.byte(end) != b'(' =>
                {
                    at = end
                }
                _ => return at,
            }
        }
    }

    /// Where the operand of a comparison that starts at `start` ends.
    fn operand_end(&self, start: usize) -> usize {
        let mut at = start;
        while at < self.0.len()
            && !b")];,?{=!".contains(&self.0[at])
            && self.starts(at, &["&&", "||", " <", " >"]).is_none()
        {
            at = match self.0[at] {
                b'(' | b'[' => self
                    .partner(at..self.0.len())
                    .map_or(self.0.len(), |close| close + 1),
                _ => at + 1,
            };
        }
        self.skip_spaces_back(at).max(start)
    }

    /// The comparison whose operator is at `operator`.
    fn comparison(&self, operator: usize) -> Option<Range<usize>> {
        let right = self.skip_spaces(self.starts(operator, &COMPARISONS)?);
        let mut at = operator;
        while at > 0
            && !b"([;,?:{=".contains(&self.before(at))
            && self
                .ends(at, &["&&", "||", "if ", "while ", "return "])
                .is_none()
        {
            at = match self.before(at) {
                b')' | b']' => self.partner((0..at).rev())?,
                _ => at - 1,
            };
        }
        let (start, end) = (self.skip_spaces(at), self.operand_end(right));
        (start < operator && end > right).then_some(start..end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOAD: Wanted = Wanted::Load { subscripts: None };

    /// `$` marks the position.
    fn found(marked: &str, wanted: Wanted, is_rust: bool) -> Option<String> {
        let line = marked.replace('$', "");
        find(&line, marked.find('$').unwrap(), wanted, is_rust).map(|span| line[span].to_owned())
    }

    #[test]
    fn finds_what_clang_points_at() {
        let pointer = |count| Wanted::Load {
            subscripts: Some(count),
        };
        for (line, wanted, expected) in [
            ("x < m->$w; x++", LOAD, "m->w"),
            ("t = $a[i][b[j]] * 2", LOAD, "a[i][b[j]]"),
            ("t = s->tree[n].$len + 1", LOAD, "s->tree[n].len"),
            ("t = m->$rows[i][j];", pointer(0), "m->rows"),
            ("t = $m->rows[i][j];", pointer(1), "m->rows[i]"),
            ("t = $m->rows[i][j];", LOAD, "m->rows[i][j]"),
            ("t = 2 * $*p++;", LOAD, "*p"),
            ("  a[i] $+= b[i];", LOAD, "a[i]"),
            (
                "  m->dst[y * w + x] $= 0;",
                Wanted::Store,
                "m->dst[y * w + x]",
            ),
            ("do *to++ $= *from++;", Wanted::Store, "*to++"),
            ("out[s->pending$++] = c;", Wanted::Store, "s->pending"),
            ("while ($--s->left)", Wanted::Store, "s->left"),
            (
                "for (; i + 1 $< f(a, b) && ok; i++)",
                Wanted::Test,
                "i + 1 < f(a, b)",
            ),
            ("if (p->x $!= q->y) break;", Wanted::Test, "p->x != q->y"),
        ] {
            assert_eq!(
                found(line, wanted, false).as_deref(),
                Some(expected),
                "{line}"
            );
        }
    }

    #[test]
    fn finds_what_rustc_points_at() {
        assert_eq!(
            found("t = grid[i]$[j];", Wanted::Indexed, true).unwrap(),
            "grid[i]"
        );
        assert_eq!(
            found("$self.out[i] = é;", Wanted::Store, true).unwrap(),
            "self.out[i]"
        );
        assert_eq!(
            found("0..$self.rows.len()", LOAD, true).unwrap(),
            "self.rows"
        );
        assert_eq!(
            found("while $i + 1 < n {", Wanted::Test, true).unwrap(),
            "i + 1 < n"
        );
    }

    #[test]
    fn finds_the_operation_that_library_code_was_inlined_for() {
        for (marked, expected) in [
            ("self.to.$push(x * 2)", Some("self.to.push")),
            ("t = grid[i]$[j + 1];", Some("grid[i][j + 1]")),
            ("t = $v[i] + 1;", Some("v[i]")),
            (
                "w ^= $std::hint::black_box(v)",
                Some("std::hint::black_box"),
            ),
            ("let v = $vec![0; n];", Some("vec!")),
            ("for x in $from {", None),
        ] {
            let line = marked.replace('$', "");
            let span = operation(&line, marked.find('$').unwrap());
            assert_eq!(span.map(|span| &line[span]), expected);
        }
    }

    #[test]
    fn macros_calls_and_keywords_name_nothing() {
        for line in [
            "$NEEDBITS(8);",
            "$send_code(s, c);",
            "$for (;;)",
            "$LOAD;",
            "a $) b",
        ] {
            assert_eq!(found(line, LOAD, false), None, "{line}");
        }
    }

    #[test]
    fn any_position_in_a_stale_line_is_safe() {
        let line = "]) é*(a[->.--++ <= \"[\" != (";
        for at in (0..line.len()).filter(|&at| line.is_char_boundary(at)) {
            assert!(operation(line, at).is_none_or(|span| line.get(span).is_some()));
            for (wanted, is_rust) in [LOAD, Wanted::Store, Wanted::Test]
                .iter()
                .flat_map(|&w| [(w, false), (w, true)])
            {
                assert!(
                    find(line, at, wanted, is_rust).is_none_or(|span| line.get(span).is_some())
                );
            }
        }
    }
}
