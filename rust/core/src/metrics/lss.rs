//! Local shape-based similarity: the best Spearman correlation between windows of two rows that
//! leave out up to two points, judged against what independent rows reach.

use once_cell::race::OnceBox;

use super::formula::{Broadcast, Formula, Pair, Side};
use super::ranks::{Ranker, comparison};
use crate::random::Stream;
use crate::simd::*;

/// Points left out at the front and at the back, grouped by their sum.
const WINDOWS: [(usize, usize); 6] = [(0, 0), (0, 1), (1, 0), (0, 2), (1, 1), (2, 0)];
const SHORTEST_WINDOW: usize = 3;

/// The null is every pair between two sets of this many random rows.
const NULL_ROWS: usize = 384;
const NULL_SEED: u64 = 2005;
/// Longer rows use this length's null, which in standard deviations barely changes any more.
const LONGEST_NULL: usize = 256;
const CELLS: usize = 4096;
/// The null's table spans this many standard deviations each way.
const REACH: f64 = 6.1;

/// For each number of points left out, the share of the null above each cell.
struct Null([[f32; CELLS]; 3]);

/// Lock-free, so that a fork cannot catch a null half built.
static NULLS: [OnceBox<Null>; LONGEST_NULL + 1] = [const { OnceBox::new() }; LONGEST_NULL + 1];

/// Features: `n` ranks for every two windows; one over the length of each window's ranks; and the
/// count of observed points. A whole number below two million needs only a float's high half, so
/// two windows share their floats, and the features stay within three times the input.
pub(super) struct LocalShape;

const HALF: u32 = 32;

#[inline(always)]
fn unpack<S: Simd>(packed: Lanes<S>, window: usize) -> Lanes<S> {
    let bits = packed.to_bits();
    Lanes::from_bits(if window.is_multiple_of(2) {
        bits & (u64::MAX << HALF)
    } else {
        bits << HALF
    })
}

/// The bits that `unpack` turns back into `rank`.
#[inline(always)]
fn pack<S: Simd>(rank: Lanes<S>, window: usize) -> Words<S> {
    if window.is_multiple_of(2) { unpack(rank, 0).to_bits() } else { rank.to_bits() >> HALF }
}

/// The table cell of correlations between windows of this length, plus a fraction.
#[inline(always)]
fn cell<S: Simd>(similarity: Lanes<S>, length: Lanes<S>) -> Lanes<S> {
    // The odd offset keeps the few values that short windows can take off the cells' edges.
    let per_deviation = CELLS as f64 / (2.0 * REACH);
    let cell =
        (similarity * (length - 1.0).sqrt()).mul_add(per_deviation, CELLS as f64 / 2.0 + 0.37);
    lesser(greater(cell, splat(cell.simd, 0.0)), splat(cell.simd, CELLS as f64 - 1.0))
}

/// The highest correlation between any two of `COUNT` windows from `FIRST` on; -2 if all are flat.
#[inline(always)]
fn best<S: Simd, const FIRST: usize, const COUNT: usize>(
    simd: S,
    a: impl Side,
    b: &[Slot],
) -> Lanes<S> {
    let scales = b.len() - 1 - WINDOWS.len();
    let n = scales / (WINDOWS.len() / 2);
    let a_windows: [_; COUNT] = std::array::from_fn(|index| a.part((FIRST + index) / 2 * n, n));
    let mut best = splat(simd, -2.0);
    unroll!(other in [0, 1, 2] {
        if other < COUNT {
            let window = FIRST + other;
            let mut products = [splat(simd, 0.0); COUNT];
            for (k, y) in b.part(window / 2 * n, n).iter().enumerate() {
                let y = unpack(y.load(simd), window);
                for index in 0..COUNT {
                    let x = unpack(a_windows[index].at(simd, k), FIRST + index);
                    products[index] = x.mul_add(y, products[index]);
                }
            }
            for (index, product) in products.into_iter().enumerate() {
                let scale = a.at(simd, scales + FIRST + index) * b.at(simd, scales + window);
                best = greater(best, product * scale);
            }
        }
    });
    best
}

#[inline(always)]
fn similarities<S: Simd>(simd: S, a: impl Side, b: &[Slot]) -> [Lanes<S>; 3] {
    [best::<S, 0, 1>(simd, a, b), best::<S, 1, 2>(simd, a, b), best::<S, 3, 3>(simd, a, b)]
}

