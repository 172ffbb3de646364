//! Keeps the pairs within a distance, and never more than one tile of the matrix a thread.

use super::{Pairs, Tile};
use crate::Runner;
use crate::error::{Result, ensure, ensure_memory};
use crate::matrix::pieces;
use crate::simd::*;

type Found = Vec<(u32, u32, f64)>;

/// Calls `keep` with each position whose cell is at most `limit`.
#[inline(always)]
fn scan<S: Simd>(simd: S, cells: &[f64], limit: f64, mut keep: impl FnMut(usize)) {
    let (vectors, rest) = cells.as_chunks::<LANES>();
    for (index, vector) in vectors.iter().enumerate() {
        let mut near = load(simd, vector, 0).simd_le(limit).to_bitmask();
        while near != 0 {
            keep(index * LANES + near.trailing_zeros() as usize);
            near &= near - 1;
        }
    }
    (cells.len() - rest.len()..cells.len()).filter(|&at| cells[at] <= limit).for_each(keep);
}

pub(super) fn write(pairs: &Pairs, radius: f64, all: &mut Found, runner: &Runner) -> Result<()> {
    ensure!(radius >= 0.0, "max_distance must be 0 or more, not {radius}");
    ensure!(pairs.rows.max(pairs.columns) <= i32::MAX as usize, "there are too many rows");
    ensure!(
        pairs.plan.symmetric || !pairs.one_set,
        "under these options a pair has a distance in each direction; use neighbors or cdist"
    );
    let (plan, blocks) = (pairs.plan, pairs.columns.div_ceil(pairs.plan.block));
    let limit = if pairs.squared { radius.next_up().powi(2).next_up() } else { radius };
    let limits = vec![limit; plan.block];
    let work = pairs.rows as f64 * pairs.columns as f64 * plan.pair_work;
    // Few rows are split by blocks of columns as well.
    let per_task = if pairs.rows >= 16 * plan.strip { blocks.max(1) } else { 1 };
    let tasks = pieces(0..pairs.rows, plan.strip).flat_map(|rows| {
        let first = if pairs.one_set { rows.start / plan.block } else { 0 };
        pieces(first..blocks, per_task).map(move |own| (rows.clone(), own))
    });
    let tasks = tasks.collect::<Vec<_>>().into_iter();
    let new_state = || ((pairs.new_fill)(), Vec::new(), Found::new());
    let states =
        runner.for_each(work, tasks, new_state, |(fill, cells, found), (rows, own), watch| {
            let (row_block, positions) = pairs.locate(&rows);
            for block in own {
                let (first, upper) = (block * plan.block, pairs.one_set && block == row_block);
                let width = plan.block.min(pairs.columns - first);
                if found.capacity() - found.len() < rows.len() * width {
                    // The caller needs several times this again, to sort the pairs into rows.
                    let wanted = found.len() + rows.len() * width;
                    ensure_memory(100.0 * wanted as f64, "lower max_distance")?;
                    found.reserve(wanted);
                }
                let bounds = Some((&limits[..], &limits[..]));
                let mut tile =
                    Tile { upper, bounds, ..Tile::over(cells, positions.clone(), width) };
                fill((row_block, block), &mut tile, watch)?;
                let mut keep = |position: usize, column: usize, cell: f64| {
                    let distance = if pairs.squared { cell.sqrt() } else { cell };
                    if distance <= radius {
                        let row = rows.start + position - positions.start;
                        found.push((row as u32, (first + column) as u32, distance));
                    }
                };
                tile.listed.iter().for_each(|&(position, column, cell)| keep(position, column, cell));
                if !tile.has_cells {
                    continue;
                }
                for position in positions.clone() {
                    let start = tile.first_wanted(position);
                    let line = &tile.row(position)[start..];
                    dispatch!(simd => scan(simd, line, limit, |at| keep(position, start + at, line[at])));
                }
            }
            Ok(())
        })?;
    states.into_iter().for_each(|(_, _, mut found)| all.append(&mut found));
    Ok(())
}
