"""Finds the footage in a user's folder, and the places where its truth may be."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from bgbench.datasets.footage_note import NOTE
from bgbench.datasets.layout import plain, subfolders
from bgbench.datasets.truth import TruthPlace, truth_among
from bgbench.errors import BgbenchError
from bgbench.frames.clips import ClipsFootage
from bgbench.frames.footage import FileFootage, ImageFootage, VideoFootage
from bgbench.frames.listing import is_image, is_video, stem_of, visible_names
from bgbench.frames.numbering import numbered_names
from bgbench.frames.stack import is_stack
from bgbench.storage.outputs import MASK_FILE, OutputFolder

_FRAME_FOLDERS = ("input", "frames", "images", "jpegimages", "videos")
_TRUTH_FOLDERS = ("groundtruth", "truth", "gt", "masks", "labels", "annotations")
_TOOL_FOLDERS = ("segmentationclass", "segmentationobject", "imagesets")
_TRUTH_WORD = re.compile(r"(?i)(?<![a-z])(?:gt|hand_segmented|(?:ground_?)?truth|masks?)(?![a-z])")
_TWIN_ENDINGS = ("-GT", "_GT", "-gt", "_gt")
_DEPTH = 5


@dataclass(frozen=True)
class Contents:
    """A folder's files by what they may be. What bgbench wrote there is none of these."""

    folder: Path
    names: list[str]
    videos: list[str]  # and stacks
    frames: list[str]
    truth: list[str]  # images whose names say so

    @classmethod
    def of(cls, folder: Path, pattern: str | None = None) -> "Contents":
        names = OutputFolder(folder).not_ours(visible_names(folder))
        images, videos = list(filter(is_image, names)), list(filter(is_video, names))
        numbered = numbered_names(images)
        unnumbered = sorted(set(images) - set(numbered))
        suspects = images if numbered and is_stack(folder / numbered[0]) else unnumbered[:100]
        stacks = [name for name in suspects if is_stack(folder / name)]
        if pattern:
            chosen = {name for name in names if fnmatch(name.casefold(), pattern.casefold())}
            truth = [name for name in images if name not in chosen and _TRUTH_WORD.search(name)]
        else:
            truth = _named_as_truth(
                sorted({*numbered, *stacks}), beside_video=bool(videos or _without_truth_word(stacks))
            )
            chosen = set(names) - set(truth)
        videos = [name for name in videos + stacks if name in chosen]
        return cls(folder, names, videos, [name for name in numbered if name in chosen and name not in stacks], truth)

    def open(self, order: str = "auto") -> FileFootage:
        """The folder's one piece of footage."""
        if len(self.videos) > 1:
            if stills := sorted(set(map(stem_of, self.frames)) - set(map(stem_of, self.videos)))[1:]:
                raise BgbenchError(
                    f"{self.folder} holds both videos and images, such as {stills[0]}. Choose between them, with a "
                    f"setting such as 'pattern=*{Path(self.videos[0]).suffix}'."
                )
            return ClipsFootage.of(self.folder, self.videos, order)
        video = VideoFootage.of(self.folder / self.videos[0]) if self.videos else None
        if video and len(self.frames) <= 1:
            return video
        if video and video.length != len(self.frames):
            raise BgbenchError(
                f"{self.folder} holds both {self.videos[0]} and {len(self.frames)} images, such as {self.frames[0]}. "
                "Name the video itself, or choose with dataset.pattern (for segment, pattern)."
            )
        return ImageFootage.of(self.folder, set(self.frames).__contains__, order=order)


def _without_truth_word(names: list[str]) -> list[str]:
    return [name for name in names if not _TRUTH_WORD.search(name)]


def _named_as_truth(names: list[str], beside_video: bool) -> list[str]:
    """A word such as "mask" marks truth only where it sets some files apart from the frames."""
    words = [len(_TRUTH_WORD.findall(stem_of(name))) for name in names]
    counts = Counter(words)
    # Frames are at least as many as their truth, unless some were lost.
    usual = 0 if beside_video else min((n for n in counts if 2 * counts[n] >= max(counts.values())), default=0)
    return [name for name, count in zip(names, words, strict=True) if count > usual]


@dataclass(frozen=True)
class Recording:
    """Footage that was found, and may be a sequence."""

    contents: Contents
    video: str | None = None  # set if it is one of several videos in its folder, or was named itself

    @property
    def is_labelled(self) -> bool:
        """Whether `bgbench label` wrote it, so that its footage is elsewhere."""
        return not self.video and (self.contents.folder / NOTE).is_file()

    @property
    def path(self) -> Path:
        return self.contents.folder / self.video if self.video else self.contents.folder

    @property
    def home(self) -> Path:
        """The folder for its truth and text files."""
        folder = self.contents.folder
        return folder.parent if plain(folder.name) in _FRAME_FOLDERS and not self.is_labelled else folder

    @property
    def name(self) -> str:
        return stem_of(self.video) if self.video else self.home.name

    @property
    def category(self) -> str:
        return (self.home if self.video else self.home.parent).name

    def open(self, order: str = "auto") -> FileFootage:
        return VideoFootage.of(self.path) if self.video else self.contents.open(order)


