"""The file that lists each video's training frames, for `split.train=FILE`."""

import re
import unicodedata
from collections import defaultdict
from pathlib import Path

import yaml

from bgbench.errors import BgbenchError
from bgbench.frames.listing import read_text
from bgbench.frames.selection import Selection

_GROUPED_DIGITS = re.compile(r'(?m)[,;\t]"?([0-9]{1,2}[, \u00a0\u202f][0-9]{3})"?\s*$')


def listed_name(name: str) -> str:
    """The key under which `read_frame_lists` has a video."""
    return unicodedata.normalize("NFKC", name).casefold().strip()


def read_frame_lists(path: Path) -> dict[str, Selection]:
    """From lines such as `highway: 470-500, 620` or `highway,620`, or a mapping in YAML or JSON."""
    if not path.is_file():
        raise BgbenchError(f"split.train must be a number of frames, a share under 1, or a file. There is no {path}.")
    text, lists = read_text(path), defaultdict(list)
    if path.suffix.lower() == ".csv" and (grouped := _GROUPED_DIGITS.search(text)):
        raise BgbenchError(
            f"In {path}, '{grouped[1]}' may be one frame or two. Write one frame a line, as plain digits."
        )
    if path.suffix.lower() in (".yaml", ".yml", ".json"):
        try:
            entries = list(yaml.load(text, yaml.BaseLoader).items())  # which leaves a name such as 007 as it is
        except (AttributeError, yaml.YAMLError) as error:
            raise BgbenchError(f"{path} must map each video's name to its training frames.") from error
    else:
        lines = [
            line.strip() for line in text.splitlines() if re.search(r"\w", line) and not line.lstrip().startswith("#")
        ]
        lines = lines[1:] if lines and not re.search(r"[\s:,;][\"\[\s]*[0-9]", lines[0]) else lines  # a heading
        matches = [
            re.fullmatch(r'"?([^:,;\t]+?)"?\s*[:,;\t](.*)', line) or re.fullmatch(r"(\S+)\s(.*)", line)
            for line in lines
        ]
        if not all(matches):
            raise BgbenchError(f"{path}: '{lines[matches.index(None)]}' must be a video's name and then its frames.")
        entries = [(match[1], match[2]) for match in matches if match]
    for name, frames in entries:
        lists[listed_name(name.rpartition("/")[2])].append(
            " ".join(map(str, frames)) if isinstance(frames, list) else frames
        )
    try:
        return {name: Selection.parse(frames) for name, frames in lists.items()}
    except BgbenchError as error:
        raise BgbenchError(f"In {path}, {error}") from error
