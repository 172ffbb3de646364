//! One pair, by anti-diagonals: their cells do not depend on each other, so they fill vectors.
//!
//! A distance keeps only the last few diagonals. A path also saves those now and then, and on the
//! way back recomputes the small triangle between each save and the cell it has reached.

use std::ops::Range;

use super::costs::Costs;
use super::steps::{Neighborhood, REACH, recurrence, with_pattern};
use super::{Alignment, Options};
use crate::error::{ensure, ensure_memory};
use crate::matrix::pieces;
use crate::parallel::Watch;
use crate::simd::*;
use crate::{Error, Result};

const INFINITE: f64 = f64::INFINITY;

/// Consecutive diagonals, each a stretch of rows. Later ones overwrite the oldest.
struct Diagonals {
    count: usize,
    stride: usize,
    first_row: usize,
    totals: Vec<f64>,
    costs: Vec<f64>,
}

impl Diagonals {
    fn new(count: usize, rows: Range<usize>) -> Self {
        let (count, stride) = (count.next_power_of_two(), REACH + rows.len() + LANES);
        let totals = vec![INFINITE; count * stride];
        Self { count, stride, first_row: rows.start, costs: totals.clone(), totals }
    }

    /// Where the cell `rows` and `columns` back from (row, diagonal - row) is stored.
    #[inline(always)]
    fn index(&self, diagonal: usize, row: usize, rows: usize, columns: usize) -> usize {
        let slot = diagonal.wrapping_sub(rows + columns) & (self.count - 1);
        slot * self.stride + (REACH + row - self.first_row) - rows
    }
}

/// The surroundings of one cell, or of eight down a diagonal.
struct Behind<'a, S> {
    simd: S,
    stored: &'a Diagonals,
    diagonal: usize,
    row: usize,
}

impl<S: Simd> Neighborhood<Lanes<S>> for Behind<'_, S> {
    #[inline(always)]
    fn total(&self, rows: usize, columns: usize) -> Lanes<S> {
        load(
            self.simd,
            &self.stored.totals,
            self.stored.index(self.diagonal, self.row, rows, columns),
        )
    }

    #[inline(always)]
    fn cost(&self, rows: usize, columns: usize) -> Lanes<S> {
        load(
            self.simd,
            &self.stored.costs,
            self.stored.index(self.diagonal, self.row, rows, columns),
        )
    }
}

impl Neighborhood<f64> for Behind<'_, ()> {
    fn total(&self, rows: usize, columns: usize) -> f64 {
        self.stored.totals[self.stored.index(self.diagonal, self.row, rows, columns)]
    }

    fn cost(&self, rows: usize, columns: usize) -> f64 {
        self.stored.costs[self.stored.index(self.diagonal, self.row, rows, columns)]
    }
}

#[inline(always)]
fn relax<S: Simd, const P: usize>(
    simd: S,
    stored: &mut Diagonals,
    diagonal: usize,
    rows: Range<usize>,
    penalty: Option<f64>,
) {
    for row in rows.clone().step_by(LANES) {
        let totals = recurrence::<S, P>(&Behind { simd, stored, diagonal, row }, penalty);
        let at = stored.index(diagonal, row, 0, 0);
        totals.store_slice(&mut stored.totals[at..at + LANES]);
    }
    // Later diagonals look just outside the window, where stale totals and the overrun lie.
    let start = stored.index(diagonal, rows.start, 0, 0);
    stored.totals[start - REACH..start].fill(INFINITE);
    stored.totals[start + rows.len()..][..LANES].fill(INFINITE);
}

/// The best cell to stop at so far.
#[derive(Clone, Copy)]
struct End {
    total: f64,
    diagonal: usize,
    row: usize,
}

/// The totals that the diagonals from a multiple of the interval on depend on.
type Checkpoint = Vec<(Range<usize>, Vec<f64>)>;

pub(super) struct Wavefront<'a> {
    n: usize,
    m: usize,
    options: &'a Options,
    costs: &'a mut dyn Costs,
    /// How many diagonals a step reaches back.
    depth: usize,
    /// The window's rows on each diagonal.
    rows: Vec<Range<usize>>,
    /// The total past which the pair is abandoned.
    limit: f64,
}

impl<'a> Wavefront<'a> {
    pub fn new(n: usize, m: usize, options: &'a Options, costs: &'a mut dyn Costs) -> Result<Self> {
        ensure_memory(
            (16.0 + 80.0 * options.steps.pattern().depth().1 as f64) * (n + m) as f64,
            "use shorter series",
        )?;
        let (mut low, mut high) = (0, 0);
        let rows_on = |diagonal: usize| {
            while high < n && high + options.window(high, n, m).start <= diagonal {
                high += 1;
            }
            while low < high && low + options.window(low, n, m).end <= diagonal {
                low += 1;
            }
            low..high
        };
        let rows = (0..if n == 0 || m == 0 { 0 } else { n + m - 1 }).map(rows_on).collect();
        Ok(Self {
            n,
            m,
            options,
            costs,
            depth: options.steps.pattern().depth().1,
            rows,
            limit: INFINITE,
        })
    }

