"""Build with `sphinx-build -W docs docs/_build`."""

project = "neurosim"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "neurosim.sphinxext"]
exclude_patterns = ["_build"]
myst_heading_anchors = 3
default_role = "code"

autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_mock_imports = ["sklearn"]  # so that the sphinx extra is enough
napoleon_use_ivar = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = "neurosim"
html_static_path = ["_static"]
html_css_files = ["neurosim.css"]
html_show_copyright = False
