//! Tests on condensed distance matrices: PERMANOVA (Anderson 2001) and Mantel's (1967).

use super::shuffle::Shuffle;
use super::{Batch, Resampled, pvalue, tally};
use crate::Runner;
use crate::error::{Result, ensure, ensure_memory};
use crate::parallel::Watch;
use crate::simd::*;

/// Sums that differ by this share of their greatest size are equal but for rounding.
const TIE_TOLERANCE: f64 = 1e-11;

/// A sum over the pairs of objects, under eight orders of the objects at once.
trait PairSum: Sync {
    fn objects(&self) -> usize;
    fn sums(&self, orders: &[usize], watch: &mut Watch) -> Result<[f64; LANES]>;

    fn observed(&self, runner: &Runner) -> Result<f64> {
        let identity: Vec<usize> = (0..self.objects()).collect();
        Ok(runner.serial(|watch| self.sums(&identity, watch))?[0])
    }
}

/// Counts the orders whose sum is at least `high` or at most `low`.
struct Tails<'a, T> {
    sum: &'a T,
    high: f64,
    low: f64,
    seed: u64,
}

impl<T: PairSum> Resampled for Tails<'_, T> {
    type Tally = u64;
    const DRAWS_PER_TASK: usize = 2 * LANES;

    fn empty(&self) -> u64 {
        0
    }

    fn work_per_draw(&self) -> f64 {
        (self.sum.objects() * (self.sum.objects() / 8 + 5)) as f64
    }

    fn add(&self, batch: Batch, reached: &mut u64, watch: &mut Watch) -> Result<()> {
        let n = self.sum.objects();
        for orders in Shuffle::free(n).orders(&batch, self.seed).chunks(LANES * n) {
            let sums = &self.sum.sums(orders, watch)?[..orders.len() / n];
            *reached +=
                sums.iter().filter(|&&sum| sum >= self.high || sum <= self.low).count() as u64;
        }
        Ok(())
    }
}

impl<T: PairSum> Tails<'_, T> {
    fn pvalue(&self, shuffles: usize, runner: &Runner) -> Result<f64> {
        ensure!(shuffles > 0, "n_resamples must be at least 1");
        Ok(pvalue(tally(self, shuffles, runner)?.into_iter().sum(), shuffles))
    }
}

/// Each object's distances to those after it.
fn rows_of(condensed: &[f64], objects: usize) -> impl Iterator<Item = &[f64]> {
    (0..objects).scan(condensed, move |rest, row| rest.split_off(..objects - row - 1))
}

fn check(distances: &[f64], objects: usize) -> Result<()> {
    ensure!(objects >= 3, "the test needs three or more objects, not {objects}");
    ensure!(
        distances.len() == objects * (objects - 1) / 2,
        "the distances are not between {objects} objects"
    );
    let are_usable = distances.iter().all(|distance| distance.abs() < 1e150);
    ensure!(are_usable, "a distance is missing or too large; leave out the objects that have none");
    Ok(())
}

/// The sum of squares within classes.
struct Within<'a> {
    distances: &'a [f64],
    /// Each object's class, and one over its size.
    members: Vec<[f64; 2]>,
}

#[inline(always)]
fn within_class<S: Simd>(simd: S, distances: &[f64], own: &Slot, others: &[Slot]) -> Lanes<S> {
    let own = own.load(simd);
    let mut sums = [splat(simd, 0.0); 4];
    let (fours, rest) = distances.as_chunks::<4>();
    for (distances, others) in fours.iter().zip(others.as_chunks::<4>().0) {
        unroll!(at in [0, 1, 2, 3] {
            let distance = splat(simd, distances[at]);
            sums[at] = only(others[at].load(simd).simd_eq(own), distance).mul_add(distance, sums[at]);
        });
    }
    for (&distance, other) in rest.iter().zip(&others[4 * fours.len()..]) {
        sums[0] += only(other.load(simd).simd_eq(own), splat(simd, distance * distance));
    }
    (sums[0] + sums[1]) + (sums[2] + sums[3])
}

impl PairSum for Within<'_> {
    fn objects(&self) -> usize {
        self.members.len()
    }

    fn sums(&self, orders: &[usize], watch: &mut Watch) -> Result<[f64; LANES]> {
        let n = self.objects();
        let field = |field: usize| -> Vec<Slot> {
            let of = |at| orders.get(at).map_or(0.0, |&object: &usize| self.members[object][field]);
            (0..n).map(|row| Slot(std::array::from_fn(|lane| of(lane * n + row)))).collect()
        };
        let (classes, shares, mut total) = (field(0), field(1), Slot::default());
        for (row, distances) in rows_of(self.distances, n).enumerate() {
            dispatch!(simd => {
                let sum = within_class(simd, distances, &classes[row], &classes[row + 1..]);
                total.store(sum.mul_add(shares[row].load(simd), total.load(simd)));
            });
            watch.spend(distances.len() as f64)?;
        }
        Ok(total.0)
    }
}

