//! How well small distances pick out related pairs: exact ROC areas, with ties counting a half.
//!
//! A pair whose distance is NaN is left out. The caller lends the memory for sorting, one [`Entry`]
//! per pair for ISA and two for IBSA, and so decides what happens when there is not enough.

mod sort;

use std::ops::Range;

pub use sort::Entry;

use crate::Runner;
use crate::error::{Result, ensure, ensure_memory};
use crate::ladder::{key_value, sort_key};
use crate::matrix::pieces;
use sort::sort;

/// Up to here the sum of all doubled ranks fits 64 bits.
const MOST_PAIRS: usize = 4_000_000_000;

/// The intrinsic separation ability, and the ROC curve behind it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Isa {
    /// The area under the curve; NaN if no pair, or every pair, is within a class.
    pub area: f64,
    /// The number of pairs within a class.
    pub related: u64,
    /// If asked for, at each distinct distance: it, and the shares of the unrelated and of the
    /// related pairs that are at most that far apart.
    pub curve: Vec<[f64; 3]>,
}

/// The intrinsic biological separation ability.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Ibsa {
    /// The mean of the areas; NaN if the biological distances are all equal.
    pub area: f64,
    /// If asked for, each threshold and its ROC area.
    pub areas: Vec<[f64; 2]>,
}

fn ties(entries: &[Entry]) -> impl Iterator<Item = &[Entry]> {
    entries.chunk_by(|a, b| a[0] == b[0])
}

/// Replaces each key of a sorted bucket by twice its mid-rank, counted from 0.
fn rank(bucket: &mut [Entry], mut position: usize) {
    for tied in bucket.chunk_by_mut(|a, b| a[0] == b[0]) {
        let doubled = (2 * position + tied.len() - 1) as u64;
        tied.iter_mut().for_each(|entry| entry[0] = doubled);
        position += tied.len();
    }
}

/// The ROC area when `related` of `all` pairs have this sum of doubled ranks.
#[inline]
fn area(doubled_ranks: u64, related: u64, all: u64) -> f64 {
    let misordered = doubled_ranks - related * related.saturating_sub(1);
    1.0 - misordered as f64 / (2.0 * related as f64 * (all - related) as f64)
}

/// Whether the two objects of each pair in `range` share a class, in condensed order.
fn same_class(classes: &[i64], range: Range<usize>) -> impl Iterator<Item = bool> {
    let count = classes.len();
    let first_pair = |row: usize| row * (2 * count - row - 1) / 2;
    let (mut row, mut beyond) = (0, count);
    while beyond - row > 1 {
        let middle = (row + beyond) / 2;
        (row, beyond) =
            if first_pair(middle) <= range.start { (middle, beyond) } else { (row, middle) };
    }
    let mut column = row + range.start - first_pair(row);
    range.map(move |_| {
        (row, column) = if column + 1 == count { (row + 1, row + 2) } else { (row, column + 1) };
        classes[row] == classes[column]
    })
}

/// The ROC area of "small distance" for "same class", over condensed distances.
pub fn isa(
    distances: &[f64],
    classes: &[i64],
    with_curve: bool,
    scratch: &mut [Entry],
    runner: &Runner,
) -> Result<Isa> {
    let pairs = distances.len();
    ensure!(pairs <= MOST_PAIRS, "at most {MOST_PAIRS} pairs can be ranked, not {pairs}");
    ensure!(
        pairs > 0 && classes.len().saturating_mul(classes.len().saturating_sub(1)) / 2 == pairs,
        "{} labels do not fit {pairs} distances",
        classes.len()
    );
    ensure!(scratch.len() == pairs, "scratch must hold {pairs} entries");
    let source = |range: Range<usize>| {
        let labelled = distances[range.clone()].iter().zip(same_class(classes, range));
        labelled.filter(|pair| !pair.0.is_nan()).map(|(&d, same)| [sort_key(d), u64::from(same)])
    };
    let tally = |bucket: &mut [Entry], position: usize| {
        let (mut ranks, mut related, mut position) = (0, 0, position as u64);
        for tied in ties(bucket) {
            let (size, within) =
                (tied.len() as u64, tied.iter().map(|entry| entry[1]).sum::<u64>());
            (ranks, related) = (ranks + within * (2 * position + size - 1), related + within);
            position += size;
        }
        (ranks, related)
    };
    let (all, tallies) = sort(source, scratch, tally, (runner, 0, 1))?;
    let (ranks, related) =
        tallies.iter().fold((0, 0), |sum, part| (sum.0 + part.0, sum.1 + part.1));
    ensure_memory(if with_curve { 48.0 * all as f64 } else { 0.0 }, "leave out the curve")?;
    let mut isa = Isa { area: area(ranks, related, all as u64), related, curve: Vec::new() };
    let (mut seen, mut within) = (0, 0);
    runner.serial(|watch| {
        for tied in ties(if with_curve { &scratch[..all] } else { &[] }) {
            seen += tied.len() as u64;
            within += tied.iter().map(|entry| entry[1]).sum::<u64>();
            let false_share = (seen - within) as f64 / (all as u64 - related) as f64;
            isa.curve.push([key_value(tied[0][0]), false_share, within as f64 / related as f64]);
            watch.spend(10.0)?;
        }
        Ok(isa)
    })
}

/// The mean ROC area of "small distance" for "biological distance at most a threshold", over every
/// distinct biological distance but the largest.
///
/// The distances are ranked once. In the order of the biological ones, each threshold's rank sum
/// is then a prefix sum.
pub fn ibsa(
    distances: &[f64],
    biological: &[f64],
    with_areas: bool,
    scratch: &mut [Entry],
    runner: &Runner,
) -> Result<Ibsa> {
    let pairs = distances.len();
    ensure!(pairs <= MOST_PAIRS, "at most {MOST_PAIRS} pairs can be ranked, not {pairs}");
    ensure!(biological.len() == pairs, "D has {pairs} pairs and B has {}", biological.len());
    ensure!(scratch.len() == 2 * pairs, "scratch must hold {} entries", 2 * pairs);
    let (by_distance, by_biology) = scratch.split_at_mut(pairs);
    let source = |range: Range<usize>| {
        let both = distances[range.clone()].iter().zip(&biological[range]);
        both.filter(|(d, b)| !d.is_nan() && !b.is_nan()).map(|(&d, &b)| [sort_key(d), sort_key(b)])
    };
    let (all, _) = sort(source, by_distance, rank, (runner, 0, 2))?;
    let swapped = |range: Range<usize>| by_distance[range].iter().map(|&[rank, key]| [key, rank]);
    let by_biology = &mut by_biology[..all];
    sort(swapped, by_biology, |_, _| (), (runner, 1, 2))?;

    ensure_memory(if with_areas { 32.0 * all as f64 } else { 0.0 }, "ask for the mean alone")?;
    runner.serial(|watch| {
        let (mut ranks, mut thresholds, mut sum, mut areas) = (0, 0_u64, 0.0, Vec::new());
        for stretch in pieces(1..all, 1 << 14) {
            // Summing a stretch at a time keeps the rounding of millions of areas small.
            let mut part = 0.0;
            for related in stretch {
                let [key, rank] = by_biology[related - 1];
                ranks += rank;
                if by_biology[related][0] != key {
                    let area = area(ranks, related as u64, all as u64);
                    (part, thresholds) = (part + area, thresholds + 1);
                    areas.extend(with_areas.then(|| [key_value(key), area]));
                }
            }
            sum += part;
            watch.spend(50_000.0)?;
        }
        Ok(Ibsa { area: sum / thresholds as f64, areas })
    })
}
