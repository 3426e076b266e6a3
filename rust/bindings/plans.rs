//! Rings and descriptors as Python objects.

use std::sync::Arc;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::descriptors::{self, Parts, Variant};
use crate::image::room_for;
use crate::kernels::filter::Filter;
use crate::kernels::patterns::Method;
use crate::kernels::ring::{Ring, Rings};
use crate::pipeline::statistics::Moments;
use crate::pipeline::volume::Top;
use crate::pipeline::{Descriptor, Layout};

pub fn method(name: &str) -> PyResult<Method> {
    let unknown = || PyValueError::new_err(format!("unknown method {name:?}"));
    Method::ALL.into_iter().find(|method| method.name() == name).ok_or_else(unknown)
}

/// A ring of samples. Finding their weights takes a while, so Python caches these objects.
#[pyclass(frozen, name = "Ring", module = "sklbp._core")]
pub struct PyRing(pub Arc<Ring>);

#[pymethods]
impl PyRing {
    #[new]
    fn new(points: usize, radius: f64, square: bool) -> Self {
        Self(Arc::new(if square {
            Ring::square(points, radius as usize)
        } else {
            Ring::circle(points, radius)
        }))
    }

    #[getter]
    fn points(&self) -> usize {
        self.0.points()
    }

    #[getter]
    fn radius(&self) -> f64 {
        self.0.radius
    }

    #[getter]
    fn margin(&self) -> usize {
        self.0.margin()
    }
}

pub type PyRings<'py> = Vec<Bound<'py, PyRing>>;

fn shared(rings: &PyRings) -> Rings {
    rings.iter().map(|ring| ring.get().0.clone()).collect()
}

/// `smoothing` is `(levels, sigma, kernel_size)`: the number of levels, and the Gaussian that leads
/// from one to the next.
pub fn scale_selective(
    rings: &PyRings,
    smoothing: (usize, f64, usize),
    kept: Vec<Vec<u32>>,
) -> descriptors::ScaleSelective {
    let (levels, sigma, kernel_size) = smoothing;
    descriptors::ScaleSelective::new(shared(rings), levels, Filter::gaussian(sigma, kernel_size / 2), kept)
}

/// A descriptor with its parameters.
#[pyclass(frozen, module = "sklbp._core")]
pub struct Plan(pub Kind);

pub enum Kind {
    Planes(Arc<dyn Descriptor>),
    Volume(Box<Top>),
}

fn plan(descriptor: impl Descriptor + 'static) -> PyResult<Plan> {
    descriptor.layout().check_size(1)?;
    Ok(Plan(Kind::Planes(Arc::new(descriptor))))
}

impl Plan {
    pub fn layout(&self) -> &Layout {
        match &self.0 {
            Kind::Planes(descriptor) => descriptor.layout(),
            Kind::Volume(top) => &top.layout,
        }
    }

    pub fn of_planes(&self) -> PyResult<&Arc<dyn Descriptor>> {
        match &self.0 {
            Kind::Planes(descriptor) => Ok(descriptor),
            Kind::Volume(_) => Err(PyValueError::new_err("descriptor must be one of images, not of volumes")),
        }
    }
}

#[pymethods]
impl Plan {
    #[getter]
    fn bins(&self) -> usize {
        self.layout().bins
    }

    /// The widest margin along each axis.
    #[getter]
    fn margins(&self) -> Vec<usize> {
        match &self.0 {
            Kind::Planes(descriptor) => vec![descriptor.layout().margin(); 2],
            Kind::Volume(top) => top.halo().into(),
        }
    }

    /// Along each axis, how far from a pixel the image can affect that pixel's votes.
    #[getter]
    fn halo(&self) -> Vec<usize> {
        self.margins().iter().map(|margin| margin + self.layout().halo() - self.layout().margin()).collect()
    }

    fn names(&self) -> PyResult<Vec<String>> {
        // A failed allocation of a string would abort the process, so first check that the names would
        // fit.
        std::hint::black_box(room_for::<[u8; 256]>(self.bins())?);
        Ok(self.layout().names())
    }

    /// The plan that gives only the features with these indices.
    fn selection(&self, kept: Vec<usize>) -> PyResult<Self> {
        if kept.is_empty() || kept.iter().any(|&index| index >= self.bins()) {
            return Err(PyValueError::new_err("the kept bins do not belong to this descriptor"));
        }
        plan(descriptors::Selection::new(self.of_planes()?.clone(), kept))
    }

    #[staticmethod]
    fn histogram(rings: PyRings, method: &str, normalize: bool) -> PyResult<Self> {
        plan(descriptors::Histogram::new(shared(&rings), self::method(method)?, normalize)?)
    }

    #[staticmethod]
    fn top(rings: Vec<(usize, f64, [f64; 3])>, method: &str, normalize: bool) -> PyResult<Self> {
        Ok(Self(Kind::Volume(Box::new(Top::new(&rings, self::method(method)?, normalize)?))))
    }

