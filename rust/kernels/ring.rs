//! Where the samples around a pixel lie, and how they are interpolated.
//!
//! A *ring* is the set of positions at which a pixel, the *centre*, is compared with its surroundings.
//! A *tap* is one of those positions, and a *sample* is the image's value there. It is interpolated
//! bilinearly from the tap's four *corners*, the pixels around it, which form a *quad*. A sample that
//! equals its centre is a *tie*.

use std::collections::HashMap;
use std::f64::consts::FRAC_PI_2;
use std::sync::Arc;

use super::weights::whole_weights;
use crate::image::Offset;

/// One sample position, relative to the centre, with its interpolation weights. The sample's difference
/// from the centre is `share * (sum(weights * corners) - centre)`.
#[derive(Clone, Debug)]
pub struct Tap {
    /// The offset from the centre to the top left corner.
    pub corner: Offset,
    pub place: Place,
    /// The weights of the top left, top right, bottom left and bottom right corners. They sum to 1.
    pub weights: [f64; 4],
    /// Integer weights in nearly the same proportions, for integer images.
    pub whole: [i16; 4],
    /// The part of the bilinear weight that falls on pixels other than the centre. If the centre is
    /// itself a corner, it adds nothing to the difference. Its weight is then set to 0, the other
    /// weights are rescaled to sum to 1, and `share` is below 1.
    pub share: f64,
    /// The value of `sum(whole * (corner - centre))` when the sample exceeds the centre by 1.
    pub whole_unit: f64,
}

/// Where a tap lies among its corners.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// On the top left corner, so that nothing is interpolated.
    Pixel,
    /// Between the two top corners.
    Row,
    /// Between the two left corners.
    Column,
    /// Between all four.
    Inside,
}

impl Tap {
    fn pixel(corner: Offset) -> Self {
        Self {
            corner,
            place: Place::Pixel,
            weights: [1.0, 0.0, 0.0, 0.0],
            whole: [1, 0, 0, 0],
            share: 1.0,
            whole_unit: 1.0,
        }
    }

    /// The tap at offset `(y, x)`. The weights are computed from `|y|` and `|x|`, so mirror images of a
    /// tap get identical ones. `solved` caches the integer weights, which are slow to find.
    fn bilinear(y: f64, x: f64, solved: &mut HashMap<[u64; 4], [i16; 4]>) -> Self {
        let axis = |offset: f64| match offset.abs().fract() {
            far if offset < 0.0 && far > 0.0 => [far, 1.0 - far],
            far => [1.0 - far, far],
        };
        let corner = [y.floor() as isize, x.floor() as isize];
        let ([top, bottom], [left, right]) = (axis(y), axis(x));
        let mut weights = [top * left, top * right, bottom * left, bottom * right];
        if let [row @ -1..=0, col @ -1..=0] = corner {
            weights[(-2 * row - col) as usize] = 0.0;
        }
        let share = (weights[0] + weights[3]) + (weights[1] + weights[2]);
        let place = match (y.fract() == 0.0, x.fract() == 0.0) {
            (true, true) => return Self::pixel(corner),
            (true, false) => Place::Row,
            (false, true) => Place::Column,
            (false, false) => Place::Inside,
        };
        let weights = weights.map(|weight| weight / share);
        let mut sorted = weights.map(f64::to_bits);
        sorted.sort_unstable();
        let whole = solved.entry(sorted).or_insert_with(|| whole_weights(sorted.map(f64::from_bits)));
        let whole = weights.map(|weight| whole[sorted.partition_point(|&bits| bits < weight.to_bits())]);
        let whole_unit = f64::from(whole.iter().sum::<i16>()) / share;
        Self { corner, place, weights, whole, share, whole_unit }
    }

    pub fn whole_sum(&self) -> i16 {
        self.whole.iter().sum()
    }
}

/// The taps that make a pattern. Tap `p` gives bit `p`.
#[derive(Debug)]
pub struct Ring {
    pub taps: Vec<Tap>,
    pub radius: f64,
    /// The offsets from a quad's top left corner to the one below it, and to the one on its right.
    pub steps: [Offset; 2],
    /// The indices of the taps, in the order in which their quads lie in a raster.
    pub in_raster_order: Vec<usize>,
}

/// Finding a ring's weights takes a while, so descriptors share their rings.
pub type Rings = Vec<Arc<Ring>>;

/// The number of samples on all the rings.
pub fn samples(rings: &Rings) -> usize {
    rings.iter().map(|ring| ring.points()).sum()
}

impl Ring {
    /// The steps of a ring in a two-dimensional image. Only the planes of a volume need other steps.
    const UPRIGHT: [Offset; 2] = [[1, 0], [0, 1]];

    fn new(taps: Vec<Tap>, radius: f64, steps: [Offset; 2]) -> Self {
        let mut in_raster_order: Vec<_> = (0..taps.len()).collect();
        in_raster_order.sort_by_key(|&p| taps[p].corner);
        Self { taps, radius, steps, in_raster_order }
    }

