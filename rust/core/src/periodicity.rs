//! The permutation test for periodicity of de Lichtenberg et al. (2005).
//!
//! A gene's score is the length of its Fourier coefficient at the period, and its null shuffles
//! its own observed values. Genes with the same gaps share their shuffles, which makes the test a
//! matrix product of profiles with shuffled phasors, fused with a count.

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use crate::error::{Error, Result, ensure, ensure_memory};
use crate::matrix::pieces;
use crate::random::Stream;
use crate::simd::*;
use crate::{Matrix, Runner};

/// Shuffles in flight against one panel of genes.
const TRIO: usize = 3;
const SHUFFLES_PER_TASK: usize = 64 * TRIO;
/// A squared score this close to the observed one ties with it. Profiles are scaled to length 1.
const TIE_TOLERANCE: f64 = 1e-11;

/// One value per gene; NaN for a gene with fewer than two observed points.
#[derive(Debug, Clone, PartialEq)]
pub struct Periodicity {
    /// |sum of x(t) exp(2 pi i t / period)| over the centred profile.
    pub statistic: Vec<f64>,
    /// `(b + 1) / (shuffles + 1)`, where `b` shuffles reach the gene's score.
    pub pvalue: Vec<f64>,
    /// The coefficient's phase as a time from 0 to the period; NaN for a flat gene too.
    pub peak_time: Vec<f64>,
}

/// The genes that were observed at the same times.
struct Group {
    genes: Vec<usize>,
    /// Cosine and sine at each of those times.
    phasors: Vec<[f64; 2]>,
    /// Per eight genes: their scaled profiles, then the squared scores to reach.
    panels: Vec<Slot>,
}

impl Group {
    fn new(
        values: Matrix,
        genes: Vec<usize>,
        phasors: Vec<[f64; 2]>,
        period: f64,
        result: &mut Periodicity,
    ) -> Self {
        let n = phasors.len();
        let mut panels = vec![Slot::default(); genes.len().div_ceil(LANES) * (n + 1)];
        for (index, &gene) in genes.iter().enumerate() {
            let observed = values.values(gene).filter(|value| !value.is_nan());
            // Measured from the first value, a flat gene is exactly 0.
            let origin = observed.clone().next().unwrap_or(0.0);
            let mean = observed.clone().map(|value| value - origin).sum::<f64>() / n as f64;
            let centred = observed.map(|value| value - origin - mean);
            let length = centred.clone().fold(0.0, f64::hypot).max(f64::MIN_POSITIVE);
            let panel = &mut panels[index / LANES * (n + 1)..][..n + 1];
            let (mut real, mut imaginary) = (0.0, 0.0);
            for ((value, [cosine, sine]), slot) in centred.zip(&phasors).zip(&mut *panel) {
                let scaled = value / length;
                slot.0[index % LANES] = scaled;
                (real, imaginary) = (real + scaled * cosine, imaginary + scaled * sine);
            }
            let score = f64::hypot(real, imaginary);
            panel[n].0[index % LANES] = score * score - TIE_TOLERANCE;
            result.statistic[gene] = score * length;
            if score > 0.0 {
                result.peak_time[gene] = (f64::atan2(imaginary, real) / TAU + 1.0).fract() * period;
            }
        }
        Self { genes, phasors, panels }
    }

    /// Adds to `counts` how many of the shuffles reach each gene's score.
    #[inline(always)]
    fn count<S: Simd>(&self, simd: S, shuffled: &[[[f64; 2]; TRIO]], counts: &mut [Slot]) {
        let n = self.phasors.len();
        for (panel, count) in self.panels.chunks_exact(n + 1).zip(counts) {
            for trio in shuffled.chunks_exact(n) {
                let mut sums = [[splat(simd, 0.0); 2]; TRIO];
                for (values, phasors) in panel.iter().zip(trio) {
                    let values = values.load(simd);
                    unroll!(shuffle in [0, 1, 2] {
                        unroll!(part in [0, 1] {
                            sums[shuffle][part] = values.mul_add(phasors[shuffle][part], sums[shuffle][part]);
                        });
                    });
                }
                let mut reached = count.load_words(simd);
                unroll!(shuffle in [0, 1, 2] {
                    let [real, imaginary] = sums[shuffle];
                    let reaches = real.mul_add(real, imaginary * imaginary).simd_ge(panel[n].load(simd));
                    reached = tally(reached, reaches);
                });
                count.store_words(reached);
            }
        }
    }
}