    /// Lets `distance` give infinity for a pair further apart than `bound` or `max_dist`.
    pub fn within(self, bound: f64) -> Self {
        Self { limit: self.options.limit(bound, self.n, self.m), ..self }
    }

    /// Whether every path that is still to pass or to start has exceeded the limit.
    fn is_hopeless(&self, stored: &Diagonals, diagonal: usize) -> bool {
        let open = self.options.open_begin;
        let exceeds = |diagonal: usize| {
            let rows = &self.rows[diagonal];
            let totals = &stored.totals[stored.index(diagonal, rows.start, 0, 0)..][..rows.len()];
            totals.iter().all(|&total| total > self.limit)
        };
        diagonal >= self.depth.max(open.a).max(open.b)
            && (diagonal + 1 - self.depth..=diagonal).all(exceeds)
    }

    /// Writes each cell's total, row by row. Those outside the window are left as they are.
    pub fn totals(mut self, out: &mut [f64], watch: &mut Watch) -> Result<()> {
        let stored = &mut Diagonals::new(self.depth + 1, 0..self.n);
        for diagonal in 0..self.rows.len() {
            self.advance(stored, diagonal, self.rows[diagonal].clone(), watch)?;
            for row in self.rows[diagonal].clone() {
                out[row * self.m + diagonal - row] =
                    stored.totals[stored.index(diagonal, row, 0, 0)];
            }
        }
        Ok(())
    }

    fn penalty(&self) -> Option<f64> {
        (self.options.penalty > 0.0).then_some(self.options.penalty)
    }

    fn is_start(&self, i: usize, j: usize) -> bool {
        let open = self.options.open_begin;
        (j == 0 && i <= open.a) || (i == 0 && j <= open.b)
    }

    fn is_end(&self, i: usize, j: usize) -> bool {
        let (open, rows_left, columns_left) =
            (self.options.open_end, self.n - 1 - i, self.m - 1 - j);
        (columns_left == 0 && rows_left <= open.a) || (rows_left == 0 && columns_left <= open.b)
    }

    /// Stores the costs for `rows` of a diagonal, and for the cells that long steps pass through.
    fn store_costs(
        &mut self,
        stored: &mut Diagonals,
        diagonal: usize,
        rows: &Range<usize>,
        watch: &mut Watch,
    ) -> Result<()> {
        let margin = if self.depth > 2 { REACH } else { 0 };
        let lowest = stored.first_row.max((diagonal + 1).saturating_sub(self.m));
        let beyond = self.n.min(diagonal + 1).min(stored.first_row + stored.stride - REACH - LANES);
        let rows = rows.start.saturating_sub(margin).max(lowest)..beyond.min(rows.end + margin);
        if rows.is_empty() {
            return Ok(());
        }
        let at = stored.index(diagonal, rows.start, 0, 0);
        self.costs.fill(diagonal, rows, &mut stored.costs[at..], watch)
    }

    /// Computes `rows` of a diagonal.
    fn advance(
        &mut self,
        stored: &mut Diagonals,
        diagonal: usize,
        rows: Range<usize>,
        watch: &mut Watch,
    ) -> Result<()> {
        self.store_costs(stored, diagonal, &rows, watch)?;
        let penalty = self.penalty();
        with_pattern!(self.options.steps, P => {
            dispatch!(simd => relax::<_, P>(simd, stored, diagonal, rows.clone(), penalty))
        });
        for row in [0, diagonal] {
            if rows.contains(&row) && self.is_start(row, diagonal - row) {
                let at = stored.index(diagonal, row, 0, 0);
                stored.totals[at] = stored.costs[at];
            }
        }
        watch.spend(20.0 + 0.5 * rows.len() as f64)
    }

    /// Runs to the last diagonal, with a checkpoint before each `interval` of them.
    fn forward(
        &mut self,
        stored: &mut Diagonals,
        interval: usize,
        watch: &mut Watch,
    ) -> Result<(End, Vec<Checkpoint>)> {
        let mut end = End { total: INFINITE, diagonal: 0, row: 0 };
        let mut checkpoints = Vec::new();
        for stretch in pieces(0..self.rows.len(), interval) {
            let save = |diagonal: usize| {
                let rows = self.rows[diagonal].clone();
                let totals =
                    &stored.totals[stored.index(diagonal, rows.start, 0, 0)..][..rows.len()];
                (rows, totals.to_vec())
            };
            checkpoints.push(
                (stretch.start.saturating_sub(self.depth)..stretch.start).map(save).collect(),
            );
            for diagonal in stretch {
                let rows = self.rows[diagonal].clone();
                self.advance(stored, diagonal, rows.clone(), watch)?;
                for row in [self.n - 1, (diagonal + 1).saturating_sub(self.m)] {
                    if rows.contains(&row) && self.is_end(row, diagonal - row) {
                        let total = stored.totals[stored.index(diagonal, row, 0, 0)];
                        end = if total < end.total { End { total, diagonal, row } } else { end };
                    }
                }
                if diagonal % 16 == 15
                    && self.limit < INFINITE
                    && self.is_hopeless(stored, diagonal)
                {
                    return Ok((end, checkpoints));
                }
            }
        }
        Ok((end, checkpoints))
    }

