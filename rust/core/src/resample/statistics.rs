//! The classical statistics, by permutation: t, paired t, F, rank sum and correlation.

use std::str::FromStr;

use super::{Form, Plan, RowStatistic, Sides, test_rows};
use crate::error::{Error, Result, choose, ensure};
use crate::{Matrix, Runner};

/// What is computed from a row and its labels.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Statistic {
    /// Welch's t of the lower label against the higher.
    Welch,
    /// The t of the differences within blocks of two.
    Paired,
    /// The F of a one-way analysis of variance.
    Anova,
    /// The normal score of Wilcoxon's rank sum, corrected for ties.
    RankSum,
    /// Pearson's r with the labels' values.
    Correlation,
}

impl FromStr for Statistic {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let statistics = [
            ("t", Self::Welch),
            ("paired", Self::Paired),
            ("paired_t", Self::Paired),
            ("f", Self::Anova),
            ("rank_sum", Self::RankSum),
            ("ranksum", Self::RankSum),
            ("correlation", Self::Correlation),
            ("pearson", Self::Correlation),
        ];
        choose("statistic", name, statistics.into_iter())
    }
}

impl FromStr for Sides {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let sides = [("two-sided", Self::Both), ("less", Self::Less), ("greater", Self::Greater)];
        choose("alternative", name, sides.into_iter())
    }
}

/// The columns of a test.
#[derive(Debug, Clone, Copy)]
pub struct Design<'a> {
    /// Each column's block, within which labels are shuffled, and its label's number.
    pub samples: &'a [(usize, usize)],
    /// Each label's value, in rising order. Only a correlation uses more than their count.
    pub levels: &'a [f64],
}

/// One value per row; NaN for a row with too few observed values.
#[derive(Debug, Clone, PartialEq)]
pub struct Tests {
    /// The statistic of the data as they are.
    pub statistic: Vec<f64>,
    /// Exact where the arrangements are no more than the shuffles; else `(b + 1) / (shuffles + 1)`.
    pub pvalue: Vec<f64>,
    /// Adjusted for all rows by single-step max-T.
    pub adjusted: Vec<f64>,
}

struct Labelled<'a>(Statistic, &'a [f64]);

/// The labels that the samples have, and how many have each.
fn sizes(samples: &[(usize, usize)], levels: usize) -> Vec<(usize, f64)> {
    let mut counts = vec![0.0; levels];
    samples.iter().for_each(|&(_, label)| counts[label] += 1.0);
    counts.into_iter().enumerate().filter(|&(_, count)| count > 0.0).collect()
}

fn unit_contrast(mut weights: Vec<f64>) -> Vec<f64> {
    let mean = weights.iter().sum::<f64>() / weights.len() as f64;
    let length = weights.iter().fold(0.0, |sum, weight| f64::hypot(sum, weight - mean));
    weights.iter_mut().for_each(|weight| *weight = (*weight - mean) / length);
    weights
}

/// The t of a correlation. It stays finite at 1, so that perfect rows tie with each other.
fn t_of(r: f64, freedom: f64) -> f64 {
    r * (freedom / (1.0 - r * r).max(1e-13)).sqrt()
}