impl Null {
    #[inline(always)]
    fn of_length(points: usize) -> &'static Self {
        let points = points.min(LONGEST_NULL);
        NULLS[points].get_or_init(|| Self::simulate(points))
    }

    #[cold]
    fn simulate(n: usize) -> Box<Self> {
        let (mut stream, mut ranker) = (Stream::new(NULL_SEED, n), Ranker::default());
        let width = LocalShape.width(n);
        let mut features = vec![Slot::default(); 2 * NULL_ROWS / LANES * width];
        let mut null = Box::new(Self([[0.0; CELLS]; 3]));
        dispatch!(simd => {
            for panel in features.chunks_mut(width) {
                let random = |_| Slot(std::array::from_fn(|_| stream.below(1 << 31) as f64));
                let mut points: Vec<Slot> = (0..n).map(random).collect();
                LocalShape.describe(simd, &mut points, panel, &mut ranker);
            }
            let (a_rows, b_rows) = features.split_at(features.len() / 2);
            for row in 0..NULL_ROWS {
                let a = Broadcast { panel: a_rows.part(row / LANES * width, width), lane: row };
                for b in b_rows.chunks(width) {
                    for (left_out, similarity) in similarities(simd, a, b).into_iter().enumerate() {
                        for cell in cell(similarity, splat(simd, (n - left_out) as f64)).to_array() {
                            null.0[left_out][cell as usize] += 1.0;
                        }
                    }
                }
            }
        });
        for table in &mut null.0 {
            let mut above = 0.0;
            for cell in table.iter_mut().rev() {
                above += std::mem::replace(cell, above / (NULL_ROWS * NULL_ROWS) as f32);
            }
        }
        null
    }
}

/// Moves each row's observed points to the front. Returns their count and the last two.
#[inline(always)]
fn close_gaps(points: &mut [Slot]) -> (Slot, [Slot; 2]) {
    let (mut counts, mut last) = (Slot::default(), [Slot::default(); 2]);
    for lane in 0..LANES {
        let mut count = 0;
        for index in 0..points.len() {
            let value = std::mem::replace(&mut points[index].0[lane], f64::NAN);
            points[count].0[lane] = value;
            count += usize::from(!value.is_nan());
        }
        counts.0[lane] = count as f64;
        for (back, slot) in last.iter_mut().enumerate() {
            slot.0[lane] = points[count.saturating_sub(back + 1)].0[lane];
        }
    }
    (counts, last)
}

impl Formula for LocalShape {
    fn width(&self, points: usize) -> usize {
        WINDOWS.len() / 2 * points + WINDOWS.len() + 1
    }

    fn terms(&self, _: usize) -> usize {
        0
    }

    fn work(&self, points: usize) -> f64 {
        10.0 + points as f64
    }

    #[inline(always)]
    fn describe<S: Simd>(
        &self,
        simd: S,
        points: &mut [Slot],
        features: &mut [Slot],
        ranker: &mut Ranker,
    ) {
        let n = points.len();
        ranker.rank(simd, points);
        let (counts, last) = close_gaps(points);
        let (ranks, scales) = features.split_at_mut(WINDOWS.len() / 2 * n);
        ranks.fill(Slot::default());
        scales[WINDOWS.len()] = counts;
        for (window, &(front, back)) in WINDOWS.iter().enumerate() {
            let length = counts.load(simd) - (front + back) as f64;
            let mut squares = splat(simd, 0.0);
            for (index, slot) in ranks[window / 2 * n..][..n].iter_mut().enumerate() {
                let x = points[(index + front).min(n - 1)].load(simd);
                let mut rank = x;
                for dropped in points.iter().take(front).chain(&last[..back]) {
                    rank -= comparison(x, dropped.load(simd));
                }
                let rank = only(length.simd_gt(index as f64), rank);
                squares = rank.mul_add(rank, squares);
                slot.store_words(slot.load_words(simd) | pack(rank, window));
            }
            scales[window].store(squares.sqrt().recip());
        }
    }

    #[inline(always)]
    fn finish<S: Simd>(&self, simd: S, pair: Pair<S, impl Side>) -> Lanes<S> {
        let counts = pair.b[pair.b.len() - 1];
        let mut distances = [f64::NAN; LANES];
        for (left_out, similarity) in similarities(simd, pair.a, pair.b).into_iter().enumerate() {
            let length = counts.load(simd) - left_out as f64;
            let usable =
                (length.simd_ge(SHORTEST_WINDOW as f64) & similarity.simd_gt(-2.0)).to_bitmask();
            let cells = cell(similarity, length).to_array();
            for lane in (0..LANES).filter(|lane| usable >> lane & 1 == 1) {
                let null = Null::of_length(counts.0[lane] as u32 as usize);
                let above = f64::from(null.0[left_out][cells[lane] as u32 as usize]);
                distances[lane] = distances[lane].min(above);
            }
        }
        Lanes::load_array(simd, distances)
    }
}
