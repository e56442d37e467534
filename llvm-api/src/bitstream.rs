//! Reads LLVM's bitstream container, without libLLVM.

pub const MAGIC: &[u8] = b"BC\xC0\xDE";

// What an entry of a block can be, besides a record in one of the block's abbreviations.
pub const END_BLOCK: u64 = 0;
pub const ENTER_BLOCK: u64 = 1;
pub const DEFINE_ABBREVIATION: u64 = 2;
pub const UNABBREVIATED: u64 = 3;

const CHAR6: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

/// A block within another, which has been skipped.
pub struct Block {
    pub id: u64,
    /// The bits that say what each of its entries is.
    pub width: usize,
    pub contents: std::ops::Range<usize>,
}

pub enum Entry {
    Block(Block),
    /// Its code, and then its operands.
    Record(Vec<u64>),
    End,
}

#[derive(Clone, Copy)]
enum Field {
    Literal(u64),
    Fixed(usize),
    Variable(usize),
    Array,
    Character,
}

/// The entries of one block. It knows only the abbreviations that the block itself defines.
pub struct Entries<'a> {
    bytes: &'a [u8],
    /// In bits.
    at: usize,
    width: usize,
    abbreviations: Vec<Vec<Field>>,
}

impl<'a> Entries<'a> {
    pub fn of_file(bytes: &'a [u8]) -> Option<Self> {
        bytes
            .starts_with(MAGIC)
            .then(|| Self::at(bytes, MAGIC.len(), 2))
    }

    pub fn inside(&self, block: &Block) -> Self {
        Self::at(self.bytes, block.contents.start, block.width)
    }

    fn at(bytes: &'a [u8], start: usize, width: usize) -> Self {
        Self {
            bytes,
            at: 8 * start,
            width,
            abbreviations: Vec::new(),
        }
    }

    /// `None` if the file ends or is damaged. A block's contents may lie past the end.
    pub fn entry(&mut self) -> Option<Entry> {
        loop {
            match self.fixed(self.width)? {
                END_BLOCK => return Some(Entry::End),
                ENTER_BLOCK => {
                    let (id, width) = (self.variable(8)?, self.variable(4)?.min(32) as usize);
                    self.at = self.at.next_multiple_of(32);
                    let words = self.fixed(32)? as usize;
                    let contents = self.at / 8..self.at / 8 + 4 * words;
                    self.at = 8 * contents.end;
                    return Some(Entry::Block(Block {
                        id,
                        width,
                        contents,
                    }));
                }
                DEFINE_ABBREVIATION => {
                    let fields = (0..self.variable(5)?)
                        .map(|_| self.field())
                        .collect::<Option<_>>()?;
                    self.abbreviations.push(fields);
                }
                UNABBREVIATED => {
                    return self.record(&[Field::Variable(6), Field::Array, Field::Variable(6)]);
                }
                number => {
                    return self.record(&self.abbreviations.get(number as usize - 4)?.clone());
                }
            }
        }
    }

    fn field(&mut self) -> Option<Field> {
        if self.fixed(1)? == 1 {
            return self.variable(8).map(Field::Literal);
        }
        Some(match self.fixed(3)? {
            1 => Field::Fixed(self.variable(5).filter(|&bits| bits <= 32)? as usize),
            2 => Field::Variable(self.variable(5).filter(|bits| (2..=32).contains(bits))? as usize),
            3 => Field::Array,
            4 => Field::Character,
            _ => return None,
        })
    }

    fn record(&mut self, fields: &[Field]) -> Option<Entry> {
        let (single, element) = match fields {
            [
                single @ ..,
                Field::Array,
                Field::Literal(_) | Field::Fixed(0),
            ] => (single, Some(Field::Array)),
            [single @ .., Field::Array, element] => (single, Some(*element)),
            single => (single, None),
        };
        let mut values: Vec<u64> = single
            .iter()
            .map(|&field| self.value(field))
            .collect::<Option<_>>()?;
        if let Some(element) = element {
            for _ in 0..self.variable(6)? {
                values.push(self.value(element)?);
            }
        }
        Some(Entry::Record(values))
    }

    fn value(&mut self, field: Field) -> Option<u64> {
        match field {
            Field::Literal(value) => Some(value),
            Field::Fixed(width) => self.fixed(width),
            Field::Variable(width) => self.variable(width),
            Field::Character => Some(CHAR6[self.fixed(6)? as usize].into()),
            Field::Array => None,
        }
    }

    fn fixed(&mut self, width: usize) -> Option<u64> {
        (0..width).try_fold(0, |value, bit| {
            let set = self.bytes.get(self.at / 8)? >> (self.at % 8) & 1;
            self.at += 1;
            Some(value | u64::from(set) << bit)
        })
    }

    fn variable(&mut self, width: usize) -> Option<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(width - 1) {
            value |= self.fixed(width - 1)? << shift;
            if self.fixed(1)? == 0 {
                return Some(value);
            }
        }
        None
    }
}
