//! The histogram of an 8-bit image's own values, for codes that were made elsewhere, such as hues.

use crate::error::Result;
use crate::pipeline::{Counter, Descriptor, Layout, Names, Statistics, Table, Tile};

pub struct Values {
    table: Table,
    layout: Layout,
}

impl Values {
    /// The image's values are below `levels`.
    pub fn new(name: String, levels: usize) -> Self {
        let mut layout = Layout::new(10);
        Self { table: layout.histogram(0, Names::shaped(name, &[levels])), layout }
    }
}

impl Descriptor for Values {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn count(&self, tile: &Tile, _: &Statistics, counter: &mut Counter) -> Result<()> {
        let last = self.table.len as u16 - 1;
        counter.histogram(self.table, &mut tile.values(move |value| (value as u16).min(last))?)
    }
}
