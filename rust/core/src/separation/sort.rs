//! A parallel sample sort of keyed entries. Equal keys always land in one bucket.

use std::ops::Range;

use crate::ladder::Ladder;
use crate::matrix::pieces;
use crate::{Result, Runner};

/// A sort key and what travels with it.
pub type Entry = [u64; 2];

/// A bucket this large still sorts in cache.
const BUCKET: usize = 12_000;
const MOST_BUCKETS: usize = 2048;
const SAMPLES_PER_BUCKET: usize = 8;
/// Stretches of the input that are dealt out independently, at most.
const PARTS: usize = 64;
const BETWEEN_CHECKS: usize = 1 << 16;

#[derive(Default)]
struct Buffers {
    counts: Vec<u32>,
    copy: Vec<Entry>,
}

/// Deals the entries into about as many cells as there are entries, then mends the order in each.
fn sort_bucket(bucket: &mut [Entry], Buffers { counts, copy }: &mut Buffers) {
    let (least, most) = bucket.iter().fold((u64::MAX, 0), |(l, m), e| (e[0].min(l), e[0].max(m)));
    if least >= most {
        return;
    }
    if bucket.len() > 64 * BUCKET {
        return bucket.sort_unstable_by_key(|entry| entry[0]);
    }
    let shift =
        ((most - least) / (2 * bucket.len() as u64)).checked_ilog2().map_or(0, |bits| bits + 1);
    let cell = |entry: &Entry| ((entry[0] - least) >> shift) as usize;
    counts.clear();
    counts.resize(((most - least) >> shift) as usize + 1, 0);
    bucket.iter().for_each(|entry| counts[cell(entry)] += 1);
    let (mut start, mut fullest) = (0, 0);
    for count in counts.iter_mut() {
        fullest = fullest.max(*count);
        start += std::mem::replace(count, start);
    }
    copy.clear();
    copy.extend_from_slice(bucket);
    for entry in copy.iter() {
        let next = &mut counts[cell(entry)];
        bucket[*next as usize] = *entry;
        *next += 1;
    }
    if fullest > 24 {
        let crowds = bucket.chunk_by_mut(|a, b| cell(a) == cell(b));
        return crowds.for_each(|crowd| crowd.sort_unstable_by_key(|entry| entry[0]));
    }
    for index in 1..bucket.len() {
        let (entry, mut place) = (bucket[index], index);
        while place > 0 && bucket[place - 1][0] > entry[0] {
            bucket[place] = bucket[place - 1];
            place -= 1;
        }
        bucket[place] = entry;
    }
}

/// Sorts the entries that `source` gives for positions `0..out.len()` into the front of `out`.
///
/// While a bucket is still in cache, `finish` gets it and its position. Returns the number of
/// entries and what `finish` gave, in order. `pass` of `passes` places this sort in the progress.
pub(super) fn sort<Entries: Iterator<Item = Entry>, T: Send>(
    source: impl Fn(Range<usize>) -> Entries + Sync,
    mut out: &mut [Entry],
    finish: impl Fn(&mut [Entry], usize) -> T + Sync,
    (runner, pass, passes): (&Runner, usize, usize),
) -> Result<(usize, Vec<T>)> {
    let (length, work) = (out.len(), 4.0 * out.len() as f64);
    let wanted = (length / BUCKET).min(MOST_BUCKETS) * SAMPLES_PER_BUCKET;
    let spots =
        (0..wanted).map(|sample| (sample as u128 * length as u128 / wanted as u128) as usize);
    let mut sample: Vec<u64> =
        spots.flat_map(|at| source(at..at + 1)).map(|entry| entry[0]).collect();
    sample.sort_unstable();
    let ladder = Ladder::new(sample.into_iter().step_by(SAMPLES_PER_BUCKET).collect());

    let parts = pieces(0..length, length.div_ceil(PARTS).max(BETWEEN_CHECKS));
    runner.stage(3 * pass, 3 * passes);
    let counts = runner.map(work, parts.clone(), |(), part, watch| {
        let mut counts = vec![0; ladder.levels()];
        for stretch in pieces(part, BETWEEN_CHECKS) {
            source(stretch).for_each(|entry| counts[ladder.climb(entry[0])] += 1);
            watch.spend(4.0 * BETWEEN_CHECKS as f64)?;
        }
        Ok(counts)
    })?;
    let mut places: Vec<Vec<_>> =
        counts.iter().map(|_| Vec::with_capacity(ladder.levels())).collect();
    let mut rest = &mut *out;
    for bucket in 0..ladder.levels() {
        for (places, counts) in places.iter_mut().zip(&counts) {
            places.extend(rest.split_off_mut(..counts[bucket]).map(|place| place.iter_mut()));
        }
    }
    runner.stage(3 * pass + 1, 3 * passes);
    runner.map(work, parts.zip(places), |(), (part, mut places), watch| {
        for stretch in pieces(part, BETWEEN_CHECKS) {
            for entry in source(stretch) {
                if let Some(place) = places[ladder.climb(entry[0])].next() {
                    *place = entry;
                }
            }
            watch.spend(8.0 * BETWEEN_CHECKS as f64)?;
        }
        Ok(())
    })?;

    let (mut buckets, mut total) = (Vec::new(), 0);
    for bucket in 0..ladder.levels() {
        let size: usize = counts.iter().map(|counts| counts[bucket]).sum();
        buckets.extend(out.split_off_mut(..size).map(|entries| (entries, total)));
        total += size;
    }
    runner.stage(3 * pass + 2, 3 * passes);
    let finished =
        runner.map(work, buckets.into_iter(), |buffers, (bucket, position), watch| {
            sort_bucket(bucket, buffers);
            watch.spend(10.0 * bucket.len() as f64)?;
            Ok(finish(bucket, position))
        })?;
    Ok((total, finished))
}
