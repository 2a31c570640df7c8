//! Writes a table and its new columns as Parquet.

use std::io::Write;
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use parquet::basic::{Compression, LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::column::writer::ColumnCloseResult;
use parquet::data_type::{BoolType, ByteArrayType, DataType, DoubleType, FloatType, Int64Type};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::reader::FileReader;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::{Type, TypePtr};
use polars_arrow_format::ipc::{self, planus::ReadAsRoot};
use rayon::prelude::*;

use crate::table::{Cell, NewColumn, Source, Table};

const GROUP_ROWS: usize = 1 << 18;
const ARROW_SCHEMA: &str = "ARROW:schema";
/// Starts a message in Arrow's format, before its length.
const CONTINUATION: [u8; 4] = [0xff; 4];

/// The narrowest type that holds every cell of a column.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Storage {
    Bool,
    Integer,
    Single,
    Double,
    Timestamp,
    Text,
}

/// A column that is encoded here, rather than copied.
struct Column<'a> {
    name: String,
    storage: Storage,
    cell: Box<dyn Fn(usize) -> Cell<'a> + Send + Sync + 'a>,
}

/// The columns of a Parquet input are copied as they are stored, whatever their types.
pub fn write(table: &Table, new: &[NewColumn], out: &mut (dyn Write + Send)) -> Result<()> {
    let original = if let Source::Parquet(file) = &table.source { Some(file) } else { None };
    let rows = table.rows();
    let composed = 0..if original.is_some() { 0 } else { table.columns() };
    let mut columns: Vec<Column> = (composed.into_par_iter())
        .map(|column| {
            Column::new(&table.names[column], rows, move |row| table.typed_cell(row, column))
        })
        .collect();
    columns
        .extend(new.iter().map(|column| Column::new(&column.name, rows, |row| column.cell(row))));

    let stored = original.map(|file| file.reader.metadata().file_metadata());
    let mut fields = stored.map_or(Vec::new(), |stored| stored.schema().get_fields().to_vec());
    for column in &columns {
        fields.push(column.field()?);
    }
    let pairs = stored.and_then(|stored| stored.key_value_metadata()).into_iter().flatten();
    let pairs = pairs.filter_map(|pair| match pair.key.as_str() {
        ARROW_SCHEMA => Some(KeyValue::new(
            pair.key.clone(),
            extend_arrow_schema(pair.value.as_ref()?, &columns)?,
        )),
        _ => Some(pair.clone()),
    });
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_key_value_metadata(Some(pairs.collect()));
    let schema = Type::group_type_builder("schema").with_fields(fields).build()?;
    let mut writer = SerializedFileWriter::new(out, schema.into(), properties.build().into())?;

    let mut start = 0;
    let mut stored_groups = original.iter().flat_map(|file| file.reader.metadata().row_groups());
    while start < rows {
        let mut group = writer.next_row_group()?;
        let mut length = GROUP_ROWS.min(rows - start);
        if let Some((file, stored)) = original.zip(stored_groups.next()) {
            length = stored.num_rows() as usize;
            for chunk in stored.columns() {
                let copy = ColumnCloseResult {
                    bytes_written: chunk.compressed_size() as u64,
                    rows_written: length as u64,
                    metadata: chunk.clone(),
                    bloom_filter: None,
                    column_index: None,
                    offset_index: None,
                };
                group.append_column(&file.bytes, copy)?;
            }
        }
        for column in &columns {
            let slot = group.next_column()?.expect("the schema has a field for every column");
            column.write(start..start + length, slot)?;
        }
        group.close()?;
        start += length;
    }
    writer.close()?;
    Ok(())
}

impl<'a> Column<'a> {
    fn new(name: &str, rows: usize, cell: impl Fn(usize) -> Cell<'a> + Send + Sync + 'a) -> Self {
        let kinds = (0..rows).filter_map(|row| match cell(row) {
            Cell::Empty => None,
            Cell::Bool(_) => Some(Storage::Bool),
            Cell::Integer(_) => Some(Storage::Integer),
            Cell::Single(_) => Some(Storage::Single),
            Cell::Double(_) => Some(Storage::Double),
            Cell::Date(_) => Some(Storage::Timestamp),
            Cell::Text(_) | Cell::Time(_) => Some(Storage::Text),
        });
        let storage = kinds.reduce(|a, b| match (a, b) {
            _ if a == b => a,
            (Storage::Integer, Storage::Double) | (Storage::Double, Storage::Integer) => {
                Storage::Double
            }
            _ => Storage::Text,
        });
        Self { name: name.into(), storage: storage.unwrap_or(Storage::Text), cell: Box::new(cell) }
    }

