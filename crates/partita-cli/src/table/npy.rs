//! NumPy's `.npy` files: a matrix in, labels out.

use std::io::Write;

use anyhow::{Context, Result, bail, ensure};
use npyz::half::f16;
use npyz::{DType, Deserialize, NpyFile, Order, TypeChar, WriteOptions, WriterBuilder};

use super::NewColumn;
use super::cell::{Cell, Grid};
use crate::{limits, memory};

const DAMAGED: &str = "the .npy file is damaged or cut short";
const RECORDS: &str = "the array holds records, not plain numbers; save it as CSV or Parquet";

enum Values {
    Single(Vec<f32>),
    Double(Vec<f64>),
    Integer(Vec<i64>),
}

pub struct Array {
    values: Values,
    rows: usize,
    columns: usize,
    /// The steps from one row to the next, and from one column to the next.
    strides: [usize; 2],
}

impl Array {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        // The library would claim whatever length a version 2 header states.
        if let [_, _, _, _, _, _, 2..=255, _, a, b, c, d, ..] = *bytes {
            ensure!(u32::from_le_bytes([a, b, c, d]) < 1 << 16, DAMAGED);
        }
        // It would also take minutes over deeply nested brackets, which plain arrays never have.
        let header = bytes.iter().skip(12).take_while(|&&byte| byte != b'}');
        ensure!(header.filter(|byte| b"([{".contains(byte)).count() <= 3, RECORDS);
        let file = NpyFile::new(bytes).context(DAMAGED)?;
        let (rows, columns) = match *file.shape() {
            [rows] => (rows as usize, 1),
            [rows, columns] => (rows as usize, columns as usize),
            ref shape => bail!("the array has shape {shape:?}; it needs one or two dimensions"),
        };
        limits::check_shape(rows, columns)?;
        let strides = if file.order() == Order::C { [columns, 1] } else { [1, rows] };
        let DType::Plain(kind) = file.dtype() else {
            bail!(RECORDS);
        };
        let size = kind.num_bytes().unwrap_or(0);
        ensure!((rows * columns).saturating_mul(size) <= bytes.len(), DAMAGED);
        let values = match (kind.type_char(), size) {
            (TypeChar::Float, 2) => Values::Single(convert(file, f16::to_f32)?),
            (TypeChar::Float, 4) => Values::Single(convert(file, |value: f32| value)?),
            (TypeChar::Float, 8) => Values::Double(convert(file, |value: f64| value)?),
            (TypeChar::Bool, _) => integers::<bool>(file)?,
            (TypeChar::Int, 1) => integers::<i8>(file)?,
            (TypeChar::Int, 2) => integers::<i16>(file)?,
            (TypeChar::Int, 4) => integers::<i32>(file)?,
            (TypeChar::Int, 8) => integers::<i64>(file)?,
            (TypeChar::Uint, 1) => integers::<u8>(file)?,
            (TypeChar::Uint, 2) => integers::<u16>(file)?,
            (TypeChar::Uint, 4) => integers::<u32>(file)?,
            (TypeChar::Uint, 8) => Values::Double(convert(file, |value: u64| value as f64)?),
            _ => bail!("the array has type {kind}; it needs floats or integers"),
        };
        Ok(Self { values, rows, columns, strides })
    }
}

fn convert<S: Deserialize, T: Copy + Default>(
    file: NpyFile<&[u8]>,
    convert: impl Fn(S) -> T,
) -> Result<Vec<T>> {
    let mut values = memory::zeroed(file.len() as usize)?;
    for (slot, value) in values.iter_mut().zip(file.data::<S>()?) {
        *slot = convert(value.context(DAMAGED)?);
    }
    Ok(values)
}

fn integers<S: Deserialize + Into<i64>>(file: NpyFile<&[u8]>) -> Result<Values> {
    convert(file, S::into).map(Values::Integer)
}

impl Grid for Array {
    fn rows(&self) -> usize {
        self.rows
    }

    fn width(&self, _: usize) -> usize {
        self.columns
    }

    #[inline]
    fn cell(&self, row: usize, column: usize) -> Cell<'_> {
        let at = row * self.strides[0] + column * self.strides[1];
        match &self.values {
            Values::Single(values) => Cell::Single(values[at]),
            Values::Double(values) => Cell::Double(values[at]),
            Values::Integer(values) => Cell::Integer(values[at]),
        }
    }
}

/// Writes labels as int64, with -1 for a row that has none: a vector, or a column for each.
pub fn write(new: &[NewColumn], out: &mut dyn Write) -> Result<()> {
    let rows = new[0].labels.len();
    let shape = [rows as u64, new.len() as u64];
    let shape = if new.len() == 1 { &shape[..1] } else { &shape };
    let mut writer = WriteOptions::new().default_dtype().shape(shape).writer(out).begin_nd()?;
    for row in 0..rows {
        for column in new {
            writer.push(&match column.cell(row) {
                Cell::Integer(name) => name,
                _ => column.labels[row].map_or(-1, i64::from),
            })?;
        }
    }
    Ok(writer.finish()?)
}
