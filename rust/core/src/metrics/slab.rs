//! Euclidean neighbours in a few dimensions. With the rows sorted along one column, a query need
//! only meet the slab that lies within its farthest neighbour's distance.

use super::Options;
use super::minkowski::{Norm, SquaredEuclidean};
use crate::pairwise::{Job, Objects, Output};
use crate::simd::*;
use crate::{Matrix, Result};

const MOST_POINTS: usize = 3;
const MOST_NEIGHBORS: usize = 32;
/// With fewer rows or queries, sorting costs more than it saves.
const FEWEST_ROWS: usize = 2048;
const QUERIES_PER_TASK: usize = 256;

struct Sorted {
    axis: usize,
    /// The rows' positions, ascending along `axis`.
    order: Vec<usize>,
    /// Eight rows each, filled up with NaN. Absent columns are 0.
    panels: Vec<[Slot; MOST_POINTS]>,
}

fn point(rows: Matrix, row: usize) -> [f64; MOST_POINTS] {
    std::array::from_fn(|column| if column < rows.columns() { rows.get(row, column) } else { 0.0 })
}

impl Sorted {
    fn new(rows: Matrix) -> Self {
        let along = |axis| {
            let mut order: Vec<_> =
                (0..rows.rows()).map(|row| (rows.get(row, axis), row)).collect();
            order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            (order[order.len() * 3 / 4].0 - order[order.len() / 4].0, axis, order)
        };
        let widest = (0..rows.columns()).map(along).max_by(|a, b| a.0.total_cmp(&b.0));
        let (_, axis, order) = widest.expect("the rows have points");
        let order: Vec<_> = order.into_iter().map(|(_, row)| row).collect();
        let mut panels = vec![[Slot::filled(f64::NAN); MOST_POINTS]; order.len().div_ceil(LANES)];
        for (at, &row) in order.iter().enumerate() {
            for (slot, value) in panels[at / LANES].iter_mut().zip(point(rows, row)) {
                slot.0[at % LANES] = value;
            }
        }
        Self { axis, order, panels }
    }

    /// Fills `nearest` with distances and positions, leaving out the row `own`.
    #[inline(always)]
    fn search<S: Simd>(
        &self,
        simd: S,
        query: [f64; MOST_POINTS],
        own: Option<usize>,
        nearest: &mut [(f64, usize)],
    ) {
        nearest.fill((f64::INFINITY, usize::MAX));
        let (x, last, mut bound) = (query[self.axis], nearest.len() - 1, f64::INFINITY);
        let start = self.panels.partition_point(|panel| panel[self.axis].0[0] <= x);
        let (mut left, mut right) = (0..start, start..self.panels.len());
        while !(left.is_empty() && right.is_empty()) {
            for (index, is_left) in [(left.next_back(), true), (right.next(), false)] {
                let Some(index) = index else { continue };
                let (panel, mut total) = (&self.panels[index], splat(simd, 0.0));
                for (&value, slot) in query.iter().zip(panel) {
                    total = SquaredEuclidean.add(total, splat(simd, value) - slot.load(simd));
                }
                let mut near = total.simd_le(bound).to_bitmask();
                while near != 0 {
                    let lane = near.trailing_zeros() as usize;
                    let found = (total.to_array()[lane].sqrt(), self.order[index * LANES + lane]);
                    if Some(found.1) != own && found < nearest[last] {
                        let place = nearest.partition_point(|&held| held < found);
                        nearest.copy_within(place..last, place + 1);
                        nearest[place] = found;
                        bound = nearest[last].0.next_up().powi(2).next_up();
                    }
                    near &= near - 1;
                }
                // Every row still to come on this side is at least as far along the axis.
                if (panel[self.axis].0[0] - x).powi(2) > bound {
                    *(if is_left { &mut left } else { &mut right }) = 0..0;
                }
            }
        }
    }
}

/// Does the job, unless it is of another kind or has gaps.
pub(super) fn try_nearest(job: &mut Job, options: &Options) -> Option<Result<()>> {
    let (points, is_one_set) = (job.points().ok()?, job.b.is_none());
    let (Objects::Rows(queries), Objects::Rows(rows), Output::Nearest { k, indices, distances }) =
        (job.a, job.b.unwrap_or(job.a), &mut job.output)
    else {
        return None;
    };
    let k = *k;
    let is_whole = |set: Matrix| {
        set.rows() >= FEWEST_ROWS
            && (0..set.rows()).flat_map(|row| point(set, row)).all(f64::is_finite)
    };
    let suits = (options.min_overlap.unwrap_or(0)..=MOST_POINTS).contains(&points)
        && !options.single
        && (1..=MOST_NEIGHBORS).contains(&k)
        && [indices.len(), distances.len()] == [queries.rows() * k; 2]
        && is_whole(queries)
        && is_whole(rows);
    if !suits {
        return None;
    }
    let (sorted, work, cells) =
        (Sorted::new(rows), 0.05 * rows.rows() as f64, QUERIES_PER_TASK * k);
    let tasks = distances.chunks_mut(cells).zip(indices.chunks_mut(cells)).enumerate();
    let (all_work, new_list) = (work * queries.rows() as f64, || vec![(0.0, 0); k]);
    let done = job.runner.for_each(all_work, tasks, new_list, |nearest, (task, outputs), watch| {
        let lines = outputs.0.chunks_mut(k).zip(outputs.1.chunks_mut(k));
        for (row, (distances, indices)) in (task * QUERIES_PER_TASK..).zip(lines) {
            let (query, own) = (point(queries, row), is_one_set.then_some(row));
            dispatch!(simd => sorted.search(simd, query, own, nearest));
            for (at, &(distance, index)) in nearest.iter().enumerate() {
                (distances[at], indices[at]) = (distance, index as i64);
            }
            watch.spend(work)?;
        }
        Ok(())
    });
    Some(done.map(drop))
}
