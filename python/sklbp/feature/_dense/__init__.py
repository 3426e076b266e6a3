"""Features around each pixel, in units that come from reference images."""
