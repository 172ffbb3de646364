//! Tests every row of a matrix against shuffles of its samples.
//!
//! Rows whose observed samples have the same blocks and labels share their shuffles. That makes the
//! test a matrix product of profiles with shuffled weights, fused with a count.

use std::collections::BTreeMap;

use super::shuffle::Shuffle;
use super::{Batch, Resampled, pvalue, tally};
use crate::error::{Error, Result, ensure, ensure_memory};
use crate::parallel::Watch;
use crate::simd::*;
use crate::{Matrix, Runner};

/// Shuffles in flight against one panel of rows.
const FLIGHT: usize = 6;
const SHUFFLES_PER_TASK: usize = 32 * FLIGHT;
/// A score this close to the observed one ties with it. Profiles are scaled to length 1.
const TIE_TOLERANCE: f64 = 1e-11;
/// Keeps Welch's score finite, and its rounding from breaking ties, where groups do not vary.
const LEAST_VARIANCE: f64 = 1e-13;

/// How a score follows from the products of a profile with the weights.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Form {
    /// The product with the one set of weights.
    Linear,
    /// The sum of the squared products with each set.
    Squares,
    /// t |t|, where the weights are 1 in the first group of this size and 0 in the second.
    Welch(f64, f64),
}

/// Which scores count as extreme.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sides {
    /// Low ones.
    Less,
    /// High ones.
    Greater,
    /// Either.
    Both,
}

/// A statistic for [`test_rows`]. Samples come as `(block, label)`, sorted.
pub(crate) trait RowStatistic: Sync {
    /// Its form, and its sets of weights one after another; `None` if the samples are too few.
    fn weights(&self, samples: &[(usize, usize)]) -> Option<(Form, Vec<f64>)>;

    /// Changes a row's observed values before they are centred.
    fn transform(&self, _values: &mut [f64]) {}

    /// Whether only the samples of blocks that have two count.
    fn is_paired(&self) -> bool {
        false
    }

    /// A scale that rises with the score, on which rows with different gaps compare.
    fn comparable(&self, score: f64, _samples: &[(usize, usize)]) -> f64 {
        score
    }
}

pub(crate) struct Plan<'a> {
    /// Each column's block and label.
    pub samples: &'a [(usize, usize)],
    pub sides: Sides,
    pub shuffles: usize,
    /// Take every arrangement where they are no more than the shuffles, and adjust by max-T.
    pub exact_and_adjusted: bool,
    pub seed: u64,
}

/// One value per row; NaN for one that cannot be tested.
pub(crate) struct Outcome {
    /// On the statistic's comparable scale.
    pub statistic: Vec<f64>,
    pub pvalue: Vec<f64>,
    pub adjusted: Vec<f64>,
    /// The centred profile's products with the first two sets of weights.
    pub products: Vec<[f64; 2]>,
}

/// The rows that have the same samples.
struct Group {
    rows: Vec<usize>,
    samples: Vec<(usize, usize)>,
    shuffle: Shuffle,
    form: Form,
    weights: Vec<f64>,
    /// Whether -score is as likely as score, so that both tails can be counted as one.
    is_symmetric: bool,
    /// Per eight rows: their scaled profiles, then the scores to reach from below and from above.
    panels: Vec<Slot>,
}

#[inline(always)]
fn welch<S: Simd>(sum: Lanes<S>, squares: Lanes<S>, first: f64, second: f64) -> Lanes<S> {
    let (of_first, of_second) = (1.0 / (first * (first - 1.0)), 1.0 / (second * (second - 1.0)));
    let variance = squares.mul_add(of_first - of_second, of_second)
        - sum * sum * (of_first / first + of_second / second);
    let difference = sum * (1.0 / first + 1.0 / second);
    difference * difference.abs() / greater(splat(sum.simd, LEAST_VARIANCE), variance)
}

