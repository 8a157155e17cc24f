"""The conditions on the files that a step reads or writes, by a tool or through the shell. Pure."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from memory_loop.core.language import Words
from memory_loop.core.system import paths
from memory_loop.monitors.conditions.kind import ConditionKind, Hit, Numbered, Scene
from memory_loop.shell import files, globs, invocation
from memory_loop.transcripts.steps import Deed, Step


class _PathKind(ConditionKind):
    subject = "path"

    def pattern_problem(self, pattern: str) -> Words | None:
        return globs.problem(pattern)

    def words_needed(self, pattern: str) -> Sequence[str]:
        return globs.literal_words(pattern)

    def fits(self, path: str, glob: str, scene: Scene) -> bool:
        if paths.is_absolute(glob):
            path, glob = paths.joined(scene.folder, path), paths.one_form(glob, scene.folder)
        return globs.fits(path, glob)


class Edits(_PathKind):
    deed = Deed.EDITING
    seen = Words("wrote to ", "수정한 파일: ")
    tried = Words("tried to write to ", "수정하려던 파일: ")
    unseen = Words("no path that was written fits ", "수정한 파일 중 일치하는 것이 없습니다: ")

    def hits(self, pattern: str, step: Step, scene: Scene) -> Iterator[Hit]:
        for path in step.edits:
            if self.fits(path, pattern, scene):
                yield Hit(0, path, path)
        for write in files.writes(step.line, scene.site_of(step)) if _may_name(step, pattern) else ():
            if self.fits(write.path, pattern, scene):
                yield Hit(write.place, write.path, write.path)

    def candidates(self, patterns: Sequence[str], steps: Numbered) -> Numbered:
        return [
            (index, step)
            for index, step in steps
            if step.edits or (step.command and files.may_write(step.line))
        ]


class Reads(_PathKind):
    deed = Deed.READING
    seen = Words("read ", "읽은 경로: ")
    tried = Words("tried to read ", "읽으려던 경로: ")
    unseen = Words("no path that was read fits ", "읽은 경로 중 일치하는 것이 없습니다: ")

    def hits(self, pattern: str, step: Step, scene: Scene) -> Iterator[Hit]:
        typed = files.reads(step.line, scene.site_of(step)) if _may_name(step, pattern) else ()
        for place, path in (*((0, path) for path in step.reads), *typed):
            if any(self.fits(reading, pattern, scene) for reading in _readings(path, pattern)):
                yield Hit(place, path)

    def candidates(self, patterns: Sequence[str], steps: Numbered) -> Numbered:
        return [(index, step) for index, step in steps if step.reads or step.command]


class Writes(ConditionKind):
    subject = "line"
    deed = Deed.EDITING
    seen = Words("added the line ", "추가한 줄: ")
    tried = Words("tried to add the line ", "추가하려던 줄: ")
    unseen = Words("no added line matches ", "추가한 줄 중 일치하는 것이 없습니다: ")

    def hits(self, pattern: str, step: Step, scene: Scene) -> Iterator[Hit]:
        writes = files.writes(step.line, scene.site_of(step)) if step.command else ()
        typed = ((write.place, write.path, write.lines) for write in writes)
        for place, path, lines in ((0, next(iter(step.edits), ""), step.added), *typed):
            for line in scene.searcher.matching_lines(pattern, lines):
                yield Hit(place, line, path, line)

    def candidates(self, patterns: Sequence[str], steps: Numbered) -> Numbered:
        return [
            (index, step)
            for index, step in steps
            if step.added or (step.command and files.may_write(step.line))
        ]


def _may_name(step: Step, glob: str) -> bool:
    """Whether the step's shell line may name a path that fits. If not, it need not be parsed."""
    line = step.command
    if not line or ("{" in line and "," in line):
        return bool(line)
    unquoted = invocation.without_quotes(step.line) + (step.site.cwd if step.site else "")
    return all(word in unquoted for word in globs.literal_words(glob))


def _readings(path: str, glob: str) -> Iterator[str]:
    """The ways to take a path that is read: it may be a folder to search, or end in a wildcard (`.env*`)."""
    yield path
    if glob.endswith(("/", "/*", "/**")):
        yield f"{path}/"
    if path.endswith("*"):
        yield path.rstrip("*")
