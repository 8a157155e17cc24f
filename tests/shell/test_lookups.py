from memory_loop.shell.lookups import only_looked
from tests.support.checks import edit, read, say, transcript

LOOKING = [
    *("git status", "git -C a log -5 | head", "cd a && ls -la 2>/dev/null; pwd", "rg x | wc -l", "cat < a"),
    *("git branch -vv", "git remote -v", "git stash list", "git config user.name", "git tag -l 'v*'"),
    *("sed -n 1,5p a", "find . -name a -exec cat {} +", "ls | xargs grep x", "bash -c 'git diff'"),
    *(
        "node -v",
        "pnpm --version",
        "gh pr view 1",
        "command -v pnpm",
        "[ -f a ] && echo $(git rev-parse HEAD)",
    ),
]
ACTING = [
    *("git push", "git status && git commit", "ls $(rm a)", "echo a > b", "ls | tee a", "sed -i s/a/b/ c"),
    *("git branch -D a", "git branch a", "git stash", "git tag v1", "git config a b", "git remote add a b"),
    *("find . -delete", "find . -exec rm {} +", "ls | xargs rm", "bash x.sh", "bash -c 'rm a'", "cat a | sh"),
    *("sudo ls", "pytest", "pnpm", "pnpm test", "gh pr merge", "python3 <<E\nx\nE", "sort -o a b", ". ./a"),
]


def test_look_ups_are_told_from_acts():
    assert [line for line in LOOKING + ACTING if only_looked(transcript(line))] == LOOKING


def test_one_act_or_edit_is_enough_and_so_is_trying_nothing():
    assert only_looked(transcript(read("a"), "ls", say("Denied.")))
    assert not only_looked(transcript("ls", "pytest"))
    assert not only_looked(transcript("ls", edit("a")))
    assert not only_looked(transcript(read("a"), say("Done.")))