#[inline(always)]
fn products<S: Simd, const SQUARED: bool>(
    simd: S,
    profile: &[Slot],
    weights: &[[f64; FLIGHT]],
) -> [Lanes<S>; FLIGHT] {
    let mut sums = [splat(simd, 0.0); FLIGHT];
    for (values, weights) in profile.iter().zip(weights) {
        let values = values.load(simd);
        let values = if SQUARED { values * values } else { values };
        unroll!(at in [0, 1, 2, 3, 4, 5] { sums[at] = values.mul_add(weights[at], sums[at]); });
    }
    sums
}

#[inline(always)]
fn scores<S: Simd>(
    simd: S,
    form: Form,
    profile: &[Slot],
    weights: &[[f64; FLIGHT]],
) -> [Lanes<S>; FLIGHT] {
    let mut scores = products::<S, false>(simd, profile, weights);
    match form {
        Form::Linear => {}
        Form::Squares => {
            unroll!(at in [0, 1, 2, 3, 4, 5] { scores[at] *= scores[at]; });
            for set in weights[profile.len()..].chunks_exact(profile.len()) {
                let sums = products::<S, false>(simd, profile, set);
                unroll!(at in [0, 1, 2, 3, 4, 5] { scores[at] = sums[at].mul_add(sums[at], scores[at]); });
            }
        }
        Form::Welch(first, second) => {
            let squares = products::<S, true>(simd, profile, weights);
            unroll!(at in [0, 1, 2, 3, 4, 5] { scores[at] = welch(scores[at], squares[at], first, second); });
        }
    }
    scores
}

fn is_symmetric(samples: &[(usize, usize)], weights: &[f64], form: Form) -> bool {
    let mut start = 0;
    form == Form::Linear
        && samples.chunk_by(|a, b| a.0 == b.0).all(|block| {
            let own = &weights[start..start + block.len()];
            start += block.len();
            own.iter().zip(own.iter().rev()).all(|(low, high)| (low + high).abs() < 1e-12)
        })
}

/// Centres the values and scales them to length 1, or leaves a flat row at 0. Returns the length.
fn standardize(values: &mut [f64]) -> f64 {
    // Measured from the first value, a flat row is exactly 0.
    let origin = values[0];
    let mean = values.iter().map(|value| value - origin).sum::<f64>() / values.len() as f64;
    values.iter_mut().for_each(|value| *value = *value - origin - mean);
    let largest = values.iter().fold(f64::MIN_POSITIVE, |most, value| most.max(value.abs()));
    let length = values.iter().map(|value| (value / largest).powi(2)).sum::<f64>().sqrt() * largest;
    values.iter_mut().for_each(|value| *value /= length.max(f64::MIN_POSITIVE));
    length
}

impl Group {
    /// Adds a row's scaled profile, and returns its score.
    fn push(&mut self, row: usize, profile: &[f64], sides: Sides) -> f64 {
        let (n, lane) = (profile.len(), self.rows.len() % LANES);
        if lane == 0 {
            // NaN reaches no score, so an unused lane counts for nothing.
            self.panels.extend(std::iter::repeat_n(Slot::filled(f64::NAN), n + 2));
        }
        self.rows.push(row);
        let start = self.panels.len() - n - 2;
        let panel = &mut self.panels[start..];
        panel.iter_mut().zip(profile).for_each(|(slot, &value)| slot.0[lane] = value);
        let dot = |set: &[f64]| set.iter().zip(profile).map(|(w, x)| w * x).sum::<f64>();
        let score = match self.form {
            Form::Linear => dot(&self.weights),
            Form::Squares => self.weights.chunks(n).map(|set| dot(set).powi(2)).sum(),
            Form::Welch(first, second) => {
                let squares = self.weights.iter().zip(profile).map(|(w, x)| w * x * x).sum();
                let sum = dot(&self.weights);
                dispatch!(simd => welch(splat(simd, sum), splat(simd, squares), first, second)[0])
            }
        };
        let is_folded = sides == Sides::Both && self.is_symmetric;
        let (high, low) = if is_folded { (score.abs(), -score.abs()) } else { (score, score) };
        // Welch's score loses digits as its variance nears 0.
        let slack = TIE_TOLERANCE * (1.0 + score * score).min(1e8 * (1.0 + score.abs()));
        panel[n].0[lane] = high - slack;
        panel[n + 1].0[lane] = low + slack;
        score
    }

