"""Sphinx's settings for `make docs`. The source folder is the repository's root, so that the links
between pages are the same on the site as in the repository."""

from pathlib import Path

import splitvote

project = "splitvote"
release = splitvote.__version__
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

root_doc = "README"
include_patterns = ["*.md", "docs/*.md", "docs/reference/*.rst", "notebooks/*"]
myst_heading_anchors = 3
# The tests run the notebooks. The site shows the outputs that are stored in them.
nb_execution_mode = "off"
nb_mime_priority_overrides = [("html", "image/png", 5)]

# In a docstring, a name in backticks links to that name, if there is one.
default_role = "py:obj"
add_module_names = False
python_maximum_signature_line_length = 100
autodoc_default_options = {"members": True, "inherited-members": "Enum,str,tuple"}
autodoc_member_order = "bysource"
# The docstrings say what an argument takes more readably than its expanded type would.
autodoc_typehints = "none"
napoleon_use_ivar = True

html_theme = "furo"
html_title = f"splitvote {release}"
html_static_path = html_css_files = ["site.css"]
html_show_copyright = html_copy_source = False
# They would spoil the flags and strings that readers copy.
smartquotes = False


def setup(app):
    def add_sidebar(_app, name, source):
        # The README is the front page, and a reader of the plain file should not see directives.
        if name == root_doc:
            source[0] += Path(__file__).with_name("sidebar.myst").read_text(encoding="utf-8")

    app.connect("source-read", add_sidebar)
