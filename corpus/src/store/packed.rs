//! Rows that wait in memory for their part to be written, at a few bytes each.

use super::Field;
use std::ops::Range;

const NULL: u8 = 0;
/// The difference from the number above follows.
const NUMBER: u8 = 1;
/// The length of the next piece of `text` follows.
const TEXT: u8 = 2;
const TEXT_ABOVE: u8 = 3;
/// This and the codes after it are small differences.
const NEAR: u8 = 4;

#[derive(Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Packed {
    rows: usize,
    codes: Vec<u8>,
    text: String,
    /// By column, the last number and the last text.
    above: Vec<(i64, Range<usize>)>,
}

impl Packed {
    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&*self.above) + self.codes.capacity() + self.text.capacity()
    }

    pub fn push<'a>(&mut self, row: impl IntoIterator<Item = Field<'a>>) {
        self.rows += 1;
        for (column, field) in row.into_iter().enumerate() {
            if column == self.above.len() {
                self.above.push((0, 0..0));
            }
            let (number_above, text_above) = &mut self.above[column];
            match field {
                Field::Null => self.codes.push(NULL),
                Field::Number(number) => {
                    let step = number.wrapping_sub(std::mem::replace(number_above, number));
                    let folded = ((step << 1) ^ (step >> 63)) as u64;
                    match u8::try_from(folded.saturating_add(NEAR.into())) {
                        Ok(code) => self.codes.push(code),
                        Err(_) => push_long(&mut self.codes, NUMBER, folded),
                    }
                }
                Field::Text(text) if self.text[text_above.clone()] == *text => {
                    self.codes.push(TEXT_ABOVE);
                }
                Field::Text(text) => {
                    *text_above = self.text.len()..self.text.len() + text.len();
                    self.text.push_str(text);
                    push_long(&mut self.codes, TEXT, text.len() as u64);
                }
            }
        }
    }

    pub fn shrink(&mut self) {
        self.codes.shrink_to_fit();
        self.text.shrink_to_fit();
    }

    pub fn each_row(&self, mut each: impl FnMut(&[Field])) {
        let (mut codes, mut unread) = (self.codes.iter().copied(), self.text.as_str());
        let mut above = vec![(0_i64, ""); self.above.len()];
        let mut row = vec![Field::Null; above.len()];
        for _ in 0..self.rows {
            for (field, (number, text)) in row.iter_mut().zip(&mut above) {
                let mut advance = |folded: u64| {
                    *number = number.wrapping_add((folded >> 1) as i64 ^ -((folded & 1) as i64));
                    Field::Number(*number)
                };
                *field = match codes.next().unwrap_or(NULL) {
                    NULL => Field::Null,
                    NUMBER => advance(long(&mut codes)),
                    TEXT => {
                        (*text, unread) = unread.split_at(long(&mut codes) as usize);
                        Field::Text(text)
                    }
                    TEXT_ABOVE => Field::Text(text),
                    near => advance((near - NEAR).into()),
                };
            }
            each(&row);
        }
    }
}

fn push_long(codes: &mut Vec<u8>, code: u8, mut value: u64) {
    codes.push(code);
    while value >= 0x80 {
        codes.push(value as u8 | 0x80);
        value >>= 7;
    }
    codes.push(value as u8);
}

fn long(codes: &mut impl Iterator<Item = u8>) -> u64 {
    let mut value = 0;
    for (shift, byte) in (0..).step_by(7).zip(codes) {
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            break;
        }
    }
    value
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_rows_come_back_as_they_went_in() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut field = || match random.u8(..5) {
            0 => Field::Null,
            1 => Field::Number(random.i64(-130..130)),
            2 => Field::Number([i64::MIN, i64::MAX, 1 << 32][random.usize(..3)]),
            _ => Field::Text(["", "é", "load"][random.usize(..3)]),
        };
        let rows: Vec<[Field; 3]> = (0..2000).map(|_| [field(), field(), field()]).collect();
        let (mut packed, mut expected) = (Packed::default(), rows.iter());
        rows.iter().for_each(|row| packed.push(*row));
        packed.each_row(|row| assert_eq!(row, expected.next().unwrap()));
        assert_eq!(expected.len(), 0);
    }
}
