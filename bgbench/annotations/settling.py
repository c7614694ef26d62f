"""Settles on one scheme for a sequence, where its files leave no doubt about it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from bgbench import labels
from bgbench.annotations.inks import COLOUR_BITS, DEEP, OPAQUE, channels, ink, palette_index, spell_ink
from bgbench.annotations.scheme import BLACK, VOID_ID, WHITE, Scheme, deep_white
from bgbench.annotations.survey import Survey

Labels = Literal["auto", "binary", "cdnet", "ids", "nonzero", "alpha"]
UNCERTAIN_GREY, VOC_VOID = ink(128, 128, 128), ink(224, 224, 192)
LASIESTA_COLOURS = {BLACK, WHITE, UNCERTAIN_GREY, ink(255, 0, 0), ink(0, 255, 0), ink(255, 255, 0)}
CDNET_LEVELS = {labels.BACKGROUND, labels.SHADOW, labels.OUTSIDE, labels.UNKNOWN, labels.FOREGROUND}
_OPENCV_SHADOW = 127
_BRIGHT = 200  # a level that can only be meant as white, or as a full colour
_TINT = 32  # between channels. Less comes from a soft brush or from compression
_FEW_INKS = 8


class Doubt(Exception):
    """The files can be read in more than one way. Its text says what they hold."""


@dataclass(frozen=True)
class Hints:
    """What the user has said of the truth."""

    labels: Labels = "auto"
    background: tuple[int, ...] = ()
    ignored: tuple[int, ...] = ()


def truth_scheme(survey: Survey, hints: Hints) -> Scheme:
    """The scheme of truth files. Raises `Doubt` where neither they nor the `hints` settle it."""
    inks = survey.total.inks
    scheme = Scheme("nonzero", background=hints.background, ignored=hints.ignored, deep_white=deep_white(inks))
    scheme = replace(scheme, clear_below=_clear_below(inks))
    if hints.labels == "alpha" or (hints.labels == "auto" and _lies_in_alpha(survey, scheme)):
        if not scheme.clear_below:
            raise Doubt("no transparency")
        return replace(scheme, rule="alpha")
    if hints.labels == "ids" or (hints.labels == "auto" and not hints.background + hints.ignored and _has_ids(survey)):
        void = 65535 if scheme.deep_white == 255 and (DEEP | 65535) in inks else VOID_ID
        return replace(scheme, rule="ids", by_index=True, void=void)
    named = hints.background + hints.ignored
    levels = survey.seen_as(lambda inks: np.where(np.isin(scheme.colours(inks), named), 0, scheme.levels(inks)))
    if hints.labels == "binary" and levels.total.inks.max() <= 1:
        return scheme
    if hints.labels != "auto":
        return replace(scheme, rule=hints.labels)
    colours = survey.seen_as(lambda inks: np.where(np.isin(found := scheme.colours(inks), named), BLACK, found))
    return _of_colours(colours, scheme) if _is_coloured(colours) else _of_greys(levels, scheme)


def mask_scheme(survey: Survey, rule: Labels = "auto") -> Scheme:
    """The scheme of a program's masks, in which all is foreground or background. Raises `Doubt`."""
    inks = survey.total.inks
    scheme = Scheme("binary", deep_white=deep_white(inks), clear_below=_clear_below(inks))
    if rule == "alpha" or (rule == "auto" and _lies_in_alpha(survey, scheme)):
        return replace(scheme, rule="alpha")
    if rule == "ids" or (rule == "auto" and _has_ids(survey)):
        return replace(scheme, rule="ids", by_index=True)
    if rule != "auto":
        return replace(scheme, rule=rule)
    colours, levels = survey.seen_as(scheme.colours), survey.seen_as(scheme.levels)
    if _is_coloured(colours):
        return _of_colours(colours, scheme)
    used = levels.total.inks
    if used.max() <= 1 or used.max() > 255:
        return replace(scheme, rule="nonzero")
    if used.max() < _OPENCV_SHADOW:
        raise Doubt(f"no level above {used.max()}, so all would count as background")
    if used.tolist() == [0, 1, 255] and 1 in levels.solid_inks() and not levels.meet([1], [255]):
        raise Doubt("0 and 1 in some files, and 0 and 255 in others")
    is_soft = not set(used.tolist()) <= {1, _OPENCV_SHADOW, *CDNET_LEVELS}
    return replace(scheme, rule="levels" if is_soft else "binary")


def _clear_below(inks: np.ndarray) -> int:
    """Half of the highest alpha, since an overlay may be translucent. 0 if the alpha says nothing."""
    alphas = inks[inks & DEEP == 0] & OPAQUE
    half = (int(alphas.max(initial=0)) + 1) // 2
    return half if alphas.min(initial=half) < half else 0


def _lies_in_alpha(survey: Survey, scheme: Scheme) -> bool:
    """If not, what is transparent is background, and the colours decide the rest."""
    if not scheme.clear_below:
        return False
    inks = survey.total.inks
    visible = inks & OPAQUE >= scheme.clear_below
    black = visible & (channels(inks)[:3].max(axis=0) < _TINT)
    colours = np.unique(inks[visible] & COLOUR_BITS | OPAQUE)
    if len(colours) > 256:  # cut out of the frame itself
        return True
    if not survey.meet(inks[black].tolist(), inks[~visible].tolist()):
        return len(colours) == 1 and not black.any()
    if np.array_equal(black, visible) and survey.share_of(visible) < 0.5:
        return True
    raise Doubt("both black and transparent regions, either of which may be the background")


