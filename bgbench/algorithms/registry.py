"""Turns an algorithm's name and settings into something that can be checked, sent to a worker and built."""

import inspect
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any, Literal, Protocol, runtime_checkable

from bgbench.errors import BgbenchError, install_hint, unknown
from bgbench.settings import catalog
from bgbench.settings.describing import Describer
from bgbench.settings.parameters import (
    SUPPLIED,
    FrameRate,
    Seed,
    changes,
    checked,
    checked_settings,
    construct,
    parameters_of,
    spelt_out,
)

Kind = Literal["parts", "apply", "predict", "command", "masks"]
_NOT_SETTINGS = ("_target_", "name", "description", "needs", "extra")
PARTS = ("model", "refiner")
_OUR_KINDS: dict[str, Kind] = {"bgbench.methods.command": "command", "bgbench.methods.adapters": "masks"}


@runtime_checkable
class Taught(Protocol):
    """A model whose weights may have been fitted to labelled footage."""

    def learned_from(self) -> Collection[str]: ...


@dataclass(frozen=True)
class Blueprint:
    """How to build a model or a refiner."""

    target: Any  # a class, or its importable name
    settings: dict[str, Any]

    @property
    def is_built_in(self) -> bool:
        return str(getattr(catalog.load_target(self.target), "__module__", "")).startswith("bgbench.")

    def build(self, seed: int, frame_rate: float) -> Any:
        supplied = {"seed": checked("seed", seed, Seed), "frame_rate": checked("frame_rate", frame_rate, FrameRate)}
        return construct(catalog.load_target(self.target), self.settings, **supplied)


@dataclass(frozen=True)
class Method:
    """An algorithm with all of its settings."""

    name: str
    kind: Kind
    settings: dict[str, Any]  # as plain data; the blueprints have the values themselves
    changed: dict[str, Any]  # those that its label shows
    model: Blueprint  # a pixel model, or a whole method
    refiner: Blueprint | None
    pooled: bool = False  # its row may have other settings on other videos, as after tuning
    entry: str = ""  # the name that it was asked for by, which `name` may replace
    two_pass: bool = False  # it is first shown the empty scene

    @property
    def label(self) -> str:
        return f"{self.name} {spelt_out(self.changed)}".strip()

    @property
    def blueprints(self) -> list[Blueprint]:
        return [self.model, self.refiner] if self.refiner else [self.model]

    @property
    def target(self) -> Any:
        return catalog.load_target(self.model.target)

    @property
    def is_built_in(self) -> bool:
        return all(blueprint.is_built_in for blueprint in self.blueprints)

    @property
    def learns(self) -> bool:
        return hasattr(self.target, "fit")

    @property
    def must_learn(self) -> bool:
        """False for a method that also runs as it is, on weights that it brings."""
        return self.learns and not getattr(self.target, "is_pretrained", False)

    def learned_from(self) -> Collection[str]:
        """Digests of the footage whose truth it has seen before this run."""
        is_taught = self.kind == "parts" and issubclass(self.target, Taught)
        return self.model.build(0, 30.0).learned_from() if is_taught else ()

    def check(self, runs_here: bool) -> None:
        """Raise now, once, what building our own parts would raise for every video: a missing file, extra or GPU."""
        for blueprint in self.blueprints:
            needs_a_remote_gpu = not runs_here and blueprint.settings.get("device") == "cuda"
            if blueprint.is_built_in and not needs_a_remote_gpu:
                blueprint.build(0, 30.0)


def missing_extra(entry: Mapping[str, Any]) -> str | None:
    """How to get an algorithm whose library is not installed."""
    if "needs" in entry and find_spec(entry["needs"]) is None:
        return f"needs the '{entry['extra']}' extra: {install_hint(entry['extra'])}"
    return None


