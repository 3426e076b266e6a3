"""Sphinx settings. Build with `sphinx-build docs site`."""

project = "scikit-lbp"
author = "the scikit-lbp developers"
extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc", "sphinx.ext.extlinks"]
extlinks = {"doi": ("https://doi.org/%s", "doi:%s")}
default_role = "py:obj"
myst_heading_anchors = 3
autodoc_typehints = "none"
numpydoc_show_class_members = False
# The methods inherited from scikit-learn refer to labels in its own manual.
suppress_warnings = ["ref.ref"]
