//! Some of another descriptor's features, such as the bins that 2D-LCoLBP has learnt to keep.

use std::sync::Arc;

use crate::error::Result;
use crate::pipeline::{Counter, Descriptor, Gauge, Layout, Names, Statistics, Tile};

pub struct Selection {
    whole: Arc<dyn Descriptor>,
    /// The index of each kept feature among the whole descriptor's.
    kept: Vec<usize>,
    layout: Layout,
}

impl Selection {
    pub fn new(whole: Arc<dyn Descriptor>, kept: Vec<usize>) -> Self {
        let (mut layout, all, indices) = (whole.layout().without_features(), whole.clone(), kept.clone());
        layout.block(Names::listed(kept.len(), move || {
            let names = all.layout().names();
            indices.iter().map(|&index| names[index].clone()).collect()
        }));
        Self { whole, kept, layout }
    }
}

impl Descriptor for Selection {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn measure(&self, pass: usize, tile: &Tile, statistics: &Statistics, gauge: &mut Gauge) -> Result<()> {
        self.whole.measure(pass, tile, statistics, gauge)
    }

    fn count(&self, tile: &Tile, statistics: &Statistics, counter: &mut Counter) -> Result<()> {
        self.whole.count(tile, statistics, counter)
    }

    fn finish(&self, counts: &[u64], features: &mut [f64]) {
        let mut all = vec![0.0; self.whole.layout().bins];
        self.whole.finisher().write(counts, &mut all);
        features.iter_mut().zip(&self.kept).for_each(|(feature, &index)| *feature = all[index]);
    }
}