    /// `points` samples on a circle, anticlockwise from the east.
    pub fn circle(points: usize, radius: f64) -> Self {
        Self::ellipse(points, [radius; 2])
    }

    /// As [`Self::circle`], with a vertical radius `down` and a horizontal radius `across`.
    pub fn ellipse(points: usize, [down, across]: [f64; 2]) -> Self {
        // Folding the angle into the first quadrant gives symmetric samples equal offsets.
        let sine = |radius: f64, quarters: usize| {
            let folded = points - (quarters % (2 * points)).abs_diff(points);
            let sine =
                if 3 * folded == points { 0.5 } else { (FRAC_PI_2 * folded as f64 / points as f64).sin() };
            let length = radius * sine;
            let length =
                if (length - length.round()).abs() < 1e-12 * length { length.round() } else { length };
            if quarters % (4 * points) < 2 * points { length } else { -length }
        };
        let mut solved = HashMap::new();
        let taps =
            (0..points).map(|p| Tap::bilinear(-sine(down, 4 * p), sine(across, 4 * p + points), &mut solved));
        Self::new(taps.collect(), down.max(across), Self::UPRIGHT)
    }

    /// The same ring, laid in another plane of a volume. `steps` are the offsets in the raster that
    /// lead to that plane's next row and next column.
    pub fn along(&self, steps @ [down, right]: [Offset; 2]) -> Self {
        let moved = |tap: &Tap| {
            let corner = [0, 1].map(|axis| tap.corner[0] * down[axis] + tap.corner[1] * right[axis]);
            Tap { corner, ..tap.clone() }
        };
        Self::new(self.taps.iter().map(moved).collect(), self.radius, steps)
    }

    /// `points` evenly spaced pixels out of the `8 * radius` on the outline of a square, anticlockwise
    /// from the east.
    pub fn square(points: usize, radius: usize) -> Self {
        let r = radius as isize;
        let pixel = |p: usize| {
            // The number of steps along the outline from the bottom right corner.
            let steps = ((p * 8 * radius / points + radius) % (8 * radius)) as isize;
            let along = steps % (2 * r) - r;
            [[-along, r], [-r, -along], [along, -r], [r, along]][(steps / (2 * r)) as usize]
        };
        Self::of_pixels((0..points).map(pixel), radius)
    }

    /// A ring of arbitrary pixels, which must lie within `radius` rows and columns of the centre.
    pub fn of_pixels(offsets: impl IntoIterator<Item = Offset>, radius: usize) -> Self {
        Self::new(offsets.into_iter().map(Tap::pixel).collect(), radius as f64, Self::UPRIGHT)
    }

    pub fn points(&self) -> usize {
        self.taps.len()
    }

    /// Half the width of the square that holds every sample's corners.
    pub fn margin(&self) -> usize {
        self.radius.ceil() as usize
    }

    /// The ring's part of a feature name, such as `P8_R1`.
    pub fn name(&self) -> String {
        format!("P{}_R{}", self.points(), self.radius)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_square_starts_east_and_turns_anticlockwise() {
        let corners: Vec<_> = Ring::square(8, 1).taps.iter().map(|tap| tap.corner).collect();
        assert_eq!(corners, [[0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1], [1, 0], [1, 1]]);
    }

    #[test]
    fn corners_stay_within_the_margin() {
        for (points, radius) in [(8, 1.0), (7, 1.5), (12, 2.0), (8, 2f64.sqrt()), (100, 0.3), (5, 1e-300)] {
            let ring = Ring::circle(points, radius);
            let margin = ring.margin() as isize;
            for tap in &ring.taps {
                let far = margin - isize::from(tap.place != Place::Pixel);
                assert!(tap.corner.iter().all(|at| (-margin..=far).contains(at)), "{tap:?}");
            }
        }
    }

    /// For small differences at the corners, the integer weights give a tie wherever the real weights
    /// do, and otherwise the same sign.
    #[test]
    fn whole_weights_keep_ties_and_signs() {
        for (points, radius) in [(8, 1.0), (16, 2.0), (24, 3.0), (12, 1.5), (8, 2.0), (24, 5.0), (12, 1.1)] {
            for tap in Ring::circle(points, radius).taps {
                for code in 0..13i32.pow(4) {
                    let differences = [1, 13, 169, 2197].map(|place| f64::from(code / place % 13 - 6));
                    let dot = |weights: [f64; 4]| -> f64 {
                        weights.iter().zip(differences).map(|(w, d)| w * d).sum()
                    };
                    let (real, whole) = (dot(tap.weights), dot(tap.whole.map(f64::from)));
                    if real.abs() < 1e-12 {
                        assert_eq!(whole, 0.0, "{tap:?} {differences:?}");
                    } else if real.abs() > 5e-5 {
                        assert!(real * whole > 0.0, "{tap:?} {differences:?}");
                    }
                }
            }
        }
    }
}
