"""Tables for a paper. They need only booktabs, and a wide or long one is cut into parts that fit the page."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import chain, count

from bgbench.scoring.grid import GAP, TICK, Cell, Grid

ARTICLE_WIDTH = 345  # points: the narrowest text of the standard classes
_GUTTER, _LABEL_WIDTH, _HEADING_WIDTH = 6, 110, 70
_NARROW_LABEL_WIDTH = 60
_BREAKS = r"(?<=[ _=/,])", r"(?<=[a-z])(?=[A-Z])", ""  # after a space or a sign, before a capital, anywhere
_LINES_A_PAGE = 44
_SYMBOLS = (
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", '"': r"\texttt{\char34}"}
    | {GAP: "--", "—": "---", "’": "'", "×": r"$\times$", "±": r"$\pm$", "≤": r"$\leq$", "≥": r"$\geq$"}
    | {TICK: r"$\surd$", "°": r"$^\circ$", "µ": r"$\mu$", "²": "$^2$", "³": "$^3$"}
    | {letter: rf"{{\{name}}}" for letter, name in zip("ßæÆøØłŁ", ("ss", "ae", "AE", "o", "O", "l", "L"), strict=True)}
    | {
        letter: "$\\" + unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA").lower() + "$"
        for letter in "αβγδεζηθικλμνξπρστυφχψω"
    }
    | {
        letter: "$\\" + unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA").title() + "$"
        for letter in "ΓΔΘΛΞΠΣΥΦΨΩ"
    }
)
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)


def _character(character: str) -> str:
    if character in _SYMBOLS or (character.isascii() and character.isprintable()):
        return _SYMBOLS.get(character, character)
    if not character.isprintable():
        return " "
    parts = unicodedata.normalize("NFD", character)
    if parts[0].isascii() and parts[1:] in _ACCENTS:
        return rf"\{_ACCENTS[parts[1:]]}{{{parts[0]}}}"
    # XeLaTeX and LuaLaTeX can set it, given a font. pdfLaTeX would stop, so it gets the code point.
    return rf"\ifdefined\Umathcode {character}\else{{[}}U+{ord(character):04X}{{]}}\fi{{}}"


def escaped(text: str) -> str:
    return "".join(map(_character, unicodedata.normalize("NFC", text)))


def _width(text: str) -> float:
    """In points at \\scriptsize, on the safe side."""

    def of(character: str) -> float:
        if "U+" in _character(character):
            return 36
        if character in " .,:;()il|":
            return 2.7
        if character in "fjrst":
            return 3.4
        if character in "MWmw%@":
            return 7.6
        return 6.4 if character.isupper() or character in "+=×" else 4.6

    return sum(map(of, text))


def _pieces(text: str, width: float, breaks: Sequence[str]) -> list[str]:
    """Cut at the first of `breaks`, and what is still wider than `width` at the next."""
    if not breaks or _width(text) <= width:
        return [text]
    return [piece for part in re.split(breaks[0], text) for piece in _pieces(part, width, breaks[1:])]


def _folded(text: str, width: float) -> list[str]:
    """Lines of at most `width`."""
    lines = [""]
    for piece in _pieces(text, width, _BREAKS):
        if lines[-1] and _width((lines[-1] + piece).rstrip()) > width:
            lines.append("")
        lines[-1] += piece
    return [line.strip() for line in lines]


def _stacked(lines: list[str], is_label: bool) -> str:
    """A label's scores stand beside its first line, and its other lines are indented."""
    texts, form = list(map(escaped, lines)), "[t]{@{}l@{}}" if is_label else "[b]{@{}r@{}}"
    joint = r"\\\enspace " if is_label else r"\\"
    return texts[0] if len(texts) == 1 else rf"\begin{{tabular}}{form}{joint.join(texts)}\end{{tabular}}"


