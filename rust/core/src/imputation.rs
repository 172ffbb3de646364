//! The per-gene loops of imputation. Each fills the NaN cells of a genes x times matrix.

use crate::error::{Result, ensure};
use crate::matrix::pieces;
use crate::parallel::Watch;
use crate::{Matrix, Runner, dtw};

const GENES_PER_TASK: usize = 64;

/// Copies `values` to `out`, and lets `fill` mend each row that has gaps.
fn fill_rows<Scratch: Default + Send>(
    values: Matrix,
    out: &mut [f64],
    work_per_gene: f64,
    runner: &Runner,
    fill: impl Fn(&mut Scratch, usize, &mut [f64], &mut Watch) -> Result<()> + Sync,
) -> Result<()> {
    let (genes, times) = (values.rows(), values.columns());
    ensure!(times > 0 && out.len() == genes * times, "out must hold {genes} x {times} values");
    let tasks = pieces(0..genes, GENES_PER_TASK).zip(out.chunks_mut(GENES_PER_TASK * times));
    runner.for_each(
        work_per_gene * genes as f64,
        tasks,
        Scratch::default,
        |scratch, (genes, rows), watch| {
            for (gene, row) in genes.zip(rows.chunks_exact_mut(times)) {
                row.iter_mut().zip(values.values(gene)).for_each(|(cell, value)| *cell = value);
                if row.iter().any(|value| value.is_nan()) {
                    fill(scratch, gene, row, watch)?;
                }
                watch.spend(work_per_gene)?;
            }
            Ok(())
        },
    )?;
    Ok(())
}

/// Regression on a gene's observed points: each gap gets its conditional mean under a Gaussian
/// with this mean and inverse covariance over the times.
pub fn by_regression(
    values: Matrix,
    mean: &[f64],
    precision: Matrix,
    out: &mut [f64],
    runner: &Runner,
) -> Result<()> {
    let times = values.columns();
    ensure!(
        [mean.len(), precision.rows(), precision.columns()] == [times; 3],
        "the Gaussian must have {times} dimensions"
    );
    fill_rows(
        values,
        out,
        10.0 * times as f64,
        runner,
        |(gaps, system): &mut (Vec<_>, Vec<_>), _, row, watch| {
            gaps.clear();
            gaps.extend((0..times).filter(|&time| row[time].is_nan()));
            // Each gap's equation, with its right-hand side last.
            let width = gaps.len() + 1;
            system.clear();
            for &gap in &*gaps {
                system.extend(gaps.iter().map(|&other| precision.get(gap, other)));
                let pulls =
                    (0..times).map(|time| precision.get(gap, time) * (mean[time] - row[time]));
                system.push(pulls.filter(|pull| !pull.is_nan()).sum::<f64>());
            }
            // The matrix is positive definite, so elimination needs no pivoting.
            for pivot in 0..gaps.len() {
                for other in (0..gaps.len()).filter(|&other| other != pivot) {
                    let factor = system[other * width + pivot] / system[pivot * width + pivot];
                    for column in pivot..width {
                        system[other * width + column] -= factor * system[pivot * width + column];
                    }
                }
                watch.spend((width * width) as f64)?;
            }
            for (index, (&gap, equation)) in gaps.iter().zip(system.chunks_exact(width)).enumerate()
            {
                row[gap] = mean[gap] + equation[width - 1] / equation[index];
            }
            Ok(())
        },
    )
}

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
    ensure!((rough.rows(), rough.columns()) == (genes, times), "the rough copy has another shape");
    ensure!(
        donors.rows.len() == genes * each && donors.weights.len() == genes * each,
        "every gene needs as many donors"
    );
    ensure!(donors.rows.iter().all(|&row| row < genes as i64), "a donor is not a row");
    let work = (each * times) as f64 * if warp.is_some() { 150.0 } else { 1.0 };
    fill_rows(values, out, work, runner, |sums: &mut Vec<[f64; 2]>, gene, row, _| {
        sums.clear();
        sums.resize(times, [0.0; 2]);
        for (&donor, &weight) in
            donors.rows[gene * each..][..each].iter().zip(&donors.weights[gene * each..])
        {
            let Ok(donor) = usize::try_from(donor) else { continue };
            let mut add = |time: usize, source: usize| {
                sums[time] =
                    [sums[time][0] + weight * rough.get(donor, source), sums[time][1] + weight];
            };
            match warp {
                None => (0..times).for_each(|time| add(time, time)),
                Some(options) => {
                    let pair = [rough.slice(gene..gene + 1), rough.slice(donor..donor + 1)];
                    let alignments = dtw::align_all(&pair, options, &Runner::new(1))?;
                    alignments[0].path.iter().for_each(|&[time, source]| add(time, source));
                }
            }
        }
        for (time, cell) in row.iter_mut().enumerate().filter(|(_, cell)| cell.is_nan()) {
            let [sum, weight] = sums[time];
            *cell = if weight > 0.0 { sum / weight } else { rough.get(gene, time) };
        }
        Ok(())
    })
}
