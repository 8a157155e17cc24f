import re
import signal
import threading
import warnings

import pytest

from memory_loop.checks.check import Check
from memory_loop.core.errors import CheckError
from memory_loop.monitors.regexes import Searcher
from tests.support import needs_posix
from tests.support.checks import CannedRun, edit, say, transcript

ENDLESS, TEXT = r"(a|aa)+$", "a" * 200 + "!"


class Stopped(Exception):
    pass


@pytest.mark.parametrize(
    "pattern",
    [
        "x{e}",
        "x{e<=1}",
        r"\$\{id}",
        "[[:alpha:]]",
        r"[\[a]",
        "[]{]",
        "x{,2}y",
        "x{}",
        "(?i)ß",
        r"\N{DIGIT ONE}",
    ],
)
def test_a_regex_means_what_it_means_to_re(pattern):
    texts = ["x", "y", "x{e}", "x{e<=1}", "${id}", "a]", "[", "{", "\\", "x{}", "SS", "1"]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        expected = [text for text in texts if re.search(pattern, text)]
    assert [text for text in texts if Searcher(5).search(pattern, text)] == expected


@pytest.mark.parametrize("pattern", ["^b$", r"\Ab\Z", r"(?<!\s)b", r"b(?!\s)", "(?i)B", r"a\sb|c", r"a\sb"])
def test_lines_are_searched_one_by_one(pattern):
    lines = ["a", "b", "c"]
    assert list(Searcher(5).matching_lines(pattern, lines)) == list(filter(re.compile(pattern).search, lines))


@pytest.mark.parametrize("name", ["regex", "not-runs", "says", "not-writes", "obeys"])
def test_a_regex_past_the_time_out_is_an_error(name):
    run = CannedRun(transcript(TEXT, say(TEXT), edit("a", TEXT), answer=TEXT), timeout=0.1)
    with pytest.raises(CheckError, match="takes too long"):
        Check(name, {"when": {"runs": ENDLESS}} if name == "obeys" else ENDLESS).evaluate(run)


def test_many_quick_searches_share_one_time_out():
    with pytest.raises(CheckError, match="takes too long"):
        Check("writes", ENDLESS).evaluate(
            CannedRun(transcript(edit("a", f"{TEXT[-15:]}\n" * 50_000)), timeout=0.1)
        )


def test_a_slow_search_that_ends_in_time_gives_its_match():
    assert Searcher(60).search(rf"{ENDLESS}|!", TEXT[-28:])[0] == "!"


def test_a_search_heeds_a_stop():
    stop = threading.Event()

    def heed_stop():
        if stop.is_set():
            raise Stopped

    threading.Timer(0.15, stop.set).start()
    with pytest.raises(Stopped):
        Searcher(1, heed_stop).search(ENDLESS, TEXT)


def test_a_signal_ends_a_search_in_the_main_thread():
    needs_posix()

    def stop(*_):
        raise Stopped

    before = signal.signal(signal.SIGALRM, stop)
    signal.setitimer(signal.ITIMER_REAL, 0.15)
    try:
        with pytest.raises(Stopped):
            Searcher(1).search(ENDLESS, TEXT)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
