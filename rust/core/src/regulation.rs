//! The permutation test for regulation of de Lichtenberg et al. (2005).
//!
//! A gene's score is its variance over time. A null profile takes, at each time point, the
//! centred value of a random gene. Each time point's values are shuffled once, and a batch of
//! draws reads a run of them from a random start: every draw has the exact null distribution,
//! and the loads are vectors where independent picks would be gathers.

use crate::error::{Error, Result, ensure};
use crate::matrix::pieces;
use crate::random::Stream;
use crate::simd::{LANES, Simd, SimdBase, SimdFloat, Slot, dispatch, load, splat, unroll};
use crate::{Matrix, Runner};

/// Draws that share their starts.
const BATCH: usize = 128;
const DRAWS_PER_TASK: usize = 64 * BATCH;
/// Few genes are shuffled repeatedly up to this length, so that a batch does not repeat itself.
const SHORTEST_DECK: usize = 8 * BATCH;
/// A null score this close below an observed one ties with it, and so counts against it.
const TIE_TOLERANCE: f64 = 1e-12;

/// One value per gene; NaN for a gene with fewer than two observed points.
#[derive(Debug, Clone, PartialEq)]
pub struct Regulation {
    /// The population variance of the observed points.
    pub statistic: Vec<f64>,
    /// `(b + 1) / (draws + 1)`, where `b` null scores reach the gene's.
    pub pvalue: Vec<f64>,
}

#[derive(Clone, Copy)]
struct Gene {
    points: usize,
    mean: f64,
    score: f64,
    /// Restores the variance that centring removes; a null profile is centred a second time.
    inflation: f64,
}

impl Gene {
    fn new(values: impl Iterator<Item = f64> + Clone) -> Result<Self> {
        let observed = values.filter(|value| !value.is_nan());
        // Measured from the first value, a flat gene's mean is exact and its score 0.
        let origin = observed.clone().next().unwrap_or(0.0);
        let (points, offset) =
            observed.clone().fold((0, 0.0), |(n, sum), value| (n + 1, sum + (value - origin)));
        let (count, mean) = (points as f64, origin + offset / points as f64);
        let score = observed.clone().map(|value| (value - mean).powi(2)).sum::<f64>() / count;
        if points > 0 && !score.is_finite() {
            ensure!(observed.clone().any(f64::is_infinite), "values are too large to square");
            return Err(Error::Infinite);
        }
        let score = if points < 2 { f64::NAN } else { score };
        Ok(Self { points, mean, score, inflation: (count / (count - 1.0)).sqrt() })
    }

    fn threshold(&self) -> f64 {
        self.score * (1.0 - TIE_TOLERANCE)
    }
}

/// One time point's centred values, shuffled, with the first `BATCH` repeated at the end.
fn deck(values: Matrix, column: usize, genes: &[Gene], mut stream: Stream) -> Vec<f64> {
    let centred = genes.iter().enumerate().filter(|(_, gene)| gene.points >= 2);
    let centred = centred.map(|(row, gene)| (values.get(row, column) - gene.mean) * gene.inflation);
    let cards: Vec<f64> = centred.filter(|value| !value.is_nan()).collect();
    if cards.is_empty() {
        return cards;
    }
    let mut deck = cards.repeat(SHORTEST_DECK.div_ceil(cards.len()));
    stream.shuffle(&mut deck);
    deck.extend_from_within(..BATCH);
    deck
}

/// The distinct thresholds of the genes with one number of observed points, indexed for search.
struct Ladder {
    points: usize,
    /// Ascending, with two infinite rungs on top.
    rungs: Vec<f64>,
    /// How many rungs lie in earlier cells. Cells are equal ranges of a float's bits.
    below_cell: Vec<u32>,
    lowest: u64,
    shift: u32,
}

impl Ladder {
    fn new(points: usize, mut rungs: Vec<f64>) -> Self {
        rungs.sort_unstable_by_key(|rung| rung.to_bits());
        rungs.dedup();
        let lowest = rungs.iter().find(|&&rung| rung > 0.0).map_or(0, |rung| rung.to_bits());
        let span = rungs[rungs.len() - 1].to_bits() - lowest;
        let shift = (span / (8 * rungs.len() as u64)).checked_ilog2().map_or(0, |bits| bits + 1);
        let mut below_cell = vec![0; (span >> shift) as usize + 2];
        for rung in &rungs {
            below_cell[(rung.to_bits().saturating_sub(lowest) >> shift) as usize + 1] += 1;
        }
        for cell in 1..below_cell.len() {
            below_cell[cell] += below_cell[cell - 1];
        }
        rungs.extend([f64::INFINITY; 2]);
        Self { points, rungs, below_cell, lowest, shift }
    }

    /// How many rungs a finite, non-negative score reaches.
    #[inline(always)]
    fn climb(&self, score: f64) -> usize {
        let cell = (score.to_bits().saturating_sub(self.lowest) >> self.shift) as usize;
        let cell = cell.min(self.below_cell.len() - 2);
        let first = self.below_cell[cell] as usize;
        let next = &self.rungs[first..first + 2];
        // Most cells hold under two rungs, which this settles without a hard-to-predict branch.
        if next[1] > score {
            return first + usize::from(next[0] <= score);
        }
        let rest = &self.rungs[first..self.below_cell[cell + 1] as usize];
        first + rest.partition_point(|&rung| rung <= score)
    }
}

