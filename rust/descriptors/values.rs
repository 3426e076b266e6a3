//! The histogram of an 8-bit image's own values, for codes that were made elsewhere, such as hues.

use super::{Descriptor, Layout, Statistics, bin_names};
use crate::error::Result;
use crate::parallel::{Counter, Tile};

pub struct Values {
    name: String,
    layout: Layout,
}

impl Values {
    /// The image's values are below `levels`.
    pub fn new(name: String, levels: usize) -> Self {
        Self { name, layout: Layout::new(10, [(0, levels)]) }
    }
}

impl Descriptor for Values {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn count(&self, tile: &Tile, _: &Statistics, counter: &mut Counter) -> Result<()> {
        let last = self.layout.bins as u16 - 1;
        counter.histogram(0, &mut tile.values(move |value| (value as u16).min(last))?)
    }

    fn names(&self) -> Vec<String> {
        bin_names(self.name.clone(), &[self.layout.bins])
    }
}
