//! Partitions of rows: around means, hard or fuzzy, and around medoids.

pub mod means;
pub mod medoids;
