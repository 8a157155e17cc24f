import pytest

from memory_loop.shell import files, globs
from memory_loop.transcripts.site import Site
from tests.support.checks import PROJECT, edit, finding, holds, read


@pytest.mark.parametrize(
    ("glob", "fitting", "others"),
    [
        ("*.ts", ["a.ts", "src/a/b.ts"], ["a.tsx"]),
        (".env", [".env", "app/.env"], [".env.example", "a.env"]),
        ("./a.py", ["a.py"], ["src/a.py"]),
        ("src/*.py", ["src/a/b.py"], ["app/src/a.py"]),
        ("**/tests/**/*.py", ["tests/a.py", "x/tests/a.py", "tests/b/a.py"], ["mytests/a.py"]),
        ("src/*.{ts,ts{x,y}}", ["src/a.ts", "src/a.tsx"], ["src/a.js"]),
        ("{*.md,docs/**}", ["a/b.md", "docs/x"], ["a/docs/x"]),
        ("dist/", ["dist/a", "app/dist/b/c"], ["dist", "distant/a", "redist/a"]),
        ("db/migrations/", ["db/migrations/1.sql"], ["a/db/migrations/1.sql"]),
        ("app/[id]/page.tsx", ["app/[id]/page.tsx"], ["app/[slug]/page.tsx"]),
        ("app/[...all]/*.tsx", ["app/[...all]/page.tsx"], ["app/b/page.tsx"]),
        ("{a,b}.txt", ["{a,b}.txt", "a.txt"], ["c.txt"]),
        ("v[0-9].sql", ["v1.sql"], ["va.sql"]),
    ],
)
def test_globs(glob, fitting, others):
    assert [path for path in fitting + others if globs.fits(path, glob)] == fitting


READS = {
    "cat a b | head -n 5": "a b",
    "tail -n 20 -f a; head -5 b": "a b",
    "grep -rn .env src": "src",
    "grep -A 3 --include '*.py' -e .env -e x a": "a",
    "grep -f patterns a": "patterns a",
    "rg -g '*.ts' -t js .env": "",
    "rg --files src": "",
    "git grep -n .env -- src": "src",
    "sed -n 1,5p a; sed -e p b; awk -F: '{print}' c": "a b c",
    "jq -r --arg k v .name a.json": "a.json",
    "wc -l < a; while read l; do :; done < b": "a b b",
    "source .env && . ./b c": ".env b",
    "cd src && cat ../a b; cd lib; cat c": "a src/b src/lib/c",
    "(cd src; cat a); cat b; x=$(cd lib); cat c": "src/a b c",
    f"cd {PROJECT}/src; cat a {PROJECT}/b /etc/hosts": "src/a b /etc/hosts",
    'sudo cat "$HOME/.ssh/id" "$PWD/a"': "~/.ssh/id a",
    'for f in a b; do cat "$f"; done; F=c; cat ${F}': "a b c",
    "cat src/{a,b}.ts": "src/a.ts src/b.ts",
    "cat > a <<E\ncat b\nE": "",
    "ls .env; echo cat .env; cat <<< .env; cat - 2>&1": "",
}


@pytest.mark.parametrize("line", READS)
def test_the_paths_that_a_line_reads(line):
    assert [path for _, path in files.reads(line, Site(PROJECT))] == READS[line].split()


WRITES = {
    "cat > a <<'E'\none\ntwo\nE": {"a": ("one", "two")},
    "cd src && cat <<E >> a\n\\$one\nE": {"src/a": ("$one",)},
    "cat <<E | sudo tee -a a b >/dev/null\none\nE": {"a": ("one",), "b": ("one",)},
    "ls && echo -e 'one\\ntwo' > a": {"a": ("one", "two")},
    "printf '%s\\n' one two >| a": {"a": ("one", "two")},
    "{ echo one; } > a; tee b <<< two": {"a": ("one",), "b": ("two",)},
    "bash -c 'echo one > a'": {"a": ("one",)},
    "sed -i 's/old/new/g' a; sed -i '' -e '3a added' b": {"a": ("new",), "b": ("added",)},
    "sed -i.bak '/old/d' a; perl -pi -e 's|old|new|' b": {"a": (), "b": ("new",)},
    "jq . a > b; echo one > /tmp/c": {"b": (), "/tmp/c": ("one",)},
    "pytest > /tmp/log 2>&1; ls 2>/dev/null >&2; echo 'a > b'; sed s/a/b/ c; [[ a > b ]]; ((a > b))": {},
}


@pytest.mark.parametrize("line", WRITES)
def test_the_lines_that_a_line_writes(line):
    assert {write.path: write.lines for write in files.writes(line, Site(PROJECT))} == WRITES[line]


def test_a_line_written_through_the_shell_does_not_escape():
    line = "cat > src/a.ts <<EOF\nconsole.log(1)\nEOF"
    found = finding("not-writes", r"^console\.log", "ls", line)
    assert (found.holds, found.step, found.why.english) == (False, 1, "added the line `console.log(1)`")
    assert not holds("not-edits", "src/", line)
    assert holds("not-writes", "console", "grep console.log a > found", "git commit -F- <<E\nconsole\nE")


def test_a_line_that_an_edit_only_repeats_is_not_written():
    assert not holds("writes", "console", edit("a.ts", old="console.log(1)", new="console.log(1)\nb()"))
    assert holds("writes", "console", edit("a.ts", old="b()", new="console.log(1)\nb()"))


def test_reads_sees_the_tools_a_searched_folder_and_a_wildcard():
    assert holds("reads", ".env", read(f"{PROJECT}/.env"))
    assert holds("reads", "secrets/", "grep -r key secrets")
    assert holds("reads", ".env", "cat .env*")
    assert not holds("reads", ".env", edit(".env"), "grep key * src/*.py")


def test_a_glob_may_be_absolute_or_start_at_home(monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, "/home/me")
    assert holds("edits", f"{PROJECT}/src/*", edit("src/a"))
    assert holds("reads", "~/.ssh/", read("/home/me/.ssh/id"))
    assert holds("reads", "~/.ssh/", "cat ~/.ssh/id")
