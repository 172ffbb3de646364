//! k-means and fuzzy c-means (Bezdek 1981), which differ only in how a row is shared out.
//!
//! A gap counts in neither a distance nor a mean. Memory is linear in the rows.

use crate::error::{Error, Result, ensure, ensure_memory};
use crate::random::Stream;
use crate::simd::*;
use crate::{Matrix, Runner};

const PANELS_PER_TASK: usize = 96;
/// Each new seed is the best of this many draws, as in greedy k-means++.
const SEED_TRIALS: usize = 4;

/// What to fit.
#[derive(Debug, Clone, Copy)]
pub struct Settings {
    /// The number of clusters.
    pub k: usize,
    /// Whether the rows are z-scores, and each centre is kept as one: k-means by correlation.
    pub spherical: bool,
    /// Above 1 for fuzzy memberships, which start from the best hard partition.
    pub fuzzifier: Option<f64>,
    /// The number of seedings, of which the best is kept.
    pub starts: usize,
    /// The most iterations from each.
    pub iterations: usize,
    /// Keys the seedings.
    pub seed: u64,
}

/// A partition.
#[derive(Debug, Clone, PartialEq)]
pub struct Fit {
    /// Clusters x columns.
    pub centres: Vec<f64>,
    /// Rows x clusters: the squared distances, or with a fuzzifier the memberships.
    pub table: Vec<f64>,
}

/// Rows in panels of eight. A gap, or a lane without a row, is NaN.
struct Panels {
    slots: Vec<Slot>,
    columns: usize,
}

/// The squared distance from each row of a panel, scaled up for its gaps; NaN without any point.
#[inline(always)]
fn distances<S: Simd>(simd: S, panel: &[Slot], centres: &[f64], out: &mut [Slot]) {
    let mut count = splat(simd, 0.0);
    for point in panel {
        count += if_observed(point.load(simd), splat(simd, 1.0), 0.0);
    }
    let scale = splat(simd, panel.len() as f64) / count;
    for (pair, out) in centres.chunks(2 * panel.len()).zip(out.chunks_mut(2)) {
        let (one, other) = (&pair[..panel.len()], &pair[pair.len() - panel.len()..]);
        let mut totals = [splat(simd, 0.0); 2];
        for ((point, &a), &b) in panel.iter().zip(one).zip(other) {
            let x = point.load(simd);
            let (a, b) = (if_observed(x, x - a, 0.0), if_observed(x, x - b, 0.0));
            totals = [a.mul_add(a, totals[0]), b.mul_add(b, totals[1])];
        }
        out[out.len() - 1].store(totals[1] * scale);
        out[0].store(totals[0] * scale);
    }
}

/// Turns squared distances into each cluster's weight, or if `plain` its membership. Returns the loss.
#[inline(always)]
fn share_out<S: Simd>(
    simd: S,
    cells: &mut [Slot],
    fuzzifier: Option<f64>,
    plain: bool,
) -> Lanes<S> {
    let mut least = splat(simd, f64::INFINITY);
    for cell in &*cells {
        least = lesser(least, cell.load(simd));
    }
    let mut is_open = least.simd_lt(f64::INFINITY);
    let Some(m) = fuzzifier else {
        let loss = only(is_open, least);
        for cell in cells {
            let is_nearest = is_open & cell.load(simd).simd_eq(least);
            cell.store(ones(simd, is_nearest));
            is_open &= !is_nearest;
        }
        return loss;
    };
    // With w = (least / d)^(1 / (m - 1)) and u = w / sum w, u^m is w (least / d) / (sum w)^m.
    let (mut sum, least) = (splat(simd, 0.0), least + 1e-300);
    for cell in &mut *cells {
        let ratio = least / (cell.load(simd) + 1e-300);
        let share = math::power(ratio, (m - 1.0).recip());
        sum += share;
        cell.store(if plain { share } else { share * ratio });
    }
    let factor = if plain { sum.recip() } else { math::power(sum, m).recip() };
    for cell in cells {
        cell.store(only(is_open, cell.load(simd) * factor));
    }
    only(is_open, least * sum * factor)
}

