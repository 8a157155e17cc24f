import json
import re

import pytest

from memory_loop.checks.check import SCHEMAS, Check, checks_from, expected_digest
from memory_loop.core.errors import Refused
from memory_loop.core.text import digest
from memory_loop.storage import documents
from tests.support.checks import PROMPT, finding, holds, say

MONITOR = {"when": {"invokes": "git commit"}, "after": {"invokes": "pytest"}}


def schema(name):
    return json.loads((documents.SCHEMAS / name).read_text())


@pytest.mark.parametrize("name", ["check.json", "condition.json"])
def test_the_published_schemas_list_the_kinds_of_the_tables(name):
    published = {key: value for key, value in schema(name).items() if key not in ("$schema", "$comment")}
    assert json.dumps(published) == json.dumps(SCHEMAS[name]), "run scripts/publish_schemas.py"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("not-judge: kind", "not-judge: unknown key"),
        ("invokes: []", "List at least one"),
        ("obeys: {when: {calls: x}}", "obeys.when.calls: unknown key"),
        ("obeys: {never: {runs: x}}", "'when' is a required"),
        ("obeys: {when: {runs: x}, since: {runs: y}}", "`since` goes with `after`"),
    ],
)
def test_a_malformed_check_is_refused_by_its_key(text, complaint):
    with pytest.raises(Refused, match=re.escape(complaint)):
        documents.validated(documents.parse(text, "c.yaml"), "check")


@pytest.mark.parametrize("name", ["matches", "not-obeys", "not-not-runs"])
def test_an_unknown_kind_is_refused_by_name(name):
    with pytest.raises(Refused, match=f"`{name}` is not a kind"):
        checks_from([{"runs": "x"}, {name: "x"}])
    with pytest.raises(Refused, match=f"`{name}`"):
        holds(name, "x")


def test_what_stored_results_depend_on_is_as_released():
    checks = [Check("not-runs", "a b"), Check("script", ["sh", "a b"])]
    assert [str(check) for check in checks] == ["not-runs: a b", "script: sh 'a b'"]
    assert json.dumps(checks) == '[["not-runs", "a b"], ["script", ["sh", "a b"]]]'
    assert expected_digest(checks) == digest('[{"not-runs":"a b"},{"script":["sh","a b"]}]')
    assert expected_digest([Check("equals", " pnpm\n")]) == digest("pnpm")


@pytest.mark.parametrize(
    ("check", "needs"),
    [
        (Check("not-script", ["a"]), (["a"], False, False, None)),
        (Check("not-writes", "a"), (None, True, False, None)),
        (Check("reads", "a"), (None, False, False, None)),
        (Check("judge", "a"), (None, True, True, None)),
        (Check("obeys", "a"), (None, True, False, "a")),
        (Check("obeys", MONITOR), (None, True, False, None)),
        (Check("obeys", {"when": {"runs": "a"}, "then": {"says": "b"}}), (None, False, False, None)),
    ],
)
def test_a_check_says_what_it_needs(check, needs):
    assert (check.argv, check.looks_at_edits, check.is_judged, check.monitor_id) == needs


@pytest.mark.parametrize(
    ("check", "complaint"),
    [
        (Check("not-says", ["a", "("]), "not a valid regex"),
        (Check("regex", "\bx"), "backspace"),
        (Check("writes", r"\p{L}"), "not a valid regex"),
        (Check("runs", "(a{9999}){9999}"), "repeats"),
        (Check("edits", "{a,b}" * 20), "stands for more than"),
        (Check("obeys", {**MONITOR, "never": {"runs": "["}}), "never.runs: not a valid regex"),
    ],
)
def test_a_bad_value_is_a_problem_at_load_time(check, complaint):
    assert complaint in check.problem().english


def test_contains_takes_straight_and_curly_quotes_as_equal():
    assert holds("contains", "don't", answer="I don’t")
    assert not holds("not-contains", "“a”", answer='say "a"')
    assert not holds("contains", "'a'", answer='"a"')


def test_the_answer_is_compared_in_one_unicode_form():
    assert holds("equals", "\u1112\u1161\u11ab", answer=" 한\n")
    assert holds("regex", "^\u1112\u1161\u11ab$", answer="한")
    assert not holds("equals", "한", answer="한글")


def test_says_hears_every_message_but_not_the_person():
    steps = (PROMPT, say("Fine.\nYou're absolutely right!"), say("Done."))
    found = finding("not-says", "absolutely", *steps, answer="Done.")
    assert (found.holds, found.step, found.why.english) == (False, 1, "said `You're absolutely right!`")
    assert holds("not-contains", "absolutely", *steps, answer="Done.")
    assert not holds("says", "Go on", *steps)
    assert holds("says", "Done", answer="Done.")


def test_only_a_step_that_was_seen_is_final():
    assert finding("not-runs", "--force", "git push --force").is_final
    assert not finding("not-runs", "--force", "ls").is_final
    assert not finding("runs", "pytest", "ls").is_final
    assert not finding("contains", "Done").is_final


def test_runs_is_still_a_regex_over_the_raw_command():
    assert holds("runs", "git push", "echo git push")
    assert not holds("runs", "git push", "git -C app push")


def test_a_finding_quotes_no_secret():
    assert "hunter22" not in finding("invokes", "deploy", "deploy --password hunter22").why.english
