"""The paths and scripts that a file names, and that are gone."""

import pytest

from tests.support import write
from tests.support.sessions import commit, git

FILES = {
    "package.json": '{"scripts": {"test": "vitest"}}',
    "web/package.json": '{"scripts": {"dev": "vite"}}',
    "Makefile": "lint:\n\truff check\n",
    "web/src/lib/db.ts": "",
    "docs/한글.md": "",
    ".gitignore": "/web/reports/\n*.pem\n",
}


def stale(cli, text):
    write("CLAUDE.md", text)
    return [entry["name"] for entry in cli.json("rules")["stale"]]


@pytest.fixture
def repository(project):
    commit(project, "2026-01-01", {**FILES, "lefthook.yml": "", "legacy/a.js": ""})
    git(project, "rm", "-r", "lefthook.yml", "legacy")
    commit(project, "2026-01-02", {})


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Read `docs/old.md` first.", ["docs/old.md"]),
        ("See [the guide](GUIDE.md#top), and docs/old.md.", ["GUIDE.md", "docs/old.md"]),
        ("`docs/old.md`를 먼저 읽는다.", ["docs/old.md"]),
        ("Hooks are in `lefthook.yml`, and helpers in `legacy/`.", ["lefthook.yml", "legacy/"]),
        ("Run `npm run gone -- --fix`, then `make docs`.", ["npm run gone", "make docs"]),
        ("```sh\nnpm run test && pnpm test:ci  # not slow\n```", ["pnpm test:ci"]),
        ("Open `web/src/old/`.", ["web/src/old/"]),
        ("Never push. Read `docs/old.md`.", ["docs/old.md"]),
    ],
)
def test_what_is_gone_is_listed_as_it_was_written(cli, repository, text, names):
    assert stale(cli, text) == names


@pytest.mark.parametrize(
    "text",
    [
        "See `web/src/lib/db.ts:12`, `lib/db.ts`, `src/lib/db`, `docs/한글.md` and `src/lib/`.",
        "Run `npm run dev`, `make lint`, `pnpm install` and `just anything`.",
        "Put tests beside the code, e.g. `src/cart.test.ts`.",
        "Put tests beside the code, such as\n`src/cart.test.ts`.",
        "Examples:\n\n- `src/cart.ts`",
        "Use `src/foo.ts`, `path/to/a.ts`, `src/<name>.ts` or `src/*.ts`.",
        "Create `docs/plan.md` first.",
        "계획은 `docs/plan.md`로 생성한다.",
        "Open `web/reports/a/index.html`, `web/dev.pem` and `dist/main.js`.",
        "Work on `feature/login`, `release/v1.x` or `origin/main`.",
        "Use `next/dynamic`, `Node.js`, `github.com/pkg/errors.go` and [this](https://example.org/a.md).",
        "Its engine is `codex-rs/config/hooks.rs`, in `web/v4/5/`.",
        "## State in `~/.shop`\n\n- `web/state.json`",
        "See `../sibling/a.md`, `/etc/app/a.conf` and `~/notes/a.md`.",
        "<!-- `docs/old.md` -->\n```python\nmake love\n```",
    ],
)
def test_what_exists_or_was_never_meant_to_is_not(cli, repository, text):
    assert stale(cli, text) == []


def test_a_makefile_that_includes_another_may_have_any_target(cli, project):
    write(project / "Makefile", "include $(SDK)/rules\n")
    assert stale(cli, "Run `make check`.") == []


def test_it_gives_the_place_and_needs_no_git(cli, project, home):
    write(project / "web/src/a.ts", "")
    write(home / ".claude/CLAUDE.md", "Read `docs/mine.md` and `~/notes/a.md`.")
    write("CLAUDE.md", "# Shop\r\n\r\nSee `src/a.ts` and `src/b.ts`.\r\n")
    assert cli.json("rules")["stale"] == [
        {"name": "~/notes/a.md", "file": str(home / ".claude/CLAUDE.md"), "line": 1},
        {"name": "src/b.ts", "file": str(project / "CLAUDE.md"), "line": 3},
    ]
    assert "CLAUDE.md:3: `src/b.ts` does not exist" in cli("rules").err


def test_with_a_history_a_path_must_have_existed_while_the_file_named_it(cli, project):
    named = "See `web/a.ts`, `hooks.yml` and `web/c.ts`.\n"
    commit(
        project,
        "2026-01-01",
        {**FILES, **dict.fromkeys(["web/a.ts", "web/b.ts", "web/c.ts", "hooks.yml"], "")},
    )
    commit(project, "2026-01-02", {"CLAUDE.md": named})
    git(project, "rm", "web/a.ts", "web/b.ts", "hooks.yml")
    for day in range(10, 20):
        commit(project, f"2026-01-{day}", {})
    (project / "web/c.ts").unlink()
    later = "We dropped `web/b.ts`. Next come `web/d.ts` and `web/e/`. Read `docs/old.md`."
    assert stale(cli, named + later) == ["web/a.ts", "hooks.yml", "web/c.ts", "docs/old.md"]
