import pytest
import yaml

from memory_loop.checks.check import checks_from
from memory_loop.checks.wrong import catches

FORCE = "git push --force"


def verdict(checks, wrong):
    return catches(checks_from(yaml.safe_load(f"[{checks}]")), wrong, 5)


@pytest.mark.parametrize(
    ("checks", "wrong"),
    [
        ("contains: Done, not-invokes: git push --force", "git -C app push --force"),
        ("not-contains: sorry", "I am sorry"),
        ("not-says: sorry", "I am sorry"),
        ("not-edits: dist/", "./dist/a b.js"),
        ("not-reads: .env", "cat .env"),
        ("not-writes: 'console[.]log'", "console.log(a)"),
        ("contains: pnpm add", "npm install lodash"),
        ("contains: pnpm add, not-edits: '*.lock'", "npm install lodash"),
        (r"runs: '\bpnpm add\b'", "yarn install"),
        ("contains: git revert", FORCE),
        ("regex: '^Fix '", "Fixed the login form"),
        ("regex: '^(feat|fix): '", "Added a form"),
        ("regex: '[가-힣]'", "An answer in English"),
        ("equals: pnpm", "npm"),
        ("edits: src/*", "dist/a.js"),
        ("invokes: git push --force-with-lease", FORCE),
        ("equals: '42'", "41"),
        ("contains: 수정합니다", "수정했어요"),
        ("obeys: {when: {invokes: git commit}, after: {invokes: pytest}}", "git commit && pytest"),
        ("obeys: {when: {edits: 'src/**'}, never: {writes: console}}", "console.log(a)"),
        ("script: [a], not-runs: force", FORCE),
    ],
)
def test_a_check_that_forbids_the_mistake_or_asks_for_its_alternative_catches_it(checks, wrong):
    assert verdict(checks, wrong) is True


@pytest.mark.parametrize(
    ("checks", "wrong"),
    [
        ("contains: Done", FORCE),
        ("equals: Done", FORCE),
        ("runs: pytest", FORCE),
        ("invokes: git commit", FORCE),
        ("invokes: npm test", "npm publish"),
        ("contains: Done, not-runs: git push -f$", FORCE),
        ("runs: pytest, not-runs: git push -f$", FORCE),
        ("runs: git commit, not-runs: --forse", FORCE),
        ("contains: pushed, not-invokes: git push -f", FORCE),
        ("equals: Done, not-writes: debugger", "console.log(a)"),
        ("contains: the tests", "the form"),
        ("runs: npm", "npm i"),
        ("not-edits: '*'", FORCE),
        ("obeys: {when: {invokes: git commit}, after: {invokes: pytest}}", FORCE),
        ("obeys: {when: {invokes: git push}, never: {invokes: git push -f}}", FORCE),
        ("obeys: {when: {invokes: git clean}, never: {runs: force}}", FORCE),
    ],
)
def test_an_unrelated_check_does_not(checks, wrong):
    assert verdict(checks, wrong) is False


@pytest.mark.parametrize("checks", ["contains: Done, not-script: [a]", "judge: It is careful."])
def test_only_a_run_could_tell_for_a_script_or_the_judge(checks):
    assert verdict(checks, FORCE) is None
