//! A borrowed, strided view of floats.

use std::ops::Range;

use crate::error::{Result, ensure};

/// A read-only matrix over a slice, in row-major or column-major order.
#[derive(Debug, Clone, Copy)]
pub struct Matrix<'a, T = f64> {
    data: &'a [T],
    rows: usize,
    columns: usize,
    row_stride: usize,
    column_stride: usize,
}

impl<'a, T: Copy + Into<f64>> Matrix<'a, T> {
    /// Views `data` as `rows` consecutive rows. For column-major data, see [`Self::transposed`].
    pub fn new(data: &'a [T], rows: usize, columns: usize) -> Result<Self> {
        ensure!(
            rows.checked_mul(columns) == Some(data.len()),
            "{} values do not fill {rows} rows of {columns}",
            data.len()
        );
        Ok(Self { data, rows, columns, row_stride: columns, column_stride: 1 })
    }

    /// Views one series as a matrix of one row.
    pub fn row(data: &'a [T]) -> Self {
        Self { data, rows: 1, columns: data.len(), row_stride: data.len(), column_stride: 1 }
    }

    /// The same values with rows and columns exchanged.
    pub fn transposed(self) -> Self {
        Self {
            data: self.data,
            rows: self.columns,
            columns: self.rows,
            row_stride: self.column_stride,
            column_stride: self.row_stride,
        }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// One value. Panics outside the matrix.
    #[inline(always)]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        self.data[row * self.row_stride + column * self.column_stride].into()
    }

    /// The values of one row.
    #[inline(always)]
    pub fn values(self, row: usize) -> impl ExactSizeIterator<Item = f64> + Clone + 'a {
        (0..self.columns).map(move |column| self.get(row, column))
    }

    /// Whether any value passes the test. It scans in memory order, many values at a time.
    #[inline]
    pub(crate) fn any(&self, test: impl Fn(f64) -> bool) -> bool {
        let scan = |values: &[T]| {
            values
                .chunks(256)
                .any(|chunk| chunk.iter().fold(false, |any, &value| any | test(value.into())))
        };
        let by_rows = if self.column_stride == 1 { *self } else { self.transposed() };
        if by_rows.rows * by_rows.columns == 0 || by_rows.row_stride == by_rows.columns {
            return scan(&self.data[..self.rows * self.columns]);
        }
        (0..by_rows.rows).any(|row| by_rows.contiguous_row(row).is_some_and(scan))
    }

    /// The row and column of the first infinity, if there is one.
    pub fn first_infinite(&self) -> Option<(usize, usize)> {
        if !self.any(f64::is_infinite) {
            return None;
        }
        (0..self.rows).find_map(|row| Some((row, self.values(row).position(f64::is_infinite)?)))
    }

    /// A view of consecutive rows.
    pub fn slice(self, rows: Range<usize>) -> Self {
        let data = self.data.get(rows.start * self.row_stride..).unwrap_or_default();
        Self { data, rows: rows.len(), ..self }
    }

    /// All values as a slice, if they lie row after row.
    pub(crate) fn row_major(&self) -> Option<&'a [T]> {
        let is_packed = self.column_stride == 1 && self.row_stride == self.columns;
        self.data.get(..self.rows * self.columns).filter(|_| is_packed)
    }

    /// One row as a slice, if its values are adjacent in memory.
    #[inline(always)]
    pub(crate) fn contiguous_row(&self, row: usize) -> Option<&'a [T]> {
        let start = row * self.row_stride;
        (self.column_stride == 1).then(|| &self.data[start..start + self.columns])
    }

    /// `N` values down a column from `row` on, if they are adjacent in memory. Those past the
    /// last row are whatever follows it.
    #[inline(always)]
    pub(crate) fn run_down<const N: usize>(&self, row: usize, column: usize) -> Option<&[T; N]> {
        let rest = self.data.get(row + column * self.column_stride..)?;
        rest.first_chunk().filter(|_| self.row_stride == 1)
    }
}

/// Cuts `range` into consecutive pieces of `size`, the last one shorter.
pub(crate) fn pieces(
    range: Range<usize>,
    size: usize,
) -> impl ExactSizeIterator<Item = Range<usize>> + Clone {
    let end = range.end;
    range.step_by(size).map(move |start| start..end.min(start + size))
}
