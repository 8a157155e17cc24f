"""From an experiment's file to all that can be known before an agent starts."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from memory_loop.errors import Unfinished
from memory_loop.experiment import fingerprint, knowledge
from memory_loop.experiment.design import Design, design_from
from memory_loop.experiment.isolation import Template
from memory_loop.storage import documents, user_files
from memory_loop.trials.agents import agent_for
from memory_loop.trials.errors import AgentError
from memory_loop.trials.sandbox import require_sandbox
from memory_loop.trials.scratch import scratch_folder
from memory_loop.trials.vetting import vet_setting


class Plan(NamedTuple):
    design: Design
    start: knowledge.Knowledge
    template: Template
    agent_version: str
    fingerprint: fingerprint.Fingerprint
    warnings: list[str]


def read_design(path: Path) -> Design:
    document = documents.validated(documents.parse(user_files.read_file(path).text, str(path)), "experiment")
    design = design_from(document, path.parent.resolve() / path.name)
    vet_setting(document, (), design.setting)
    for place, paths in ((("knowledge", "files"), design.knowledge_files), (("hide",), design.hide)):
        for index, named in enumerate(paths):
            if not named.exists():
                raise document.error(
                    (*place, index), f"{named} does not exist. Paths are relative to the file."
                )
    return design


@contextmanager
def planned(design: Design, *, needs_agent: bool) -> Iterator[Plan]:
    if needs_agent and design.setting.is_sandboxed:
        require_sandbox()
    start = knowledge.starting(design.knowledge_files)
    warnings = design.warnings()
    with scratch_folder() as scratch:
        try:
            template = Template(design, start, scratch)
        except AgentError as error:
            raise Unfinished(str(error)) from None
        try:
            version = agent_for(design.setting).version(design.setting)
        except AgentError as error:
            if needs_agent:
                raise Unfinished(str(error)) from None
            version = ""
            warnings.append(str(error))
        taken = fingerprint.fingerprint(design, template, version)
        yield Plan(design, start, template, version, taken, warnings + template.warnings())
