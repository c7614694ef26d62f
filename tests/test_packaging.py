"""The wheel, plug-in packages, the compile cache, and the direction of imports."""

import ast
import graphlib
import os
import re
import shutil
import zipfile
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parent.parent
# A module may import from its own layer and from those before it.
LAYERS = [
    "errors labels protocol published conf",
    "storage",
    "settings",
    "kernels frames",
    "annotations",
    "methods datasets",
    "scoring",
    "algorithms",
    "results",
    "report",
    "runs",
    "segmenting",
    "api",
    "reproduce testing",
    "cli __init__ __main__",
]
PLUG_IN = """
from dataclasses import dataclass
from pathlib import Path
from bgbench.datasets.cdnet import CDnet

@dataclass
class Red:
    level: int = 170

    def apply(self, frame):
        return frame[..., 0] > self.level

class Mine(CDnet):
    def __init__(self, root):
        super().__init__(root, None, {})

def misses(tp, fp, fn, tn):
    return fn

misses.lower_is_better = True
"""
PROJECT = """
[project]
name = "bgbench-example"
version = "1"
[project.entry-points]
"bgbench.algorithms" = { red = "lamp:Red" }
"bgbench.datasets" = { mine = "lamp:Mine" }
"bgbench.metrics" = { misses = "lamp:misses" }
"""


@pytest.fixture
def python(spawn, tmp_path):
    def run(*words, **variables):
        process = spawn(*words, env=os.environ | {"PYTHONPATH": str(tmp_path / "site")} | variables)
        printed = process.communicate()[0]
        assert process.returncode == 0, printed
        return printed

    return run


def test_a_plug_in_package_gets_its_row(python, cdnet, tmp_path):
    (package := tmp_path / "package").mkdir()
    (package / "lamp.py").write_text(PLUG_IN), (package / "pyproject.toml").write_text(PROJECT)
    python("-m", "pip", "install", "--no-deps", "--no-build-isolation", "--no-index", "--target", "site", package)
    assert re.search(r"(?s)red +From bgbench-example.*mine.*misses", python("-m", "bgbench", "list"))
    contracts = f"check_algorithm('red'); check_dataset('mine', root={str(cdnet)!r}); check_metric('misses')"
    python("-c", f"from bgbench.testing import *; {contracts}")
    sweep = [
        "-m",
        "bgbench",
        "run",
        "-m",
        "dataset=mine",
        f"dataset.root={cdnet}",
        "algorithm=red",
        "algorithm.level=170,255",
    ]
    assert re.search(r"red level=255 +1280\.0000 \(2\)", python(*sweep, "metric=misses"))
    python("-m", "bgbench", "report")
    assert "red level=255" in Path("results/report.html").read_text()


def test_the_wheel_holds_every_file(python, tmp_path):
    ignored = shutil.ignore_patterns("__pycache__")
    for name in ("bgbench", "conf"):
        shutil.copytree(CHECKOUT / name, tmp_path / "copy" / name, ignore=ignored)
    expected = {
        str(p.relative_to("copy")).replace("conf/", "bgbench/conf/") for p in Path("copy").rglob("*") if p.is_file()
    }
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(CHECKOUT / name, "copy")
    python("-m", "pip", "wheel", "--no-deps", "--no-build-isolation", "--no-index", "./copy")
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert expected <= set(wheel.namelist())
        wheel.extractall("site")
    assert "confidence_cap: 128" in python("-m", "bgbench", "run", "--cfg", "job")


def test_the_compile_cache_is_never_stale_and_survives_damage(python, tmp_path):
    Path("piece.py").write_text("from bgbench.kernels.jit import inline\n@inline\ndef piece():\n    return 1\n")
    Path("whole.py").write_text(
        "from bgbench.kernels.jit import kernel\nfrom piece import piece\n@kernel\ndef whole():\n    return piece()\n"
    )

    def run():
        printed = python("-c", "import whole; print(whole.whole())", NUMBA_CACHE_DIR=str(tmp_path / "cache"))
        return "Compiling" in printed, printed.split()[-1]

    assert [run(), run()] == [(True, "1"), (False, "1")]
    Path("piece.py").write_text(Path("piece.py").read_text().replace("1", "22"))
    assert run() == (True, "22")
    (cached,) = Path("cache").rglob("*.nbc")
    cached.write_bytes(cached.read_bytes()[:-40] + bytes(40))
    assert run() == (True, "22")
    cached.unlink(), cached.mkdir()  # now it can be neither read nor written
    assert run() == (True, "22")


def imports_within_bgbench():
    """Wherever they stand: inside functions, for type checking only, or by a name in a string."""
    paths = {".".join(p.relative_to(CHECKOUT).with_suffix("").parts): p for p in (CHECKOUT / "bgbench").rglob("*.py")}
    paths = {name.removesuffix(".__init__"): path for name, path in paths.items() if name != "bgbench.__init__"}
    graph = {name: set() for name in paths}
    for name, path in paths.items():
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                graph[name] |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
            elif isinstance(node, ast.Import):
                graph[name] |= {alias.name for alias in node.names}
            elif isinstance(node, ast.Call) and ast.unparse(node.func) == "import_module":
                graph[name] |= {argument.value for argument in node.args if isinstance(argument, ast.Constant)}
    return {name: found & paths.keys() for name, found in graph.items()}


def test_imports_run_one_way_and_in_no_circle():
    layer = {name: index for index, names in enumerate(LAYERS) for name in names.split()}
    graph = imports_within_bgbench()
    assert "bgbench.algorithms.cuda.mrf" in graph["bgbench.algorithms.mrf.refiner"]  # inside a function
    for name, imported in graph.items():
        for other in imported:
            assert layer[other.split(".")[1]] <= layer[name.split(".")[1]], f"{name} imports {other}"
    graphlib.TopologicalSorter(graph).prepare()  # raises, with the circle
