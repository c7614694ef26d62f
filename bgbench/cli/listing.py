"""`bgbench list`. It imports no algorithm, so that it answers at once."""

from argparse import Namespace
from importlib import resources

from bgbench.algorithms.registry import missing_extra
from bgbench.errors import unknown
from bgbench.settings import catalog


def print_rows(title: str, rows: list[tuple[str, str]]) -> None:
    width = max((len(name) for name, _ in rows), default=0)
    print(title, *(f"  {name:<{width}}  {text}".rstrip() for name, text in rows), "", sep="\n")


def list_command(options: Namespace, name: str | None) -> None:
    if name:
        _show(name)
        return
    for group in ("algorithm", "dataset", "metric"):
        rows = [
            (name, entry.get("description", "") + (f" ({hint})" if (hint := missing_extra(entry)) else ""))
            for name, entry in catalog.entries(group).items()
        ]
        if rows:
            print_rows("Added metrics" if group == "metric" else f"{group.capitalize()}s", rows)
    for group in ("model", "refiner", "split", "engine", "experiment"):
        print(f"{group.capitalize()}s: {', '.join(catalog.entries(group))}")
    print("\n'bgbench list NAME' shows the settings of an algorithm, dataset, engine or experiment.")


def _show(name: str) -> None:
    groups = {
        known: group
        for group in ("split", "experiment", "engine", "dataset", "algorithm")
        for known in catalog.entries(group)
    }
    if name not in groups:
        raise unknown("name", name, groups)
    entry = catalog.entry(groups[name], name)
    parts = [(kind, entry[kind]) for kind in ("model", "refiner") if kind in entry]
    for group, member in [(groups[name], name), *parts]:
        file = resources.files("bgbench.conf") / group / f"{member}.yaml"
        print(
            f"# conf/{group}/{member}.yaml\n{file.read_text('utf-8')}"
            if file.is_file()
            else f"_target_: {entry['_target_']}"
        )
