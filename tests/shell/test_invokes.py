import pytest

from memory_loop.checks.check import Check
from memory_loop.shell.commands import commands_in
from tests.support.checks import finding, holds

COMMIT = "git commit -m \"$(cat <<'EOF'\nIt's done (at last\n\ngit push later `git push`\nEOF\n)\""

# For each pattern: the lines that run it, and the lines that only seem to.
LINES = {
    "git push": (
        [
            *("git -C app push", "cd a && git push", "x=$(git push)", "sudo git push", "bash -c 'git push'"),
            *("git -c a.b=c --git-dir .git --no-pager push", "git --work-tree=x push", "/usr/bin/git push"),
            *("'git' \"push\"", 'g"i"t pu\\sh', "ls\n\\git push", "git pu\\\nsh", "git $'push'"),
            *("git 2>/dev/null push", ">log git push", "git push 2>&1 | tail -3", "git push &", "! git push"),
            *("echo `ls` `git push`", 'echo "a $(git push) b"', "diff <(git push) x", "cat > $(git push)"),
            *("echo ${x:-$(git push)}", "export A=$(git push)", '[ -n "$(git push)" ]', "a=($(git push))"),
            *("(git push)", "{ git push; }", "if git push; then :; fi", "until git push; do sleep 1; done"),
            *("for r in a b; do git push $r; done", "case $x in a) git push;; esac", "f() { git push; }; f"),
            *("a() { b; }; b() { git push; }; trap a EXIT", "trap 'git push' EXIT", "G='git -C a'; $G push"),
            *("sudo -u me -E env -u X A=1 nice -n 5 nohup git push", "time -p git push", "exec git push"),
            *("timeout -k 5 60s git push", "command git push", "watch -n 5 'git push'", "eval git push"),
            *("ls | xargs -I{} -n 1 git -C {} push", "find . -exec ls {} + -exec git -C {} push \\;"),
            *('bash -lc "cd a; git push"', "bash -euo pipefail -c 'git push'", "xargs sh -c 'git push'"),
            *("sh -c \"sh -c 'git push'\"", "env -S 'git push'", "flock /tmp/l git push", "time (git push)"),
            *("git submodule foreach 'git push'", "git submodule -q foreach --recursive git push"),
            *("bash <<EOF\ngit push\nEOF", "cat <<'E' | sh\ngit push\nE", "echo 'git push' | bash -s"),
            *("bash <<< 'git push'", "cat <<EOF\n  $(git push)\nEOF", "cat <<EOF\nit's `git push`\nEOF"),
            *("cat <<EOF; git push\nx\nEOF", "cat <<A <<B\na\nA\nb\nB\ngit push", f"{COMMIT} && git push"),
            *(
                "cat <<-EOF >f && git push\n\tx\n\tEOF",
                "cat <<E\nEE\nE\ngit push",
                "echo $((1<<2))\ngit push",
            ),
            *("ls # it's\ngit push", 'git push "unclosed', "git push; fi )", "echo a#b; git push"),
            *(
                "a | b | c\n\n# then\ngit push 2>&1 || d",
                "a | b | c $(d)\ngit push > e",
                "A=$b/$c.d git push",
            ),
            *(
                "A=1 B=2\nif git push; then :; fi",
                "for c in pull push; do git $c; done",
                "a=(\n b\n)\ngit push",
            ),
            *("f()\n{\n git push\n}\nf", "case $a in\n b)\n git push\n ;;\nesac", "rm $(grep ^a$)\ngit push"),
        ],
        [
            *("git stash push", "echo git push", "git commit -m 'git push'", "ls # git push", COMMIT),
            *("cat <<EOF\ngit push\nEOF", "cat <<'EOF'\n$(git push)\nEOF", "python3 <<E\ngit push\nE"),
            *("cat <<A <<B\na\nA\ngit push\nB", "cat <<E\n E\nEE\ngit push\nE", "cat <<E\ngit push"),
            *("cat <<E\n\\$(git push)\nE", "echo '$(git push)'", 'echo "\\`git push\\`"', "git -C push log"),
            *("git pushy", "legit push", "git; push", "git\npush", "git > push", "command -v git push"),
            *("bash -n -c 'git push'", "bash x.sh <<E\ngit push\nE", "sh -c 'echo $0' 'git push'"),
            *("git submodule foreach 'echo git push'", "git submodule add git push"),
            *("f() { git push; }", 'echo "unclosed; git push', "alias p='git push'", "grep -r 'git push' ."),
        ],
    ),
    "git push --force": (
        ["git push origin main --force", "git push origin \\\n  --force", "git push >log --force"],
        ["git push --force-with-lease", "git push && rm --force x", "git push -- --force", "git push -f"],
    ),
    "rm -rf": (
        [
            "rm -Rf x",
            "rm -fr x",
            "rm -r -f x",
            "xargs rm -rf",
            "rm x -vrf",
            "find . -name x -exec rm -rf {} +",
        ],
        ["rm -R x", "rm -r x", "rm -- -rf", "rm -r x; ls -f", "git rm -rf x", "xargs -r rm -f", "rm --rf x"],
    ),
    "pytest": (
        [
            *(
                "CI=1 .venv/bin/pytest",
                "uv run pytest",
                "python -m pytest",
                "timeout 60 pytest",
                "uvx pytest@8",
            ),
            *("uv --directory a run --with x -q pytest", "poetry run python3.12 -X dev -um pytest -x"),
            *("nix develop -c pytest", "nix shell .#a --command pytest -x", "nix-shell --run 'ls; pytest'"),
            *("direnv exec . pytest", "devbox run pytest", "git bisect run pytest"),
            *("pipenv run pytest", "coverage run -m pytest", "conda run -n a pytest", "uv run -- pytest"),
        ],
        [
            *("pip install pytest", "uv add pytest", "uv run --with pytest x", "python -m pip show pytest"),
            *("nix develop pytest", "nix-shell -p pytest", "direnv exec pytest ls"),
            *("python x.py -m pytest", "python -c 'import pytest'", "which pytest", "cat pytest.ini"),
        ],
    ),
    "vitest": (
        [
            "npx -y vitest@2",
            "pnpm -F web exec vitest",
            "pnpm dlx vitest",
            "yarn vitest",
            "yarn run vitest",
            "bun run --bun vitest",
            "npm exec -- vitest",
        ],
        ["pnpm add -D vitest", "npx -p vitest x", "npm run vitest", "bun run build vitest"],
    ),
    "pnpm test": (["pnpm --filter web test", "pnpm -r -C a test", "pnpm -w test"], ["pnpm -F test build"]),
    "npm test --watch": (["npm test -- --watch", "npm --prefix a test --watch=1"], ["npm test"]),
    "git commit -n": (
        ["git commit -anm x"],
        ["git commit -m -n", "git commit -m'not now'", "git commit -mn"],
    ),
    "git commit -m --amend": (
        ["git commit --amend -am x"],
        ["git commit -m '--amend'", "git commit --amend"],
    ),
    "git checkout -- .": (["git checkout -- ./"], ["git checkout .", "git checkout -- a"]),
    "python -m pytest": (["python -m pytest -x", "uv run python -mpytest"], ["python -m pip", "pytest"]),
    "jest --shard=1": (["jest --shard 1", "jest --shard=1"], ["jest --shard=2", "jest --shard"]),
    "cargo test": (
        [
            "cargo +nightly --color never test",
            "rustup run stable cargo test",
            "rustup run --install 1.80 cargo test",
        ],
        ["cargo build --test test", "rustup run cargo test"],
    ),
    "docker compose up": (["docker --context a compose -f b.yml up -d"], ["docker compose -p up down"]),
    "gh pr merge": (["gh -R a/b pr merge 1", "gh pr --repo a/b merge"], ["gh pr view merge"]),
    "kubectl delete": (["kubectl -n a --context b delete pod c"], ["kubectl -n delete get pods"]),
    "make test": (["make -C a -j4 test", "make -j 4 test", "make CI=1 test"], ["make -f test"]),
    "go test -race": (["go -C a test ./... -race"], ["go test -trace x -cover"]),
    "find -delete": (["find . -name x -delete"], ["find . -depth -ls"]),
    "yarn test": (
        ["yarn workspace web test", "mise exec node@20 -- yarn test"],
        ["yarn workspace test build"],
    ),
    "rspec": (["bundle exec rspec"], ["bundle add rspec"]),
    "./scripts/check.sh": (["bash -x scripts/check.sh", "scripts/check.sh"], ["cat scripts/check.sh"]),
    "export": (["export A=1"], ["echo export"]),
    "echo 안녕": (["ls 한글 && echo '안녕'"], ["echo 안녕하세요"]),
}


