"""Ways in which people lay out their instruction files.

Paths are relative to the folder that holds `home` and `project`. In a text, RULES becomes two rules that
name their file: `KEEP_<name>` and `CUT_<name>`.
"""

import json
import re
from typing import NamedTuple

from tests.support import needs_posix, write
from tests.support.checkout import add_worktree, make_repository

R = "RULES\n"
MEMORY = "home/.claude/projects/$SLUG-project/memory"


class Link(NamedTuple):
    target: str


class Layout(NamedTuple):
    files: dict
    start: str = "project"
    reads: tuple = ()
    """What the agent reads, from the folder in which it starts."""
    is_repository: bool = True
    worktree: str = ""
    variables: tuple = ()

    def build(self, top, monkeypatch):
        def filled(text):
            return text.replace("$TOP", top.as_posix()).replace(
                "$SLUG", re.sub("[^a-zA-Z0-9]", "-", str(top))
            )

        for name, content in self.files.items():
            path = top / filled(name)
            if isinstance(content, Link):
                needs_posix()
                path.parent.mkdir(parents=True, exist_ok=True)
                path.symlink_to(filled(content.target))
            else:
                text = content if isinstance(content, str) else json.dumps(content)
                rules = f"- Always say KEEP_{mark(name)}.\n- Never forget CUT_{mark(name)}.\n"
                write(path, filled(text).replace("RULES", rules))
        if self.is_repository:
            make_repository(top / "project")
        if self.worktree:
            add_worktree(top / "project", self.worktree)
        for name, value in self.variables:
            monkeypatch.setenv(name, filled(value))
        for name in self.reads:
            write(top / self.start / name, "code\n")
        monkeypatch.chdir(top / self.start)
        return top / self.start


def mark(name):
    return re.sub(r"\W", "_", name.replace(MEMORY, "memory"))


def marks(text):
    return re.findall(r"(?:KEEP|CUT)_\w+", text)


def plain(*names):
    return dict.fromkeys(names, R)


def scoped(globs, rest=R):
    return f"---\npaths: {globs}\n---\n{rest}"


def approval(folder):
    return {"projects": {f"$TOP/{folder}": {"hasClaudeMdExternalIncludesApproved": True}}}


def mode(name):
    return {"pluginConfigs": {"agents-md@builtin": {"options": {"instructionFiles": name}}}}


_OUTWARD = {
    "project/CLAUDE.md": Link("../shared/main.md"),
    "shared/main.md": f"{R}\n@beside.md and @~/notes.md, then @$TOP/project/docs/absolute.md",
    "project/.claude/rules/team": Link("$TOP/shared/rules"),
    "project/.claude/rules/inward.md": Link("../../docs/inward.md"),
    "home/.claude/CLAUDE.md": Link("$TOP/dotfiles/claude.md"),
    "dotfiles/claude.md": f"{R}\n@more.md",
    "home/.claude/rules": Link("$TOP/dotfiles/rules"),
    "shared/beside.md": f"{R}\n@deeper.md",
    **plain("shared/deeper.md", "shared/rules/team.md", "home/notes.md", "dotfiles/more.md"),
    **plain("project/docs/absolute.md", "project/docs/inward.md", "dotfiles/rules/mine.md"),
}
_MONOREPO = {
    "project/CLAUDE.md": f"{R}\n@docs/shared.md @app/own.md",
    "project/.claude/rules/root.md": scoped("app/src/**"),
    "project/.claude/settings.local.json": {"claudeMdExcludes": ["**/rules/{old,older}.md"]},
    **plain("project/docs/shared.md", "project/app/own.md", "project/app/CLAUDE.md", "project/web/CLAUDE.md"),
    **plain("project/.claude/rules/old.md", f"{MEMORY}/MEMORY.md"),
}