    /// The distance: infinite if there is no path, and NaN if undefined costs may be why.
    pub fn distance(mut self, watch: &mut Watch) -> Result<f64> {
        if self.rows.is_empty() {
            return Ok(f64::NAN);
        }
        let stored = &mut Diagonals::new(self.depth + 1, 0..self.n);
        let total = self.forward(stored, self.rows.len(), watch)?.0.total;
        let undefined = total == INFINITE && self.costs.met_undefined();
        Ok(if undefined { f64::NAN } else { self.options.distance(total, self.n, self.m) })
    }

    /// Every total that the cell (row, last - row) depends on, back to the checkpoint at `first`.
    fn recompute(
        &mut self,
        checkpoint: &Checkpoint,
        (first, last): (usize, usize),
        row: usize,
        watch: &mut Watch,
    ) -> Result<Diagonals> {
        let count = last - first + 1 + self.depth;
        let mut stored = Diagonals::new(count, row.saturating_sub(count)..row + 1);
        for diagonal in first - checkpoint.len()..=last {
            let window = self.rows[diagonal].clone();
            let start = window.start.max(row.saturating_sub(last - diagonal)).min(row + 1);
            let rows = start..window.end.clamp(start, row + 1);
            match checkpoint.get(diagonal + checkpoint.len() - first) {
                None => self.advance(&mut stored, diagonal, rows, watch)?,
                Some((saved, totals)) => {
                    self.store_costs(&mut stored, diagonal, &rows, watch)?;
                    for row in rows {
                        let at = stored.index(diagonal, row, 0, 0);
                        stored.totals[at] = totals[row - saved.start];
                    }
                }
            }
        }
        Ok(stored)
    }

    /// The best path over the observed points.
    pub fn align(mut self, watch: &mut Watch) -> Result<Alignment> {
        ensure!(!self.rows.is_empty(), "cannot align a series that has no observed point");
        // This interval balances the memory of the checkpoints against that of one triangle.
        let interval = (0.5 * self.options.cells(self.n, self.m).cbrt()) as usize;
        let interval = interval.max(64).next_power_of_two() - self.depth;
        let saved = 8.0 * self.options.cells(self.n, self.m) * self.depth as f64 / interval as f64;
        let triangle = 16.0 * ((interval + self.depth) as f64).powi(2);
        ensure_memory(saved + triangle, "limit the warping with radius")?;
        // A short pair keeps every diagonal, and has nothing to recompute.
        let is_short = self.rows.len() <= interval;
        let mut stored =
            Diagonals::new(self.depth + if is_short { self.rows.len() } else { 1 }, 0..self.n);
        let (End { total, mut diagonal, mut row }, checkpoints) =
            self.forward(&mut stored, interval, watch)?;
        let distance = self.options.distance(total, self.n, self.m);
        ensure!(
            distance < INFINITE || total == INFINITE,
            "the series are further apart than max_dist"
        );
        if total == INFINITE {
            return Err(Error::NoPath(self.n, self.m));
        }
        let pattern = self.options.steps.pattern();
        let (common, penalty) = (pattern.common_weight(), self.penalty());
        let mut cells = Vec::with_capacity(self.n + self.m);
        'walk: loop {
            let first = diagonal / interval * interval;
            if !is_short {
                stored =
                    self.recompute(&checkpoints[first / interval], (first, diagonal), row, watch)?;
            }
            while diagonal >= first {
                let behind = Behind { simd: (), stored: &stored, diagonal, row };
                let cell = |rows, columns| {
                    ([row - rows, diagonal - row - columns], behind.cost(rows, columns))
                };
                cells.push(cell(0, 0));
                if self.is_start(row, diagonal - row) {
                    break 'walk;
                }
                let (_, step) = (pattern.steps.iter())
                    .map(|step| (step.arrival::<f64>(&behind, common, penalty), step))
                    .min_by(|a, b| a.0.total_cmp(&b.0))
                    .expect("every pattern has steps");
                cells.extend(step.via.iter().rev().map(|&(rows, columns, _)| cell(rows, columns)));
                (row, diagonal) = (row - step.from.0, diagonal - step.from.0 - step.from.1);
            }
        }
        let (path, costs) = cells.into_iter().rev().unzip();
        Ok(Alignment { distance, path, costs })
    }
}