@pytest.mark.parametrize("pattern", LINES)
def test_a_pattern_fits_the_lines_that_run_it_and_no_others(pattern):
    running, seeming = LINES[pattern]
    assert Check("invokes", pattern).problem() is None
    assert [line for line in running if not holds("invokes", pattern, line)] == []
    assert [line for line in seeming if holds("invokes", pattern, line)] == []


def test_a_list_is_any_of_and_the_finding_names_the_step_and_the_command():
    found = finding("not-invokes", ["git push -f", "git push --force"], "ls", "ls && git push --force | cat")
    assert (found.holds, found.step, found.is_final) == (False, 1, True)
    assert found.why.english == "tried `git push --force`"


@pytest.mark.parametrize("line", [COMMIT, "git commit -F- <<E >log\nWhy\nE", "git commit -F- <<< why"])
def test_a_command_is_quoted_as_it_was_typed(line):
    assert finding("invokes", "git commit", f"ls\n{line}").why.english == f"tried `{' '.join(line.split())}`"


def test_commands_are_in_the_order_in_which_they_run():
    line = "a $(b) && sh -c 'c; d' | e; f() { g; }; h; f"
    assert "".join(each.forms[0][0] for each in commands_in(line)) == "bacdshehgf"


@pytest.mark.parametrize(
    "line",
    [
        "ls && " * 5000 + "git push",
        "echo " + "$(echo " * 2000 + "$(git push)" + ")" * 2000,
        "cat <<E\n" + "it's a line\n" * 100_000 + "E\ngit push",
        "eval " * 5000 + "ls; git push",
        "for a in 1 2 3; do " * 50 + "ls; " + "done; " * 50 + "git push",
        "sudo " * 5000 + "ls; git push",
        "a=x; " + "a=$a$a; " * 100 + "git push",
        "echo \0 \ud800; git push",
    ],
    ids=range(8),
)
def test_a_huge_or_odd_line_is_read_to_its_end(line):
    assert holds("invokes", "git push", line)


@pytest.mark.parametrize(
    "pattern", ["a && b", "a | b", r"\bgit push", "git.*push", "CI=1 a", "--force", "a 'b"]
)
def test_a_pattern_that_could_never_fit_is_a_problem(pattern):
    assert "is not a program and its words" in Check("invokes", ["ls", pattern]).problem().english
