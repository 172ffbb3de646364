//! Writes every distance, each cell once.

use std::ops::Range;

use super::{Pairs, Tile};
use crate::Runner;
use crate::error::{Result, ensure};
use crate::matrix::pieces;

/// With this many strips a thread, whole strips balance the load and keep writes sequential.
const STRIPS_PER_THREAD: usize = 8;

/// A rectangle of the result, with the stretch of output that each of its rows owns.
struct Task<'a, T> {
    rows: Range<usize>,
    blocks: Range<usize>,
    outputs: Vec<&'a mut [T]>,
}

impl Pairs<'_> {
    /// The columns among `blocks` that the output holds for `row`.
    fn kept_columns(&self, row: usize, blocks: Range<usize>) -> Range<usize> {
        let first = if self.one_set { row + 1 } else { 0 };
        let end = self.columns.min(blocks.end * self.plan.block);
        first.max(blocks.start * self.plan.block).min(end)..end
    }
}

fn take_front<'a, T>(slice: &mut &'a mut [T], count: usize) -> &'a mut [T] {
    slice.split_off_mut(..count).expect("the output's length was checked")
}

/// What a distance is stored as.
pub(super) trait Cell: Send + Sized {
    fn from_distance(distance: f64) -> Self;

    /// The cells themselves, if a metric can write to them.
    fn as_distances(cells: &mut [Self]) -> Option<&mut [f64]>;
}

impl Cell for f64 {
    fn from_distance(distance: f64) -> Self {
        distance
    }

    fn as_distances(cells: &mut [Self]) -> Option<&mut [f64]> {
        Some(cells)
    }
}

impl Cell for f32 {
    fn from_distance(distance: f64) -> Self {
        distance as f32
    }

    fn as_distances(_: &mut [Self]) -> Option<&mut [f64]> {
        None
    }
}

/// The tasks from `regions` stretches in turn. Threads at neighbouring ones would each clear the
/// same fresh page of the result.
fn far_apart<T>(tasks: Vec<T>, regions: usize) -> impl Iterator<Item = T> {
    let length = tasks.len().div_ceil(regions);
    let mut numbered: Vec<_> = tasks.into_iter().enumerate().collect();
    numbered.sort_by_key(|(index, _)| index % length);
    numbered.into_iter().map(|(_, task)| task)
}

pub(super) fn write<T: Cell>(pairs: &Pairs, mut out: &mut [T], runner: &Runner) -> Result<()> {
    let (rows, plan) = (pairs.rows as u128, pairs.plan);
    let cells = if pairs.one_set {
        rows * rows.saturating_sub(1) / 2
    } else {
        rows * pairs.columns as u128
    };
    ensure!(out.len() as u128 == cells, "out holds {} values but needs {cells}", out.len());
    if cells == 0 {
        return Ok(());
    }
    let work = cells as f64 * plan.pair_work;
    let block_count = pairs.columns.div_ceil(plan.block);
    let strips = pieces(0..pairs.rows, plan.strip);
    let whole_strips = strips.len() >= STRIPS_PER_THREAD * runner.threads_for(work);
    let blocks_per_task = match whole_strips {
        true => block_count,
        // Rows read as they lie wait on memory, and a thread finds its own stretch in cache again.
        false if pairs.rows == 1 && plan.object_work == 0.0 => {
            block_count.div_ceil(runner.threads_for(work))
        }
        false => 1,
    };

    let blocks_of =
        |rows: &Range<usize>| if pairs.one_set { rows.start / plan.block } else { 0 }..block_count;
    let task_count =
        strips.clone().map(|rows| blocks_of(&rows).len().div_ceil(blocks_per_task)).sum();
    let tasks = strips.flat_map(move |rows| {
        let blocks = blocks_of(&rows);
        let width = |row, blocks: &Range<usize>| pairs.kept_columns(row, blocks.clone()).len();
        let mut rests: Vec<_> =
            rows.clone().map(|row| take_front(&mut out, width(row, &blocks))).collect();
        pieces(blocks, blocks_per_task).map(move |blocks| {
            let outputs = rows.clone().zip(&mut rests);
            let outputs = outputs.map(|(row, rest)| take_front(rest, width(row, &blocks)));
            Task { outputs: outputs.collect(), rows: rows.clone(), blocks }
        })
    });
    // `take` tells the runner how many tasks there are.
    let tasks: Box<dyn Iterator<Item = Task<T>> + Send> = match whole_strips {
        true => Box::new(far_apart(tasks.collect(), runner.threads_for(work))),
        false => Box::new(tasks.take(task_count)),
    };
    let new_state = || ((pairs.new_fill)(), Vec::new());
    runner.for_each(work, tasks, new_state, |(fill, buffer), mut task, watch| {
        let (row_block, rows) = pairs.locate(&task.rows);
        for block in task.blocks {
            let stretches = task.rows.clone().zip(&mut task.outputs);
            let own =
                |(row, rest)| take_front(rest, pairs.kept_columns(row, block..block + 1).len());
            let mut outputs: Vec<_> = stretches.map(own).collect();
            let upper = pairs.one_set && block == row_block;
            // Writing in place hides the wait for the result's memory behind the arithmetic.
            let in_place: Option<_> =
                outputs.iter_mut().map(|cells| T::as_distances(cells)).collect();
            if let Some(lines) = in_place.filter(|_| !upper) {
                fill(
                    (row_block, block),
                    &mut Tile { upper, ..Tile::of(lines, rows.clone()) },
                    watch,
                )?;
                continue;
            }
            let width = plan.block.min(pairs.columns - block * plan.block);
            let mut tile = Tile { upper, ..Tile::over(buffer, rows.clone(), width) };
            fill((row_block, block), &mut tile, watch)?;
            for (cells, line) in outputs.into_iter().zip(tile.lines) {
                let distances = &line[width - cells.len()..];
                cells
                    .iter_mut()
                    .zip(distances)
                    .for_each(|(cell, &value)| *cell = T::from_distance(value));
            }
        }
        Ok(())
    })?;
    Ok(())
}