    /// The weights as each order puts them: by flight, by set and by sample. Spare places hold NaN.
    fn shuffled(&self, orders: &[usize], out: &mut Vec<[f64; FLIGHT]>) {
        let n = self.samples.len();
        out.clear();
        for flight in orders.chunks(FLIGHT * n) {
            for set in self.weights.chunks_exact(n) {
                let weight = |at: usize| flight.get(at).map_or(f64::NAN, |&position| set[position]);
                out.extend((0..n).map(|sample| std::array::from_fn(|at| weight(at * n + sample))));
            }
        }
    }

    /// Counts the shuffles that reach each row's two scores; if `WHOLE`, keeps each one's extremes.
    #[inline(always)]
    fn count<S: Simd, const WHOLE: bool>(
        &self,
        simd: S,
        panels: &[Slot],
        shuffled: &[[f64; FLIGHT]],
        counts: &mut [[Slot; 2]],
        extremes: &mut [[[Slot; 2]; FLIGHT]],
    ) {
        let n = self.samples.len();
        for (panel, [above, below]) in panels.chunks_exact(n + 2).zip(counts) {
            let (mut higher, mut lower) = (above.load_words(simd), below.load_words(simd));
            for (weights, extremes) in shuffled.chunks_exact(self.weights.len()).zip(&mut *extremes)
            {
                let scores = scores(simd, self.form, &panel[..n], weights);
                unroll!(at in [0, 1, 2, 3, 4, 5] {
                    higher = crate::simd::tally(higher, scores[at].simd_ge(panel[n].load(simd)));
                    if WHOLE {
                        lower = crate::simd::tally(lower, scores[at].simd_le(panel[n + 1].load(simd)));
                        let [most, least] = &mut extremes[at];
                        most.store(greater(most.load(simd), scores[at]));
                        least.store(lesser(least.load(simd), scores[at]));
                    }
                });
            }
            above.store_words(higher);
            below.store_words(lower);
        }
    }
}

struct Test<'a, T> {
    statistic: &'a T,
    plan: &'a Plan<'a>,
    groups: Vec<Group>,
    draws: usize,
}

struct Counts {
    by_group: Vec<Vec<[Slot; 2]>>,
    /// Each draw's most extreme statistic over the rows.
    maxima: Vec<f64>,
}

fn extremeness(statistic: f64, sides: Sides) -> f64 {
    match sides {
        Sides::Less => -statistic,
        Sides::Greater => statistic,
        Sides::Both => statistic.abs(),
    }
}

impl<T: RowStatistic> Test<'_, T> {
    fn keep_extremes(&self, group: &Group, draw: usize, ends: &[Slot; 2], maxima: &mut [f64]) {
        let most = ends[0].0.into_iter().fold(f64::NEG_INFINITY, f64::max);
        let least = ends[1].0.into_iter().fold(f64::INFINITY, f64::min);
        let scaled = |score| self.statistic.comparable(score, &group.samples);
        let extreme = [most, least].map(|score| extremeness(scaled(score), self.plan.sides));
        // Rows with fewer arrangements than there are draws go through theirs again.
        let step = group.shuffle.exact_count().unwrap_or(self.draws);
        for maximum in maxima[draw..].iter_mut().step_by(step) {
            *maximum = maximum.max(extreme[0]).max(extreme[1]);
        }
    }
}