def resolve_method(
    algorithm: Any,
    overrides: Mapping[str, Any] | None = None,
    entry: Mapping[str, Any] | None = None,
    own_parts: Mapping[str, Any] | None = None,
) -> Method:
    """Check an algorithm's settings, and fill in the rest.

    Args:
        algorithm: A registered name, a class, or any name if `entry` or `overrides` define it whole.
        overrides: Its settings. The label shows those that differ from the entry's.
        entry: Its YAML, if that is the user's own.
        own_parts: The user's YAML files of models and refiners, by names such as `model/mine`.
    """
    overrides = dict(overrides or {})
    if not isinstance(algorithm, str):
        if not (inspect.isclass(algorithm) or inspect.isroutine(algorithm) or hasattr(algorithm, "func")):
            raise BgbenchError("Give an algorithm's name or class, not an instance: each video needs a fresh one.")
        algorithm, entry = "custom", {"_target_": algorithm}
    elif entry is None:
        is_whole = "_target_" in overrides or {*PARTS} <= overrides.keys()
        is_new = is_whole and algorithm not in catalog.entries("algorithm")
        entry = {k: v for k, v in overrides.items() if k in PARTS} if is_new else catalog.entry("algorithm", algorithm)
    if hint := missing_extra(entry):
        raise BgbenchError(f"{algorithm} {hint}.")
    if "seed" in overrides:
        raise BgbenchError("The seed belongs to the run: write seed=N, not algorithm.seed=N.")
    config = {**entry, **{key.removeprefix("model."): value for key, value in overrides.items()}}
    if "two_pass" not in config or _is_own_parameter(config, "two_pass"):
        return _one_pass(algorithm, entry, config, own_parts)
    two_pass, usual = checked("two_pass", config.pop("two_pass"), bool), entry.get("two_pass", False)
    method = _one_pass(algorithm, entry, config, own_parts)
    changed = method.changed | changes({"two_pass": usual}, {"two_pass": two_pass})
    if not two_pass:
        return replace(method, changed=changed)
    if method.kind not in ("parts", "apply"):
        raise BgbenchError(f"two_pass is for an algorithm with apply(frame). {method.name} reads its own frames.")
    return replace(method, two_pass=True, settings=method.settings | {"two_pass": True}, changed=changed)


def _one_pass(
    algorithm: str, entry: Mapping[str, Any], config: dict[str, Any], own_parts: Mapping[str, Any] | None
) -> Method:
    parts = {
        kind: (own_parts or {}).get(f"{kind}/{config[kind]}") or catalog.entry(kind, config[kind])
        for kind in PARTS
        if config.get(kind) is not None and not _is_own_parameter(config, kind)
    }
    if "_target_" in config:
        if "model" in entry and "_target_" not in entry:
            raise BgbenchError(
                f"{algorithm} is made of a model and a refiner. algorithm._target_ goes with algorithm=custom."
            )
        return _whole(algorithm, entry, config, parts.get("refiner"))
    if absent := [kind for kind in PARTS if kind not in parts]:
        raise BgbenchError(
            f"The algorithm {algorithm} needs a _target_, or a model and a refiner. It has no {absent[0]}."
        )
    if not hasattr(catalog.load_target(parts["model"].get("_target_")), "observe"):  # a class of the user's
        name = config.get("name") or f"{algorithm} model={config['model']}"
        own = parts["model"] | {key: value for key, value in config.items() if key != "model"} | {"name": name}
        return _whole(algorithm, parts["model"] | {"refiner": entry.get("refiner")}, own, parts["refiner"])
    return _from_parts(algorithm, entry, config, parts["model"], parts["refiner"])


def _is_own_parameter(config: Mapping[str, Any], kind: str) -> bool:
    """A class may have a parameter called `model` or `refiner`."""
    if "_target_" not in config:
        return False
    return kind == "model" or not config["_target_"] or kind in parameters_of(catalog.load_target(config["_target_"]))


def _settings_in(config: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in config.items() if key not in _NOT_SETTINGS}


def _kind_of(target: Any) -> Kind | None:
    if getattr(target, "__module__", None) in _OUR_KINDS:
        return _OUR_KINDS[target.__module__]
    if has_apply(target):
        return "apply"
    if hasattr(target, "predict"):
        return "predict"
    is_factory = callable(target) and not inspect.isclass(target)
    return "predict" if is_factory else None  # what it makes may need the whole video


def has_apply(target: Any) -> bool:
    """The `apply` that every `torch.nn.Module` inherits means something else."""
    return hasattr(target, "apply") and not str(getattr(target.apply, "__module__", "")).startswith("torch.")


