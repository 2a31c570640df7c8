//! One stored column of a Parquet file, decoded.

use anyhow::{Result, ensure};
use bytes::Bytes;
use chrono::{DateTime, NaiveTime, TimeDelta};
use npyz::half::f16;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::get_typed_column_reader;
use parquet::data_type::{
    BoolType, ByteArray, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType,
    Int32Type, Int64Type, Int96Type,
};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;

use crate::table::Cell;

const BATCH_ROWS: usize = 4096;
const NANOS_PER_SECOND: i64 = 1_000_000_000;

enum Values {
    Bool(Vec<bool>),
    Integer(Vec<i64>),
    Single(Vec<f32>),
    Double(Vec<f64>),
    Bytes(Vec<ByteArray>),
}

/// What stored integers or bytes stand for.
#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Plain,
    Unsigned,
    Decimal { scale: usize },
    Days,
    Instant { per_second: i64, is_utc: bool },
    TimeOfDay { per_second: i64 },
    Uuid,
}

/// Where nulls and lists lie among the values.
#[derive(Default)]
struct Layout {
    /// The places, in order, whose value is a stand-in for null.
    nulls: Vec<usize>,
    /// For lists, the place where each row starts, and where the last one ends.
    starts: Vec<usize>,
}

pub struct Leaf {
    values: Values,
    meaning: Meaning,
    layout: Layout,
}

impl Leaf {
    pub fn read(file: &SerializedFileReader<Bytes>, index: usize, rows: usize) -> Result<Self> {
        use parquet::basic::Type;
        let column = file.metadata().file_metadata().schema_descr().column(index);
        let meaning = meaning(&column);
        let mut layout = Layout::default();
        let mut source = Decoder { file, index, rows, layout: &mut layout };
        let values = match column.physical_type() {
            Type::BOOLEAN => Values::Bool(source.read::<BoolType, _>(|value| value)?),
            Type::INT32 if meaning == Meaning::Unsigned => {
                Values::Integer(source.read::<Int32Type, _>(|value| value.cast_unsigned().into())?)
            }
            Type::INT32 => Values::Integer(source.read::<Int32Type, _>(i64::from)?),
            Type::INT64 => Values::Integer(source.read::<Int64Type, _>(|value| value)?),
            Type::INT96 => Values::Integer(source.read::<Int96Type, _>(|value| value.to_micros())?),
            Type::FLOAT => Values::Single(source.read::<FloatType, _>(|value| value)?),
            Type::DOUBLE => Values::Double(source.read::<DoubleType, _>(|value| value)?),
            Type::BYTE_ARRAY => Values::Bytes(source.read::<ByteArrayType, _>(|value| value)?),
            _ if column.logical_type_ref() == Some(&LogicalType::Float16) => {
                Values::Single(source.read::<FixedLenByteArrayType, _>(|value| {
                    value.data().try_into().map_or(f32::NAN, |bits| f16::from_le_bytes(bits).into())
                })?)
            }
            _ => Values::Bytes(source.read::<FixedLenByteArrayType, _>(Into::into)?),
        };
        Ok(Self { values, meaning, layout })
    }

    pub fn is_list(&self) -> bool {
        !self.layout.starts.is_empty()
    }

    pub fn holds_floats(&self) -> bool {
        matches!(self.values, Values::Single(_) | Values::Double(_))
    }

    pub fn holds_numbers(&self) -> bool {
        let plain = matches!(self.meaning, Meaning::Plain | Meaning::Unsigned);
        self.holds_floats() || (matches!(self.values, Values::Integer(_)) && plain)
    }

    /// The places of one row's list. A null or empty list has none.
    #[inline]
    pub fn list(&self, row: usize) -> std::ops::Range<usize> {
        let (start, end) = (self.layout.starts[row], self.layout.starts[row + 1]);
        if end == start + 1 && self.is_null(start) { start..start } else { start..end }
    }

    #[inline]
    fn is_null(&self, at: usize) -> bool {
        !self.layout.nulls.is_empty() && self.layout.nulls.binary_search(&at).is_ok()
    }

    #[inline]
    pub fn cell(&self, at: usize) -> Cell<'_> {
        match &self.values {
            _ if self.is_null(at) => Cell::Empty,
            Values::Single(values) => Cell::Single(values[at]),
            Values::Double(values) => Cell::Double(values[at]),
            Values::Bool(values) => Cell::Bool(values[at]),
            Values::Integer(values) => self.meaning.of_integer(values[at]),
            Values::Bytes(values) => self.meaning.of_bytes(values[at].data()),
        }
    }
}

struct Decoder<'a> {
    file: &'a SerializedFileReader<Bytes>,
    index: usize,
    rows: usize,
    layout: &'a mut Layout,
}

