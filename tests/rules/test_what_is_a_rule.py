"""Globs, checklists, descriptions and other languages, in a file of instructions."""

import pytest

from memory_loop.core.markdown import plain
from memory_loop.rules.identity.links import Fate, Link, follow
from memory_loop.rules.parse.parser import parse
from memory_loop.rules.rule import words_digest
from tests.support import bullets, write


def rules(text, name="CLAUDE.md"):
    return [rule.text for rule in parse(text, name, name).rules]


@pytest.mark.parametrize(
    "text",
    [
        "Never edit src/**/*.ts or docs/** by hand.",
        "Leave docs/**, dist/** and *.{js,map} or *.lock alone.",
        "Skip **/node_modules/** and feat/* or fix/*.",
        "Keep __init__.py and __main__ empty.",
        "Run `a **b** src/**/*.ts`.",
    ],
)
def test_a_bare_glob_stays_as_it_was_typed(text):
    assert plain(text) == text


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("**Never edit src/**/*.ts** by hand", "Never edit src/**/*.ts by hand"),
        ("**src/**: the *real* code", "src/: the real code"),
        ("Type **/clear** or **.env** __Right Now__", "Type /clear or .env Right Now"),
    ],
)
def test_emphasis_beside_a_glob_is_still_emphasis(typed, read):
    assert plain(typed) == read


def test_a_ref_from_when_the_stars_were_lost_still_names_the_rule():
    reading = parse(bullets("Never edit src/**/*.ts or docs/** by hand."), "CLAUDE.md", "CLAUDE.md")
    old = "Never edit src//*.ts or docs/ by hand."
    link = Link(f"{words_digest(old)}@CLAUDE.md", old, ())
    assert follow([link], [reading], bool)[link][:2] == (Fate.SAME, reading.rules[0])


def test_commands_are_rules_on_a_checklist_and_context_in_a_reference():
    listed = "\n\n1. `make types` — for any change\n2. `make test` — all of them\n"
    assert len(rules(f"# A\n\n## Checks (run these before calling it done){listed}")) == 2
    assert rules(f"# A\n\n## Commands{listed}") == []


@pytest.mark.parametrize("name", ["CLAUDE.md", "notes.md"])
def test_a_list_that_only_tells_what_happens_is_context(name):
    english = bullets(
        "**Does not touch** the inbox", "Writes one row for each mail", "A row is old after a day"
    )
    korean = bullets("배포가 끝나면 systemd가 워커를 재시작한다.", "설정은 환경 변수에서 로드된다.")
    assert rules(f"# Mail\n\n## Poller\n\n{english}\n## 워커\n\n{korean}", name) == []


def test_a_rule_may_still_be_put_as_a_fact():
    facts = bullets("A branch is named after its ticket", "This is checked in review")
    assert len(rules(f"# A\n\n## Conventions\n\n{facts}")) == 2
    assert (
        len(rules("# A\n\n## 워커\n\n" + bullets("test가 실패하면 먼저 고친다.", "Claude가 직접 확인한다.")))
        == 2
    )


@pytest.mark.parametrize(
    ("text", "warns"),
    [
        ("Toujours lancer les tests avant le commit, et ne jamais pousser dans la branche main.", True),
        ("Die Tests immer ausführen und nicht mit Gewalt pushen, das ist wichtig.", True),
        ("コミットする前に必ずテストを実行してください。メインブランチに直接プッシュしないこと。", True),
        ("커밋하기 전에 반드시 테스트를 실행한다. 漢字도 조금 쓴다.", False),
        ("Use pnpm. Name files `le la les des du`. Deploy to the LA region.", False),
    ],
)
def test_a_language_that_is_not_understood_is_pointed_out(cli, text, warns):
    write("CLAUDE.md", bullets(text))
    for command in ("rules", "audit", "status"):
        assert ("neither English nor Korean" in cli(command).err) is warns
