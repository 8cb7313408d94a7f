"""Build with `sphinx-build -W docs docs/_build`."""

project = "neurosim"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "neurosim.sphinxext"]
exclude_patterns = ["_build"]
myst_heading_anchors = 3
default_role = "code"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
html_theme_options = {"page_width": "1100px"}
