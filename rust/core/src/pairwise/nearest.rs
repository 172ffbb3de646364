//! Keeps the `k` nearest of each row, and never more than one tile of the matrix a thread.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{Pairs, Tile};
use crate::Runner;
use crate::error::{Result, ensure, ensure_memory};
use crate::ladder::{key_value, sort_key};
use crate::matrix::pieces;
use crate::simd::*;

/// Enough work in a task to repay looking up the bounds of its rows and columns.
const TASK_WORK: f64 = 300_000.0;
/// Candidates wait in about this much memory, or in half the output's if that is more.
const WAITING_BYTES: usize = 24 << 20;
/// Up to this many neighbours, a candidate goes straight to its place and tightens the bound.
const MOST_KEPT_SORTED: usize = 32;
/// A pair that takes this long is told how far apart it may be.
const WORTH_ABANDONING: f64 = 50.0;
/// What every real neighbour beats.
const NOBODY: Neighbor = Neighbor(u128::MAX);

/// A distance above an index, so that integers' order is the neighbours' order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Neighbor(u128);

impl Neighbor {
    #[inline(always)]
    fn new(distance: f64, index: usize) -> Self {
        Self(u128::from(sort_key(distance)) << 64 | index as u128)
    }

    /// For `NOBODY`, NaN and -1.
    #[inline(always)]
    fn parts(self) -> (f64, i64) {
        (key_value((self.0 >> 64) as u64), self.0 as i64)
    }
}

/// One row of the output, which holds the nearest so far. Candidates come in any order.
struct Shortlist<'a> {
    distances: &'a mut [f64],
    indices: &'a mut [i64],
    held: usize,
    farthest: Neighbor,
    /// Candidates that beat `farthest`. They are taken in when this is full.
    waiting: Vec<Neighbor>,
}

impl Shortlist<'_> {
    /// No candidate from index `first` on can get in beyond this distance.
    #[inline(always)]
    fn bound(&self, first: usize) -> f64 {
        match self.farthest.parts() {
            (_, -1) => f64::INFINITY,
            (distance, index) if index < first as i64 => distance.next_down(),
            (distance, _) => distance,
        }
    }

    #[inline(always)]
    fn offer(&mut self, candidate: Neighbor, buffer: &mut Vec<Neighbor>) {
        if candidate >= self.farthest {
            return;
        }
        if self.indices.len() <= MOST_KEPT_SORTED {
            return self.insert(candidate);
        }
        self.waiting.push(candidate);
        if self.waiting.len() == self.waiting.capacity() {
            self.select(buffer);
            self.write(buffer);
        }
    }

    #[inline(always)]
    fn at(&self, position: usize) -> Neighbor {
        Neighbor::new(self.distances[position], self.indices[position] as usize)
    }

    fn insert(&mut self, candidate: Neighbor) {
        let (k, parts) = (self.indices.len(), candidate.parts());
        self.held = k.min(self.held + 1);
        let mut hole = self.held - 1;
        while hole > 0 && (self.distances[hole - 1], self.indices[hole - 1]) > parts {
            self.distances[hole] = self.distances[hole - 1];
            self.indices[hole] = self.indices[hole - 1];
            hole -= 1;
        }
        (self.distances[hole], self.indices[hole]) = parts;
        if self.held == k {
            self.farthest = self.at(k - 1);
        }
    }

    /// Puts the nearest of those held and waiting in `buffer`, in no order.
    fn select(&mut self, buffer: &mut Vec<Neighbor>) {
        let k = self.indices.len();
        buffer.clear();
        buffer.append(&mut self.waiting);
        buffer.extend((0..self.held).map(|position| self.at(position)));
        if buffer.len() >= k {
            self.farthest = *buffer.select_nth_unstable(k - 1).1;
            buffer.truncate(k);
        }
    }

    fn write(&mut self, neighbors: &[Neighbor]) {
        self.held = neighbors.len();
        for (cells, neighbor) in self.distances.iter_mut().zip(&mut *self.indices).zip(neighbors) {
            (*cells.0, *cells.1) = neighbor.parts();
        }
    }

    fn sort(&mut self, buffer: &mut Vec<Neighbor>) {
        self.select(buffer);
        buffer.sort_unstable();
        buffer.resize(self.indices.len(), NOBODY);
        self.write(buffer);
    }
}

/// Every row's shortlist, for any thread to add to.
struct Shortlists<'a> {
    lists: Vec<Mutex<Shortlist<'a>>>,
    /// Whether tiles hold the distances' squares.
    squared: bool,
}