impl RowStatistic for Labelled<'_> {
    fn weights(&self, samples: &[(usize, usize)]) -> Option<(Form, Vec<f64>)> {
        let groups = sizes(samples, self.1.len());
        let by_label =
            |weight: &dyn Fn(usize) -> f64| samples.iter().map(|s| weight(s.1)).collect();
        let in_first = || by_label(&|label| f64::from(label == 0));
        let &[(_, first), (_, second), ..] = &groups[..] else { return None };
        match self.0 {
            Statistic::Welch | Statistic::Paired if first.min(second) < 2.0 => None,
            // With groups of one size, Welch's t rises with the difference of the means.
            Statistic::Welch if first != second => Some((Form::Welch(first, second), in_first())),
            Statistic::Welch | Statistic::Paired | Statistic::RankSum => {
                Some((Form::Linear, unit_contrast(in_first())))
            }
            Statistic::Correlation => {
                (samples.len() > 2).then(|| (Form::Linear, unit_contrast(by_label(&|l| self.1[l]))))
            }
            Statistic::Anova => (samples.len() > groups.len()).then(|| {
                // Helmert's contrasts: each group against all before it.
                let (mut before, mut weights) = (first, Vec::new());
                for &(own, size) in &groups[1..] {
                    let weight = |l| f64::from(l < own) / before - f64::from(l == own) / size;
                    weights.extend(unit_contrast(by_label(&weight)));
                    before += size;
                }
                (Form::Squares, weights)
            }),
        }
    }

    fn transform(&self, values: &mut [f64]) {
        if self.0 == Statistic::Paired {
            for pair in values.as_chunks_mut::<2>().0 {
                let half = pair[0] / 2.0 - pair[1] / 2.0;
                pair.copy_from_slice(&[half, -half]);
            }
        } else if self.0 == Statistic::RankSum {
            let mut sorted = values.to_vec();
            sorted.sort_unstable_by(f64::total_cmp);
            for value in values {
                let below = sorted.partition_point(|other| other < value);
                *value = (below + sorted.partition_point(|other| other <= value)) as f64;
            }
        }
    }

    fn is_paired(&self) -> bool {
        self.0 == Statistic::Paired
    }

    fn comparable(&self, score: f64, samples: &[(usize, usize)]) -> f64 {
        let n = samples.len() as f64;
        match self.0 {
            Statistic::Welch
                if 2 * samples.iter().filter(|s| s.1 == 0).count() != samples.len() =>
            {
                score.signum() * score.abs().sqrt()
            }
            Statistic::Welch | Statistic::Correlation => t_of(score, n - 2.0),
            Statistic::Paired => t_of(score, n / 2.0 - 1.0),
            Statistic::RankSum => score * (n - 1.0).sqrt(),
            Statistic::Anova => {
                let groups = sizes(samples, self.1.len()).len() as f64;
                t_of(score.sqrt(), (n - groups) / (groups - 1.0)).powi(2)
            }
        }
    }
}

/// Tests every row against `shuffles` permutations of the labels. F is always tested on its high side.
pub fn test(
    values: Matrix,
    design: Design,
    statistic: Statistic,
    sides: Sides,
    shuffles: usize,
    seed: u64,
    runner: &Runner,
) -> Result<Tests> {
    let Design { samples, levels } = design;
    let (columns, groups) = (values.columns(), levels.len());
    ensure!(samples.len() == columns, "there are {} labels for {columns} columns", samples.len());
    ensure!(samples.iter().all(|sample| sample.1 < groups), "a label has no level");
    ensure!(groups >= 2, "the labels must have two or more values");
    let takes_many = matches!(statistic, Statistic::Anova | Statistic::Correlation);
    ensure!(takes_many || groups == 2, "this statistic compares two groups, not {groups}; use 'f'");
    let labelled = Labelled(statistic, levels);
    let mut sorted = samples.to_vec();
    sorted.sort_unstable();
    if labelled.is_paired() {
        let is_pair = |block: &[(usize, usize)]| block.len() == 2 && block[0].1 != block[1].1;
        let are_pairs = sorted.chunk_by(|a, b| a.0 == b.0).all(is_pair);
        ensure!(are_pairs, "a paired test needs blocks of two columns, one with each label");
    }
    let needs = match statistic {
        Statistic::Welch => "two columns in each group",
        Statistic::Paired => "two pairs",
        _ => "three columns, and more columns than groups",
    };
    ensure!(labelled.weights(&sorted).is_some(), "this statistic needs {needs}");
    let is_anova = statistic == Statistic::Anova;
    ensure!(!(is_anova && sides == Sides::Less), "F has no direction; leave out alternative");
    let sides = if is_anova { Sides::Greater } else { sides };
    let plan = Plan { samples, sides, shuffles, exact_and_adjusted: true, seed };
    let mut outcome = test_rows(values, &labelled, &plan, runner)?;
    if statistic == Statistic::Correlation {
        for (row, t) in outcome.statistic.iter_mut().enumerate() {
            let observed = values.values(row).filter(|value| !value.is_nan()).count();
            *t /= (*t * *t + observed as f64 - 2.0).sqrt();
        }
    }
    Ok(Tests { statistic: outcome.statistic, pvalue: outcome.pvalue, adjusted: outcome.adjusted })
}
