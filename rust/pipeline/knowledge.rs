//! The passes that a region needs before it is counted, and what they have found so far.
//!
//! Every pass that may be needed is planned at the start. One that turns out to be needless is dropped.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::statistics::wild::Wild;
use super::statistics::{Findings, Moments, Search, Statistics, single_of_key};
use super::{Layout, Spread, Survey};
use crate::error::Result;
use crate::image::{Dtype, Rect};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Pass {
    /// Finds the extremes of the values.
    Census,
    /// Narrows down the two quantiles that decide which values are wild: see
    /// [`super::statistics::wild`].
    Tails,
    /// Finds any bright or dark objects, which the fences must spare.
    Objects,
    /// Finds the extremes of the values that are not wild.
    Tame,
    /// Finds the mean, and the standard deviation if it is wanted.
    Mean,
    /// Finds the mean absolute deviation.
    Deviation,
    /// One of the descriptor's own passes. It is repeated until its quantiles are found.
    Measure(usize),
    /// Finds the frames of a region that has a mask.
    Frames,
}

impl Pass {
    /// Whether the pass needs a halo of pixels around each tile's core.
    pub fn has_halo(self) -> bool {
        matches!(self, Self::Objects | Self::Measure(_) | Self::Frames)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Knowledge {
    /// The passes that are still to come.
    passes: VecDeque<Pass>,
    /// A rectangle that holds the region.
    pub bounds: Rect,
    pub survey: Survey,
    pub statistics: Statistics,
    /// For each table, the *frame* that is cut into cells: the bounding box of its coded pixels.
    pub frames: Vec<Rect>,
    /// A guess at the tails, from [`super::statistics::wild::guess`].
    pub(super) guess: Option<[i64; 2]>,
    /// The least and the greatest key of the region, without its wild pixels once those are known. If
    /// no census was needed, bounds that hold its whole type.
    pub(super) extremes: [i64; 2],
    pub(super) wild: Wild,
    /// A search for each statistic. Only those of quantiles are used.
    pub(super) searches: Vec<Search>,
    /// How many of the descriptor's own passes are complete.
    measured: usize,
    /// How many bits of a quantile one pass finds.
    digit: u32,
}

impl Knowledge {
    /// Plans the passes over a region. `finds_frames` says whether a pass must find the frames, as it
    /// must for a masked region that is cut into cells. Without a `guess`, the region is assumed not to
    /// be in memory, so that passes are costly and as few as possible are planned.
    pub fn new(
        layout: &Layout,
        dtype: Dtype,
        bounds: Rect,
        finds_frames: bool,
        guess: Option<[i64; 2]>,
    ) -> Result<Self> {
        // For a small region, extra passes cost less than clearing and searching large histograms.
        let digit = if guess.is_some() && bounds.area() < 1 << 18 { 11 } else { 16 };
        let mut passes = VecDeque::new();
        let mut plan = |pass, times: u32| passes.extend(std::iter::repeat_n(pass, times as usize));
        let key_bits = if dtype.is_float() { 64 - dtype.spare_bits() } else { 8 * dtype.size() as u32 };
        plan(Pass::Census, u32::from(dtype.short_range().is_none() || guess.is_some()));
        if layout.clips() {
            plan(Pass::Tails, key_bits.div_ceil(digit));
            plan(Pass::Objects, 1);
            plan(Pass::Tame, 1);
        }
        plan(Pass::Mean, u32::from(layout.spread.is_some()));
        plan(Pass::Deviation, u32::from(layout.spread == Some(Spread::MeanAbsolute)));
        for pass in 0..layout.statistics.iter().map(|each| each.pass + 1).max().unwrap_or(0) {
            let has_quantiles = layout.statistics.iter().any(|each| each.pass == pass && each.rank.is_some());
            plan(Pass::Measure(pass), if has_quantiles { i32::BITS.div_ceil(digit) } else { 1 });
        }
        plan(Pass::Frames, u32::from(finds_frames));

        let (survey, count) = (Survey::new(dtype, [0, 0])?, layout.statistics.len());
        Ok(Self {
            passes,
            bounds,
            survey,
            statistics: Statistics {
                moments: Moments::default(),
                values: vec![f64::NAN; count],
                counts: vec![0; count],
            },
            frames: layout.tables.iter().map(|table| bounds.shrink(table.margin)).collect(),
            guess,
            extremes: survey.extremes(),
            wild: if layout.clips() { Wild::new(dtype, survey.extremes(), digit) } else { Wild::None },
            searches: vec![Search::new([i32::MIN.into(), i32::MAX.into()], digit); count],
            measured: 0,
            digit,
        })
    }

    /// Plans the passes for a volume, which needs no statistics. With `finds_frames`, one pass replaces
    /// `frames`.
    pub fn of_frames(frames: Vec<Rect>, finds_frames: bool) -> Result<Self> {
        Ok(Self { frames, ..Self::new(&Layout::default(), Dtype::U8, Rect::default(), finds_frames, None)? })
    }

    pub fn next_pass(&self) -> Option<Pass> {
        self.passes.front().copied()
    }

    fn is_needless(&self, pass: Pass) -> bool {
        match pass {
            Pass::Tails => !matches!(self.wild, Wild::Searching(_)),
            Pass::Objects => !matches!(self.wild, Wild::Suspected(_)),
            Pass::Tame => !matches!(self.wild, Wild::Fenced(_)),
            Pass::Measure(pass) => pass < self.measured,
            _ => false,
        }
    }

    /// Completes the next pass, given its merged findings from the whole region. Fails on NaN and
    /// infinity.
    pub fn learn(&mut self, layout: &Layout, mut findings: Findings) -> Result<()> {
        let dtype = self.survey.dtype;
        match (self.passes.pop_front(), self.wild) {
            (Some(Pass::Census), wild) => {
                self.extremes = findings.census.extremes;
                self.survey = Survey::new(dtype, self.extremes)?;
                if let Wild::Searching(_) = wild {
                    self.wild = Wild::after_census(dtype, findings.census, self.guess, self.digit);
                }
            }
            (Some(Pass::Tails), Wild::Searching(searches)) => {
                self.wild = Wild::narrow(searches, &findings, dtype, self.extremes);
            }
            (Some(Pass::Objects), Wild::Suspected(tails)) => {
                self.wild = Wild::after_objects(dtype, tails, findings.census.extremes, self.extremes);
            }
            (Some(Pass::Tame), _) => {
                self.extremes = findings.census.extremes;
                self.survey = self.survey.clipped(self.extremes);
            }
            (Some(Pass::Mean), _) => {
                let sum = findings.sum(0);
                let spread = (sum.squares / (sum.count as f64 - 1.0)).sqrt();
                self.statistics.moments = Moments { mean: sum.mean(), spread };
            }
            (Some(Pass::Deviation), _) => self.statistics.moments.spread = findings.sum(0).mean(),
            (Some(Pass::Measure(pass)), _) => self.learn_statistics(layout, pass, findings),
            (Some(Pass::Frames), _) => {
                findings.boxes.resize(self.frames.len(), Rect::default());
                self.frames = findings.boxes;
            }
            _ => {}
        }
        while self.next_pass().is_some_and(|pass| self.is_needless(pass)) {
            self.passes.pop_front();
        }
        Ok(())
    }

    fn learn_statistics(&mut self, layout: &Layout, pass: usize, mut findings: Findings) {
        let mut complete = true;
        for statistic in layout.statistics.iter().filter(|each| each.pass == pass) {
            let (index, value) = (statistic.index, &mut self.statistics.values[statistic.index]);
            let Some(rank) = statistic.rank else {
                let sum = findings.sum(index);
                (*value, self.statistics.counts[index]) = (sum.mean(), sum.count);
                continue;
            };
            if let Some(search) = self.searches[index].narrow(findings.histogram(index), rank) {
                self.searches[index] = search;
                *value = search.found().map_or(f64::NAN, |key| single_of_key(key).into());
                complete &= search.found().is_some();
            }
        }
        self.measured += usize::from(complete);
    }
}