def _score(cell: Cell) -> str:
    number = re.sub(r"^-(?=[\d.])", "$-$", escaped(cell.number))
    emphasis = {1: r"\textbf{%s}", 2: r"\underline{%s}"}.get(cell.rank or 0, "%s")
    return f"{emphasis % number} {escaped(cell.remark)}".strip()


def _blocks(lines: list[list[Cell]], width: float, label_width: float) -> Iterator[tuple[list[str], int]]:
    """Tabulars that fit `width` and a page, each with the number of lines that it takes."""
    labels = [_folded(line[0].number, min(label_width, width / 2)) for line in lines]
    room = width - max(_width(part) for label in labels for part in label) - 2 * _GUTTER
    groups: list[list[tuple[int, list[str]]]] = [[]]
    used = 0.0
    for index in range(1, len(lines[0])):
        needed = max((_width(str(line[index])) for line in lines[1:]), default=0)
        longest_word = max(map(_width, re.split(_BREAKS[0], lines[0][index].number)))
        heading = _folded(lines[0][index].number, max(needed, min(longest_word, _HEADING_WIDTH)))
        needed = max(needed, *map(_width, heading)) + _GUTTER
        if groups[-1] and used + needed > room:
            groups.append([])
            used = 0
        groups[-1].append((index, heading))
        used += needed
    for group in groups:
        head = " & ".join([_stacked(labels[0], True), *(_stacked(heading, False) for _, heading in group)])
        opening = [rf"\begin{{tabular}}{{l{'r' * len(group)}}}", r"\toprule", head + r" \\", r"\midrule"]
        head_height = max((len(heading) for _, heading in group), default=1) + 2
        body, height = list[str](), head_height
        for label, line in zip(labels[1:], lines[1:], strict=True):
            if body and height + len(label) > _LINES_A_PAGE:
                yield [*opening, *body, r"\bottomrule", r"\end{tabular}"], height
                body, height = [], head_height
            body.append(" & ".join([_stacked(label, True), *(_score(line[index]) for index, _ in group)]) + r" \\")
            height += len(label)
        yield [*opening, *body, r"\bottomrule", r"\end{tabular}"], height


def _floats(table: Grid, transpose: bool, label: str, width: float) -> Iterator[str]:
    pages: list[list[str]] = []
    used = _LINES_A_PAGE
    blocks = list(_blocks(table.lines(transpose), width, _LABEL_WIDTH))
    narrow = list(_blocks(table.lines(transpose), width, _NARROW_LABEL_WIDTH))
    for block, height in narrow if len(narrow) == 1 < len(blocks) else blocks:  # if that keeps the table whole
        if used + height > _LINES_A_PAGE:
            pages.append([])
            used = 0
        pages[-1] += [r"\par\medskip", *block] if pages[-1] else block
        used += height
    for number, page in enumerate(pages):
        caption = f"{table.title}, continued." if number else " ".join([f"{table.title}.", *table.all_notes()])
        caption = re.sub(r"(\\_|[=/])", r"\1\\allowbreak{}", escaped(caption))
        yield from (r"\begin{table*}", r"\centering\scriptsize\setlength{\tabcolsep}{3pt}", *page)
        yield rf"\caption{{{caption}}}" + ("" if number else rf"\label{{{label}}}")
        yield from (r"\end{table*}", "")


def to_latex(*tables: Grid, transpose: bool = False, label: str | None = None, width: float = ARTICLE_WIDTH) -> str:
    r"""The best score of each column is bold, and the second is underlined.

    Args:
        tables: One or more.
        transpose: Put the methods across the top.
        label: For `\ref`. By default it is made from the title.
        width: In points, that a table may take.
    """
    lines, labels = list[str](), set[str]()
    for table in tables:
        stem = re.sub(r"[^A-Za-z0-9:_.-]+", "-", label or "tab:" + re.sub(r"\W+", "-", table.title.lower())).strip("-")
        name = next(each for each in chain([stem], (f"{stem}-{n}" for n in count(2))) if each not in labels)
        labels.add(name)
        lines += _floats(table, transpose, name, width)
    return "\n".join(lines)
