//! Where the samples around a pixel lie, and how they are interpolated.

use std::collections::HashMap;
use std::f64::consts::FRAC_PI_2;
use std::sync::Arc;

use super::weights::whole_weights;
use crate::image::Offset;

/// One sample. Its difference from the centre is `share * (sum(weights * corners) - centre)`.
#[derive(Clone, Debug)]
pub struct Tap {
    /// The top left corner.
    pub corner: Offset,
    /// From there to the corner below, and to the corner on the right.
    pub steps: [Offset; 2],
    /// Whether the sample is that pixel itself.
    pub exact: bool,
    /// Top left, top right, bottom left, bottom right. They sum to 1.
    pub weights: [f64; 4],
    /// The same proportions in whole numbers, for integer images.
    pub whole: [i16; 4],
    /// Below 1 if the centre is itself a corner: it adds nothing to the difference, and is left out.
    pub share: f64,
    /// `sum(whole * (corner - centre))` for a difference of 1.
    pub whole_unit: f64,
}

impl Tap {
    /// The steps of a tap in an image. Only in a volume are they any others.
    pub const UPRIGHT: [Offset; 2] = [[1, 0], [0, 1]];

    fn pixel(corner: Offset) -> Self {
        Self {
            corner,
            steps: Self::UPRIGHT,
            exact: true,
            weights: [1.0, 0.0, 0.0, 0.0],
            whole: [1, 0, 0, 0],
            share: 1.0,
            whole_unit: 1.0,
        }
    }

    /// Mirror images of a sample get the very same weights, because only `|y|` and `|x|` are used.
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
        if y.fract() == 0.0 && x.fract() == 0.0 {
            return Self::pixel(corner);
        }
        let weights = weights.map(|weight| weight / share);
        let mut sorted = weights.map(f64::to_bits);
        sorted.sort_unstable();
        let whole = solved.entry(sorted).or_insert_with(|| whole_weights(sorted.map(f64::from_bits)));
        let whole = weights.map(|weight| whole[sorted.partition_point(|&bits| bits < weight.to_bits())]);
        let whole_unit = f64::from(whole.iter().sum::<i16>()) / share;
        Self { corner, steps: Self::UPRIGHT, exact: false, weights, whole, share, whole_unit }
    }

    pub fn whole_sum(&self) -> i16 {
        self.whole.iter().sum()
    }
}

/// The samples that make a code. Sample `p` gives bit `p`.
#[derive(Debug)]
pub struct Ring {
    pub taps: Vec<Tap>,
    pub radius: f64,
}

/// Finding a ring's weights takes a while, so descriptors share their rings.
pub type Rings = Vec<Arc<Ring>>;

/// The number of samples on all the rings.
pub fn samples(rings: &Rings) -> usize {
    rings.iter().map(|ring| ring.points()).sum()
}

impl Ring {
    /// `points` samples on a circle, anticlockwise from the east.
    pub fn circle(points: usize, radius: f64) -> Self {
        Self::ellipse(points, [radius; 2])
    }

    /// As [`Self::circle`], with one radius along the columns and another along the rows.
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
        Self { taps: taps.collect(), radius: down.max(across) }
    }

    /// The same ring in a raster where the next row and the next column lie these `steps` away.
    pub fn along(&self, steps @ [down, right]: [Offset; 2]) -> Self {
        let moved = |tap: &Tap| {
            let corner = [0, 1].map(|axis| tap.corner[0] * down[axis] + tap.corner[1] * right[axis]);
            Tap { corner, steps, ..tap.clone() }
        };
        Self { taps: self.taps.iter().map(moved).collect(), radius: self.radius }
    }

    /// `points` evenly spaced pixels of the `8 * radius` on a square, in the same order.
    pub fn square(points: usize, radius: usize) -> Self {
        let r = radius as isize;
        let pixel = |p: usize| {
            // Steps along the perimeter from the bottom right corner.
            let steps = ((p * 8 * radius / points + radius) % (8 * radius)) as isize;
            let along = steps % (2 * r) - r;
            [[-along, r], [-r, -along], [along, -r], [r, along]][(steps / (2 * r)) as usize]
        };
        Self::of_pixels((0..points).map(pixel), radius)
    }

    /// Any pixels within `radius` rows and columns of the centre.
    pub fn of_pixels(offsets: impl IntoIterator<Item = Offset>, radius: usize) -> Self {
        Self { taps: offsets.into_iter().map(Tap::pixel).collect(), radius: radius as f64 }
    }

    pub fn points(&self) -> usize {
        self.taps.len()
    }

    /// Half the width of the square that holds every sample's corners.
    pub fn margin(&self) -> usize {
        self.radius.ceil() as usize
    }

    /// As in feature names: `P8_R1`.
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
                let far = margin - isize::from(!tap.exact);
                assert!(tap.corner.iter().all(|at| (-margin..=far).contains(at)), "{tap:?}");
            }
        }
    }

    /// Every small combination of differences that ties in real numbers ties in whole ones, and
    /// every other keeps its sign.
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
