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

pub(super) fn write<T: Send>(
    pairs: &Pairs,
    mut out: &mut [T],
    convert: impl Fn(f64) -> T + Sync,
    runner: &Runner,
) -> Result<()> {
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
    let blocks_per_task = if whole_strips { block_count } else { 1 };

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
    let new_state = || ((pairs.new_fill)(), Tile::default());
    // `take` tells the runner how many tasks there are.
    runner.for_each(work, tasks.take(task_count), new_state, |(fill, tile), mut task, watch| {
        for block in task.blocks {
            fill(task.rows.clone(), block, tile, watch)?;
            for (row, rest) in task.rows.clone().zip(&mut task.outputs) {
                let columns = pairs.kept_columns(row, block..block + 1);
                let values = &tile.row(row % plan.block)[columns.start - block * plan.block..];
                for (cell, &value) in take_front(rest, columns.len()).iter_mut().zip(values) {
                    *cell = convert(value);
                }
            }
        }
        Ok(())
    })?;
    Ok(())
}