    fn field(&self) -> Result<TypePtr> {
        let (physical, logical) = match self.storage {
            Storage::Bool => (Physical::BOOLEAN, None),
            Storage::Integer => (Physical::INT64, None),
            Storage::Single => (Physical::FLOAT, None),
            Storage::Double => (Physical::DOUBLE, None),
            Storage::Timestamp => {
                (Physical::INT64, Some(LogicalType::timestamp(false, TimeUnit::MICROS)))
            }
            Storage::Text => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
        };
        let field = Type::primitive_type_builder(&self.name, physical).with_logical_type(logical);
        Ok(Arc::new(field.with_repetition(Repetition::OPTIONAL).build()?))
    }

    fn write(&self, rows: Range<usize>, mut slot: SerializedColumnWriter) -> Result<()> {
        let number = |cell: Cell| cell.stored_number().unwrap_or(f64::NAN);
        match self.storage {
            Storage::Bool => {
                self.encode::<BoolType>(rows, &mut slot, |cell| cell == Cell::Bool(true))
            }
            Storage::Single => {
                self.encode::<FloatType>(rows, &mut slot, |cell| number(cell) as f32)
            }
            Storage::Double => self.encode::<DoubleType>(rows, &mut slot, number),
            Storage::Text => self.encode::<ByteArrayType>(rows, &mut slot, |cell| {
                cell.to_string().into_bytes().into()
            }),
            Storage::Integer | Storage::Timestamp => {
                self.encode::<Int64Type>(rows, &mut slot, |cell| match cell {
                    Cell::Integer(value) => value,
                    Cell::Date(value) => value.and_utc().timestamp_micros(),
                    _ => unreachable!("the storage was chosen from these cells"),
                })
            }
        }?;
        Ok(slot.close()?)
    }

    fn encode<T: DataType>(
        &self,
        rows: Range<usize>,
        slot: &mut SerializedColumnWriter,
        convert: impl Fn(Cell) -> T::T + Sync,
    ) -> Result<()> {
        let cells = rows.into_par_iter().with_min_len(4096).map(&self.cell);
        let values: Vec<_> =
            cells.map(|cell| (cell != Cell::Empty).then(|| convert(cell))).collect();
        let present: Vec<i16> = values.iter().map(|value| value.is_some().into()).collect();
        let values: Vec<_> = values.into_iter().flatten().collect();
        slot.typed::<T>().write_batch(&values, Some(&present), None)?;
        Ok(())
    }
}

/// Adds the new columns to the schema in which pandas and Polars keep time zones and categories.
fn extend_arrow_schema(encoded: &str, columns: &[Column]) -> Option<String> {
    let bytes = BASE64_STANDARD.decode(encoded).ok()?;
    let body = bytes.strip_prefix(&CONTINUATION)?.get(4..)?;
    let mut message = ipc::Message::try_from(ipc::MessageRef::read_as_root(body).ok()?).ok()?;
    let Some(ipc::MessageHeader::Schema(schema)) = &mut message.header else { return None };
    schema.fields.as_mut()?.extend(columns.iter().map(|column| ipc::Field {
        name: Some(column.name.clone()),
        nullable: true,
        type_: Some(match column.storage {
            Storage::Integer => {
                ipc::Type::Int(Box::new(ipc::Int { bit_width: 64, is_signed: true }))
            }
            _ => ipc::Type::Utf8(Box::default()),
        }),
        children: Some(Vec::new()),
        ..Default::default()
    }));
    let mut body = ipc::planus::Builder::new().finish(message, None).to_vec();
    body.resize(body.len().next_multiple_of(8), 0);
    Some(
        BASE64_STANDARD
            .encode([&CONTINUATION, &(body.len() as u32).to_le_bytes(), &body[..]].concat()),
    )
}