    #[staticmethod]
    fn local_cooccurrence(
        rings: PyRings,
        scales: usize,
        sigma: f64,
        kernel_size: usize,
        pair_window: usize,
        exponent: f64,
        pool: bool,
    ) -> PyResult<Self> {
        let gaussian = Filter::gaussian(sigma, kernel_size / 2);
        plan(descriptors::LocalCooccurrence::new(
            shared(&rings),
            scales,
            gaussian,
            pair_window / 2,
            exponent,
            pool,
        ))
    }

    #[staticmethod]
    fn sorted(
        rings: PyRings,
        distance: Option<usize>,
        sign: bool,
        magnitude: bool,
        split: bool,
    ) -> PyResult<Self> {
        plan(descriptors::Sorted::new(shared(&rings), distance, sign, magnitude, split))
    }

    #[staticmethod]
    fn surface(rings: PyRings) -> PyResult<Self> {
        plan(descriptors::Surface::new(shared(&rings)))
    }

    /// `parts` is `[differences, patterns]`: whether to include each of those kinds of feature.
    #[staticmethod]
    fn dense(
        rings: PyRings,
        mean: f64,
        spread: f64,
        contrasts: Vec<f32>,
        parts: [bool; 2],
    ) -> PyResult<Self> {
        let parts = Parts { differences: parts[0], patterns: parts[1] };
        plan(descriptors::Dense::new(shared(&rings), Moments { mean, spread }, &contrasts, parts))
    }

    #[staticmethod]
    fn values(name: String, levels: usize) -> PyResult<Self> {
        plan(descriptors::Values::new(name, levels))
    }

    #[staticmethod]
    fn ternary(rings: PyRings, threshold: f64) -> PyResult<Self> {
        plan(descriptors::Ternary::new(shared(&rings), threshold))
    }

    #[staticmethod]
    fn completed(rings: PyRings, scheme: &str) -> PyResult<Self> {
        plan(descriptors::Completed::new(shared(&rings), scheme))
    }

    #[staticmethod]
    fn non_redundant(rings: PyRings) -> PyResult<Self> {
        plan(descriptors::NonRedundant::new(shared(&rings)))
    }

    #[staticmethod]
    fn gradient(rings: PyRings) -> PyResult<Self> {
        plan(descriptors::Gradient::new(shared(&rings)))
    }

    #[staticmethod]
    fn adjacent(settings: Vec<[usize; 2]>, cross: bool, invariant: bool) -> PyResult<Self> {
        let variant = if invariant {
            Variant::RotationInvariant
        } else if cross {
            Variant::Cross
        } else {
            Variant::Plus
        };
        plan(descriptors::Adjacent::new(settings, variant))
    }

    #[staticmethod]
    fn multiscale(inner: &PyRing, outer: &PyRing, centre: bool) -> PyResult<Self> {
        plan(descriptors::Multiscale::new([inner.0.clone(), outer.0.clone()], centre))
    }

    #[staticmethod]
    fn median_robust(rings: PyRings, num: bool) -> PyResult<Self> {
        plan(descriptors::MedianRobust::new(shared(&rings), num))
    }

    #[staticmethod]
    fn letrist(sigmas: Vec<f64>, ratio: f64, threshold: f64) -> PyResult<Self> {
        plan(descriptors::Letrist::new(sigmas, ratio, threshold))
    }

    #[staticmethod]
    fn grouped_order(rings: PyRings, sides: Vec<usize>) -> PyResult<Self> {
        plan(descriptors::GroupedOrder::new(shared(&rings).into_iter().zip(sides).collect()))
    }

    #[staticmethod]
    fn completed_inversion(rings: PyRings) -> PyResult<Self> {
        plan(descriptors::CompletedInversion::new(shared(&rings)))
    }

    #[staticmethod]
    fn sorted_gradient(scales: Vec<PyRings>) -> PyResult<Self> {
        plan(descriptors::SortedGradient::new(scales.iter().map(shared).collect()))
    }

    #[staticmethod]
    fn gradient_threshold(rings: PyRings, method: &str) -> PyResult<Self> {
        plan(descriptors::GradientThreshold::new(shared(&rings), self::method(method)?)?)
    }

    #[staticmethod]
    fn discriminative(ring: &PyRing, threshold: Option<f64>) -> PyResult<Self> {
        plan(descriptors::Discriminative::new(ring.0.clone(), threshold))
    }

    #[staticmethod]
    fn scale_selective(
        rings: PyRings,
        smoothing: (usize, f64, usize),
        kept: Vec<Vec<u32>>,
    ) -> PyResult<Self> {
        plan(scale_selective(&rings, smoothing, kept))
    }

    #[staticmethod]
    fn projected(name: String, radius: usize, projections: Vec<f64>, words: Vec<f64>) -> PyResult<Self> {
        plan(descriptors::Projected::new(name, radius, &projections, &words)?)
    }
}
