//! A series as DTW sees it: without its missing time points, and as slopes if asked.

use super::Options;
use crate::{Error, Matrix, Result};

pub(super) struct Series<'a> {
    given: Matrix<'a>,
    /// Genes x observed times, where that differs from what was given.
    rewritten: Option<Vec<f64>>,
    /// The given positions of the observed times, if some are missing.
    kept: Option<Vec<usize>>,
}

impl<'a> Series<'a> {
    pub fn new(given: Matrix<'a>, options: &Options) -> Result<Self> {
        // Series of several genes are checked as their time points are prepared.
        if (given.rows() == 1 || options.derivative) && given.first_infinite().is_some() {
            return Err(Error::Infinite);
        }
        let is_observed = |&time: &usize| !given.transposed().values(time).all(f64::is_nan);
        let mut times = 0..given.columns();
        let has_gaps = !times.all(|time| is_observed(&time));
        let kept: Option<Vec<_>> =
            has_gaps.then(|| (0..given.columns()).filter(is_observed).collect());
        let mut series = Self { given, rewritten: None, kept };
        let scattered = given.rows() == 1 && given.contiguous_row(0).is_none();
        if has_gaps || options.derivative || scattered {
            crate::error::ensure_memory(
                16.0 * (given.rows() * series.len()) as f64,
                "use shorter series",
            )?;
            let mut values = Vec::with_capacity(given.rows() * series.len());
            for gene in 0..given.rows() {
                values.extend((0..series.len()).map(|time| given.get(gene, series.position(time))));
                if options.derivative {
                    differentiate(&mut values[gene * series.len()..])?;
                }
            }
            series.rewritten = Some(values);
        }
        Ok(series)
    }

    /// The number of observed time points.
    pub fn len(&self) -> usize {
        self.kept.as_ref().map_or(self.given.columns(), Vec::len)
    }

    /// Where an observed time point stood in the given series.
    pub fn position(&self, time: usize) -> usize {
        self.kept.as_ref().map_or(time, |kept| kept[time])
    }

    pub fn values(&self) -> Matrix<'_> {
        let view = |values| Matrix::new(values, self.given.rows(), self.len());
        self.rewritten.as_deref().map_or(Ok(self.given), view).expect("rewritten at this shape")
    }
}

/// Keogh and Pazzani's slope over the observed points. Each end takes its neighbour's.
fn differentiate(values: &mut [f64]) -> Result<()> {
    let x: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    for (index, value) in values.iter_mut().filter(|value| !value.is_nan()).enumerate() {
        *value = match x.len() {
            1 => 0.0,
            2 => x[1] - x[0],
            length => {
                let i = index.clamp(1, length - 2);
                0.5 * (x[i] - x[i - 1]) + 0.25 * (x[i + 1] - x[i - 1])
            }
        };
        crate::error::ensure!(value.is_finite(), "values are too large to take their slopes");
    }
    Ok(())
}
