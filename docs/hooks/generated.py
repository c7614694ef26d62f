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


def on_files(files: Files, config: Any) -> Files:
    for name, in_site in FRONT_PAGES.items():
        files.append(File.generated(config, in_site, content=(CHECKOUT / name).read_text("utf-8")))
    return files


def on_page_markdown(markdown: str, **_: Any) -> str:
    """Links are written for the repository, in which the front pages lie one folder above the others."""
    markdown = markdown.replace("](docs/", "](")
    for name, in_site in FRONT_PAGES.items():
        markdown = re.sub(rf"\]\((\.\./)?{re.escape(name)}", f"]({in_site}", markdown)
    return re.sub(r"<!-- generated: (\w+) -->", lambda marker: _reference(marker[1]), markdown)


def _reference(subject: str) -> str:
    """For "commands", for their "options", or for the name of a config group."""
    if subject == "options":
        _, _, options, _ = _help("run")
        return f"```\n{options}\n```"
    if subject == "commands":
        sections = [_command(name) for name in COMMANDS]
    else:
        sections = [_option(subject, file) for file in sorted((CONF / subject).glob("*.yaml"))]
    return "\n\n".join(paragraph for section in sections for paragraph in section)


def _help(command: str) -> list[str]:
    """The usage, the summary, the options and the example."""
    with redirect_stdout(StringIO()) as printed, suppress(SystemExit):
        main([command, "--help"])
    return printed.getvalue().strip().split("\n\n")


def _command(name: str) -> list[str]:
    usage, summary, _, example = _help(name)
    paragraphs = [f"## {name}", _escaped(summary), f"```\n{usage}\n{example}\n```"]
    file = CONF / f"{name.partition('-')[0]}.yaml"  # learn-silhouettes has learn.yaml
    if file.exists():
        paragraphs += [f"Its settings, from `conf/{file.name}`:", *_table(settings_in(file))]
    return paragraphs


def _option(group: str, file: Path) -> list[str]:
    entry = yaml.safe_load(file.read_text("utf-8"))
    about = filter(None, [entry.get("description"), introduction(file)])
    sentences = [f"{_escaped(text).removesuffix('.')}." for text in about]
    parts = [f"[the {kind} `{entry[kind]}`](#{kind}-{entry[kind]})" for kind in ("model", "refiner") if kind in entry]
    if parts:
        sentences.append(f"It takes the settings of {' and of '.join(parts)}.")
    if "extra" in entry:
        sentences.append(f"It needs the `{entry['extra']}` extra.")
    return [f"### {group}={file.stem} {{#{group}-{file.stem}}}", " ".join(sentences), *_table(settings_in(file))]


def _table(settings: list[Setting]) -> list[str]:
    """Defaults of several lines follow the table."""
    rows, blocks = [], []
    for name, default, meaning, is_group in settings:
        is_long = "\n" in default
        shown = f"[`{name}`](settings.md#{name}s)" if is_group else f"`{name}`"
        rows.append(f"| {shown} | {'See below' if is_long else f'`{default}`'} | {_escaped(meaning)} |")
        if is_long:
            blocks += [f"The default of `{name}`:", f"```yaml\n{default}\n```"]
    return ["\n".join(["| Setting | Default | Meaning |", "|:--|:--|:--|", *rows]), *blocks] if rows else []


def _escaped(text: str) -> str:
    """So that nothing in a comment is taken for Markdown or HTML."""
    return re.sub(r"([*_\[\]|])", r"\\\1", html.escape(text, quote=False))
