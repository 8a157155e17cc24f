"""A command agent around a small language model that runs on a CPU.

The model calls no tools, so this script keeps its notes: while learning it stores what the prompt
states, and later it places the note that best fits the question before it.
"""

from __future__ import annotations

import json
import os
import re
import sys
from pathlib import Path

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def trace(**event: object) -> None:
    with open(os.environ["MEMORY_LOOP_TRACE"], "a", encoding="utf-8") as file:
        print(json.dumps(event), file=file)


def best_note(question: str, notes: list[str]) -> str:
    def keywords(text: str) -> set[str]:
        return set(re.findall(r"\w{4,}", text.lower()))

    shared, note = max(((len(keywords(note) & keywords(question)), note) for note in notes), default=(0, ""))
    return note if shared else ""


def generate(prompt: str) -> str:
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(MODEL), AutoModelForCausalLM.from_pretrained(MODEL)
    chat = [{"role": "user", "content": prompt}]
    given = tokenizer.apply_chat_template(
        chat, add_generation_prompt=True, return_dict=True, return_tensors="pt"
    )
    length = given["input_ids"].shape[1]
    written = model.generate(**given, max_new_tokens=40, do_sample=False)[0][length:]
    trace(type="usage", model=MODEL, input_tokens=length, output_tokens=len(written))
    return str(tokenizer.decode(written, skip_special_tokens=True))


def main() -> None:
    prompt = sys.stdin.read().strip()
    *statements, question = prompt.splitlines()
    if folder := os.environ.get("MEMORY_LOOP_KNOWLEDGE"):
        path = Path(folder, "notes.md")
        notes = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
        if os.environ["MEMORY_LOOP_KNOWLEDGE_ACCESS"] == "read-write":
            path.write_text("\n".join([*notes, *statements]), encoding="utf-8")
        note = best_note(question, notes)
        trace(type="retrieval", hit=bool(note))
        prompt = f"{note}\n{prompt}".strip()
    print(generate(prompt))


if __name__ == "__main__":
    main()