def recordings(root: Path, pattern: str | None, truth: Path | None = None, depth: int = _DEPTH) -> Iterator[Recording]:
    """All footage in or under `root` whose names match `pattern`. The folder `truth` is passed over."""
    if root.is_file():
        yield Recording(Contents.of(root.parent, root.name.replace("[", "[[]")), root.name)
        return
    if (root / NOTE).is_file():
        yield Recording(Contents(root, [], [], [], []))
        return
    contents, inner = Contents.of(root, pattern), subfolders(root) if depth else []
    theirs = set(OutputFolder(root).not_ours([folder.name for folder in inner]))
    inner = [folder for folder in inner if folder.name in theirs and folder != truth and not _is_for_truth(folder)]
    found = [recording for folder in inner for recording in recordings(folder, pattern, truth, depth - 1)]
    if not any(recording.home == root for recording in found):  # a folder of frames wins over loose files
        if len(contents.videos) > 1:
            yield from (Recording(contents, video) for video in contents.videos)
        elif contents.videos or contents.frames:
            yield Recording(contents)
    yield from found


def open_footage(path: Path, pattern: str | None = None, order: str = "auto") -> FileFootage:
    """A video file, a folder of frames or of clips, or a folder that holds one of those.

    Args:
        path: The file or folder.
        pattern: Which of a folder's files to take, such as 'left_*.png'.
        order: See `bgbench.frames.ordering.in_order`.
    """
    if not path.exists():
        raise BgbenchError(f"{path} does not exist. Give a video file, or a folder of frames or clips.")
    if path.is_file():
        return VideoFootage.of(path)
    inner = [Contents.of(folder, pattern) for folder in subfolders(path) if plain(folder.name) in _FRAME_FOLDERS]
    inner = [contents for contents in inner if contents.videos or contents.frames]
    if len(inner) > 1:
        raise BgbenchError(f"Both {inner[0].folder} and {inner[1].folder} hold frames. Name one.")
    return (inner[0] if inner else Contents.of(path, pattern)).open(order)


def _is_for_truth(folder: Path) -> bool:
    is_twin = folder.name.endswith(_TWIN_ENDINGS) and (folder.parent / folder.name[:-3]).is_dir()
    return (is_twin or plain(folder.name) in (*_TRUTH_FOLDERS, *_TOOL_FOLDERS)) and not (folder / NOTE).is_file()


def truth_at(path: Path) -> list[TruthPlace]:
    """The truth in a file or folder that is said to hold some."""
    if path.is_file():
        return truth_among(path.parent, [path.name], [path.name] if is_stack(path) else [])
    names = visible_names(path)
    return truth_among(path, names, names)


def truth_near(recording: Recording, root: Path) -> list[TruthPlace]:
    """Every place that may hold the truth of a recording under `root`. Masks that bgbench wrote are never one."""
    contents, home = recording.contents, recording.home
    if recording.is_labelled:
        return [TruthPlace(home, "labelme")]
    found = truth_among(contents.folder, contents.names, contents.truth)
    if home != contents.folder:
        names = OutputFolder(home).not_ours(visible_names(home))
        found += truth_among(home, names, list(filter(_TRUTH_WORD.search, names)))
    for folder in {folder.stat()[1:3]: folder for folder in _truth_folders(recording, root)}.values():  # by inode
        if (folder / NOTE).is_file():  # a sequence of its own
            continue
        names = OutputFolder(folder).not_ours(visible_names(folder))
        if any(plain(part) == "masks" for part in folder.parts[-2:]):  # such as a copy of ours
            names = [name for name in names if not MASK_FILE.fullmatch(name)]
        found += truth_among(folder, names, names)
    return found


def _truth_folders(recording: Recording, root: Path) -> Iterator[Path]:
    """`groundtruth/` and the like beside the frames; or higher up, with the frames' own path inside, as in DAVIS."""
    folder, home = recording.contents.folder, recording.home
    yield from filter(Path.is_dir, (home.parent / f"{home.name}{ending}" for ending in _TWIN_ENDINGS))
    video = recording.video or next(iter(recording.contents.videos), None)
    for above in (folder, *folder.parents[:3]):
        steps = folder.relative_to(above).parts
        if steps and not above.is_relative_to(root) and plain(steps[0]) not in _FRAME_FOLDERS:
            continue
        inside = [step for step in steps if plain(step) not in _FRAME_FOLDERS]
        for other in subfolders(above):
            if plain(other.name) in _TRUTH_FOLDERS and not folder.is_relative_to(other):
                mirrored = other.joinpath(*inside)
                yield from filter(Path.is_dir, [mirrored, mirrored / stem_of(video)] if video else [mirrored])
