"""Sphinx settings."""

from pathlib import Path

import skclustereval
from skclustereval._metrics.registry import REGISTRY

project = "skclustereval"
copyright = "2027, the skclustereval developers"
release = skclustereval.__version__

extensions = [
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "numpydoc",
    "sphinx_gallery.gen_gallery",
]
templates_path = ["_templates"]
exclude_patterns = ["_build", "_templates", "examples"]
default_role = "literal"
autodoc_typehints = "none"
numpydoc_show_class_members = False
html_theme = "pydata_sphinx_theme"
html_title = "skclustereval"
html_static_path = ["_static"]
html_css_files = ["narrow.css"]
html_show_sourcelink = False
sphinx_gallery_conf = {
    "examples_dirs": "examples",
    "gallery_dirs": "auto_examples",
    "within_subsection_order": "FileNameSortKey",
    "download_all_examples": False,
}
rst_prolog = ".. currentmodule:: skclustereval"


def write_index_table(app):
    """Generate the table of indices from the registry."""
    rows = ["Index;Better;Cost;Any metric;Precomputed;Sampling;Noise rows"]
    for _, index in sorted(REGISTRY.items()):
        takes = (
            "metric" in index.parameters,
            index.distances,
            "sample_size" in index.parameters,
        )
        cells = [
            f":func:`{index.func.__name__}`",
            "greater"
            if index.greater_is_better
            else "elbow"
            if index.monotone
            else "lower",
            index.cost,
            *("yes" if flag else "no" for flag in takes),
            index.noise.description,
        ]
        rows.append(";".join(cells))
    folder = Path(app.srcdir, "generated")
    folder.mkdir(exist_ok=True)
    (folder / "indices.csv").write_text("\n".join(rows), encoding="utf-8")


def setup(app):
    app.connect("builder-inited", write_index_table)