LAYOUTS = {
    "every level": Layout(
        {
            "home/.claude/CLAUDE.md": f"{R}\n@~/.claude/groundwork/HABITS.md\n@notes.txt",
            "home/.claude/notes.txt": scoped("nothing"),
            "home/.claude/rules/api.md": scoped("[api/v1/**]"),
            "project/CLAUDE.md": f"{R}\n<!-- KEEP_comment -->\n\n@docs/style.md\n",
            "project/.claude/rules/python.md": scoped("*.py", f"{R}\n@../../docs/unscoped.md"),
            "project/.claude/rules/everywhere.md": scoped('"**"'),
            "project/.gitignore": "CLAUDE.local.md\n",
            f"{MEMORY}/MEMORY.md": f"{R}\n@note.md",
            **plain(
                "home/.claude/groundwork/HABITS.md", "home/.claude/rules/b.md", "home/.claude/rules/a.md"
            ),
            **plain("CLAUDE.md", "CLAUDE.local.md", ".claude/rules/above.md", "project/AGENTS.md"),
            **plain("project/.claude/CLAUDE.md", "project/CLAUDE.local.md", "project/docs/style.md"),
            **plain(*(f"project/.claude/rules/{name}.md" for name in ("z", "a", "deep/m", "k"))),
            **plain("project/.claude/rules/no.txt", "project/docs/unscoped.md", "project/lib/CLAUDE.md"),
            **plain("project/lib/CLAUDE.local.md", "project/lib/.claude/rules/n.md", "project/lib/AGENTS.md"),
        },
        reads=("lib/a.js", "api/v1/b.js", "c.py"),
    ),
    "imports": Layout(
        {
            "project/CLAUDE.md": (
                f"---\nsee: @front.md\n---\n{R}\n"
                "See @comma.md, **@bold.md** and @./part.md#one or @two\\ words.md.\n\n"
                "Not ` @span.md `, me@mail.md, (@bracket.md), \\@escaped.md, @picture.png or @한.md\n\n"
                "Not @comma.txt, but\u3000@wide.md\u00a0too\n\n"
                "```\n@fenced.md\n```\n\n    @indented.md\n\n<!--\n@comment.md\n--> @after.md\n\n"
                "> @./글.md\n\n- ` @listed.md `\n\n<div>\n@html.md\n</div>\n\n@~/outside.md @docs @1.md\n"
            ),
            **{f"project/{depth}.md": f"{R}\n@{depth + 1}.md @CLAUDE.md" for depth in range(1, 6)},
            **plain(*(f"project/{name}.md" for name in ("front", "comma", "bold", "part", "two words"))),
            **plain(*(f"project/{name}.md" for name in ("span", "mail", "bracket", "escaped", "한", "글"))),
            **plain(*(f"project/{name}.md" for name in ("fenced", "indented", "comment", "after", "html"))),
            **plain("project/comma.txt", "project/wide.md"),
            **plain("project/listed.md", "project/picture.png", "home/outside.md", "project/docs/x.md"),
        }
    ),
    "AGENTS.md alone": Layout(
        {
            "project/AGENTS.md": f"{R}\n@docs/more.md",
            "project/CLAUDE.md": "<!-- nothing yet -->\n",
            **plain(
                "home/.claude/CLAUDE.md", "AGENTS.md", "project/.claude/AGENTS.md", "project/docs/more.md"
            ),
            **plain("project/.claude/rules/r.md", "project/a/AGENTS.md", "project/b/AGENTS.md"),
            **plain("project/b/CLAUDE.md"),
        },
        reads=("a/f", "b/f"),
    ),
    "AGENTS.md beside CLAUDE.md": Layout(
        {
            "home/.claude/settings.json": mode("claude-md-and-agents-md"),
            **plain("project/CLAUDE.md", "project/CLAUDE.local.md", "project/AGENTS.md"),
            **dict.fromkeys(("project/.claude/CLAUDE.md", "project/.claude/AGENTS.md"), "KEEP_twice"),
        }
    ),
    "CLAUDE.md among the rules": Layout(plain("project/.claude/rules/a/CLAUDE.md", "project/AGENTS.md")),
    "CLAUDE.md is a link to AGENTS.md": Layout(
        {"project/CLAUDE.md": Link("AGENTS.md"), "project/AGENTS.md": R}, is_repository=False
    ),
    "links that lead out": Layout(_OUTWARD),
    "links that lead out, allowed": Layout({**_OUTWARD, "home/.claude.json": approval("project")}),
    "a subfolder": Layout(_MONOREPO, start="project/app", reads=("src/a.py",)),
    "a subfolder, allowed": Layout(
        {**_MONOREPO, "home/.claude.json": approval("project")}, start="project/app", reads=("src/a.py",)
    ),
    "a worktree inside": Layout(
        {
            "project/.gitignore": "CLAUDE.local.md\n",
            **plain("project/CLAUDE.md", "project/.claude/rules/r.md", "project/CLAUDE.local.md"),
            **plain(f"{MEMORY}/MEMORY.md"),
        },
        start="project/.claude/worktrees/fix",
        worktree=".claude/worktrees/fix",
    ),
    "excludes": Layout(
        {
            "home/.claude/settings.json": {"claudeMdExcludes": ["$TOP/project/CLAUDE.md", "AGENTS.md"]},
            "project/.claude/settings.json": {"claudeMdExcludes": ["**/lib/**"], "autoMemoryEnabled": False},
            "project/CLAUDE.md": f"{R}\n@hidden.md",
            **plain("project/hidden.md", "project/AGENTS.md", "project/lib/CLAUDE.md", f"{MEMORY}/MEMORY.md"),
        },
        reads=("lib/f",),
    ),
    "another config folder": Layout(
        {
            "con[fig] (1)/settings.json": {"autoMemoryDirectory": "~/notes"},
            **plain("con[fig] (1)/CLAUDE.md", "con[fig] (1)/rules/r.md", "home/.claude/CLAUDE.md"),
            **plain("home/notes/MEMORY.md", "home/work/AGENTS.md"),
        },
        start="home/work",
        is_repository=False,
        variables=(("CLAUDE_CONFIG_DIR", "$TOP/con[fig] (1)"),),
    ),
    "switched off": Layout(
        {
            "home/.claude/settings.json": {"env": {"CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1"}},
            **plain("project/CLAUDE.md", "home/.claude/CLAUDE.md", f"{MEMORY}/MEMORY.md"),
        }
    ),
}
