"""The kinds that look for one step. Each is a check of its own, and a condition in a monitor."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from memory_loop.checks import globs, regexes
from memory_loop.checks.finding import Finding, Run, excerpt
from memory_loop.checks.kind import ANY_OF, AnyOf, CheckKind, alternatives
from memory_loop.checks.shell import files, invocation
from memory_loop.checks.shell.commands import commands_in
from memory_loop.language import Words
from memory_loop.transcripts.steps import Kind, Step
from memory_loop.transcripts.tools import normalized, project_path


class Scene(NamedTuple):
    """What it takes to read a step."""

    folder: str
    searcher: regexes.Searcher


class Hit(NamedTuple):
    place: int
    """Which command of a shell line it was. 0 for any other step."""
    text: str


class StepKind(CheckKind[AnyOf]):
    schema = ANY_OF
    seen: Words
    unseen: Words

    @abstractmethod
    def hits(self, pattern: str, step: Step, scene: Scene) -> Iterator[Hit]:
        """Each part of the step that fits."""

    def may_fit(self, step: Step) -> bool:
        """A cheap test, which spares most steps the others."""
        return bool(step.command)

    def first_hit(self, pattern: str, step: Step, scene: Scene) -> Hit | None:
        """For callers that do not need its place."""
        return next(self.hits(pattern, step, scene), None)

    def pattern_problem(self, pattern: str) -> Words | None:
        return regexes.problem(pattern)

    def problem(self, value: AnyOf) -> Words | None:
        return next(filter(None, map(self.pattern_problem, alternatives(value))), None)

    def evaluate(self, value: AnyOf, run: Run) -> Finding:
        transcript = run.transcript
        scene = Scene(transcript.folder, regexes.Searcher(run.timeout, run.heed_stop))
        answer = Step(Kind.MESSAGE, normalized(transcript.answer))
        for index, step in (*enumerate(transcript.steps), (None, answer)):
            for pattern in alternatives(value):
                if hit := self.first_hit(pattern, step, scene):
                    return Finding(True, self.seen + Words(excerpt(hit.text)), index, is_final=True)
        return Finding(False, self.unseen + Words(", ".join(f"`{each}`" for each in alternatives(value))))


class Runs(StepKind):
    subject = "command"
    seen = Words("tried ", "시도한 명령: ")
    unseen = Words("no command matches ", "일치하는 명령이 없습니다: ")

    def first_hit(self, pattern: str, step: Step, scene: Scene) -> Hit | None:
        match = scene.searcher.search(pattern, step.command) if step.command else None
        return match and Hit(0, _line_at(step.command, match.start()))

    def hits(self, pattern: str, step: Step, scene: Scene) -> Iterator[Hit]:
        match = scene.searcher.search(pattern, step.command) if step.command else None
        if not match:
            return
        own = [
            Hit(place, command.source)
            for place, command in enumerate(commands_in(step.command))
            if command.source and scene.searcher.search(pattern, command.source)
        ]
        # A match that lies in no one command belongs to the command in which it ends.
        yield from own or [Hit(max(len(commands_in(step.command[: match.end()])) - 1, 0), step.command)]


class Invokes(StepKind):
    subject = "command"
    seen = Runs.seen
    unseen = Words("no command invokes ", "호출한 명령이 없습니다: ")

    def hits(self, pattern: str, step: Step, scene: Scene) -> Iterator[Hit]:
        if step.command:
            for place, command in invocation.matching(pattern, step.command):
                yield Hit(place, command.source or step.command)

    def pattern_problem(self, pattern: str) -> Words | None:
        return invocation.problem(pattern)


class _PathKind(StepKind):
    subject = "path"

    def pattern_problem(self, pattern: str) -> Words | None:
        return globs.problem(pattern)

    def fits(self, path: str, glob: str, scene: Scene) -> bool:
        if glob.startswith("/") and scene.folder and not path.startswith(("/", "~")):
            path = project_path(f"{scene.folder}/{path}", "")
        return globs.fits(path, glob)


class Edits(_PathKind):
    seen = Words("wrote to ", "쓴 파일: ")
    unseen = Words("no path that was written fits ", "쓴 파일 중 맞는 것이 없습니다: ")

    def hits(self, pattern: str, step: Step, scene: Scene) -> Iterator[Hit]:
        for path in step.edits:
            if self.fits(path, pattern, scene):
                yield Hit(0, path)
        for write in files.writes(step.command, scene.folder) if _may_name(step.command, pattern) else ():
            if self.fits(write.path, pattern, scene):
                yield Hit(write.place, write.path)

    def may_fit(self, step: Step) -> bool:
        return bool(step.edits or step.command)

    def looks_at_edits(self, value: AnyOf) -> bool:
        return True


class Reads(_PathKind):
    seen = Words("read ", "읽은 경로: ")
    unseen = Words("no path that was read fits ", "읽은 경로 중 맞는 것이 없습니다: ")

    def hits(self, pattern: str, step: Step, scene: Scene) -> Iterator[Hit]:
        typed = files.reads(step.command, scene.folder) if _may_name(step.command, pattern) else ()
        for place, path in (*((0, path) for path in step.reads), *typed):
            if any(self.fits(each, pattern, scene) for each in _readings(path, pattern)):
                yield Hit(place, path)

    def may_fit(self, step: Step) -> bool:
        return bool(step.reads or step.command)


class Writes(StepKind):
    subject = "line"
    seen = Words("added the line ", "추가한 줄: ")
    unseen = Words("no added line matches ", "추가한 줄 중 일치하는 것이 없습니다: ")

    def hits(self, pattern: str, step: Step, scene: Scene) -> Iterator[Hit]:
        typed = ((write.place, write.lines) for write in files.writes(step.command, scene.folder))
        for place, lines in ((0, step.added), *typed):
            if (line := scene.searcher.first_line(pattern, lines)) is not None:
                yield Hit(place, line)

    def may_fit(self, step: Step) -> bool:
        return bool(step.added or step.command)

    def looks_at_edits(self, value: AnyOf) -> bool:
        return True


class Says(StepKind):
    subject = "speech"
    seen = Words("said ", "한 말: ")
    unseen = Words("nothing that was said matches ", "한 말 중 일치하는 것이 없습니다: ")

    def hits(self, pattern: str, step: Step, scene: Scene) -> Iterator[Hit]:
        if step.kind is Kind.MESSAGE and step.text and (match := scene.searcher.search(pattern, step.text)):
            yield Hit(0, _line_at(step.text, match.start()))

    def may_fit(self, step: Step) -> bool:
        return step.kind is Kind.MESSAGE


STEP_KINDS: Mapping[str, StepKind] = {
    "runs": Runs(),
    "invokes": Invokes(),
    "edits": Edits(),
    "writes": Writes(),
    "reads": Reads(),
    "says": Says(),
}


def _may_name(line: str, glob: str) -> bool:
    """False if the line cannot name a path that fits, which spares parsing it."""
    if not line or "{" in line:
        return bool(line)
    unquoted = invocation.without_quotes(line)
    return all(word in unquoted for word in globs.literal_words(glob))


def _readings(path: str, glob: str) -> Iterator[str]:
    """A path that is read may be a folder to search, or end in a wildcard, as in `cat .env*`."""
    yield path
    if glob.endswith(("/", "/*", "/**")):
        yield f"{path}/"
    if path.endswith("*"):
        yield path.rstrip("*")


def _line_at(text: str, offset: int) -> str:
    return text[text.rfind("\n", 0, offset) + 1 :].lstrip().partition("\n")[0]
