"""Runs as JUnit XML, which a CI system reads."""

from __future__ import annotations

import re
from collections.abc import Sequence
from xml.etree import ElementTree

from memory_loop.core.text import printable
from memory_loop.replay.records import ReplayRun
from memory_loop.trials.result import ERROR, FAIL


def junit_xml(runs: Sequence[ReplayRun]) -> bytes:
    counts = {"failures": FAIL, "errors": ERROR}
    totals = {name: str(sum(run.status == status for run in runs)) for name, status in counts.items()}
    suite = ElementTree.Element("testsuite", {"name": "memory-loop", "tests": str(len(runs)), **totals})
    for run in runs:
        case = ElementTree.SubElement(
            suite, "testcase", name=_legal(run.correction_id), classname=_legal(run.file)
        )
        if run.status in (FAIL, ERROR):
            whys = (reason.why for reason in run.checks if not reason.holds)
            text = _legal(
                "\n".join(
                    filter(
                        None, [run.difference, *whys, run.message] if run.status == FAIL else [run.message]
                    )
                )
            )
            tag = "failure" if run.status == FAIL else "error"
            ElementTree.SubElement(case, tag, message=text.partition("\n")[0]).text = text
    xml: bytes = ElementTree.tostring(suite, encoding="utf-8", xml_declaration=True)
    return xml


def _legal(text: str) -> str:
    return re.sub("[\ufffe\uffff]", "", printable(text))