impl<T: RowStatistic> Resampled for Test<'_, T> {
    type Tally = Counts;
    const DRAWS_PER_TASK: usize = SHUFFLES_PER_TASK;

    fn empty(&self) -> Counts {
        let zeros = |group: &Group| vec![Default::default(); group.rows.len().div_ceil(LANES)];
        let draws = if self.plan.exact_and_adjusted { self.draws } else { 0 };
        Counts { by_group: self.groups.iter().map(zeros).collect(), maxima: vec![f64::MIN; draws] }
    }

    fn work_per_draw(&self) -> f64 {
        let work = |group: &Group| (2 + group.rows.len().div_ceil(LANES)) * group.weights.len();
        self.groups.iter().map(work).sum::<usize>() as f64 / 2.0
    }

    fn add(&self, batch: Batch, counts: &mut Counts, watch: &mut Watch) -> Result<()> {
        const PANELS_AT_ONCE: usize = 64;
        let (mut scheme, mut orders, mut shuffled) = (None, Vec::new(), Vec::new());
        let unseen = [Slot::filled(f64::NEG_INFINITY), Slot::filled(f64::INFINITY)];
        let mut extremes = [[unseen; FLIGHT]; SHUFFLES_PER_TASK / FLIGHT];
        for (group, own) in self.groups.iter().zip(&mut counts.by_group) {
            let n = group.samples.len();
            if scheme.replace(&group.shuffle) != Some(&group.shuffle) {
                orders = group.shuffle.orders(&batch, self.plan.seed);
            }
            group.shuffled(&orders, &mut shuffled);
            let parts = group.panels.chunks(PANELS_AT_ONCE * (n + 2));
            for (panels, own) in parts.zip(own.chunks_mut(PANELS_AT_ONCE)) {
                let ends = &mut extremes[..];
                if self.plan.exact_and_adjusted {
                    dispatch!(simd => group.count::<_, true>(simd, panels, &shuffled, own, ends));
                } else {
                    dispatch!(simd => group.count::<_, false>(simd, panels, &shuffled, own, ends));
                }
                watch.spend((FLIGHT * shuffled.len() * (2 + own.len())) as f64)?;
            }
            if self.plan.exact_and_adjusted {
                let drawn = batch.draws.clone().take(orders.len() / n);
                for (draw, ends) in drawn.zip(extremes.as_flattened_mut()) {
                    self.keep_extremes(group, draw, ends, &mut counts.maxima);
                    *ends = unseen;
                }
            }
        }
        Ok(())
    }
}

/// `None` where the samples are too few to test.
type BySamples = BTreeMap<Vec<(usize, usize)>, Option<Group>>;

/// Sorts the rows into groups, and fills in their own statistics.
fn grouped(
    values: Matrix,
    statistic: &impl RowStatistic,
    plan: &Plan,
    outcome: &mut Outcome,
    watch: &mut Watch,
) -> Result<Vec<Group>> {
    let mut columns: Vec<usize> = (0..values.columns()).collect();
    columns.sort_by_key(|&column| plan.samples[column]);
    // Ordered by the number of samples, so that consecutive groups share their permutations.
    let mut groups: BTreeMap<usize, BySamples> = BTreeMap::new();
    let (mut samples, mut profile) = (Vec::new(), Vec::new());
    for row in 0..values.rows() {
        watch.spend(100.0 + 20.0 * columns.len() as f64)?;
        samples.clear();
        profile.clear();
        let blocks = columns.chunk_by(|&a, &b| plan.samples[a].0 == plan.samples[b].0);
        for block in blocks {
            let observed = block.iter().filter(|&&column| !values.get(row, column).is_nan());
            if !statistic.is_paired() || observed.clone().count() == 2 {
                // Which blocks are left does not matter, and forgetting it makes fewer groups.
                let number = samples.last().map_or(0, |last: &(usize, usize)| last.0 + 1);
                samples.extend(observed.clone().map(|&column| (number, plan.samples[column].1)));
                profile.extend(observed.map(|&column| values.get(row, column)));
            }
        }
        let alike = groups.entry(samples.len()).or_default();
        if !alike.contains_key(&samples) {
            let most_exact = if plan.exact_and_adjusted { plan.shuffles } else { 0 };
            let group = statistic.weights(&samples).map(|(form, weights)| Group {
                rows: Vec::new(),
                samples: samples.clone(),
                shuffle: Shuffle::new(&samples, most_exact),
                is_symmetric: is_symmetric(&samples, &weights, form),
                form,
                weights,
                panels: Vec::new(),
            });
            alike.insert(samples.clone(), group);
        }
        if let Some(Some(group)) = alike.get_mut(&samples) {
            statistic.transform(&mut profile);
            let length = standardize(&mut profile);
            ensure!(length.is_finite(), "values are too large to square");
            let score = group.push(row, &profile, plan.sides);
            outcome.statistic[row] = statistic.comparable(score, &samples);
            outcome.products[row] = [0.0; 2];
            for (product, set) in
                outcome.products[row].iter_mut().zip(group.weights.chunks(samples.len()))
            {
                *product = length * set.iter().zip(&profile).map(|(w, x)| w * x).sum::<f64>();
            }
        }
    }
    Ok(groups.into_values().flat_map(BTreeMap::into_values).flatten().collect())
}

