//! DTW barycentre averaging (Petitjean, Ketterlin and Gancarski 2011): each point of the centre
//! moves to the mean of the points that are matched to it.

use super::costs::one_gene;
use super::series::Series;
use super::steps::{Neighborhood, recurrence};
use super::{Cost, Options, clean, pair_by_pair};
use crate::error::{Result, ensure};
use crate::parallel::Watch;
use crate::simd::*;
use crate::{Matrix, Runner};

const SERIES_PER_TASK: usize = 8 * LANES;
/// Up to this many cells, eight pairs keep all their totals at once.
const MOST_CELLS_IN_LANES: usize = 1 << 16;

/// Per gene and point of the centre, the sum and the number of the matched values.
type Sums = Vec<[f64; 2]>;

/// A cell's three neighbours under the default steps, and its own cost.
struct Corner<S: Simd>([[Lanes<S>; 2]; 2]);

impl<S: Simd> Neighborhood<Lanes<S>> for Corner<S> {
    #[inline(always)]
    fn total(&self, rows: usize, columns: usize) -> Lanes<S> {
        self.0[rows.min(1)][columns.min(1)]
    }

    #[inline(always)]
    fn cost(&self, _: usize, _: usize) -> Lanes<S> {
        self.0[0][0]
    }
}

/// Matches up to eight series of one gene to the centre, without any option but the cost.
#[inline(always)]
fn match_in_lanes<S: Simd>(
    simd: S,
    centre: &[f64],
    members: &[Series],
    squared: bool,
    slots: &mut Vec<Slot>,
    sums: &mut Sums,
) {
    let width = members.iter().map(Series::len).max().unwrap_or(0) + 1;
    slots.resize(slots.len().max(width * (centre.len() + 2)), Slot::default());
    let (values, totals) = slots.split_at_mut(width);
    for (lane, member) in members.iter().enumerate() {
        values[1..]
            .iter_mut()
            .zip(member.values().values(0))
            .for_each(|(slot, value)| slot.0[lane] = value);
    }
    // A border of unreachable cells lies above and to the left, but for its corner.
    totals[..width].fill(Slot::filled(f64::INFINITY));
    totals[0] = Slot::default();
    for (i, &point) in centre.iter().enumerate() {
        let (above, row) = totals[i * width..][..2 * width].split_at_mut(width);
        let (mut left, mut diagonal) = (splat(simd, f64::INFINITY), above[0].load(simd));
        row[0].store(left);
        for ((cell, up), value) in row[1..].iter_mut().zip(&above[1..]).zip(&values[1..]) {
            let (cost, up) = (one_gene(value.load(simd) - point, squared), up.load(simd));
            (left, diagonal) =
                (recurrence::<S, 0>(&Corner([[cost, left], [up, diagonal]]), None), up);
            cell.store(left);
        }
    }
    // The eight walks go in step, so that none waits for its own last comparison.
    let mut cells: [_; LANES] = std::array::from_fn(|lane| {
        members.get(lane).map_or((0, 0), |own| (centre.len(), own.len()))
    });
    while cells.iter().any(|&(i, j)| i > 0 && j > 0) {
        for (lane, (i, j)) in
            cells.iter_mut().enumerate().filter(|(_, cell)| cell.0 > 0 && cell.1 > 0)
        {
            sums[*i - 1] = [sums[*i - 1][0] + values[*j].0[lane], sums[*i - 1][1] + 1.0];
            let behind = |back: usize| totals[*i * width + *j - back].0[lane];
            let (diagonal, up, left) = (behind(width + 1), behind(width), behind(1));
            *i -= usize::from((diagonal <= left) | (up <= left));
            *j -= usize::from((diagonal <= up) | (left < up));
        }
    }
}

fn matched(
    centre: Matrix,
    members: &[Series],
    options: &Options,
    slots: &mut Vec<Slot>,
    watch: &mut Watch,
) -> Result<Sums> {
    let (mut sums, length) = (vec![[0.0; 2]; centre.rows() * centre.columns()], centre.columns());
    let (metric, longest) =
        (pair_by_pair(members, options)?, members.iter().map(Series::len).max().unwrap_or(0));
    let is_plain = *options == Options { cost: options.cost, ..Default::default() };
    if let Some(points) = centre
        .row_major()
        .filter(|_| metric.is_one_gene() && is_plain && length * longest <= MOST_CELLS_IN_LANES)
    {
        for members in members.chunks(LANES) {
            dispatch!(simd => match_in_lanes(simd, points, members, options.cost == Cost::Squared, slots, &mut sums));
            watch.spend((3 * length * longest) as f64)?;
        }
        return Ok(sums);
    }
    for member in members.iter().filter(|member| member.len() > 0).map(Series::values) {
        for [i, j] in
            metric.once((centre, member), watch, |wavefront, watch| wavefront.align(watch))?.path
        {
            for (gene, value) in
                member.transposed().values(j).enumerate().filter(|(_, value)| !value.is_nan())
            {
                let [sum, count] = &mut sums[gene * length + i];
                (*sum, *count) = (*sum + value, *count + 1.0);
            }
        }
    }
    Ok(sums)
}

/// Moves `centre`, genes x times, until no point moves by over `tolerance`, or `iterations` times.
pub fn barycenter(
    given: &[Matrix],
    centre: &mut [f64],
    (iterations, tolerance): (usize, f64),
    options: &Options,
    runner: &Runner,
) -> Result<()> {
    ensure!(!options.derivative, "a barycentre averages values, and takes no derivative");
    let series = clean(given.iter().copied(), options)?;
    let genes = given.first().map_or(0, Matrix::rows);
    ensure!(
        genes > 0 && !centre.is_empty() && centre.len().is_multiple_of(genes),
        "init must have the series' genes and at least one time"
    );
    ensure!(
        centre.iter().all(|value| value.is_finite()),
        "init must have no missing or infinite value"
    );
    let length = centre.len() / genes;
    let work = series.iter().map(|own| own.len() * length * genes).sum::<usize>() as f64;
    for iteration in 0..iterations {
        runner.stage(iteration, iterations);
        let current = Matrix::new(centre, genes, length)?;
        let parts =
            runner.map(work / 2.0, series.chunks(SERIES_PER_TASK), |slots, members, watch| {
                matched(current, members, options, slots, watch)
            })?;
        let mut moved = 0.0_f64;
        for (at, point) in centre.iter_mut().enumerate() {
            let [sum, count] =
                [0, 1].map(|field| parts.iter().map(|part| part[at][field]).sum::<f64>());
            let mean = if count > 0.0 { sum / count } else { *point };
            (moved, *point) = (moved.max((mean - *point).abs()), mean);
        }
        if moved <= tolerance {
            break;
        }
        runner.checkpoint()?;
    }
    Ok(())
}