/// Adds `draws` null scores to each ladder's histogram. Ladders are in order of points.
#[inline(always)]
fn draw<S: Simd>(
    simd: S,
    decks: &[Vec<f64>],
    ladders: &[Ladder],
    histograms: &mut [Vec<u64>],
    draws: usize,
    mut stream: Stream,
) {
    let mut runs: Vec<&[f64; BATCH]> = Vec::with_capacity(decks.len());
    for batch in pieces(0..draws, BATCH) {
        runs.clear();
        runs.extend(
            decks
                .iter()
                .filter_map(|deck| deck[stream.below(deck.len() - BATCH)..].first_chunk::<BATCH>()),
        );
        // A gene with gaps meets a null of as many time points, chosen at random.
        if ladders[0].points < decks.len() {
            stream.shuffle(&mut runs);
        }
        let mut moments = [[[Slot::default(); 2]; 2]; BATCH / (2 * LANES)];
        let mut used = 0;
        for (ladder, histogram) in ladders.iter().zip(&mut *histograms) {
            let mut scores = [0.0; BATCH];
            let per_point = 1.0 / ladder.points as f64;
            for (group, stored) in moments.iter_mut().enumerate() {
                let mut sums = [stored[0][0].load(simd), stored[1][0].load(simd)];
                let mut squares = [stored[0][1].load(simd), stored[1][1].load(simd)];
                for &run in &runs[used..ladder.points] {
                    unroll!(half in [0, 1] {
                        let value = load(simd, run, (2 * group + half) * LANES);
                        sums[half] += value;
                        squares[half] = value.mul_add(value, squares[half]);
                    });
                }
                unroll!(half in [0, 1] {
                    stored[half][0].store(sums[half]);
                    stored[half][1].store(squares[half]);
                    let mean = sums[half] * per_point;
                    let score = (squares[half] * per_point - mean * mean).abs();
                    let score = score.min_precise(splat(simd, f64::MAX));
                    score.store_slice(&mut scores[(2 * group + half) * LANES..][..LANES]);
                });
            }
            for &score in &scores[..batch.len()] {
                histogram[ladder.climb(score)] += 1;
            }
            used = ladder.points;
        }
    }
}

/// Tests every row of a genes x times matrix against `draws` null profiles.
pub fn test(values: Matrix, draws: usize, seed: u64, runner: &Runner) -> Result<Regulation> {
    let (rows, times) = (values.rows(), values.columns());
    ensure!(draws > 0, "n_resamples must be at least 1");
    ensure!(times >= 2, "the regulation test needs at least 2 time points, not {times}");
    ensure!(u32::try_from(rows).is_ok(), "the regulation test takes at most {} genes", u32::MAX);
    let setup_work = 4.0 * (rows * times) as f64;
    let genes = runner.map(setup_work, pieces(0..rows, 512), |(), rows, watch| {
        watch.spend(4.0 * (rows.len() * times) as f64)?;
        rows.map(|row| Gene::new(values.values(row))).collect::<Result<Vec<_>>>()
    })?;
    let genes = genes.concat();
    let mut decks = runner.map(setup_work, 0..times, |(), column, watch| {
        watch.spend(4.0 * rows.max(SHORTEST_DECK) as f64)?;
        Ok(deck(values, column, &genes, Stream::new(seed, column)))
    })?;
    decks.retain(|deck| !deck.is_empty());

    let mut thresholds = vec![Vec::new(); times + 1];
    for gene in genes.iter().filter(|gene| gene.points >= 2) {
        thresholds[gene.points].push(gene.threshold());
    }
    let thresholds = thresholds.into_iter().enumerate().filter(|(_, rungs)| !rungs.is_empty());
    let ladders: Vec<_> = thresholds.map(|(points, rungs)| Ladder::new(points, rungs)).collect();

    let draw_work = 0.2 * times as f64 + 3.0 * ladders.len() as f64;
    let tasks = pieces(0..if ladders.is_empty() { 0 } else { draws }, DRAWS_PER_TASK).enumerate();
    let empty = || ladders.iter().map(|ladder| vec![0; ladder.rungs.len()]).collect::<Vec<_>>();
    let work = draw_work * draws as f64;
    let parts = runner.for_each(work, tasks, empty, |histograms, (task, range), watch| {
        let stream = Stream::new(seed, times + task);
        dispatch!(simd => draw(simd, &decks, &ladders, histograms, range.len(), stream));
        watch.spend(draw_work * range.len() as f64)
    })?;

    let mut reaching = empty();
    for (index, counts) in reaching.iter_mut().enumerate() {
        for rungs in (0..counts.len() - 1).rev() {
            counts[rungs] = counts[rungs + 1] + parts.iter().map(|p| p[index][rungs]).sum::<u64>();
        }
    }
    let pvalue = |gene: &Gene| {
        let found = ladders.binary_search_by_key(&gene.points, |ladder| ladder.points);
        found.map_or(f64::NAN, |index| {
            let count = reaching[index][ladders[index].climb(gene.threshold())];
            (count as f64 + 1.0) / (draws as f64 + 1.0)
        })
    };
    Ok(Regulation {
        statistic: genes.iter().map(|gene| gene.score).collect(),
        pvalue: genes.iter().map(pvalue).collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn climbing_equals_counting() {
        let mut stream = Stream::new(1, 0);
        let mut score = || (stream.below(40) as f64).powi(stream.below(5) as i32);
        for size in 1..60 {
            let ladder = Ladder::new(2, (0..size).map(|_| score()).collect());
            for probe in (0..200).map(|_| score()).chain([0.0, 0.5, f64::MAX]) {
                let expected = ladder.rungs.iter().filter(|&&rung| rung <= probe).count();
                assert_eq!(ladder.climb(probe), expected);
            }
        }
    }
}
