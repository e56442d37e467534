//! The cells of one relation. They are sent as one run of bytes, which is far quicker than one by one.

use serde::de::{self, Deserialize, Deserializer, Visitor};
use serde::{Serialize, Serializer};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Cells(pub Vec<i64>);

/// The bytes in a cell, and then the cells.
impl Serialize for Cells {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        fn packed<const N: usize>(cells: &[i64]) -> Vec<u8> {
            let mut bytes = vec![N as u8; 1 + N * cells.len()];
            for (place, cell) in bytes[1..].as_chunks_mut::<N>().0.iter_mut().zip(cells) {
                place.copy_from_slice(&cell.to_le_bytes()[..N]);
            }
            bytes
        }
        let magnitudes = self.0.iter().fold(0, |all, cell| all | (cell ^ cell >> 63));
        serializer.serialize_bytes(&match magnitudes {
            ..0x8000 => packed::<2>(&self.0),
            0x8000..0x8000_0000 => packed::<4>(&self.0),
            _ => packed::<8>(&self.0),
        })
    }
}

impl<'de> Deserialize<'de> for Cells {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(Unpacker)
    }
}

struct Unpacker;

impl Visitor<'_> for Unpacker {
    type Value = Cells;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("packed cells")
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Cells, E> {
        fn unpacked<const N: usize>(bytes: &[u8], read: impl Fn([u8; N]) -> i64) -> Cells {
            Cells(bytes.as_chunks().0.iter().copied().map(read).collect())
        }
        match bytes {
            [2, cells @ ..] => Ok(unpacked(cells, |cell| i16::from_le_bytes(cell).into())),
            [4, cells @ ..] => Ok(unpacked(cells, |cell| i32::from_le_bytes(cell).into())),
            [8, cells @ ..] => Ok(unpacked(cells, i64::from_le_bytes)),
            _ => Err(E::custom("cells of an unknown width")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_at_the_edge_of_each_width_come_back() {
        for edge in [0, i16::MAX.into(), i32::MAX.into(), i64::MAX - 1] {
            for cell in [edge, edge + 1, -edge - 1, -edge - 2] {
                let cells = Cells(vec![1, cell, -1]);
                let bytes = postcard::to_stdvec(&cells).unwrap();
                assert_eq!(postcard::from_bytes::<Cells>(&bytes).unwrap(), cells);
            }
        }
    }
}
