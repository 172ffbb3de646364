//! The permutation test for regulation of de Lichtenberg et al. (2005).
//!
//! A gene's score is its variance over time. A null profile takes, at each time point, the
//! centred value of a random gene. Each time point's values are shuffled once, and a batch of
//! draws reads a run of them from a random start: every draw has the exact null distribution,
//! and the loads are vectors where independent picks would be gathers.

use crate::error::{Error, Result, ensure, ensure_memory};
use crate::ladder::{Ladder, sort_key};
use crate::matrix::pieces;
use crate::parallel::Watch;
use crate::random::Stream;
use crate::resample::{self, Batch, Resampled};
use crate::simd::{LANES, Simd, SimdBase, SimdFloat, Slot, dispatch, load, splat, unroll};
use crate::{Matrix, Runner};

/// Draws that share their starts.
const BATCH: usize = 128;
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

    fn threshold(&self) -> u64 {
        sort_key(self.score * (1.0 - TIE_TOLERANCE))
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

/// Adds `draws` null scores to each ladder's histogram. A ladder holds the thresholds of the genes
/// with one number of observed points, and they come in order of that number.
#[inline(always)]
fn draw<S: Simd>(
    simd: S,
    decks: &[Vec<f64>],
    ladders: &[(usize, Ladder)],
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
        if ladders[0].0 < decks.len() {
            stream.shuffle(&mut runs);
        }
        let mut moments = [[[Slot::default(); 2]; 2]; BATCH / (2 * LANES)];
        let (mut used, mut levels) = (0, [0; BATCH]);
        for (&(points, ref ladder), histogram) in ladders.iter().zip(&mut *histograms) {
            let mut scores = [0.0; BATCH];
            let per_point = 1.0 / points as f64;
            for (group, stored) in moments.iter_mut().enumerate() {
                let mut sums = [stored[0][0].load(simd), stored[1][0].load(simd)];
                let mut squares = [stored[0][1].load(simd), stored[1][1].load(simd)];
                for &run in &runs[used..points] {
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
            // Setting the top bit makes the sort key of a number that is not negative.
            for (level, score) in levels.iter_mut().zip(&scores) {
                *level = ladder.climb(score.to_bits() | 1 << 63);
            }
            // Counting apart keeps each look-up from waiting for the address of the last count.
            levels[..batch.len()].iter().for_each(|&level| histogram[level] += 1);
            used = points;
        }
    }
}

/// Null profiles dealt from the decks, counted on the ladders.
struct Deal {
    decks: Vec<Vec<f64>>,
    ladders: Vec<(usize, Ladder)>,
    times: usize,
    seed: u64,
}

impl Resampled for Deal {
    type Tally = Vec<Vec<u64>>;
    const DRAWS_PER_TASK: usize = 64 * BATCH;

    fn empty(&self) -> Self::Tally {
        self.ladders.iter().map(|(_, ladder)| vec![0; ladder.levels() + 1]).collect()
    }

    fn work_per_draw(&self) -> f64 {
        0.2 * self.times as f64 + 3.0 * self.ladders.len() as f64
    }

    fn add(&self, batch: Batch, histograms: &mut Self::Tally, watch: &mut Watch) -> Result<()> {
        // The first streams shuffled the decks.
        let (stream, draws) = (Stream::new(self.seed, self.times + batch.task), batch.draws.len());
        dispatch!(simd => draw(simd, &self.decks, &self.ladders, histograms, draws, stream));
        watch.spend(self.work_per_draw() * draws as f64)
    }
}

/// Tests every row of a genes x times matrix against `draws` null profiles.
pub fn test(values: Matrix, draws: usize, seed: u64, runner: &Runner) -> Result<Regulation> {
    let (rows, times) = (values.rows(), values.columns());
    ensure!(draws > 0, "n_resamples must be at least 1");
    ensure!(times >= 2, "the regulation test needs at least 2 time points, not {times}");
    ensure!(u32::try_from(rows).is_ok(), "the regulation test takes at most {} genes", u32::MAX);
    let threads = runner.threads_for(draws as f64 * times as f64);
    let bytes = 8 * times * rows.max(2 * SHORTEST_DECK) + rows * (140 + 24 * threads);
    ensure_memory(bytes as f64, "test fewer genes or times")?;
    runner.preparing();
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
    let ladders: Vec<_> = thresholds.map(|(points, rungs)| (points, Ladder::new(rungs))).collect();

    let deal = Deal { decks, ladders, times, seed };
    let ladders = &deal.ladders;
    runner.stage(0, 1);
    let parts = resample::tally(&deal, if ladders.is_empty() { 0 } else { draws }, runner)?;

    let mut reaching = deal.empty();
    for (index, counts) in reaching.iter_mut().enumerate() {
        for rungs in (0..counts.len() - 1).rev() {
            counts[rungs] = counts[rungs + 1] + parts.iter().map(|p| p[index][rungs]).sum::<u64>();
        }
    }
    let pvalue = |gene: &Gene| {
        let found = ladders.binary_search_by_key(&gene.points, |ladder| ladder.0);
        found.map_or(f64::NAN, |index| {
            let count = reaching[index][ladders[index].1.climb(gene.threshold())];
            resample::pvalue(count, draws)
        })
    };
    Ok(Regulation {
        statistic: genes.iter().map(|gene| gene.score).collect(),
        pvalue: genes.iter().map(pvalue).collect(),
    })
}