/// The pseudo-F of the objects' classes, which are numbered from 0, and its p-value.
pub fn permanova(
    distances: &[f64],
    classes: &[usize],
    shuffles: usize,
    seed: u64,
    runner: &Runner,
) -> Result<(f64, f64)> {
    let n = classes.len();
    check(distances, n)?;
    ensure!(classes.iter().all(|&class| class < n), "classes must be numbered from 0");
    let mut sizes = vec![0.0; n];
    classes.iter().for_each(|&class| sizes[class] += 1.0);
    let groups = sizes.iter().filter(|&&size| size > 0.0).count();
    ensure!(1 < groups && groups < n, "the test needs two classes, and one with two objects");
    let members = classes.iter().map(|&class| [class as f64, 1.0 / sizes[class]]).collect();
    let within = Within { distances, members };
    let total = distances.iter().map(|distance| distance * distance).sum::<f64>() / n as f64;
    let own = within.observed(runner)?;
    let statistic = (total - own) / (groups - 1) as f64 / (own / (n - groups) as f64);
    let tails = Tails { sum: &within, high: f64::INFINITY, low: own + TIE_TOLERANCE * total, seed };
    Ok((statistic, tails.pvalue(shuffles, runner)?))
}

/// The correlation of two matrices, of which the first is shuffled.
struct Correlation {
    objects: usize,
    /// Each row is padded to a power of two, so that a mask can stand in for the check of an index.
    square: Vec<f64>,
    condensed: Vec<f64>,
}

impl PairSum for Correlation {
    fn objects(&self) -> usize {
        self.objects
    }

    fn sums(&self, orders: &[usize], watch: &mut Watch) -> Result<[f64; LANES]> {
        let (n, width) = (self.objects, self.objects.next_power_of_two());
        let orders: Vec<u32> = orders.iter().map(|&object| object as u32).collect();
        let mut places = vec![0; orders.len()];
        for (at, &object) in orders.iter().enumerate() {
            places[at / n * n + object as usize] = at % n;
        }
        let (fixed, mut totals): (Vec<_>, _) =
            (rows_of(&self.condensed, n).collect(), [0.0; LANES]);
        // The row that is read at random stays in the cache for all the orders.
        for (object, moved) in self.square.chunks_exact(width).enumerate() {
            for ((order, places), total) in orders.chunks(n).zip(places.chunks(n)).zip(&mut totals)
            {
                let row = places[object];
                *total += gathered_dot(fixed[row], moved, &order[row + 1..]);
            }
            watch.spend((LANES * n / 2) as f64)?;
        }
        Ok(totals)
    }
}

/// Single loads outrun the vector units' gathers.
fn gathered_dot(fixed: &[f64], moved: &[f64], order: &[u32]) -> f64 {
    let Some(mask) = moved.len().checked_sub(1) else { return 0.0 };
    let mut sums = [0.0; LANES];
    let (whole, rest) = fixed.as_chunks::<LANES>();
    for (fixed, order) in whole.iter().zip(order.as_chunks::<LANES>().0) {
        unroll!(at in [0, 1, 2, 3, 4, 5, 6, 7] {
            sums[at] += fixed[at] * moved[order[at] as usize & mask];
        });
    }
    let tail = rest.iter().zip(&order[LANES * whole.len()..]);
    sums.iter().sum::<f64>() + tail.map(|(x, &object)| x * moved[object as usize]).sum::<f64>()
}

fn standardized(distances: &[f64]) -> Vec<f64> {
    let offset = distances.iter().map(|d| d - distances[0]).sum::<f64>() / distances.len() as f64;
    let centred = distances.iter().map(|distance| distance - distances[0] - offset);
    let length = centred.clone().map(|value| value * value).sum::<f64>().sqrt();
    centred.map(|value| value / length).collect()
}

/// Pearson's r between two matrices over `objects`, and its p-value; NaN if one is constant.
pub fn mantel(
    [first, second]: [&[f64]; 2],
    objects: usize,
    sides: super::Sides,
    shuffles: usize,
    seed: u64,
    runner: &Runner,
) -> Result<(f64, f64)> {
    check(first, objects)?;
    check(second, objects)?;
    let width = objects.next_power_of_two();
    ensure_memory(8.0 * (objects * (width + objects)) as f64, "use fewer objects")?;
    let mut square = vec![0.0; objects * width];
    for (row, distances) in rows_of(&standardized(first), objects).enumerate() {
        for (column, &distance) in (row + 1..).zip(distances) {
            square[row * width + column] = distance;
            square[column * width + row] = distance;
        }
        runner.checkpoint()?;
    }
    let correlation = Correlation { objects, square, condensed: standardized(second) };
    let r = correlation.observed(runner)?;
    if r.is_nan() {
        return Ok((r, r));
    }
    let (high, low) = match sides {
        super::Sides::Less => (f64::INFINITY, r),
        super::Sides::Greater => (r, f64::NEG_INFINITY),
        super::Sides::Both => (r.abs(), -r.abs()),
    };
    let (high, low) = (high - TIE_TOLERANCE, low + TIE_TOLERANCE);
    Ok((r.clamp(-1.0, 1.0), Tails { sum: &correlation, high, low, seed }.pvalue(shuffles, runner)?))
}
