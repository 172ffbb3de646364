//! Keeps the `k` nearest of each row, and never more than one tile of the matrix.

use super::{Pairs, Tile};
use crate::Runner;
use crate::error::{Result, ensure};
use crate::matrix::pieces;

/// Distances tested against the bound at once.
const SCAN: usize = 16;

/// The best candidates so far for one row. They arrive in order of index.
struct Shortlist {
    k: usize,
    candidates: Vec<(f64, usize)>,
    /// No candidate beyond this distance can be among the `k` nearest.
    bound: f64,
}

fn nearer(a: &(f64, usize), b: &(f64, usize)) -> std::cmp::Ordering {
    a.0.total_cmp(&b.0).then(a.1.cmp(&b.1))
}

impl Shortlist {
    fn offer(&mut self, first_index: usize, distances: &[f64]) {
        for (chunk, start) in distances.chunks(SCAN).zip((first_index..).step_by(SCAN)) {
            if !chunk.iter().fold(false, |any, &distance| any | (distance <= self.bound)) {
                continue;
            }
            let indexed = chunk.iter().copied().zip(start..);
            self.candidates.extend(indexed.filter(|&(distance, _)| distance <= self.bound));
            if self.candidates.len() >= 2 * self.k {
                // A later candidate loses a tie, so the bound excludes the k-th distance itself.
                self.bound =
                    self.candidates.select_nth_unstable_by(self.k - 1, nearer).1.0.next_down();
                self.candidates.truncate(self.k);
            }
        }
    }

    fn write(mut self, indices: &mut [i64], distances: &mut [f64]) {
        self.candidates.sort_unstable_by(nearer);
        let found = self.candidates.iter().map(|&(distance, index)| (index as i64, distance));
        let padded = found.chain(std::iter::repeat((-1, f64::NAN)));
        for ((index, distance), neighbor) in indices.iter_mut().zip(distances).zip(padded) {
            (*index, *distance) = neighbor;
        }
    }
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

    let outputs = indices.chunks_mut(plan.strip * k).zip(distances.chunks_mut(plan.strip * k));
    let tasks = pieces(0..pairs.rows, plan.strip).zip(outputs);
    let work = pairs.rows as f64 * pairs.columns as f64 * plan.pair_work;
    let new_state = || ((pairs.new_fill)(), Vec::new());
    runner.for_each(
        work,
        tasks,
        new_state,
        |(fill, buffer), (rows, (indices, distances)), watch| {
            let new_shortlist = |_| Shortlist { k, candidates: Vec::new(), bound: f64::INFINITY };
            let mut shortlists: Vec<_> = rows.clone().map(new_shortlist).collect();
            for (block, columns) in pieces(0..pairs.columns, plan.block).enumerate() {
                let (row_block, positions) = pairs.locate(&rows);
                let mut tile = Tile::over(buffer, positions, columns.len());
                fill((row_block, block), &mut tile, watch)?;
                for ((row, shortlist), values) in rows.clone().zip(&mut shortlists).zip(tile.lines)
                {
                    if pairs.one_set && columns.contains(&row) {
                        values[row - columns.start] = f64::NAN;
                    }
                    shortlist.offer(columns.start, values);
                }
            }
            let outputs = indices.chunks_mut(k).zip(distances.chunks_mut(k));
            for (shortlist, (indices, distances)) in shortlists.into_iter().zip(outputs) {
                shortlist.write(indices, distances);
            }
            Ok(())
        },
    )?;
    Ok(())
}
