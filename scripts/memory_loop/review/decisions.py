"""What a person decides about a draft: to accept it as it was shown, to reject it, or to retire it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from enum import Enum
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from memory_loop.core.errors import Refused
from memory_loop.core.language import tr


class Status(str, Enum):
    PENDING = "pending"
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    RETIRED = "retired"

    def __str__(self) -> str:
        return self.value

    @property
    def label(self) -> str:
        korean = {"pending": "대기 중", "accepted": "승인됨", "rejected": "거부됨", "retired": "폐기됨"}
        return tr(self.value, korean[self.value])


class Draft(Protocol):
    @property
    def key(self) -> Hashable:
        """What tells this draft from every other, in any project."""

    @property
    def name(self) -> str:
        """What a command calls this draft."""

    @property
    def version(self) -> str:
        """A value that changes whenever anything that a person reviews does."""

    @property
    def status(self) -> Status: ...

    @property
    def project(self) -> Path: ...


AnyDraft = TypeVar("AnyDraft", bound=Draft)


def require_ids_or_all(names: Sequence[str], *, every: bool) -> None:
    if bool(names) == every:
        raise Refused(tr("give either ids, or --all.", "id나 --all 중 하나를 지정하세요."))


class DraftStore(ABC, Generic[AnyDraft]):
    """The review that corrections and monitors share. Each store says how it finds, locks and logs drafts."""

    @abstractmethod
    def everywhere(self) -> list[AnyDraft]:
        """The drafts of every project."""

    @abstractmethod
    def serving(self, here: Path) -> list[AnyDraft]:
        """The drafts of the project around `here`."""

    @abstractmethod
    def named(self, names: Sequence[str], here: Path) -> list[AnyDraft]:
        """The drafts that these names mean in `here`. Raises Refused for an unknown one."""

    @abstractmethod
    def changing(self) -> AbstractContextManager[None]:
        """The lock to hold from reading a draft until logging what was decided about it."""

    @abstractmethod
    def log_status(self, drafts: Iterable[AnyDraft], status: Status) -> None: ...

    def having(self, status: Status, here: Path) -> list[AnyDraft]:
        return [draft for draft in self.serving(here) if draft.status is status]

    def elsewhere(self, here: Path) -> list[AnyDraft]:
        """The drafts that do not serve the project around `here`."""
        serving_keys = {draft.key for draft in self.serving(here)}
        return [draft for draft in self.everywhere() if draft.key not in serving_keys]

    def to_accept(self, names: Sequence[str], here: Path, *, every: bool) -> list[AnyDraft]:
        """The named drafts, or with `every` the pending ones of this project."""
        require_ids_or_all(names, every=every)
        return self.named(names, here) if names else self.having(Status.PENDING, here)

    @contextmanager
    def accepting(self, shown: Sequence[AnyDraft]) -> Iterator[list[AnyDraft]]:
        """Lock the store, and yield these drafts as stored. Refuses if one is no longer what was shown."""
        with self.changing():
            stored = {draft.key: draft for draft in self.everywhere()}
            changed = [draft.name for draft in shown if stored[draft.key].version != draft.version]
            if names := ", ".join(changed):
                raise Refused(
                    tr(
                        f"{names} has just been changed. Look at it again before you accept it.",
                        f"{names}: 내용이 방금 바뀌었습니다. 다시 확인한 뒤 승인하세요.",
                    )
                )
            yield [stored[draft.key] for draft in shown]

    def set_status(self, names: Sequence[str], here: Path, status: Status) -> list[AnyDraft]:
        """Reject or retire all of the named drafts, or none. Returns them as they then are."""
        with self.changing():
            self.log_status(self.named(names, here), status)
        return self.named(names, here)
