"""Links, changes and cuts: what follows a rule through the edits of its file."""

import itertools

import pytest

from memory_loop.rules.identity.links import Fate, Link, follow
from memory_loop.rules.parse.parser import parse
from memory_loop.rules.rule import words_digest
from memory_loop.rules.variants.changes import Revision, describe
from memory_loop.rules.variants.cutting import cut, without


def read(source, name="CLAUDE.md"):
    return parse(source, name, name)


def followed(link, source, name="CLAUDE.md"):
    match = follow([link], [read(source, name)], lambda file: True)[link]
    return match.fate, match.rule and match.rule.in_context


def released(text, name="CLAUDE.md"):
    return Link(f"{words_digest(text)}@{name}", text)


def test_a_ref_is_of_the_words_alone_but_for_a_later_namesake():
    first, second = read("## Dev\n- Ask first.\n## Live\n- Ask first.").rules
    assert first.ref == released("Ask first.").ref != second.ref
    swapped = "## Live\n- Ask first.\n## Dev\n- Ask first."
    assert followed(Link.to(first), swapped) == (Fate.SAME, "Dev › Ask first.")
    assert followed(Link.to(second), swapped) == (Fate.SAME, "Live › Ask first.")


@pytest.mark.parametrize(
    ("now", "fate"),
    [
        ("## Never\n- Amend.", Fate.CHANGED),
        ("## Always\nDo not:\n- Amend.", Fate.CHANGED),
        ("# A title\n## 2. ✨ ALWAYS\n- Sign.\n- Amend.", Fate.SAME),
    ],
)
def test_a_move_under_other_words_is_a_change(now, fate):
    assert followed(Link.to(read("## Always\n- Amend.").rules[0]), now)[0] is fate


@pytest.mark.parametrize(
    ("source", "old_text", "now"),
    [
        ("## 1. Db\n- Use UTC.\n- Keep ids.", "Db\nUse UTC.\nKeep ids.", "1. Db › Use UTC."),
        ("In this order:\n1. Drain.\n2. Reboot.", "Reboot.", "In this order: › 1. Drain. 2. Reboot."),
        ("## Files\n- `a.py` - jobs", "`a.py` - jobs", "Files › `a.py` - jobs"),
    ],
)
def test_a_released_ref_holds_where_only_the_reading_changed(source, old_text, now):
    assert followed(released(old_text), source) == (Fate.SAME, now)


def test_a_lesson_moved_out_of_the_lessons_is_gone():
    source = "## 🟢 Do\n- Sign tags.\n## Old\n- Use UTC."
    assert followed(released("Use UTC.", "HABITS.md"), source, "HABITS.md") == (Fate.ORPHANED, None)


def changes(old, new):
    return [describe(change.to_json()) for change in Revision([read(old)], [read(new)]).changes]


REST = "other: text outside the lessons, or their order (CLAUDE.md)"
EDITS = {
    "an import": ("@a.md\n@b.md\n", "@a.md\n", ["removed: @b.md"]),
    "a paragraph": (
        "## Stack\nIt is Go.\n\nIt is old.\n",
        "## Stack\nIt is Go.\n",
        ["removed: Stack › It is old."],
    ),
    "a move": (
        "## Always\n- Sign.\n- Amend.\n## Never\n- Squash.\n",
        "## Always\n- Sign.\n## Never\n- Amend.\n- Squash.\n",
        ["reworded: Never › Amend.\n    was: Always › Amend."],
    ),
    "a move to a new heading": (
        "## Always\n- Sign.\n- Amend.\n",
        "## Always\n- Sign.\n## Never\n- Amend.\n",
        ["reworded: Never › Amend.\n    was: Always › Amend."],
    ),
    "front matter": (
        "---\npaths: a\n---\n- Sign.\n",
        "---\nglobs: zzz\n---\n- Sign.\n",
        ["reworded: globs: zzz\n    was: paths: a"],
    ),
    "a new file": ("", "## Git\n- Sign.\n", ["added: Git › Sign."]),
    "a file that goes": ("- Sign.\n", "", ["removed: Sign."]),
    "a repeat": ("- Sign.\n- Sign.\n", "- Sign.\n", ["removed: Sign."]),
    "order": ("- Sign.\n- Amend.\n", "- Amend.\n- Sign.\n", [REST]),
    "an indent": ("@a.md\n", "    @a.md\n", [REST]),
}


@pytest.mark.parametrize(("old", "new", "expected"), EDITS.values(), ids=EDITS)
def test_every_edit_is_a_change_and_both_ends_are_exact(old, new, expected):
    assert changes(old, new) == expected
    revision = Revision([read(old)], [read(new)])
    assert [revision.with_only(each)["CLAUDE.md"] for each in ([], revision.changes)] == [old, new]


LIST = "- Always install with uv.\n- Deploy to staging first.\n"
TEN = "".join(f"- Never touch table {n}.\n" for n in range(10))
LINES = {
    "an import above a list": ("# Shop\n{}\n" + LIST, "See @docs/style.md\n", "See @docs/style.md"),
    "an import and a colon": (
        "{}" + LIST,
        "Follow @docs/style.md and these:\n",
        "Follow @docs/style.md and these:",
    ),
    "an import that forbids": ("{}" + LIST, "Never do these (see @a.md):\n", "Never do these (see @a.md):"),
    "an import below a heading": ("## Style\n{}" + LIST, "See @a.md\n", "Style › See @a.md"),
    "an import above a lead-in": ("{}Always:\n" + LIST, "See @a.md\n", "See @a.md"),
    "a lead-in": ("## Git\n{}" + LIST, "**Do not:**\n", "Git › Do not:"),
    "a lead-in of one rule": ("{}- Amend.\n", "Do not:\n", "Do not:"),
    "a repeated lead-in": ("## A\n{}" + LIST + "## B\nDo not:\n" + TEN, "Do not:\n", "A › Do not:"),
    "a heading": ("## Git\n- Sign.\n{}" + TEN, "## Db\n", "## Db"),
    "a heading over headings": ("# T\n{}### A\n" + LIST + "### B\n" + TEN, "## Db\n", "## Db"),
}