impl<'a> Shortlists<'a> {
    fn of(&self, row: usize) -> MutexGuard<'_, Shortlist<'a>> {
        self.lists[row].lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A bound on distances as one on the cells of a tile.
    #[inline(always)]
    fn in_cells(&self, bound: f64) -> f64 {
        if self.squared && bound >= 0.0 { bound.next_up().powi(2).next_up() } else { bound }
    }

    /// Offers `other` to `row`, if the cell is within that row's bound, and tightens the bound.
    #[inline(always)]
    fn offer_one(
        &self,
        (row, other): (usize, usize),
        cell: f64,
        bound: &mut f64,
        buffer: &mut Vec<Neighbor>,
    ) {
        if cell <= *bound {
            let mut list = self.of(row);
            list.offer(Neighbor::new(if self.squared { cell.sqrt() } else { cell }, other), buffer);
            *bound = self.in_cells(list.bound(0));
        }
    }

    /// Offers one row's distances to the columns from `first` on, each with its own bound.
    #[inline(always)]
    fn offer<S: Simd>(
        &self,
        simd: S,
        (row, first): (usize, usize),
        distances: &[f64],
        column_bounds: &mut [f64],
        buffer: &mut Vec<Neighbor>,
    ) {
        let (mut bound, column_bounds) =
            (self.in_cells(self.of(row).bound(first)), &mut column_bounds[..distances.len()]);
        let mut start = 0;
        while start < distances.len() {
            let (skipped, mut near) =
                next_near(simd, &distances[start..], bound, &column_bounds[start..]);
            start += skipped;
            while near != 0 {
                let position = start + near.trailing_zeros() as usize;
                let (cell, column) = (distances[position], first + position);
                let distance = if self.squared { cell.sqrt() } else { cell };
                if cell <= bound {
                    let mut list = self.of(row);
                    list.offer(Neighbor::new(distance, column), buffer);
                    bound = self.in_cells(list.bound(column));
                }
                if cell <= column_bounds[position] {
                    let mut list = self.of(column);
                    list.offer(Neighbor::new(distance, row), buffer);
                    column_bounds[position] = self.in_cells(list.bound(row));
                }
                near &= near - 1;
            }
            start += LANES;
        }
    }
}

/// Where the first vector with a distance within either bound starts, and its lanes to look at.
#[inline(always)]
fn next_near<S: Simd>(simd: S, distances: &[f64], bound: f64, bounds: &[f64]) -> (usize, u64) {
    let (vectors, rest) = distances.as_chunks::<LANES>();
    for (index, (vector, bounds)) in vectors.iter().zip(bounds.as_chunks::<LANES>().0).enumerate() {
        let near = load(simd, vector, 0).simd_le(load(simd, bounds, 0).max(bound));
        if near.any_true() {
            return (index * LANES, near.to_bitmask());
        }
    }
    (vectors.len() * LANES, (1 << rest.len()) - 1)
}

/// Rows of one block, each with a block of columns.
///
/// Sorted input, met in order, would make nearly every candidate the best so far. So a row first
/// meets its own block, and then the others in the order of reversed bits.
fn tasks(pairs: &Pairs, mirrored: bool) -> impl Iterator<Item = (Range<usize>, usize)> {
    let (plan, blocks) = (pairs.plan, pairs.columns.div_ceil(pairs.plan.block));
    let wanted_rows = ((TASK_WORK / plan.pair_work) as usize / plan.block).max(1);
    let rows_per_task = wanted_rows.next_multiple_of(plan.strip);
    let parts: Vec<_> =
        pieces(0..pairs.rows, plan.block).flat_map(|rows| pieces(rows, rows_per_task)).collect();
    let own_block = move |rows: &Range<usize>| rows.start / plan.block;
    let partners = |rows| if mirrored { blocks - own_block(rows) } else { blocks };
    let count = parts.iter().map(partners).sum();
    let bits = blocks.next_power_of_two().ilog2();
    let offsets = (0..1_usize << bits).map(move |step| step.reverse_bits().rotate_left(bits));
    let all = offsets.filter(move |&offset| offset < blocks).flat_map(move |offset| {
        let met = parts.clone().into_iter().map(move |rows| (own_block(&rows) + offset, rows));
        met.filter(move |(block, _)| !mirrored || *block < blocks)
    });
    // `take` tells the runner how many tasks there are.
    all.map(move |(block, rows)| (rows, block % blocks)).take(count)
}

pub(super) fn write(
    pairs: &Pairs,
    k: usize,
    indices: &mut [i64],
    distances: &mut [f64],
    runner: &Runner,
) -> Result<()> {
    let plan = pairs.plan;
    let others = pairs.columns.saturating_sub(usize::from(pairs.one_set));
    ensure!((1..=others).contains(&k), "k must be from 1 to {others}, not {k}");
    let cells = pairs.rows.saturating_mul(k);
    ensure!(indices.len() == cells && distances.len() == cells, "the output needs {cells} cells");

    let room = (WAITING_BYTES / size_of::<Neighbor>() / pairs.rows.max(1)).max(k / 2).clamp(1, k);
    let room = if k > MOST_KEPT_SORTED { room } else { 0 };
    let row_bytes = size_of::<Mutex<Shortlist>>() + room * size_of::<Neighbor>();
    ensure_memory(pairs.rows as f64 * row_bytes as f64, "ask for fewer neighbours or queries")?;
    let outputs = distances.chunks_mut(k).zip(indices.chunks_mut(k));
    let empty = |(distances, indices)| {
        let waiting = Vec::with_capacity(room);
        Mutex::new(Shortlist { distances, indices, held: 0, farthest: NOBODY, waiting })
    };
    let shortlists = Shortlists { lists: outputs.map(empty).collect(), squared: pairs.squared };
    // A pair is then computed once, and offered to both its rows.
    let mirrored = pairs.one_set && plan.symmetric;

    let work = pairs.rows as f64 * pairs.columns as f64 * plan.pair_work;
    let new_state =
        || ((pairs.new_fill)(), Vec::new(), Vec::new(), Vec::new(), Vec::new(), Vec::new());
    runner.for_each(work, tasks(pairs, mirrored), new_state, |state, task, watch| {
        let ((fill, cells, bounds, own_bounds, buffer, listed), (rows, block)) = (state, task);
        let columns = block * plan.block..pairs.columns.min((block + 1) * plan.block);
        let bound = |column| {
            if mirrored {
                shortlists.in_cells(shortlists.of(column).bound(rows.start))
            } else {
                f64::NEG_INFINITY
            }
        };
        bounds.clear();
        bounds.extend(columns.clone().map(bound));
        for strip in pieces(rows, plan.strip) {
            let (row_block, positions) = pairs.locate(&strip);
            let is_own = pairs.one_set && row_block == block;
            let upper = is_own && mirrored;
            let mut tile = Tile { upper, ..Tile::over(cells, positions, columns.len()) };
            own_bounds.clear();
            if pairs.screens || (plan.pair_work > WORTH_ABANDONING && !pairs.squared) {
                let bound = |row| shortlists.in_cells(shortlists.of(row).bound(0));
                own_bounds.extend(strip.clone().map(bound));
            }
            let mut bounded = Tile {
                bounds: (!own_bounds.is_empty()).then_some((&own_bounds[..], &bounds[..])),
                lines: tile.lines.iter_mut().map(|line| &mut **line).collect(),
                rows: tile.rows.clone(),
                upper,
                listed: std::mem::take(listed),
                has_cells: true,
            };
            fill((row_block, block), &mut bounded, watch)?;
            let has_cells = bounded.has_cells;
            *listed = bounded.listed;
            for (position, at, cell) in listed.drain(..) {
                let own = position - tile.rows.start;
                let (row, column) = (strip.start + own, columns.start + at);
                shortlists.offer_one((row, column), cell, &mut own_bounds[own], buffer);
                shortlists.offer_one((column, row), cell, &mut bounds[at], buffer);
            }
            if !has_cells {
                continue;
            }
            for (row, position) in strip.zip(tile.rows.clone()) {
                let first = tile.first_wanted(position);
                let line = tile.row(position);
                if is_own {
                    line[position] = f64::NAN;
                }
                let (corner, bounds) = ((row, columns.start + first), &mut bounds[first..]);
                dispatch!(simd => shortlists.offer(simd, corner, &line[first..], bounds, buffer));
            }
        }
        Ok(())
    })?;

    runner.preparing();
    let groups = pieces(0..pairs.rows, 4096_usize.div_ceil(k));
    runner.for_each(20.0 * cells as f64, groups, Vec::new, |buffer, rows, watch| {
        rows.clone().for_each(|row| shortlists.of(row).sort(buffer));
        watch.spend(20.0 * (rows.len() * k) as f64)
    })?;
    Ok(())
}
