"""The manual: its blocks run and print what it shows, its links work, and its reference is whole.

Blocks that need outside data have no language.
"""

import doctest
import os
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest
from builders import write_video
from conf_comments import Setting, introduction, settings_in

import bgbench
from bgbench.cli.main import COMMANDS
from bgbench.testing import moving_square

CHECKOUT = Path(__file__).parent.parent
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
CONF_FILES = sorted((CHECKOUT / "conf").rglob("*.yaml"))


@pytest.mark.parametrize(
    "page",
    [*PAGES, CHECKOUT / "CHANGELOG.md", *CHECKOUT.glob("[dr]*s/README.md")],
    ids=lambda p: f"{p.parent.name}/{p.name}",
)
def test_links_work_in_the_repository(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], target


def test_the_readme_lists_every_page():
    table = (CHECKOUT / "README.md").read_text("utf-8").partition("## Manual")[2]
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in table] == []


def stable_words(printed):
    """Without rules, spacing, speeds and the current folder. Scores are numbers, since processors round differently."""
    words, has_speeds = [], False
    for line in printed.replace(str(Path.cwd()), "/path/to").replace("─", "").splitlines():
        found = line.split()
        has_speeds |= found[-1:] == ["fps"]
        if has_speeds and found and found[-1].isdigit():
            found.pop()
        words += [float(word) if re.fullmatch(r"\d*\.\d+", word) else word for word in found]
    return words


def a_camera_and_a_person():
    """Writes the page's video. Returns a folder with a stand-in for labelme, which saves each frame as it is."""
    write_video("my_camera.mp4", moving_square(80)[0])
    (program := Path("bin/labelme").absolute()).parent.mkdir()
    program.write_text(
        f"#!{sys.executable}\nimport json, pathlib, sys\nfor path in pathlib.Path(sys.argv[1]).glob('*.json'):\n"
        "    path.write_text(json.dumps(json.loads(path.read_text()), indent=2))\n"
    )
    program.chmod(0o755)
    return program.parent


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_blocks_run_and_print_what_is_shown(page):
    text = page.read_text("utf-8")
    if "import torch" in text:
        pytest.importorskip("torch")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    if page.name == "camera.md":
        environment["PATH"] = f"{a_camera_and_a_person()}{os.pathsep}{environment['PATH']}"
    printed = None
    for before, language, code in re.findall(r"(?s)([^\n]*)\n\n```(\w+)\n(.*?)(?=```)", text):
        if saved := re.search(r"Save this as `(.*?)`", before):
            Path(saved[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(saved[1]).write_text(code, "utf-8")
        elif language in ("sh", "python"):
            command = ["bash", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
            done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
            assert done.returncode == 0, f"{code}\n{done.stderr}"
            printed = done.stdout
        elif language == "text":
            assert stable_words(printed) == pytest.approx(stable_words(code), abs=0.011), printed
    if page.name == "camera.md":
        (event,) = pd.read_csv("found/events.csv").itertuples()
        assert abs(event.start_frame - 60) <= 1 and event.end_frame == 79 and Path("found", event.clip).exists()
        assert len(bgbench.load_results("results").query("frame_count == 12")) == 6


def test_the_examples_in_docstrings_run():
    """That of `evaluate` goes first, since others open the folder that it writes."""
    sources = [path for path in (CHECKOUT / "bgbench").rglob("*.py") if ">>> " in path.read_text("utf-8")]
    modules = [import_module(".".join(path.relative_to(CHECKOUT).with_suffix("").parts)) for path in sources]
    finder, runner = doctest.DocTestFinder(), doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    found = [test for module in modules for test in finder.find(module, globs={"bgbench": bgbench}) if test.examples]
    assert set(bgbench.__all__) <= {test.name.rpartition(".")[2] for test in found}
    for test in sorted(found, key=lambda test: test.name != "bgbench.api.evaluate"):
        runner.run(test)
    assert not runner.failures


@pytest.mark.parametrize("file", CONF_FILES, ids=lambda file: file.relative_to(CHECKOUT / "conf").as_posix())
def test_every_setting_has_a_comment(file):
    assert [setting.name for setting in settings_in(file) if not setting.meaning] == []


def test_comments_go_with_the_right_settings():
    lines = [
        "# About the file",
        "first: 1",
        "defaults:",
        "  - _self_",
        "  - engine: local  # where",
        "colour: 'a #b'",
        "# two",
        "# lines",
        "table:",
        "  a: 1",
        "  b: 2",
        "nested:",
        "  told: 1  # why",
        "  untold: 2",
    ]
    (file := Path("some.yaml")).write_text("\n".join(lines))
    assert introduction(file) == "About the file"
    assert settings_in(file) == [
        Setting("first", "1", ""),
        Setting("engine", "local", "where", is_group=True),
        Setting("colour", "'a #b'", ""),
        Setting("table", "a: 1\nb: 2", "two lines"),
        Setting("nested.told", "1", "why"),
        Setting("nested.untold", "2", ""),
    ]


def test_the_site_has_the_whole_reference_and_loads_nothing_from_outside(tmp_path):
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path / "site"]
    built = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    pages = {path.stem: path.read_text("utf-8") for path in Path("site").glob("*.html")}
    assert all(f'id="{name}"' in pages["commands"] for name in COMMANDS)
    assert all(f'id="bgbench.{name}"' in pages["api"] for name in bgbench.__all__)
    for file in CONF_FILES:
        page = pages["commands" if file.parent.name == "conf" else "settings"]
        section = page.partition(
            f"conf/{file.name}" if file.parent.name == "conf" else f'id="{file.parent.name}-{file.stem}"'
        )[2]
        section = re.split("<h[23]", section)[0]
        assert section and all(f"<code>{setting.name}</code>" in section for setting in settings_in(file)), file
    for text in [*pages.values(), *(path.read_text("utf-8") for path in Path("site").rglob("*.css"))]:
        assert not re.findall(r"""(?:\bsrc=|<link[^>]*href=|url\(|@import )["']?(?:https?:)?//.{30}""", text)
        assert 'class="mermaid"' not in text  # the theme would fetch its script
