//! Observations as numpy arrays, with one row per learner.

use numpy::{PyArray2, PyArray3, PyArrayMethods, PyUntypedArrayMethods, dtype};
use pyo3::{prelude::*, sync::PyOnceLock, types::PyDict};
use tiltyard::core::conquest::Map;
use tiltyard_bots::learning::{MAP_FEATURES, MOVES, OVERALL_FEATURES, PLANET_FEATURES, Sheet, encode_map};

/// Builds the `map` array of `maps`. It is read-only, because all observations of an episode share it.
pub fn build_map_array<'py>(
    py: Python<'py>,
    maps: &[&Map],
    planet_count: usize,
) -> PyResult<Bound<'py, PyArray3<f32>>> {
    let array = PyArray3::zeros(py, [maps.len(), planet_count, MAP_FEATURES.len()], false);
    let mut guard = array.readwrite();
    for (map, rows) in maps.iter().zip(guard.as_slice_mut()?.as_chunks_mut().0.chunks_mut(planet_count)) {
        rows.iter_mut().zip(encode_map(map)).for_each(|(row, features)| *row = features);
    }
    guard.make_nonwriteable();
    Ok(array)
}

/// Builds an observation dict from `map_array` and new arrays, which `encode` must fill through one sheet per row.
pub fn build_observation<'py>(
    map_array: &Bound<'py, PyArray3<f32>>,
    encode: impl FnOnce(&mut [Sheet<'_>]),
) -> PyResult<Bound<'py, PyDict>> {
    let py = map_array.py();
    let row_count = map_array.shape()[0];
    let planet_count = map_array.shape()[1];
    // The arrays are uninitialised, because zeroing a whole batch would evict its matches from the CPU cache.
    static NUMPY_EMPTY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let numpy_empty = NUMPY_EMPTY.import(py, "numpy", "empty")?;
    let float32 = dtype::<f32>(py);
    let planets = numpy_empty
        .call1(((row_count, planet_count, PLANET_FEATURES.len()), &float32))?
        .cast_into::<PyArray3<f32>>()?;
    let overall = numpy_empty.call1(((row_count, OVERALL_FEATURES.len()), &float32))?.cast_into::<PyArray2<f32>>()?;
    let legal =
        numpy_empty.call1(((row_count, planet_count, MOVES.len()), dtype::<i8>(py)))?.cast_into::<PyArray3<i8>>()?;
    let mut planets_guard = planets.readwrite();
    let mut overall_guard = overall.readwrite();
    let mut legal_guard = legal.readwrite();
    let rows = (planets_guard.as_slice_mut()?.as_chunks_mut().0.chunks_mut(planet_count))
        .zip(overall_guard.as_slice_mut()?.as_chunks_mut().0)
        .zip(legal_guard.as_slice_mut()?.as_chunks_mut().0.chunks_mut(planet_count));
    encode(&mut rows.map(|((planets, overall), legal)| Sheet { planets, overall, legal }).collect::<Vec<_>>());
    let observation = PyDict::new(py);
    observation.set_item("legal", legal)?;
    observation.set_item("map", map_array)?;
    observation.set_item("overall", overall)?;
    observation.set_item("planets", planets)?;
    Ok(observation)
}
