//! Imputation by regression: a gap gets its conditional mean given the gene's other points, under
//! a Gaussian over the times that is fitted to the table, gaps filled in, a few times over.

use crate::error::{Result, ensure, ensure_memory};
use crate::parallel::Watch;
use crate::simd::*;
use crate::{Matrix, Runner};

const ROUNDS: usize = 4;
/// Vectors of genes whose products are summed at once.
const PANELS: usize = 8;
/// With few genes the covariance leans on neighbouring times being this alike.
const LIKENESS: f64 = 0.8;
/// A variance, relative to the genes' own, so large that it leaves a gene's level free.
const FREE_LEVEL: f64 = 100.0;

/// Solves in place, by elimination, rows of a positive definite matrix followed by right-hand sides.
fn solve(system: &mut [f64], width: usize, watch: &mut Watch) -> Result<()> {
    for pivot in 0..system.len() / width {
        let (above, rest) = system.split_at_mut(pivot * width);
        let (own, below) = rest.split_at_mut(width);
        let scale = own[pivot].recip();
        own.iter_mut().for_each(|value| *value *= scale);
        for other in above.chunks_exact_mut(width).chain(below.chunks_exact_mut(width)) {
            let factor = other[pivot];
            other.iter_mut().zip(&*own).for_each(|(value, own)| *value -= factor * own);
        }
        watch.spend(system.len() as f64)?;
    }
    Ok(())
}

/// Sums and products over genes, about a fixed origin.
#[derive(Clone)]
struct Moments {
    sums: Vec<f64>,
    products: Vec<f64>,
}

impl Moments {
    /// Adds genes, each given with its origin.
    fn add<'a>(
        &mut self,
        genes: impl Iterator<Item = (&'a [f64], f64)>,
        watch: &mut Watch,
    ) -> Result<()> {
        let times = self.sums.len();
        let (mut genes, mut columns) = (genes.peekable(), vec![[Slot::default(); PANELS]; times]);
        while genes.peek().is_some() {
            columns.fill(Default::default());
            for (index, (row, origin)) in genes.by_ref().take(PANELS * LANES).enumerate() {
                for ((column, sum), value) in columns.iter_mut().zip(&mut self.sums).zip(row) {
                    column[index / LANES].0[index % LANES] = value - origin;
                    *sum += value - origin;
                }
            }
            dispatch!(simd => for (i, later) in columns.iter().enumerate() {
                for (product, earlier) in self.products[i * times..][..=i].iter_mut().zip(&columns) {
                    let mut total = splat(simd, 0.0);
                    for (x, y) in later.iter().zip(earlier) {
                        total = x.load(simd).mul_add(y.load(simd), total);
                    }
                    *product += total.to_array().iter().sum::<f64>();
                }
            });
            watch.spend(5.0 * self.products.len() as f64)?;
        }
        for (i, j) in (0..times).flat_map(|i| (0..i).map(move |j| (i, j))) {
            self.products[j * times + i] = self.products[i * times + j];
        }
        Ok(())
    }

    /// The mean, and each row of the inverse covariance after one of the identity: as it is, and
    /// with the level left free.
    fn gaussian(&self, genes: usize, watch: &mut Watch) -> Result<(Vec<f64>, [Vec<f64>; 2])> {
        let (times, count) = (self.sums.len(), genes as f64);
        let (n, lean) = (times as f64, times as f64 / (times + genes) as f64);
        let level = self.sums.iter().sum::<f64>() / (count * n);
        let mean: Vec<f64> =
            self.sums.iter().map(|sum| (1.0 - lean) * sum / count + lean * level).collect();
        let squares = self.products.iter().step_by(times + 1).sum::<f64>() / (count * n);
        let within_genes = squares - self.products.iter().sum::<f64>() / (count * n * n);
        let size = within_genes.max(1e-10 * squares).max(1e-100);
        let mut systems = [vec![0.0; 2 * times * times], vec![0.0; 2 * times * times]];
        for (system, free) in systems.iter_mut().zip([0.0, FREE_LEVEL]) {
            for (i, row) in system.chunks_exact_mut(2 * times).enumerate() {
                for (j, cell) in row[..times].iter_mut().enumerate() {
                    let shift = mean[i] * self.sums[j] + mean[j] * self.sums[i];
                    let seen = (self.products[i * times + j] - shift) / count + mean[i] * mean[j];
                    *cell = (1.0 - lean) * seen
                        + size * (lean * LIKENESS.powi(i.abs_diff(j) as i32) + free);
                }
                row[times + i] = 1.0;
            }
            solve(system, 2 * times, watch)?;
        }
        Ok((mean, systems))
    }
}

/// Refines `filled`, which starts as a complete, row-major copy of `values` with rough estimates.
///
/// In a table centred by row, a gene's gaps were left out of its mean, so its sum says nothing
/// about them. `unlevelled` marks such genes.
pub fn impute(
    values: Matrix,
    unlevelled: &[bool],
    filled: &mut [f64],
    runner: &Runner,
) -> Result<()> {
    let (genes, times) = (values.rows(), values.columns());
    ensure!(
        times > 0 && filled.len() == genes * times && unlevelled.len() == genes,
        "the shapes differ"
    );
    ensure_memory(64.0 * (times as f64).powi(2), "use another method of imputation")?;
    let average = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    let origin = average(filled);
    let (gappy, complete): (Vec<usize>, Vec<usize>) =
        (0..genes).partition(|&gene| values.values(gene).any(f64::is_nan));
    runner.serial(|watch| {
        let mut fixed = Moments { sums: vec![0.0; times], products: vec![0.0; times * times] };
        fixed.add(complete.iter().map(|gene| (&filled[gene * times..][..times], origin)), watch)?;
        let (mut gaps, mut system, mut residuals) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            let mut moments = fixed.clone();
            let with_origin = |&gene: &usize| {
                let row = &filled[gene * times..][..times];
                (row, origin + if unlevelled[gene] { average(row) } else { 0.0 })
            };
            moments.add(gappy.iter().map(with_origin), watch)?;
            let (mean, inverses) = moments.gaussian(genes, watch)?;
            for &gene in &gappy {
                residuals.clear();
                residuals.extend(
                    values.values(gene).zip(&mean).map(|(value, mean)| origin + mean - value),
                );
                gaps.clear();
                gaps.extend((0..times).filter(|&time| residuals[time].is_nan()));
                gaps.iter().for_each(|&gap| residuals[gap] = 0.0);
                system.clear();
                for &gap in &gaps {
                    let precision =
                        &inverses[usize::from(unlevelled[gene])][(2 * gap + 1) * times..][..times];
                    system.extend(gaps.iter().map(|&other| precision[other]));
                    system.push(
                        precision
                            .iter()
                            .zip(&residuals)
                            .map(|(weight, residual)| weight * residual)
                            .sum(),
                    );
                }
                solve(&mut system, gaps.len() + 1, watch)?;
                for (&gap, equation) in gaps.iter().zip(system.chunks_exact(gaps.len() + 1)) {
                    filled[gene * times + gap] = origin + mean[gap] + equation[gaps.len()];
                }
            }
        }
        Ok(())
    })
}
