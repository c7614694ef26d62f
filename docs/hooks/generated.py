"""The MkDocs hook. It adds the repository's front pages to the site, and writes the reference from the code."""

import html
import re
from contextlib import redirect_stdout, suppress
from io import StringIO
from pathlib import Path
from typing import Any

import yaml
from conf_comments import Setting, introduction, settings_in
from mkdocs.structure.files import File, Files

from bgbench.cli.main import COMMANDS, main

CHECKOUT = Path(__file__).parents[2]
CONF = CHECKOUT / "conf"
# Files beside docs/, each with its name in the site.
FRONT_PAGES = {
    "README.md": "index.md",
    "CHANGELOG.md": "CHANGELOG.md",
    "LICENSE": "LICENSE.txt",
    "CITATION.cff": "CITATION.cff",
}
GROUPS = ("algorithm", "model", "refiner", "dataset", "split", "engine", "experiment")


def on_files(files: Files, config: Any) -> Files:
    for name, in_site in FRONT_PAGES.items():
        files.append(File.generated(config, in_site, content=(CHECKOUT / name).read_text("utf-8")))
    return files


def on_page_markdown(markdown: str, **_: Any) -> str:
    """Links are written for the repository, in which the front pages lie one folder above the others."""
    markdown = markdown.replace("](docs/", "](")
    for name, in_site in FRONT_PAGES.items():
        markdown = re.sub(rf"\]\((\.\./)?{re.escape(name)}", f"]({in_site}", markdown)
    writers = {"commands": _commands, "settings": _groups}
    return re.sub(r"<!-- generated: (\w+) -->", lambda found: "\n\n".join(writers[found[1]]()), markdown)


def _commands() -> list[str]:
    parts = []
    for name in COMMANDS:
        with redirect_stdout(StringIO()) as printed, suppress(SystemExit):
            main([name, "--help"])
        parts += [f"## {name}", f"```\n{printed.getvalue()}```"]
        file = CONF / f"{name.partition('-')[0]}.yaml"  # learn-silhouettes has learn.yaml
        if file.exists():
            parts += [f"Its settings, from `conf/{file.name}`:", *_table(settings_in(file))]
    return parts


def _groups() -> list[str]:
    parts = []
    for group in GROUPS:
        parts.append(f"## {group.capitalize()}s")
        for file in sorted((CONF / group).glob("*.yaml")):
            parts += _option(group, file)
    return parts


def _option(group: str, file: Path) -> list[str]:
    entry = yaml.safe_load(file.read_text("utf-8"))
    sentences = [
        _sentence(text) for text in (entry.get("description"), introduction(file), entry.get("obtain")) if text
    ]
    for part in ("model", "refiner"):
        if name := entry.get(part):
            sentences.append(f"It takes the settings of [the {part} `{name}`](#{part}-{name}).")
    if "extra" in entry:
        sentences.append(f"It needs the `{entry['extra']}` extra.")
    return [f"### {group}={file.stem} {{#{group}-{file.stem}}}", " ".join(sentences), *_table(settings_in(file))]


def _table(settings: list[Setting]) -> list[str]:
    """Defaults of several lines follow the table."""
    rows, blocks = [], []
    for name, default, meaning, is_group in settings:
        is_long = "\n" in default
        shown = f"[`{name}`](settings.md#{name}s)" if is_group else f"`{name}`"
        rows.append(f"| {shown} | {'See below' if is_long else f'`{default}`'} | {_sentence(meaning)} |")
        if is_long:
            blocks += [f"The default of `{name}`:", f"```yaml\n{default}\n```"]
    return ["\n".join(["| Setting | Default | Meaning |", "|:--|:--|:--|", *rows]), *blocks] if rows else []


def _sentence(comment: str) -> str:
    """Plain text, in which nothing is taken for Markdown. A first word that may be a value keeps its case."""
    text = re.sub(r"([*_\[\]|])", r"\\\1", html.escape(comment, quote=False)).removesuffix(".")
    if re.match(r"(a|the|how|[a-z]{2,}) (?!is |are )", text):
        text = text[0].upper() + text[1:]
    return f"{text}."
