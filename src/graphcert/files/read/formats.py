"""The formats that a file can declare, by its signature or else by its ending.

A file that declares one is read as that or refused by name. Only the others are taken for tables.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from graphcert._support.errors import InputError

ZIP = b"PK\x03\x04"
# The signatures are looked for this far into a file, which leaves room for comments before them.
_HEAD = 2**16
_PACKED = re.compile(r"(\.(gz|bz2|xz|zst|zip))*$")


class Format(NamedTuple):
    """A format of files.

    Attributes:
        title: Its name in messages.
        endings: Those of its files, with spaces between them.
        signature: A pattern for the start of its bytes or its text, or a test of the text.
        option: Its name as a value of `format=`.
        reader: "module.function" in this package, "table", or nothing if it is refused.
    """

    title: str
    endings: str = ""
    signature: bytes | str | Callable[[str], bool] | None = None
    option: str = ""
    reader: str = ""


def _is_gal(text: str) -> bool:
    """The number of areas, then a name and a count, and lines of several lengths below."""
    opening = re.match(r"(\d+|0 \d+( \S+){1,2}) *\r?\n\S+ \d+ *\r?\n", text)
    lines = text[:_HEAD].splitlines()[1:]
    return bool(opening) and (
        len({len(line.split()) for line in lines[:-1]}) > 1 or text[:2] == "0 "
    )


def _is_metis(text: str) -> bool:
    """The line "n m", and then n lines with 2m neighbours in all."""
    opening = re.match(r"(?:%.*\n)*+ *(\d{1,9}) +(\d{1,10})( +[01]{1,3}( +\d{1,3})?)? *\r?\n", text)
    if not opening or text.count("\n", opening.end(), -1) + 1 != int(opening[1]):
        return False
    rows = [line.split() for line in text[opening.end() :].split("\n")]
    sized, heavy, weighted = map(int, (opening[3] or "0").split()[0].zfill(3))
    skip = sized + heavy * int(opening[4] or 1)
    lists = [row[skip :: 1 + weighted] for row in rows]
    # Each edge is listed at both of its ends, as those of vertex 1 show.
    back = {str(v) for v, others in enumerate(lists, 1) if "1" in others}
    return sum(map(len, lists)) == 2 * int(opening[2]) and back == set(lists[0]) - {"1"}


def _is_lgl(text: str) -> bool:
    """Lines "# name" above lines of neighbours. A neighbour with such a line shows what it is."""
    if not re.match(r"# \S+\r?\n(# \S+\r?\n)*+\S+( \S+)?\r?\n", text):
        return False
    heads = set(re.findall(r"(?m)^# (\S+)\r?$", text[:_HEAD]))
    return len(heads) > 1 and not heads.isdisjoint(re.findall(r"(?m)^[^#\s]\S*", text[:_HEAD]))


EDGES = Format("an edge list", "edgelist edges", option="edges", reader="table")
MATRIX = Format("an adjacency matrix", option="matrix", reader="table")
NCOL = Format("NCOL", "ncol", option="ncol", reader="table")
# A text may begin with the gene PAR1, but has no zero byte.
PARQUET = Format("Parquet", "parquet pq", rb"PAR1.{0,4096}?\0", reader="table")
WORKBOOK = Format(
    "a workbook",
    "xlsx xlsm xlsb ods",
    rb"\xd0\xcf\x11\xe0|PK\x03\x04.*?(xl/workbook\.|opendocument\.spreadsheet)",
    reader="table",
)
SATSCAN = Format("a SaTScan file, which holds no edges", "geo cas pop ctl grd prm")
FORMATS = (
    EDGES,
    MATRIX,
    NCOL,
    PARQUET,
    WORKBOOK,
    Format("GraphML", "graphml graphmlz", r"(?s)\s*<.*?(?<=<)graphml\b", "graphml", "xml.graphml"),
    Format("GEXF", "gexf", r"(?s)\s*<.*?(?<=<)gexf\b", "gexf", "xml.gexf"),
    Format("GML", "gml", r"(\s*(#|(?!graph\b)\w+ ).*\n)*+\s*graph\s*\[", "gml", "gml.gml"),
    Format("node-link JSON", "json", r'\s*(\{\s*"[^"]*"\s*:|\[\s*[\[{])', "json", "node_link.json"),
    Format(
        "Pajek",
        "net paj pajek",
        r"(?i)(.*\n){0,200}?[ \t]*\*vertices[ \t\d]*\r?\n",
        "pajek",
        "pajek.pajek",
    ),
    Format("Matrix Market", "mtx", r"(?i)\s*%%?MatrixMarket", "mtx", "arrays.matrix_market"),
    Format(
        "a SciPy or NumPy matrix",
        "npz npy",
        rb"\x93NUMPY|PK\x03\x04.{26}\w+\.npy",
        "npz",
        "arrays.numpy",
    ),
    Format(
        "DIMACS",
        "dimacs col clq gr",
        r"(c\b.*\n|\r?\n)*+p +(edges?|col|sp|max|min|tw|cnf|asn|mat) +\d+ +\d+",
        "dimacs",
        "numbered_lists.dimacs",
    ),
    Format(
        "NetworkX's edge list",
        signature=r"(#.*\n|\r?\n)*+(?=.*\}[ \t]*\r?$).{3,}?(?<=[^\w\"])\{('.*)?\}[ \t]*\r?$",
        option="networkx",
        reader="dict_lines.dict_lines",
    ),
    Format(
        "an adjacency list",
        "adjlist multiline_adjlist",
        r"#.*\n# GMT .*\n#",
        "adjlist",
        "named_lists.adjacency_list",
    ),
    Format("GWT", "gwt kwt", r"0 \d+ \S+ \S+ *\r?\n\S+ +\S+ +\S+ *\r?\n", "gwt", "spatial.gwt"),
    Format("METIS", "graph metis chaco", _is_metis, "metis", "numbered_lists.metis"),
    Format("GAL", "gal", _is_gal, "gal", "spatial.gal"),
    Format("LGL", "lgl", _is_lgl, "lgl", "named_lists.lgl"),
    Format("SIF", "sif", option="sif", reader="named_lists.sif"),
    # The rest are refused.
    SATSCAN,
    Format("SaTScan's lists of neighbours", "nbr"),
    Format("a part of a shapefile", "shp shx dbf prj cpg", rb"\0\0\x27\x0a"),
    Format("an SQLite database or GeoPackage", "sqlite db gpkg", rb"SQLite format 3\0"),
    Format("a map", "geojson topojson kml kmz wkt"),
    Format("ArcGIS's spatial weights", "swm"),
    Format("GeoBUGS's spatial weights", signature=r"\s*list\( *\w+ *="),
    Format("Graphviz DOT", "dot gv", r"(?s)\s*(/\*.*?\*/\s*)?(strict )?(di)?graph\b[^\n,;]*\{"),
    Format("UCINET's DL", "dl", r"(?i)\s*dl[\s,]+n\w*\s*=?\s*\d"),
    Format("GDF", "gdf", r"(?i)\s*nodedef>"),
    Format("VNA", "vna", r"(?i)\s*\*(node|tie) data"),
    Format("Tulip's TLP", "tlp", r"\s*\(tlp "),
    Format("LEDA's format", "leda gw lgr", r"(#.*\n)*+LEDA\.GRAPH"),
    Format("graph6 or sparse6", "g6 s6 d6 graph6 sparse6", r">>(di)?(graph|sparse)6<<"),
    Format("the Trivial Graph Format", "tgf", r"1 [^\d\s].*\n(\d+ .*\n)++#\r?\n\d+ \d"),
    Format("a Gephi project", "gephi"),
    Format("a Cytoscape file", "cys cx cx2 cyjs xgmml"),
    Format("graph-tool's format", "gt"),
    Format("a pickle, which could run code", "pickle pkl gpickle picklez", rb"\x80[\x02-\x05]"),
    Format("R's data", "rds rda rdata", rb"(RD[XA]\d\n)?X\n\0\0\0"),
    Format("MATLAB's data", "mat", rb"MATLAB \d\.\d MAT"),
    Format("Stata's, SPSS's or SAS's data", "dta sav sas7bdat", rb"<stata_dta>"),
    Format("Harwell-Boeing", "hb rb rua rsa", r"(?i).*\n[ \d]+\r?\n[rcpi][suhzr][ae]( +\d+){3}"),
    Format("HDF5", "h5 hdf5 h5ad", rb"\x89HDF"),
    Format("Arrow or Feather", "arrow feather", rb"ARROW1\0"),
    Format("a Lotus or Numbers spreadsheet", "wk1 numbers"),
    Format("a tar, 7z or RAR archive", "tar tgz 7z rar", rb".{257}ustar[\0 ]|7z\xbc\xaf|Rar!\x1a"),
    Format("a document", "pdf doc docx odt rtf tex", rb"%PDF-|\{\\rtf"),
    Format("a picture", "png jpg jpeg svg", rb"\x89PNG|\xff\xd8\xff"),
    Format("a proof, for graphcert verify", signature=rb"graphcert proof \d"),
    Format("YAML", "yaml yml"),
    Format("a web page or other XML", "html htm xml", r"(?i)\s*<(\?xml|!doctype|html|table)"),
    Format("printed Python tuples", signature=r"\s*(\[\(|\([^\n(),]+,[^\n()]+\)(,?\r?\n| \())"),
    Format("a Markdown table", signature=r"\s*\|.*\n\| *:?---"),
)
BY_OPTION = {each.option: each for each in FORMATS if each.option}
_BY_ENDING = {ending: each for each in FORMATS for ending in each.endings.split()}


def binary_format(name: str, content: bytes) -> Format | None:
    """The format of a file that is not to be decoded as text."""
    # A zip archive lists its files at its end.
    head = content[:_HEAD] + content[-_HEAD:]
    for each in FORMATS:
        if isinstance(each.signature, bytes) and re.match(each.signature, head, re.DOTALL):
            return each
    return _by_ending(name) if head.startswith(ZIP) and not name.endswith(".zip") else None


def text_format(name: str, text: str) -> Format | None:
    """The format of any other file, or None for a table."""
    head = text[:_HEAD]
    if "\0" in head:
        if (found := _by_ending(name)) and not found.reader:
            return found
        raise InputError("It is not text, or else its encoding must be named with --encoding.")
    for each in FORMATS:
        if isinstance(each.signature, str) and re.match(each.signature, head, re.MULTILINE):
            return each
    # The tests only show that a format is likely, so an ending counts for more.
    likely = (each for each in FORMATS if callable(each.signature) and each.signature(text))
    return _by_ending(name) or next(likely, None)


def _by_ending(name: str) -> Format | None:
    stem, dot, ending = _PACKED.sub("", name.lower()).rpartition(".")
    # KONECT's files are named out.NETWORK.
    return _BY_ENDING.get(ending) if dot and stem != "out" else None