/// The loss, and then per cluster and column the weighted sum and the weight.
#[inline(always)]
fn weigh<S: Simd>(
    simd: S,
    slots: &[Slot],
    columns: usize,
    centres: &[f64],
    fuzzifier: Option<f64>,
) -> Vec<f64> {
    let k = centres.len() / columns;
    let (mut weights, mut loss) =
        (vec![Slot::default(); slots.len() / columns * k], splat(simd, 0.0));
    for (panel, cells) in slots.chunks_exact(columns).zip(weights.chunks_exact_mut(k)) {
        distances(simd, panel, centres, cells);
        loss += share_out(simd, cells, fuzzifier, false);
    }
    let (mut sums, mut totals) = (vec![[Slot::default(); 2]; centres.len()], vec![sum_lanes(loss)]);
    for (panel, cells) in slots.chunks_exact(columns).zip(weights.chunks_exact(k)) {
        for (weight, sums) in cells.iter().zip(sums.chunks_exact_mut(columns)) {
            let weight = weight.load(simd);
            for (point, [sum, count]) in panel.iter().zip(sums) {
                let x = point.load(simd);
                sum.store(if_observed(x, x, 0.0).mul_add(weight, sum.load(simd)));
                count.store(count.load(simd) + if_observed(x, weight, 0.0));
            }
        }
    }
    for slot in sums.as_flattened() {
        totals.push(sum_lanes(slot.load(simd)));
    }
    totals
}

impl Panels {
    fn new(rows: Matrix) -> Self {
        let columns = rows.columns();
        let mut slots = vec![Slot::filled(f64::NAN); rows.rows().div_ceil(LANES) * columns];
        for row in 0..rows.rows() {
            let panel = &mut slots[row / LANES * columns..];
            panel.iter_mut().zip(rows.values(row)).for_each(|(slot, x)| slot.0[row % LANES] = x);
        }
        Self { slots, columns }
    }

    /// Moves the centres once, and returns the loss from before. An empty cluster stays put.
    fn step(&self, centres: &mut [f64], settings: &Settings, runner: &Runner) -> Result<f64> {
        let (work, current) =
            (self.slots.len() as f64 * (centres.len() / self.columns) as f64, &*centres);
        let parts = runner.map(
            2.0 * work,
            self.slots.chunks(PANELS_PER_TASK * self.columns),
            |(), slots, watch| {
                watch.spend((slots.len() * settings.k) as f64)?;
                Ok(dispatch!(simd => weigh(simd, slots, self.columns, current, settings.fuzzifier)))
            },
        )?;
        let total = |at: usize| parts.iter().map(|part| part[at]).sum::<f64>();
        for (at, centre) in centres.iter_mut().enumerate() {
            let weight = total(2 * at + 2);
            *centre = if weight > 0.0 { total(2 * at + 1) / weight } else { *centre };
        }
        for centre in centres.chunks_mut(self.columns).filter(|_| settings.spherical) {
            let size = (centre.iter().map(|x| x * x).sum::<f64>() / centre.len() as f64).sqrt();
            centre.iter_mut().for_each(|x| *x /= size.max(1e-300));
        }
        runner.checkpoint()?;
        Ok(total(0))
    }

    fn converge(
        &self,
        centres: &mut [f64],
        settings: &Settings,
        tolerance: f64,
        runner: &Runner,
    ) -> Result<f64> {
        let mut loss = f64::INFINITY;
        for _ in 0..settings.iterations {
            let before = std::mem::replace(&mut loss, self.step(centres, settings, runner)?);
            if before - loss <= tolerance * loss {
                break;
            }
        }
        Ok(loss)
    }

    /// Each row's squared distance to `centre`, or its `nearest` so far if that is less.
    fn nearer(&self, centre: &[f64], nearest: &[Slot]) -> Vec<Slot> {
        let mut cells = vec![Slot::default(); nearest.len()];
        dispatch!(simd => for ((panel, cell), known) in self.slots.chunks_exact(self.columns).zip(&mut cells).zip(nearest) {
            distances(simd, panel, centre, std::slice::from_mut(cell));
            cell.store(if_observed(cell.load(simd), lesser(known.load(simd), cell.load(simd)), 0.0));
        });
        cells
    }

