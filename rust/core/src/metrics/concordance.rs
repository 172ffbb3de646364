//! Kendall's tau and Goodman and Kruskal's gamma, from counts of concordant and discordant pairs.
//!
//! Short rows keep a bit for every two points, and a pair of rows is a few popcounts.

use super::concordance_long::Sorted;
use super::formula::{Formula, Pair, Side};
use super::profile::Extent;
use super::ranks::Ranker;
use super::{Options, lock_step};
use crate::Result;
use crate::pairwise::Job;
use crate::simd::*;

/// Up to this length the bits take under three times the rows' own memory.
const ALWAYS_BITS: usize = 127;
/// Up to this length they are faster, and are used if they fit in `SPARE_BYTES`.
const FASTER_AS_BITS: usize = 600;
const SPARE_BYTES: usize = 40 << 20;

#[derive(Debug, Clone, Copy)]
pub(super) enum Coefficient {
    TauA,
    TauB,
    Gamma,
}

/// Counts over every two points that both rows observed.
pub(super) struct Counts<S: Simd> {
    pub all: Lanes<S>,
    pub untied_in_a: Lanes<S>,
    pub untied_in_b: Lanes<S>,
    pub untied_in_both: Lanes<S>,
    pub discordant: Lanes<S>,
}

impl Coefficient {
    #[inline(always)]
    pub fn distance<S: Simd>(self, counts: Counts<S>, min_overlap: usize) -> Lanes<S> {
        let simd = counts.all.simd;
        let untied = counts.untied_in_a * counts.untied_in_b;
        let denominator = match self {
            Self::TauA => counts.all,
            Self::TauB => untied.sqrt(),
            Self::Gamma => counts.untied_in_both,
        };
        let surplus = counts.untied_in_both - counts.discordant * 2.0;
        let fewest = 0.5 * min_overlap as f64 * (min_overlap as f64 - 1.0);
        let defined = untied.simd_gt(0.0) & counts.all.simd_ge(fewest);
        defined.select(splat(simd, 1.0) - surplus / denominator, splat(simd, f64::NAN))
    }
}

/// Features: the counts of observed points and of untied pairs; then, for every 64 pairs of
/// points, a word each for those that are untied, rising and observed.
pub(super) struct SignBits(Coefficient);

fn words(points: usize) -> usize {
    (points * (points - 1) / 2).div_ceil(64)
}

impl Formula for SignBits {
    const HANDLES_GAPS: bool = true;

    fn width(&self, points: usize) -> usize {
        2 + 3 * words(points)
    }

    fn terms(&self, _: usize) -> usize {
        0
    }

    fn work(&self, points: usize) -> f64 {
        2.0 + 0.7 * words(points) as f64
    }

    #[inline(always)]
    fn describe<S: Simd>(
        &self,
        simd: S,
        points: &mut [Slot],
        features: &mut [Slot],
        _: &mut Ranker,
    ) {
        features.fill(Slot::default());
        let mut position = 0;
        for (i, later) in points.iter().enumerate() {
            for earlier in &points[..i] {
                let (x, y) = (later.load(simd), earlier.load(simd));
                let rising = x.simd_gt(y);
                let masks = [rising | x.simd_lt(y), rising, rising | x.simd_le(y)];
                for (word, mask) in features[2 + position / 64 * 3..].iter_mut().zip(masks) {
                    let bit = mask.to_vector().cast_unsigned() & (1 << (position % 64));
                    word.store_words(word.load_words(simd) | bit);
                }
                position += 1;
            }
        }
        let mut untied = Words::splat(simd, 0);
        for word in features[2..].iter().step_by(3) {
            untied += word.load_words(simd).count_ones();
        }
        features[0].store(Extent::of(simd, points).count);
        features[1].store(counts_as_floats(untied));
    }

    #[inline(always)]
    fn finish<S: Simd>(&self, simd: S, pair: Pair<S, impl Side>) -> Lanes<S> {
        let (n, length) = (pair.points as f64, pair.b.len());
        let (a, b) = (pair.a.part(0, length), pair.b);
        let [mut both, mut discordant] = [Words::splat(simd, 0); 2];
        for word in (2..length).step_by(3) {
            let untied = a.at(simd, word).to_bits() & b[word].load_words(simd);
            let opposed = a.at(simd, word + 1).to_bits() ^ b[word + 1].load_words(simd);
            both += untied.count_ones();
            discordant += (untied & opposed).count_ones();
        }
        let mut counts = Counts {
            all: splat(simd, 0.5 * n * (n - 1.0)),
            untied_in_a: a.at(simd, 1),
            untied_in_b: b.at(simd, 1),
            untied_in_both: counts_as_floats(both),
            discordant: counts_as_floats(discordant),
        };
        if (a.at(simd, 0) + b.at(simd, 0)).simd_lt(2.0 * n).any_true() {
            let [mut all, mut in_a, mut in_b] = [Words::splat(simd, 0); 3];
            for word in (2..length).step_by(3) {
                let shared = a.at(simd, word + 2).to_bits() & b[word + 2].load_words(simd);
                all += shared.count_ones();
                in_a += (shared & a.at(simd, word).to_bits()).count_ones();
                in_b += (shared & b[word].load_words(simd)).count_ones();
            }
            counts.all = counts_as_floats(all);
            counts.untied_in_a = counts_as_floats(in_a);
            counts.untied_in_b = counts_as_floats(in_b);
        }
        self.0.distance(counts, pair.min_overlap)
    }
}

pub(super) fn run(job: Job, options: &Options, coefficient: Coefficient) -> Result<()> {
    let (points, formula) = (job.points()?, SignBits(coefficient));
    let rows: usize = job.sets().map(|set| set.count()).sum();
    if points <= ALWAYS_BITS
        || points <= FASTER_AS_BITS
            && rows * formula.width(points) * size_of::<f64>() <= SPARE_BYTES
    {
        return lock_step(job, options, formula);
    }
    let min_overlap = options.min_overlap.unwrap_or(0).max(SignBits::MIN_OVERLAP);
    job.run(&Sorted::new(coefficient, points, min_overlap)?)
}
