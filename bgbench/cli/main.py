"""Picks the command, and turns a user's mistake into one message."""

import argparse
import gc
import logging
import signal
import sys
from itertools import pairwise
from pathlib import Path
from pkgutil import resolve_name

from bgbench.errors import BgbenchError
from bgbench.frames.address import is_url, without_secrets

_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_SETTINGS = "[KEY=VALUE ...]"
# name: (module, words before the settings, summary, example)
COMMANDS = {
    "run": ("runs", [], "score algorithms on a dataset", "-m dataset=cdnet algorithm=dpgmm,vibe seed=0,1,2"),
    "score": ("runs", ["MASKS"], "score the masks of any other program", "masks/ dataset=cdnet name=mine"),
    "reproduce": ("runs", ["WHAT"], "table2, table3, table4, wallflower, figure8 or mbgs", "table2"),
    "tune": ("tune", [], "search for an algorithm's best settings", "dataset=cdnet 'algorithm.sd_mult=interval(0,2)'"),
    "label": (
        "camera",
        ["VIDEO_OR_FOLDER"],
        "choose frames to label, and draft their outlines",
        "walk.mp4 output=labels",
    ),
    "segment": (
        "camera",
        ["SOURCE"],
        "write masks, events and boxes for your video",
        "walk.mp4 output=out events=true",
    ),
    "learn-silhouettes": ("media", ["VIDEO_OR_FOLDER"], "learn shapes for mbgs", "walk.mp4 output=shapes"),
    "adapt": ("media", [], "adapt dpgmm_net to your labelled frames", "dataset.root=my_camera output=adapted"),
    "report": ("media", ["DIR?"], "write DIR/report.html, and its tables for a paper", "results metric=mcc digits=2"),
    "zip": ("media", ["DIR?"], "pack saved masks for submission to CDnet", "results"),
    "data": ("data", ["ACTION", "DATASET?"], "list, check, fetch or export datasets", "check cdnet"),
    "list": ("listing", ["NAME?"], "show algorithms and datasets, or one's settings", "dpgmm"),
}


def _add_hydras_options(command: argparse.ArgumentParser) -> None:
    add, topics = command.add_argument, ["all", "config", "defaults", "defaults-tree", "plugins", "searchpath"]
    add("-c", "--cfg", nargs="?", const="job", choices=["job", "hydra", "all"], help="print the settings, and stop")
    add("--resolve", action="store_true", help="with --cfg, resolve interpolations")
    add("-p", "--package", metavar="KEY", help="with --cfg, print only this part")
    add("-i", "--info", nargs="?", const="all", choices=topics, help="print how Hydra composes them, and stop")
    add("-cd", "--config-dir", type=Path, metavar="DIR", help="also look for configs here")
    add("-cp", "--config-path", type=Path, metavar="DIR", help="look for configs here first")
    add("-cn", "--config-name", metavar="NAME", help="start from this config")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="bgbench", description="A benchmark harness for background subtraction.")
    parser.add_argument("--version", action="store_true", help="print the version, and stop")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, (_, words, summary, example) in COMMANDS.items():
        usage = " ".join(f"[{word[:-1]}]" if word.endswith("?") else word for word in words)
        configured = name not in ("report", "zip", "list")
        if configured or name == "report":
            usage += f" {_SETTINGS}"
        command = commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            usage=f"bgbench {name} {usage}".replace("  ", " "),
            epilog=f"Example: bgbench {name} {example}",
        )
        if name == "run":
            command.add_argument("-m", "--multirun", action="store_true", help="sweep over lists and ranges of values")
        if configured:
            _add_hydras_options(command)
    return parser


def _dispatch(arguments: list[str]) -> None:
    parser = _parser()
    # A setting after a bare --cfg or --info is no value of theirs.
    bare = {"-c": "--cfg=job", "--cfg": "--cfg=job", "-i": "--info=all", "--info": "--info=all"}
    arguments = [bare.get(word, word) if "=" in after else word for word, after in pairwise([*arguments, ""])]
    options, rest = parser.parse_known_args(arguments)
    if options.version:
        from importlib.metadata import version

        print(f"bgbench {version('bgbench')}")
        return
    if options.command is None:
        parser.print_help()
        raise SystemExit(2 if rest else 0)
    module, words, _, example = COMMANDS[options.command]
    if flags := [word for word in rest if word.startswith("--") or word in ("-m", "-sc")]:
        raise BgbenchError(
            f"Unknown option {flags[0]}. Settings are written key=value: bgbench {options.command} {example}"
        )
    values = []
    for word in words:
        given = next((w for w in rest if "=" not in w or is_url(w) or Path(w).expanduser().exists()), None)
        if given and is_url(given) and word != "SOURCE":
            raise BgbenchError(f"bgbench {options.command} reads files, and {given} is a URL.")
        if given is None and not word.endswith("?"):
            raise BgbenchError(f"{word} is missing, or does not exist. Example: bgbench {options.command} {example}")
        values.append(given and rest.pop(rest.index(given)))
    options.overrides = rest
    sys.path.append(str(Path.cwd()))  # for algorithm._target_=my_module.MyClass
    resolve_name(f"bgbench.cli.{module}:{options.command.replace('-', '_')}_command")(options, *values)


def main(arguments: list[str] | None = None) -> None:
    logging.basicConfig(format="%(message)s", level=logging.WARNING)
    for stream in (sys.stdout, sys.stderr):
        getattr(stream, "reconfigure", lambda **_: None)(errors="replace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if arguments is None:  # the process is ours, and its imports make many lasting objects and little garbage
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        _dispatch(arguments)
    except BrokenPipeError:
        sys.exit(1)
    except (BgbenchError, OSError, MemoryError) as error:
        sys.exit(f"error: {without_secrets(str(error), arguments) or 'Out of memory.'}")
    except KeyboardInterrupt:
        print("Interrupted. What was finished is kept.", file=sys.stderr)
        sys.exit(130)
