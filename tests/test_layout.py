"""The source keeps to its layout, the docs' links lead somewhere, and every import is declared."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "src" / "lexspan"
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.md")]

LAYERS = [  # as in docs/development.md
    "collector errors files documents display text",
    "formats",
    "terms",
    "model",
    "tagging",
    "runs",
    "scoring report counting",
    "training",
    "review",
    "server spacy_component",
    "cli __init__ __main__",
]
DEPTH = {part: depth for depth, layer in enumerate(LAYERS) for part in layer.split()}


def imports(path):
    """The dotted names that a file imports, inside its functions too."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (name.name for name in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{name.name}" for name in node.names)


def test_each_part_imports_only_from_those_above_it():
    upward = []
    for path in SOURCE.rglob("*.py"):
        own_depth = DEPTH[path.relative_to(SOURCE).parts[0].removesuffix(".py")]
        parts = {name.split(".")[1] for name in imports(path) if name.startswith("lexspan.")}
        upward += [(path, part) for part in parts & DEPTH.keys() if DEPTH[part] > own_depth]
    assert upward == []


def distribution(requirement):
    return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")


def test_each_library_that_the_source_imports_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    for_users = [extras[name] for name in extras.keys() - {"dev", "benchmarks"}]
    declared = {distribution(line) for group in [project["dependencies"], *for_users] for line in group}
    providers = packages_distributions()
    imported = {name.partition(".")[0] for path in SOURCE.rglob("*.py") for name in imports(path)}
    undeclared = [
        library
        for library in imported - sys.stdlib_module_names
        if declared.isdisjoint(map(distribution, providers.get(library, [library])))
    ]
    assert undeclared == []


def prose(page):
    return re.sub(r"(?ms)^```.*?^```$", "", page.read_text(encoding="utf-8"))


def links(page):
    """The file and the anchor of each link within the project."""
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
        yield (page.parent / file).resolve() if file else page, anchor


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_each_link_leads_to_a_file_and_a_heading():
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    listed = {target.name for target, _ in links(ROOT / "README.md")}
    assert {page.name for page in ROOT.glob("docs/*.md")} - listed == set()
