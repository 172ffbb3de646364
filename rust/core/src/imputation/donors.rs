//! Imputation from similar genes: nearest neighbours, and DTWimpute.

use crate::error::{Result, ensure};
use crate::{Matrix, Runner, dtw};

/// Other genes to borrow from.
#[derive(Debug, Clone, Copy)]
pub struct Donors<'a> {
    /// A complete, rough copy of the matrix.
    pub rough: Matrix<'a>,
    /// The same number of rows for every gene; a negative one is skipped.
    pub rows: &'a [i64],
    /// The weight of each.
    pub weights: &'a [f64],
}

/// Each gap gets the weighted mean of the donors' values: at the same time, or with `warp` at the
/// times that DTW matches to it. A gene without donors gets its rough values.
pub fn from_donors(
    values: Matrix,
    donors: Donors,
    warp: Option<&dtw::Options>,
    out: &mut [f64],
    runner: &Runner,
) -> Result<()> {
    let (genes, times, rough) = (values.rows(), values.columns(), donors.rough);
    let each = donors.rows.len() / genes.max(1);
    ensure!(
        times > 0 && (rough.rows(), rough.columns(), out.len()) == (genes, times, genes * times),
        "the shapes differ"
    );
    ensure!(
        [donors.rows.len(), donors.weights.len()] == [genes * each; 2],
        "every gene needs as many donors"
    );
    ensure!(donors.rows.iter().all(|&row| row < genes as i64), "a donor is not a row");
    let work = (each * times) as f64 * if warp.is_some() { 150.0 } else { 1.0 };
    let tasks = out.chunks_exact_mut(times).enumerate();
    runner.for_each(work * genes as f64, tasks, Vec::new, |sums, (gene, row), watch| {
        sums.clear();
        sums.resize(times, [0.0; 2]);
        for (&donor, &weight) in
            donors.rows[gene * each..][..each].iter().zip(&donors.weights[gene * each..])
        {
            let Ok(donor) = usize::try_from(donor) else { continue };
            let mut add = |[time, source]: [usize; 2]| {
                sums[time] =
                    [sums[time][0] + weight * rough.get(donor, source), sums[time][1] + weight];
            };
            if let Some(options) = warp {
                let (own, other) = (rough.slice(gene..gene + 1), rough.slice(donor..donor + 1));
                dtw::align(own, other, options, &Runner::new(1))?.path.into_iter().for_each(add);
            } else {
                (0..times).for_each(|time| add([time, time]));
            }
        }
        for (time, (cell, &[sum, weight])) in row.iter_mut().zip(&*sums).enumerate() {
            let is_estimated = values.get(gene, time).is_nan() && weight > 0.0;
            *cell = if is_estimated { sum / weight } else { rough.get(gene, time) };
        }
        watch.spend(work)
    })?;
    Ok(())
}