def _plain_default(value: Any) -> Any:
    """A default that cannot be described is in the class's source, so its type is name enough."""
    describe = Describer()
    described = describe(value)
    return described if describe.is_exact else type(value).__name__


def _whole(name: str, entry: Mapping[str, Any], config: dict[str, Any], part: Mapping[str, Any] | None) -> Method:
    if config["_target_"] is None:
        raise BgbenchError("algorithm=custom needs a class: add algorithm._target_=my_module.MyClass.")
    target = catalog.load_target(config["_target_"])
    if (kind := _kind_of(target)) is None:
        raise BgbenchError(f"{config['_target_']} must be a class with a method apply(frame) or predict(video).")
    chosen_as, name = name, str(config.get("name") or (getattr(target, "__name__", name) if name == "custom" else name))
    given, own = _settings_in(config), parameters_of(target)
    defaults = {key: p.default for key, p in own.items() if p.default is not p.empty and key not in SUPPLIED}
    refiner, chosen = None, {}
    choice = None if "refiner" in own else given.pop("refiner", None)
    if part:
        usual = _settings_in(part)
        # Where the class has a parameter of the same name, the refiner's is `refiner.NAME`.
        names = {key: f"refiner.{key}" if key in own else key for key in usual}
        values = {key: given.pop(f"refiner.{key}", given.pop(names[key], usual[key])) for key in usual}
        refiner = Blueprint(part["_target_"], checked_settings(catalog.load_target(part["_target_"]), values, name))
        chosen = {"refiner": choice} | {names[key]: value for key, value in refiner.settings.items()}
        defaults |= {names[key]: value for key, value in usual.items()}
    settings = checked_settings(target, given, name, also=("refiner",))
    defaults |= {key: value for key, value in _settings_in(entry).items() if value is not None or key in own}
    describe = Describer()
    described = describe({key: _plain_default(defaults[key]) for key in own if key in defaults} | settings | chosen)
    incidental, unlabelled = (target.incidental, target.unlabelled) if kind == "command" else ((), ())
    described = {key: value for key, value in described.items() if key not in incidental}
    shown = {key: value for key, value in described.items() if key in (*settings, *chosen) and key not in unlabelled}
    return Method(
        name,
        kind,
        described,
        changes(describe(defaults), shown),
        Blueprint(config["_target_"], settings),
        refiner,
        entry=chosen_as,
    )


def _from_parts(
    name: str, entry: Mapping[str, Any], config: dict[str, Any], model: dict[str, Any], refiner: dict[str, Any]
) -> Method:
    """Settings are flat: each goes to every part that has a parameter of its name."""
    parts, config = (model, refiner), {key.removeprefix("refiner."): value for key, value in config.items()}
    defaults = _settings_in(refiner) | _settings_in(model)
    defaults |= {key: value for key, value in entry.items() if key in (*defaults, *PARTS)}
    is_swapped = any(entry.get(kind) != config[kind] for kind in PARTS)
    for key, value in _settings_in(config).items():
        has_lapsed = is_swapped and key in entry and entry[key] == value  # with the part that it was for
        if key not in defaults and not has_lapsed:
            raise unknown(f"{name} parameter", key, defaults)
    settings = {key: config.get(key, value) for key, value in defaults.items()}
    classes = [catalog.load_target(part["_target_"]) for part in parts]
    blueprints = [
        Blueprint(part["_target_"], checked_settings(cls, {key: settings[key] for key in _settings_in(part)}, name))
        for part, cls in zip(parts, classes, strict=True)
    ]
    if not hasattr(classes[1], "refine"):
        raise BgbenchError(f"The refiner {config['refiner']} must be a bgbench.algorithms.parts.Refiner.")
    if classes[1].needs_probabilities and not classes[0].gives_probabilities:
        raise BgbenchError(f"The {config['refiner']} refiner needs probabilities, and {config['model']} gives none.")
    settings = Describer()(settings | blueprints[0].settings | blueprints[1].settings)
    return Method(
        str(config.get("name") or name),
        "parts",
        settings,
        changes(defaults, settings),
        blueprints[0],
        blueprints[1],
        entry=name,
    )