impl Decoder<'_> {
    fn read<T: DataType, V: Default>(&mut self, convert: impl Fn(T::T) -> V) -> Result<Vec<V>> {
        let metadata = self.file.metadata();
        let column = metadata.file_metadata().schema_descr().column(self.index);
        let stated =
            metadata.row_groups().iter().map(|group| group.column(self.index).num_values());
        let stated = stated.sum::<i64>() as usize;
        let mut values = Vec::with_capacity(stated);
        let (mut batch, mut depths, mut repeats) = (Vec::new(), Vec::new(), Vec::new());
        for group in 0..metadata.num_row_groups() {
            let reader = self.file.get_row_group(group)?.get_column_reader(self.index)?;
            let mut reader = get_typed_column_reader::<T>(reader);
            while reader
                .read_records(BATCH_ROWS, Some(&mut depths), Some(&mut repeats), &mut batch)?
                .2
                > 0
            {
                let starts = repeats.drain(..).enumerate().filter(|&(_, repeat)| repeat == 0);
                self.layout.starts.extend(starts.map(|(at, _)| values.len() + at));
                let is_full = depths.len() <= batch.len();
                let mut present = batch.drain(..).map(&convert);
                if is_full {
                    values.extend(present);
                } else {
                    for &depth in &depths {
                        let value =
                            if depth == column.max_def_level() { present.next() } else { None };
                        self.layout.nulls.extend(value.is_none().then_some(values.len()));
                        values.push(value.unwrap_or_default());
                    }
                }
                depths.clear();
                ensure!(values.len() <= stated, "a column holds more values than it states");
            }
        }
        let mut rows = values.len();
        if column.max_rep_level() > 0 {
            rows = self.layout.starts.len();
            self.layout.starts.push(values.len());
        }
        ensure!(rows == self.rows, "a column holds {rows} rows, not {}", self.rows);
        Ok(values)
    }
}

fn meaning(column: &ColumnDescriptor) -> Meaning {
    use ConvertedType as Old;
    let per_second = |unit: &TimeUnit| match unit {
        TimeUnit::MILLIS => 1_000,
        TimeUnit::MICROS => 1_000_000,
        TimeUnit::NANOS => NANOS_PER_SECOND,
    };
    match (column.logical_type_ref(), column.converted_type()) {
        (Some(LogicalType::Timestamp(time)), _) => Meaning::Instant {
            per_second: per_second(&time.unit),
            is_utc: time.is_adjusted_to_u_t_c,
        },
        (Some(LogicalType::Time(time)), _) => {
            Meaning::TimeOfDay { per_second: per_second(&time.unit) }
        }
        (Some(LogicalType::Uuid), _) => Meaning::Uuid,
        (_, Old::TIMESTAMP_MILLIS) => Meaning::Instant { per_second: 1_000, is_utc: true },
        (_, Old::TIMESTAMP_MICROS) => Meaning::Instant { per_second: 1_000_000, is_utc: true },
        (_, Old::DATE) => Meaning::Days,
        (_, Old::DECIMAL) => Meaning::Decimal { scale: column.type_scale().clamp(0, 76) as usize },
        (_, Old::UINT_32 | Old::UINT_64) => Meaning::Unsigned,
        _ if column.physical_type() == parquet::basic::Type::INT96 => {
            Meaning::Instant { per_second: 1_000_000, is_utc: false }
        }
        _ => Meaning::Plain,
    }
}

impl Meaning {
    fn of_integer(self, value: i64) -> Cell<'static> {
        let split = |per_second: i64| {
            let nanos = value.rem_euclid(per_second) * (NANOS_PER_SECOND / per_second);
            (value.div_euclid(per_second), nanos as u32)
        };
        let date = |(seconds, nanos)| {
            Some(Cell::Date(DateTime::from_timestamp(seconds, nanos)?.naive_utc()))
        };
        let cell = match self {
            Self::Unsigned if value < 0 => {
                Some(Cell::Text(value.cast_unsigned().to_string().into()))
            }
            Self::Decimal { scale } => Some(decimal(value.into(), scale)),
            Self::Days => date((value.saturating_mul(86_400), 0)),
            Self::Instant { per_second, is_utc: false } => date(split(per_second)),
            // As text, because a spreadsheet's dates have no zone.
            Self::Instant { per_second, is_utc: true } => {
                let (seconds, nanos) = split(per_second);
                DateTime::from_timestamp(seconds, nanos)
                    .map(|time| Cell::Text(format!("{}+00:00", time.naive_utc()).into()))
            }
            Self::TimeOfDay { per_second } => {
                let (seconds, nanos) = split(per_second);
                TimeDelta::new(seconds, nanos)
                    .map(|time| Cell::Text((NaiveTime::MIN + time).to_string().into()))
            }
            _ => None,
        };
        cell.unwrap_or(Cell::Integer(value))
    }

    fn of_bytes(self, bytes: &[u8]) -> Cell<'_> {
        let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
        match self {
            Self::Decimal { scale } => {
                let sign = if bytes.first().is_some_and(|&byte| byte >= 0x80) { -1 } else { 0 };
                decimal(
                    bytes.iter().fold(sign, |value, &byte| value << 8 | i128::from(byte)),
                    scale,
                )
            }
            Self::Uuid if bytes.len() == 16 => Cell::Text(
                [0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex(&bytes[part])).join("-").into(),
            ),
            _ => Cell::Text(str::from_utf8(bytes).map_or_else(|_| hex(bytes).into(), Into::into)),
        }
    }
}

/// As text, which keeps every digit.
fn decimal(value: i128, scale: usize) -> Cell<'static> {
    let mut text = format!("{:0width$}", value.unsigned_abs(), width = scale + 1);
    if scale > 0 {
        text.insert(text.len() - scale, '.');
    }
    Cell::Text(format!("{}{text}", if value < 0 { "-" } else { "" }).into())
}