@pytest.mark.parametrize(("template", "line", "shown"), LINES.values(), ids=LINES)
def test_a_line_above_rules_comes_and_goes_as_one_change(template, line, shown):
    having, lacking = template.format(line), template.format("")
    assert changes(having, lacking) == [f"removed: {shown}"]
    assert changes(lacking, having) == [f"added: {shown}"]


@pytest.mark.parametrize(
    ("was", "now", "shown"),
    [
        ("## Db", "## Legacy", "reworded: ## Legacy\n    was: ## Db"),
        ("Always:", "Do not:", "reworded: Do not:\n    was: Always:"),
        (
            "It is old. Do not:",
            "It is new. Do not:",
            "reworded: It is new. Do not:\n    was: It is old. Do not:",
        ),
    ],
)
def test_a_reworded_frame_is_one_change_that_is_made_apart_from_the_others(was, now, shown):
    old, new = f"{was}\n- Never sign.\n{TEN}", f"{now}\n{TEN}- Never amend.\n"
    assert changes(old, new)[1] == shown
    revision = Revision([read(old)], [read(new)])
    assert [revision.with_only([each])["CLAUDE.md"] for each in revision.changes] == [
        f"{was}\n{TEN}",
        f"{now}\n- Never sign.\n{TEN}",
        f"{was}\n- Never sign.\n{TEN}- Never amend.\n",
    ]


def test_a_rule_added_below_a_new_heading_does_not_bring_it_over_the_old_ones():
    revision = Revision([read(LIST)], [read(f"## Later\n{LIST}- Never amend.\n")])
    variants = [revision.with_only([each])["CLAUDE.md"].split() for each in revision.changes]
    assert variants == [f"## Later\n{LIST}".split(), f"{LIST}- Never amend.".split()]


@pytest.mark.parametrize(
    ("line", "under"),
    [
        ("See @docs/style.md", ()),
        ("As @docs/style.md says:", ()),
        ("See @a.md\nDo not:", ("Do not:",)),
        ("Ask @kim before you:", ("Ask @kim before you:",)),
        ("Never do these (see @a.md):", ("Never do these (see @a.md):",)),
    ],
)
def test_an_import_leads_in_only_where_the_list_would_say_the_opposite(line, under):
    assert read(f"{line}\n{LIST}").entries[-1].under == under


def test_in_every_variant_each_rule_stands_under_its_own_headings():
    old = read("# T\n## Git\nAlways:\n- Sign.\n- Amend.\n### Tags\n- Use semver.\n## Db\n- Use UTC.\n")
    new = read("# U\n## Git\n- Keep logs.\n\nNever:\n- Rebase.\n### Hooks\n- Ask Kim.\n## Db\n- Use UTC.\n")
    revision = Revision([old], [new])
    assert len(revision.changes) == 7
    for size in range(8):
        for chosen in itertools.combinations(revision.changes, size):
            expected = {each.in_context for each in old.rules} - {c.old.in_context for c in chosen if c.old}
            expected |= {c.new.in_context for c in chosen if c.new}
            variant = read(revision.with_only(chosen)["CLAUDE.md"])
            assert {each.in_context for each in variant.rules} == expected


CUTS = {
    "in a list": ("- A.\n- Never X.\n  - why\n- B.\n", "- A.\n- B.\n"),
    "the first item": ("Always:\n\n- Never X.\n- B.\n", "Always:\n\n- B.\n"),
    "the last item": ("- A.\n- Never X.\n\n## Db\n- B.\n", "- A.\n\n## Db\n- B.\n"),
    "a paragraph": ("Use A.\n\nNever X.\n\nUse B.", "Use A.\n\nUse B."),
    "an emptied heading": ("## Db\n\n- A.\n\n## Git\n\n**Do:**\n- Never X.\n", "## Db\n\n- A.\n"),
    "a marked heading": ("## 🛑 Stop\n- Never X.\n", "## 🛑 Stop\n"),
    "a comment": ("## Git\n<!-- mine -->\n- Never X.\n", "## Git\n<!-- mine -->\n"),
    "an import beside it": ("Never X.\n@a.md\n", "@a.md\n"),
    "an import in it": ("- Never X. See @docs/a.md.\n- B.\n", "- @docs/a.md\n- B.\n"),
    "a mention": ("- Never X. Ask @kim.\n- B.\n", "- B.\n"),
    "a lead-in in it": ("Never X. Also avoid:\n- B.\n", "Also avoid:\n- B.\n"),
    "all of the file": ("Never X.", "\n"),
}


@pytest.mark.parametrize(("source", "expected"), CUTS.values(), ids=CUTS)
def test_a_cut_is_tidy_and_spares_the_neighbours(source, expected):
    reading = read(source)
    assert cut([reading], [each for each in reading.rules if "X" in each.text]) == {"CLAUDE.md": expected}


def test_one_occurrence_or_every_copy():
    mine = read("## Dev\n- Amend.\n- Amend.\n## Live\n- Amend.\n")
    readings = [mine, read("## Git\n- Amend.\n## Never\n- Amend.\n", "AGENTS.md")]
    assert cut(readings, mine.repeats)["CLAUDE.md"] == "## Dev\n- Amend.\n## Live\n- Amend.\n"
    assert without(readings, mine.rules[0]) == {
        "CLAUDE.md": "## Live\n- Amend.\n",
        "AGENTS.md": "## Never\n- Amend.\n",
    }