pub(crate) fn test_rows(
    values: Matrix,
    statistic: &impl RowStatistic,
    plan: &Plan,
    runner: &Runner,
) -> Result<Outcome> {
    let (rows, columns) = (values.rows(), values.columns());
    ensure!(plan.shuffles > 0, "n_resamples must be at least 1");
    if values.first_infinite().is_some() {
        return Err(Error::Infinite);
    }
    // Each row may have gaps of its own, and then a panel to itself.
    let per_point = if values.any(f64::is_nan) { 120 } else { 20 };
    let bytes = (rows * per_point + 40 * SHUFFLES_PER_TASK) * (columns + 8);
    ensure_memory(bytes as f64, "test fewer genes at a time")?;
    let missing = vec![f64::NAN; rows];
    let mut outcome = Outcome {
        statistic: missing.clone(),
        pvalue: missing.clone(),
        adjusted: missing,
        products: vec![[f64::NAN; 2]; rows],
    };
    let groups = runner.serial(|watch| grouped(values, statistic, plan, &mut outcome, watch))?;
    let own_draws = |group: &Group| group.shuffle.exact_count().unwrap_or(plan.shuffles);
    let draws = groups.iter().map(own_draws).max().unwrap_or(0);
    let test = Test { statistic, plan, groups, draws };
    if plan.exact_and_adjusted {
        let copies = 1 + runner.threads_for(test.work_per_draw() * draws as f64);
        ensure_memory(8.0 * draws as f64 * copies as f64, "ask for fewer resamples")?;
    }
    let tallies = tally(&test, draws, runner)?;

    let largest = |draw| tallies.iter().fold(f64::MIN, |most, own| most.max(own.maxima[draw]));
    let kept = if plan.exact_and_adjusted { draws } else { 0 };
    let mut maxima: Vec<f64> = (0..kept).map(largest).collect();
    maxima.sort_unstable_by(f64::total_cmp);
    let are_all_exact = test.groups.iter().all(|group| group.shuffle.exact_count().is_some());
    for (position, group) in test.groups.iter().enumerate() {
        let share = |reached: u64| match group.shuffle.exact_count() {
            Some(count) => reached as f64 / count as f64,
            None => pvalue(reached, draws),
        };
        for (index, &row) in group.rows.iter().enumerate() {
            let [higher, lower] = [0, 1].map(|side| {
                let count =
                    |own: &Counts| own.by_group[position][index / LANES][side].0[index % LANES];
                tallies.iter().map(|own| count(own).to_bits()).sum::<u64>()
            });
            let own = match plan.sides {
                Sides::Less => share(lower),
                Sides::Greater => share(higher),
                Sides::Both if group.is_symmetric => share(higher + lower),
                Sides::Both => 2.0 * share(higher.min(lower)),
            };
            outcome.pvalue[row] = own.min(1.0);
            let observed = extremeness(outcome.statistic[row], plan.sides);
            let least = observed - 1e-9 * (1.0 + observed.abs());
            let reached = maxima.len() - maxima.partition_point(|&maximum| maximum < least);
            let family = match are_all_exact {
                true => reached as f64 / draws as f64,
                false => pvalue(reached as u64, draws),
            };
            outcome.adjusted[row] = family.max(outcome.pvalue[row]);
        }
    }
    Ok(outcome)
}
