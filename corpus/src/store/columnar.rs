//! Rows to and from the bytes of a Parquet file.

use super::{Column, Field, Type};
use bytes::Bytes;
use parquet::basic::{Compression, ConvertedType, Encoding, Repetition, Type as Physical};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::column::writer::ColumnWriter;
use parquet::data_type::{ByteArray, DataType};
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type as Schema;
use std::sync::Arc;

const GROUP_ROWS: usize = 1 << 16;

/// One column of a row group. A null has a level and no value.
#[derive(Default)]
struct Values {
    levels: Vec<i16>,
    /// For text, where each value ends in `text`.
    numbers: Vec<i64>,
    text: String,
}

pub(super) struct Encoder {
    file: SerializedFileWriter<Vec<u8>>,
    group: Vec<Values>,
    rows: usize,
    /// The first failure, which [`Self::finish`] reports.
    outcome: Result<()>,
}

impl Encoder {
    pub fn new(columns: &[Column]) -> Result<Self> {
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_offset_index_disabled(true);
        for column in columns.iter().filter(|each| each.holds == Type::Number) {
            // Ids ascend in small steps.
            properties = properties
                .set_column_dictionary_enabled(column.name.as_str().into(), false)
                .set_column_encoding(column.name.as_str().into(), Encoding::DELTA_BINARY_PACKED);
        }
        Ok(Self {
            file: SerializedFileWriter::new(
                Vec::new(),
                Arc::new(schema(columns)?),
                Arc::new(properties.build()),
            )?,
            group: columns.iter().map(|_| Values::default()).collect(),
            rows: 0,
            outcome: Ok(()),
        })
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Adds a row, given in two pieces.
    pub fn push(&mut self, start: &[Field], rest: &[Field]) {
        for (values, field) in self.group.iter_mut().zip(start.iter().chain(rest)) {
            values.levels.push((!matches!(field, Field::Null)).into());
            match *field {
                Field::Null => {}
                Field::Number(number) => values.numbers.push(number),
                Field::Text(text) => {
                    values.text.push_str(text);
                    values.numbers.push(values.text.len() as i64);
                }
            }
        }
        self.rows += 1;
        if self.rows.is_multiple_of(GROUP_ROWS) && self.outcome.is_ok() {
            self.outcome = self.write_group();
        }
    }

    pub fn finish(mut self) -> Result<Vec<u8>> {
        std::mem::replace(&mut self.outcome, Ok(()))?;
        if !self.rows.is_multiple_of(GROUP_ROWS) {
            self.write_group()?;
        }
        self.file.into_inner()
    }

    fn write_group(&mut self) -> Result<()> {
        let mut group = self.file.next_row_group()?;
        for values in &mut self.group {
            let Some(mut column) = group.next_column()? else {
                break;
            };
            let (levels, numbers) = (Some(&*values.levels), values.numbers.iter());
            match column.untyped() {
                ColumnWriter::Int64ColumnWriter(writer) => {
                    writer.write_batch(&values.numbers, levels, None)
                }
                ColumnWriter::BoolColumnWriter(writer) => {
                    writer.write_batch(&Vec::from_iter(numbers.map(|&n| n != 0)), levels, None)
                }
                ColumnWriter::DoubleColumnWriter(writer) => {
                    let floats = numbers.map(|&bits| f64::from_bits(bits as u64));
                    writer.write_batch(&Vec::from_iter(floats), levels, None)
                }
                ColumnWriter::ByteArrayColumnWriter(writer) => {
                    let (text, mut start) = (Bytes::from(std::mem::take(&mut values.text)), 0);
                    let texts = numbers.map(|&end| {
                        let start = std::mem::replace(&mut start, end as usize);
                        ByteArray::from(text.slice(start..end as usize))
                    });
                    writer.write_batch(&Vec::from_iter(texts), levels, None)
                }
                _ => unreachable!("`schema` gives no other type"),
            }?;
            column.close()?;
            values.levels.clear();
            values.numbers.clear();
        }
        group.close().map(drop)
    }
}

fn physical(holds: Type) -> (Physical, ConvertedType) {
    match holds {
        Type::Number => (Physical::INT64, ConvertedType::NONE),
        Type::Unsigned => (Physical::INT64, ConvertedType::UINT_64),
        Type::Float => (Physical::DOUBLE, ConvertedType::NONE),
        Type::Flag => (Physical::BOOLEAN, ConvertedType::NONE),
        Type::Text => (Physical::BYTE_ARRAY, ConvertedType::UTF8),
    }
}

fn schema(columns: &[Column]) -> Result<Schema> {
    let field = |column: &Column| {
        let (physical, converted) = physical(column.holds);
        let repetition = match column.nullable {
            true => Repetition::OPTIONAL,
            false => Repetition::REQUIRED,
        };
        Schema::primitive_type_builder(&column.name, physical)
            .with_converted_type(converted)
            .with_repetition(repetition)
            .build()
            .map(Arc::new)
    };
    Schema::group_type_builder("row")
        .with_fields(columns.iter().map(field).collect::<Result<_>>()?)
        .build()
}

/// Hands `each` every row of a file that must have these columns.
pub(super) fn read(
    bytes: Vec<u8>,
    columns: &[Column],
    each: &mut dyn FnMut(&[Field]),
) -> Result<()> {
    let file = SerializedFileReader::new(Bytes::from(bytes))?;
    let found = file.metadata().file_metadata().schema_descr().columns();
    let found = (found.iter()).map(|each| (each.name(), each.physical_type()));
    if !found.eq((columns.iter()).map(|each| (&*each.name, physical(each.holds).0))) {
        return Err(misshapen());
    }
    for index in 0..file.num_row_groups() {
        let group = file.get_row_group(index)?;
        let rows = group.metadata().num_rows() as usize;
        let decoded =
            (0..columns.len()).map(|column| decode(group.get_column_reader(column)?, rows));
        let decoded: Vec<Values> = decoded.collect::<Result<_>>()?;
        let mut cursors = vec![(0, 0); columns.len()];
        let mut row = vec![Field::Null; columns.len()];
        for number in 0..rows {
            for (column, values) in decoded.iter().enumerate() {
                let (taken, start) = &mut cursors[column];
                if values.levels.get(number) == Some(&0) {
                    row[column] = Field::Null;
                    continue;
                }
                let value = *values.numbers.get(*taken).ok_or_else(misshapen)?;
                *taken += 1;
                row[column] = match columns[column].holds {
                    Type::Text => {
                        let end = value as usize;
                        Field::Text(&values.text[std::mem::replace(start, end)..end])
                    }
                    _ => Field::Number(value),
                };
            }
            each(&row);
        }
    }
    Ok(())
}

fn misshapen() -> ParquetError {
    ParquetError::General("its columns are not those of its table".into())
}

fn decode(reader: ColumnReader, rows: usize) -> Result<Values> {
    fn all<T: DataType>(
        mut reader: ColumnReaderImpl<T>,
        rows: usize,
        levels: &mut Vec<i16>,
    ) -> Result<std::vec::IntoIter<T::T>> {
        let mut values = Vec::new();
        reader.read_records(rows, Some(levels), None, &mut values)?;
        Ok(values.into_iter())
    }
    let mut values = Values::default();
    let levels = &mut values.levels;
    values.numbers = match reader {
        ColumnReader::Int64ColumnReader(reader) => all(reader, rows, levels)?.collect(),
        ColumnReader::BoolColumnReader(reader) => {
            all(reader, rows, levels)?.map(i64::from).collect()
        }
        ColumnReader::DoubleColumnReader(reader) => (all(reader, rows, levels)?)
            .map(|float| float.to_bits() as i64)
            .collect(),
        ColumnReader::ByteArrayColumnReader(reader) => (all(reader, rows, levels)?)
            .map(|text| {
                values.text.push_str(text.as_utf8()?);
                Ok(values.text.len() as i64)
            })
            .collect::<Result<_>>()?,
        _ => return Err(misshapen()),
    };
    Ok(values)
}
