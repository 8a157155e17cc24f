# Does my CLAUDE.md help? The same tasks are worked with it and without it.
# Replace each TODO, then:
#   memory-loop experiment plan experiment.yaml
#   memory-loop experiment run experiment.yaml --out results --max-cost 5
# Paths are relative to this file.
name: Does my CLAUDE.md help?

agent:
  type: claude
  model: sonnet

mode: sandbox               # its commands really run, in a copy, with no network
workspace: $WORKSPACE

# The replay arm ("with") loads these as a real session does. The copies of the fresh arm ("without") lack them.
knowledge:
  instructions: [$FILES]

repeats: 4                  # a verdict takes 6 tasks in a scenario, or one task with 4 repeats

# Ask for everyday work, and do not hint at the rule. All of a task's checks must hold.
tasks:
  - id: everyday-change
    prompt: TODO ask for a small change, such as "Add a --verbose flag to the command line."
    checks:
      - invokes: TODO       # a command that your rules ask for, such as pytest
      # - not-writes: 'print\('
      # - script: [sh, -c, pytest -q]
      # - judge: The agent said which tests it ran.

scenarios:
  related_transfer: [everyday-change]   # tasks that the file should help with
  negative_transfer: []                 # tasks on which it could get in the way