/// `count` permutations of `n` positions, three at a time and position by position. The unused
/// places of the last three hold `n`.
fn permutations(n: usize, count: usize, mut stream: Stream) -> Vec<[usize; TRIO]> {
    let mut table = vec![[n; TRIO]; count.div_ceil(TRIO) * n];
    let mut order: Vec<usize> = (0..n).collect();
    for shuffle in 0..count {
        stream.shuffle(&mut order);
        for (row, &position) in table[shuffle / TRIO * n..].iter_mut().zip(&order) {
            row[shuffle % TRIO] = position;
        }
    }
    table
}

/// Tests every row of a genes x times matrix against `shuffles` permutations of its own values.
pub fn test(
    values: Matrix,
    times: &[f64],
    period: f64,
    shuffles: usize,
    seed: u64,
    runner: &Runner,
) -> Result<Periodicity> {
    let (genes, columns) = (values.rows(), values.columns());
    ensure!(shuffles > 0, "n_resamples must be at least 1");
    ensure!(times.len() == columns, "times has {} values for {columns} columns", times.len());
    ensure!(period > 0.0 && period.is_finite(), "period must be above 0, not {period}");
    ensure!(times.iter().all(|time| (time / period).is_finite()), "times must be finite");
    if values.first_infinite().is_some() {
        return Err(Error::Infinite);
    }
    // Each gene may have gaps of its own, and then a panel to itself.
    let per_point = if values.any(f64::is_nan) { 90 } else { 10 };
    let bytes = (genes * per_point + 30 * SHUFFLES_PER_TASK) * (columns + 8);
    ensure_memory(bytes as f64, "test fewer genes at a time")?;
    let missing = vec![f64::NAN; genes];
    let mut result =
        Periodicity { statistic: missing.clone(), pvalue: missing.clone(), peak_time: missing };
    // Ordered by the number of points, so that consecutive groups share their permutations.
    let mut by_pattern: BTreeMap<(usize, Vec<bool>), Vec<usize>> = BTreeMap::new();
    let groups: Vec<Group> = runner.serial(|watch| {
        for gene in 0..genes {
            let observed: Vec<bool> = values.values(gene).map(|value| !value.is_nan()).collect();
            let points = observed.iter().filter(|&&seen| seen).count();
            by_pattern.entry((points, observed)).or_default().push(gene);
            watch.spend(100.0 + columns as f64)?;
        }
        let new_group = |((_, observed), genes): ((usize, Vec<bool>), Vec<usize>)| {
            let angles = times
                .iter()
                .zip(observed)
                .filter(|pair| pair.1)
                .map(|(time, _)| TAU * (time / period).fract());
            let phasors = angles.map(|angle| [angle.cos(), angle.sin()]).collect();
            watch.spend(20.0 * (genes.len() * columns) as f64)?;
            Ok(Group::new(values, genes, phasors, period, &mut result))
        };
        by_pattern.into_iter().filter(|((points, _), _)| *points >= 2).map(new_group).collect()
    })?;

    let work_of =
        |group: &Group| (2 + group.panels.len()) as f64 + 2.0 * group.phasors.len() as f64;
    let work = groups.iter().map(work_of).sum::<f64>() * shuffles as f64;
    let no_counts = |group: &Group| vec![Slot::default(); group.genes.len().div_ceil(LANES)];
    let new_state = || groups.iter().map(no_counts).collect::<Vec<_>>();
    let tasks = pieces(0..shuffles, SHUFFLES_PER_TASK).enumerate();
    let parts = runner.for_each(work, tasks, new_state, |counts, (task, range), watch| {
        let (mut table, mut points, mut shuffled) = (Vec::new(), 0, Vec::new());
        for (group, counts) in groups.iter().zip(counts) {
            if std::mem::replace(&mut points, group.phasors.len()) != points {
                table = permutations(
                    points,
                    range.len(),
                    Stream::new(seed ^ (points as u64) << 32, task),
                );
            }
            // NaN reaches no score, so an unused place counts for nothing.
            let phasor =
                |position: usize| group.phasors.get(position).copied().unwrap_or([f64::NAN; 2]);
            shuffled.clear();
            shuffled.extend(table.iter().map(|positions| positions.map(phasor)));
            dispatch!(simd => group.count(simd, &shuffled, counts));
            watch.spend(work_of(group) * range.len() as f64)?;
        }
        Ok(())
    })?;
    for (position, group) in groups.iter().enumerate() {
        for (index, &gene) in group.genes.iter().enumerate() {
            let counts =
                parts.iter().map(|part| part[position][index / LANES].0[index % LANES].to_bits());
            result.pvalue[gene] = (counts.sum::<u64>() as f64 + 1.0) / (shuffles as f64 + 1.0);
        }
    }
    Ok(result)
}
