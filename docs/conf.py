"""The site. It loads nothing from the network, and works when opened from a folder."""

import re
from importlib import metadata

from docutils import nodes
from latex2mathml.converter import convert

project = "graphcert"
release = metadata.version(project)

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4
highlight_language = "text"
# They would turn the two hyphens of an option into a dash.
smartquotes = False

default_role = "literal"
add_module_names = False
# scikit-learn adds that method to the estimator, with links into its own manual.
autodoc_default_options = {
    "members": True,
    "undoc-members": True,
    "exclude-members": "set_fit_request",
}
autodoc_member_order = "bysource"
autodoc_typehints = "none"
napoleon_use_ivar = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_math_renderer = "mathml"
html_show_copyright = html_copy_source = False
# Browsers refuse to fetch the excerpts from a folder.
html_show_search_summary = False


def inline_math(writer, node):
    writer.body.append(convert(node.astext()))
    raise nodes.SkipNode


def block_math(writer, node):
    writer.body.append(f'<div class="math">{convert(node.astext(), display="block")}</div>')
    raise nodes.SkipNode


def keep_formulas(app, what, name, item, options, lines):
    """Docstrings are plain text, in which ‖Y‖_* and |S| are no markup and a formula is indented."""
    paragraphs = []
    for paragraph in "\n".join(lines).split("\n\n"):
        if paragraph.startswith(" "):
            paragraphs += ["::", paragraph]
        else:
            paragraphs.append(re.sub(r"(`[^`]*`)|([*|]|_\b)", _escape, paragraph))
    lines[:] = "\n\n".join(paragraphs).split("\n")


def _escape(match):
    code, sign = match.groups()
    return code or "\\" + sign


def setup(app):
    app.add_html_math_renderer("mathml", (inline_math, None), (block_math, None))
    # Before Napoleon, whose own markup must stay.
    app.connect("autodoc-process-docstring", keep_formulas, priority=400)
