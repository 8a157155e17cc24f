"""Any history, on two machines with unreliable clocks: the logs always explain the state."""

import json
import os
import shutil
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest import mock

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from memory_loop.core.config import load_config
from memory_loop.core.errors import Refused
from memory_loop.rules.rule import Rule
from memory_loop.tutor.actions import Tutor
from memory_loop.tutor.fold import fold
from tests.support import FIXTURES, write

machines = st.sampled_from(["desk", "laptop"])
days = st.integers(1, 12)
ids = st.sampled_from(["a", "b", "pin-images"])


def seen(state):
    return state.listed(), state.vetoes


class TwoMachines(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        for machine in ("desk", "laptop"):
            shutil.copytree(FIXTURES / "original-state", self.folder(machine))

    def folder(self, machine):
        return self.root / machine / "tutor"

    @contextmanager
    def on(self, machine, day=1):
        variables = {"MEMORY_LOOP_HOME": str(self.root / machine), "TUTOR_TODAY": f"2026-03-{day:02}"}
        with mock.patch.dict(os.environ, variables):
            yield Tutor(load_config("."), lambda _: None)

    @rule(machine=machines, day=days, item_id=ids)
    def add(self, machine, day, item_id):
        with self.on(machine, day) as tutor, suppress(Refused):
            tutor.add([{"id": item_id, "concept": machine, "model_answer": "m", "source_ref": "r"}], {})

    @rule(machine=machines, day=days, item_id=ids, rating=st.integers(1, 4), crash=st.booleans())
    def record(self, machine, day, item_id, rating, crash):
        checkpoint = self.folder(machine) / "items.json"
        before = checkpoint.read_bytes()
        with self.on(machine, day) as tutor, suppress(Refused):
            tutor.record(item_id, rating)
            after = seen(tutor.store.state())
            if crash:
                write(checkpoint, before)
                assert seen(tutor.store.state()) == after

    @rule(machine=machines, day=days, item_id=ids, status=st.sampled_from(["active", "suspended"]))
    def set_status(self, machine, day, item_id, status):
        with self.on(machine, day) as tutor, suppress(Refused):
            tutor.set_status(item_id, status)

    @rule(machine=machines, day=days)
    def toggle_veto(self, machine, day):
        lesson = Rule("f", "text", 1, 1)
        with self.on(machine, day) as tutor:
            if tutor.store.state().vetoes:
                tutor.unveto(lesson.ref)
            else:
                tutor.veto([lesson])

    @rule(machine=machines, day=days)
    def undo(self, machine, day):
        with self.on(machine, day) as tutor, suppress(Refused):
            tutor.undo()

    @rule(machine=machines, box=st.integers(0, 4))
    def edit_by_hand(self, machine, box):
        with self.on(machine) as tutor:
            tutor.store.repair()
            document = json.loads(tutor.store.items_path.read_bytes())
            edited = document["items"][-1]
            edited["box"] = box
            write(tutor.store.items_path, document)
            assert tutor.store.state().items[edited["id"]].box == box

    @rule(order=st.permutations(["desk", "laptop"]))
    def merge_both_ways(self, order):
        states = []
        for here, there in (order, order[::-1], order):
            with self.on(here) as tutor:
                tutor.merge(self.folder(there))
                states.append(seen(tutor.store.state()))
        assert states[0] == states[1] == states[2]

    @invariant()
    def the_rebuilt_state_is_the_live_state(self):
        for machine in ("desk", "laptop"):
            with self.on(machine) as tutor:
                history = tutor.store.history()
                assert seen(fold(history.entries)[0]) == seen(tutor.store.state())
                # Only a file that something else wrote may need adopting.
                if tutor.store.items_path.read_bytes().count(b'",\n"checkpoint"'):
                    assert history.unlogged == []


def test_two_machines():
    seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60, stateful_step_count=30)
    run_state_machine_as_test(TwoMachines, settings=seeded)