def _has_ids(survey: Survey) -> bool:
    """Whether all are palette files in which the index is the label, as in DAVIS and VOC."""
    inks = survey.total.inks
    indices = palette_index(inks)
    if indices.min() < 0 or len(set(indices.tolist())) < len(indices):  # each file has a palette of its own
        return False
    colours = inks & COLOUR_BITS | OPAQUE
    if len(set(colours.tolist())) == 1 < len(colours):
        return True  # the palette was never filled in
    if all(colour == _voc_colour(index) for index, colour in zip(indices.tolist(), colours.tolist(), strict=True)):
        return True
    if VOID_ID in indices and WHITE not in colours[indices == VOID_ID] and 0 < np.sort(indices)[-2:][0] < labels.SHADOW:
        return True  # a few low indices and the last: no program that reduces colours would leave those
    by_colour = survey.seen_as(lambda inks: inks & COLOUR_BITS | OPAQUE)
    is_lasiesta = UNCERTAIN_GREY in colours and set(colours.tolist()) <= LASIESTA_COLOURS
    is_reordered = BLACK in colours[indices > 0] and BLACK not in colours[indices == 0]
    has_void = VOC_VOID in colours[indices != VOID_ID]
    if is_lasiesta or is_reordered or has_void or _is_blended(by_colour):
        return False
    zero_is_background = BLACK in colours[indices == 0] or indices[survey.total.pixels.argmax()] == 0
    return zero_is_background and _is_coloured(by_colour)


def _voc_colour(index: int) -> int:
    return ink(*(sum((index >> 3 * bit + channel & 1) << 7 - bit for bit in range(3)) for channel in range(3)))


def _is_coloured(colours: Survey) -> bool:
    """A tint on a soft outline does not count."""
    inks = colours.total.inks
    tinted = np.ptp(channels(inks)[:3], axis=0) > (_TINT if _is_blended(colours) else 0)
    shown = channels(inks)[:3].max(axis=0) > _TINT
    return colours.share_of(tinted) > (0.25 * colours.share_of(shown) if _is_blended(colours) else 0)


def _is_blended(survey: Survey) -> bool:
    """Anti-aliased, resized or compressed: most inks fill no region."""
    return len(survey.total.inks) > max(_FEW_INKS, 2 * len(survey.solid_inks()))


def _listed(inks: np.ndarray, spell: Callable[[int], str] = str) -> str:
    return ", ".join(map(spell, inks[:_FEW_INKS].tolist())) + (" and more" if len(inks) > _FEW_INKS else "")


def _of_colours(colours: Survey, scheme: Scheme) -> Scheme:
    inks, used = colours.total.inks, set(colours.total.inks.tolist())
    commonest = inks[colours.total.pixels.argmax()]
    if BLACK not in used or (commonest == WHITE and not used <= LASIESTA_COLOURS):
        raise Doubt(f"colours on {spell_ink(commonest)}, which is not black")
    if _is_blended(colours):
        brightness = channels(inks)[:3].max(axis=0)
        if colours.share_of(brightness >= _BRIGHT) < 4 * colours.share_of((brightness > 64) & (brightness < _BRIGHT)):
            raise Doubt("dark colours that blend into one another")
        return replace(scheme, rule="binary")
    ignored = {VOC_VOID} & used
    if UNCERTAIN_GREY in used and used <= LASIESTA_COLOURS:
        ignored.add(UNCERTAIN_GREY)
    elif UNCERTAIN_GREY in used and not used <= set(map(_voc_colour, range(256))):
        raise Doubt(f"the colours {_listed(inks, spell_ink)}, whose grey may be a class or mean 'uncertain'")
    return replace(scheme, rule="nonzero", ignored=(*scheme.ignored, *sorted(ignored)))


def _of_greys(levels: Survey, scheme: Scheme) -> Scheme:
    used = levels.total.inks
    if set(used.tolist()) <= CDNET_LEVELS:
        return replace(scheme, rule="cdnet")
    if _is_soft(levels):
        return replace(scheme, rule="binary")
    void = 65535 if used[-1] == 65535 else VOID_ID
    ids = used[(used > 0) & (used != void)].tolist()
    has_background = used[0] == 0
    if has_background and void not in used:
        evenly_spaced = ids[-1] // math.gcd(*ids) <= 2 * len(ids)
        if ids[-1] < _OPENCV_SHADOW or evenly_spaced or ids[-1] > 255:
            return scheme
    elif has_background and (ids[-1] < labels.SHADOW or ids[-1] <= 2 * len(ids) or void > 255):
        are_regions = levels.total.solid[np.isin(used, ids)].sum() * 4 >= levels.total.pixels[np.isin(used, ids)].sum()
        if are_regions and levels.meet(ids, [void]):
            return replace(scheme, rule="ids", void=void)
    raise Doubt(f"the grey levels {_listed(used)}")


def _is_soft(levels: Survey) -> bool:
    """Black and white, with other greys only along outlines or as noise."""
    used, pixels, solid = levels.total
    between = (used > _TINT) & (used < 255 - _TINT)
    if not _BRIGHT <= used[-1] <= 255 or used[0] > _TINT or solid[between].sum() * 10 > pixels[between].sum():
        return False
    greys = used[(used > 0) & (used < 255)]
    if len(greys) == 1 or (greys[-1] < labels.SHADOW and len(greys) <= len(levels.solid_inks())):
        return False  # a thin label, or ids beside a void
    # A soft outline spreads evenly over the greys; blurred labels still crowd around their own.
    outside, neither, unknown = np.histogram(used, [65, 106, 149, 190], weights=pixels)[0] / levels.count
    if unknown > 3 * neither + 20 or outside > 3 * neither + 200:
        raise Doubt("CDnet's grey labels among other greys")
    return True