    fn seeds(
        &self,
        rows: Matrix,
        mean: &[f64],
        k: usize,
        random: &mut Stream,
        runner: &Runner,
    ) -> Result<Vec<f64>> {
        let filled = |row| {
            rows.values(row)
                .zip(mean)
                .map(|(x, &usual)| if x.is_nan() { usual } else { x })
                .collect::<Vec<_>>()
        };
        let total =
            |cells: &[Slot]| cells.iter().map(|cell| cell.0.iter().sum::<f64>()).sum::<f64>();
        let mut centres = filled(random.below(rows.rows()));
        let mut nearest =
            self.nearer(&centres, &vec![Slot::filled(f64::INFINITY); rows.rows().div_ceil(LANES)]);
        for _ in 1..k {
            let trials = (0..SEED_TRIALS).map(|_| {
                let mut left = random.share() * total(&nearest);
                let row = nearest.iter().flat_map(|cell| cell.0).position(|distance| {
                    left -= distance;
                    left < 0.0
                });
                let centre = filled(row.unwrap_or(0));
                let cells = self.nearer(&centre, &nearest);
                (total(&cells), centre, cells)
            });
            let (_, centre, cells) =
                trials.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are trials");
            centres.extend(centre);
            nearest = cells;
            runner.checkpoint()?;
        }
        Ok(centres)
    }
}

/// The best of several fits.
pub fn fit(rows: Matrix, settings: Settings, runner: &Runner) -> Result<Fit> {
    let (n, columns, k) = (rows.rows(), rows.columns(), settings.k);
    ensure!((1..=n).contains(&k) && columns > 0, "k must be from 1 to the {n} rows, not {k}");
    ensure!(
        settings.fuzzifier.is_none_or(|m| m > 1.0 && m < 100.0),
        "the fuzzifier must be above 1 and under 100"
    );
    if rows.first_infinite().is_some() {
        return Err(Error::Infinite);
    }
    ensure!(!rows.any(|value| value.abs() > 1e150), "values are too large to square");
    let tasks = n.div_ceil(LANES * PANELS_PER_TASK) as f64;
    let bytes = 8.0 * n as f64 * (columns + k + 4) as f64
        + (16.0 * tasks + 512.0) * k as f64 * columns as f64;
    ensure_memory(bytes, "ask for fewer clusters")?;
    let (panels, hard) = (Panels::new(rows), Settings { fuzzifier: None, ..settings });
    let mut mean = vec![0.0; columns];
    panels.step(&mut mean, &Settings { spherical: false, ..hard }, runner)?;
    let (mut least, mut centres) = (f64::INFINITY, Vec::new());
    // The starts are compared when they are nearly settled, and only the best is finished.
    for start in 0..settings.starts.max(1) {
        runner.stage(start, settings.starts + 1);
        let mut own =
            panels.seeds(rows, &mean, k, &mut Stream::new(settings.seed, start), runner)?;
        let loss = panels.converge(&mut own, &hard, 1e-3, runner)?;
        if loss < least || start == 0 {
            (least, centres) = (loss, own);
        }
    }
    panels.converge(&mut centres, &settings, 1e-6, runner)?;
    let (mut table, mut cells) =
        (Vec::with_capacity(n.next_multiple_of(LANES) * k), vec![Slot::default(); k]);
    for panel in panels.slots.chunks_exact(columns) {
        dispatch!(simd => {
            distances(simd, panel, &centres, &mut cells);
            if settings.fuzzifier.is_some() {
                share_out(simd, &mut cells, settings.fuzzifier, true);
            }
        });
        (0..LANES).for_each(|lane| table.extend(cells.iter().map(|cell| cell.0[lane])));
    }
    table.truncate(n * k);
    Ok(Fit { centres, table })
}
